// Sequences of passes: building one, and running it. A function that returns false has reported
// an error.
#ifndef KG_PASSES_PIPELINE_H
#define KG_PASSES_PIPELINE_H

#include "passes/pass.h"

typedef struct KgStage {
    const KgPass *pass;
    uint32_t options[KG_MAX_PASS_OPTIONS];
} KgStage;

// A zeroed one is empty. The functions that build one append to it.
typedef struct KgPipeline {
    KgStage *items;
    uint32_t count, capacity;
    const KgPass *const *known; // the passes that may be named, ended by NULL; NULL for kg_passes
} KgPipeline;

// `options` is `key=value;...`, or NULL.
bool kg_pipeline_add(KgContext *context, KgPipeline *pipeline, const char *name,
                     const char *options);

// `a,b<key=value;...>,default<O2>`
bool kg_pipeline_parse(KgContext *context, KgPipeline *pipeline, const char *text);
void kg_pipeline_add_level(KgContext *context, KgPipeline *pipeline, unsigned level);

// Sets an option, by its name, in every stage that has it.
bool kg_pipeline_tune(KgContext *context, KgPipeline *pipeline, const char *name,
                      const char *value);

// One line that kg_pipeline_parse reads.
void kg_print_pipeline(KgText *out, const KgPipeline *pipeline);
void kg_print_passes(KgText *out, const KgPass *const *passes);

// The module is verified, and stays so. `chip` and `watch` may be NULL. Reaching `--stop-after` is
// no error: kg_watch_stopped tells.
bool kg_run_pipeline(const KgPipeline *pipeline, KgModule *module, const KgChip *chip,
                     KgWatch *watch);

// The same for one stage and one kernel. `stopped` tells of `--stop-after`.
bool kg_run_stage(const KgStage *stage, KgKernel *kernel, const KgChip *chip, KgWatch *watch,
                  bool *stopped);

// Runs -O`level`, which leaves a module that the back end takes.
bool kg_prepare_module(KgModule *module, const KgChip *chip, unsigned level, KgWatch *watch);

#endif
