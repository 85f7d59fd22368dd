// Which edge a load or a store takes from each dimension.
#ifndef KG_ANALYSIS_ROUTE_H
#define KG_ANALYSIS_ROUTE_H

#include "ir/kernel.h"

typedef struct KgStep {
    const KgNode *edge;  // NULL if there is none to take
    const KgIds *inputs; // the side of the edge that the dimension follows from
    uint32_t position;   // of the dimension on its own side
    const KgNode *rival; // a second edge, which makes the step ambiguous
} KgStep;

typedef struct KgRoutes {
    const KgKernel *kernel;
    KG_VECTOR(KgStep) steps; // by twice the symbol id, plus one for a store
} KgRoutes;

KgRoutes kg_find_routes(KgKernel *kernel, KgArena *arena);
KgStep kg_step(const KgRoutes *routes, KgExpr dimension, bool store);

#endif
