#include "chip/chip.h"

// clang-format off
// Single-block instructions; the pass counts are those of LLVM's scheduling model.
static const KgMatrixInstruction gfx942_matrix[] = {
    {"v_mfma_f32_32x32x8_f16",   "f16",  32, 32,  8,  8},
    {"v_mfma_f32_16x16x16_f16",  "f16",  16, 16, 16,  4},
    {"v_mfma_f32_32x32x8_bf16",  "bf16", 32, 32,  8,  8},
    {"v_mfma_f32_16x16x16_bf16", "bf16", 16, 16, 16,  4},
    {"v_mfma_i32_32x32x16_i8",   "i8",   32, 32, 16,  8},
    {"v_mfma_i32_16x16x32_i8",   "i8",   16, 16, 32,  4},
    {"v_mfma_f32_32x32x2_f32",   "f32",  32, 32,  2, 16},
    {"v_mfma_f32_16x16x4_f32",   "f32",  16, 16,  4,  8},
    {NULL, NULL, 0, 0, 0, 0},
};

// Eight rows, the most that one instruction repeats over; their cycles are not modelled.
#define DPAS_ROWS(columns)                   \
    {"dpas.8x8", "f16",  8, columns, 16, 0}, \
    {"dpas.8x8", "bf16", 8, columns, 16, 0}, \
    {"dpas.8x8", "i8",   8, columns, 32, 0}, \
    {"dpas.8x8", "u8",   8, columns, 32, 0}, \
    {NULL, NULL, 0, 0, 0, 0}
static const KgMatrixInstruction xe_hpg_matrix[] = {DPAS_ROWS(8)};
static const KgMatrixInstruction xe_hpc_matrix[] = {DPAS_ROWS(16)};

enum { CDNA = KG_FEATURE_MFMA | KG_FEATURE_F64, CDNA3 = CDNA | KG_FEATURE_FORWARDING_HAZARDS };
enum { XE = KG_FEATURE_DPAS, KIB = 1024 };

const KgChip kg_chips[] = {
    {"gfx90a",  KG_FAMILY_GFX, CDNA,
     64,          64,  16,  64 * KIB, NULL,          256, 16, 32},
    {"gfx942",  KG_FAMILY_GFX, CDNA3 | KG_FEATURE_BACK_END,
     64,          64,  16,  64 * KIB, gfx942_matrix, 256, 16, 32},
    {"gfx950",  KG_FAMILY_GFX, CDNA3,
     64,          64,  16, 160 * KIB, NULL,          256, 16,  0},
    {"gfx1201", KG_FAMILY_GFX, KG_FEATURE_F64,
     32,          32,  32,  64 * KIB, NULL,          256, 16,  0},
    {"gfx1250", KG_FAMILY_GFX, KG_FEATURE_F64,
     32,          32,  32, 320 * KIB, NULL,          256, 16,  0},
    {"xe-hpg",  KG_FAMILY_XE,  XE | KG_FEATURE_DPASW | KG_FEATURE_BACK_END,
     8 | 16 | 32,  8, 128,  64 * KIB, xe_hpg_matrix, 128, 32, 16},
    {"xe-hpc",  KG_FAMILY_XE,  XE | KG_FEATURE_F64,
     16 | 32,     16,  64, 128 * KIB, xe_hpc_matrix, 128, 32,  0},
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
        if (row->m == m && row->n == n && row->k == k && strcmp(row->input, input) == 0)
            return row;
    return NULL;
}
