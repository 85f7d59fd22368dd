// The formats of the floats under 32 bits, and rounding to them.
#ifndef KG_IR_NARROW_FLOAT_H
#define KG_IR_NARROW_FLOAT_H

#include "ir/type.h"

// A sign, an exponent and a fraction, with subnormals. e8m0 is an exponent alone, and has no row.
typedef struct KgFloatFormat {
    uint8_t fraction_bits, bias;
    uint16_t largest;  // the code of the largest finite value
    uint16_t overflow; // the code of what is too large: infinity, else NaN, else `largest`
    uint16_t nan;      // 0 if there is none; the sign alone if that takes the place of -0.0
} KgFloatFormat;

extern const KgFloatFormat kg_float_formats[KG_TYPE_COUNT];

// Of a storage type. Others call these through kg_float_value and kg_float_bits.
double kg_narrow_value(KgType type, uint32_t bits);
uint32_t kg_narrow_bits(KgType type, double value);

// Rounds away from zero if the dropped bits and as many leading bits of `random` carry when added.
// What is subnormal follows AMD's instructions: a 16-bit result heeds only as many bits as a normal
// one would drop, and an 8-bit one is zero below half the least subnormal.
uint32_t kg_round_stochastically(KgType type, float value, uint32_t random);

#endif
