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
    uint64_t bits[4];
    uint32_t accumulator_high;
    bool predicate;
    double extended[3]; // of a macro's sources that name an mme
} LaneInput;

typedef struct LaneOutput {
    uint64_t bits;        // in the destination's type
    uint64_t accumulator; // what an accumulator keeps of the result
    double extended;      // what an mme keeps
    bool flag;
    int chosen; // the one source that a selection passed on, or -1
} LaneOutput;

// The sources' kind picks between these; either can give a destination of the other kind.
LaneOutput kg_xe_sim_compute_integer(const LaneInput *input);
LaneOutput kg_xe_sim_compute_float(const LaneInput *input);

// Holds any integer source, and any result before it is cut to its destination.
typedef KgSigned128 Integer;

// Rounds it once, to the destination's float type.
uint64_t kg_xe_sim_integer_to_float(const LaneInput *input, Integer value);

// The bits of the result that depend on a source's undefined bits.
uint64_t kg_xe_sim_undefined_bits(const LaneInput *input, const LaneOutput *output,
                                  const uint64_t undefined[4]);

static inline uint64_t type_mask(Type type) {
    return kg_low_mask(8 * type_size(type));
}

static inline Integer integer_value(Type type, uint64_t bits) {
    if (kg_xe_sim_types[type].is_signed)
        return kg_sign_extend(bits, 8 * type_size(type));
    return bits;
}

static inline Integer integer_maximum(Type type) {
    return type_mask(type) >> kg_xe_sim_types[type].is_signed;
}

static inline Integer integer_minimum(Type type) {
    return integer_maximum(type) - type_mask(type);
}

// The bits of a shift's count that matter.
static inline uint32_t shift_mask(const Instruction *shift) {
    return type_size(shift->destination.type) == 8 || type_size(shift->sources[0].type) == 8 ? 63
                                                                                             : 31;
}

// A double holds exactly any source that can be compared, and the sign of any result.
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
    uint64_t bits = holds(condition, a, b) ? UINT64_MAX : 0;
    return (LaneOutput){.bits = bits, .accumulator = bits, .flag = bits != 0, .chosen = -1};
}

#endif
