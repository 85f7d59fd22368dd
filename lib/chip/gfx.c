#include "chip/gfx.h"

enum {
    KIB = 1024,
    CDNA3 = KG_GFX_PAIR_MOVES | KG_GFX_FULL_F64 | KG_GFX_F32_ATOMIC,
    CDNA4_AND_LATER = KG_GFX_OCP_FP8 | KG_GFX_TO_BF16 | KG_GFX_PRNG | KG_GFX_LANE_SWAPS,
};

// clang-format off
#define CDNA_LIMITS .simd_vectors = 512, .vector_granule = 8, .simd_waves = 8, \
                    .raw_buffer = {UINT32_MAX, 0x20000}
#define CDNA3_CACHES                            \
    {.streaming = {" nt", " nt"},               \
     .workgroup_scope = {" sc0", " sc0"},       \
     .device_scope = {" sc1", " sc1"},          \
     .atomic = {" sc0"},                        \
     .write_back = "buffer_wbl2 sc1",           \
     .invalidate_for_device = "buffer_inv sc1"}
#define GFX12_CACHES                                                        \
    .streaming = {" th:TH_LOAD_NT", " th:TH_STORE_NT"},                     \
    .device_scope = {" scope:SCOPE_DEV", " scope:SCOPE_DEV"},               \
    .atomic = {" th:TH_ATOMIC_RETURN scope:SCOPE_DEV", " scope:SCOPE_DEV"}, \
    .invalidate_for_device = "global_inv scope:SCOPE_DEV"

const KgGfxChip kg_gfx90a = {
    .features = KG_GFX_FULL_F64 | KG_GFX_SCRATCH_BY_HAND | KG_GFX_SHIFT_COUNT_BUG,
    .hazards = KG_HAZARDS_CDNA2,
    CDNA_LIMITS, .shared_lds = 64 * KIB, .longest_instruction = 2,
    .caches = {.streaming = {" glc slc", " glc slc"},
               .device_scope = {" glc"},
               .atomic = {" glc"},
               .invalidate_for_device = "buffer_wbinvl1_vol"},
};

const KgGfxChip kg_gfx942 = {
    .features = CDNA3 | KG_GFX_FNUZ_FP8,
    .hazards = KG_HAZARDS_CDNA3,
    CDNA_LIMITS, .shared_lds = 64 * KIB, .longest_instruction = 2,
    .caches = CDNA3_CACHES,
};

const KgGfxChip kg_gfx950 = {
    .features = CDNA3 | CDNA4_AND_LATER | KG_GFX_SCALED_CONVERSIONS,
    .hazards = KG_HAZARDS_CDNA4,
    CDNA_LIMITS, .shared_lds = 160 * KIB, .longest_instruction = 4,
    .caches = CDNA3_CACHES,
};

// A workgroup spreads over two compute units, each with a first-level cache of its own.
const KgGfxChip kg_gfx1201 = {
    .features = KG_GFX_12 | KG_GFX_F32_ATOMIC | KG_GFX_OCP_FP8 | KG_GFX_SCALAR_HAZARDS |
                KG_GFX_UNCHECKED_BUFFERS,
    .hazards = KG_HAZARDS_RDNA4,
    .simd_vectors = 1536, .vector_granule = 24, .simd_waves = 16,
    .shared_lds = 128 * KIB, .longest_instruction = 3,
    .raw_buffer = {UINT32_MAX, 0x31004000},
    .caches = {GFX12_CACHES,
               .workgroup_scope = {" scope:SCOPE_SE", " scope:SCOPE_SE"},
               .invalidate_for_workgroup = "global_inv scope:SCOPE_SE"},
};

const KgGfxChip kg_gfx1250 = {
    .features = KG_GFX_12 | CDNA3 | CDNA4_AND_LATER | KG_GFX_LONG_ADDRESSES |
                KG_GFX_SIGNED_OFFSETS | KG_GFX_REPLAY_COUNTER | KG_GFX_FROM_EIGHT_FP4,
    .hazards = KG_HAZARDS_CDNA5,
    .simd_vectors = 1024, .vector_granule = 16, .simd_waves = 16,
    .shared_lds = 320 * KIB, .longest_instruction = 3,
    .raw_buffer = {UINT32_MAX >> 7, 0},
    .caches = {GFX12_CACHES, .write_back = "global_wb scope:SCOPE_DEV"},
};
// clang-format on
