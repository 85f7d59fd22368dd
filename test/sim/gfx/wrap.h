// Makes a whole assembly file of a few instructions, for the launch of launch.h.
#ifndef KG_TEST_SIM_GFX_WRAP_H
#define KG_TEST_SIM_GFX_WRAP_H

#include "support/text.h"
#include "test/sim/gfx/launch.h"

enum { FIRST_BODY_LINE = 6 };

// The body starts with `in` in s[60:61], `out` in s[62:63], and 4 * lane in v60.
static inline const char *wrap(KgArena *arena, const char *chip, const char *body) {
    bool gfx9 = wave_size(chip) == 64;
    return kg_format(arena,
                     ".amdgcn_target \"amdgcn-amd-amdhsa--%s\"\n"
                     "test:\n"
                     "s_load_dwordx4 s[60:63], s[0:1], 0\n"
                     "v_lshlrev_b32 v60, 2, v0\n"
                     "%s\n"
                     "%s\n"
                     "s_endpgm\n"
                     ".rodata\n"
                     ".amdhsa_kernel test\n"
                     "  .amdhsa_user_sgpr_kernarg_segment_ptr 1\n"
                     "  .amdhsa_kernarg_size 20\n"
                     "  .amdhsa_group_segment_fixed_size 1024\n"
                     "  .amdhsa_next_free_sgpr 64\n"
                     "  .amdhsa_next_free_vgpr 96\n"
                     "  .amdhsa_%s\n"
                     "  .amdhsa_float_denorm_mode_32 3\n"
                     ".end_amdhsa_kernel\n"
                     ".amdgpu_metadata\n"
                     "amdhsa.version: [1, 2]\n"
                     "amdhsa.kernels:\n"
                     "  - .name: test\n"
                     "    .symbol: test.kd\n"
                     "    .kernarg_segment_size: 20\n"
                     "    .kernarg_segment_align: 8\n"
                     "    .group_segment_fixed_size: 1024\n"
                     "    .private_segment_fixed_size: 0\n"
                     "    .wavefront_size: %u\n"
                     "    .sgpr_count: 70\n"
                     "    .vgpr_count: 96\n"
                     "    .max_flat_workgroup_size: 128\n"
                     "    .args:\n"
                     "      - {.offset: 0, .size: 8, .value_kind: global_buffer}\n"
                     "      - {.offset: 8, .size: 8, .value_kind: global_buffer}\n"
                     "      - {.offset: 16, .size: 4, .value_kind: by_value}\n"
                     ".end_amdgpu_metadata\n",
                     chip, gfx9 ? "s_waitcnt lgkmcnt(0)" : "s_wait_kmcnt 0", body,
                     gfx9 ? "accum_offset 64" : "wavefront_size32 1", wave_size(chip));
}

#endif
