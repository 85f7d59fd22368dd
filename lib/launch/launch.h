// A kernel with its arguments: everything that is known at launch, checked.
#ifndef KG_LAUNCH_LAUNCH_H
#define KG_LAUNCH_LAUNCH_H

#include "launch/arguments.h"
#include "launch/layout.h"

enum { KG_DEFAULT_WAVE = 64, KG_MAX_FILLED_BYTES = 1 << 30 };

typedef struct KgLaunch {
    KgKernel *kernel;
    KgArguments *arguments;
    KgArena *arena;
    uint32_t wave, grid[3];
    uint64_t *values; // by symbol id; a pointer's is its position among the arguments
} KgLaunch;

// Every scalar must be given; buffers need not be yet. `wave` serves a kernel that has none, and
// may be 0. Returns NULL after reporting why the launch is refused.
KgLaunch *kg_launch_create(KgArena *arena, KgKernel *kernel, KgArguments *arguments, uint32_t wave);

// The bits of an expression over launch-time values; 0 for an absent one.
uint64_t kg_launch_value(const KgLaunch *launch, KgExpr expr);

// A dimension's size, or UINT64_MAX if it has none.
uint64_t kg_launch_size(const KgLaunch *launch, KgExpr dimension);

// The command argument behind a pointer.
static inline KgCommandArgument *kg_launch_pointer(const KgLaunch *launch, KgExpr pointer) {
    return &launch->arguments->items[launch->values[kg_symbol_id(launch->kernel, pointer)]];
}

// Gives each pointer without a buffer one as large as its dimensions need, of small seeded values.
// Returns false after reporting one whose size does not follow from them, or is too large.
bool kg_launch_fill_buffers(const KgLaunch *launch, uint64_t seed);

// Names the buffers and gives them addresses. Returns false after reporting a broken promise that
// they do not overlap.
bool kg_launch_place_buffers(const KgLaunch *launch);

// What a device is handed. Pointers that have no buffer are null. `kernel_index` and `lds_size` are
// left to the caller.
KgDispatch *kg_launch_dispatch(const KgLaunch *launch, const KgPlaces *layout);

// Complete arguments for the kernel's `sample`th sample, or NULL after reporting why there are
// none.
KgArguments *kg_sample_arguments(KgArena *arena, KgKernel *kernel, uint32_t sample, uint32_t wave,
                                 uint64_t seed);

#endif
