// Which of the optional instructions a chip has, with exactly the meaning that the IR gives them.
#include "ir/node.h"
#include "target/gfx/selector.h"

// Before gfx12, a signalling NaN wins a float's minimum or maximum.
static bool takes_atomic(const KgMachine *machine, const KgInstruction *model) {
    bool shared = model->flags & KG_ACCESS_SHARED;
    if (!kg_is_float(model->type) || model->variant > KG_COMBINE_MAX)
        return true;
    if (model->variant != KG_COMBINE_ADD)
        return chip_has(machine, KG_GFX_12) &&
               (model->type == KG_F32 || shared || chip_has(machine, KG_GFX_FULL_F64));
    if (model->type == KG_F32)
        return shared || chip_has(machine, KG_GFX_F32_ATOMIC);
    return chip_has(machine, KG_GFX_FULL_F64);
}

// A buffer load writes the zeros of a lane that is off. An asynchronous one cannot.
static bool takes_copy(const KgMachine *machine, const KgInstruction *model,
                       const KgValue *operands) {
    const KgChip *chip = machine->chip;
    if (kg_is_uniform(machine, operands[KG_ACCESS_DATA]))
        return model->variant >= 4 && kg_is_uniform(machine, operands[KG_ACCESS_BASE_LOW]) &&
               kg_is_uniform(machine, operands[KG_ACCESS_BASE_HIGH]) &&
               ((model->bytes == 4 && kg_chip_has(chip, KG_FEATURE_DIRECT_LDS)) ||
                (model->bytes == 16 && model->variant >= 16 &&
                 kg_chip_has(chip, KG_FEATURE_WIDE_DIRECT_LDS)));
    return kg_chip_has(chip, KG_FEATURE_ASYNC_LDS) && model->variant >= model->bytes &&
           (model->bytes == 4 || model->bytes == 8 || model->bytes == 16) &&
           kg_value_is(machine, operands[KG_ACCESS_PREDICATE], true);
}

static bool takes_transposed(const KgMachine *machine, const KgInstruction *model,
                             const KgValue *operands) {
    for (const KgTransposedRead *read = machine->chip->transposed_reads; read && read->bits; read++)
        if (read->bits == kg_type_bits(model->type) && read->columns == model->condition_count &&
            read->bits * read->rows == 8 * model->bytes && read->alignment <= model->variant)
            return kg_value_is(machine, operands[KG_ACCESS_PREDICATE], true);
    return false;
}

bool kg_gfx_takes(const KgMachine *machine, const KgInstruction *model, const KgValue *operands) {
    switch (model->opcode) {
    case KG_M_SWAP_LANES:
        return chip_has(machine, KG_GFX_LANE_SWAPS) && model->immediate >= 16 &&
               model->immediate < machine->wave;
    case KG_M_ATOMIC:
        return kg_type_bits(model->type) >= 32 && takes_atomic(machine, model);
    case KG_M_LOAD_TO_LDS:
        return takes_copy(machine, model, operands);
    case KG_M_LOAD_TRANSPOSED:
        return takes_transposed(machine, model, operands);
    case KG_M_TENSOR_LOAD:
        return kg_gfx_takes_tensor(machine, model, operands);
    default:
        return kg_gfx_narrow_opcode(machine, model) != NONE;
    }
}
