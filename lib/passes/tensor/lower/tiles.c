// What a contraction, its macro_tiles and the options say about which axes to cut, and how.
#include "passes/tensor/lower/lowering.h"

uint32_t kg_tensor_declared_size(Lowering *lowering, const Value *contraction, uint32_t place) {
    uint32_t size = size_in(contraction->tiling, place);
    for (unsigned side = 0; side < 2; side++) {
        const KgNode *tiling = contraction->sides[side]->tiling;
        uint32_t own = size_in(tiling, kg_tensor_axis_at(contraction, side, place));
        if (own && size && own != size)
            kg_tensor_refuse(lowering, tiling,
                             "this tile has %u elements on an axis where another tile of the same "
                             "contraction has %u",
                             own, size);
        size = own ? own : size;
    }
    return size;
}

uint32_t kg_tensor_tile_size(Lowering *lowering, const Value *contraction, uint32_t place,
                             unsigned option) {
    uint32_t declared = kg_tensor_declared_size(lowering, contraction, place),
             wanted = lowering->run->options[option];
    if (declared && wanted && declared != wanted)
        kg_report(lowering->kernel->context, KG_WARNING, contraction->node->location,
                  "%s=%u is not used, because a macro_tile says %u",
                  kg_lower_tensors_pass.options[option].name, wanted, declared);
    if (declared > kg_lower_tensors_pass.options[option].limit)
        kg_tensor_refuse(lowering, contraction->node, "a tile has at most %u elements on an axis",
                         kg_lower_tensors_pass.options[option].limit);
    return declared ? declared : wanted;
}

uint32_t kg_tensor_pick_axis(Lowering *lowering, const Value *contraction, uint32_t first,
                             uint32_t end) {
    uint64_t best = 0;
    uint32_t picked = first;
    for (uint32_t place = first; place < end; place++) {
        uint64_t score = (uint64_t)kg_tensor_declared_size(lowering, contraction, place) * 4;
        for (unsigned side = 0; side < 2; side++) {
            uint32_t axis = kg_tensor_axis_at(contraction, side, place);
            score += axis < MAX_RANK &&
                     kg_tensor_is_contiguous(lowering, contraction->sides[side], axis);
        }
        picked = score >= best ? place : picked;
        best = kg_max(best, score);
    }
    return picked;
}

uint32_t kg_tensor_pick_depth_axis(Lowering *lowering, const Value *contraction) {
    uint32_t end = SUMMED + contraction->node->contraction.a_dims.count;
    return has_block_scales(contraction) ? end - 1
                                         : kg_tensor_pick_axis(lowering, contraction, SUMMED, end);
}

static Supply supply_of(Lowering *lowering, const Value *contraction, unsigned side) {
    const Value *operand = contraction->sides[side];
    const KgMatrixInstruction *row = kg_tensor_instruction(lowering, contraction, 0, 0);
    uint32_t deep =
        kg_tensor_axis_at(contraction, side, kg_tensor_pick_depth_axis(lowering, contraction));
    Supply supply = SUPPLY_NARROW;
    for (uint32_t axis = 0; operand->source == operand && axis < operand->axes.count; axis++)
        if (supply != SUPPLY_READY &&
            kg_tensor_moves_wide(lowering, operand, axis,
                                 elements_in(WIDE_BYTES, operand->node->type)))
            supply = axis == deep && row && kg_tensor_takes_as_they_are(row, contraction)
                         ? SUPPLY_READY
                         : SUPPLY_WIDE;
    return supply;
}

Supply kg_tensor_supply(Lowering *lowering, const Value *contraction) {
    return (Supply)kg_min(supply_of(lowering, contraction, 0), supply_of(lowering, contraction, 1));
}
