// Which buffers the kernel stores to, and which barriers have global accesses to order. A barrier
// that has none needs no global fence, and that is most of a barrier's cost.
#include "codegen/lower/lowering.h"

typedef struct Survey {
    Lowering *lowering;
    bool aliases_stored;
    // Whether an access to a written buffer can run before this point.
    bool accessed;
} Survey;

static KgExpr pointer_of(const KgKernel *kernel, const KgNode *node) {
    bool global = kg_node_is(node, KG_LOADS | KG_STORES) &&
                  kg_declaration(kernel, node->access.memory)->kind == KG_DIM_USER;
    return global ? kg_memory_root(kernel, node->access.memory) : 0;
}

static void note_store(void *data, KgNode *node) {
    Survey *survey = data;
    Lowering *lowering = survey->lowering;
    KgExpr pointer = pointer_of(lowering->kernel, node);
    // Through a scoped load, a wave may wait for what another workgroup or the host writes.
    if (!pointer || !(kg_walks_backwards(node) || node->access.scope))
        return;
    kg_map_put(lowering->arena, &lowering->stored, pointer, 1);
    survey->aliases_stored |= kg_declaration(lowering->kernel, pointer)->parameter.may_alias;
}

static void count_access(void *data, KgNode *node) {
    Survey *survey = data;
    survey->accessed |=
        kg_map_get(&survey->lowering->stored, pointer_of(survey->lowering->kernel, node));
}

static void mark_barriers(Survey *survey, const KgRegion *region) {
    Lowering *lowering = survey->lowering;
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        count_access(survey, *item);
        lowering->orders_global[node->id] = survey->accessed;
        bool repeats = kg_node_is(node, KG_LOOPS) || node->kind == KG_OP_UNROLL;
        const KgRegion *inner;
        for (unsigned i = 0; repeats && (inner = kg_node_region(node, i)); i++)
            kg_visit_nodes(inner, count_access, survey);
        for (unsigned i = 0; (inner = kg_node_region(node, i)); i++)
            mark_barriers(survey, inner);
    }
}

void kg_lower_survey_stores(Lowering *lowering) {
    const KgKernel *kernel = lowering->kernel;
    Survey survey = {.lowering = lowering};
    kg_visit_nodes(&kernel->control, note_store, &survey);
    KG_FOR_EACH (KgNode *const, parameter, &kernel->parameters)
        if (survey.aliases_stored && (*parameter)->parameter.may_alias)
            kg_map_put(lowering->arena, &lowering->stored, (*parameter)->result, 1);
    lowering->orders_global = KG_NEW_ARRAY(lowering->arena, bool, kernel->node_count);
    mark_barriers(&survey, &kernel->control);
}
