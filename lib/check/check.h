// Finding the first pass that changes what a kernel does.
#ifndef KG_CHECK_CHECK_H
#define KG_CHECK_CHECK_H

#include "launch/arguments.h"
#include "passes/pipeline.h"

typedef enum KgVerdict {
    KG_VERDICT_SAME,
    KG_VERDICT_ERROR, // the stage reported one, or left invalid IR
    KG_VERDICT_FAULT, // or a launch that is now refused
    KG_VERDICT_RESULT,
} KgVerdict;

#define KG_NO_STAGE UINT32_MAX // the progress while a kernel runs as it was given

typedef struct KgCheck {
    const KgPipeline *pipeline;
    const KgChip *chip; // this and the next two may be NULL
    KgWatch *watch;
    const KgTolerance *tolerance;
    uint64_t step_limit; // or 0; makes the check give up early on endless loops
    bool ordinary_only;  // leaves out the runs on edge values
    // Adds a last stage, after the pipeline's: the chip's back end at `level`, and its simulator.
    bool simulate;
    unsigned level;
    // If not NULL, follows the stage that is running or being checked. In memory shared with
    // another process, it tells where a crash happened.
    volatile uint32_t *progress;
} KgCheck;

typedef struct KgBlame {
    KgVerdict verdict;
    uint32_t stage;
} KgBlame;

// As kg_run_pipeline, but runs each kernel before the first pass and after each that changes it.
// Stops at the first difference, and reports it.
KgBlame kg_check_pipeline(const KgCheck *check, KgModule *module);

// "pass 'dce'", or "the gfx942 back end".
const char *kg_stage_name(KgArena *arena, const KgCheck *check, uint32_t stage);

#endif
