// The steps that choose the form that hardware has: shifts for products, one shift for two, fused
// operations, and base 2 for exponentials. None needs an analysis.
#include "ir/evaluate.h"
#include "passes/arithmetic/algebra.h"

// Fusing turns a flat sum into nested calls, so a long one is fused only at its start.
enum { MAX_FUSED_DEPTH = 16 };

KgExpr kg_multiply_by_shifting(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    (void)expr;
    if (term.op != KG_MULTIPLY || !kg_is_integer(term.type))
        return 0;
    uint64_t factor;
    for (unsigned side = 0; side < 2; side++)
        if (kg_is_constant(algebra->kernel, term.operands[!side], &factor) &&
            kg_is_power_of_two(factor))
            return kg_build_shift(algebra, KG_SHIFT_LEFT, term.operands[side],
                                  kg_trailing_zeros(factor));
    return 0;
}

static bool is_shift(KgOperator op) {
    return op == KG_SHIFT_LEFT || op == KG_SHIFT_RIGHT || op == KG_LSHR;
}

static bool copies_sign(KgTerm shift) {
    return shift.op == KG_SHIFT_RIGHT && kg_is_signed(shift.type);
}

KgExpr kg_combine_shifts(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    (void)expr;
    if (!is_shift(term.op))
        return 0;
    KgTerm inner = kg_term(algebra->kernel, term.operands[0]);
    uint64_t first, second, mask = kg_type_mask(term.type), width = kg_type_bits(term.type);
    if (!is_shift(inner.op) || !kg_has_constant(algebra, inner, &first) ||
        !kg_has_constant(algebra, term, &second))
        return 0;
    KgExpr x = inner.operands[0];
    // A count is taken modulo the width, so a sum that reaches it cannot be written.
    if (inner.op == term.op && first + second >= width && !copies_sign(term))
        return kg_constant(algebra->kernel, term.type, 0);
    if (inner.op == term.op)
        return kg_build_shift(algebra, term.op, x, (unsigned)kg_min(first + second, width - 1));
    if (first != second)
        return 0;
    if (term.op == KG_SHIFT_LEFT)
        return kg_build_with(algebra, KG_AND, x, mask << first);
    if (inner.op == KG_SHIFT_LEFT && !copies_sign(term))
        return kg_build_with(algebra, KG_AND, x, mask >> first);
    return 0;
}

// What is known at launch stays whole, for the host to compute.
static KgExpr fuse_pair(KgAlgebra *algebra, KgExpr inner, KgOperator inner_op, KgOperator fused,
                        KgExpr last) {
    KgTerm term = kg_term(algebra->kernel, inner);
    if (term.op != inner_op || !kg_is_run_time(algebra, inner))
        return 0;
    return kg_make(algebra->kernel, fused, term.operands[0], term.operands[1], last);
}

KgExpr kg_fuse(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    (void)expr;
    if (!kg_is_integer(term.type) || term.depth >= MAX_FUSED_DEPTH)
        return 0;
    if (term.op == KG_SHIFT_LEFT)
        return fuse_pair(algebra, term.operands[0], KG_ADD, KG_ADD_SHL, term.operands[1]);
    KgExpr fused = 0;
    for (unsigned side = 0; term.op == KG_ADD && !fused && side < 2; side++) {
        KgExpr inner = term.operands[side], other = term.operands[!side];
        fused = fuse_pair(algebra, inner, KG_SHIFT_LEFT, KG_SHL_ADD, other);
        if (!fused)
            fused = fuse_pair(algebra, inner, KG_MULTIPLY, KG_FMA, other);
    }
    return fused;
}

// This is the definition of `exp`, with log2(e) rounded to the type, so no bit changes.
KgExpr kg_expand_exponential(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    (void)expr;
    if (term.op != KG_EXP)
        return 0;
    return kg_build_unary(
        algebra, KG_EXP2,
        kg_build_with(algebra, KG_MULTIPLY, term.operands[0], kg_log2_e(term.type)));
}
