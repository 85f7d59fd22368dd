// What operations read and write.
#ifndef KG_ANALYSIS_EFFECTS_H
#define KG_ANALYSIS_EFFECTS_H

#include "analysis/bindings.h"
#include "analysis/route.h"

typedef struct KgEffect {
    // A register, a given dimension, a kernel argument, or the root of a memory. The first
    // `may_alias` pointer stands for them all.
    KgExpr symbol;
    bool writes, memory;
    uint64_t begin, end; // elements of a register, bytes of a memory; never too few
} KgEffect;

// Start one as {.bindings = bindings, .routes = routes}; it allocates where the bindings do.
typedef struct KgEffects {
    KgBindings *bindings;
    const KgRoutes *routes;
    KG_VECTOR(KgEffect) list;
    KgWalk walk;
    KgIds path, visits;
    uint32_t epoch;
} KgEffects;

// Fills `effects->list` for one operation of a verified kernel, with its regions if `deep`. Reads
// include the dimensions that an index comes from, and come before the operation's own writes.
// `allocate` and `deallocate` count as writes. A barrier has no effects of its own.
void kg_find_effects(KgEffects *effects, const KgNode *node, bool deep);

static inline bool kg_effects_conflict(const KgEffect *a, const KgEffect *b) {
    return a->symbol == b->symbol && (a->writes || b->writes) && a->begin < b->end &&
           b->begin < a->end;
}

#endif
