// The floating-point formats of 8 bits and fewer, and stochastic rounding. Overflow, NaNs and the
// use of the random bits are as in AMD's emulator, with the FP16_OVFL mode off.
#include "sim/gfx/numbers.h"

#include <math.h>

// Codes are without their sign, except that FNUZ has its one NaN in the place of -0.
typedef struct NarrowFormat {
    unsigned fraction_bits;
    int bias;
    uint32_t largest, overflow, nan;
} NarrowFormat;

enum { FNUZ_NAN = 0x80 };

static const NarrowFormat *format_of(const Chip *chip, Type type) {
    static const NarrowFormat formats[] = {[F16] = {10, 15, 0x7bff, 0x7c00, 0x7fff},
                                           [BF16] = {7, 127, 0x7f7f, 0x7f80, 0x7fff},
                                           [FP8] = {3, 7, 0x7e, 0x7f, 0x7f},
                                           [BF8] = {2, 15, 0x7b, 0x7c, 0x7f},
                                           [FP6] = {3, 1, 0x1f, 0x1f, 0},
                                           [BF6] = {2, 3, 0x1f, 0x1f, 0},
                                           [FP4] = {1, 1, 7, 7, 0}};
    static const NarrowFormat fnuz[] = {{3, 8, 0x7f, FNUZ_NAN, FNUZ_NAN},
                                        {2, 16, 0x7f, FNUZ_NAN, FNUZ_NAN}};
    return chip->member & WITH_FNUZ && type_width(type) == 8 ? &fnuz[type - FP8] : &formats[type];
}

static double power_of_two(int exponent) {
    return kg_f64_value((uint64_t)(exponent + 1023) << 52);
}

static double narrow_value(const NarrowFormat *format, uint32_t bits, unsigned width) {
    uint32_t sign = 1U << (width - 1), code = bits & (sign - 1), one = 1U << format->fraction_bits;
    int field = (int)(code / one);
    double magnitude = (code % one + (field ? one : 0)) *
                       power_of_two(field + !field - format->bias - (int)format->fraction_bits);
    if (code > format->largest)
        magnitude = code == format->overflow && code != format->nan ? INFINITY : NAN;
    if (format->nan == FNUZ_NAN && (bits & 0xff) == FNUZ_NAN)
        magnitude = NAN;
    return bits & sign ? -magnitude : magnitude;
}

double kg_gfx_sim_element_value(const Chip *chip, uint64_t bits, Type type) {
    unsigned width = type_width(type);
    if (type >= FP8)
        return narrow_value(format_of(chip, type), (uint32_t)bits, width);
    if (is_float(type))
        return kg_gfx_sim_float_value(bits, type);
    return is_signed(type) ? (double)kg_sign_extend(bits, width)
                           : (double)(bits & kg_low_mask(width));
}

// The top random bits are added to those that are dropped. For a subnormal result, a 16-bit format
// first loses the bits that its shift to that scale pushes out. A narrower one keeps them, but
// never rounds up from below half of its least value.
static uint64_t round_significand(uint64_t significand, unsigned dropped, unsigned subnormal_shift,
                                  unsigned width, const uint32_t *random) {
    if (random && width == 16) {
        significand >>= kg_min(subnormal_shift, 32);
    } else {
        dropped += subnormal_shift;
        if (dropped > 24)
            return 0;
    }
    uint64_t addend = random ? *random >> (32 - dropped)
                             : kg_low_mask(dropped - 1) + (significand >> dropped & 1);
    return (significand + addend) >> dropped;
}

static uint32_t round_magnitude(const NarrowFormat *format, float value, unsigned width,
                                const uint32_t *random) {
    uint32_t bits = kg_f32_bits(fabsf(value)), source_field = bits >> 23;
    uint32_t significand = (bits & 0x7fffff) | (source_field ? 0x800000 : 0);
    int field = (int)(source_field + !source_field) - 127 + format->bias;
    // The hidden bit, and a carry out of the fraction, add themselves to the exponent field.
    uint64_t code = (field < 1 ? 0 : (uint64_t)(field - 1) << format->fraction_bits) +
                    round_significand(significand, 23 - format->fraction_bits,
                                      field < 1 ? (unsigned)(1 - field) : 0, width, random);
    return code > format->largest ? format->overflow : (uint32_t)code;
}

uint32_t kg_gfx_sim_element_bits(const Chip *chip, float value, Type type, const uint32_t *random) {
    if (type < FP8 && !random)
        return (uint32_t)kg_gfx_sim_float_bits(value, type);
    const NarrowFormat *format = format_of(chip, type);
    unsigned width = type_width(type);
    uint32_t code = isnan(value) ? format->nan : round_magnitude(format, value, width, random);
    bool is_unsigned = !code && (format->nan == FNUZ_NAN || isnan(value));
    return code | (signbit(value) && !is_unsigned ? 1U << (width - 1) : 0);
}
