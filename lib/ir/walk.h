// Visiting and rewriting expressions without recursion. A part is a leaf to both.
#ifndef KG_IR_WALK_H
#define KG_IR_WALK_H

#include "ir/expr.h"

// Start one as {.kernel = kernel, .arena = scratch}, and keep it: the first use costs an array
// over all expressions, and later ones only what they visit.
typedef struct KgWalk {
    const KgKernel *kernel;
    KgArena *arena;
    KgIds order, stack, visits;
    uint32_t epoch;
} KgWalk;

// The subexpressions of `root` that this walk has not met since it last forgot, each once,
// operands before their users. The list lasts until the next call.
const KgIds *kg_walk(KgWalk *walk, KgExpr root);

static inline void kg_walk_forget(KgWalk *walk) {
    walk->epoch++;
}

static inline const KgIds *kg_walk_afresh(KgWalk *walk, KgExpr root) {
    kg_walk_forget(walk);
    return kg_walk(walk, root);
}

// Gets an expression whose operands are rewritten already, and returns its replacement.
// It must not call kg_rewrite on the same rewriter.
typedef KgExpr KgRule(void *data, KgExpr expr);

// Start one as {.kernel = kernel, .arena = scratch, .rule = rule, .data = data}.
typedef struct KgRewriter {
    KgKernel *kernel;
    KgArena *arena;
    KgRule *rule;
    void *data;
    KgWalk walk;
    KgIds results;
} KgRewriter;

// Applies the rule once to each subexpression, bottom up. Results are remembered across calls;
// forget them when what the rule depends on changes.
KgExpr kg_rewrite(KgRewriter *rewriter, KgExpr root);

static inline void kg_rewriter_forget(KgRewriter *rewriter) {
    kg_walk_forget(&rewriter->walk);
}

#endif
