// simplify, the part that known ranges and multiples drive. Above all it undoes the arithmetic of
// tiling: `(%u * 64 + %wi) / 64` is `%u`, and the remainder is `%wi`, once nothing can wrap.
#include "passes/arithmetic/algebra.h"

enum { MAX_ADDENDS = 16 };

typedef struct Addend {
    KgExpr expr;
    uint64_t factor;
} Addend;

// A value as a sum of multiples. It is `exact` if no addend is negative and nothing wraps;
// otherwise the two agree only in their bits.
typedef struct Sum {
    Addend addends[MAX_ADDENDS];
    unsigned count;
    bool exact;
} Sum;

static bool is_multiple(KgFacts facts, uint64_t divisor) {
    return kg_facts_multiple(facts) % divisor == 0;
}

// Takes one addend apart, by one operation.
static bool open_addend(KgAlgebra *algebra, Sum *sum, Addend *addend) {
    KgTerm term = kg_term(algebra->kernel, kg_unfused(algebra->kernel, addend->expr));
    uint64_t factor;
    if (term.op == KG_ADD && sum->count < MAX_ADDENDS)
        sum->addends[sum->count++] = (Addend){term.operands[1], addend->factor};
    else if (kg_is_scaled(algebra, term, &factor) &&
             !__builtin_mul_overflow(addend->factor, factor, &factor))
        addend->factor = factor;
    else
        return false;
    addend->expr = term.operands[0];
    return true;
}

// The greatest value of a sum whose addends are not negative, or -1 if it may exceed 64 bits.
static KgSigned128 upper_bound(KgAlgebra *algebra, const Sum *sum) {
    uint64_t total = 0, product;
    for (unsigned i = 0; i < sum->count; i++) {
        KgFacts facts = kg_range(algebra, sum->addends[i].expr);
        if (facts.low < 0 ||
            __builtin_mul_overflow((uint64_t)facts.high, sum->addends[i].factor, &product) ||
            __builtin_add_overflow(total, product, &total))
            return -1;
    }
    return total;
}

// Looks only a few operations deep, and no deeper than it takes to see a multiple of `divisor`.
static Sum take_apart(KgAlgebra *algebra, KgExpr value, uint64_t divisor) {
    Sum sum = {.addends = {{value, 1}}, .count = 1};
    for (unsigned i = 0, budget = 2 * MAX_ADDENDS; i < sum.count; i++)
        while (budget && sum.addends[i].factor % divisor &&
               open_addend(algebra, &sum, &sum.addends[i]))
            budget--;
    KgSigned128 bound = upper_bound(algebra, &sum);
    sum.exact = bound >= 0 && bound <= kg_type_facts(kg_type_of(algebra->kernel, value)).high;
    return sum;
}

static KgExpr build_sum(KgAlgebra *algebra, KgType type, const Sum *sum) {
    KgExpr total = 0;
    // Taking a chain apart lists its first addend, and then the others from the last.
    for (unsigned i = 0; i < sum->count; i++) {
        Addend addend = sum->addends[i ? sum->count - i : 0];
        KgExpr product = kg_build_with(algebra, KG_MULTIPLY, addend.expr, addend.factor);
        total = total ? kg_build(algebra, KG_ADD, total, product) : product;
    }
    return total ? total : kg_constant(algebra->kernel, type, 0);
}

static KgExpr simplify_quotient(KgAlgebra *algebra, KgTerm term, uint64_t divisor) {
    Sum sum = take_apart(algebra, term.operands[0], divisor), quotient = {0}, rest = {0};
    for (unsigned i = 0; sum.exact && i < sum.count; i++) {
        Addend addend = sum.addends[i];
        uint64_t bits;
        if (kg_is_constant(algebra->kernel, addend.expr, &bits)) {
            bits *= addend.factor;
            KgExpr one = kg_constant(algebra->kernel, term.type, 1);
            quotient.addends[quotient.count++] = (Addend){one, bits / divisor};
            rest.addends[rest.count++] = (Addend){one, bits % divisor};
        } else if (addend.factor % divisor == 0) {
            quotient.addends[quotient.count++] = (Addend){addend.expr, addend.factor / divisor};
        } else {
            rest.addends[rest.count++] = addend;
        }
    }
    if (!sum.exact || upper_bound(algebra, &rest) >= divisor)
        return 0;
    return build_sum(algebra, term.type, &quotient);
}

// For `%`, and for `&` with the mask of a power of two, which wrapping cannot disturb.
static KgExpr simplify_remainder(KgAlgebra *algebra, KgTerm term, uint64_t divisor) {
    Sum sum = take_apart(algebra, term.operands[0], divisor), rest = {0};
    bool masks = term.op == KG_AND || (kg_is_power_of_two(divisor) && !kg_is_signed(term.type));
    if (!sum.exact && !masks)
        return 0;
    for (unsigned i = 0; i < sum.count; i++)
        if (sum.addends[i].factor % divisor &&
            !is_multiple(kg_range(algebra, sum.addends[i].expr), divisor))
            rest.addends[rest.count++] = sum.addends[i];
    if (rest.count == sum.count)
        return 0;
    return kg_build(algebra, term.op, build_sum(algebra, term.type, &rest), term.operands[1]);
}

static KgExpr simplify_division(KgAlgebra *algebra, KgTerm term) {
    KgFacts x = kg_range(algebra, term.operands[0]), y = kg_range(algebra, term.operands[1]);
    uint64_t divisor;
    if (x.low > -y.low && x.high < y.low && y.low > 0)
        return term.op == KG_DIVIDE ? kg_constant(algebra->kernel, term.type, 0) : term.operands[0];
    if (!kg_has_constant(algebra, term, &divisor) || y.low < 2)
        return 0;
    return (term.op == KG_DIVIDE ? simplify_quotient : simplify_remainder)(algebra, term, divisor);
}

static KgExpr simplify_mask(KgAlgebra *algebra, KgTerm term, uint64_t mask) {
    KgFacts x = kg_range(algebra, term.operands[0]);
    uint64_t possible = kg_low_mask(x.low < 0 ? 64 : kg_bit_length((uint64_t)x.high)) &
                        ~kg_low_mask(kg_trailing_zeros(kg_facts_multiple(x))) &
                        kg_type_mask(term.type);
    if (!(possible & ~mask))
        return term.operands[0];
    if (!(possible & mask))
        return kg_constant(algebra->kernel, term.type, 0);
    return kg_is_power_of_two(mask + 1) ? simplify_remainder(algebra, term, mask + 1) : 0;
}

static KgExpr simplify_extreme(KgAlgebra *algebra, KgTerm term) {
    KgFacts a = kg_range(algebra, term.operands[0]), b = kg_range(algebra, term.operands[1]);
    if (a.high > b.low && b.high > a.low)
        return 0;
    return term.operands[(a.high <= b.low) == (term.op == KG_MAX)];
}

// A conversion that loses nothing need not come before another.
static KgExpr simplify_conversion(KgAlgebra *algebra, KgTerm term) {
    KgTerm inner = kg_term(algebra->kernel, term.operands[0]);
    if (inner.op != KG_CONVERT || !kg_is_integer(inner.type))
        return 0;
    KgType source = kg_type_of(algebra->kernel, inner.operands[0]);
    // But a truncation is what lets the next one work in 32 bits.
    if (!kg_is_integer(source) || kg_type_bits(source) > kg_type_bits(inner.type) ||
        !kg_facts_fit(kg_range(algebra, inner.operands[0]), inner.type))
        return 0;
    return kg_build_conversion(algebra, term.type, inner.operands[0]);
}

KgExpr kg_simplify_by_range(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    KgExpr simpler = term.op == KG_CONVERT ? simplify_conversion(algebra, term) : 0;
    if (simpler || !(kg_is_integer(term.type) || term.type == KG_BOOL))
        return simpler;
    KgFacts facts = kg_range(algebra, expr);
    if (facts.low == facts.high)
        return kg_constant(algebra->kernel, term.type, (uint64_t)facts.low);
    uint64_t bits;
    switch (term.type == KG_BOOL ? KG_CONSTANT : term.op) {
    case KG_DIVIDE:
    case KG_REMAINDER:
        return simplify_division(algebra, term);
    case KG_SHIFT_RIGHT:
    case KG_LSHR:
        return kg_has_constant(algebra, term, &bits)
                   ? simplify_quotient(algebra, term, (uint64_t)1 << bits)
                   : 0;
    case KG_AND:
        return kg_has_constant(algebra, term, &bits) ? simplify_mask(algebra, term, bits) : 0;
    case KG_MIN:
    case KG_MAX:
        return simplify_extreme(algebra, term);
    case KG_ABS:
        return kg_range(algebra, term.operands[0]).low >= 0 ? term.operands[0] : 0;
    default:
        return 0;
    }
}
