// Which values may differ between the lanes of a wave, by their form alone, and which operands are
// read for the whole wave rather than by each lane.
#ifndef KG_PASSES_LANES_H
#define KG_PASSES_LANES_H

#include "ir/kernel.h"

// Who evaluates an operand. A value that the lanes must agree on has both.
typedef enum KgReaders {
    KG_READ_BY_LANES = 1, // each active lane
    KG_READ_BY_WAVE = 2,  // the wave, in its first active lane, and even under an empty mask
} KgReaders;

unsigned kg_readers(const KgKernel *kernel, const KgNode *node, const KgField *field);

// Start one as {.kernel = kernel, .arena = scratch}.
typedef struct KgLanes {
    const KgKernel *kernel;
    KgArena *arena;
    KgIds given; // by symbol id, how the innermost `unroll` or `set_coordinate` gives it
    KgIds outer;
    KgWalk walk;
    KG_VECTOR(bool) varies; // by expression
} KgLanes;

// Around each region of any operation.
void kg_lanes_enter(KgLanes *lanes, const KgNode *node);
void kg_lanes_leave(KgLanes *lanes, const KgNode *node);

bool kg_name_varies(const KgLanes *lanes, KgExpr name_or_part);

// What `to_scalar` gives does not vary, whatever it reads.
bool kg_varies(KgLanes *lanes, KgExpr expr);

#endif
