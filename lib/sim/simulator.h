// Instruction-set simulators: assembly text in, buffers out. They share nothing with the back
// ends, so that a mistake made there cannot agree with itself.
#ifndef KG_SIM_SIMULATOR_H
#define KG_SIM_SIMULATOR_H

#include "launch/dispatch.h"

typedef struct KgSimulation {
    const char *chip; // as -mcpu names it
    const KgSource *assembly;
    // Xe only, for another compiler's kernel: its .ze_info, which lays out the payload. Without
    // it the payload is the argument block, padded to 32 bytes, then each thread's local ids.
    const KgSource *metadata;
    KgDispatch *dispatch;
    uint64_t step_limit; // instructions a workgroup may execute
    KgText *trace;       // if not NULL, gets each instruction with its results
    KgText *statistics;  // if not NULL, gets the counts of instructions and bank conflicts
} KgSimulation;

// KG_FAILED for text that cannot be read, KG_FAULTED for a fault; either leaves located errors.
KgStatus kg_simulate_gfx(KgContext *context, const KgSimulation *simulation);

// Starts at the label kernel<kernel_index>_<anything>, or at the top of a text without such labels.
KgStatus kg_simulate_xe(KgContext *context, const KgSimulation *simulation);

#endif
