// The operands of a contraction and their scales, in the layouts that its product takes them in.
#include "passes/tensor/loops.h"
#include "passes/tensor/lower/contraction.h"
#include "passes/tensor/survey.h"

Layout kg_tensor_operand_layout(const Contraction *contraction, unsigned side) {
    const Value *operand = contraction->value->sides[side];
    uint32_t rank = operand->extents.count, places[MAX_RANK];
    kg_tensor_map_axes(contraction->value, side, places);
    Layout layout = {
        .axes = KG_NEW_ARRAY(contraction->lowering->arena, Axis, rank),
        .rank = rank,
        .of_operand = true,
        .staged = contraction->depth > 1 &&
                  (!operand->tiling || operand->tiling->macro_tile.staging != KG_STAGING_VGPR)};
    for (uint32_t axis = 0; axis < rank; axis++) {
        uint32_t place = places[axis];
        layout.axes[axis] =
            place < SUMMED ? contraction->result->axes[place] : contraction->summed[place - SUMMED];
    }
    return layout;
}

bool kg_tensor_holds_digit(Lowering *lowering, const Layout *layout, const Digit *digit) {
    for (const Axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        if (axis->index && lists(kg_walk_afresh(&lowering->walk, axis->index), digit->load))
            return true;
        for (uint32_t i = 1; i < axis->count; i++)
            if (axis->digits[i].load == digit->load)
                return true;
    }
    return false;
}

static bool is_ragged(const Contraction *contraction) {
    return !is_multiple(contraction->lowering, contraction->extent, contraction->depth);
}

// An axis's index as a `map` spells it, from the digit `first` on.
static KgExpr index_of(KgKernel *kernel, const Axis *axis, uint32_t first, KgType type) {
    if (axis->index)
        return axis->index;
    KgExpr index = kg_constant(kernel, type, 0);
    for (const Digit *digit = axis->digits + first; digit < axis->digits + axis->count; digit++)
        if (digit->load)
            index = kg_tensor_scale_add(kernel, index, digit->size, digit->load);
    return index;
}

// The index divided by a number: without its last digits, where they make up that number.
static Axis divide_axis(KgKernel *kernel, Axis axis, KgExpr extent, uint32_t divisor) {
    while (axis.count > 1 && divisor % axis.digits[axis.count - 1].size == 0)
        divisor /= axis.digits[--axis.count].size;
    if (divisor == 1)
        return axis;
    KgExpr index = index_of(kernel, &axis, 0, kg_type_of(kernel, as_unsigned(kernel, extent)));
    return (Axis){.count = 1, .index = with(kernel, KG_DIVIDE, index, divisor)};
}

// Returns the index's remainder by `size`, and leaves the quotient in the axis.
static KgExpr take_remainder(KgKernel *kernel, Axis *axis, KgExpr extent, uint32_t size) {
    uint32_t first = axis->count, span = 1;
    while (first > 1 && span % size)
        span *= axis->digits[--first].size;
    KgExpr index = span % size
                       ? index_of(kernel, axis, 0, kg_type_of(kernel, as_unsigned(kernel, extent)))
                       : index_of(kernel, axis, first, KG_U32);
    *axis = divide_axis(kernel, *axis, extent, size);
    if (size == 1)
        return number(kernel, 0);
    return span == size ? index
                        : kg_convert(kernel, KG_U32, with(kernel, KG_REMAINDER, index, size));
}

// The axes of rows and of blocks come to count tiles, and a last one the scales of a tile. Those of
// one lane are neighbours there. The last tile may hold anything past the end of the sum.
static void shuffle_axes(const Contraction *contraction, unsigned side, Layout *layout) {
    KgKernel *kernel = contraction->kernel;
    const Value *value = contraction->value;
    Shuffle shuffle = shuffle_of(value, side);
    uint32_t row_axis = kg_tensor_row_axis(value, side), width = SHUFFLED_WAVE / shuffle.groups;
    uint32_t steps = shuffle.blocks / shuffle.groups, jams = shuffle.rows / width;
    Axis *rows = &layout->axes[row_axis], *blocks = &layout->axes[block_axis(value, side)];
    KgExpr height = value->sides[side]->extents.items[row_axis];
    if (is_ragged(contraction)) {
        layout->axes[layout->rank + 1] = *blocks;
        layout->limit = kg_tensor_tile_count(kernel, contraction->lowering->symbolic,
                                             contraction->extent, scale_block(value));
    }
    KgExpr lane = take_remainder(kernel, rows, height, width);
    KgExpr jam = take_remainder(kernel, rows, height, jams);
    KgExpr place = take_remainder(kernel, blocks, contraction->extent, shuffle.groups);
    KgExpr step = take_remainder(kernel, blocks, contraction->extent, steps);
    place = kg_tensor_scale_add(kernel, place, width, lane);
    place = kg_tensor_scale_add(kernel, place, steps, step);
    place = kg_tensor_scale_add(kernel, place, jams, jam);
    layout->axes[layout->rank++] = (Axis){.count = 1, .index = place};
    layout->staged = false;
}

// The layout of the scales that an operand needs in this one, where `block` indices share a scale.
static Layout scale_layout(const Contraction *contraction, unsigned side, const Layout *operand,
                           uint32_t block) {
    Lowering *lowering = contraction->lowering;
    Layout layout = {.axes = KG_NEW_ARRAY(lowering->arena, Axis, operand->rank + 2),
                     .rank = operand->rank,
                     .of_operand = true,
                     .staged = operand->staged};
    memcpy(layout.axes, operand->axes, operand->rank * sizeof(Axis));
    Axis *blocks = &layout.axes[block_axis(contraction->value, side)];
    *blocks = divide_axis(contraction->kernel, *blocks, contraction->extent, block);
    if (shuffle_of(contraction->value, side).rows)
        shuffle_axes(contraction, side, &layout);
    layout.staged &= !blocks->index;
    return layout;
}

static KgExpr emit_tensor(const Contraction *contraction, Value *value, Layout *layout,
                          KgRegion *region) {
    Lowering *lowering = contraction->lowering;
    if (!layout->rank)
        return value->node->result;
    Values needed = kg_tensor_needed(lowering, &(Values){&value, 1, 1});
    kg_tensor_emit(lowering, layout, &needed, region);
    return lowering->failed ? contraction->sums
                            : kg_map_get(&layout->registers, value->node->result);
}

// Past the end of the sum, such a load gives zero bits. Any other scale might be a NaN there, which
// no zero in the operand would cancel.
static bool is_plain_load(const Value *value) {
    return kg_node_is(value->node, KG_LOADS) && !value->node->access.fill;
}

// Gives zero bits to the elements past the end of the sum, whose indices count `unit` each.
static void clear_padding(const Contraction *contraction, unsigned side, const Layout *layout,
                          uint32_t unit, KgExpr operand, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    if (!is_ragged(contraction) || contraction->lowering->failed)
        return;
    const Axis *axis =
        &layout->axes[kg_tensor_axis_at(contraction->value, side, SUMMED + contraction->tiled)];
    KgExpr extent = as_unsigned(kernel, contraction->extent);
    KgExpr within = kg_tensor_spell(kernel, axis->digits + 1, axis->count - 1);
    KgExpr index = kg_tensor_scale_add(
        kernel, kg_convert(kernel, kg_type_of(kernel, extent), axis->digits[0].value),
        contraction->depth, kg_tensor_scale_add(kernel, within, unit, number(kernel, 0)));
    KgExpr element = own_element(kernel, layout, operand);
    kg_tensor_assign(&contraction->builder, unroll_elements(&contraction->builder, layout, region),
                     element,
                     kg_make(kernel, KG_SELECT, kg_binary(kernel, KG_LESS, index, extent), element,
                             kg_constant(kernel, kg_type_of(kernel, operand), 0)));
}

KgExpr kg_tensor_emit_scales(const Contraction *contraction, unsigned side, const Layout *layout,
                             KgRegion *region) {
    Layout own =
        scale_layout(contraction, side, layout, scale_block(contraction->value) / NATIVE_BLOCK);
    add_elements(contraction->lowering->arena, &own, layout->elements.items,
                 layout->elements.count);
    own.staged = false;
    KgExpr scales = emit_tensor(contraction, contraction->value->scales[side], &own, region);
    if (!is_plain_load(contraction->value->scales[side]))
        clear_padding(contraction, side, layout, NATIVE_BLOCK, scales, region);
    return scales;
}

// A scaled element has no more digits than a bf16, so its upper half will do without rounding.
static KgExpr scale_element(KgKernel *kernel, KgType type, KgExpr element, KgExpr scale) {
    KgType wide = type == KG_F64 ? KG_F64 : KG_F32;
    KgExpr product = kg_binary(kernel, KG_MULTIPLY, kg_convert(kernel, wide, element),
                               kg_convert(kernel, wide, scale));
    if (type != KG_BF16)
        return product;
    KgExpr upper = with(kernel, KG_SHIFT_RIGHT, kg_bitcast(kernel, KG_U32, product), 16);
    return kg_bitcast(kernel, KG_BF16, kg_convert(kernel, KG_U16, upper));
}

static KgExpr make_wide(const Contraction *contraction, unsigned side, KgExpr operand) {
    KgKernel *kernel = contraction->kernel;
    const KgSymbol *symbol = kg_symbol(kernel, operand);
    return kg_tensor_register(kernel, kg_fresh_name(kernel, symbol->name, "wide"),
                              contraction->inputs[side], symbol->count);
}

static KgExpr apply_scales(const Contraction *contraction, unsigned side, const Layout *layout,
                           KgExpr operand, KgRegion *region) {
    Lowering *lowering = contraction->lowering;
    KgKernel *kernel = contraction->kernel;
    const Builder *builder = &contraction->builder;
    Layout own = scale_layout(contraction, side, layout, scale_block(contraction->value));
    KG_FOR_EACH (const Digit, digit, &layout->elements)
        if (kg_tensor_holds_digit(lowering, &own, digit))
            add_elements(lowering->arena, &own, digit, 1);
    KgExpr scales = emit_tensor(contraction, contraction->value->scales[side], &own, region);
    KgExpr wide = make_wide(contraction, side, operand);
    kg_tensor_assign(
        builder, unroll_elements(builder, layout, region), own_element(kernel, layout, wide),
        scale_element(kernel, contraction->inputs[side], own_element(kernel, layout, operand),
                      own_element(kernel, &own, scales)));
    return wide;
}

KgExpr kg_tensor_emit_operand(const Contraction *contraction, unsigned side, Layout *layout,
                              KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    Value *value = contraction->value->sides[side];
    KgExpr operand = emit_tensor(contraction, value, layout, region);
    bool ends_in_zeros = is_plain_load(value) && value->node->type != KG_E8M0;
    if (contraction->value->scales[side] && !takes_scales(contraction->instruction)) {
        operand = apply_scales(contraction, side, layout, operand, region);
        ends_in_zeros &= is_plain_load(contraction->value->scales[side]);
    } else if (kg_type_of(kernel, operand) != contraction->inputs[side]) {
        KgExpr narrow = operand;
        operand = make_wide(contraction, side, narrow);
        kg_tensor_assign(&contraction->builder, region, operand,
                         kg_convert(kernel, contraction->inputs[side], narrow));
    }
    if (!ends_in_zeros)
        clear_padding(contraction, side, layout, 1, operand, region);
    return operand;
}
