// The regions that a whole workgroup enters together, with every lane active, and the dimensions
// that are then the same for all its work-items.
#ifndef KG_PASSES_TENSOR_TOGETHER_H
#define KG_PASSES_TENSOR_TOGETHER_H

#include "analysis/route.h"
#include "analysis/symbolic.h"
#include "passes/tensor/build.h"

// Start one as {run, routes, visit, data}, and with a `symbolic` if that is to follow along.
typedef struct Together {
    const KgPassRun *run;
    KgRoutes routes;
    // It may change the region, whose inner ones come after it. `owner` is NULL for `control`.
    void (*visit)(void *data, const KgNode *owner, KgRegion *region);
    void *data;
    KgSymbolic *symbolic;
    KgWalk walk;
    KgIds uniform;  // the counters and `unroll` dimensions around the region in hand
    KgIds unrolled; // the visitor's: `unroll` dimensions between that region and a load
    uint32_t loops; // around the region in hand
} Together;

// Leaves out regions with labels, and all inside them.
void kg_tensor_visit_together(Together *together);

// Whether the load itself, or one of `unrolled`, counts through the dimension.
bool kg_tensor_counts_through(const Together *together, const KgNode *load, KgExpr dimension);

// Whether the load's path ends at the dimension.
bool kg_tensor_is_given(const Together *together, const KgNode *load, KgExpr dimension);

// Whether the dimension is the same for all work-items and elements. `known` remembers some that
// are.
bool kg_tensor_is_uniform(const Together *together, const KgNode *load, KgExpr dimension,
                          KgMap *known);

#endif
