// What a pass is. Each defines one KgPass beside its code, and is a row of passes/table.c.
#ifndef KG_PASSES_PASS_H
#define KG_PASSES_PASS_H

#include "chip/chip.h"
#include "ir/kernel.h"
#include "support/watch.h"

enum { KG_MAX_PASS_OPTIONS = 6 };

// One run of a pass on one verified kernel.
typedef struct KgPassRun {
    const struct KgPass *pass;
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

extern const KgPass kg_fast_arithmetic_pass, kg_convert_propagation_pass, kg_expand_division_pass,
    kg_simplify_pass, kg_expand_exp_pass, kg_multiply_to_shift_pass, kg_reassociate_pass,
    kg_combine_shifts_pass, kg_fuse_pass;
extern const KgPass kg_make_scalar_pass, kg_clean_arguments_pass;
extern const KgPass kg_unroll_pass, kg_propagate_constants_pass, kg_dce_pass, kg_canonicalize_pass;
extern const KgPass kg_load_packed_pass, kg_inject_dpasw_pass;
extern const KgPass kg_lower_tensors_pass, kg_fuse_epilogue_pass, kg_stage_lds_pass,
    kg_arrange_lds_pass, kg_prefetch_pass, kg_split_loops_pass, kg_unroll_loops_pass,
    kg_prune_barriers_pass, kg_use_block_loads_pass, kg_deallocate_pass;
extern const KgPass kg_use_transposed_reads_pass, kg_use_tdm_pass, kg_use_direct_loads_pass,
    kg_use_2d_loads_pass;

// The pipelines of -O0, -O1 and -O2, as `-passes` takes them.
enum { KG_MAX_LEVEL = 2 };
extern const char *const kg_levels[KG_MAX_LEVEL + 1];

#endif
