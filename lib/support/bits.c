#include "support/bits.h"

#include <math.h>

static uint16_t round_to_16_bits(double value, int fraction_bits) {
    uint64_t bits = kg_f64_bits(value);
    unsigned sign = (unsigned)(bits >> 48) & 0x8000;
    unsigned infinity = 0x7fffU >> fraction_bits << fraction_bits;
    if (isnan(value))
        return (uint16_t)(sign | infinity | 1U << (fraction_bits - 1));
    int bias = (1 << (14 - fraction_bits)) - 1;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias;
    int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 54)
        return (uint16_t)sign;
    uint64_t significand = (bits & kg_low_mask(52)) | (uint64_t)1 << 52;
    significand += kg_low_mask((unsigned)dropped - 1) + (significand >> dropped & 1);
    // The hidden bit, and a carry out of the fraction, add themselves to the exponent field.
    uint64_t field = exponent < 1 ? 0 : (uint64_t)(exponent - 1) << fraction_bits;
    return (uint16_t)(sign | kg_min(field + (significand >> dropped), infinity));
}

uint16_t kg_f16_bits(double value) {
    return round_to_16_bits(value, 10);
}

uint16_t kg_bf16_bits(double value) {
    return round_to_16_bits(value, 7);
}

double kg_narrow_fma(double a, double b, double c) {
    double product = a * b, sum = product + c; // the product is exact
    if (!isfinite(sum))
        return sum;
    double from_c = sum - product, error = (product - (sum - from_c)) + (c - from_c);
    if (error == 0 || kg_f64_bits(sum) & 1)
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}
