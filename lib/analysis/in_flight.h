// Which transfers may stay on their way until the next barrier.
#ifndef KG_ANALYSIS_IN_FLIGHT_H
#define KG_ANALYSIS_IN_FLIGHT_H

#include "ir/kernel.h"

// By node id, for transfers: whether the wave may touch the bytes that one writes before it comes
// to a barrier, and so must wait for it sooner.
const bool *kg_find_awaited_transfers(KgKernel *kernel, KgArena *arena, uint32_t wave);

#endif
