// The arithmetic of the load/store cache's atomics.
#include <math.h>

#include "sim/xe/machine.h"

static double float_value(uint32_t size, uint64_t bits) {
    if (size == 8)
        return kg_f64_value(bits);
    return size == 4 ? kg_f32_value((uint32_t)bits) : kg_f16_value((uint16_t)bits);
}

// As in sel, a minimum passes over a NaN and puts -0 below 0.
static bool keeps_minimum(double old, double operand) {
    return isnan(operand) || old < operand || (old == operand && signbit(old));
}

static uint64_t float_atomic(const Message *message, uint64_t old, const uint64_t operands[2]) {
    uint32_t size = message->memory_size;
    double a = float_value(size, old), b = float_value(size, operands[0]);
    switch (message->operation) {
    case LSC_FLOAT_MIN:
        return keeps_minimum(a, b) ? old : operands[0];
    case LSC_FLOAT_MAX:
        return keeps_minimum(-a, -b) ? old : operands[0];
    case LSC_FLOAT_COMPARE_EXCHANGE:
        return a == b ? operands[1] : old;
    default:
        b = message->operation == LSC_FLOAT_ADD ? b : -b;
        return size == 8 ? kg_f64_bits(a + b) : kg_f32_bits((float)a + (float)b);
    }
}

uint64_t kg_xe_sim_atomic_result(const Message *message, uint64_t old, const uint64_t operands[2]) {
    uint64_t operand = operands[0];
    uint32_t width = 8U * message->memory_size;
    switch (message->operation) {
    case LSC_INCREMENT:
        return old + 1;
    case LSC_DECREMENT:
        return old - 1;
    case LSC_EXCHANGE:
        return operand;
    case LSC_ADD:
        return old + operand;
    case LSC_SUBTRACT:
        return old - operand;
    case LSC_SIGNED_MIN:
        return kg_sign_extend(old, width) < kg_sign_extend(operand, width) ? old : operand;
    case LSC_SIGNED_MAX:
        return kg_sign_extend(old, width) > kg_sign_extend(operand, width) ? old : operand;
    case LSC_UNSIGNED_MIN:
        return kg_min(old, operand);
    case LSC_UNSIGNED_MAX:
        return kg_max(old, operand);
    case LSC_COMPARE_EXCHANGE:
        return old == operand ? operands[1] : old;
    case LSC_AND:
        return old & operand;
    case LSC_OR:
        return old | operand;
    case LSC_XOR:
        return old ^ operand;
    default:
        return float_atomic(message, old, operands);
    }
}
