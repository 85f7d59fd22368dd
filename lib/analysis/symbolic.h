// What can be proved about integer expressions: ranges, multiples, and their form as a sum. Passes
// and the back end share it. It relies on promises, on `launch`, and on a given dimension being
// below its size, so its facts hold in every run without a fault.
#ifndef KG_ANALYSIS_SYMBOLIC_H
#define KG_ANALYSIS_SYMBOLIC_H

#include "analysis/facts.h"
#include "ir/kernel.h"

typedef struct KgSymbolic KgSymbolic;

// `wave` is the size that the kernel will run at, or 0 if that is open. It notes what is assigned
// to each register now, so a pass that goes on to store other values in one must start afresh.
KgSymbolic *kg_symbolic_create(KgKernel *kernel, KgArena *arena, uint32_t wave);

// A walker of the control graph calls these around each region that it enters, so that the
// analysis knows what `unroll` and `set_coordinate` give, and that it is in a loop's body.
// Entering an `unroll` leaves its dimension unknown until kg_symbolic_fix says which copy this is.
// A node's own fields belong outside. For the index of a `map`, enter the edge, with no region.
void kg_symbolic_enter(KgSymbolic *symbolic, const KgNode *node, const KgRegion *region);
void kg_symbolic_leave(KgSymbolic *symbolic);
void kg_symbolic_fix(KgSymbolic *symbolic, uint32_t value);

// The constants among the given dimensions at this point; see analysis/bindings.h.
struct KgBindings *kg_symbolic_bindings(KgSymbolic *symbolic);

// For an integer or bool expression at this point, and each of its elements. A comparison that
// ranges leave open is also tried against the sizes and conditions that hold here.
KgFacts kg_facts(KgSymbolic *symbolic, KgExpr expr);

// An integer expression with the same value at this point, as a sum of products with like terms
// gathered: a constant if they all cancel.
KgExpr kg_normal_form(KgSymbolic *symbolic, KgExpr expr);

#endif
