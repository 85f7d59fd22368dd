// A contraction in a given layout: a loop for each summed axis, and in the innermost the operands,
// computed in the layout that the product takes them in.
#include "passes/tensor/loops.h"
#include "passes/tensor/lower/lowering.h"

enum {
    TILE_BYTES = 64, // the default depth of a tile
    MAX_MULTIPLY_ADD_DEPTH = 16,
    READ_BYTES = 16, // the widest read from LDS; it may feed several MFMAs
    DPAS_DWORDS = 8, // in a row of either operand
};

typedef struct Contraction {
    Lowering *lowering;
    KgKernel *kernel;
    Builder builder;
    const Value *value;
    const Layout *result;
    KgType input;
    KgExpr sums;
    uint32_t places[2][MAX_RANK];
    Axis *summed;
    uint32_t tiled, depth; // the summed axis that is cut into tiles, and their size
    KgExpr extent;         // of that axis
} Contraction;

static bool has_place(const Contraction *contraction, unsigned side, uint32_t place) {
    for (uint32_t axis = 0; axis < contraction->value->sides[side]->extents.count; axis++)
        if (contraction->places[side][axis] == place)
            return true;
    return false;
}

// The operand has the result's axes, as the result has them, until `place_axis` says otherwise.
static Layout operand_layout(const Contraction *contraction, unsigned side) {
    const Value *operand = contraction->value->sides[side];
    uint32_t rank = operand->extents.count;
    Layout layout = {
        .axes = KG_NEW_ARRAY(contraction->lowering->arena, Axis, rank),
        .rank = rank,
        .of_operand = true,
        .staged = contraction->depth > 1 &&
                  (!operand->tiling || operand->tiling->macro_tile.staging != KG_STAGING_VGPR)};
    for (uint32_t axis = 0; axis < rank; axis++) {
        uint32_t place = contraction->places[side][axis];
        layout.axes[axis] =
            place < SUMMED ? contraction->result->axes[place] : contraction->summed[place - SUMMED];
    }
    return layout;
}

static Axis *axis_of(const Contraction *contraction, unsigned side, Layout *layout,
                     uint32_t place) {
    uint32_t axis = 0;
    while (contraction->places[side][axis] != place)
        axis++;
    return &layout->axes[axis];
}

static KgRegion *unroll_elements(const Builder *builder, const Layout *layout, KgRegion *region) {
    KG_FOR_EACH (const Digit, digit, &layout->elements)
        region = kg_tensor_unroll(builder, region, digit->load);
    return region;
}

static KgExpr own_element(KgKernel *kernel, const Layout *layout, KgExpr whole) {
    return kg_tensor_slice(
        kernel, whole, kg_tensor_spell(kernel, layout->elements.items, layout->elements.count), 1);
}

// Past the end of the summed axis a plain load gives zeros; anything else must be made to.
static void clear_padding(const Contraction *contraction, unsigned side, Layout *layout,
                          KgExpr operand, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const KgNode *node = contraction->value->sides[side]->node;
    if (is_multiple(contraction->lowering, contraction->extent, contraction->depth) ||
        (kg_node_is(node, KG_LOADS) && !node->access.fill))
        return;
    const Axis *axis = axis_of(contraction, side, layout, SUMMED + contraction->tiled);
    KgExpr extent = as_unsigned(kernel, contraction->extent);
    KgExpr index = kg_tensor_scale_add(
        kernel, kg_convert(kernel, kg_type_of(kernel, extent), axis->digits[0].value),
        contraction->depth, kg_tensor_spell(kernel, axis->digits + 1, axis->count - 1));
    KgExpr element = own_element(kernel, layout, operand);
    kg_tensor_assign(&contraction->builder, unroll_elements(&contraction->builder, layout, region),
                     element,
                     kg_make(kernel, KG_SELECT, kg_binary(kernel, KG_LESS, index, extent), element,
                             kg_constant(kernel, contraction->input, 0)));
}

static KgExpr emit_operand(const Contraction *contraction, unsigned side, Layout *layout,
                           KgRegion *region) {
    Lowering *lowering = contraction->lowering;
    Value *operand = contraction->value->sides[side];
    if (!layout->rank)
        return operand->node->result;
    Values needed = kg_tensor_needed(lowering, &(Values){&operand, 1, 1});
    kg_tensor_emit(lowering, layout, &needed, region);
    if (lowering->failed)
        return contraction->sums;
    KgExpr result = kg_map_get(&layout->registers, operand->node->result);
    clear_padding(contraction, side, layout, result, region);
    return result;
}

static Digit step_digit(const Contraction *contraction, uint32_t depth) {
    return kg_tensor_digit(&contraction->builder, KG_DIM_UNROLL,
                           (DigitModel){"step", 0, contraction->depth / depth});
}

static bool holds_digit(const Layout *layout, const Digit *digit) {
    for (uint32_t axis = 0; axis < layout->rank; axis++)
        for (uint32_t i = 1; i < layout->axes[axis].count; i++)
            if (layout->axes[axis].digits[i].load == digit->load)
                return true;
    return false;
}

// Each work-item takes, at one summed index after another, what its own results need.
static void multiply_and_add(Contraction *contraction, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    KgType type = kg_type_of(kernel, contraction->sums);
    Digit step = step_digit(contraction, 1);
    if (step.load)
        set_digits(&contraction->summed[contraction->tiled], &step, 1);
    region = kg_tensor_unroll(&contraction->builder, region, step.load);
    KgExpr factors[2];
    for (unsigned side = 0; side < 2; side++) {
        Layout layout = operand_layout(contraction, side);
        KG_FOR_EACH (const Digit, digit, &contraction->result->elements)
            if (holds_digit(&layout, digit))
                add_elements(contraction->lowering->arena, &layout, digit, 1);
        KgExpr operand = emit_operand(contraction, side, &layout, region);
        factors[side] = kg_convert(kernel, type, own_element(kernel, &layout, operand));
    }
    KgExpr sum = own_element(kernel, contraction->result, contraction->sums);
    kg_tensor_assign(&contraction->builder,
                     unroll_elements(&contraction->builder, contraction->result, region), sum,
                     kg_is_float(type)
                         ? kg_make(kernel, KG_FMA, factors[0], factors[1], sum)
                         : kg_binary(kernel, KG_ADD, sum,
                                     kg_binary(kernel, KG_MULTIPLY, factors[0], factors[1])));
}

// The operand that brings the rows or the columns, with its digits along them and along the sum.
typedef struct Fragment {
    unsigned role;
    const Digit *across;
    uint32_t across_count;
    const Digit *along;
    uint32_t along_count;
    const Digit *elements;
    uint32_t element_count;
} Fragment;

static KgExpr emit_fragment(const Contraction *contraction, Fragment fragment, KgRegion *region) {
    uint32_t place = contraction->result->matrix->axes[fragment.role];
    unsigned side = has_place(contraction, 1, place);
    Layout layout = operand_layout(contraction, side);
    set_digits(axis_of(contraction, side, &layout, place), fragment.across, fragment.across_count);
    set_digits(axis_of(contraction, side, &layout, SUMMED + contraction->tiled), fragment.along,
               fragment.along_count);
    add_elements(contraction->lowering->arena, &layout, fragment.elements, fragment.element_count);
    return emit_operand(contraction, side, &layout, region);
}

static KgNode *emit_product(const Contraction *contraction, KgRegion *region, KgKind kind,
                            KgExpr sums) {
    KgNode *node = kg_tensor_append(&contraction->builder, region, kind);
    node->type = contraction->input;
    node->result = node->matrix.c = sums;
    return node;
}

// Both operands order the summed axis alike, so a lane may take more neighbours than one
// instruction does.
static void multiply_blocks(const Contraction *contraction, const KgMatrixInstruction *instruction,
                            KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const Builder *builder = &contraction->builder;
    const Matrix *matrix = contraction->result->matrix;
    uint32_t groups = matrix->lanes[ROWS].size, each = instruction->k / groups;
    uint32_t length = each * largest_divisor(contraction->depth / instruction->k,
                                             READ_BYTES / kg_type_bytes(contraction->input) / each);
    Digit step = step_digit(contraction, groups * length);
    Digit run = kg_tensor_digit(builder, KG_DIM_VGPR, (DigitModel){"deep", 0, length});
    region = kg_tensor_unroll(builder, region, step.load);
    KgExpr operands[2];
    for (unsigned role = ROWS; role <= COLUMNS; role++) {
        Fragment fragment = {
            role, LIST(Digit, matrix->waves[role], matrix->jams[role], matrix->lanes[COLUMNS]),
            LIST(Digit, step, matrix->lanes[ROWS], run), LIST(Digit, matrix->jams[role], run)};
        operands[role] = kg_tensor_slice(kernel, emit_fragment(contraction, fragment, region),
                                         kg_tensor_spell(kernel, &matrix->jams[role], 1), length);
    }
    region = kg_tensor_unroll(builder, region, matrix->jams[ROWS].load);
    region = kg_tensor_unroll(builder, region, matrix->jams[COLUMNS].load);
    KgNode *node = emit_product(contraction, region, KG_OP_MULTIPLY,
                                kg_tensor_slice(kernel, contraction->sums,
                                                kg_tensor_spell(kernel, matrix->jams, 2),
                                                matrix->block.size * matrix->run.size));
    node->matrix.a = operands[ROWS];
    node->matrix.b = operands[COLUMNS];
    if (kg_chip_has(contraction->lowering->run->chip, KG_FEATURE_WMMA))
        node->matrix.layout = KG_LAYOUT_WMMA;
    KG_PUSH(kernel->arena, &node->matrix.shape, instruction->m);
    KG_PUSH(kernel->arena, &node->matrix.shape, instruction->n);
    KG_PUSH(kernel->arena, &node->matrix.shape, groups * length);
}

// Registers are few, so only one pair of A's blocks is held at a time.
static void multiply_dpas(const Contraction *contraction, const KgMatrixInstruction *instruction,
                          KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const Builder *builder = &contraction->builder;
    const Matrix *matrix = contraction->result->matrix;
    uint32_t rows_a_grf = instruction->n / DPAS_DWORDS, packing = instruction->k / DPAS_DWORDS;
    Digit step = step_digit(contraction, instruction->k), lanes[2];
    Digit deep = kg_tensor_digit(builder, KG_DIM_VGPR, (DigitModel){"deep", 0, instruction->k});
    Digit pack = kg_tensor_digit(builder, KG_DIM_VGPR, (DigitModel){"pack", 0, packing});
    Digit row =
        kg_tensor_digit(builder, KG_DIM_VGPR, (DigitModel){"row", 0, instruction->m / rows_a_grf});
    kg_tensor_spread(builder, matrix->lanes[COLUMNS].load, KG_DIM_WAVE_TILE_INDEX,
                     (DigitModel[]){{"laneRow", 0, rows_a_grf}, {"laneDeep", 1, DPAS_DWORDS}},
                     lanes, 2);
    Fragment columns = {
        COLUMNS, LIST(Digit, matrix->waves[COLUMNS], matrix->jams[COLUMNS], matrix->lanes[COLUMNS]),
        LIST(Digit, step, deep), LIST(Digit, matrix->jams[COLUMNS], deep)};
    Fragment rows = {
        ROWS, LIST(Digit, matrix->waves[ROWS], matrix->jams[ROWS], matrix->block, row, lanes[0]),
        LIST(Digit, step, lanes[1], pack), LIST(Digit, matrix->block, row, pack)};
    region = kg_tensor_unroll(builder, region, step.load);
    KgExpr b = emit_fragment(contraction, columns, region);
    region = kg_tensor_unroll(builder, region, matrix->jams[ROWS].load);
    KgExpr a = emit_fragment(contraction, rows, region);
    region = kg_tensor_unroll(builder, region, matrix->jams[COLUMNS].load);
    for (uint32_t block = 0; block < matrix->block.size; block++) {
        KgExpr index = kg_tensor_scale_add(kernel, kg_tensor_spell(kernel, matrix->jams, 2),
                                           matrix->block.size, number(kernel, block));
        KgNode *node =
            emit_product(contraction, region, KG_OP_DPAS,
                         kg_tensor_slice(kernel, contraction->sums, index, instruction->m));
        node->matrix.a = kg_tensor_slice(kernel, a, number(kernel, block), row.size * packing);
        node->matrix.b = kg_tensor_slice(
            kernel, b, kg_tensor_spell(kernel, &matrix->jams[COLUMNS], 1), instruction->k);
        node->matrix.repeat = instruction->m;
    }
}

// The layout may have been chosen for another contraction.
static const KgMatrixInstruction *find_instruction(const Contraction *contraction) {
    const Matrix *matrix = contraction->result->matrix;
    if (!matrix || !contraction->extent || contraction->value->nesting > 1)
        return NULL;
    for (unsigned side = 0; side < 2; side++)
        if (has_place(contraction, side, matrix->axes[ROWS]) ==
            has_place(contraction, side, matrix->axes[COLUMNS]))
            return NULL;
    return kg_tensor_instruction(contraction->lowering, contraction->value, matrix->instruction->m);
}

static uint32_t choose_depth(const Contraction *contraction,
                             const KgMatrixInstruction *instruction) {
    // Contractions inside one another are not unrolled, or their copies would multiply.
    if (!contraction->extent || contraction->result->of_operand || contraction->value->nesting > 1)
        return 1;
    uint32_t depth = kg_tensor_tile_size(contraction->lowering, contraction->value,
                                         SUMMED + contraction->tiled, OPTION_TILE_K);
    uint32_t usual = TILE_BYTES / kg_type_bytes(contraction->input);
    return depth ? depth : instruction ? usual : (uint32_t)kg_min(usual, MAX_MULTIPLY_ADD_DEPTH);
}

static void check_lds(const Contraction *contraction) {
    const KgChip *chip = contraction->lowering->run->chip;
    uint64_t bytes = 0;
    for (unsigned role = ROWS; role <= COLUMNS; role++) {
        uint32_t place = contraction->result->matrix->axes[role];
        if (operand_layout(contraction, has_place(contraction, 1, place)).staged)
            bytes += (uint64_t)tile_size(&contraction->result->axes[place]) * contraction->depth *
                     kg_type_bytes(contraction->input);
    }
    if (bytes > chip->lds_size)
        kg_tensor_refuse(contraction->lowering, contraction->value->node,
                         "the tiles of the operands need %llu bytes of LDS, and %s has %u",
                         (unsigned long long)bytes, chip->name, chip->lds_size);
}

static KgRegion *open_loop(Contraction *contraction, uint32_t summed, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const Value *value = contraction->value;
    KgExpr extent = value->sides[0]->extents.items[value->node->contraction.a_dims.items[summed]];
    KgExpr trips = kg_tensor_tile_count(kernel, contraction->lowering->symbolic, extent,
                                        summed == contraction->tiled ? contraction->depth : 1);
    if (kg_type_of(kernel, trips) == KG_U64) {
        KgNode *check = kg_tensor_append(&contraction->builder, region, KG_OP_ASSERT);
        check->flow.condition = with(kernel, KG_LESS_EQUAL, trips, UINT32_MAX);
        check->flow.name = kg_intern_string(kernel->context, "the sum has under 2^32 tiles");
    }
    KgExpr counter =
        kg_tensor_dimension(&contraction->builder, KG_DIM_FOR_LOOP, (DigitModel){"k", 0, 0});
    contraction->summed[summed] = (Axis){{{counter, counter, counter, 0}}, 1};
    KgNode *loop = kg_tensor_loop(&contraction->builder, region,
                                  (Count){counter, number(kernel, 0), as_trips(kernel, trips)});
    loop->flow.name = kg_intern_string(kernel->context, "K");
    return &loop->flow.body;
}

static void emit_loops(Contraction *contraction, KgRegion *region) {
    uint32_t count = contraction->value->node->contraction.a_dims.count;
    const KgMatrixInstruction *instruction = find_instruction(contraction);
    contraction->depth = choose_depth(contraction, instruction);
    if (contraction->lowering->failed)
        return;
    for (uint32_t summed = 0; summed < count; summed++)
        if (summed != contraction->tiled)
            region = open_loop(contraction, summed, region);
    if (count)
        region = open_loop(contraction, contraction->tiled, region);
    if (!instruction || contraction->depth % instruction->k) {
        multiply_and_add(contraction, region);
        return;
    }
    check_lds(contraction);
    if (kg_chip_has(contraction->lowering->run->chip, KG_FEATURE_DPAS))
        multiply_dpas(contraction, instruction, region);
    else
        multiply_blocks(contraction, instruction, region);
}

void kg_tensor_contract(Lowering *lowering, Layout *layout, const Value *value, KgRegion *region) {
    KgKernel *kernel = lowering->kernel;
    const KgIds *summed = &value->node->contraction.a_dims;
    Contraction contraction = {.lowering = lowering,
                               .kernel = kernel,
                               .builder = builder_at(lowering, value),
                               .value = value,
                               .result = layout,
                               .input = value->sides[0]->node->type,
                               .summed = KG_NEW_ARRAY(lowering->arena, Axis, summed->count)};
    for (unsigned side = 0; side < 2; side++)
        kg_tensor_map_axes(value, side, contraction.places[side]);
    if (summed->count) {
        contraction.tiled =
            kg_tensor_pick_axis(lowering, value, SUMMED, SUMMED + summed->count) - SUMMED;
        contraction.extent = value->sides[0]->extents.items[summed->items[contraction.tiled]];
    }
    KgExpr result = contraction.sums = kg_tensor_define(lowering, layout, value);
    KgType type = kg_tensor_sum_type(kernel, value);
    if (type != value->node->type)
        contraction.sums = kg_tensor_register(kernel, kg_fresh_name(kernel, value->name, "sum"),
                                              type, element_count(layout));
    kg_tensor_assign(&contraction.builder, region, contraction.sums, kg_constant(kernel, type, 0));
    emit_loops(&contraction, kg_tensor_branch(&contraction.builder, region, value->guard));
    if (result != contraction.sums)
        kg_tensor_assign(&contraction.builder, region, result,
                         kg_convert(kernel, value->node->type, contraction.sums));
}
