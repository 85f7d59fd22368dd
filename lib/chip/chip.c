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

enum { CDNA = KG_FEATURE_MFMA | KG_FEATURE_F64, CDNA3 = CDNA | KG_FEATURE_FORWARDING_HAZARDS };
enum { KIB = 1024 };

const KgChip kg_chips[] = {
    {"gfx90a",  KG_FAMILY_GFX, CDNA,                        64, 64, 16,  64 * KIB, NULL},
    {"gfx942",  KG_FAMILY_GFX, CDNA3 | KG_FEATURE_BACK_END, 64, 64, 16,  64 * KIB, gfx942_matrix},
    {"gfx950",  KG_FAMILY_GFX, CDNA3,                       64, 64, 16, 160 * KIB, NULL},
    {"gfx1201", KG_FAMILY_GFX, KG_FEATURE_F64,              32, 32, 32,  64 * KIB, NULL},
    {"gfx1250", KG_FAMILY_GFX, KG_FEATURE_F64,              32, 32, 32, 320 * KIB, NULL},
    {"xe-hpg",  KG_FAMILY_XE,  KG_FEATURE_DPAS | KG_FEATURE_DPASW | KG_FEATURE_BACK_END,
                                                  8 | 16 | 32, 8, 128,  64 * KIB, NULL},
    {"xe-hpc",  KG_FAMILY_XE,  KG_FEATURE_DPAS | KG_FEATURE_F64,
                                                      16 | 32, 16, 64, 128 * KIB, NULL},
    {NULL, KG_FAMILY_GFX, 0, 0, 0, 0, 0, NULL},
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
