// Which of the chip's matrix instructions can do a contraction: those that take its operands as
// they are, or else those for the narrowest type that holds both, scaled, without rounding.
#include "passes/tensor/lower/lowering.h"

static KgType operand_type(const Value *contraction, unsigned side) {
    return contraction->sides[side]->node->type;
}

// Integers wrap, so any type that is wide enough gives the same low bits.
KgType kg_tensor_sum_type(const Value *contraction) {
    KgType result = contraction->node->type;
    if (!kg_is_float(result))
        return kg_type_bits(result) == 64 ? result : KG_I32;
    bool wide = result == KG_F64 || operand_type(contraction, 0) == KG_F64 ||
                operand_type(contraction, 1) == KG_F64;
    return wide ? KG_F64 : KG_F32;
}

static bool takes_types(const KgMatrixInstruction *row, KgType a, KgType b) {
    return strcmp(row->input, kg_type_name(a)) == 0 &&
           strcmp(row->b_input ? row->b_input : row->input, kg_type_name(b)) == 0;
}

static bool is_any_narrow(KgType type) {
    return type == KG_F8E4M3 || type == KG_F8E5M2 || kg_byte_group(type) > 1;
}

bool kg_tensor_takes_as_they_are(const KgMatrixInstruction *row, const Value *contraction) {
    KgType a = operand_type(contraction, 0), b = operand_type(contraction, 1);
    if (takes_scales(row))
        return is_any_narrow(a) && is_any_narrow(b) &&
               (!has_block_scales(contraction) || scale_block(contraction) % NATIVE_BLOCK == 0);
    return !has_block_scales(contraction) && takes_types(row, a, b);
}

// A scale changes only the exponent, for which f16 has too little room.
static bool holds(KgType wide, const Value *contraction, unsigned side) {
    KgType type = operand_type(contraction, side);
    if (wide == KG_F16 && (contraction->scales[side] || type == KG_E8M0))
        return false;
    return type == wide || kg_is_storage(type) || (wide == KG_F32 && kg_is_float(type));
}

// KG_NO_TYPE if the chip takes the operands as they are, or no float holds them.
static KgType find_wide_type(const KgChip *chip, const Value *contraction) {
    static const KgType types[] = {KG_BF16, KG_F16, KG_F32};
    for (const KgMatrixInstruction *row = chip->matrix_instructions; row->mnemonic; row++)
        if (kg_tensor_takes_as_they_are(row, contraction))
            return KG_NO_TYPE;
    for (size_t i = 0; i < KG_COUNT_OF(types); i++)
        if (holds(types[i], contraction, 0) && holds(types[i], contraction, 1))
            return types[i];
    return KG_NO_TYPE;
}

static bool is_better(const KgMatrixInstruction *row, const KgMatrixInstruction *best,
                      uint32_t depth) {
    if (!best)
        return true;
    return depth % best->k ? depth % row->k == 0 || row->k < best->k
                           : depth % row->k == 0 && row->k > best->k;
}

const KgMatrixInstruction *kg_tensor_instruction(const Lowering *lowering, const Value *contraction,
                                                 uint32_t rows, uint32_t depth) {
    const KgChip *chip = lowering->run->chip;
    const KgMatrixInstruction *best = NULL;
    if (kg_type_bits(kg_tensor_sum_type(contraction)) == 64)
        return NULL;
    KgType wide = find_wide_type(chip, contraction);
    for (const KgMatrixInstruction *row = chip->matrix_instructions; row->mnemonic; row++)
        if ((!rows || row->m == rows) && is_better(row, best, depth) &&
            (wide ? takes_types(row, wide, wide) : kg_tensor_takes_as_they_are(row, contraction)))
            best = row;
    return best;
}

uint32_t kg_tensor_deepen(const Lowering *lowering, const Value *contraction, uint32_t declared) {
    const KgMatrixInstruction *row = kg_tensor_instruction(lowering, contraction, 0, declared);
    return declared && row && row->k % declared == 0 ? row->k : declared;
}
