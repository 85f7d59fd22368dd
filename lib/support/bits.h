// Bit patterns of integers and of the IEEE formats.
#ifndef KG_SUPPORT_BITS_H
#define KG_SUPPORT_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

__extension__ typedef unsigned __int128 KgUnsigned128;
__extension__ typedef __int128 KgSigned128;

// The low `width` bits, 0 to 64.
static inline uint64_t kg_low_mask(unsigned width) {
    return width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1;
}

// `width` is 1 to 64.
static inline int64_t kg_sign_extend(uint64_t bits, unsigned width) {
    uint64_t sign = (uint64_t)1 << ((width - 1) & 63);
    return (int64_t)(((bits & kg_low_mask(width)) ^ sign) - sign);
}

static inline bool kg_is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

// 64 for zero.
static inline unsigned kg_trailing_zeros(uint64_t value) {
    return value ? (unsigned)__builtin_ctzll(value) : 64;
}

// The number of bits up to the highest set one; 0 for zero.
static inline unsigned kg_bit_length(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline uint64_t kg_round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t kg_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t kg_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline float kg_f32_value(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t kg_f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double kg_f64_value(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t kg_f64_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float kg_bf16_value(uint16_t bits) {
    return kg_f32_value((uint32_t)bits << 16);
}

static inline float kg_f16_value(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16, magnitude = (uint32_t)(bits & 0x7fff) << 13;
    if ((bits & 0x7c00) == 0x7c00)
        return kg_f32_value(sign | 0x7f800000 | magnitude);
    return kg_f32_value(sign | kg_f32_bits(kg_f32_value(magnitude) * 0x1p112F));
}

// One rounding, to nearest even, with subnormals. Any NaN becomes a quiet one of the same sign.
uint16_t kg_f16_bits(double value);
uint16_t kg_bf16_bits(double value);

// a * b + c for values of f32 or a narrower type, rounded to odd: rounding the result again, to
// that type, is as if the exact value had been rounded once.
double kg_narrow_fma(double a, double b, double c);

#endif
