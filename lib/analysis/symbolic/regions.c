// What holds inside a region: the value that it gives a dimension, and the condition that leads
// into it. Both are relied on only where nothing in the region writes what they name.
#include "analysis/symbolic/state.h"

enum { MAX_CONJUNCTS = 8 };

const KgRoutes *kg_symbolic_routes(KgSymbolic *symbolic) {
    if (!symbolic->has_routes)
        symbolic->routes = kg_find_routes(symbolic->kernel, symbolic->arena);
    symbolic->has_routes = true;
    return &symbolic->routes;
}

static void set_local(KgSymbolic *symbolic, KgExpr name, Local local) {
    uint32_t id = kg_symbol_id(symbolic->kernel, name);
    KG_EXTEND(symbolic->arena, &symbolic->locals, (size_t)id + 1);
    KG_PUSH(symbolic->arena, &symbolic->changes, (Change){name, symbolic->locals.items[id]});
    local.present = true;
    symbolic->locals.items[id] = local;
    symbolic->epoch++;
}

// Adds to what is known of a name that keeps its value.
static void refine(KgSymbolic *symbolic, KgExpr name, KgFacts facts, bool below_size) {
    const Local *outer = local_of(symbolic, name);
    Local local = outer ? *outer : (Local){0};
    local.facts = store_facts(facts);
    local.below_size = below_size || (kg_symbol(symbolic->kernel, name)->kind == KG_DIMENSION &&
                                      kg_is_below_size(symbolic, name));
    set_local(symbolic, name, local);
}

static void assume_below_size(KgSymbolic *symbolic, KgExpr dimension) {
    refine(symbolic, dimension,
           kg_below_size(symbolic, dimension, kg_range_of(symbolic, dimension)), true);
}

static void mark_write(void *data, KgNode *node) {
    KgSymbolic *symbolic = data;
    if (!node->result)
        return;
    uint32_t id = kg_symbol_id(symbolic->kernel, node->result);
    KG_EXTEND(symbolic->arena, &symbolic->written, (size_t)id + 1);
    symbolic->written.items[id] = symbolic->scan;
}

// A region, whose writes are looked for when something first depends on them.
typedef struct Entered {
    KgSymbolic *symbolic;
    const KgRegion *region;
    bool scanned;
} Entered;

static bool is_written(Entered *entered, KgExpr name) {
    KgSymbolic *symbolic = entered->symbolic;
    const KgSymbol *symbol = kg_symbol(symbolic->kernel, name);
    if (symbol->kind != KG_REGISTER && symbol->node->kind != KG_DIM_FOR_LOOP)
        return false;
    if (!entered->scanned) {
        entered->scanned = true;
        symbolic->scan++;
        kg_visit_nodes(entered->region, mark_write, symbolic);
    }
    uint32_t id = kg_symbol_id(symbolic->kernel, name);
    return id < symbolic->written.count && symbolic->written.items[id] == symbolic->scan;
}

// Whether the expression has the same value throughout the region. `to_scalar` follows the mask.
static bool is_steady(Entered *entered, KgExpr root) {
    const KgKernel *kernel = entered->symbolic->kernel;
    const KgIds *order = kg_walk_afresh(&entered->symbolic->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order)
        if (kg_term(kernel, *expr).op == KG_TO_SCALAR ||
            (kg_is_name(kernel, *expr) && is_written(entered, *expr)))
            return false;
    return true;
}

// Narrows the range of each name that stands alone in a sum that is not negative.
static void refine_names(KgSymbolic *symbolic, const Sum *margin) {
    KgFacts whole = kg_sum_facts(symbolic, margin);
    if (whole.high < 0 || whole.high > UINT64_MAX)
        return;
    for (const Product *term = margin->terms; term < margin->terms + margin->count; term++) {
        KgExpr name = term->factors[0];
        if (term->factors[1] || kg_term(symbolic->kernel, name).op != KG_SYMBOL ||
            !kg_has(symbolic->kernel, name, KG_HAS_RUN_TIME))
            continue;
        KgFacts facts = kg_range_of(symbolic, name);
        KgSigned128 room = whole.high / term->coefficient;
        refine(symbolic, name,
               term->coefficient < 0 ? kg_facts_within(facts, facts.low, facts.low - room)
                                     : kg_facts_within(facts, facts.high - room, facts.high),
               false);
    }
}

static void assume(Entered *entered, KgExpr condition, bool outcome, unsigned *budget) {
    KgSymbolic *symbolic = entered->symbolic;
    KgTerm term = kg_term(symbolic->kernel, condition);
    if (!*budget)
        return;
    --*budget;
    if (term.op == KG_NOT) {
        assume(entered, term.operands[0], !outcome, budget);
    } else if (term.op == (outcome ? KG_LOGICAL_AND : KG_LOGICAL_OR)) {
        assume(entered, term.operands[1], outcome, budget);
        assume(entered, term.operands[0], outcome, budget);
    } else if (kg_is_comparison(term.op)) {
        Sum margin = kg_comparison_margin(symbolic, condition, outcome);
        if (margin.overflowed || !margin.count || !is_steady(entered, condition))
            return;
        KG_PUSH(symbolic->arena, &symbolic->assumptions, margin);
        refine_names(symbolic, &margin);
    }
}

KgExpr kg_counter_of(const KgKernel *kernel, const KgNode *loop) {
    KG_FOR_EACH (KgNode *const, start, &loop->flow.init)
        if ((*start)->result && kg_has(kernel, (*start)->result, KG_HAS_DIMENSION))
            return (*start)->result;
    return 0;
}

bool kg_assume_parity(KgSymbolic *symbolic, const KgRegion *region, KgExpr counter,
                      unsigned parity) {
    KgFacts facts = kg_range_of(symbolic, counter);
    if (facts.modulus % 2 == 0 || is_written(&(Entered){symbolic, region, false}, counter))
        return false;
    refine(symbolic, counter,
           kg_facts_within((KgFacts){parity, UINT32_MAX - 1 + parity, 2, parity}, facts.low,
                           facts.high),
           false);
    return true;
}

static void enter_flow(Entered *entered, const KgNode *node) {
    KgSymbolic *symbolic = entered->symbolic;
    bool first = entered->region == &node->flow.body, loop = node->kind == KG_OP_FOR_LOOP;
    // Scalar operations run even where a mask leaves no lane for which the condition holds.
    if (loop ? !first : node->flow.mode != KG_MODE_BRANCH || !symbolic->kernel->launch)
        return;
    KgExpr counter = kg_counter_of(symbolic->kernel, node);
    if (counter && kg_declaration(symbolic->kernel, counter)->dimension.size &&
        !is_written(entered, counter))
        assume_below_size(symbolic, counter);
    unsigned budget = MAX_CONJUNCTS;
    assume(entered, node->flow.condition, first, &budget);
}

// Whether an assumption that still counts may name the dimension.
static bool is_assumed_of(KgSymbolic *symbolic, KgExpr dimension) {
    for (uint32_t i = KG_LAST(&symbolic->frames).first_assumption; i < symbolic->assumptions.count;
         i++)
        if (kg_sum_slope(symbolic, &symbolic->assumptions.items[i], dimension))
            return true;
    return false;
}

static void enter_binding(Entered *entered, const KgNode *node) {
    KgSymbolic *symbolic = entered->symbolic;
    KgKernel *kernel = symbolic->kernel;
    KgExpr dimension = node->group.dimension, value = node->group.value;
    KgFacts facts = value ? kg_range_of(symbolic, value) : kg_type_facts(KG_U32);
    Local local = {.below_size = !value || kg_size_is_promise(kernel, dimension),
                   .depth = symbolic->frames.count};
    local.facts = store_facts(local.below_size ? kg_below_size(symbolic, dimension, facts) : facts);
    Frame *frame = &KG_LAST(&symbolic->frames);
    if (kg_binding(&symbolic->bindings, dimension)) {
        frame->first_depth = symbolic->frames.count;
        if (is_assumed_of(symbolic, dimension))
            frame->first_assumption = symbolic->assumptions.count;
    } else if (value && facts.modulus && !kg_has(kernel, value, KG_HAS_REGISTER) &&
               is_steady(entered, value)) {
        local.definition = value;
    }
    frame->dimension = dimension;
    frame->outer_binding = value ? kg_bind_coordinate(&symbolic->bindings, node)
                                 : kg_bind(&symbolic->bindings, dimension, dimension);
    set_local(symbolic, dimension, local);
}

// Whether the dimension is below its size both where it is given and where it is derived.
static bool is_always_below_size(KgSymbolic *symbolic, KgExpr dimension, bool store) {
    KgStep step = kg_step(kg_symbolic_routes(symbolic), dimension, store);
    KgExpr size = kg_dimension_size(symbolic->kernel, dimension, symbolic->wave);
    if (!size || !kg_size_is_promise(symbolic->kernel, dimension))
        return false;
    return !step.edge || (step.edge->kind == (store ? KG_EDGE_TILE : KG_EDGE_FLATTEN) &&
                          step.position && !step.rival && kg_range_of(symbolic, size).low > 0);
}

// A map is evaluated wherever some access passes through it, and an access's `elements` may give
// any dimension.
static void enter_map(KgSymbolic *symbolic, const KgNode *edge) {
    for (int store = 0; store < 2; store++) {
        const KgIds *inputs = kg_edge_inputs(symbolic->kernel, edge, store);
        if (!inputs)
            continue;
        KG_FOR_EACH (const KgExpr, input, inputs)
            if (is_always_below_size(symbolic, *input, store))
                assume_below_size(symbolic, *input);
    }
}

void kg_symbolic_enter(KgSymbolic *symbolic, const KgNode *node, const KgRegion *region) {
    Frame outer = KG_LAST(&symbolic->frames);
    KG_PUSH(symbolic->arena, &symbolic->frames,
            (Frame){.changes = symbolic->changes.count,
                    .assumptions = symbolic->assumptions.count,
                    .first_depth = outer.first_depth,
                    .first_assumption = outer.first_assumption});
    Entered entered = {symbolic, region, false};
    symbolic->divisions.count = 0;
    if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
        enter_binding(&entered, node);
    else if (node->kind == KG_OP_FOR_LOOP || node->kind == KG_OP_CONDITIONAL)
        enter_flow(&entered, node);
    else if (node->kind == KG_EDGE_MAP)
        enter_map(symbolic, node);
}

void kg_symbolic_leave(KgSymbolic *symbolic) {
    Frame frame = KG_POP(&symbolic->frames);
    symbolic->epoch += symbolic->changes.count > frame.changes;
    while (symbolic->changes.count > frame.changes) {
        const Change *change = &KG_POP(&symbolic->changes);
        symbolic->locals.items[kg_symbol_id(symbolic->kernel, change->name)] = change->outer;
    }
    symbolic->assumptions.count = frame.assumptions;
    if (frame.dimension)
        kg_bind(&symbolic->bindings, frame.dimension, frame.outer_binding);
}

void kg_symbolic_fix(KgSymbolic *symbolic, uint32_t value) {
    KgExpr dimension = KG_LAST(&symbolic->frames).dimension;
    Local *local = &symbolic->locals.items[kg_symbol_id(symbolic->kernel, dimension)];
    local->facts = store_facts(kg_exact_facts(value));
    kg_bind(&symbolic->bindings, dimension, kg_constant(symbolic->kernel, KG_U32, value));
    symbolic->epoch++;
}
