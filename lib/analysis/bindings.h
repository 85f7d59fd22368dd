// Which dimensions are given at a point of the control graph, and as what. A walker binds on its
// way into `unroll` and `set_coordinate`, and restores on its way out.
#ifndef KG_ANALYSIS_BINDINGS_H
#define KG_ANALYSIS_BINDINGS_H

#include "ir/kernel.h"

// Start one as {.kernel = kernel, .arena = scratch}.
typedef struct KgBindings {
    KgKernel *kernel;
    KgArena *arena;
    KgIds values; // by symbol id
} KgBindings;

// `value` is a u32 constant, the dimension itself for a value that is not known, or 0 to unbind.
// Returns what to pass here to restore the outer binding.
KgExpr kg_bind(KgBindings *bindings, KgExpr dimension, KgExpr value);

// kg_bind for a `set_coordinate`: a constant if its value is one under these bindings.
KgExpr kg_bind_coordinate(KgBindings *bindings, const KgNode *set_coordinate);

// A constant, the dimension itself (always so for hardware and `for_loop` dimensions that nothing
// overrides), or 0 if it is not given.
KgExpr kg_binding(const KgBindings *bindings, KgExpr dimension);

// The expression's value, if literals and constant bindings decide it.
bool kg_bound_value(KgBindings *bindings, KgExpr expr, uint64_t *bits);

// The elements that a name or part covers. Returns false, and the whole register, if the bindings
// do not decide it.
bool kg_part_range(KgBindings *bindings, KgExpr name_or_part, uint32_t *begin, uint32_t *end);

// Whether some part in the region, at any depth, has bounds that name a dimension.
bool kg_has_moving_parts(const KgKernel *kernel, const KgRegion *region);

#endif
