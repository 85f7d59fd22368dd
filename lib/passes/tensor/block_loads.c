// use-block-loads: on Xe, reads LDS with `send_load` where a wave takes a contiguous block.
//
// A load qualifies if each lane takes one dword at a time, lanes take neighbouring dwords, and each
// dword of a lane lies right behind the wave's previous one. One message then moves up to eight
// GRFs from one address, and inject-dpasw can halve it. The mask must be full.
#include "analysis/access.h"
#include "ir/evaluate.h"
#include "passes/edit.h"
#include "passes/lanes.h"
#include "passes/tensor/survey.h"

enum { MAX_GRFS = 8 };

typedef struct Blocker {
    const KgPassRun *run;
    KgKernel *kernel;
    KgSymbolic *symbolic;
    KgLanes lanes;
    uint32_t lane; // that a term is being evaluated for
    bool changed;
} Blocker;

static bool read_lane(void *data, KgExpr leaf, uint64_t *bits) {
    const Blocker *blocker = data;
    *bits = blocker->lane;
    return kg_has(blocker->kernel, leaf, KG_HAS_DIMENSION) &&
           kind_of(blocker->kernel, leaf) == KG_DIM_LANE;
}

// The part of the index that the lanes share, or 0 if the rest is not one dword for each lane.
static KgExpr block_start(Blocker *blocker, const KgRun *run) {
    KgKernel *kernel = blocker->kernel;
    KgExpr shared = number(kernel, 0), own = shared;
    KG_FOR_EACH (const KgExpr, term, &run->terms) {
        KgExpr *sum = kg_varies(&blocker->lanes, *term) ? &own : &shared;
        *sum = kg_tensor_scale_add(kernel, *sum, 1, *term);
    }
    uint64_t index;
    for (blocker->lane = 0; blocker->lane < kg_wave_size(kernel); blocker->lane++)
        if (!kg_evaluate(kernel, own, read_lane, blocker, &index) ||
            index != (uint64_t)blocker->lane * run->count)
            return 0;
    return plus(kernel, shared, (uint32_t)run->constant);
}

static bool follows(const KgRun *run, const KgRun *previous, uint32_t wave) {
    return run->constant == previous->constant + (uint64_t)wave * previous->count &&
           run->terms.count == previous->terms.count &&
           memcmp(run->terms.items, previous->terms.items, run->terms.count * sizeof(KgExpr)) == 0;
}

static bool make_sends(Blocker *blocker, const KgNode *load, KgRegion *sends) {
    KgKernel *kernel = blocker->kernel;
    uint32_t packing = kg_type_packing(load->type);
    const KgAccess *access = kg_analyse_access(blocker->symbolic, load);
    KG_FOR_EACH (const KgRun, run, &access->runs)
        if (access->wide || run->count != packing || run->alignment < 4)
            return false;
    for (uint32_t first = 0, end; first < access->runs.count; first = end) {
        const KgRun *runs = access->runs.items;
        for (end = first + 1; end < access->runs.count && end - first < MAX_GRFS &&
                              follows(&runs[end], &runs[end - 1], kg_wave_size(kernel));)
            end++;
        KgExpr start = end - first > 1 ? block_start(blocker, &runs[first]) : 0;
        if (!start)
            return false;
        KgNode *send =
            kg_tensor_append(&(Builder){kernel, load->location, 0}, sends, KG_OP_SEND_LOAD);
        send->type = load->type;
        send->result =
            kg_constant_part(kernel, load->result, first * packing, (end - first) * packing);
        send->access.memory = load->access.memory;
        send->access.offset = start;
        send->access.cache = load->access.cache;
    }
    return true;
}

static bool is_candidate(const KgKernel *kernel, const KgNode *node) {
    return node->kind == KG_OP_LOAD_LDS_TILE && !node->access.scope && !node->access.turn.transposed &&
           kg_type_bits(node->type) >= 8 && kg_type_bits(node->type) <= 32 && kg_term(kernel, node->result).op == KG_SYMBOL &&
           kg_symbol(kernel, node->result)->register_class != KG_SGPR;
}

static bool keeps_all_lanes(const KgKernel *kernel, const KgNode *node) {
    if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
        return kind_of(kernel, node->group.dimension) != KG_DIM_LANE;
    return !masks_lanes(node);
}

static void convert_region(Blocker *blocker, KgRegion *region) {
    KgEditor editor = {.kernel = blocker->kernel, .region = region};
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        KgRegion sends = {0}, *inner;
        for (unsigned index = 0;
             keeps_all_lanes(blocker->kernel, node) && (inner = kg_node_region(node, index));
             index++) {
            kg_symbolic_enter(blocker->symbolic, node, inner);
            kg_lanes_enter(&blocker->lanes, node);
            convert_region(blocker, inner);
            kg_lanes_leave(&blocker->lanes, node);
            kg_symbolic_leave(blocker->symbolic);
        }
        if (!is_candidate(blocker->kernel, node) || !make_sends(blocker, node, &sends)) {
            kg_editor_keep(&editor);
            continue;
        }
        kg_remark(blocker->run->watch, node->location, "the load is now %u block messages",
                  sends.count);
        kg_count(blocker->run->watch, "loads made block messages", 1);
        kg_editor_replace(&editor, &sends);
    }
    blocker->changed |= kg_editor_finish(&editor);
}

static bool use_block_loads(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    uint32_t wave = kg_wave_size(kernel);
    if (!kg_tensor_contains(kernel, &kernel->control, is_candidate))
        return false;
    if (!kg_chip_has(run->chip, KG_FEATURE_DPAS) || !wave || kg_workgroup_size(kernel) % wave) {
        kg_remark_missed(run->watch, kernel->location,
                         "block messages need an Xe target, a 'wave' and only whole waves");
        return false;
    }
    Blocker blocker = {.run = run,
                       .kernel = kernel,
                       .symbolic = kg_symbolic_create(kernel, run->arena, wave),
                       .lanes = {.kernel = kernel, .arena = run->arena}};
    convert_region(&blocker, &kernel->control);
    return blocker.changed;
}

const KgPass kg_use_block_loads_pass = {"use-block-loads",
                                        "read contiguous blocks of LDS with send_load",
                                        use_block_loads, .needs_launch = true};
