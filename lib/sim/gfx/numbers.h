// The values of the bits of each floating-point type.
#ifndef KG_SIM_GFX_NUMBERS_H
#define KG_SIM_GFX_NUMBERS_H

#include "sim/gfx/opcodes.h"
#include "support/bits.h"

// For F16, BF16, F32 and F64. Rounding is to nearest even.
static inline double kg_gfx_sim_float_value(uint64_t bits, Type type) {
    return type == F32   ? kg_f32_value((uint32_t)bits)
           : type == F16 ? kg_f16_value((uint16_t)bits)
           : type == F64 ? kg_f64_value(bits)
                         : kg_bf16_value((uint16_t)bits);
}

static inline uint64_t kg_gfx_sim_float_bits(double value, Type type) {
    return type == F32   ? kg_f32_bits((float)value)
           : type == F16 ? kg_f16_bits(value)
           : type == F64 ? kg_f64_bits(value)
                         : kg_bf16_bits(value);
}

// For every type, integers too, as the chip reads it.
double kg_gfx_sim_element_value(const Chip *chip, uint64_t bits, Type type);

// For floats of up to 32 bits. With `random` the rounding is stochastic.
uint32_t kg_gfx_sim_element_bits(const Chip *chip, float value, Type type, const uint32_t *random);

// One step of v_prng_b32.
static inline uint32_t kg_gfx_sim_next_random(uint32_t state) {
    return state << 1 ^ (state >> 31 ? 197 : 0);
}

#endif
