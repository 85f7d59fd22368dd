// Where `after=` leaves operations unordered. Most operations run after everything above them and
// before everything below; the stretches between those are tangles.
#ifndef KG_ANALYSIS_TANGLES_H
#define KG_ANALYSIS_TANGLES_H

#include "ir/kernel.h"

// By node id, a number for the outermost tangle that the operation is in, or 0 if it is in order
// with all others. Two operations can only be unordered if they have the same number.
uint32_t *kg_find_tangles(const KgKernel *kernel, KgArena *arena);

#endif
