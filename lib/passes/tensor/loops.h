// Counted loops: `for_loop`s whose counter goes up by one, to a bound that is known at launch.
#ifndef KG_PASSES_TENSOR_LOOPS_H
#define KG_PASSES_TENSOR_LOOPS_H

#include "analysis/symbolic.h"
#include "passes/tensor/build.h"

typedef struct Count {
    KgExpr counter;
    KgExpr start; // known at launch, or a counter: the loop then goes on where another stopped
    KgExpr bound;
} Count;

// Appends such a loop with an empty body.
KgNode *kg_tensor_loop(const Builder *builder, KgRegion *region, Count count);

// Whether the node is such a loop, and its body leaves the counter alone.
bool kg_tensor_is_counted(const KgKernel *kernel, const KgNode *node, Count *count);

typedef struct Loop {
    KgNode *node;
    Count count;
    const KgNode *next; // in its region, or NULL
    bool under_binding; // an `unroll` or `set_coordinate` encloses it
} Loop;

// Appends to `replacement` what is to stand for the loop, or leaves it empty.
typedef void LoopRewrite(void *data, const Loop *loop, KgRegion *replacement);

// Offers each innermost counted loop that does not go on from another. Returns whether one changed.
bool kg_tensor_rewrite_loops(KgKernel *kernel, LoopRewrite *rewrite, void *data);

// Appends copies of the operations, which have no labels or are a whole region.
void kg_tensor_append_copies(KgKernel *kernel, KgRegion *region, const KgRegion *operations);

// How many tiles cover the extent, as a u32 unless the extent has 64 bits.
KgExpr kg_tensor_tile_count(KgKernel *kernel, KgSymbolic *symbolic, KgExpr extent, uint32_t tile);

// A number of trips as a u32. Where it has 64 bits, the analysis still sees what bounds it.
static inline KgExpr as_trips(KgKernel *kernel, KgExpr trips) {
    if (kg_type_of(kernel, trips) == KG_U32)
        return trips;
    return kg_convert(kernel, KG_U32, with(kernel, KG_MIN, trips, UINT32_MAX));
}

#endif
