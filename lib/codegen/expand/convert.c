// Conversions between any two types, from the few that every target has.
#include "codegen/expand/expand.h"

static KgScalar native(KgEmitter *emitter, KgType to, KgType from, KgScalar value) {
    KgInstruction model = {.opcode = KG_M_CONVERT, .type = to, .variant = from};
    return kg_emit_scalars(emitter, model, to == KG_F64, &value, 1);
}

static KgValue test(KgEmitter *emitter, KgOperator op, KgType type, KgValue value, uint32_t bits) {
    return kg_emit_compare(emitter, op, type, value, kg_dword(emitter->machine, bits));
}

static KgValue is_nan(KgEmitter *emitter, KgType type, KgScalar value) {
    return kg_expand_binary(emitter, KG_NOT_EQUAL, type, value, value).low;
}

static KgScalar between_integers(KgEmitter *emitter, KgType to, KgType from, KgScalar value) {
    if (kg_type_bits(to) < 64)
        return (KgScalar){.low = kg_type_bits(to) < 32 ? kg_emit_extract(emitter, to, value.low, 0)
                                                       : value.low};
    if (!value.high)
        value.high = kg_is_signed(from)
                         ? kg_expand_with(emitter, KG_SHIFT_RIGHT, KG_I32, value, 31).low
                         : kg_dword(emitter->machine, 0);
    return value;
}

static KgScalar f32_to_bf16(KgEmitter *emitter, KgScalar value) {
    KgInstruction model = {.opcode = KG_M_CONVERT, .type = KG_BF16, .variant = KG_F32};
    KgValue converted = kg_emit_optional(emitter, model, value.low, 0);
    if (converted)
        return (KgScalar){.low = converted};
    kg_emit_emulated(emitter, "%s has no conversion from f32 to bf16",
                     emitter->machine->chip->name);
    KgValue odd =
        kg_emit_with(emitter, KG_M_AND, kg_emit_with(emitter, KG_M_SHIFT_RIGHT, value.low, 16), 1);
    KgValue rounded =
        kg_emit_with(emitter, KG_M_ADD, kg_emit_binary(emitter, KG_M_ADD, value.low, odd), 0x7fff);
    rounded = kg_emit_select(emitter, is_nan(emitter, KG_F32, value),
                             kg_dword(emitter->machine, 0x7fc00000), rounded);
    return (KgScalar){.low = kg_emit_extract(emitter, KG_BF16, rounded, 2)};
}

static KgScalar f64_to_odd_f32(KgEmitter *emitter, KgScalar value) {
    KgScalar rounded = native(emitter, KG_F32, KG_F64, value);
    KgScalar back = kg_expand_binary(emitter, KG_ABS, KG_F64,
                                     native(emitter, KG_F64, KG_F32, rounded), (KgScalar){0});
    value = kg_expand_binary(emitter, KG_ABS, KG_F64, value, (KgScalar){0});
    KgValue too_small = kg_expand_binary(emitter, KG_LESS, KG_F64, back, value).low;
    KgValue too_large = kg_expand_binary(emitter, KG_GREATER, KG_F64, back, value).low;
    return (KgScalar){.low = kg_round_to_odd(emitter, rounded.low,
                                             kg_emit_binary(emitter, KG_M_OR, too_small, too_large),
                                             too_small)};
}

static KgScalar between_floats(KgEmitter *emitter, KgType to, KgType from, KgScalar value) {
    if (from == KG_F64)
        value = to == KG_F32 ? native(emitter, to, from, value) : f64_to_odd_f32(emitter, value);
    else if (from == KG_BF16)
        value.low = kg_emit_with(emitter, KG_M_SHIFT_LEFT,
                                 kg_low_bytes(emitter->machine, value.low, 2), 16);
    else if (from == KG_F16)
        value = native(emitter, KG_F32, from, value);
    if (kg_is_storage(to))
        return (KgScalar){.low = kg_expand_narrowing(emitter, to, value.low, 0)};
    return to == KG_F32    ? value
           : to == KG_BF16 ? f32_to_bf16(emitter, value)
                           : native(emitter, to, KG_F32, value);
}

// Keeps the top 32 bits, with a sticky one for the rest. If the f32 is to be rounded again, it
// keeps few enough for that to be exact.
static KgScalar wide_to_f32(KgEmitter *emitter, KgType from, KgScalar value, bool exact) {
    KgMachine *machine = emitter->machine;
    KgValue sign = kg_emit_with(emitter, KG_M_AND, value.high, from == KG_I64 ? 0x80000000 : 0);
    value = kg_expand_binary(emitter, KG_ABS, from, value, (KgScalar){0});
    KgValue zeros = kg_emit_binary(emitter, KG_M_LEADING_ZEROS, value.high, 0);
    value = kg_expand_binary(emitter, KG_SHIFT_LEFT, KG_U64, value, (KgScalar){.low = zeros});
    KgValue top =
        kg_emit_binary(emitter, KG_M_OR, value.high,
                       kg_emit_typed(emitter, KG_M_MIN, KG_U32, value.low, kg_dword(machine, 1)));
    if (exact) {
        KgValue sticky =
            kg_emit_with(emitter, KG_M_ADD, kg_emit_with(emitter, KG_M_AND, top, 0xff), 0xff);
        KgValue shortened =
            kg_emit_with(emitter, KG_M_AND, kg_emit_binary(emitter, KG_M_OR, top, sticky), ~0xffU);
        top = kg_emit_select(emitter, test(emitter, KG_LESS, KG_U32, top, 1 << 24), top, shortened);
    }
    KgValue scale = kg_emit_binary(emitter, KG_M_SUBTRACT, kg_dword(machine, 127 + 32), zeros);
    scale =
        kg_emit_binary(emitter, KG_M_OR, kg_emit_with(emitter, KG_M_SHIFT_LEFT, scale, 23), sign);
    return kg_expand_binary(emitter, KG_MULTIPLY, KG_F32,
                            native(emitter, KG_F32, KG_U32, (KgScalar){.low = top}),
                            (KgScalar){.low = scale});
}

static KgScalar integer_to_float(KgEmitter *emitter, KgType to, KgType from, KgScalar value) {
    KgType dword = kg_is_signed(from) ? KG_I32 : KG_U32,
           wide = kg_is_signed(from) ? KG_I64 : KG_U64;
    if (to == KG_F64 && !value.high)
        return native(emitter, to, dword, value);
    if (to == KG_F64) {
        KgScalar high = native(emitter, to, dword, (KgScalar){.low = value.high});
        KgScalar low = native(emitter, to, KG_U32, (KgScalar){.low = value.low});
        return kg_expand_float(
            emitter, KG_FMA, to,
            (KgScalar[]){high, kg_expand_constant(emitter, to, kg_f64_bits(0x1p32)), low});
    }
    // An integer that f32 must round is too large for the other narrow types either way.
    bool rounds_again = to == KG_BF16 || to == KG_E8M0;
    if (value.high || (rounds_again && kg_type_bits(from) == 32))
        value =
            wide_to_f32(emitter, wide, between_integers(emitter, wide, from, value), rounds_again);
    else
        value = native(emitter, KG_F32, dword, value);
    return between_floats(emitter, to, KG_F32, value);
}

// Shifts the significand, placed at the top of 64 bits, down by what the exponent lacks of 63.
static KgScalar float_to_wide(KgEmitter *emitter, KgType to, KgType from, KgScalar value) {
    KgMachine *machine = emitter->machine;
    unsigned exponent_bits = value.high ? 11 : 8;
    KgScalar bits = value.high ? value : (KgScalar){kg_dword(machine, 0), value.low},
             zero = kg_expand_constant(emitter, to, 0);
    KgValue exponent =
        kg_emit_with(emitter, KG_M_SHIFT_RIGHT,
                     kg_emit_with(emitter, KG_M_AND, bits.high, INT32_MAX), 31 - exponent_bits);
    KgValue lack = kg_emit_binary(emitter, KG_M_SUBTRACT,
                                  kg_dword(machine, (1U << (exponent_bits - 1)) + 62), exponent);
    KgScalar result = kg_expand_with(
        emitter, KG_OR, KG_U64, kg_expand_with(emitter, KG_SHIFT_LEFT, KG_U64, bits, exponent_bits),
        (uint64_t)1 << 63);
    result = kg_expand_binary(emitter, KG_LSHR, KG_U64, result, (KgScalar){.low = lack});
    KgValue negative = test(emitter, KG_LESS, KG_I32, bits.high, 0);
    KgValue saturates = test(emitter, KG_LESS, KG_I32, lack, to == KG_I64);
    KgValue vanishes = kg_emit_binary(emitter, KG_M_OR, test(emitter, KG_GREATER, KG_I32, lack, 63),
                                      is_nan(emitter, from, value));
    KgScalar limit = kg_expand_constant(emitter, to, UINT64_MAX >> (to == KG_I64));
    if (to == KG_I64) {
        result = kg_expand_select(emitter, negative,
                                  kg_expand_binary(emitter, KG_SUBTRACT, to, zero, result), result);
        limit = kg_expand_select(emitter, negative,
                                 kg_expand_constant(emitter, to, (uint64_t)1 << 63), limit);
    } else {
        vanishes = kg_emit_binary(emitter, KG_M_OR, vanishes, negative);
    }
    return kg_expand_select(emitter, vanishes, zero,
                            kg_expand_select(emitter, saturates, limit, result));
}

static KgScalar float_to_integer(KgEmitter *emitter, KgType to, KgType from, KgScalar value) {
    KgType dword = kg_is_signed(to) ? KG_I32 : KG_U32;
    if (kg_type_bits(from) == 16) {
        value = between_floats(emitter, KG_F32, from, value);
        from = KG_F32;
    }
    if (kg_type_bits(to) == 64)
        return float_to_wide(emitter, to, from, value);
    value = native(emitter, dword, from, value);
    if (to == dword)
        return value;
    uint64_t highest = kg_type_mask(to) >> kg_is_signed(to);
    value = kg_expand_with(emitter, KG_MIN, dword, value, highest);
    return kg_is_signed(to) ? kg_expand_with(emitter, KG_MAX, dword, value, ~highest) : value;
}

KgScalar kg_expand_convert(KgEmitter *emitter, KgType to, KgType from, KgScalar value) {
    if (to == from)
        return value;
    if (kg_is_storage(from)) {
        value.low = kg_expand_widening(emitter, from, value.low);
        if (to == KG_BF16) // which holds every such value
            return (KgScalar){.low = kg_emit_extract(emitter, to, value.low, 2)};
        return kg_expand_convert(emitter, to, KG_F32, value);
    }
    if (to == KG_BOOL)
        return kg_expand_with(emitter, KG_NOT_EQUAL, from, value, 0);
    if (from == KG_BOOL) {
        KgScalar numbers[2];
        for (int i = 0; i < 2; i++)
            numbers[i] = kg_expand_constant(emitter, to,
                                            kg_is_float(to) ? kg_float_bits(to, i) : (uint64_t)i);
        return kg_expand_select(emitter, value.low, numbers[1], numbers[0]);
    }
    if (kg_is_float(from))
        return (kg_is_float(to) ? between_floats : float_to_integer)(emitter, to, from, value);
    return (kg_is_float(to) ? integer_to_float : between_integers)(emitter, to, from, value);
}
