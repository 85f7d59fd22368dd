// The state of a kernel without a launch, whose registers are whole tensors.
#ifndef KG_INTERP_TENSOR_H
#define KG_INTERP_TENSOR_H

#include "interp/machine.h"

// Row-major. A scalar has rank 0.
typedef struct Tensor {
    uint64_t *values; // NULL until it is written
    uint64_t count;
    uint32_t rank;
    uint64_t *extents;
} Tensor;

typedef struct TensorMachine {
    KgKernel *kernel;
    const KgLaunch *launch;
    KgArena *arena;
    KgRunOptions options;
    jmp_buf on_stop;
    KgStatus status;

    Tensor *tensors;        // by symbol id; a launch-time value is a scalar here
    const KgIds *owned;     // by node id: the registers that end with a scope
    const KgNode **axes[2]; // by symbol id: the `split` of a user, and its `join`
    const KgNode *node;
    uint64_t position; // of the elements that are being computed
    Evaluator evaluator;
    KgWalk walk;
    uint64_t counts[KG_KIND_COUNT];
} TensorMachine;

// Counts through the positions of some axes in row-major order, and follows the index they give.
typedef struct Odometer {
    uint32_t rank;
    uint64_t extents[KG_MAX_RANK], strides[KG_MAX_RANK], position[KG_MAX_RANK];
    KgUnsigned128 index;
} Odometer;

static inline void add_axis(Odometer *odometer, uint64_t extent, uint64_t stride) {
    odometer->extents[odometer->rank] = extent;
    odometer->strides[odometer->rank++] = stride;
}

static inline void advance(Odometer *odometer) {
    for (uint32_t axis = odometer->rank; axis--;) {
        odometer->index += odometer->strides[axis];
        if (++odometer->position[axis] < odometer->extents[axis])
            return;
        odometer->index -= (KgUnsigned128)odometer->strides[axis] * odometer->extents[axis];
        odometer->position[axis] = 0;
    }
}

_Noreturn void kg_interp_tensor_fault(TensorMachine *machine, const char *format, ...) KG_PRINTF(2);
Tensor kg_interp_create_tensor(TensorMachine *machine, uint32_t rank, const uint64_t *extents);
void kg_interp_release_tensor(TensorMachine *machine, Tensor *tensor);
const char *kg_interp_tuple_text(const TensorMachine *machine, uint32_t rank,
                                 const uint64_t *numbers);

// An operand of a contraction. Its scale has no values if there is none.
typedef struct Factor {
    Tensor values, scale;
    KgType type, scale_type;
} Factor;

Tensor kg_interp_contract(TensorMachine *machine, const Factor *first, const Factor *second);

#endif
