// A contraction in a given layout: a loop for each summed axis, and in the innermost the operands,
// computed in the layout that the product takes them in.
#include "passes/tensor/lower/contraction.h"

#include "passes/tensor/loops.h"

enum {
    TILE_BYTES = 64,       // the usual depth of a tile
    MUCH_LDS = 128 * 1024, // a chip with more has room for twice that
    MAX_MULTIPLY_ADD_DEPTH = 16,
    MAX_NARROW_DEPTH = 64,
    MAX_SHUFFLED_DEPTH = 256,
};

// The layout may have been chosen for another contraction.
static const KgMatrixInstruction *find_instruction(const Contraction *contraction, uint32_t depth) {
    const Matrix *matrix = contraction->result->matrix;
    if (!matrix || !contraction->extent || contraction->value->nesting > 1)
        return NULL;
    for (unsigned side = 0; side < 2; side++)
        if (has_place(contraction, side, matrix->axes[ROWS]) ==
            has_place(contraction, side, matrix->axes[COLUMNS]))
            return NULL;
    const KgMatrixInstruction *row = kg_tensor_instruction(
        contraction->lowering, contraction->value, matrix->instruction->m, depth);
    return row && depth % row->k == 0 ? row : NULL;
}

// 0 if it is left open.
static uint32_t given_depth(const Contraction *contraction) {
    Lowering *lowering = contraction->lowering;
    const Value *value = contraction->value;
    // Contractions inside one another are not unrolled, or their copies would multiply.
    if (!contraction->extent || contraction->result->of_operand || value->nesting > 1)
        return 1;
    uint32_t place = SUMMED + contraction->tiled;
    uint32_t depth = kg_tensor_tile_size(lowering, value, place, OPTION_TILE_K);
    return contraction->result->matrix && kg_tensor_declared_size(lowering, value, place)
               ? kg_tensor_deepen(lowering, value, depth)
               : depth;
}

static uint32_t depth_in(uint32_t bytes, const KgType types[2]) {
    return (uint32_t)kg_min(elements_in(bytes, types[0]), elements_in(bytes, types[1]));
}

static uint32_t usual_depth(const Contraction *contraction) {
    const KgMatrixInstruction *instruction = contraction->instruction;
    KgType stored[] = {stored_type(contraction, 0), stored_type(contraction, 1)};
    if (!instruction)
        return (uint32_t)kg_min(depth_in(TILE_BYTES, stored), MAX_MULTIPLY_ADD_DEPTH);
    Supply supply = kg_tensor_supply(contraction->lowering, contraction->value);
    bool roomy = supply == SUPPLY_READY && contraction->lowering->run->chip->lds_size > MUCH_LDS;
    uint64_t depth = depth_in(TILE_BYTES << roomy, contraction->inputs);
    if (supply == SUPPLY_NARROW)
        return (uint32_t)kg_round_up(kg_min(depth, MAX_NARROW_DEPTH), instruction->k);
    // A whole tile of pre-shuffled scales gives each lane whole dwords.
    for (unsigned side = 0; side < 2 && takes_scales(instruction); side++) {
        uint64_t whole = (uint64_t)shuffle_of(contraction->value, side).blocks * NATIVE_BLOCK;
        depth = whole <= MAX_SHUFFLED_DEPTH ? kg_max(depth, whole) : depth;
    }
    return (uint32_t)kg_round_up(depth, instruction->k);
}

static void check_lds(const Contraction *contraction) {
    const KgChip *chip = contraction->lowering->run->chip;
    uint64_t bytes = 0;
    for (unsigned role = ROWS; role <= COLUMNS; role++) {
        unsigned side = side_of(contraction, role);
        uint64_t size =
            tile_size(&contraction->result->axes[contraction->result->matrix->axes[role]]);
        if (kg_tensor_operand_layout(contraction, side).staged)
            bytes += kg_bytes_of(stored_type(contraction, side), size * contraction->depth);
    }
    if (bytes > chip->lds_size)
        kg_tensor_refuse(contraction->lowering, contraction->value->node,
                         "the tiles of the operands need %llu bytes of LDS, and %s has %u",
                         (unsigned long long)bytes, chip->name, chip->lds_size);
}

static KgType input_type(const Contraction *contraction, unsigned side) {
    if (!contraction->instruction)
        return kg_tensor_sum_type(contraction->value);
    return kg_tensor_takes_as_they_are(contraction->instruction, contraction->value)
               ? stored_type(contraction, side)
               : kg_type_named(contraction->instruction->input, NULL);
}

static void choose_product(Contraction *contraction) {
    uint32_t depth = given_depth(contraction);
    const KgMatrixInstruction *instruction = find_instruction(contraction, depth);
    contraction->instruction = instruction;
    for (unsigned side = 0; side < 2; side++)
        contraction->inputs[side] = input_type(contraction, side);
    contraction->depth = depth ? depth : usual_depth(contraction);
    if (instruction)
        check_lds(contraction);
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
    contraction->summed[summed] = (Axis){.digits = {{counter, counter, counter, 0}}, .count = 1};
    KgNode *loop = kg_tensor_loop(&contraction->builder, region,
                                  (Count){counter, number(kernel, 0), as_trips(kernel, trips)});
    loop->flow.name = kg_intern_string(kernel->context, "K");
    return &loop->flow.body;
}

static void emit_loops(Contraction *contraction, KgRegion *region) {
    uint32_t count = contraction->value->node->contraction.a_dims.count;
    choose_product(contraction);
    if (contraction->lowering->failed)
        return;
    for (uint32_t summed = 0; summed < count; summed++)
        if (summed != contraction->tiled)
            region = open_loop(contraction, summed, region);
    if (count)
        region = open_loop(contraction, contraction->tiled, region);
    kg_tensor_multiply(contraction, region);
}

static KgExpr name_scale(const Contraction *contraction, KgExpr value, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    KgExpr result =
        kg_tensor_register(kernel, kg_fresh_name(kernel, contraction->value->name, "scale"),
                           kg_type_of(kernel, value), 1);
    kg_tensor_assign(&contraction->builder, region, result, value);
    return result;
}

// An empty sum is 0 even if its scale is a NaN.
static KgExpr read_single_scale(const Contraction *contraction, KgExpr scale, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const Value *value = contraction->value;
    KgType type = kg_type_of(kernel, contraction->sums);
    KgExpr has_terms = 0;
    KG_FOR_EACH (const uint32_t, axis, &value->node->contraction.a_dims)
        has_terms = both(kernel, has_terms,
                         with(kernel, KG_NOT_EQUAL, value->sides[0]->extents.items[*axis], 0));
    scale = kg_convert(kernel, type, scale);
    if (has_terms)
        scale = kg_make(kernel, KG_SELECT, has_terms, scale, kg_constant(kernel, type, 0));
    return name_scale(contraction, scale, region);
}

// Single scales multiply the finished sums. Two that pull opposite ways, one above 1 and one below,
// are multiplied first, or the sums might leave their range in between.
static void scale_sums(const Contraction *contraction, KgRegion *region) {
    KgKernel *kernel = contraction->kernel;
    const KgScaling *scaling = &contraction->value->node->contraction.scaling;
    if (!scaling->a && !scaling->b)
        return;
    KgType type = kg_type_of(kernel, contraction->sums);
    KgExpr sums = contraction->sums;
    KgExpr last = read_single_scale(contraction, scaling->b ? scaling->b : scaling->a, region);
    if (scaling->a && scaling->b) {
        KgExpr first = read_single_scale(contraction, scaling->a, region);
        KgExpr one = kg_constant(kernel, type, kg_float_bits(type, 1));
        KgExpr alike = kg_binary(kernel, KG_EQUAL,
                                 kg_binary(kernel, KG_LESS, kg_unary(kernel, KG_ABS, first), one),
                                 kg_binary(kernel, KG_LESS, kg_unary(kernel, KG_ABS, last), one));
        KgExpr early = kg_make(kernel, KG_SELECT, alike, first, one);
        KgExpr late =
            kg_make(kernel, KG_SELECT, alike, last, kg_binary(kernel, KG_MULTIPLY, first, last));
        sums = kg_binary(kernel, KG_MULTIPLY, sums, name_scale(contraction, early, region));
        last = name_scale(contraction, late, region);
    }
    // Adding 0 keeps a negative scale from making -0.0 of it.
    kg_tensor_assign(&contraction->builder, region, contraction->sums,
                     kg_make(kernel, KG_FMA, sums, last, kg_constant(kernel, type, 0)));
}

void kg_tensor_contract(Lowering *lowering, Layout *layout, const Value *value, KgRegion *region) {
    KgKernel *kernel = lowering->kernel;
    const KgIds *summed = &value->node->contraction.a_dims;
    Contraction contraction = {.lowering = lowering,
                               .kernel = kernel,
                               .builder = builder_at(lowering, value),
                               .value = value,
                               .result = layout,
                               .summed = KG_NEW_ARRAY(lowering->arena, Axis, summed->count)};
    if (summed->count) {
        contraction.tiled = kg_tensor_pick_depth_axis(lowering, value) - SUMMED;
        contraction.extent = value->sides[0]->extents.items[summed->items[contraction.tiled]];
    }
    KgExpr result = contraction.sums = kg_tensor_define(lowering, layout, value);
    KgType type = kg_tensor_sum_type(value);
    if (type != value->node->type)
        contraction.sums = kg_tensor_register(kernel, kg_fresh_name(kernel, value->name, "sum"),
                                              type, element_count(layout));
    kg_tensor_assign(&contraction.builder, region, contraction.sums, kg_constant(kernel, type, 0));
    emit_loops(&contraction, kg_tensor_branch(&contraction.builder, region, value->guard));
    scale_sums(&contraction, region);
    if (result != contraction.sums)
        kg_tensor_assign(&contraction.builder, region, result,
                         kg_convert(kernel, value->node->type, contraction.sums));
}
