// prune-barriers: removes the barriers that order nothing.
//
// A barrier stays if an access that can reach it with no barrier between conflicts with one that it
// can reach in the same way: the same memory, and one of the two a store. What follows a barrier is
// found with all barriers in place, and what precedes it with those before it decided. At the top
// of a loop, every access of the loop counts as preceding. So on any path between two conflicting
// accesses, the last barrier stays unless an earlier one has.
//
// A barrier that lists memories is left alone, and is not relied on. So is every barrier of a
// kernel with `after=`, with scoped accesses, or without LDS.
#include "passes/edit.h"
#include "passes/tensor/survey.h"

// One bit for each memory. Past 64, several share one, which only keeps more barriers.
typedef struct Accesses {
    uint64_t reads, writes;
} Accesses;

// What a stretch of operations does, seen from one of its ends.
typedef struct Summary {
    Accesses exposed; // with no barrier between them and the start
    Accesses all;
    bool transparent; // some way through has no barrier
} Summary;

typedef struct Pruner {
    const KgPassRun *run;
    KgKernel *kernel;
    KgMap bits;
    Summary *summaries;  // by node id
    Accesses *following; // by the node id of a barrier
    bool changed;
} Pruner;

static Accesses unite(Accesses a, Accesses b) {
    return (Accesses){a.reads | b.reads, a.writes | b.writes};
}

static bool repeats(const KgNode *node) {
    return kg_node_is(node, KG_LOOPS) || node->kind == KG_OP_UNROLL;
}

static bool may_skip_regions(const KgNode *node) {
    return node->kind == KG_OP_FOR_LOOP || node->kind == KG_OP_CONDITIONAL;
}

static Accesses own_accesses(Pruner *pruner, const KgNode *node) {
    Accesses own = {0};
    KgNode sides[2];
    for (unsigned i = kg_tensor_sides(node, sides); i--;) {
        uint64_t buffer = kg_tensor_buffer(pruner->kernel, &sides[i]);
        if (!kg_map_get(&pruner->bits, buffer))
            kg_map_put(pruner->run->arena, &pruner->bits, buffer, pruner->bits.count + 1);
        *(kg_node_is(&sides[i], KG_STORES) ? &own.writes : &own.reads) |=
            (uint64_t)1 << kg_map_get(&pruner->bits, buffer) % 64;
    }
    return own;
}

// The regions of one node are taken to run in any order, or not at all.
static Summary summarise(Pruner *pruner, const KgRegion *region) {
    Summary total = {.transparent = true};
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        Accesses own = own_accesses(pruner, node);
        Summary summary = {own, own, !is_plain_barrier(node)};
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++) {
            Summary part = summarise(pruner, inner);
            summary = (Summary){unite(summary.exposed, part.exposed), unite(summary.all, part.all),
                                part.transparent || may_skip_regions(node)};
        }
        pruner->summaries[node->id] = summary;
        if (total.transparent)
            total.exposed = unite(total.exposed, summary.exposed);
        total.all = unite(total.all, summary.all);
        total.transparent &= summary.transparent;
    }
    return total;
}

static void look_ahead(Pruner *pruner, const KgRegion *region, Accesses after) {
    for (uint32_t i = region->count; i--;) {
        const KgNode *node = region->items[i];
        const Summary *summary = &pruner->summaries[node->id];
        bool comes_back =
            repeats(node) || (node->kind == KG_OP_CONDITIONAL && node->flow.mode == KG_MODE_EXEC);
        pruner->following[node->id] = after;
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            look_ahead(pruner, inner, comes_back ? unite(after, summary->exposed) : after);
        after = summary->transparent ? unite(after, summary->exposed) : summary->exposed;
    }
}

static bool conflict(Accesses a, Accesses b) {
    return (a.writes & (b.reads | b.writes)) | (a.reads & b.writes);
}

// Returns what has no barrier between it and the region's end.
static Accesses prune(Pruner *pruner, KgRegion *region, Accesses before) {
    KgEditor editor = {.kernel = pruner->kernel, .region = region};
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        if (is_plain_barrier(node) && !conflict(before, pruner->following[node->id])) {
            kg_remark(pruner->run->watch, node->location, "this barrier orders nothing");
            kg_count(pruner->run->watch, "barriers removed", 1);
            kg_editor_replace(&editor, &(KgRegion){0});
            continue;
        }
        kg_editor_keep(&editor);
        Accesses all = pruner->summaries[node->id].all, after = {0};
        bool masked = node->kind == KG_OP_CONDITIONAL && node->flow.mode == KG_MODE_EXEC;
        KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            after = unite(
                after, prune(pruner, inner, repeats(node) || masked ? unite(before, all) : before));
        if (!kg_node_region(node, 0) && !is_plain_barrier(node))
            after = unite(before, all);
        before = after;
    }
    pruner->changed |= kg_editor_finish(&editor);
    return before;
}

static bool is_barrier(const KgKernel *kernel, const KgNode *node) {
    (void)kernel;
    return is_plain_barrier(node);
}

static bool is_beyond_the_pass(const KgKernel *kernel, const KgNode *node) {
    (void)kernel;
    return node->order || (is_access(node) && node->access.scope);
}

static bool prune_barriers(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    if (!kg_tensor_lds_bytes(kernel) || !kg_tensor_contains(kernel, &kernel->control, is_barrier))
        return false;
    if (kg_tensor_contains(kernel, &kernel->control, is_beyond_the_pass)) {
        kg_remark_missed(run->watch, kernel->location,
                         "the barriers stay: the kernel has labels or scoped accesses");
        return false;
    }
    Pruner pruner = {.run = run,
                     .kernel = kernel,
                     .summaries = KG_NEW_ARRAY(run->arena, Summary, kernel->node_count),
                     .following = KG_NEW_ARRAY(run->arena, Accesses, kernel->node_count)};
    summarise(&pruner, &kernel->control);
    look_ahead(&pruner, &kernel->control, (Accesses){0});
    prune(&pruner, &kernel->control, (Accesses){0});
    return pruner.changed;
}

const KgPass kg_prune_barriers_pass = {"prune-barriers", "remove the barriers that order nothing",
                                       prune_barriers, .needs_launch = true};
