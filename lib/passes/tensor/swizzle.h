// The row's number, divided by `period`, flips bits in the number of each chunk of `unit` elements.
// Doing that twice gives the column back.
#ifndef KG_PASSES_TENSOR_SWIZZLE_H
#define KG_PASSES_TENSOR_SWIZZLE_H

#include "passes/tensor/build.h"

typedef struct Swizzle {
    uint32_t unit, chunks, period; // without `chunks`, a power of two, nothing moves
} Swizzle;

static inline uint32_t swizzled(Swizzle swizzle, uint32_t row, uint32_t column) {
    return swizzle.chunks ? column ^ row / swizzle.period % swizzle.chunks * swizzle.unit : column;
}

KgExpr kg_tensor_swizzle(KgKernel *kernel, Swizzle swizzle, KgExpr row, KgExpr column);

// The swizzle for which `index` is row * columns + kg_tensor_swizzle(...), within the row; or none.
Swizzle kg_tensor_read_swizzle(KgKernel *kernel, KgExpr index, KgExpr row, KgExpr column,
                               uint32_t columns);

#endif
