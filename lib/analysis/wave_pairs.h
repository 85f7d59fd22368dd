// What is the same in waves 2i and 2i + 1 of a workgroup, lane for lane. It follows values through
// registers, `set_coordinate`, loads and the conditions that decide whether a write happens.
#ifndef KG_ANALYSIS_WAVE_PAIRS_H
#define KG_ANALYSIS_WAVE_PAIRS_H

#include "ir/kernel.h"

typedef struct KgWavePairs KgWavePairs;

// For a kernel with `wave=`, whose workgroup is an even number of whole waves.
KgWavePairs *kg_analyse_wave_pairs(KgKernel *kernel, KgArena *arena);

// Whether both waves run the operation equally often and under the same mask, and neither can be
// waiting for the other to get past it.
bool kg_pair_runs_together(const KgWavePairs *pairs, const KgNode *node);

// Whether the expression has the same value in both, wherever they run together.
bool kg_pair_agrees(KgWavePairs *pairs, KgExpr expr);

#endif
