// The part of a GFX chip's row that only its back end reads.
#ifndef KG_CHIP_GFX_H
#define KG_CHIP_GFX_H

#include <stdint.h>

typedef enum KgGfxFeature {
    // Its spellings and encodings, a counter for each kind of access, and barriers in two halves.
    KG_GFX_12 = 1 << 0,

    KG_GFX_PAIR_MOVES = 1 << 1, // v_mov_b64 and v_lshl_add_u64
    KG_GFX_FULL_F64 = 1 << 2,   // v_fmac_f64, and atomics on f64 beyond LDS's min and max
    KG_GFX_F32_ATOMIC = 1 << 3, // global_atomic_add_f32 keeps subnormals
    KG_GFX_FNUZ_FP8 = 1 << 4,   // what its FP8 conversions mean: this, or the next
    KG_GFX_OCP_FP8 = 1 << 5,
    KG_GFX_TO_BF16 = 1 << 6,
    KG_GFX_SCALED_CONVERSIONS = 1 << 7, // those of FP4, and stochastic ones to 16 bits
    KG_GFX_PRNG = 1 << 8,
    KG_GFX_LANE_SWAPS = 1 << 9,
    KG_GFX_FROM_EIGHT_FP4 = 1 << 10,

    KG_GFX_SCRATCH_BY_HAND = 1 << 11,   // the wave sets its base, and each access names a scalar
    KG_GFX_LONG_ADDRESSES = 1 << 12,    // of 57 bits, which moves the fields of a descriptor
    KG_GFX_SIGNED_OFFSETS = 1 << 13,    // a lane's offset from a scalar base is signed
    KG_GFX_REPLAY_COUNTER = 1 << 14,    // xcnt counts the accesses that a page fault may repeat
    KG_GFX_SCALAR_HAZARDS = 1 << 15,    // of a scalar that the vector unit has read
    KG_GFX_SHIFT_COUNT_BUG = 1 << 16,   // a 64-bit shift misreads the last vector of a granule
    KG_GFX_UNCHECKED_BUFFERS = 1 << 17, // AMD's emulator may skip the range check
} KgGfxFeature;

// A column of the back end's table of hazards.
typedef enum KgGfxHazards {
    KG_HAZARDS_CDNA2,
    KG_HAZARDS_CDNA3,
    KG_HAZARDS_CDNA4,
    KG_HAZARDS_RDNA4,
    KG_HAZARDS_CDNA5,
    KG_HAZARDS_COUNT,
} KgGfxHazards;

// The memory model, as LLVM's AMDGPUUsage gives it. NULL is nothing.
typedef struct KgGfxCaches {
    // What follows the operands of a load, and of a store.
    const char *streaming[2], *workgroup_scope[2], *device_scope[2];
    const char *atomic[2]; // of one that gives the old value, and of one that does not
    // Whole instructions: before a release to the device, and after an acquire.
    const char *write_back, *invalidate_for_workgroup, *invalidate_for_device;
} KgGfxCaches;

typedef struct KgGfxChip {
    unsigned features;
    KgGfxHazards hazards;
    // The vector registers of a SIMD, which it deals out in granules to at most so many waves.
    uint32_t simd_vectors, vector_granule, simd_waves;
    uint32_t shared_lds;          // bytes, among the workgroups of four SIMDs
    uint32_t longest_instruction; // in dwords
    uint32_t raw_buffer[2];       // the end of the descriptor of 2^32 - 1 bytes
    KgGfxCaches caches;
} KgGfxChip;

extern const KgGfxChip kg_gfx90a, kg_gfx942, kg_gfx950, kg_gfx1201, kg_gfx1250;

#endif
