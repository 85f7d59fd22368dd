// An `lds` is a dimension too, so the path of an access to another memory may lead through it. Its
// edges then say more than where its own elements lie, and a pass must leave them.
#ifndef KG_PASSES_TENSOR_CROSSINGS_H
#define KG_PASSES_TENSOR_CROSSINGS_H

#include "analysis/route.h"

// By dimension, the memories that the path of another one's access crosses.
KgMap kg_tensor_crossed_memories(KgKernel *kernel, const KgRoutes *routes, KgArena *arena);

#endif
