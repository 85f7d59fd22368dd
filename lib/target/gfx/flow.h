// Follows expanded code along every branch, for the passes that add instructions because of what
// ran a while before.
#ifndef KG_TARGET_GFX_FLOW_H
#define KG_TARGET_GFX_FLOW_H

#include "target/gfx/passes.h"

// An instruction that may still matter. Where paths meet, the least age holds.
typedef struct Recent {
    const KgInstruction *instruction;
    uint32_t age;
    uint32_t facts; // the pass's own, which follow from the instruction alone
} Recent;

enum { SET_COUNT = 5 };

typedef struct History {
    Recent *items;
    uint32_t count, capacity;
    uint64_t sets[SET_COUNT]; // the pass's own; where paths meet, they are joined
} History;

typedef struct Flow {
    KgMachine *machine;
    KgArena *arena;
    History history; // of the point in hand
    KgCode out;
    void *state; // the pass's own
} Flow;

// Adds to `out` what must come before the instruction at `place`, then that instruction if it
// stays, and brings the history up to date.
typedef void FlowStep(Flow *flow, uint32_t place);

// Takes the steps over all the code until the loops have settled, and keeps the last `out`.
void kg_gfx_follow_flow(KgMachine *machine, FlowStep *step, void *state);

#endif
