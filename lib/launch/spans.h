// How far a `user` reaches. One without a 64-bit size or stride must span less than 4 GiB, so that
// targets can index it with 32 bits; a launch and the generated header check the same spans.
#ifndef KG_LAUNCH_SPANS_H
#define KG_LAUNCH_SPANS_H

#include "ir/kernel.h"

typedef struct KgSpanAxis {
    KgExpr size, stride;
} KgSpanAxis;

// It covers 1 + the sum of (size - 1) * stride elements, or none if a size is 0.
typedef struct KgSpan {
    const KgNode *user;
    KG_VECTOR(KgSpanAxis) axes;
} KgSpan;

typedef KG_VECTOR(KgSpan) KgSpans;

// For each limited `user`: its own size, and each `split` out of it or `join` into it.
KgSpans kg_limited_spans(KgKernel *kernel, KgArena *arena);

// The fewest elements of the type that are too many. Under a byte, the index is the limit.
static inline uint64_t kg_span_limit(KgType type) {
    return ((uint64_t)1 << 32) / kg_unit_bytes(type);
}

// By symbol id: whether a dimension has a 64-bit size or stride, or is the whole of a `split` or
// `join` that has such an axis.
bool *kg_find_wide_dimensions(KgKernel *kernel, KgArena *arena);

// Indices are exact, and UINT64_MAX stands for any that is larger still.
static inline uint64_t kg_index_step(uint64_t index, uint64_t scale, uint64_t offset) {
    uint64_t result;
    return __builtin_mul_overflow(index, scale, &result) ||
                   __builtin_add_overflow(result, offset, &result)
               ? UINT64_MAX
               : result;
}

#endif
