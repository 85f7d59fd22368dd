// simplify, the part that needs no analysis: folds constants, moves a constant to the right of an
// operator that commutes, and drops identities.
//
// Floats get only what is exact for NaNs and signed zeros too, so `x * 1.0` and `x + 0.0` stay.
#include "ir/evaluate.h"
#include "passes/arithmetic/algebra.h"

static KgExpr fold(KgKernel *kernel, KgTerm term) {
    uint64_t operands[3] = {0};
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
        if (!kg_is_constant(kernel, term.operands[i], &operands[i]))
            return 0;
    return kg_constant(kernel, term.type, kg_apply_term(kernel, term, operands));
}

static KgExpr known_constant(const KgAlgebra *algebra, KgExpr name) {
    uint32_t id = kg_symbol_id(algebra->kernel, name);
    return id < algebra->constants.count ? algebra->constants.items[id] : 0;
}

static KgExpr simplify_conversion(KgAlgebra *algebra, KgTerm term) {
    KgKernel *kernel = algebra->kernel;
    KgTerm inner = kg_term(kernel, term.operands[0]);
    if (inner.op != term.op)
        return 0;
    if (term.op == KG_BITCAST)
        return kg_bitcast(kernel, term.type, inner.operands[0]);
    bool keeps_low_bits = kg_is_integer(term.type) && kg_is_integer(inner.type) &&
                          !kg_is_float(kg_type_of(kernel, inner.operands[0])) &&
                          kg_type_bits(term.type) <= kg_type_bits(inner.type);
    return keeps_low_bits ? kg_build_conversion(algebra, term.type, inner.operands[0]) : 0;
}

static KgOperator opposite(KgOperator comparison) {
    static const uint8_t opposites[] = {
        [KG_LESS] = KG_GREATER_EQUAL, [KG_LESS_EQUAL] = KG_GREATER, [KG_GREATER] = KG_LESS_EQUAL,
        [KG_GREATER_EQUAL] = KG_LESS, [KG_EQUAL] = KG_NOT_EQUAL,    [KG_NOT_EQUAL] = KG_EQUAL};
    return opposites[comparison];
}

static KgExpr simplify_unary(KgAlgebra *algebra, KgTerm term) {
    KgExpr operand = term.operands[0];
    KgTerm inner = kg_term(algebra->kernel, operand);
    switch (term.op) {
    case KG_NOT:
        if (kg_is_comparison(inner.op) &&
            !kg_is_float(kg_type_of(algebra->kernel, inner.operands[0])))
            return kg_build(algebra, opposite(inner.op), inner.operands[0], inner.operands[1]);
        // fall through
    case KG_NEGATE:
    case KG_COMPLEMENT:
        return inner.op == term.op ? inner.operands[0] : 0;
    case KG_ABS:
        return inner.op == KG_ABS ? operand : 0;
    case KG_TO_SCALAR:
        return kg_varies(&algebra->lanes, operand) ? 0 : operand;
    case KG_CONVERT:
    case KG_BITCAST:
        return simplify_conversion(algebra, term);
    default:
        return 0;
    }
}

// `x + 0xffffffff` is better read as `x - 1`, but a hash constant is no negative number.
static KgExpr simplify_offset(KgAlgebra *algebra, KgTerm term, uint64_t bits) {
    uint64_t negated = -bits & kg_type_mask(term.type);
    if (!bits)
        return term.operands[0];
    if (negated >= bits || (!kg_is_signed(term.type) && negated > UINT16_MAX))
        return 0;
    return kg_build_with(algebra, term.op == KG_ADD ? KG_SUBTRACT : KG_ADD, term.operands[0],
                         negated);
}

static KgExpr simplify_division(KgAlgebra *algebra, KgTerm term, uint64_t bits) {
    KgExpr x = term.operands[0], zero = kg_constant(algebra->kernel, term.type, 0);
    KgSigned128 divisor = kg_integer_value(term.type, bits);
    if (divisor < -1 || divisor > 1)
        return 0;
    if (term.op == KG_REMAINDER)
        return divisor ? zero : x;
    return divisor < 0 ? kg_build_unary(algebra, KG_NEGATE, x) : divisor ? x : zero;
}

static KgExpr simplify_shift(KgAlgebra *algebra, KgTerm term, uint64_t count) {
    if (!count)
        return term.operands[0];
    if (term.operands[1] != kg_constant(algebra->kernel, term.type, count))
        return kg_build_with(algebra, term.op, term.operands[0], count);
    return 0;
}

// `x op constant`, for integers and bools.
static KgExpr simplify_with_constant(KgAlgebra *algebra, KgTerm term, uint64_t bits) {
    KgExpr x = term.operands[0], constant = term.operands[1];
    KgType type = kg_type_of(algebra->kernel, x);
    bool ones = bits == kg_type_mask(type);
    switch (term.op) {
    case KG_ADD:
    case KG_SUBTRACT:
        return simplify_offset(algebra, term, bits);
    case KG_MULTIPLY:
        return ones ? kg_build_unary(algebra, KG_NEGATE, x) : bits == 1 ? x : bits ? 0 : constant;
    case KG_DIVIDE:
    case KG_REMAINDER:
        return simplify_division(algebra, term, bits);
    case KG_SHIFT_LEFT:
    case KG_SHIFT_RIGHT:
    case KG_LSHR:
        return simplify_shift(algebra, term, bits);
    case KG_AND:
    case KG_LOGICAL_AND:
        return ones ? x : bits ? 0 : constant;
    case KG_OR:
    case KG_LOGICAL_OR:
        return ones ? constant : bits ? 0 : x;
    case KG_XOR:
        if (ones)
            return kg_build_unary(algebra, type == KG_BOOL ? KG_NOT : KG_COMPLEMENT, x);
        return bits ? 0 : x;
    case KG_EQUAL:
    case KG_NOT_EQUAL:
        if (type != KG_BOOL)
            return 0;
        return ones == (term.op == KG_EQUAL) ? x : kg_build_unary(algebra, KG_NOT, x);
    default:
        return 0;
    }
}

// `x op x`, for integers and bools.
static KgExpr simplify_twins(KgKernel *kernel, KgTerm term) {
    switch (term.op) {
    case KG_AND:
    case KG_OR:
    case KG_LOGICAL_AND:
    case KG_LOGICAL_OR:
    case KG_MIN:
    case KG_MAX:
        return term.operands[0];
    case KG_SUBTRACT:
    case KG_XOR:
    case KG_REMAINDER:
    case KG_LESS:
    case KG_GREATER:
    case KG_NOT_EQUAL:
        return kg_constant(kernel, term.type, 0);
    default:
        return kg_is_comparison(term.op) ? kg_constant(kernel, KG_BOOL, 1) : 0;
    }
}

static KgExpr simplify_sum(KgAlgebra *algebra, KgTerm term) {
    KgExpr a = term.operands[0], b = term.operands[1];
    KgTerm left = kg_term(algebra->kernel, a), right = kg_term(algebra->kernel, b);
    KgOperator inverse = term.op == KG_ADD ? KG_SUBTRACT : KG_ADD;
    uint64_t bits;
    if (left.op == inverse && left.operands[1] == b)
        return left.operands[0];
    if (right.op == KG_NEGATE)
        return kg_build(algebra, inverse, a, right.operands[0]);
    if (term.op == KG_ADD)
        return left.op == KG_NEGATE ? kg_build(algebra, KG_SUBTRACT, b, left.operands[0]) : 0;
    if (left.op == KG_ADD && left.operands[0] == b)
        return left.operands[1];
    if (kg_is_constant(algebra->kernel, a, &bits) && !bits)
        return kg_build_unary(algebra, KG_NEGATE, b);
    return 0;
}

static KgExpr simplify_binary(KgAlgebra *algebra, KgTerm term) {
    KgKernel *kernel = algebra->kernel;
    KgExpr a = term.operands[0], b = term.operands[1], simpler;
    KgType type = kg_type_of(kernel, a);
    uint64_t bits;
    if (kg_is_float(type))
        return 0;
    if (kg_operators[term.op].commutes && kg_is_constant(kernel, a, &bits))
        return kg_build(algebra, term.op, b, a);
    if (term.op == KG_LSHR && !kg_is_signed(type))
        return kg_build(algebra, KG_SHIFT_RIGHT, a, b);
    if (kg_has_constant(algebra, term, &bits) &&
        (simpler = simplify_with_constant(algebra, term, bits)))
        return simpler;
    if (a == b)
        return simplify_twins(kernel, term);
    return term.op == KG_ADD || term.op == KG_SUBTRACT ? simplify_sum(algebra, term) : 0;
}

static KgExpr simplify_select(KgAlgebra *algebra, KgTerm term) {
    KgKernel *kernel = algebra->kernel;
    KgExpr condition = term.operands[0], yes = term.operands[1], no = term.operands[2];
    KgTerm test = kg_term(kernel, condition);
    uint64_t bits, other;
    if (kg_is_constant(kernel, condition, &bits))
        return bits ? yes : no;
    if (yes == no)
        return yes;
    if (term.type == KG_BOOL && kg_is_constant(kernel, yes, &bits) &&
        kg_is_constant(kernel, no, &other))
        return bits ? condition : kg_build_unary(algebra, KG_NOT, condition);
    return test.op == KG_NOT ? kg_make(kernel, KG_SELECT, test.operands[0], no, yes) : 0;
}

// A fused form comes apart only if one of its halves gets simpler.
static KgExpr simplify_fused(KgAlgebra *algebra, KgExpr expr) {
    KgExpr plain = kg_unfused(algebra->kernel, expr);
    if (plain == expr)
        return 0;
    KgTerm outer = kg_term(algebra->kernel, plain);
    KgExpr simpler =
        kg_build(algebra, outer.op, kg_apply_rules(algebra, outer.operands[0]), outer.operands[1]);
    return simpler == plain ? 0 : simpler;
}

KgExpr kg_simplify(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    unsigned arity = kg_operators[term.op].arity;
    if (!arity)
        return known_constant(algebra, expr);
    KgExpr constant = fold(algebra->kernel, term);
    if (constant)
        return constant;
    if (arity < 3)
        return (arity == 1 ? simplify_unary : simplify_binary)(algebra, term);
    return term.op == KG_SELECT ? simplify_select(algebra, term) : simplify_fused(algebra, expr);
}
