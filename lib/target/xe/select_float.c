// Selection for floats of up to 32 bits. Division and square root start from the hardware's
// estimates, and are then settled by exact remainders, so that their rounding does not depend on
// the estimates' last bits.
#include "target/xe/selector.h"

enum { FRACTION_BITS = 23, BIAS = 127, HIDDEN_BIT = 1 << FRACTION_BITS };

static const uint32_t sign_bit = 0x80000000, infinity = 0x7f800000;

static KgValue number(Selector *selector, float value) {
    return literal(selector, kg_f32_bits(value));
}

static KgValue multiply(Selector *selector, XeType type, KgValue a, KgValue b) {
    return is_literal(selector, a) ? binary(selector, XE_MUL, type, b, a)
                                   : binary(selector, XE_MUL, type, a, b);
}

// c + a * b
static KgValue fused(Selector *selector, XeType type, KgValue c, KgValue a, KgValue b) {
    return kg_xe_compute(selector, XE_MAD, 0, type,
                         (Source[]){as(type, c), as(type, a), as(type, b)});
}

// c - a * b
static KgValue residual(Selector *selector, KgValue c, KgValue a, KgValue b) {
    return kg_xe_compute(selector, XE_MAD, 0, XE_F,
                         (Source[]){as(XE_F, c), as(XE_F, a), negated(as(XE_F, b))});
}

static KgValue test(Selector *selector, XeCondition condition, XeType type, KgValue a, KgValue b) {
    return kg_xe_compare(selector, XE_COMPARE, condition, type, a, b);
}

// -1 where the condition holds, else 0.
static KgValue ones_if(Selector *selector, XeCondition condition, XeType type, KgValue a,
                       KgValue b) {
    return kg_xe_compare(selector, XE_CMP, condition, type, a, b);
}

static KgValue math(Selector *selector, XeOpcode opcode, KgValue value) {
    return unary(selector, opcode, XE_F, as(XE_F, value));
}

typedef struct Parts {
    KgValue significand; // a float from 1 up to 2
    KgValue exponent;    // biased; below 1 for a subnormal
    KgValue is_special;  // a zero, an infinity or a NaN
} Parts;

static Parts take_apart(Selector *selector, KgValue value) {
    KgValue bits = with_literal(selector, XE_AND, XE_UD, value, ~sign_bit);
    KgValue below = with_literal(selector, XE_ADD, XE_D, bits, UINT32_MAX);
    Parts parts = {.is_special =
                       test(selector, XE_GE, XE_UD, below, literal(selector, infinity - 1))};
    // A subnormal is its bits times 2^-149, and converting those normalises them.
    KgValue normalised =
        with_literal(selector, XE_ADD, XE_D, unary(selector, XE_MOV, XE_F, as(XE_UD, bits)),
                     -(149U << FRACTION_BITS));
    KgValue is_subnormal = test(selector, XE_LT, XE_UD, bits, literal(selector, HIDDEN_BIT));
    bits = kg_xe_choose(selector, is_subnormal, normalised, bits);
    parts.exponent = with_literal(selector, XE_ASR, XE_D, bits, FRACTION_BITS);
    KgValue fraction = with_literal(selector, XE_AND, XE_UD, bits, HIDDEN_BIT - 1);
    parts.significand = binary(selector, XE_OR, XE_UD, fraction, number(selector, 1));
    return parts;
}

// For a quotient from 1 up to 2: its first 25 bits, then one that says whether any more follow.
static KgValue quotient_bits(Selector *selector, KgValue a, KgValue b) {
    KgValue inverse = math(selector, XE_INV, b);
    KgValue error = residual(selector, number(selector, 1), b, inverse);
    inverse = fused(selector, XE_F, inverse, inverse, error);
    KgValue quotient = multiply(selector, XE_F, a, inverse);
    quotient = fused(selector, XE_F, quotient, residual(selector, a, quotient, b), inverse);
    // That is one of the two nearest floats, so the remainders are exact. Take the lower one.
    KgValue excess = with_literal(selector, XE_ASR, XE_D, residual(selector, a, quotient, b), 31);
    quotient = binary(selector, XE_ADD, XE_D, quotient, excess);
    KgValue remainder = residual(selector, a, quotient, b);
    KgValue half_unit = multiply(selector, XE_F, b, number(selector, 0x1p-24F));
    // The quotient of two floats is never exactly half way, so past half way more bits follow.
    KgValue past_half = ones_if(selector, XE_GT, XE_UD, remainder, half_unit);
    KgValue inexact = ones_if(selector, XE_NE, XE_UD, remainder, literal(selector, 0));
    KgValue bits = with_literal(selector, XE_ADD, XE_D, quotient, HIDDEN_BIT - kg_f32_bits(1));
    bits = with_literal(selector, XE_SHL, XE_UD, bits, 2);
    past_half = with_literal(selector, XE_AND, XE_UD, past_half, 2);
    return kg_xe_add3(selector, as(XE_D, bits), as(XE_D, past_half), negated(as(XE_D, inexact)));
}

// The float nearest to those 26 bits, whose biased exponent is `field` + 1.
static KgValue round_quotient(Selector *selector, KgValue bits, KgValue field) {
    KgValue shift = subtract(selector, XE_D, literal(selector, 2), field);
    shift = extreme(selector, XE_GE, XE_D, shift, literal(selector, 2));
    shift = extreme(selector, XE_LT, XE_D, shift, literal(selector, 28));
    KgValue odd = binary(selector, XE_SHR, XE_UD, bits, shift);
    odd = with_literal(selector, XE_AND, XE_UD, odd, 1);
    // Shifts count modulo 32, so this is 2^(shift - 1) - 1.
    KgValue under_half = binary(selector, XE_SHR, XE_UD, literal(selector, ~sign_bit),
                                subtract(selector, XE_D, literal(selector, 32), shift));
    bits = kg_xe_add3(selector, as(XE_D, bits), as(XE_D, under_half), as(XE_D, odd));
    bits = binary(selector, XE_SHR, XE_UD, bits, shift);
    field = extreme(selector, XE_GE, XE_D, field, literal(selector, 0));
    field = extreme(selector, XE_LT, XE_D, field, literal(selector, 2 * BIAS));
    field = with_literal(selector, XE_SHL, XE_UD, field, FRACTION_BITS);
    bits = binary(selector, XE_ADD, XE_D, bits, field);
    return extreme(selector, XE_LT, XE_UD, bits, literal(selector, infinity));
}

static KgValue divide(Selector *selector, KgValue a, KgValue b) {
    enum { SIGN_OVER_MAGNITUDE = 0xf8 }; // s0 & s1 | s2
    Parts top = take_apart(selector, a), bottom = take_apart(selector, b);
    KgValue less = ones_if(selector, XE_LT, XE_UD, top.significand, bottom.significand);
    KgValue doubled = binary(selector, XE_ADD, XE_D, top.significand,
                             with_literal(selector, XE_AND, XE_UD, less, HIDDEN_BIT));
    KgValue field = kg_xe_add3(selector, as(XE_D, top.exponent), as(XE_D, less),
                               negated(as(XE_D, bottom.exponent)));
    field = with_literal(selector, XE_ADD, XE_D, field, BIAS - 1);
    KgValue magnitude =
        round_quotient(selector, quotient_bits(selector, doubled, bottom.significand), field);
    KgValue signs = binary(selector, XE_XOR, XE_UD, a, b);
    Source sources[] = {as(XE_UD, signs), as(XE_UD, literal(selector, sign_bit)),
                        as(XE_UD, magnitude)};
    KgValue result = kg_xe_compute(selector, XE_BFN, SIGN_OVER_MAGNITUDE, XE_UD, sources);
    // The inverse of a special divisor is exact; any other only lends a special dividend its sign.
    result = kg_xe_choose(selector, top.is_special, multiply(selector, XE_F, a, b), result);
    KgValue by_inverse = multiply(selector, XE_F, a, math(selector, XE_INV, b));
    return kg_xe_choose(selector, bottom.is_special, by_inverse, result);
}

static KgValue square_root(Selector *selector, KgValue value) {
    // Scaling up keeps the remainders from underflowing.
    KgValue is_tiny = test(selector, XE_LT, XE_F, value, number(selector, 0x1p-60F));
    KgValue x = kg_xe_choose(selector, is_tiny,
                             multiply(selector, XE_F, value, number(selector, 0x1p64F)), value);
    KgValue inverse = math(selector, XE_RSQT, x);
    KgValue root = multiply(selector, XE_F, x, inverse);
    KgValue slope = multiply(selector, XE_F, inverse, number(selector, 0.5F));
    root = fused(selector, XE_F, root, residual(selector, x, root, root), slope);
    // Tuckerman's test: the nearest root r has below(r) * r < x <= r * above(r).
    KgValue below = with_literal(selector, XE_ADD, XE_D, root, UINT32_MAX);
    KgValue above = with_literal(selector, XE_ADD, XE_D, root, 1);
    KgValue zero = number(selector, 0);
    KgValue down = ones_if(selector, XE_LE, XE_F, residual(selector, x, below, root), zero);
    KgValue up = ones_if(selector, XE_GT, XE_F, residual(selector, x, above, root), zero);
    root = kg_xe_add3(selector, as(XE_D, root), as(XE_D, down), negated(as(XE_D, up)));
    root = kg_xe_choose(selector, is_tiny,
                        multiply(selector, XE_F, root, number(selector, 0x1p-32F)), root);
    root = kg_xe_choose(selector, test(selector, XE_EQ, XE_F, value, zero), value, root);
    KgValue is_infinite = test(selector, XE_EQ, XE_UD, value, literal(selector, infinity));
    return kg_xe_choose(selector, is_infinite, value, root);
}

// `sel` lets a NaN lose, but no source says how it orders the two zeros.
static KgValue select_extreme(Selector *selector, bool is_max, KgValue a, KgValue b) {
    if (is_literal(selector, a) && !is_literal(selector, b))
        return select_extreme(selector, is_max, b, a);
    uint32_t bits = 0;
    bool is_known = kg_value_is_constant(selector->machine, b, &bits);
    if (is_known && bits == (is_max ? 0 : sign_bit))
        return kg_xe_choose(selector, test(selector, is_max ? XE_GT : XE_LT, XE_F, a, b), a, b);
    KgValue result = extreme(selector, is_max ? XE_GE : XE_LT, XE_F, a, b);
    if (is_known && bits & ~sign_bit)
        return result;
    KgValue tie = binary(selector, is_max ? XE_AND : XE_OR, XE_UD, a, b);
    return kg_xe_choose(selector, test(selector, XE_EQ, XE_F, a, b), tie, result);
}

// `mov` truncates, saturates and makes 0 of a NaN, but leaves open what a negative number gives as
// an unsigned one.
static KgValue convert(Selector *selector, XeType to, XeType from, KgValue value) {
    if (to == XE_UD)
        value = extreme(selector, XE_GE, from, value, literal(selector, 0));
    return unary(selector, XE_MOV, to, as(from, kg_xe_in_register(selector, value)));
}

static KgValue select_result(Selector *selector, XeType type, KgValue a, KgValue b) {
    switch (selector->current->opcode) {
    case KG_M_FLOAT_ADD:
        return binary(selector, XE_ADD, type, a, b);
    case KG_M_FLOAT_SUBTRACT:
        return subtract(selector, type, a, b);
    case KG_M_FLOAT_MULTIPLY:
        return multiply(selector, type, a, b);
    case KG_M_FLOAT_FMA:
        return fused(selector, type, operand(selector, 2), a, b);
    case KG_M_FLOAT_DIVIDE:
        return divide(selector, a, b);
    case KG_M_FLOAT_SQRT:
        return square_root(selector, a);
    case KG_M_FLOAT_MIN:
        return select_extreme(selector, false, a, b);
    case KG_M_FLOAT_MAX:
        return select_extreme(selector, true, a, b);
    case KG_M_FLOAT_EXP2:
        return math(selector, XE_EXP, a);
    case KG_M_FLOAT_RECIPROCAL:
        return math(selector, XE_INV, a);
    default:
        return convert(selector, type, kg_xe_type(selector->current->variant), a);
    }
}

bool kg_xe_select_float(Selector *selector) {
    const KgInstruction *instruction = selector->current;
    if (instruction->opcode < KG_M_FLOAT_ADD || instruction->opcode > KG_M_CONVERT ||
        xe_is_double(instruction))
        return false;
    KgValue second = instruction->operand_count > 1 ? operand(selector, 1) : 0;
    XeType type = instruction->type ? kg_xe_type(instruction->type) : XE_F;
    kg_xe_replace(selector, 0, select_result(selector, type, operand(selector, 0), second));
    return true;
}
