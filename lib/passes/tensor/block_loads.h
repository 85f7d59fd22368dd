// What the passes share that turn a tile load into messages of the whole wave.
#ifndef KG_PASSES_TENSOR_BLOCK_LOADS_H
#define KG_PASSES_TENSOR_BLOCK_LOADS_H

#include "analysis/symbolic.h"
#include "passes/lanes.h"
#include "passes/tensor/survey.h"

enum { MAX_WAVE = 64 };

typedef struct Blocker {
    const KgPassRun *run;
    KgKernel *kernel;
    uint32_t wave;
    KgSymbolic *symbolic;
    KgLanes lanes;
} Blocker;

typedef struct Messages {
    const char *name, *counter, *chips; // for remarks
    KgFeature feature;
    NodeTest *is_candidate;
    // Appends what is to stand for the load, or returns false.
    bool (*make)(Blocker *blocker, const KgNode *load, KgRegion *sends);
} Messages;

// Offers each candidate that runs under a full mask. Returns whether one changed.
bool kg_tensor_use_messages(const KgPassRun *run, const Messages *messages);

// Returns the sum of the terms that the lanes share, and gives that of the others for each lane.
// Returns 0 if those depend on more than the lane.
KgExpr kg_tensor_part_lanes(Blocker *blocker, const KgIds *terms, uint64_t own[MAX_WAVE]);

// A plain load of whole bytes, up to a dword each, into a whole register of each lane.
static inline bool loads_bytes(const KgKernel *kernel, const KgNode *node) {
    return !node->access.scope && kg_type_bits(node->type) >= 8 && kg_type_bits(node->type) <= 32 &&
           kg_term(kernel, node->result).op == KG_SYMBOL &&
           kg_symbol(kernel, node->result)->register_class != KG_SGPR;
}

#endif
