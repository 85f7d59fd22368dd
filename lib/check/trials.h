// The runs that a kernel is checked on. They follow from the kernel alone, so a check repeats.
#ifndef KG_CHECK_TRIALS_H
#define KG_CHECK_TRIALS_H

#include "interp/interpreter.h"

typedef struct KgTrial {
    const KgArguments *inputs, *expected;
    uint32_t wave;       // for a kernel that has none
    uint64_t step_limit; // under which the kernel finished
    bool edge_values;
} KgTrial;

typedef KG_VECTOR(KgTrial) KgTrials;

typedef struct KgTrialOptions {
    unsigned wave_sizes; // to try if the kernel has none; each is its own bit
    uint64_t step_limit;
    KgLocation location; // of the warnings
    bool ordinary_only;
    KgTolerance tolerance;
} KgTrialOptions;

// Runs each sample, or drawn arguments if there is none, on ordinary and on edge values. Runs that
// fault or are refused are left out. Warns of each sample that proves nothing.
KgTrials kg_make_trials(KgArena *arena, KgKernel *kernel, KgTrialOptions options);

#endif
