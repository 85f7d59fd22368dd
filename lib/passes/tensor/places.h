// An index as a number in mixed radix, whose places are digits of the given dimensions.
#ifndef KG_PASSES_TENSOR_PLACES_H
#define KG_PASSES_TENSOR_PLACES_H

#include "analysis/route.h"
#include "passes/tensor/build.h"

typedef struct Place {
    KgExpr dimension; // as the path names it
    // Its value is source / below % size. The source is one of `elements`, or what `unroll`, a loop
    // or the hardware gives; or 0 if nothing of the kind can be said.
    KgExpr source;
    uint32_t below, size; // the size is 0 unless it is a constant
    uint32_t weight;      // what one more adds to the index; 0 unless that is a constant
} Place;

typedef KG_VECTOR(Place) Places;

typedef struct Speller {
    KgKernel *kernel;
    KgArena *arena;
    const KgRoutes *routes;
    KgMap given; // how operations give each dimension, anywhere
} Speller;

Speller kg_tensor_speller(const KgPassRun *run, const KgRoutes *routes);

// Appends the places of a dimension on the access's path, slowest first. A `tile` of them spells
// it.
void kg_tensor_find_places(const Speller *speller, const KgNode *access, KgExpr dimension,
                           uint32_t weight, Places *places);

// Takes an edge out of the coordinate graph.
void kg_tensor_remove_edge(KgKernel *kernel, const KgNode *edge);

#endif
