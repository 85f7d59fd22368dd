// Every pass, and the standard pipelines.
#include "passes/pass.h"

// clang-format off
const KgPass *const kg_passes[] = {
    &kg_fast_arithmetic_pass,
    &kg_convert_propagation_pass,
    &kg_expand_division_pass,
    &kg_simplify_pass,
    &kg_expand_exp_pass,
    &kg_multiply_to_shift_pass,
    &kg_reassociate_pass,
    &kg_combine_shifts_pass,
    &kg_fuse_pass,
    &kg_make_scalar_pass,
    &kg_clean_arguments_pass,
    &kg_unroll_pass,
    &kg_propagate_constants_pass,
    &kg_dce_pass,
    &kg_canonicalize_pass,
    &kg_load_packed_pass,
    &kg_inject_dpasw_pass,
    &kg_lower_tensors_pass,
    &kg_fuse_epilogue_pass,
    &kg_use_2d_loads_pass,
    &kg_stage_lds_pass,
    &kg_use_transposed_reads_pass,
    &kg_use_tdm_pass,
    &kg_arrange_lds_pass,
    &kg_use_direct_loads_pass,
    &kg_prefetch_pass,
    &kg_split_loops_pass,
    &kg_unroll_loops_pass,
    &kg_prune_barriers_pass,
    &kg_use_block_loads_pass,
    &kg_deallocate_pass,
    NULL,
};
// clang-format on

#define LOWER "lower-tensors,fuse-epilogue,"
#define STAGE "stage-lds,use-transposed-reads,"

const char *const kg_levels[] = {
    LOWER "clean-arguments<arithmetic=0>",
    LOWER STAGE "arrange-lds,prune-barriers,canonicalize,clean-arguments",
    LOWER "use-2d-loads," STAGE "use-tdm,arrange-lds,use-direct-loads<direct-bytes=16>,"
          "prefetch,split-loops,unroll-loops,prune-barriers,use-block-loads,"
          "canonicalize,inject-dpasw,load-packed,clean-arguments",
};
