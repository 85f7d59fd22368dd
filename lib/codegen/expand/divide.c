// Integer division of 32 and 64 bits, which no target has an instruction for.
#include <math.h>

#include "codegen/expand/expand.h"

static bool constant_of(const KgMachine *machine, KgScalar value, uint64_t *bits) {
    uint32_t low, high = 0;
    bool constant = kg_value_is_constant(machine, value.low, &low) &&
                    (!value.high || kg_value_is_constant(machine, value.high, &high));
    *bits = kg_map_pair(high, low);
    return constant;
}

// With m = ceil(2^s / d), x * m >> s is exact while x * (m * d - 2^s) stays below 2^s.
static KgValue divide_by_constant(KgEmitter *emitter, KgValue dividend, uint32_t divisor) {
    uint64_t maximum = kg_value(emitter->machine, dividend)->maximum;
    for (unsigned shift = 0; shift < 64; shift++) {
        uint64_t power = (uint64_t)1 << shift, multiple = (power + divisor - 1) / divisor;
        if (multiple > UINT32_MAX || (multiple * divisor - power) * maximum >= power)
            continue;
        if (shift >= 32 || multiple * maximum <= UINT32_MAX) {
            KgValue scaled = kg_emit_with(emitter, shift < 32 ? KG_M_MULTIPLY : KG_M_MULTIPLY_HIGH,
                                          dividend, (uint32_t)multiple);
            return kg_emit_with(emitter, KG_M_SHIFT_RIGHT, scaled, shift % 32);
        }
    }
    return 0;
}

// A float reciprocal, scaled to stay below 2^N / divisor however it was rounded, starts Newton's
// iteration from below. That ends less than 2 short, and so the quotient is at most 2 short.
static KgScalar reciprocal(KgEmitter *emitter, KgType type, KgScalar divisor) {
    unsigned bits = kg_type_bits(type);
    KgScalar seed = kg_expand_convert(emitter, KG_F32, type, divisor);
    seed.low = kg_emit_typed(emitter, KG_M_FLOAT_RECIPROCAL, KG_F32, seed.low, 0);
    seed = kg_expand_with(emitter, KG_MULTIPLY, KG_F32, seed,
                          kg_f32_bits(ldexpf(1 - 0x1p-21F, (int)bits)));
    KgScalar inverse = kg_expand_convert(emitter, type, KG_F32, seed);
    KgScalar negated =
        kg_expand_binary(emitter, KG_SUBTRACT, type, kg_expand_constant(emitter, type, 0), divisor);
    for (unsigned step = 0; step < bits / 32; step++) {
        KgScalar error = kg_expand_binary(emitter, KG_MULTIPLY, type, negated, inverse);
        inverse = kg_expand_binary(emitter, KG_ADD, type, inverse,
                                   kg_expand_binary(emitter, KG_MUL_HI, type, inverse, error));
    }
    return inverse;
}

static KgScalar remainder_of(KgEmitter *emitter, KgType type, KgScalar dividend, KgScalar divisor,
                             KgScalar quotient) {
    return kg_expand_binary(emitter, KG_SUBTRACT, type, dividend,
                            kg_expand_binary(emitter, KG_MULTIPLY, type, quotient, divisor));
}

static KgScalar divide_by_value(KgEmitter *emitter, KgOperator op, KgType type, KgScalar dividend,
                                KgScalar divisor) {
    KgScalar quotient =
        kg_expand_binary(emitter, KG_MUL_HI, type, dividend, reciprocal(emitter, type, divisor));
    KgScalar rest = remainder_of(emitter, type, dividend, divisor, quotient);
    for (int step = 0; step < 2; step++) {
        KgValue short_of = kg_expand_binary(emitter, KG_GREATER_EQUAL, type, rest, divisor).low;
        quotient = kg_expand_select(emitter, short_of,
                                    kg_expand_with(emitter, KG_ADD, type, quotient, 1), quotient);
        rest = kg_expand_select(emitter, short_of,
                                kg_expand_binary(emitter, KG_SUBTRACT, type, rest, divisor), rest);
    }
    if (op == KG_REMAINDER)
        return rest;
    KgValue by_zero = kg_expand_with(emitter, KG_EQUAL, type, divisor, 0).low;
    return kg_expand_select(emitter, by_zero, kg_expand_constant(emitter, type, 0), quotient);
}

static KgScalar divide_unsigned(KgEmitter *emitter, KgOperator op, KgType type, KgScalar dividend,
                                KgScalar divisor) {
    const KgMachine *machine = emitter->machine;
    uint64_t bits;
    if (dividend.high && kg_value_is(machine, dividend.high, 0) &&
        kg_value_is(machine, divisor.high, 0))
        return (KgScalar){divide_unsigned(emitter, op, KG_U32, (KgScalar){.low = dividend.low},
                                          (KgScalar){.low = divisor.low})
                              .low,
                          dividend.high};
    if (!constant_of(machine, divisor, &bits) || !bits)
        return divide_by_value(emitter, op, type, dividend, divisor);
    if (kg_is_power_of_two(bits))
        return op == KG_DIVIDE
                   ? kg_expand_with(emitter, KG_LSHR, type, dividend, kg_trailing_zeros(bits))
                   : kg_expand_with(emitter, KG_AND, type, dividend, bits - 1);
    KgScalar quotient = {
        .low = dividend.high ? 0 : divide_by_constant(emitter, dividend.low, (uint32_t)bits)};
    if (!quotient.low)
        return divide_by_value(emitter, op, type, dividend, divisor);
    return op == KG_DIVIDE ? quotient : remainder_of(emitter, type, dividend, divisor, quotient);
}

// `sign` is all ones or all zeros.
static KgScalar negate_if(KgEmitter *emitter, KgType type, KgScalar value, KgScalar sign) {
    return kg_expand_binary(emitter, KG_SUBTRACT, type,
                            kg_expand_binary(emitter, KG_XOR, type, value, sign), sign);
}

KgScalar kg_expand_quotient(KgEmitter *emitter, KgOperator op, KgType type, KgScalar a,
                            KgScalar b) {
    if (!kg_is_signed(type))
        return divide_unsigned(emitter, op, type, a, b);
    unsigned bits = kg_type_bits(type);
    KgScalar sign = kg_expand_with(emitter, KG_SHIFT_RIGHT, type, a, bits - 1);
    KgScalar divisor_sign = kg_expand_with(emitter, KG_SHIFT_RIGHT, type, b, bits - 1);
    a = negate_if(emitter, type, a, sign);
    b = negate_if(emitter, type, b, divisor_sign);
    if (op == KG_DIVIDE)
        sign = kg_expand_binary(emitter, KG_XOR, type, sign, divisor_sign);
    return negate_if(emitter, type,
                     divide_unsigned(emitter, op, kg_type_with(KG_UNSIGNED, bits), a, b), sign);
}
