#include "ir/walk.h"

#include "ir/kernel.h"

// Lists the expression if its operands are listed, and otherwise returns the first that is not.
static inline KgExpr finish(KgWalk *walk, KgExpr expr, uint32_t now) {
    const KgTerm *terms = walk->kernel->terms.items, *term = &terms[expr];
    uint32_t *visits = walk->visits.items;
    for (unsigned i = 0, arity = kg_operators[term->op].arity; i < arity; i++) {
        KgExpr operand = term->operands[i];
        if (visits[operand] == now)
            continue;
        if (terms[operand].op > KG_PART)
            return operand;
        visits[operand] = now;
        KG_PUSH(walk->arena, &walk->order, operand);
    }
    visits[expr] = now;
    KG_PUSH(walk->arena, &walk->order, expr);
    return 0;
}

const KgIds *kg_walk(KgWalk *walk, KgExpr root) {
    if (root >= walk->visits.count) // with some to spare, as roots tend to rise one by one
        KG_EXTEND(walk->arena, &walk->visits, (size_t)root + 64);
    uint32_t now = walk->epoch + 1;
    walk->order.count = 0;
    for (KgExpr expr = walk->visits.items[root] == now ? 0 : root; expr;) {
        KgExpr operand = finish(walk, expr, now);
        if (operand)
            KG_PUSH(walk->arena, &walk->stack, expr);
        expr = operand ? operand : walk->stack.count ? KG_POP(&walk->stack) : 0;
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
