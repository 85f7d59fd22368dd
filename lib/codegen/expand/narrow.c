// Conversions between f32 and the formats of ir/narrow_float.h. Without an instruction they work on
// the bits: a narrow float is an f32 with fewer digits and another bias.
#include "codegen/expand/expand.h"
#include "ir/narrow_float.h"

enum { FRACTION_BITS = 23, BIAS = 127, INFINITE = 0x7f800000, QUIET_NAN = 0x7fc00000 };
enum { SMALLEST_SCALE = 1 << (FRACTION_BITS - 1) }; // the bits of 2^-127

static KgValue test(KgEmitter *emitter, KgOperator op, KgValue value, uint32_t bits) {
    return kg_emit_compare(emitter, op, KG_U32, value, kg_dword(emitter->machine, bits));
}

static KgValue replace(KgEmitter *emitter, KgValue truth, uint32_t bits, KgValue other) {
    return kg_emit_select(emitter, truth, kg_dword(emitter->machine, bits), other);
}

static KgValue with_typed(KgEmitter *emitter, KgOpcode opcode, KgType type, KgValue value,
                          uint32_t bits) {
    return kg_emit_typed(emitter, opcode, type, value, kg_dword(emitter->machine, bits));
}

static uint32_t power_of_two(int exponent) {
    return (uint32_t)(exponent + BIAS) << FRACTION_BITS;
}

// The dword that an element was taken from, and its offset there in bits.
static KgValue find_pack(const KgMachine *machine, KgValue code, uint32_t bits, uint32_t *offset) {
    const KgInstruction *extract = kg_defined_by(machine, code, KG_M_EXTRACT),
                        *shift = kg_defined_by(machine, code, KG_M_SHIFT_RIGHT);
    if (extract) {
        *offset = 8 * extract->immediate;
        return kg_operands(extract)[0];
    }
    if (shift && kg_value_is_constant(machine, kg_operands(shift)[1], offset) &&
        *offset + bits <= 32)
        return kg_operands(shift)[0];
    *offset = 0;
    return code;
}

static KgValue widen_scale(KgEmitter *emitter, KgValue code) {
    KgValue bits = kg_emit_with(emitter, KG_M_SHIFT_LEFT, kg_emit_extract(emitter, KG_U8, code, 0),
                                FRACTION_BITS);
    return replace(emitter, test(emitter, KG_EQUAL, bits, INFINITE), QUIET_NAN,
                   with_typed(emitter, KG_M_MAX, KG_U32, bits, SMALLEST_SCALE));
}

// With its fields where an f32 has them, a code is its value but for the bias, subnormals too.
static KgValue widen_fields(KgEmitter *emitter, KgType from, KgValue pack, uint32_t offset) {
    const KgFloatFormat *format = &kg_float_formats[from];
    uint32_t bits = kg_type_bits(from), place = FRACTION_BITS - format->fraction_bits,
             magnitude = (uint32_t)kg_low_mask(bits - 1) << place, sign = 1U << 31;
    KgValue top = kg_emit_with(emitter, KG_M_SHIFT_LEFT, pack, 32 - bits - offset);
    top = with_typed(emitter, KG_M_SHIFT_RIGHT, KG_I32, top, 32 - bits - place);
    KgValue fields = kg_emit_with(emitter, KG_M_AND, top, sign | magnitude);
    KgValue value =
        with_typed(emitter, KG_M_FLOAT_MULTIPLY, KG_F32, fields, power_of_two(BIAS - format->bias));
    if (!format->nan)
        return value;
    KgValue is_nan =
        format->nan >> (bits - 1)
            ? test(emitter, KG_EQUAL, fields, sign)
            : test(emitter, KG_EQUAL, kg_emit_with(emitter, KG_M_AND, top, magnitude), magnitude);
    return replace(emitter, is_nan, QUIET_NAN, value);
}

KgValue kg_expand_widening(KgEmitter *emitter, KgType from, KgValue code) {
    uint32_t bits = kg_type_bits(from), offset;
    KgValue pack = find_pack(emitter->machine, code, bits, &offset);
    bool in_place = offset % bits == 0;
    KgInstruction model = {.opcode = KG_M_CONVERT,
                           .type = KG_F32,
                           .variant = from,
                           .immediate = in_place ? offset / bits : 0};
    KgValue value = kg_emit_optional(emitter, model, in_place ? pack : code, 0);
    if (value)
        return value;
    kg_emit_emulated(emitter, "%s has no conversion from %s to f32", emitter->machine->chip->name,
                     kg_type_name(from));
    if (from == KG_E8M0)
        return widen_scale(emitter, code);
    if (from != KG_F8E5M2)
        return widen_fields(emitter, from, pack, offset);
    code = kg_emit_with(emitter, KG_M_SHIFT_LEFT, code, 8); // it is the high half of an f16
    return kg_expand_convert(emitter, KG_F32, KG_F16, (KgScalar){.low = code}).low;
}

static KgValue narrow_to_scale(KgEmitter *emitter, KgValue value) {
    // Zero and what is negative join infinity here.
    KgValue less_one = with_typed(emitter, KG_M_MIN, KG_U32,
                                  kg_emit_with(emitter, KG_M_SUBTRACT, value, 1), INFINITE);
    KgValue code =
        kg_emit_with(emitter, KG_M_SHIFT_RIGHT,
                     kg_emit_with(emitter, KG_M_ADD, less_one, SMALLEST_SCALE + 1), FRACTION_BITS);
    return replace(emitter, test(emitter, KG_LESS, less_one, SMALLEST_SCALE * 3 / 2 - 1), 0, code);
}

// Both ways of rounding give the code of a magnitude, which may be beyond the largest.
static KgValue round_to_even(KgEmitter *emitter, const KgFloatFormat *format, KgValue magnitude) {
    uint32_t dropped = FRACTION_BITS - format->fraction_bits,
             lowest = power_of_two(1 - format->bias);
    KgValue odd = kg_emit_with(emitter, KG_M_AND,
                               kg_emit_with(emitter, KG_M_SHIFT_RIGHT, magnitude, dropped), 1);
    KgValue normal =
        kg_emit_with(emitter, KG_M_ADD, kg_emit_binary(emitter, KG_M_ADD, magnitude, odd),
                     (1U << (dropped - 1)) - 1 - power_of_two(-format->bias));
    // The last place of this number is the spacing of the subnormals, so adding it rounds to them.
    uint32_t rounder = lowest + (dropped << FRACTION_BITS);
    KgValue subnormal = with_typed(emitter, KG_M_FLOAT_ADD, KG_F32, magnitude, rounder);
    return kg_emit_select(emitter, test(emitter, KG_LESS, magnitude, lowest),
                          kg_emit_with(emitter, KG_M_SUBTRACT, subnormal, rounder),
                          kg_emit_with(emitter, KG_M_SHIFT_RIGHT, normal, dropped));
}

static KgValue add_noise(KgEmitter *emitter, KgValue fine, uint32_t dropped, KgValue random) {
    random = kg_emit_with(emitter, KG_M_SHIFT_RIGHT, random, 32 - dropped);
    return kg_emit_with(emitter, KG_M_SHIFT_RIGHT, kg_emit_binary(emitter, KG_M_ADD, fine, random),
                        dropped);
}

static KgValue round_by_chance(KgEmitter *emitter, KgType to, KgValue magnitude, KgValue random) {
    const KgFloatFormat *format = &kg_float_formats[to];
    int dropped = FRACTION_BITS - format->fraction_bits, noise = kg_is_storage(to) ? 24 : dropped,
        spacing = 1 - format->bias - format->fraction_bits;
    KgValue normal = add_noise(
        emitter, kg_emit_with(emitter, KG_M_SUBTRACT, magnitude, power_of_two(-format->bias)),
        dropped, random);
    if (format->bias == BIAS)
        return normal;
    KgScalar fine = {.low = with_typed(emitter, KG_M_FLOAT_MULTIPLY, KG_F32, magnitude,
                                       power_of_two(noise - spacing))};
    KgValue subnormal =
        add_noise(emitter, kg_expand_convert(emitter, KG_U32, KG_F32, fine).low, noise, random);
    if (kg_is_storage(to))
        subnormal = replace(emitter, test(emitter, KG_LESS, magnitude, power_of_two(spacing - 1)),
                            0, subnormal);
    return kg_emit_select(emitter,
                          test(emitter, KG_LESS, magnitude, power_of_two(1 - format->bias)),
                          subnormal, normal);
}

static KgValue narrow_fields(KgEmitter *emitter, KgType to, KgValue value, KgValue random) {
    const KgFloatFormat *format = &kg_float_formats[to];
    uint32_t bits = kg_type_bits(to), sign_bit = 1U << (bits - 1);
    KgValue magnitude = kg_emit_with(emitter, KG_M_AND, value, INT32_MAX);
    KgValue code = random ? round_by_chance(emitter, to, magnitude, random)
                          : round_to_even(emitter, format, magnitude);
    code = with_typed(emitter, KG_M_MIN, KG_U32, code, format->overflow);
    KgValue sign = kg_emit_with(
        emitter, KG_M_AND, kg_emit_with(emitter, KG_M_SHIFT_RIGHT, value, 32 - bits), sign_bit);
    KgValue whole = kg_emit_binary(emitter, KG_M_OR, code, sign);
    if (format->nan == sign_bit) // there is no -0.0, and what is too large is that NaN already
        return replace(emitter, test(emitter, KG_EQUAL, code, 0), 0, whole);
    KgValue is_nan = format->nan == format->overflow
                         ? test(emitter, KG_EQUAL, code, format->nan)
                         : test(emitter, KG_GREATER, magnitude, INFINITE);
    return replace(emitter, is_nan, format->nan, whole);
}

KgValue kg_expand_narrowing(KgEmitter *emitter, KgType to, KgValue value, KgValue random) {
    KgInstruction model = {.opcode = random ? KG_M_STOCHASTIC : KG_M_CONVERT,
                           .type = to,
                           .variant = random ? 0 : KG_F32};
    KgValue code = kg_emit_optional(emitter, model, value, random);
    if (code)
        return code;
    kg_emit_emulated(emitter, "%s has no %sconversion from f32 to %s", emitter->machine->chip->name,
                     random ? "stochastic " : "", kg_type_name(to));
    return to == KG_E8M0 ? narrow_to_scale(emitter, value)
                         : narrow_fields(emitter, to, value, random);
}
