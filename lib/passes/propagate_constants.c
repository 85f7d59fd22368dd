// propagate-constants: replaces each read of a register that is known to hold a constant,
// simplifies what results, and removes the tests that are then decided.
//
// One walk in the order of the text carries what each single-element register holds. A masked write
// tells the truth for the lanes that are active, so what a region wrote is forgotten on leaving it,
// and what a loop writes is forgotten on entering it too.
#include "passes/arithmetic/algebra.h"
#include "passes/edit.h"

static void propagate_region(KgAlgebra *algebra, KgRegion *region);

static KgExpr *constant_of(KgAlgebra *algebra, KgExpr name_or_part) {
    return &algebra->constants.items[kg_symbol_id(algebra->kernel, name_or_part)];
}

static void forget_result(void *algebra, KgNode *node) {
    if (node->result)
        *constant_of(algebra, node->result) = 0;
}

static void forget_writes(KgAlgebra *algebra, const KgRegion *region) {
    kg_visit_nodes(region, forget_result, algebra);
}

// A `for_loop` dimension is left out, because `unroll` or `set_coordinate` may give it another
// value.
static void note_result(KgAlgebra *algebra, KgNode *node) {
    uint64_t bits;
    forget_result(algebra, node);
    if (node->kind == KG_OP_ASSIGN && kg_has(algebra->kernel, node->result, KG_HAS_REGISTER) &&
        kg_symbol(algebra->kernel, node->result)->count == 1 &&
        kg_is_constant(algebra->kernel, node->assign.value, &bits))
        *constant_of(algebra, node->result) = node->assign.value;
}

static void propagate_inside(KgAlgebra *algebra, const KgNode *node, KgRegion *region) {
    kg_algebra_enter(algebra, node, region);
    propagate_region(algebra, region);
    kg_algebra_leave(algebra, node);
}

typedef struct Search {
    const KgKernel *kernel;
    bool found;
} Search;

static void search_unmasked(void *data, KgNode *node) {
    Search *search = data;
    search->found |=
        kg_node_is(node, KG_SCALAR | KG_SYNCHRONISES | KG_WHOLE_WAVE) ||
        node->kind == KG_OP_ALLOCATE || node->kind == KG_OP_DEALLOCATE ||
        (node->result && kg_symbol(search->kernel, node->result)->register_class == KG_SGPR);
}

// Whether running the region for no lane is the same as not running it.
static bool obeys_mask(const KgKernel *kernel, const KgRegion *region) {
    Search search = {.kernel = kernel};
    kg_visit_nodes(region, search_unmasked, &search);
    return !search.found;
}

// The one region that a conditional comes down to, or NULL.
static KgRegion *taken_region(KgAlgebra *algebra, KgNode *node) {
    const KgKernel *kernel = algebra->kernel;
    uint64_t truth;
    if (!kg_is_constant(kernel, node->flow.condition, &truth))
        return NULL;
    KgRegion *taken = truth ? &node->flow.body : &node->flow.otherwise;
    KgRegion *other = truth ? &node->flow.otherwise : &node->flow.body;
    // `exec` runs both regions. `branch_and_exec` takes `else` if no lane is active.
    bool may_differ = node->flow.mode == KG_MODE_BRANCH_AND_EXEC && truth;
    if (((may_differ || node->flow.mode == KG_MODE_EXEC) && !obeys_mask(kernel, other)) ||
        (may_differ && !obeys_mask(kernel, taken))) {
        kg_remark_missed(algebra->run->watch, node->location,
                         "the condition is always %s, but a region does work that ignores the mask",
                         truth ? "true" : "false");
        return NULL;
    }
    return taken;
}

// These return the region that can stand for the operation, or NULL if it must stay.
static const KgRegion *propagate_conditional(KgAlgebra *algebra, KgNode *node) {
    kg_rewrite_values(algebra, node, NULL);
    KgRegion *region = taken_region(algebra, node);
    if (region) {
        propagate_inside(algebra, node, region);
        return region;
    }
    for (unsigned index = 0; (region = kg_node_region(node, index)); index++) {
        propagate_inside(algebra, node, region);
        forget_writes(algebra, region);
    }
    return NULL;
}

static bool always(const KgAlgebra *algebra, const KgNode *node, bool truth) {
    uint64_t bits;
    return kg_is_constant(algebra->kernel, node->flow.condition, &bits) && bits == truth;
}

static const KgRegion *propagate_for_loop(KgAlgebra *algebra, KgNode *node) {
    propagate_inside(algebra, node, &node->flow.init);
    forget_writes(algebra, &node->flow.body);
    forget_writes(algebra, &node->flow.increment);
    kg_rewrite_values(algebra, node, NULL);
    if (always(algebra, node, false))
        return &node->flow.init;
    propagate_inside(algebra, node, &node->flow.body);
    propagate_inside(algebra, node, &node->flow.increment);
    forget_writes(algebra, &node->flow.body);
    forget_writes(algebra, &node->flow.increment);
    return NULL;
}

static const KgRegion *propagate_do_while(KgAlgebra *algebra, KgNode *node) {
    forget_writes(algebra, &node->flow.body);
    propagate_inside(algebra, node, &node->flow.body);
    kg_rewrite_values(algebra, node, NULL);
    if (always(algebra, node, false))
        return &node->flow.body;
    forget_writes(algebra, &node->flow.body);
    return NULL;
}

static const KgRegion *propagate_operation(KgAlgebra *algebra, KgNode *node) {
    static const KgRegion nothing = {0};
    if (node->kind == KG_OP_CONDITIONAL)
        return propagate_conditional(algebra, node);
    if (kg_node_is(node, KG_LOOPS))
        return (node->kind == KG_OP_FOR_LOOP ? propagate_for_loop : propagate_do_while)(algebra,
                                                                                        node);
    kg_rewrite_values(algebra, node, NULL);
    note_result(algebra, node);
    KgRegion *body = kg_node_region(node, 0);
    if (node->kind == KG_OP_UNROLL)
        forget_writes(algebra, body);
    if (body)
        propagate_inside(algebra, node, body);
    return node->kind == KG_OP_ASSERT && always(algebra, node, true) ? &nothing : NULL;
}

static void propagate_region(KgAlgebra *algebra, KgRegion *region) {
    const KgPassRun *run = algebra->run;
    KgEditor editor = {.kernel = run->kernel, .region = region};
    KG_FOR_EACH (KgNode *const, node, region) {
        const KgRegion *remains = propagate_operation(algebra, *node);
        if (!remains) {
            kg_editor_keep(&editor);
            continue;
        }
        kg_remark(run->watch, (*node)->location, "removed this '%s': its condition is always %s",
                  kg_node_name(*node), always(algebra, *node, true) ? "true" : "false");
        kg_count(run->watch, "tests removed", 1);
        KgRegion replacement = {0};
        kg_splice_region(run->kernel, run->arena, &replacement, remains, (*node)->location);
        kg_editor_replace(&editor, &replacement);
    }
    algebra->changed |= kg_editor_finish(&editor);
}

static bool propagate_round(const KgPassRun *run) {
    KgAlgebra algebra;
    kg_algebra_start(&algebra, run, KG_STEP_SIMPLIFY);
    KG_EXTEND(run->arena, &algebra.constants, run->kernel->symbols.count);
    propagate_region(&algebra, &run->kernel->control);
    return algebra.changed;
}

static bool propagate_constants(const KgPassRun *run) {
    return kg_run_until_settled(run, propagate_round);
}

const KgPass kg_propagate_constants_pass = {"propagate-constants",
                                            "carry constants through registers and decide tests",
                                            propagate_constants, .needs_launch = true};
