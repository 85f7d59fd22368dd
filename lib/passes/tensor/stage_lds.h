// What the two halves of stage-lds share: one finds the tiles, and the other moves them.
#ifndef KG_PASSES_TENSOR_STAGE_LDS_H
#define KG_PASSES_TENSOR_STAGE_LDS_H

#include "analysis/route.h"
#include "passes/tensor/build.h"

typedef struct TileAxis {
    KgExpr dimension;     // a subdim, or the `user` itself
    KgExpr number, index; // what its `tile` edge gives
    uint32_t size;
} TileAxis;

// The tile that a load reads. Its second axis, which is the only one of a tile of rank 1, is the
// one that will be contiguous in LDS.
typedef struct Tile {
    KgNode *load;
    KgIds dimensions; // all the tensor's axes; empty if the `user` is its own
    TileAxis axes[2];
    bool transposed; // global memory has the first axis contiguous
} Tile;

// Makes the load read LDS. Appends to `fetch` the workgroup's load of the tile, and to `commit` its
// store to LDS.
void kg_tensor_move_tile(const KgPassRun *run, const Tile *tile, KgRegion *fetch, KgRegion *commit);

#endif
