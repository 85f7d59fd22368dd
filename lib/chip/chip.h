// One row a chip. Code asks a row for a feature or a limit, never for its name.
#ifndef KG_CHIP_CHIP_H
#define KG_CHIP_CHIP_H

#include "support/context.h"

typedef enum KgChipFamily { KG_FAMILY_GFX, KG_FAMILY_XE } KgChipFamily;

typedef enum KgFeature {
    KG_FEATURE_WMMA = 1,
    KG_FEATURE_MFMA = 2,
    KG_FEATURE_DPAS = 4,
    KG_FEATURE_DPASW = 8,
    KG_FEATURE_F64 = 16,
    KG_FEATURE_DIRECT_LDS = 64,       // a wave's dwords go from global memory to one run of LDS
    KG_FEATURE_WIDE_DIRECT_LDS = 128, // and so do 16 bytes of each lane
    KG_FEATURE_ASYNC_LDS = 256,       // up to 16 bytes go to an LDS address of each lane's own
    KG_FEATURE_TDM = 1024,
    KG_FEATURE_BLOCK_2D = 2048,
} KgFeature;

typedef struct KgMatrixInstruction {
    const char *mnemonic;
    // The IR's name of the type; or KG_ANY_NARROW, for which A and B may each be f8e4m3, f8e5m2 or
    // a type under a byte, laid out as mfma_split, with one scale for each lane.
    const char *input;
    uint8_t m, n, k;
    // Of four clocks each; of a WMMA, the vector instructions that must come before a use.
    uint8_t passes;
    const char *b_input; // if it differs
} KgMatrixInstruction;

#define KG_ANY_NARROW "f8f6f4"

// A read of LDS that turns elements of so many bits as the IR's `transposed=true` does.
typedef struct KgTransposedRead {
    uint8_t bits, rows, columns;
    uint8_t alignment; // in bytes
} KgTransposedRead;

typedef struct KgChip {
    const char *name;
    const struct KgGfxChip *gfx; // see chip/gfx.h
    const struct KgXeChip *xe;   // see chip/xe.h
    KgChipFamily family;
    unsigned features;
    unsigned wave_sizes;                            // each is its own bit
    unsigned matrix_wave;                           // the wave size of its matrix instructions
    uint32_t max_waves;                             // in a workgroup
    uint32_t lds_size;                              // bytes a workgroup may have
    const KgMatrixInstruction *matrix_instructions; // ended by a NULL mnemonic
    uint32_t lane_registers; // dwords that one lane can have, at the size of a matrix wave
    uint32_t access_bytes;   // the most that one lane moves in one access
    uint32_t lds_banks;      // of a dword each; 0 where passes have no model of them
    const KgTransposedRead *transposed_reads; // ended by 0 bits; or NULL
} KgChip;

// Ended by a NULL name.
extern const KgChip kg_chips[];

// Returns NULL after reporting an unknown name.
const KgChip *kg_find_chip(KgContext *context, const char *name);

static inline bool kg_chip_has(const KgChip *chip, KgFeature feature) {
    return chip && chip->features & feature;
}

// The wave size that a kernel runs at: `declared` unless that is 0, else the narrowest that holds
// the workgroup. 0 if the chip has none that will do.
uint32_t kg_chip_wave(const KgChip *chip, uint32_t declared, uint32_t workgroup_size);

// For A and B of one `input`.
const KgMatrixInstruction *kg_find_matrix_instruction(const KgChip *chip, const char *input,
                                                      unsigned m, unsigned n, unsigned k);

#endif
