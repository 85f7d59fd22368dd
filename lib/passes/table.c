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
    NULL,
};
// clang-format on

const char *const kg_levels[] = {
    "clean-arguments<arithmetic=0>",
    "canonicalize,clean-arguments",
    "canonicalize,inject-dpasw,load-packed,clean-arguments",
};
