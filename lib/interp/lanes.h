// Expressions over up to 64 lanes at a time: those of a wave, or neighbours in a tensor.
#ifndef KG_INTERP_LANES_H
#define KG_INTERP_LANES_H

#include "ir/kernel.h"

enum { MAX_LANES = 64 };
#define ALL_LANES UINT64_MAX

#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (uint64_t rest_ = (mask), lane; (lane = kg_trailing_zeros(rest_)) < MAX_LANES;             \
         rest_ &= rest_ - 1)

typedef struct Lanes {
    const uint64_t *values;
    uint64_t written; // the lanes that have a value
    KgExpr lacking;   // a name to blame for an active lane that has none
    bool scalar;      // one value stands for all
} Lanes;

static inline Lanes scalar_lanes(const uint64_t *value) {
    return (Lanes){.values = value, .written = ALL_LANES, .scalar = true};
}

static inline uint64_t lane_value(Lanes lanes, uint64_t lane) {
    return lanes.values[lanes.scalar ? 0 : lane];
}

typedef struct Evaluator {
    const KgKernel *kernel;
    KgArena *arena;
    uint32_t width; // lanes to compute
    Lanes (*read)(void *data, KgExpr name_or_part);
    Lanes (*to_scalar)(void *data, Lanes operand); // gets per-lane operands only
    void *data;

    KgWalk walk;
    struct Term *terms; // by expression
    KG_VECTOR(uint64_t *) buffers;
    KgIds free_buffers;
} Evaluator;

// The result lasts until the next call, and may borrow from what `read` returned.
Lanes kg_interp_evaluate(Evaluator *evaluator, KgExpr root);

#endif
