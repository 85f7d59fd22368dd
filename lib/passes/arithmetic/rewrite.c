// Takes the steps to every expression of a kernel, and keeps what each place demands of its value.
#include "ir/evaluate.h"
#include "ir/print.h"
#include "passes/arithmetic/algebra.h"
#include "passes/edit.h"

enum {
    TIDYING = KG_STEP_SIMPLIFY | KG_STEP_CONVERSIONS | KG_STEP_REASSOCIATE | KG_STEP_COMBINE_SHIFTS,
    EXPANDING = KG_STEP_DIVISION | KG_STEP_EXPONENTIALS | KG_STEP_MULTIPLICATION,
};

typedef struct Visit {
    KgAlgebra *algebra;
    KgRegion *assigns;
} Visit;

static KgExpr apply_rules(void *algebra, KgExpr expr) {
    return kg_apply_rules(algebra, expr);
}

void kg_algebra_start(KgAlgebra *algebra, const KgPassRun *run, unsigned steps) {
    KgKernel *kernel = run->kernel;
    *algebra = (KgAlgebra){
        .run = run,
        .kernel = kernel,
        .symbolic = kg_symbolic_create(kernel, run->arena, kg_wave_size(kernel)),
        .lanes = {.kernel = kernel, .arena = run->arena},
        .steps = steps,
        .rewriter = {.kernel = kernel, .arena = run->arena, .rule = apply_rules, .data = algebra},
        .walk = {.kernel = kernel, .arena = run->arena}};
}

void kg_algebra_enter(KgAlgebra *algebra, const KgNode *node, const KgRegion *region) {
    kg_symbolic_enter(algebra->symbolic, node, region);
    kg_lanes_enter(&algebra->lanes, node);
}

void kg_algebra_leave(KgAlgebra *algebra, const KgNode *node) {
    kg_symbolic_leave(algebra->symbolic);
    kg_lanes_leave(&algebra->lanes, node);
}

static KgExpr sweep(KgAlgebra *algebra, KgExpr expr, unsigned steps) {
    algebra->active = algebra->steps & steps;
    algebra->narrowed = (KgMap){0};
    kg_rewriter_forget(&algebra->rewriter);
    return algebra->active ? kg_rewrite(&algebra->rewriter, expr) : expr;
}

static bool has_met(const KgAlgebra *algebra, KgOperator op) {
    return algebra->operators >> op & 1;
}

// Expansion hides a division from the rules that would remove it, so it comes second. Fusion would
// take a repeated value apart, so it waits until that has a name.
static KgExpr apply_steps(KgAlgebra *algebra, KgExpr expr) {
    algebra->repeated = false;
    algebra->operators = 0;
    expr = sweep(algebra, expr, TIDYING);
    bool may_expand = has_met(algebra, KG_DIVIDE) || has_met(algebra, KG_REMAINDER) ||
                      has_met(algebra, KG_MULTIPLY) || has_met(algebra, KG_EXP);
    if (algebra->steps & EXPANDING && (may_expand || !(algebra->steps & TIDYING)))
        expr = sweep(algebra, expr, TIDYING | EXPANDING);
    if (!algebra->repeated && algebra->node->kind != KG_EDGE_MAP)
        expr = sweep(algebra, expr, KG_STEP_FUSE);
    return expr;
}

static uint32_t count_run_time_names(KgAlgebra *algebra, KgExpr root) {
    uint32_t count = 0;
    const KgIds *order = kg_walk_afresh(&algebra->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order)
        count += kg_is_name(algebra->kernel, *expr) && kg_is_run_time(algebra, *expr);
    return count;
}

// In some places the form of a value means something too.
static bool can_stand_for(KgAlgebra *algebra, const KgField *field, KgExpr new, KgExpr old) {
    KgKernel *kernel = algebra->kernel;
    uint64_t size;
    // A negative size refuses a launch, but as a constant it would be invalid.
    if (field->flags & KG_FIELD_LAUNCH_TIME)
        return kg_has(kernel, new, KG_HAS_NAME) || kg_known_size(kernel, new, &size);
    // The names give a tensor its rank, and say in which direction a map is solved.
    if (!kernel->launch || algebra->node->kind == KG_EDGE_MAP)
        return count_run_time_names(algebra, new) == count_run_time_names(algebra, old);
    return (algebra->node->kind != KG_OP_SEND_STORE &&
            !kg_node_is(algebra->node, KG_ACROSS_LANES)) ||
           kg_element_count(kernel, new) == kg_element_count(kernel, old);
}

// An index without registers stays so: the verifier may need it to be a constant once `unroll`
// values are filled in.
static bool can_name(const Visit *visit, const KgNode *node, const KgField *field, KgExpr value) {
    bool is_index = node->kind == KG_OP_SET_COORDINATE || field->want == KG_WANT_INDEX;
    return visit->assigns && (!is_index || kg_has(visit->algebra->kernel, value, KG_HAS_REGISTER));
}

static bool is_too_deep(const KgAlgebra *algebra, KgExpr expr) {
    return kg_term(algebra->kernel, expr).depth > KG_MAX_NESTING;
}

// Returns 0, and adds nothing, if some piece is still too deep.
static KgExpr fit_for_print(const Visit *visit, const KgField *field, KgExpr expr) {
    KgAlgebra *algebra = visit->algebra;
    bool too_deep = is_too_deep(algebra, expr);
    if (!algebra->can_name || !(algebra->repeated || too_deep))
        return too_deep ? 0 : expr;
    uint32_t first = visit->assigns->count;
    expr = kg_name_repeats(algebra, expr, kg_readers(algebra->kernel, algebra->node, field),
                           visit->assigns);
    too_deep = is_too_deep(algebra, expr);
    for (uint32_t i = first; i < visit->assigns->count; i++)
        too_deep |= is_too_deep(algebra, visit->assigns->items[i]->assign.value);
    if (too_deep)
        visit->assigns->count = first;
    kg_count(algebra->run->watch, "subexpressions named", visit->assigns->count - first);
    return too_deep ? 0 : expr;
}

static void rewrite_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    const Visit *visit = data;
    KgAlgebra *algebra = visit->algebra;
    KgWatch *watch = algebra->run->watch;
    if (kg_term(algebra->kernel, *value).op == KG_CONSTANT)
        return;
    algebra->node = node;
    algebra->can_name = can_name(visit, node, field, *value);
    KgExpr result = apply_steps(algebra, *value);
    if (result == *value || !can_stand_for(algebra, field, result, *value))
        return;
    result = fit_for_print(visit, field, result);
    if (!result) {
        kg_remark_missed(watch, node->location, "the %s would nest more than %d deep", field->key,
                         KG_MAX_NESTING);
        return;
    }
    if (kg_wants_remarks(watch))
        kg_remark(watch, node->location, "'%s' became '%s'", kg_expr_text(algebra->kernel, *value),
                  kg_expr_text(algebra->kernel, result));
    kg_count(watch, "expressions rewritten", 1);
    *value = result;
    algebra->changed = true;
}

void kg_rewrite_values(KgAlgebra *algebra, KgNode *node, KgRegion *assigns) {
    kg_visit_values(node, rewrite_value, &(Visit){algebra, assigns});
}

// A loop's condition is evaluated anew for each trip, and so is what it needs.
static void precede_tests(KgAlgebra *algebra, KgNode *loop, const KgRegion *assigns) {
    KgArena *arena = algebra->run->arena;
    if (loop->kind == KG_OP_DO_WHILE) {
        kg_append_operations(algebra->kernel, arena, &loop->flow.body, assigns);
        return;
    }
    kg_append_operations(algebra->kernel, arena, &loop->flow.init, assigns);
    kg_append_operations(algebra->kernel, arena, &loop->flow.increment, assigns);
}

static void rewrite_region(KgAlgebra *algebra, KgRegion *region) {
    KgEditor editor = {.kernel = algebra->kernel, .region = region};
    KgRegion assigns = {0};
    KG_FOR_EACH (KgNode *const, item, region) {
        KgNode *node = *item;
        KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++) {
            kg_algebra_enter(algebra, node, inner);
            rewrite_region(algebra, inner);
            kg_algebra_leave(algebra, node);
        }
        assigns.count = 0;
        kg_rewrite_values(algebra, node, &assigns);
        if (kg_node_is(node, KG_LOOPS))
            precede_tests(algebra, node, &assigns);
        if (kg_node_is(node, KG_LOOPS) || !assigns.count) {
            kg_editor_keep(&editor);
        } else {
            KG_PUSH(algebra->run->arena, &assigns, node);
            kg_editor_replace(&editor, &assigns);
        }
    }
    kg_editor_finish(&editor);
}

bool kg_rewrite_kernel(const KgPassRun *run, unsigned steps) {
    KgAlgebra algebra;
    kg_algebra_start(&algebra, run, steps);
    KG_FOR_EACH (KgNode *const, node, &run->kernel->coordinates) {
        bool is_map = (*node)->kind == KG_EDGE_MAP;
        if (is_map)
            kg_algebra_enter(&algebra, *node, NULL);
        kg_rewrite_values(&algebra, *node, NULL);
        if (is_map)
            kg_algebra_leave(&algebra, *node);
    }
    rewrite_region(&algebra, &run->kernel->control);
    return algebra.changed;
}
