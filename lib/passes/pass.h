// What a pass is. Each defines one KgPass beside its code, and is a row of passes/table.c.
#ifndef KG_PASSES_PASS_H
#define KG_PASSES_PASS_H

#include "chip/chip.h"
#include "ir/kernel.h"
#include "support/watch.h"

enum { KG_MAX_PASS_OPTIONS = 4 };

// One run of a pass on one verified kernel.
typedef struct KgPassRun {
    KgKernel *kernel;
    const KgChip *chip; // NULL if no target was named
    KgWatch *watch;
    KgArena *arena;          // scratch space, freed after the run
    const uint32_t *options; // in the order of the pass's table
} KgPassRun;

// A number from 0 to `limit`. Its name alone means 1.
typedef struct KgPassOption {
    const char *name, *summary;
    uint32_t initial, limit;
} KgPassOption;

typedef struct KgPass {
    const char *name, *summary;
    // Returns whether it changed the kernel. If so, the manager repairs first definitions (see
    // ir/repair.h) and verifies.
    bool (*run)(const KgPassRun *run);
    bool needs_launch; // the manager passes over tensor-level kernels, with a remark
    KgPassOption options[KG_MAX_PASS_OPTIONS + 1]; // ended by a NULL name
} KgPass;

// Ended by NULL.
extern const KgPass *const kg_passes[];

// The passes of -O0, -O1 and -O2, each list ended by NULL.
enum { KG_MAX_LEVEL = 2 };
extern const KgPass *const *const kg_levels[KG_MAX_LEVEL + 1];

#endif
