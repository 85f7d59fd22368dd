// use-block-loads: on Xe, reads LDS with `send_load` where a wave takes a contiguous block.
//
// A load qualifies if each lane takes one dword at a time, lanes take neighbouring dwords, and each
// dword of a lane lies right behind the wave's previous one. One message then moves up to eight
// GRFs from one address, and inject-dpasw can halve it. The mask must be full.
#include "passes/tensor/block_loads.h"
#include "analysis/access.h"

enum { MAX_GRFS = 8 };

// The part of the index that the lanes share, or 0 if the rest is not one dword for each lane.
static KgExpr block_start(Blocker *blocker, const KgRun *run) {
    uint64_t own[MAX_WAVE];
    KgExpr shared = kg_tensor_part_lanes(blocker, &run->terms, own);
    for (uint32_t lane = 0; lane < blocker->wave; lane++)
        if (!shared || own[lane] != (uint64_t)lane * run->count)
            return 0;
    return plus(blocker->kernel, shared, (uint32_t)run->constant);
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
                              follows(&runs[end], &runs[end - 1], blocker->wave);)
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
    return node->kind == KG_OP_LOAD_LDS_TILE && !node->access.turn.transposed &&
           loads_bytes(kernel, node);
}

static bool use_block_loads(const KgPassRun *run) {
    static const Messages messages = {"block messages", "loads made block messages",
                                      "an Xe target",   KG_FEATURE_DPAS,
                                      is_candidate,     make_sends};
    return kg_tensor_use_messages(run, &messages);
}

const KgPass kg_use_block_loads_pass = {"use-block-loads",
                                        "read contiguous blocks of LDS with send_load",
                                        use_block_loads, .needs_launch = true};
