#include "chip/chip.h"

#include "chip/gfx.h"
#include "chip/xe.h"

// clang-format off
// Single-block instructions; the pass counts are those of LLVM's scheduling model.
#define FP8_ROWS(stem, fp8, bf8, size, depth, passes)        \
    {stem "_fp8_fp8", fp8, size, size, depth, passes, NULL}, \
    {stem "_bf8_bf8", bf8, size, size, depth, passes, NULL}, \
    {stem "_fp8_bf8", fp8, size, size, depth, passes, bf8},  \
    {stem "_bf8_fp8", bf8, size, size, depth, passes, fp8}
#define CDNA3_ROWS(fp8, bf8)                                      \
    {"v_mfma_f32_32x32x8_f16",   "f16",  32, 32,  8,  8, NULL}, \
    {"v_mfma_f32_16x16x16_f16",  "f16",  16, 16, 16,  4, NULL}, \
    {"v_mfma_f32_32x32x8_bf16",  "bf16", 32, 32,  8,  8, NULL}, \
    {"v_mfma_f32_16x16x16_bf16", "bf16", 16, 16, 16,  4, NULL}, \
    {"v_mfma_i32_32x32x16_i8",   "i8",   32, 32, 16,  8, NULL}, \
    {"v_mfma_i32_16x16x32_i8",   "i8",   16, 16, 32,  4, NULL}, \
    {"v_mfma_f32_32x32x2_f32",   "f32",  32, 32,  2, 16, NULL}, \
    {"v_mfma_f32_16x16x4_f32",   "f32",  16, 16,  4,  8, NULL}, \
    FP8_ROWS("v_mfma_f32_32x32x16", fp8, bf8, 32, 16, 8),       \
    FP8_ROWS("v_mfma_f32_16x16x32", fp8, bf8, 16, 32, 4)

static const KgMatrixInstruction gfx90a_matrix[] = {
    {"v_mfma_f32_32x32x8f16",          "f16",        32, 32,   8, 16, NULL},
    {"v_mfma_f32_16x16x16f16",         "f16",        16, 16,  16,  8, NULL},
    {"v_mfma_f32_32x32x8bf16_1k",      "bf16",       32, 32,   8, 16, NULL},
    {"v_mfma_f32_16x16x16bf16_1k",     "bf16",       16, 16,  16,  8, NULL},
    {"v_mfma_i32_32x32x8i8",           "i8",         32, 32,   8, 16, NULL},
    {"v_mfma_i32_16x16x16i8",          "i8",         16, 16,  16,  8, NULL},
    {"v_mfma_f32_32x32x2f32",          "f32",        32, 32,   2, 16, NULL},
    {"v_mfma_f32_16x16x4f32",          "f32",        16, 16,   4,  8, NULL},
    {.mnemonic = NULL},
};

static const KgMatrixInstruction gfx942_matrix[] = {
    CDNA3_ROWS("f8e4m3fnuz", "f8e5m2fnuz"),
    {.mnemonic = NULL},
};

static const KgMatrixInstruction gfx950_matrix[] = {
    {"v_mfma_f32_32x32x16_f16",        "f16",        32, 32,  16,  8, NULL},
    {"v_mfma_f32_16x16x32_f16",        "f16",        16, 16,  32,  4, NULL},
    {"v_mfma_f32_32x32x16_bf16",       "bf16",       32, 32,  16,  8, NULL},
    {"v_mfma_f32_16x16x32_bf16",       "bf16",       16, 16,  32,  4, NULL},
    {"v_mfma_i32_32x32x32_i8",         "i8",         32, 32,  32,  8, NULL},
    {"v_mfma_i32_16x16x64_i8",         "i8",         16, 16,  64,  4, NULL},
    {"v_mfma_f32_32x32x64_f8f6f4",     KG_ANY_NARROW, 32, 32,  64, 16, NULL},
    {"v_mfma_f32_16x16x128_f8f6f4",    KG_ANY_NARROW, 16, 16, 128,  8, NULL},
    CDNA3_ROWS("f8e4m3", "f8e5m2"),
    {.mnemonic = NULL},
};

static const KgMatrixInstruction gfx1201_matrix[] = {
    {"v_wmma_f32_16x16x16_f16",        "f16",        16, 16,  16,  0, NULL},
    {"v_wmma_f32_16x16x16_bf16",       "bf16",       16, 16,  16,  0, NULL},
    {"v_wmma_i32_16x16x16_iu8",        "i8",         16, 16,  16,  0, NULL},
    {"v_wmma_i32_16x16x16_iu8",        "u8",         16, 16,  16,  0, NULL},
    FP8_ROWS("v_wmma_f32_16x16x16", "f8e4m3", "f8e5m2", 16, 16, 0),
    {.mnemonic = NULL},
};

static const KgMatrixInstruction gfx1250_matrix[] = {
    {"v_wmma_f32_16x16x32_f16",        "f16",        16, 16,  32,  4, NULL},
    {"v_wmma_f32_16x16x32_bf16",       "bf16",       16, 16,  32,  4, NULL},
    {"v_wmma_i32_16x16x64_iu8",        "i8",         16, 16,  64,  8, NULL},
    {"v_wmma_i32_16x16x64_iu8",        "u8",         16, 16,  64,  8, NULL},
    {"v_wmma_f32_16x16x4_f32",         "f32",        16, 16,   4,  0, NULL},
    FP8_ROWS("v_wmma_f32_16x16x64", "f8e4m3", "f8e5m2", 16, 64, 4),
    {.mnemonic = NULL},
};

// Eight rows, the most that one instruction repeats over; their cycles are not modelled.
#define DPAS_ROWS(columns)                   \
    {"dpas.8x8", "f16",  8, columns, 16, 0, NULL}, \
    {"dpas.8x8", "bf16", 8, columns, 16, 0, NULL}, \
    {"dpas.8x8", "i8",   8, columns, 32, 0, NULL}, \
    {"dpas.8x8", "u8",   8, columns, 32, 0, NULL}, \
    {.mnemonic = NULL}
static const KgMatrixInstruction xe_hpg_matrix[] = {DPAS_ROWS(8)};
static const KgMatrixInstruction xe_hpc_matrix[] = {DPAS_ROWS(16)};

static const KgTransposedRead gfx950_reads[] = {
    {16, 4, 16, 8}, {8, 8, 16, 8}, {4, 16, 16, 8}, {6, 16, 16, 16}, {0}};
// Its reads of narrower types take their rows from the lanes in other orders.
static const KgTransposedRead gfx1250_reads[] = {{16, 8, 8, 16}, {0}};

enum {
    CDNA = KG_FEATURE_MFMA | KG_FEATURE_F64 | KG_FEATURE_DIRECT_LDS,
    CDNA4 = CDNA | KG_FEATURE_WIDE_DIRECT_LDS,
    GFX12 = KG_FEATURE_WMMA | KG_FEATURE_F64,
    CDNA5 = GFX12 | KG_FEATURE_ASYNC_LDS | KG_FEATURE_TDM,
    KIB = 1024,
};

const KgChip kg_chips[] = {
    {"gfx90a",  &kg_gfx90a,  NULL, KG_FAMILY_GFX, CDNA,
     64,          64,  16,  64 * KIB, gfx90a_matrix,  256, 16, 32, NULL},
    {"gfx942",  &kg_gfx942,  NULL, KG_FAMILY_GFX, CDNA,
     64,          64,  16,  64 * KIB, gfx942_matrix,  256, 16, 32, NULL},
    {"gfx950",  &kg_gfx950,  NULL, KG_FAMILY_GFX, CDNA4,
     64,          64,  16, 160 * KIB, gfx950_matrix,  256, 16, 64, gfx950_reads},
    {"gfx1201", &kg_gfx1201, NULL, KG_FAMILY_GFX, GFX12,
     32,          32,  32,  64 * KIB, gfx1201_matrix, 256, 16, 32, NULL},
    {"gfx1250", &kg_gfx1250, NULL, KG_FAMILY_GFX, CDNA5,
     32,          32,  32, 320 * KIB, gfx1250_matrix, 256, 16, 64, gfx1250_reads},
    {"xe-hpg",  NULL, &kg_xe_hpg,  KG_FAMILY_XE,  KG_FEATURE_DPAS | KG_FEATURE_DPASW,
     8 | 16 | 32,  8, 128,  64 * KIB, xe_hpg_matrix,  128, 32, 16, NULL},
    {"xe-hpc",  NULL, &kg_xe_hpc,  KG_FAMILY_XE,  KG_FEATURE_DPAS | KG_FEATURE_F64 | KG_FEATURE_BLOCK_2D,
     16 | 32,     16,  64, 128 * KIB, xe_hpc_matrix,  128, 32, 16, NULL},
    {.name = NULL},
};
// clang-format on

const KgChip *kg_find_chip(KgContext *context, const char *name) {
    KgSuggestion suggestion = {.wanted = name};
    KgText known = {.arena = context->arena};
    for (const KgChip *chip = kg_chips; chip->name; chip++)
        if (strcmp(chip->name, name) == 0)
            return chip;
    for (const KgChip *chip = kg_chips; chip->name; chip++) {
        kg_suggestion_offer(&suggestion, chip->name);
        kg_text_format(&known, " %s", chip->name);
    }
    kg_error(context, 0, "unknown target '%s'%s", name,
             kg_suggestion_text(context, &suggestion, ""));
    kg_note(context, 0, "the targets are%s", kg_text_string(&known));
    return NULL;
}

uint32_t kg_chip_wave(const KgChip *chip, uint32_t declared, uint32_t workgroup_size) {
    for (uint32_t wave = 8; wave <= 64; wave *= 2)
        if (chip->wave_sizes & wave && (!declared || declared == wave) &&
            workgroup_size <= wave * chip->max_waves)
            return wave;
    return 0;
}

const KgMatrixInstruction *kg_find_matrix_instruction(const KgChip *chip, const char *input,
                                                      unsigned m, unsigned n, unsigned k) {
    for (const KgMatrixInstruction *row = chip->matrix_instructions; row && row->mnemonic; row++)
        if (row->m == m && row->n == n && row->k == k && !row->b_input &&
            strcmp(row->input, input) == 0)
            return row;
    return NULL;
}
