// clean-arguments: leaves no `$` name, and no host-only function, in `coordinates` or `control`.
//
// Dead dimensions go, and every expression goes through fast-arithmetic. Then each largest
// subexpression that is known at launch becomes an entry of `arguments`, if that is worth a scalar
// register; if not, the `$` names in it do. Entries that exist keep their places and are reused.
#include "ir/evaluate.h"
#include "ir/print.h"
#include "passes/dead_coordinates.h"
#include "passes/edit.h"

enum { OPTION_ARITHMETIC };

// The scalar unit does this much more cheaply than it holds one more value.
enum { MAX_CHEAP_COST = 2, DEAR = MAX_CHEAP_COST + 1 };

typedef struct Value {
    KgExpr plain;   // with `$n` for each argument that only renames it: equal values are equal here
    KgExpr cleaned; // for a launch-time value, 0 until something needs it
    uint8_t cost;   // up to DEAR
} Value;

typedef struct Cleaner {
    const KgPassRun *run;
    KgKernel *kernel;
    KgWalk walk;
    KG_VECTOR(Value) values; // by expression
    KgMap entries;           // from a plain value to the argument that holds it
    KgMap ended;             // arguments that some `deallocate` names
    KgRegion computed;       // new entries that are more than a `$` name
    const KgNode *node;
    bool changed;
} Cleaner;

static unsigned own_cost(const KgKernel *kernel, KgTerm term) {
    if (!kg_operators[term.op].arity || term.op == KG_BITCAST || term.op == KG_TO_SCALAR)
        return 0;
    KgType operand = kg_type_of(kernel, term.operands[0]);
    if (term.flags & KG_HAS_MAGIC || term.op == KG_DIVIDE || term.op == KG_REMAINDER ||
        (term.op != KG_SELECT && (kg_is_float(term.type) || kg_is_float(operand))))
        return DEAR;
    if (term.op == KG_CONVERT)
        return 0;
    bool multiplies = term.op == KG_MULTIPLY || term.op == KG_MUL_HI || term.op == KG_FMA;
    if (kg_type_bits(operand) == 64)
        return multiplies ? DEAR : 2;
    return 1;
}

static void assess(Cleaner *cleaner, KgExpr expr) {
    KgKernel *kernel = cleaner->kernel;
    Value *values = cleaner->values.items;
    KgTerm term = kg_term(kernel, expr);
    unsigned cost = own_cost(kernel, term);
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++) {
        cost += values[term.operands[i]].cost;
        term.operands[i] = values[term.operands[i]].plain;
    }
    values[expr].cost = (uint8_t)kg_min(cost, DEAR);
    values[expr].plain = kg_remake(kernel, expr, term.operands);
    if (term.op != KG_SYMBOL || kg_symbol(kernel, expr)->kind != KG_ARGUMENT)
        return;
    KgExpr held = kg_declaration(kernel, expr)->argument.value;
    if (kg_term(kernel, held).op == KG_SYMBOL)
        values[expr].plain = values[held].plain;
}

static KgName entry_name(Cleaner *cleaner, KgExpr value) {
    KgKernel *kernel = cleaner->kernel;
    KgTerm term = kg_term(kernel, value);
    const char *suffix = term.type == KG_POINTER        ? "ptr"
                         : term.op == KG_SYMBOL         ? NULL
                         : term.op == KG_MAGIC_MULTIPLE ? "multiple"
                         : term.flags & KG_HAS_MAGIC    ? "shift"
                                                        : "value";
    while (term.op != KG_SYMBOL) {
        unsigned i = 0;
        while (!kg_has(kernel, term.operands[i], KG_HAS_NAME))
            i++;
        value = term.operands[i];
        term = kg_term(kernel, value);
    }
    return kg_fresh_name(kernel, kg_symbol(kernel, value)->name, suffix);
}

static KgExpr need_entry(Cleaner *cleaner, KgExpr value) {
    KgKernel *kernel = cleaner->kernel;
    KgExpr known = kg_map_get(&cleaner->entries, value);
    if (known)
        return known;
    KgNode *entry = kg_node_create(kernel, KG_DECLARE_ARGUMENT, cleaner->node->location);
    KgSymbol model = {.name = entry_name(cleaner, value),
                      .kind = KG_ARGUMENT,
                      .type = kg_type_of(kernel, value),
                      .node = entry};
    if (model.type == KG_POINTER)
        model.pointee = kg_symbol(kernel, value)->pointee;
    entry->argument.value = value;
    entry->result = kg_symbol_create(kernel, model);
    kg_map_put(cleaner->run->arena, &cleaner->entries, value, entry->result);
    if (kg_term(kernel, value).op != KG_SYMBOL)
        KG_PUSH(cleaner->run->arena, &cleaner->computed, entry);
    if (kg_wants_remarks(cleaner->run->watch))
        kg_remark(cleaner->run->watch, entry->location, "'%s' is now the kernel argument '%s'",
                  kg_expr_text(kernel, value), kg_symbol_name(kernel, entry->result));
    kg_count(cleaner->run->watch, "kernel arguments added", 1);
    cleaner->changed = true;
    return entry->result;
}

// Recurses only into what is cheap, which is a few operations under any number of conversions.
static KgExpr clean_launch_time(Cleaner *cleaner, KgExpr expr) {
    KgKernel *kernel = cleaner->kernel;
    Value *value = &cleaner->values.items[expr];
    KgTerm term = kg_term(kernel, expr);
    uint64_t bits;
    if (value->cleaned)
        return value->cleaned;
    if (kg_evaluate(kernel, expr, NULL, NULL, &bits))
        return value->cleaned = kg_constant(kernel, term.type, bits);
    if (term.op == KG_SYMBOL && !(term.flags & KG_HAS_PARAMETER))
        return expr;
    if (term.op == KG_SYMBOL || value->cost == DEAR ||
        (term.flags & KG_HAS_PARAMETER && kg_map_get(&cleaner->entries, value->plain)))
        return value->cleaned = need_entry(cleaner, value->plain);
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
        term.operands[i] = clean_launch_time(cleaner, term.operands[i]);
    return value->cleaned = kg_remake(kernel, expr, term.operands);
}

static KgExpr cleaned(Cleaner *cleaner, KgExpr expr) {
    return kg_has(cleaner->kernel, expr, KG_HAS_RUN_TIME) ? cleaner->values.items[expr].cleaned
                                                          : clean_launch_time(cleaner, expr);
}

static void study(Cleaner *cleaner, KgExpr root) {
    KgKernel *kernel = cleaner->kernel;
    KG_EXTEND(cleaner->run->arena, &cleaner->values, (size_t)root + 1);
    const KgIds *order = kg_walk(&cleaner->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        KgTerm term = kg_term(kernel, *expr);
        if (!(term.flags & KG_HAS_RUN_TIME)) {
            assess(cleaner, *expr);
            continue;
        }
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
            term.operands[i] = cleaned(cleaner, term.operands[i]);
        cleaner->values.items[*expr].cleaned = kg_remake(kernel, *expr, term.operands);
    }
}

static void clean(Cleaner *cleaner, KgExpr *value) {
    if (!kg_has(cleaner->kernel, *value, KG_HAS_PARAMETER | KG_HAS_ARGUMENT | KG_HAS_MAGIC))
        return;
    study(cleaner, *value);
    KgExpr result = cleaned(cleaner, *value);
    cleaner->changed |= result != *value;
    *value = result;
}

static void clean_value(void *cleaner, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    clean(cleaner, value);
}

// A `workgroup` has the size that the grid gives it, and every factor but the first needs its size.
static void add_grid_sizes(Cleaner *cleaner, const KgIds *factors) {
    KgKernel *kernel = cleaner->kernel;
    for (uint32_t i = 1; i < factors->count; i++) {
        KgExpr size = kg_dimension_size(kernel, factors->items[i], 0);
        if (kg_declaration(kernel, factors->items[i])->kind == KG_DIM_WORKGROUP &&
            kg_has(kernel, size, KG_HAS_PARAMETER))
            need_entry(cleaner, size);
    }
}

static void clean_node(void *data, KgNode *node) {
    Cleaner *cleaner = data;
    cleaner->node = node;
    if (node->kind == KG_DIM_USER)
        clean(cleaner, &node->dimension.base);
    if (node->kind == KG_EDGE_TILE || node->kind == KG_EDGE_FLATTEN)
        add_grid_sizes(cleaner,
                       node->kind == KG_EDGE_TILE ? &node->edge.destinations : &node->edge.sources);
    kg_visit_values(node, clean_value, cleaner);
}

static void note_deallocation(void *data, KgNode *node) {
    Cleaner *cleaner = data;
    if (node->kind == KG_OP_DEALLOCATE)
        KG_FOR_EACH (const KgExpr, name, &node->names)
            kg_map_put(cleaner->run->arena, &cleaner->ended, *name, 1);
}

// An argument whose life ends somewhere cannot stand in for a value that is there throughout.
static void note_entries(Cleaner *cleaner) {
    KgKernel *kernel = cleaner->kernel;
    if (kernel->arguments.count)
        kg_visit_nodes(&kernel->control, note_deallocation, cleaner);
    KG_FOR_EACH (KgNode *const, entry, &kernel->arguments) {
        study(cleaner, (*entry)->argument.value);
        KgExpr plain = cleaner->values.items[(*entry)->argument.value].plain;
        if (!kg_map_get(&cleaner->ended, (*entry)->result) && !kg_map_get(&cleaner->entries, plain))
            kg_map_put(cleaner->run->arena, &cleaner->entries, plain, (*entry)->result);
    }
}

// The `$` names come in the order of their declaration, and then the rest in that of their use.
static void append_entries(Cleaner *cleaner, KgExpr first_new) {
    KgKernel *kernel = cleaner->kernel;
    KG_FOR_EACH (KgNode *const, parameter, &kernel->parameters) {
        KgExpr entry = kg_map_get(&cleaner->entries, (*parameter)->result);
        if (entry >= first_new)
            KG_PUSH(kernel->arena, &kernel->arguments, kg_declaration(kernel, entry));
    }
    KG_FOR_EACH (KgNode *const, entry, &cleaner->computed)
        KG_PUSH(kernel->arena, &kernel->arguments, *entry);
}

static bool move_to_arguments(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    Cleaner cleaner = {
        .run = run, .kernel = kernel, .walk = {.kernel = kernel, .arena = run->arena}};
    KgExpr first_new = kernel->terms.count;
    note_entries(&cleaner);
    kg_visit_nodes(&kernel->coordinates, clean_node, &cleaner);
    kg_visit_nodes(&kernel->control, clean_node, &cleaner);
    append_entries(&cleaner, first_new);
    return cleaner.changed;
}

static bool clean_round(const KgPassRun *run) {
    bool changed = run->options[OPTION_ARITHMETIC] && kg_fast_arithmetic_pass.run(run);
    changed |= kg_remove_dead_coordinates(run);
    return move_to_arguments(run) || changed;
}

static bool clean_arguments(const KgPassRun *run) {
    return kg_run_until_settled(run, clean_round);
}

const KgPass kg_clean_arguments_pass = {
    "clean-arguments", "move what is known at launch into `arguments`", clean_arguments,
    .options = {[OPTION_ARITHMETIC] = {"arithmetic", "apply fast-arithmetic first", 1, 1}}};
