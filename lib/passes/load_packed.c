// Gives a tile load or store its packed type, so that it moves a dword at a time.
//
// Needs, for every pack of consecutive register elements: that it is complete, contiguous, aligned
// to 4 bytes, and wholly in or out of bounds. That is tried first with `unroll` dimensions
// unknown, then copy by copy; and at every wave size, if the kernel leaves that open. A transfer
// needs it on both sides.
// Keeps the registers' elements as they are, so producers and consumers do not change.
#include "analysis/access.h"
#include "analysis/tangles.h"
#include "ir/evaluate.h"
#include "passes/pass.h"

enum { PACK_BYTES = 4, NARROWEST_WAVE = 8, WIDEST_WAVE = 64 };
enum { MAX_JUDGED_ELEMENTS = 1 << 16 }; // of one operation, over all its copies

typedef struct Verdict {
    const char *obstacle;
    uint32_t judged_elements;
    bool in_all_copies; // proved, at the present wave size, without looking at each
} Verdict;

typedef struct Packer {
    const KgPassRun *run;
    KgSymbolic *symbolic;
    Verdict *verdicts; // by node id
    const uint32_t *tangles;
    uint32_t candidates, packed;
} Packer;

static bool is_candidate(const KgNode *node) {
    return kg_node_is(node, KG_PACKABLE) && !node->packed && kg_type_packing(node->type) > 1;
}

static const char *run_obstacle(const Packer *packer, const KgNode *node, const KgRun *run) {
    KgArena *arena = packer->run->arena;
    uint32_t end = run->first + run->count;
    if (end % kg_type_packing(node->type) == 0)
        return run->alignment >= PACK_BYTES
                   ? NULL
                   : kg_format(arena, "element %u is not known to be aligned to %d bytes",
                               run->first, PACK_BYTES);
    if (!run->parted_by)
        return kg_format(arena, "elements %u and %u are not known to be contiguous", end - 1, end);
    return kg_format(arena, "the bounds of '%s' may fall between elements %u and %u",
                     kg_symbol_name(packer->run->kernel, run->parted_by), end - 1, end);
}

static const char *side_obstacle(const Packer *packer, const KgNode *side) {
    if (kg_rows_are_packs(packer->symbolic, side))
        return NULL;
    const KgAccess *access = kg_analyse_access(packer->symbolic, side);
    const char *obstacle = NULL;
    for (uint32_t i = 0; i < access->runs.count && !obstacle; i++)
        obstacle = run_obstacle(packer, side, &access->runs.items[i]);
    return obstacle;
}

static const char *transfer_obstacle(const Packer *packer, const KgNode *transfer) {
    KgSides sides = kg_transfer_sides(transfer);
    const KgNode *side = &sides.load;
    const char *obstacle = side_obstacle(packer, side);
    if (!obstacle)
        obstacle = side_obstacle(packer, side = &sides.store);
    return obstacle ? kg_format(packer->run->arena, "in '%s', %s",
                                kg_symbol_name(packer->run->kernel, side->access.memory), obstacle)
                    : NULL;
}

static const char *layout_obstacle(const Packer *packer, const KgNode *node) {
    uint32_t *judged = &packer->verdicts[node->id].judged_elements;
    *judged += (uint32_t)kg_access_count(packer->run->kernel, node);
    if (*judged > MAX_JUDGED_ELEMENTS)
        return "its copies differ, and are too many to judge one by one";
    return (kg_is_transfer(node) ? transfer_obstacle : side_obstacle)(packer, node);
}

// Returns whether some operation in the region still depends on which copy it is in.
static bool judge_region(Packer *packer, const KgRegion *region, bool unrolled, bool each_copy);

static bool judge_unroll(Packer *packer, const KgNode *node, bool each_copy) {
    KgKernel *kernel = packer->run->kernel;
    uint64_t copies = 1;
    if (each_copy)
        kg_known_size(kernel,
                      kg_dimension_size(kernel, node->group.dimension, kg_wave_size(kernel)),
                      &copies);
    bool open = true;
    for (uint32_t copy = 0; copy < copies && open; copy++) {
        if (each_copy)
            kg_symbolic_fix(packer->symbolic, copy);
        open = judge_region(packer, &node->group.body, true, each_copy);
    }
    return open;
}

static bool judge_node(Packer *packer, const KgNode *node, bool unrolled, bool each_copy) {
    Verdict *verdict = &packer->verdicts[node->id];
    if (is_candidate(node) && !verdict->obstacle && !(each_copy && verdict->in_all_copies)) {
        const char *obstacle = layout_obstacle(packer, node);
        verdict->in_all_copies = !obstacle && !each_copy;
        verdict->obstacle = each_copy || !unrolled ? obstacle : NULL;
        return !verdict->obstacle && !verdict->in_all_copies;
    }
    bool open = false;
    const KgRegion *region;
    for (unsigned index = 0; (region = kg_node_region(node, index)); index++) {
        kg_symbolic_enter(packer->symbolic, node, region);
        open |= node->kind == KG_OP_UNROLL ? judge_unroll(packer, node, each_copy)
                                           : judge_region(packer, region, unrolled, each_copy);
        kg_symbolic_leave(packer->symbolic);
    }
    return open;
}

static bool judge_region(Packer *packer, const KgRegion *region, bool unrolled, bool each_copy) {
    bool open = false;
    KG_FOR_EACH (KgNode *const, node, region)
        open |= judge_node(packer, *node, unrolled, each_copy);
    return open;
}

static void judge_at_wave(Packer *packer, uint32_t wave) {
    KgKernel *kernel = packer->run->kernel;
    packer->symbolic = kg_symbolic_create(kernel, packer->run->arena, wave);
    if (judge_region(packer, &kernel->control, false, false))
        judge_region(packer, &kernel->control, false, true);
}

static bool depends_on_wave(const KgKernel *kernel) {
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if ((*node)->kind == KG_DIM_LANE || (*node)->kind == KG_DIM_WAVEFRONT)
            return true;
    return false;
}

static bool ends_inside_pack(KgKernel *kernel, KgExpr memory) {
    const KgNode *node = kg_declaration(kernel, memory);
    uint64_t size;
    return kg_known_size(kernel, node->dimension.size, &size) && size % kg_type_packing(node->type);
}

// The verifier takes a packed access to reach the end of its memory's last pack.
static bool may_reach_unordered(const Packer *packer, const KgNode *node) {
    KgKernel *kernel = packer->run->kernel;
    return packer->tangles[node->id] &&
           (ends_inside_pack(kernel, node->access.memory) ||
            (kg_is_transfer(node) && ends_inside_pack(kernel, node->access.destination)));
}

static void screen(void *data, KgNode *node) {
    Packer *packer = data;
    if (!is_candidate(node))
        return;
    const char **obstacle = &packer->verdicts[node->id].obstacle;
    unsigned count = (unsigned)kg_access_count(packer->run->kernel, node),
             packing = kg_type_packing(node->type);
    if (count % packing)
        *obstacle = kg_format(packer->run->arena, "its count of %u is not a multiple of %u", count,
                              packing);
    else if (node->access.scope)
        *obstacle = "the elements of a scoped access are never merged";
    else if (may_reach_unordered(packer, node))
        *obstacle = "its memory ends inside a dword, which an unordered operation may share";
    else
        packer->candidates++;
}

static void apply(void *data, KgNode *node) {
    Packer *packer = data;
    if (!is_candidate(node))
        return;
    const char *obstacle = packer->verdicts[node->id].obstacle;
    if (obstacle) {
        kg_remark_missed(packer->run->watch, node->location, "'%s' is not packed: %s",
                         kg_node_name(node), obstacle);
        return;
    }
    node->packed = true;
    packer->packed++;
    kg_remark(packer->run->watch, node->location, "'%s' now moves %s", kg_node_name(node),
              kg_types[node->type].packed_name);
}

static bool load_packed(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    Packer packer = {.run = run,
                     .verdicts = KG_NEW_ARRAY(run->arena, Verdict, kernel->node_count),
                     .tangles = kg_find_tangles(kernel, run->arena)};
    kg_visit_nodes(&kernel->control, screen, &packer);
    uint32_t wave = kg_wave_size(kernel) ? kg_wave_size(kernel) : WIDEST_WAVE;
    uint32_t last = kg_wave_size(kernel) || !depends_on_wave(kernel) ? wave : NARROWEST_WAVE;
    for (; packer.candidates && wave >= last; wave /= 2)
        judge_at_wave(&packer, wave);
    kg_visit_nodes(&kernel->control, apply, &packer);
    kg_count(run->watch, "accesses packed", packer.packed);
    return packer.packed;
}

const KgPass kg_load_packed_pass = {
    .name = "load-packed",
    .summary = "move tiles a dword at a time where that is proved safe",
    .run = load_packed,
    .needs_launch = true,
};
