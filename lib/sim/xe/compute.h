// What an arithmetic instruction makes of one lane's sources.
#ifndef KG_SIM_XE_COMPUTE_H
#define KG_SIM_XE_COMPUTE_H

#include "sim/xe/isa.h"

// Bits of cr0.0.
enum {
    MODE_ROUNDING_SHIFT = 4,
    MODE_KEEP_SUBNORMAL_DOUBLES = 1 << 6,
    MODE_KEEP_SUBNORMAL_FLOATS = 1 << 7,
    MODE_KEEP_SUBNORMAL_HALVES = 1 << 10,
    MODES_SIMULATED = 3 << MODE_ROUNDING_SHIFT | MODE_KEEP_SUBNORMAL_DOUBLES |
                      MODE_KEEP_SUBNORMAL_FLOATS | MODE_KEEP_SUBNORMAL_HALVES,
};

enum { ACCUMULATOR = 3 }; // the implicit source follows the written ones

typedef struct LaneInput {
    const Instruction *instruction;
    uint32_t modes;
    uint32_t bits[4];
    uint32_t accumulator_high;
    bool predicate;
    double extended[3]; // of a macro's sources that name an mme
} LaneInput;

typedef struct LaneOutput {
    uint32_t bits;        // in the destination's type
    uint64_t accumulator; // what an accumulator keeps of the result
    double extended;      // what an mme keeps
    bool flag;
    int chosen; // the one source that a selection passed on, or -1
} LaneOutput;

// The sources' kind picks between these; either can give a destination of the other kind.
LaneOutput kg_xe_sim_compute_integer(const LaneInput *input);
LaneOutput kg_xe_sim_compute_float(const LaneInput *input);

// Rounds a value that is exact, or rounded to odd, to the destination's type.
uint32_t kg_xe_sim_float_result(const LaneInput *input, double value);

// The bits of the result that depend on a source's undefined bits.
uint32_t kg_xe_sim_undefined_bits(const LaneInput *input, const LaneOutput *output,
                                  const uint32_t undefined[4]);

static inline int64_t integer_value(Type type, uint32_t bits) {
    return kg_xe_sim_types[type].is_signed ? kg_sign_extend(bits, 8 * type_size(type)) : bits;
}

static inline int64_t integer_minimum(Type type) {
    return kg_xe_sim_types[type].is_signed ? -((int64_t)1 << (8 * type_size(type) - 1)) : 0;
}

static inline int64_t integer_maximum(Type type) {
    return (int64_t)kg_low_mask(8 * type_size(type)) + integer_minimum(type);
}

// A double holds any source exactly, integers too.
static inline bool holds(Condition condition, double a, double b) {
    switch (condition) {
    case CONDITION_EQUAL:
        return a == b;
    case CONDITION_NOT_EQUAL:
        return a != b;
    case CONDITION_GREATER:
        return a > b;
    case CONDITION_GREATER_EQUAL:
        return a >= b;
    case CONDITION_LESS:
        return a < b;
    case CONDITION_LESS_EQUAL:
        return a <= b;
    case CONDITION_UNORDERED:
        return __builtin_isunordered(a, b);
    default:
        return false;
    }
}

static inline LaneOutput compare(Condition condition, double a, double b) {
    uint32_t bits = holds(condition, a, b) ? UINT32_MAX : 0;
    return (LaneOutput){.bits = bits, .accumulator = bits, .flag = bits != 0, .chosen = -1};
}

#endif
