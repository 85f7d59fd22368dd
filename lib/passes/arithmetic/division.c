// expand-division: `/` and `%` by a literal or by a launch-time value, as multiplication.
//
// The sequences are Granlund and Montgomery's ("Division by invariant integers using
// multiplication", 1994). For a literal, the dividend's known range picks the shortest. For a
// launch-time divisor, the host computes the constants, and one sequence is right for every
// divisor: 0, 1, -1 and the minimum too.
#include <math.h>

#include "passes/arithmetic/algebra.h"

typedef struct Division {
    KgAlgebra *algebra;
    KgType type;
    unsigned width;
    KgExpr x, divisor;
    KgFacts range; // of x
} Division;

// x / d is (x * multiplier) >> shift. The multiplier may have one bit more than the type.
typedef struct Reciprocal {
    KgUnsigned128 multiplier;
    unsigned shift;
} Reciprocal;

// The smallest shift, from `shift` up, at which rounding 1/d up cannot carry any value in the range
// past a multiple of d. The divisor is below 2^63 and no power of two.
static Reciprocal find_reciprocal(uint64_t divisor, KgFacts range, unsigned shift) {
    uint64_t above = range.high > 0 ? (uint64_t)range.high : 0;
    uint64_t below = range.low < 0 ? (uint64_t)-range.low : 0;
    for (;; shift++) {
        KgUnsigned128 power = (KgUnsigned128)1 << shift, multiplier = power / divisor + 1;
        KgUnsigned128 excess = multiplier * divisor - power;
        if (excess * above < power && excess * below <= power)
            return (Reciprocal){multiplier, shift};
    }
}

static KgExpr shift_right(KgAlgebra *algebra, KgExpr value, unsigned count) {
    return kg_build_shift(algebra, KG_SHIFT_RIGHT, value, count);
}

static bool may_repeat(const Division *division) {
    KgAlgebra *algebra = division->algebra;
    if (kg_may_repeat(algebra, division->x))
        return true;
    kg_remark_missed(algebra->run->watch, algebra->node->location,
                     "a division stays: its dividend is long, and no 'assign' can name it here");
    return false;
}

// For an unsigned type, and a divisor that is no power of two.
static KgExpr divide_unsigned(Division division, uint64_t divisor) {
    uint64_t limit = (uint64_t)division.range.high;
    KgAlgebra *algebra = division.algebra;
    KgExpr x = division.x;
    if (divisor > limit / 2)
        return kg_build_conversion(algebra, division.type,
                                   kg_build_with(algebra, KG_GREATER_EQUAL, x, divisor));
    uint64_t mask = kg_type_mask(division.type);
    Reciprocal low = find_reciprocal(divisor, division.range, 0);
    if (low.multiplier <= mask / kg_max(limit, 1))
        return shift_right(
            algebra, kg_build_with(algebra, KG_MULTIPLY, x, (uint64_t)low.multiplier), low.shift);
    Reciprocal high = find_reciprocal(divisor, division.range, division.width);
    unsigned twos = (unsigned)__builtin_ctzll(divisor), shift = high.shift - division.width;
    if (high.multiplier > mask && twos) {
        division.x = shift_right(algebra, x, twos);
        division.range = kg_range_facts(0, limit >> twos);
        return divide_unsigned(division, divisor >> twos);
    }
    KgExpr top = kg_build_with(algebra, KG_MUL_HI, x, (uint64_t)high.multiplier);
    if (high.multiplier <= mask)
        return shift_right(algebra, top, shift);
    if (!may_repeat(&division))
        return 0;
    // (x + top) >> shift, without the carry.
    KgExpr half = shift_right(algebra, kg_build(algebra, KG_SUBTRACT, x, top), 1);
    return shift_right(algebra, kg_build(algebra, KG_ADD, half, top), shift - 1);
}

static KgExpr divide_not_negative(Division division, uint64_t divisor) {
    KgAlgebra *algebra = division.algebra;
    KgType type = division.type;
    division.type = kg_type_with(KG_UNSIGNED, division.width);
    division.x = kg_build_conversion(algebra, division.type, division.x);
    KgExpr quotient = divide_unsigned(division, divisor);
    return quotient ? kg_build_conversion(algebra, type, quotient) : 0;
}

// A shift rounds down, so a negative dividend first gets divisor - 1 added.
static KgExpr divide_by_power(const Division *division, unsigned log) {
    KgAlgebra *algebra = division->algebra;
    KgExpr sign = log == 1 ? division->x : shift_right(algebra, division->x, division->width - 1);
    KgExpr bias = kg_build_shift(algebra, KG_LSHR, sign, division->width - log);
    return shift_right(algebra, kg_build(algebra, KG_ADD, division->x, bias), log);
}

static KgExpr divide_signed(const Division *division, uint64_t magnitude, bool negative) {
    KgAlgebra *algebra = division->algebra;
    KgExpr x = division->x;
    Reciprocal reciprocal = find_reciprocal(magnitude, division->range, division->width);
    KgExpr top = kg_build_with(algebra, KG_MUL_HI, x, (uint64_t)reciprocal.multiplier);
    if (reciprocal.multiplier >> (division->width - 1)) // it was read as negative
        top = kg_build(algebra, KG_ADD, top, x);
    KgExpr floor = shift_right(algebra, top, reciprocal.shift - division->width);
    KgExpr sign = shift_right(algebra, x, division->width - 1);
    return negative ? kg_build(algebra, KG_SUBTRACT, sign, floor)
                    : kg_build(algebra, KG_SUBTRACT, floor, sign);
}

// Whether a right shift divides exactly as `/` does.
static bool shift_divides(const Division *division, uint64_t magnitude) {
    KgFacts range = division->range;
    return kg_is_power_of_two(magnitude) &&
           (range.low >= 0 || kg_facts_multiple(range) % magnitude == 0);
}

static uint64_t magnitude_of(KgSigned128 value) {
    return (uint64_t)(value < 0 ? -value : value);
}

static KgExpr divide_by_literal(const Division *division, KgSigned128 divisor) {
    KgAlgebra *algebra = division->algebra;
    uint64_t magnitude = magnitude_of(divisor);
    KgExpr quotient;
    if (!divisor)
        return division->divisor;
    if (shift_divides(division, magnitude))
        quotient = shift_right(algebra, division->x, kg_trailing_zeros(magnitude));
    else if (division->range.low >= 0)
        quotient = divide_not_negative(*division, magnitude);
    else if (magnitude >> (division->width - 1))
        return kg_build_conversion(algebra, division->type,
                                   kg_build(algebra, KG_EQUAL, division->x, division->divisor));
    else if (!may_repeat(division))
        return 0;
    else if (kg_is_power_of_two(magnitude))
        quotient = divide_by_power(division, kg_trailing_zeros(magnitude));
    else
        return divide_signed(division, magnitude, divisor < 0);
    return quotient && divisor < 0 ? kg_build_unary(algebra, KG_NEGATE, quotient) : quotient;
}

// With a divisor of 0 the multiplier is 0, and the longest shift then makes the quotient 0.
static KgExpr final_shift(const Division *division) {
    KgAlgebra *algebra = division->algebra;
    KgKernel *kernel = algebra->kernel;
    return kg_apply_rules(algebra, kg_make(kernel, KG_SELECT,
                                           kg_build_with(algebra, KG_EQUAL, division->divisor, 0),
                                           kg_constant(kernel, division->type, division->width - 1),
                                           kg_unary(kernel, KG_MAGIC_SHIFT, division->divisor)));
}

static KgExpr divide_at_launch(const Division *division) {
    KgAlgebra *algebra = division->algebra;
    KgExpr x = division->x, divisor = division->divisor;
    if (!may_repeat(division))
        return 0;
    KgExpr top =
        kg_build(algebra, KG_MUL_HI, x, kg_unary(algebra->kernel, KG_MAGIC_MULTIPLE, divisor));
    if (!kg_is_signed(division->type)) {
        KgExpr halves = kg_build_conversion(algebra, division->type,
                                            kg_build_with(algebra, KG_NOT_EQUAL, divisor, 1));
        KgExpr half =
            kg_build(algebra, KG_SHIFT_RIGHT, kg_build(algebra, KG_SUBTRACT, x, top), halves);
        return kg_build(algebra, KG_SHIFT_RIGHT, kg_build(algebra, KG_ADD, half, top),
                        final_shift(division));
    }
    KgExpr floor =
        kg_build(algebra, KG_SHIFT_RIGHT, kg_build(algebra, KG_ADD, top, x), final_shift(division));
    KgExpr quotient =
        kg_build(algebra, KG_SUBTRACT, floor, shift_right(algebra, x, division->width - 1));
    KgExpr sign = shift_right(algebra, divisor, division->width - 1);
    return kg_build(algebra, KG_SUBTRACT, kg_build(algebra, KG_XOR, quotient, sign), sign);
}

static KgExpr divide_in_32_bits(const Division *division, KgOperator op) {
    KgAlgebra *algebra = division->algebra;
    KgKernel *kernel = algebra->kernel;
    uint64_t bits;
    KgExpr divisor = kg_is_constant(kernel, division->divisor, &bits)
                         ? kg_constant(kernel, KG_U32, bits)
                         : kg_build_conversion(algebra, KG_U32, division->divisor);
    KgExpr narrow =
        kg_build(algebra, op, kg_build_conversion(algebra, KG_U32, division->x), divisor);
    return kg_build_conversion(algebra, division->type, narrow);
}

// The reciprocal of a power of two is exact, if the type holds it.
static KgExpr expand_float_division(KgAlgebra *algebra, KgTerm term) {
    uint64_t bits;
    if (!kg_has_constant(algebra, term, &bits))
        return 0;
    int exponent;
    double divisor = kg_float_value(term.type, bits);
    if (fabs(frexp(divisor, &exponent)) != 0.5)
        return 0;
    uint64_t reciprocal = kg_float_bits(term.type, 1 / divisor);
    if (kg_float_value(term.type, reciprocal) * divisor != 1)
        return 0;
    return kg_build_with(algebra, KG_MULTIPLY, term.operands[0], reciprocal);
}

// Whether more than a shift or a mask is worth writing here.
static bool wants_sequence(const Division *division, KgExpr expr, bool literal) {
    KgAlgebra *algebra = division->algebra;
    const char *reason = NULL;
    if (!kg_is_run_time(algebra, expr))
        return false; // the host divides
    if (kg_is_run_time(algebra, division->divisor))
        reason = "its divisor is not known at launch";
    else if (literal && algebra->node->kind == KG_EDGE_MAP)
        reason = "the analysis of addresses can see through a division by a literal";
    if (reason)
        kg_remark_missed(algebra->run->watch, algebra->node->location, "a division stays: %s",
                         reason);
    return !reason;
}

static KgExpr expand_integer_division(const Division *division, KgExpr expr, KgOperator op) {
    KgAlgebra *algebra = division->algebra;
    uint64_t bits = 0;
    bool literal = kg_is_constant(algebra->kernel, division->divisor, &bits);
    KgSigned128 divisor = kg_integer_value(division->type, bits);
    if (literal && shift_divides(division, magnitude_of(divisor)))
        return op == KG_DIVIDE
                   ? divide_by_literal(division, divisor)
                   : kg_build_with(algebra, KG_AND, division->x, magnitude_of(divisor) - 1);
    if (division->width == 64 && kg_is_run_time(algebra, expr) &&
        kg_facts_fit(division->range, KG_U32) &&
        kg_facts_fit(kg_range(algebra, division->divisor), KG_U32))
        return divide_in_32_bits(division, op);
    if (!wants_sequence(division, expr, literal) || (op == KG_REMAINDER && !may_repeat(division)))
        return 0;
    KgExpr quotient = literal ? divide_by_literal(division, divisor) : divide_at_launch(division);
    if (!quotient || op == KG_DIVIDE)
        return quotient;
    return kg_build(algebra, KG_SUBTRACT, division->x,
                    kg_build(algebra, KG_MULTIPLY, quotient, division->divisor));
}

KgExpr kg_expand_division(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    if (term.op != KG_DIVIDE && term.op != KG_REMAINDER)
        return 0;
    if (kg_is_float(term.type))
        return expand_float_division(algebra, term);
    Division division = {.algebra = algebra,
                         .type = term.type,
                         .width = kg_type_bits(term.type),
                         .x = term.operands[0],
                         .divisor = term.operands[1],
                         .range = kg_range(algebra, term.operands[0])};
    return expand_integer_division(&division, expr, term.op);
}
