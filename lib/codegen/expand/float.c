// Float operators. What a target lacks for a 16-bit type is computed in f32, which has over twice
// the digits, so that rounding twice changes nothing; only `fma` needs more care.
#include <math.h>

#include "codegen/expand/expand.h"
#include "ir/evaluate.h"

static KgScalar number(KgEmitter *emitter, KgType type, double value) {
    return kg_expand_constant(emitter, type, kg_float_bits(type, value));
}

static KgScalar unary(KgEmitter *emitter, KgOperator op, KgType type, KgScalar value) {
    return kg_expand_float(emitter, op, type, (KgScalar[3]){value});
}

static KgScalar fused(KgEmitter *emitter, KgType type, KgScalar a, KgScalar b, KgScalar c) {
    return kg_expand_float(emitter, KG_FMA, type, (KgScalar[]){a, b, c});
}

static KgScalar change_sign(KgEmitter *emitter, KgOperator op, KgType type, KgScalar value) {
    KgValue *top = value.high ? &value.high : &value.low;
    uint32_t sign = kg_type_bits(type) == 16 ? 0x8000 : 0x80000000;
    *top = kg_emit_with(emitter, op == KG_NEGATE ? KG_M_XOR : KG_M_AND, *top,
                        op == KG_NEGATE ? sign : sign - 1);
    return value;
}

KgValue kg_round_to_odd(KgEmitter *emitter, KgValue rounded, KgValue inexact, KgValue too_small) {
    KgValue truncated = kg_emit_select(emitter, too_small, rounded,
                                       kg_emit_with(emitter, KG_M_SUBTRACT, rounded, 1));
    return kg_emit_select(emitter, inexact, kg_emit_with(emitter, KG_M_OR, truncated, 1), rounded);
}

// The f32 result rounds wrongly only if it landed on a tie of bf16, and then the error's sign
// decides. Subtracting it from the addend is exact if they are near; if not, the product is near.
static KgScalar fused_for_bf16(KgEmitter *emitter, KgScalar a, KgScalar b, KgScalar c) {
    KgScalar sum = fused(emitter, KG_F32, a, b, c), zero = number(emitter, KG_F32, 0);
    KgScalar from_addend =
        fused(emitter, KG_F32, a, b, kg_expand_binary(emitter, KG_SUBTRACT, KG_F32, c, sum));
    KgScalar from_product = fused(emitter, KG_F32, a, b, unary(emitter, KG_NEGATE, KG_F32, sum));
    from_product = kg_expand_binary(emitter, KG_ADD, KG_F32, from_product, c);
    KgScalar reach =
        kg_expand_binary(emitter, KG_MULTIPLY, KG_F32, unary(emitter, KG_ABS, KG_F32, c),
                         number(emitter, KG_F32, 4096));
    KgValue near =
        kg_expand_binary(emitter, KG_GREATER, KG_F32, reach, unary(emitter, KG_ABS, KG_F32, sum))
            .low;
    KgScalar error = kg_expand_select(emitter, near, from_addend, from_product);
    KgValue tie =
        kg_expand_with(emitter, KG_EQUAL, KG_U32,
                       (KgScalar){.low = kg_emit_with(emitter, KG_M_AND, sum.low, 0xffff)}, 0x8000)
            .low;
    KgValue inexact = kg_emit_binary(
        emitter, KG_M_AND, tie, kg_expand_binary(emitter, KG_NOT_EQUAL, KG_F32, error, zero).low);
    KgScalar signs = kg_expand_binary(emitter, KG_XOR, KG_U32, error, sum);
    return (KgScalar){
        .low = kg_round_to_odd(emitter, sum.low, inexact,
                               kg_expand_with(emitter, KG_GREATER_EQUAL, KG_I32, signs, 0).low)};
}

static KgScalar through_f32(KgEmitter *emitter, KgOperator op, KgType type,
                            const KgScalar operands[3]) {
    KgScalar wide[3] = {{0}};
    for (unsigned i = 0; i < kg_operators[op].arity; i++)
        wide[i] = kg_expand_convert(emitter, KG_F32, type, operands[i]);
    KgScalar result = op == KG_FMA ? fused_for_bf16(emitter, wide[0], wide[1], wide[2])
                                   : kg_expand_float(emitter, op, KG_F32, wide);
    return kg_is_comparison(op) ? result : kg_expand_convert(emitter, type, KG_F32, result);
}

static KgScalar times_power_of_two(KgEmitter *emitter, KgScalar value, KgValue exponent) {
    KgValue high =
        kg_emit_with(emitter, KG_M_SHIFT_LEFT, kg_emit_with(emitter, KG_M_ADD, exponent, 1023), 20);
    return kg_expand_binary(emitter, KG_MULTIPLY, KG_F64, value,
                            (KgScalar){kg_dword(emitter->machine, 0), high});
}

// 2^x = 2^n * 2^f with n the nearest integer, and 2^f from its Taylor series.
static KgScalar exp2_of_f64(KgEmitter *emitter, KgScalar x) {
    enum { DEGREE = 13, BEYOND_RANGE = 1100 };
    KgScalar clamped =
        kg_expand_binary(emitter, KG_MAX, KG_F64, x, number(emitter, KG_F64, -BEYOND_RANGE));
    clamped =
        kg_expand_binary(emitter, KG_MIN, KG_F64, clamped, number(emitter, KG_F64, BEYOND_RANGE));
    KgScalar rounder = number(emitter, KG_F64, 0x1.8p52); // adding it leaves n in the low dword
    KgScalar shifted = kg_expand_binary(emitter, KG_ADD, KG_F64, clamped, rounder);
    KgScalar fraction =
        kg_expand_binary(emitter, KG_SUBTRACT, KG_F64, clamped,
                         kg_expand_binary(emitter, KG_SUBTRACT, KG_F64, shifted, rounder));
    double coefficients[DEGREE + 1] = {1};
    for (int power = 1; power <= DEGREE; power++)
        coefficients[power] = coefficients[power - 1] * M_LN2 / power;
    KgScalar sum = number(emitter, KG_F64, coefficients[DEGREE]);
    for (int power = DEGREE; power--;)
        sum = fused(emitter, KG_F64, sum, fraction, number(emitter, KG_F64, coefficients[power]));
    // In two steps, as 2^n itself may be out of range.
    KgValue half =
        kg_expand_with(emitter, KG_SHIFT_RIGHT, KG_I32, (KgScalar){.low = shifted.low}, 1).low;
    sum = times_power_of_two(emitter, sum, half);
    sum =
        times_power_of_two(emitter, sum, kg_emit_binary(emitter, KG_M_SUBTRACT, shifted.low, half));
    return kg_expand_select(emitter, kg_expand_binary(emitter, KG_NOT_EQUAL, KG_F64, x, x).low, x,
                            sum);
}

KgScalar kg_expand_float(KgEmitter *emitter, KgOperator op, KgType type,
                         const KgScalar operands[3]) {
    static const uint8_t opcodes[KG_OPERATOR_COUNT] = {
        [KG_ADD] = KG_M_FLOAT_ADD,           [KG_SUBTRACT] = KG_M_FLOAT_SUBTRACT,
        [KG_MULTIPLY] = KG_M_FLOAT_MULTIPLY, [KG_FMA] = KG_M_FLOAT_FMA,
        [KG_DIVIDE] = KG_M_FLOAT_DIVIDE,     [KG_SQRT] = KG_M_FLOAT_SQRT,
        [KG_MIN] = KG_M_FLOAT_MIN,           [KG_MAX] = KG_M_FLOAT_MAX,
        [KG_EXP2] = KG_M_FLOAT_EXP2};
    if (op == KG_NEGATE || op == KG_ABS)
        return change_sign(emitter, op, type, operands[0]);
    if (op == KG_EXP)
        return unary(emitter, KG_EXP2, type,
                     kg_expand_with(emitter, KG_MULTIPLY, type, operands[0], kg_log2_e(type)));
    if (op == KG_EXP2 && type == KG_F64)
        return exp2_of_f64(emitter, operands[0]);
    bool compares = kg_is_comparison(op);
    if (type == KG_BF16 || (type == KG_F16 && (compares || opcodes[op] > KG_M_FLOAT_FMA)))
        return through_f32(emitter, op, type, operands);
    KgInstruction model = {.opcode = compares ? KG_M_COMPARE : opcodes[op],
                           .type = type,
                           .variant = compares ? op : 0};
    return kg_emit_scalars(emitter, model, type == KG_F64 && !compares, operands,
                           kg_operators[op].arity);
}
