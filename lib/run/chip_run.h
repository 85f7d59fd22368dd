// A kernel on a chip: through the passes and the back end, and onto that chip's simulator.
#ifndef KG_RUN_CHIP_RUN_H
#define KG_RUN_CHIP_RUN_H

#include "chip/chip.h"
#include "interp/interpreter.h"
#include "passes/pipeline.h"

typedef struct KgChipRun {
    const KgChip *chip;
    unsigned level;             // of optimisation
    uint32_t squeeze;           // as in KgMachine
    const KgPipeline *pipeline; // if not NULL, runs in place of that level's passes
    const KgSource *assembly;   // if not NULL, runs in place of what the back end would emit
    KgRunOptions options;

    // Another compiler's kernel: the IR gives only its signature and its launch.
    const char *foreign_name;
    const KgSource *metadata;
    uint32_t lds_size;
} KgChipRun;

// The wave size at which the kernel will run, to interpret it alike; 0 if it has no launch or
// does not suit the chip.
uint32_t kg_chip_run_wave(const KgChipRun *run, const KgKernel *kernel);

// The assembly of a module that the passes have prepared, or NULL after reporting why there is
// none.
const KgSource *kg_chip_run_compile(const KgChipRun *run, KgModule *module);

// Both take the `index`th kernel of a verified module, and leave it as the passes made it.
KgStatus kg_run_on_chip(const KgChipRun *run, KgModule *module, uint32_t index,
                        KgArguments *arguments);

// As JSON: what a host must hand the device. Needs no buffers.
bool kg_print_launch(KgText *out, const KgChipRun *run, KgModule *module, uint32_t index,
                     KgArguments *arguments);

#endif
