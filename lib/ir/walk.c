#include "ir/walk.h"

#include "ir/kernel.h"

const KgIds *kg_walk(KgWalk *walk, KgExpr root) {
    KG_EXTEND(walk->arena, &walk->visits, (size_t)root + 1);
    uint32_t *visits = walk->visits.items, now = walk->epoch + 1;
    walk->order.count = 0;
    if (root && visits[root] != now)
        KG_PUSH(walk->arena, &walk->stack, root);
    while (walk->stack.count) {
        KgExpr expr = KG_LAST(&walk->stack);
        const KgTerm *term = &walk->kernel->terms.items[expr];
        unsigned arity = kg_operators[term->op].arity, i = 0;
        while (i < arity && visits[term->operands[i]] == now)
            i++;
        if (i < arity) {
            KG_PUSH(walk->arena, &walk->stack, term->operands[i]);
            continue;
        }
        visits[expr] = now;
        walk->stack.count--;
        KG_PUSH(walk->arena, &walk->order, expr);
    }
    return &walk->order;
}

KgExpr kg_rewrite(KgRewriter *rewriter, KgExpr root) {
    rewriter->walk.kernel = rewriter->kernel;
    rewriter->walk.arena = rewriter->arena;
    KG_EXTEND(rewriter->arena, &rewriter->results, (size_t)root + 1);
    KgExpr *results = rewriter->results.items;
    const KgIds *order = kg_walk(&rewriter->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        KgTerm term = kg_term(rewriter->kernel, *expr);
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
            term.operands[i] = results[term.operands[i]];
        results[*expr] =
            rewriter->rule(rewriter->data, kg_remake(rewriter->kernel, *expr, term.operands));
    }
    return results[root];
}
