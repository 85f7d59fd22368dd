#include "ir/evaluate.h"
#include "passes/edit.h"
#include "passes/tensor/block_loads.h"

typedef struct Lane {
    const KgKernel *kernel;
    uint32_t index;
} Lane;

static bool read_lane(void *data, KgExpr leaf, uint64_t *bits) {
    const Lane *lane = data;
    *bits = lane->index;
    return kg_has(lane->kernel, leaf, KG_HAS_DIMENSION) &&
           kind_of(lane->kernel, leaf) == KG_DIM_LANE;
}

KgExpr kg_tensor_part_lanes(Blocker *blocker, const KgIds *terms, uint64_t own[MAX_WAVE]) {
    KgKernel *kernel = blocker->kernel;
    KgExpr shared = number(kernel, 0), varying = shared;
    KG_FOR_EACH (const KgExpr, term, terms) {
        KgExpr *sum = kg_varies(&blocker->lanes, *term) ? &varying : &shared;
        *sum = kg_tensor_scale_add(kernel, *sum, 1, *term);
    }
    for (Lane lane = {kernel, 0}; lane.index < blocker->wave; lane.index++)
        if (!kg_evaluate(kernel, varying, read_lane, &lane, &own[lane.index]))
            return 0;
    return shared;
}

static bool keeps_all_lanes(const KgKernel *kernel, const KgNode *node) {
    if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
        return kind_of(kernel, node->group.dimension) != KG_DIM_LANE;
    return !masks_lanes(node);
}

static bool convert_region(Blocker *blocker, const Messages *messages, KgRegion *region) {
    KgEditor editor = {.kernel = blocker->kernel, .region = region};
    bool changed = false;
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        KgRegion sends = {0}, *inner;
        for (unsigned index = 0;
             keeps_all_lanes(blocker->kernel, node) && (inner = kg_node_region(node, index));
             index++) {
            kg_symbolic_enter(blocker->symbolic, node, inner);
            kg_lanes_enter(&blocker->lanes, node);
            changed |= convert_region(blocker, messages, inner);
            kg_lanes_leave(&blocker->lanes, node);
            kg_symbolic_leave(blocker->symbolic);
        }
        if (!messages->is_candidate(blocker->kernel, node) ||
            !messages->make(blocker, node, &sends)) {
            kg_editor_keep(&editor);
            continue;
        }
        kg_remark(blocker->run->watch, node->location, "the load is now %u %s", sends.count,
                  messages->name);
        kg_count(blocker->run->watch, messages->counter, 1);
        kg_editor_replace(&editor, &sends);
    }
    return kg_editor_finish(&editor) || changed;
}

bool kg_tensor_use_messages(const KgPassRun *run, const Messages *messages) {
    KgKernel *kernel = run->kernel;
    uint32_t wave = kg_wave_size(kernel);
    if (!kg_tensor_contains(kernel, &kernel->control, messages->is_candidate))
        return false;
    if (!kg_chip_has(run->chip, messages->feature) || !wave || kg_workgroup_size(kernel) % wave) {
        kg_remark_missed(run->watch, kernel->location, "%s need %s, a 'wave' and only whole waves",
                         messages->name, messages->chips);
        return false;
    }
    Blocker blocker = {run, kernel, wave, kg_symbolic_create(kernel, run->arena, wave),
                       .lanes = {.kernel = kernel, .arena = run->arena}};
    return convert_region(&blocker, messages, &kernel->control);
}
