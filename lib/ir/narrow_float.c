#include "ir/narrow_float.h"

#include <math.h>

enum { SCALE_BIAS = 127, SCALE_NAN = 0xff, F32_FRACTION_BITS = 23 };

// clang-format off
const KgFloatFormat kg_float_formats[KG_TYPE_COUNT] = {
    [KG_F16]        = {10,  15, 0x7bff, 0x7c00, 0x7e00},
    [KG_BF16]       = { 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
    [KG_F8E4M3]     = { 3,   7,   0x7e,   0x7f,   0x7f},
    [KG_F8E5M2]     = { 2,  15,   0x7b,   0x7c,   0x7e},
    [KG_F8E4M3FNUZ] = { 3,   8,   0x7f,   0x80,   0x80},
    [KG_F8E5M2FNUZ] = { 2,  16,   0x7f,   0x80,   0x80},
    [KG_F6E2M3]     = { 3,   1,   0x1f,   0x1f,      0},
    [KG_F6E3M2]     = { 2,   3,   0x1f,   0x1f,      0},
    [KG_F4E2M1]     = { 1,   1,    0x7,    0x7,      0},
};
// clang-format on

static uint32_t sign_bit(KgType type) {
    return 1U << (kg_type_bits(type) - 1);
}

static double power_of_two(int exponent) {
    return kg_f64_value((uint64_t)(exponent + 1023) << 52);
}

double kg_narrow_value(KgType type, uint32_t bits) {
    if (type == KG_E8M0)
        return bits == SCALE_NAN ? NAN : power_of_two((int)bits - SCALE_BIAS);
    const KgFloatFormat *format = &kg_float_formats[type];
    uint32_t code = bits & ~sign_bit(type), one = 1U << format->fraction_bits;
    double sign = bits == code ? 1 : -1;
    if (format->nan && bits == format->nan)
        return NAN;
    if (code > format->largest)
        return code == format->overflow && code != format->nan ? sign * INFINITY : NAN;
    int exponent = (int)kg_max(code / one, 1) - format->bias - format->fraction_bits;
    return sign * (code < one ? code : one + code % one) * power_of_two(exponent);
}

static uint32_t round_to_scale(double value) {
    int exponent;
    if (!(value > 0) || isinf(value))
        return SCALE_NAN;
    bool down = frexp(value, &exponent) < 0.75;
    int code = exponent - down + SCALE_BIAS;
    return code < 0 ? 0 : code < SCALE_NAN ? (uint32_t)code : SCALE_NAN;
}

// Returns the magnitude in steps of the format's spacing there. Those add to `*first_code`.
static double count_steps(const KgFloatFormat *format, double value, uint32_t *first_code) {
    double magnitude = fmin(fabs(value), 0x1p200); // far beyond every format
    int lowest = 1 - format->bias;
    int exponent = magnitude < power_of_two(lowest) ? lowest : ilogb(magnitude);
    *first_code = (uint32_t)(exponent - lowest) << format->fraction_bits;
    return magnitude * power_of_two(format->fraction_bits - exponent);
}

static uint32_t finish(KgType type, double value, uint32_t code) {
    const KgFloatFormat *format = &kg_float_formats[type];
    if (code > format->largest)
        code = format->overflow;
    if (isnan(value) || (format->nan && code == format->nan))
        return format->nan;
    bool has_sign = code || format->nan != sign_bit(type);
    return code | (has_sign && signbit(value) ? sign_bit(type) : 0);
}

uint32_t kg_narrow_bits(KgType type, double value) {
    if (type == KG_E8M0)
        return round_to_scale(value);
    uint32_t code;
    double steps = count_steps(&kg_float_formats[type], value, &code);
    return finish(type, value, code + (uint32_t)nearbyint(steps));
}

uint32_t kg_round_stochastically(KgType type, float value, uint32_t random) {
    const KgFloatFormat *format = &kg_float_formats[type];
    uint32_t code, noise = kg_is_storage(type) ? 24 : F32_FRACTION_BITS - format->fraction_bits;
    double steps = count_steps(format, value, &code);
    if (kg_is_storage(type) && steps < 0.5)
        steps = 0;
    uint32_t fine = (uint32_t)(steps * power_of_two((int)noise));
    return finish(type, value, code + ((fine + (random >> (32 - noise))) >> noise));
}
