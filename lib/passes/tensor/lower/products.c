// The product of one tile of each operand: by multiply-adds, by `multiply` or by `dpas`.
#include "passes/tensor/lower/contraction.h"

enum { DPAS_DWORDS = 8 }; // in a row of either operand

static Digit step_digit(const Contraction *contraction, uint32_t depth) {
    return kg_tensor_digit(&contraction->builder, KG_DIM_UNROLL,
                           (DigitModel){"step", 0, contraction->depth / depth});
}

static Digit element_digit(const Contraction *contraction, const char *name, uint32_t size) {
    return kg_tensor_digit(&contraction->builder, KG_DIM_VGPR, (DigitModel){name, 0, size});
}

// Each work-item takes, at one summed index after another, what its own results need.
static void multiply_and_add(Contraction *contraction, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    Digit step = step_digit(contraction, 1);
    if (step.load)
        set_digits(&contraction->summed[contraction->tiled], &step, 1);
    region = kg_tensor_unroll(&contraction->builder, region, step.load);
    KgExpr factors[2];
    for (unsigned side = 0; side < 2; side++) {
        Layout layout = kg_tensor_operand_layout(contraction, side);
        KG_FOR_EACH (const Digit, digit, &contraction->result->elements)
            if (kg_tensor_holds_digit(contraction->lowering, &layout, digit))
                add_elements(contraction->lowering->arena, &layout, digit, 1);
        KgExpr operand = kg_tensor_emit_operand(contraction, side, &layout, region);
        factors[side] = own_element(kernel, &layout, operand);
    }
    KgExpr sum = own_element(kernel, contraction->result, contraction->sums);
    kg_tensor_assign(&contraction->builder,
                     unroll_elements(&contraction->builder, contraction->result, region), sum,
                     kg_is_float(kg_type_of(kernel, sum))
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

static Layout lay_out_fragment(const Contraction *contraction, Fragment fragment) {
    unsigned side = side_of(contraction, fragment.role);
    uint32_t place = contraction->result->matrix->axes[fragment.role];
    Layout layout = kg_tensor_operand_layout(contraction, side);
    set_digits(&layout.axes[kg_tensor_axis_at(contraction->value, side, place)], fragment.across,
               fragment.across_count);
    set_digits(
        &layout.axes[kg_tensor_axis_at(contraction->value, side, SUMMED + contraction->tiled)],
        fragment.along, fragment.along_count);
    add_elements(contraction->lowering->arena, &layout, fragment.elements, fragment.element_count);
    return layout;
}

static KgExpr emit_fragment(const Contraction *contraction, Fragment fragment, KgRegion *region) {
    Layout layout = lay_out_fragment(contraction, fragment);
    return kg_tensor_emit_operand(contraction, side_of(contraction, fragment.role), &layout,
                                  region);
}

static KgNode *emit_product(const Contraction *contraction, KgRegion *region, KgKind kind,
                            KgExpr sums) {
    KgNode *node = kg_tensor_append(&contraction->builder, region, kind);
    node->type = contraction->inputs[side_of(contraction, ROWS)];
    node->result = node->matrix.c = sums;
    return node;
}

// Whether the scales of a row are better loaded by one lane, as dwords, and then exchanged.
static bool exchanges_scales(const Contraction *contraction, unsigned side) {
    const Value *value = contraction->value;
    return scale_block(value) == NATIVE_BLOCK && !shuffle_of(value, side).rows &&
           kg_tensor_is_aligned(contraction->lowering, value->scales[side],
                                block_axis(value, side));
}

static KgExpr emit_exchange(const Contraction *contraction, KgExpr loaded, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    KgNode *node = kg_tensor_append(&contraction->builder, region, KG_OP_EXCHANGE);
    KgName name = kg_fresh_name(kernel, kg_symbol(kernel, loaded)->name, "spread");
    node->type = KG_E8M0;
    node->across.value = loaded;
    node->across.width = contraction->instruction->m;
    return node->result =
               kg_tensor_register(kernel, name, KG_E8M0, kg_symbol(kernel, loaded)->count);
}

// Loads the scales of a whole tile, and returns the one for the present step and jam. A group of
// lanes needs one block of each step. The scales of several jams come `together`, as neighbours,
// from an exchange or a pre-shuffled tile.
static KgExpr emit_scales(const Contraction *contraction, unsigned role, Digit step,
                          KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const Matrix *matrix = contraction->result->matrix;
    unsigned side = side_of(contraction, role);
    Shuffle shuffle = shuffle_of(contraction->value, side);
    Digit group = matrix->lanes[ROWS], jam = matrix->jams[role];
    bool exchanges = exchanges_scales(contraction, side);
    uint32_t together = exchanges                      ? group.size
                        : shuffle.groups == group.size ? shuffle.rows / contraction->instruction->m
                                                       : 1;
    together = jam.size % together ? 1 : together;
    Digit outer = element_digit(contraction, "scaleTile", jam.size / together);
    Digit inner = element_digit(contraction, exchanges ? "scaleBlock" : "scaleJam",
                                exchanges ? group.size : together);
    Digit row = !exchanges ? inner : together > 1 ? group : (Digit){.size = 1};
    Layout layout = lay_out_fragment(
        contraction,
        (Fragment){role, LIST(Digit, matrix->waves[role], outer, row, matrix->lanes[COLUMNS]),
                   LIST(Digit, step, exchanges ? inner : group), LIST(Digit, outer, step, inner)});
    KgExpr scales = kg_tensor_emit_scales(contraction, side, &layout, region);
    if (exchanges)
        scales = emit_exchange(contraction, scales, region);
    KgExpr index = kg_tensor_spell(kernel, &jam, 1), within = number(kernel, 0);
    if (together > 1) {
        within = with(kernel, KG_REMAINDER, index, together);
        index = outer.load ? with(kernel, KG_DIVIDE, index, together) : number(kernel, 0);
    }
    index = kg_tensor_scale_add(kernel, index, step.size, kg_tensor_spell(kernel, &step, 1));
    return kg_tensor_slice(kernel, scales, kg_tensor_scale_add(kernel, index, inner.size, within),
                           1);
}

// The elements of a lane for one `multiply`. Both operands order the summed axis alike, so one wide
// read may feed several instructions.
static uint32_t lane_depth(const Contraction *contraction) {
    const KgMatrixInstruction *instruction = contraction->instruction;
    uint32_t each = instruction->k / contraction->result->matrix->lanes[ROWS].size;
    uint32_t bytes = (uint32_t)kg_max(kg_unit_bytes(stored_type(contraction, 0)),
                                      kg_unit_bytes(stored_type(contraction, 1)));
    return each * largest_divisor(contraction->depth / instruction->k, WIDE_BYTES / bytes / each);
}

static KgLayout layout_of(const Contraction *contraction) {
    if (kg_chip_has(contraction->lowering->run->chip, KG_FEATURE_WMMA))
        return KG_LAYOUT_WMMA;
    return takes_scales(contraction->instruction) ? KG_LAYOUT_MFMA_SPLIT : KG_LAYOUT_MFMA;
}

// All jams of an operand for one step; returns the present one.
static KgExpr emit_jams(const Contraction *contraction, unsigned role, Digit step, Digit run,
                        KgRegion *region) {
    const Matrix *matrix = contraction->result->matrix;
    uint32_t length = run.size;
    Digit half = {.size = 1}, jam = matrix->jams[role];
    if (layout_of(contraction) == KG_LAYOUT_MFMA_SPLIT &&
        kg_type_bits(contraction->inputs[side_of(contraction, role)]) == 8) {
        half = element_digit(contraction, "half", 2);
        run = element_digit(contraction, "deep", length / 2);
    }
    Fragment fragment = {role, LIST(Digit, matrix->waves[role], jam, matrix->lanes[COLUMNS]),
                         LIST(Digit, step, half, matrix->lanes[ROWS], run),
                         LIST(Digit, jam, half, run)};
    return kg_tensor_slice(contraction->kernel, emit_fragment(contraction, fragment, region),
                           kg_tensor_spell(contraction->kernel, &jam, 1), length);
}

static void multiply_blocks(const Contraction *contraction, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const Builder *builder = &contraction->builder;
    const Matrix *matrix = contraction->result->matrix;
    uint32_t length = lane_depth(contraction), depth = matrix->lanes[ROWS].size * length;
    Digit step = step_digit(contraction, depth), run = element_digit(contraction, "deep", length);
    KgExpr scales[2] = {0}, operands[2];
    for (unsigned role = ROWS; role <= COLUMNS && takes_scales(contraction->instruction); role++)
        if (contraction->value->scales[side_of(contraction, role)])
            scales[role] = emit_scales(contraction, role, step, region);
    region = kg_tensor_unroll(builder, region, step.load);
    for (unsigned role = ROWS; role <= COLUMNS; role++)
        operands[role] = emit_jams(contraction, role, step, run, region);
    region = kg_tensor_unroll(builder, region, matrix->jams[ROWS].load);
    region = kg_tensor_unroll(builder, region, matrix->jams[COLUMNS].load);
    KgNode *node = emit_product(contraction, region, KG_OP_MULTIPLY,
                                kg_tensor_slice(kernel, contraction->sums,
                                                kg_tensor_spell(kernel, matrix->jams, 2),
                                                matrix->block.size * matrix->run.size));
    KgType b_type = contraction->inputs[side_of(contraction, COLUMNS)];
    node->matrix.a = operands[ROWS];
    node->matrix.b = operands[COLUMNS];
    node->matrix.layout = layout_of(contraction);
    node->matrix.scaling = (KgScaling){
        .a = scales[ROWS], .b = scales[COLUMNS], .b_type = b_type == node->type ? 0 : b_type};
    KG_PUSH(kernel->arena, &node->matrix.shape, contraction->instruction->m);
    KG_PUSH(kernel->arena, &node->matrix.shape, contraction->instruction->n);
    KG_PUSH(kernel->arena, &node->matrix.shape, depth);
}

// Registers are few, so only one pair of A's blocks is held at a time, unless one 2D block load
// brings two pairs.
static void multiply_dpas(const Contraction *contraction, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const Builder *builder = &contraction->builder;
    const KgMatrixInstruction *instruction = contraction->instruction;
    const Matrix *matrix = contraction->result->matrix;
    uint32_t rows_a_grf = instruction->n / DPAS_DWORDS, packing = instruction->k / DPAS_DWORDS;
    Digit step = step_digit(contraction, instruction->k), lanes[2];
    Digit deep = element_digit(contraction, "deep", instruction->k);
    Digit pack = element_digit(contraction, "pack", packing);
    Digit row = element_digit(contraction, "row", instruction->m / rows_a_grf);
    kg_tensor_spread(builder, matrix->lanes[COLUMNS].load, KG_DIM_WAVE_TILE_INDEX,
                     (DigitModel[]){{"laneRow", 0, rows_a_grf}, {"laneDeep", 1, DPAS_DWORDS}},
                     lanes, 2);
    bool together = kg_chip_has(contraction->lowering->run->chip, KG_FEATURE_BLOCK_2D) &&
                    matrix->jams[ROWS].size == 2 &&
                    kg_tensor_supply(contraction->lowering, contraction->value) == SUPPLY_READY;
    Digit held = together ? matrix->jams[ROWS] : (Digit){.size = 1};
    Fragment columns = {
        COLUMNS, LIST(Digit, matrix->waves[COLUMNS], matrix->jams[COLUMNS], matrix->lanes[COLUMNS]),
        LIST(Digit, step, deep), LIST(Digit, matrix->jams[COLUMNS], deep)};
    Fragment rows = {
        ROWS, LIST(Digit, matrix->waves[ROWS], matrix->jams[ROWS], matrix->block, row, lanes[0]),
        LIST(Digit, step, lanes[1], pack), LIST(Digit, held, matrix->block, row, pack)};
    region = kg_tensor_unroll(builder, region, step.load);
    KgExpr b = emit_fragment(contraction, columns, region);
    region = kg_tensor_unroll(builder, region, together ? 0 : matrix->jams[ROWS].load);
    KgExpr a = emit_fragment(contraction, rows, region);
    region = kg_tensor_unroll(builder, region, held.load);
    region = kg_tensor_unroll(builder, region, matrix->jams[COLUMNS].load);
    for (uint32_t block = 0; block < matrix->block.size; block++) {
        KgExpr index = kg_tensor_scale_add(kernel, kg_tensor_spell(kernel, matrix->jams, 2),
                                           matrix->block.size, number(kernel, block));
        KgNode *node =
            emit_product(contraction, region, KG_OP_DPAS,
                         kg_tensor_slice(kernel, contraction->sums, index, instruction->m));
        node->matrix.a =
            kg_tensor_slice(kernel, a,
                            kg_tensor_scale_add(kernel, kg_tensor_spell(kernel, &held, 1),
                                                matrix->block.size, number(kernel, block)),
                            row.size * packing);
        node->matrix.b = kg_tensor_slice(
            kernel, b, kg_tensor_spell(kernel, &matrix->jams[COLUMNS], 1), instruction->k);
        node->matrix.repeat = instruction->m;
    }
}

void kg_tensor_multiply(Contraction *contraction, KgRegion *region) {
    if (!contraction->instruction)
        multiply_and_add(contraction, region);
    else if (kg_chip_has(contraction->lowering->run->chip, KG_FEATURE_DPAS))
        multiply_dpas(contraction, region);
    else
        multiply_blocks(contraction, region);
}
