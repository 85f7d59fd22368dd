#include "passes/tensor/together.h"

#include "passes/tensor/loops.h"
#include "passes/tensor/survey.h"

bool kg_tensor_counts_through(const Together *together, const KgNode *load, KgExpr dimension) {
    return lists(&load->access.elements, dimension) || lists(&together->unrolled, dimension);
}

bool kg_tensor_is_given(const Together *together, const KgNode *load, KgExpr dimension) {
    const KgNode *node = kg_declaration(together->run->kernel, dimension);
    return kg_tensor_counts_through(together, load, dimension) ||
           lists(&together->uniform, dimension) || kg_node_is(node, KG_HARDWARE) ||
           node->kind == KG_DIM_FOR_LOOP;
}

static bool is_uniform_name(const Together *together, KgExpr name) {
    const KgKernel *kernel = together->run->kernel;
    return lists(&together->uniform, name) ||
           (!kg_has(kernel, name, KG_HAS_REGISTER) && kind_of(kernel, name) == KG_DIM_WORKGROUP);
}

bool kg_tensor_is_uniform(const Together *together, const KgNode *load, KgExpr dimension,
                          KgMap *known) {
    if (kg_tensor_is_given(together, load, dimension))
        return !kg_tensor_counts_through(together, load, dimension) &&
               is_uniform_name(together, dimension);
    if (kg_map_get(known, dimension))
        return true;
    KG_FOR_EACH (const KgExpr, input, kg_step(&together->routes, dimension, false).inputs)
        if (!kg_tensor_is_uniform(together, load, *input, known))
            return false;
    kg_map_put(together->run->arena, known, dimension, 1);
    return true;
}

static bool is_uniform_condition(Together *together, KgExpr condition) {
    const KgKernel *kernel = together->run->kernel;
    const KgIds *order = kg_walk_afresh(&together->walk, condition);
    KG_FOR_EACH (const KgExpr, expr, order)
        if (kg_is_name(kernel, *expr) && kg_has(kernel, *expr, KG_HAS_RUN_TIME) &&
            !is_uniform_name(together, *expr))
            return false;
    return true;
}

static void visit_region(Together *together, const KgNode *owner, KgRegion *region);

// `given` is 0, or a dimension that is uniform there.
static void enter(Together *together, const KgNode *owner, KgRegion *region, KgExpr given) {
    if (given)
        KG_PUSH(together->run->arena, &together->uniform, given);
    if (together->symbolic)
        kg_symbolic_enter(together->symbolic, owner, region);
    together->loops += owner->kind == KG_OP_FOR_LOOP;
    visit_region(together, owner, region);
    together->loops -= owner->kind == KG_OP_FOR_LOOP;
    if (together->symbolic)
        kg_symbolic_leave(together->symbolic);
    together->uniform.count -= given != 0;
}

// Work is shared out by work-items and waves, whose numbers an `unroll` of them would hide.
static bool is_plain_group(const KgKernel *kernel, const KgNode *node) {
    if (node->kind != KG_OP_UNROLL)
        return node->kind == KG_OP_SCOPE || node->kind == KG_OP_BLOCK;
    KgKind kind = kind_of(kernel, node->group.dimension);
    return kind != KG_DIM_WORKITEM && kind != KG_DIM_WAVEFRONT && kind != KG_DIM_LANE;
}

static void visit_region(Together *together, const KgNode *owner, KgRegion *region) {
    const KgKernel *kernel = together->run->kernel;
    if (kg_tensor_is_ordered(region))
        return;
    together->visit(together->data, owner, region);
    KG_FOR_EACH (KgNode *const, item, region) {
        KgNode *node = *item;
        Count count;
        if (is_plain_group(kernel, node)) {
            enter(together, node, &node->group.body, node->group.dimension);
        } else if (kg_tensor_is_counted(kernel, node, &count) &&
                   !kg_has(kernel, count.start, KG_HAS_RUN_TIME)) {
            enter(together, node, &node->flow.body, count.counter);
        } else if (node->kind == KG_OP_CONDITIONAL && node->flow.mode == KG_MODE_BRANCH &&
                   is_uniform_condition(together, node->flow.condition)) {
            enter(together, node, &node->flow.body, 0);
            enter(together, node, &node->flow.otherwise, 0);
        }
    }
}

void kg_tensor_visit_together(Together *together) {
    together->walk = (KgWalk){.kernel = together->run->kernel, .arena = together->run->arena};
    visit_region(together, NULL, &together->run->kernel->control);
}
