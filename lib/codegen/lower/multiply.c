// `multiply`. The lanes form groups, each with a share of every row of A and column of B. A sum may
// go in any order, so the same elements of both shares make a shallower product, and zeros make a
// deeper one: any K fits any instruction. Inputs that no instruction takes are widened exactly to a
// type that one does, and scaled there. If there is none, the lanes do the arithmetic themselves.
#include "codegen/lower/lowering.h"

// The elements of a lane that an instruction's one scale covers, and the code of a scale of one.
enum { SCALED_SHARE = 32, UNIT_SCALE = 127 };

// The deepest product of bytes whose every sum an f32 holds exactly.
enum { EXACT_DEPTH = (1 << 24) / (255 * 255) };

typedef struct Factor {
    KgType type;
    KgValue *dwords;
    bool split;             // it holds the two halves of K one after the other
    const KgScalar *scales; // or NULL
    uint32_t block;         // the elements that share a scale
} Factor;

typedef struct Product {
    Lowering *lowering;
    const KgNode *node;
    uint32_t size, groups; // M, and how many groups of that many lanes there are
    uint32_t share;        // the elements of a factor in each lane
    Factor factors[2];
    KgValue *sums;
    uint32_t sum_count;
} Product;

static bool takes_any_narrow(const KgMatrixInstruction *row) {
    return strcmp(row->input, KG_ANY_NARROW) == 0;
}

static bool is_any_narrow(KgType type) {
    return type == KG_F8E4M3 || type == KG_F8E5M2 || kg_type_bits(type) < 8;
}

static bool row_takes(const KgMatrixInstruction *row, KgType a, KgType b) {
    if (takes_any_narrow(row))
        return is_any_narrow(a) && is_any_narrow(b);
    return strcmp(row->input, kg_type_name(a)) == 0 &&
           strcmp(row->b_input ? row->b_input : row->input, kg_type_name(b)) == 0;
}

// The quickest instruction, and of those the one that wastes least.
static const KgMatrixInstruction *choose_row(const Product *product, KgType a, KgType b,
                                             bool scaled) {
    const KgMatrixInstruction *best = NULL;
    uint64_t least = UINT64_MAX, depth = product->share * product->groups;
    for (const KgMatrixInstruction *row = product->lowering->machine->chip->matrix_instructions;
         row->mnemonic; row++) {
        if (row->m != product->size || !row_takes(row, a, b) || (scaled && !takes_any_narrow(row)))
            continue;
        uint64_t count = (depth + row->k - 1) / row->k,
                 cost = count * kg_max(row->passes, 1) << 32 | count * row->k << 16 | count;
        if (cost < least) {
            least = cost;
            best = row;
        }
    }
    return best;
}

static bool has_scales(const Product *product) {
    return product->factors[0].scales || product->factors[1].scales;
}

// Whether each factor has at most one scale, for the whole wave.
static bool has_single_scales(const Product *product) {
    for (const Factor *factor = product->factors; factor < product->factors + 2; factor++)
        if (factor->scales && (factor->block < product->share ||
                               !kg_is_uniform(product->lowering->machine, factor->scales->low)))
            return false;
    return true;
}

static bool has_one_scale_a_slice(const Product *product) {
    for (const Factor *factor = product->factors; factor < product->factors + 2; factor++)
        if (factor->block < product->share && factor->block % SCALED_SHARE)
            return false;
    return true;
}

static KgValue lane_in_group(const Product *product, KgValue group, KgValue index) {
    KgEmitter *emitter = &product->lowering->emitter;
    return kg_emit_binary(emitter, KG_M_ADD,
                          kg_emit_with(emitter, KG_M_MULTIPLY, group, product->size), index);
}

static KgValue own_group(const Product *product) {
    return kg_emit_with(&product->lowering->emitter, KG_M_SHIFT_RIGHT,
                        kg_lower_entry(product->lowering, KG_M_LANE_ID, 0),
                        kg_trailing_zeros(product->size));
}

static KgValue own_index(const Product *product) {
    return kg_emit_with(&product->lowering->emitter, KG_M_AND,
                        kg_lower_entry(product->lowering, KG_M_LANE_ID, 0), product->size - 1);
}

// Moves `count` bytes a lane into the split order, or out of it. Half h of group j holds piece
// 2j + h of K, or if split, piece j + h * groups.
static KgValue *reorder(const Product *product, const KgValue *dwords, uint32_t count, bool split) {
    Lowering *lowering = product->lowering;
    KgEmitter *emitter = &lowering->emitter;
    uint32_t length = 4 * count, groups = product->groups; // in bits, of a half
    KgValue *result = kg_lower_new_dwords(lowering, KG_U8, count), group = own_group(product);
    kg_lower_emulated(lowering, "%s needs an operand's k in another order",
                      lowering->machine->chip->name);
    for (uint32_t half = 0; half < 2; half++) {
        KgValue piece =
            kg_emit_with(emitter, KG_M_ADD, kg_emit_with(emitter, KG_M_SHIFT_LEFT, group, !split),
                         split ? half * groups : half);
        KgValue source = split ? kg_emit_with(emitter, KG_M_SHIFT_RIGHT, piece, 1)
                               : kg_emit_with(emitter, KG_M_AND, piece, groups - 1);
        KgValue lane = lane_in_group(product, source, own_index(product));
        KgValue in_first = kg_emit_compare(
            emitter, KG_EQUAL, KG_U32, kg_emit_with(emitter, KG_M_AND, piece, split ? 1 : groups),
            kg_dword(lowering->machine, 0));
        for (uint32_t done = 0; done < length; done += 32) {
            uint32_t width = (uint32_t)kg_min(length - done, 32);
            KgValue both[2] = {0};
            for (uint32_t i = 0; i < 2; i++) {
                kg_lower_copy_bits(lowering, &both[i], 0, dwords, i * length + done, width);
                both[i] = kg_emit_binary(emitter, KG_M_SHUFFLE, both[i], lane);
            }
            KgValue chosen = kg_emit_select(emitter, in_first, both[0], both[1]);
            kg_lower_copy_bits(lowering, result, half * length + done, &chosen, 0, width);
        }
    }
    return result;
}

static void join_halves(Product *product) {
    for (Factor *factor = product->factors; factor < product->factors + 2; factor++) {
        if (factor->split)
            factor->dwords = reorder(product, factor->dwords, product->share, false);
        factor->split = false;
    }
}

// Whether it matters which k an element has, and not only that A and B agree on it.
static bool order_matters(const Product *product) {
    return !has_single_scales(product) || product->factors[0].split != product->factors[1].split;
}

static KgScalar scale_as_f32(Lowering *lowering, KgScalar scale) {
    return kg_expand_convert(&lowering->emitter, KG_F32, KG_E8M0, scale);
}

static KgScalar widened_element(Lowering *lowering, const Factor *factor, uint32_t index,
                                KgType wide) {
    KgEmitter *emitter = &lowering->emitter;
    KgScalar value = kg_lower_element_at(lowering, factor->type, factor->dwords,
                                         index * kg_type_bits(factor->type));
    value = kg_expand_convert(emitter, wide == KG_BF16 ? KG_F32 : wide, factor->type, value);
    if (factor->scales)
        value = kg_expand_binary(emitter, KG_MULTIPLY, KG_F32, value,
                                 scale_as_f32(lowering, factor->scales[index / factor->block]));
    if (wide == KG_BF16) // the low half is zero
        value.low = kg_emit_extract(emitter, wide, value.low, 2);
    return value;
}

// `length` elements from `first` on, in the type that the instruction takes; past the end, zeros.
static KgValue *slice(const Product *product, const Factor *factor, KgType type, bool widens,
                      uint32_t first, uint32_t length) {
    Lowering *lowering = product->lowering;
    KgValue *dwords = kg_lower_new_dwords(lowering, type, length);
    uint32_t count = (uint32_t)kg_min(length, product->share - first), bits = kg_type_bits(type);
    for (uint32_t i = count * bits / 32; i < kg_dwords_of(type, length); i++)
        dwords[i] = kg_dword(lowering->machine, 0);
    if (!widens)
        kg_lower_copy_bits(lowering, dwords, 0, factor->dwords, first * bits, count * bits);
    for (uint32_t i = 0; widens && i < count; i++)
        kg_lower_put_element(lowering, type, dwords, i,
                             widened_element(lowering, factor, first + i, type));
    return dwords;
}

static void append(Lowering *lowering, const KgValue *dwords, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        KG_PUSH(lowering->arena, &lowering->dwords, dwords[i]);
}

// The instruction picks a scale's byte out of its dword.
static void append_scales(const Product *product, uint32_t first, KgInstruction *model) {
    Lowering *lowering = product->lowering;
    model->flags = KG_MATRIX_SCALED;
    for (int side = 0; side < 2; side++) {
        const Factor *factor = &product->factors[side];
        KgValue scale = factor->scales ? factor->scales[first / factor->block].low
                                       : kg_dword(lowering->machine, UNIT_SCALE);
        const KgInstruction *extract = kg_defined_by(lowering->machine, scale, KG_M_EXTRACT);
        model->flags |= extract ? extract->immediate << 2 * side : 0;
        append(lowering, extract ? kg_operands(extract) : &scale, 1);
    }
}

// Whether the instruction needs the slices of 8-bit factors put into the split order.
static bool prepare_order(Product *product, const KgMatrixInstruction *row) {
    const Factor *a = &product->factors[0], *b = &product->factors[1];
    bool splits[] = {takes_any_narrow(row) && kg_type_bits(a->type) == 8,
                     takes_any_narrow(row) && kg_type_bits(b->type) == 8};
    bool as_it_is = product->share * product->groups == row->k && a->split == splits[0] &&
                    b->split == splits[1];
    if (as_it_is || (splits[0] == splits[1] && !order_matters(product)))
        return false;
    join_halves(product);
    return takes_any_narrow(row);
}

// With a `wide` type, the factors are widened to it and scaled on the way.
static void use_row(Product *product, const KgMatrixInstruction *row, KgType wide) {
    Lowering *lowering = product->lowering;
    const KgChip *chip = lowering->machine->chip;
    uint32_t length = row->k / product->groups;
    if (length != product->share)
        kg_lower_emulated(lowering, "%s has K=%u for these inputs, not %u", chip->name, row->k,
                          product->share * product->groups);
    bool splits = prepare_order(product, row);
    KgType types[] = {wide ? wide : product->factors[0].type,
                      wide ? wide : product->factors[1].type};
    KgInstruction model = {.opcode = KG_M_MFMA,
                           .type = types[0],
                           .variant = types[1],
                           .bytes = (uint16_t)kg_dwords_of(types[0], length),
                           .immediate = (uint32_t)(row - chip->matrix_instructions),
                           .result_count = product->sum_count};
    for (uint32_t first = 0; first < product->share && kg_lower_has_room(lowering);
         first += length) {
        lowering->dwords.count = 0;
        for (int side = 0; side < 2; side++) {
            const Factor *factor = &product->factors[side];
            bool widens = wide && (factor->type != wide || factor->scales);
            KgValue *dwords = slice(product, factor, types[side], widens, first, length);
            if (splits && kg_type_bits(factor->type) == 8)
                dwords = reorder(product, dwords, length, true);
            append(lowering, dwords, kg_dwords_of(types[side], length));
        }
        append(lowering, product->sums, product->sum_count);
        if (!wide && has_scales(product))
            append_scales(product, first, &model);
        model.operand_count = lowering->dwords.count;
        kg_emit(&lowering->emitter, &model, lowering->dwords.items, product->sums);
    }
}

// The row of D that element `index` of this lane is in.
static KgValue row_of_sum(const Product *product, uint32_t index) {
    KgEmitter *emitter = &product->lowering->emitter;
    uint32_t run = product->node->matrix.layout == KG_LAYOUT_WMMA ? 8 : 4;
    return kg_emit_with(emitter, KG_M_ADD,
                        kg_emit_with(emitter, KG_M_MULTIPLY, own_group(product), run),
                        index / run * run * product->groups + index % run);
}

static KgScalar from_lane(KgEmitter *emitter, KgScalar value, KgValue lane) {
    return (KgScalar){kg_emit_binary(emitter, KG_M_SHUFFLE, value.low, lane),
                      value.high ? kg_emit_binary(emitter, KG_M_SHUFFLE, value.high, lane) : 0};
}

static void multiply_in_lanes(Product *product) {
    Lowering *lowering = product->lowering;
    KgEmitter *emitter = &lowering->emitter;
    KgType type = kg_result_type(product->node);
    if (order_matters(product))
        join_halves(product);
    for (uint32_t k = 0; k < product->share * product->groups && kg_lower_has_room(lowering); k++) {
        KgValue group = kg_dword(lowering->machine, k % product->groups);
        KgScalar a = widened_element(lowering, &product->factors[0], k / product->groups, type),
                 b = widened_element(lowering, &product->factors[1], k / product->groups, type);
        b = from_lane(emitter, b, lane_in_group(product, group, own_index(product)));
        for (uint32_t i = 0; i < product->sum_count; i++) {
            KgValue lane = lane_in_group(product, group, row_of_sum(product, i));
            KgScalar operands[] = {
                from_lane(emitter, a, lane), b,
                kg_lower_element_at(lowering, type, product->sums, i * kg_type_bits(type))};
            kg_lower_put_element(lowering, type, product->sums, i,
                                 kg_expand(emitter, KG_FMA, type, type, operands));
        }
    }
}

// Starts the sums from zero, and returns C to be added afterwards.
static const KgValue *set_addend_aside(Product *product) {
    const KgValue *addend = product->sums;
    product->sums = KG_NEW_ARRAY(product->lowering->arena, KgValue, product->sum_count);
    for (uint32_t i = 0; i < product->sum_count; i++)
        product->sums[i] = kg_dword(product->lowering->machine, 0);
    return addend;
}

static void multiply_bytes_as_floats(Product *product, const KgMatrixInstruction *row) {
    KgEmitter *emitter = &product->lowering->emitter;
    const KgValue *addend = set_addend_aside(product);
    use_row(product, row, KG_BF16);
    for (uint32_t i = 0; i < product->sum_count; i++) {
        KgScalar sum =
            kg_expand_convert(emitter, KG_I32, KG_F32, (KgScalar){.low = product->sums[i]});
        product->sums[i] = kg_emit_binary(emitter, KG_M_ADD, sum.low, addend[i]);
    }
}

// Shares two scales' exponents out evenly, so that a step by one of them leaves the range of f32
// only if their product would.
static void balance(Lowering *lowering, KgScalar scales[2]) {
    KgEmitter *emitter = &lowering->emitter;
    KgValue a = kg_emit_extract(emitter, KG_U8, scales[0].low, 0),
            b = kg_emit_extract(emitter, KG_U8, scales[1].low, 0),
            sum = kg_emit_binary(emitter, KG_M_ADD, a, b),
            nan = kg_dword(lowering->machine, UINT8_MAX);
    KgValue is_nan = kg_emit_compare(emitter, KG_EQUAL, KG_U32,
                                     kg_emit_typed(emitter, KG_M_MAX, KG_U32, a, b), nan);
    scales[0].low = kg_emit_with(emitter, KG_M_SHIFT_RIGHT, sum, 1);
    scales[1].low = kg_emit_select(emitter, is_nan, nan,
                                   kg_emit_binary(emitter, KG_M_SUBTRACT, sum, scales[0].low));
}

// Single scales can apply to the sums instead.
static void scale_afterwards(Product *product, const KgMatrixInstruction *row) {
    Lowering *lowering = product->lowering;
    KgScalar scales[2] = {{0}};
    uint32_t count = 0;
    for (Factor *factor = product->factors; factor < product->factors + 2; factor++) {
        if (factor->scales)
            scales[count++] = *factor->scales;
        factor->scales = NULL;
    }
    if (count == 2)
        balance(lowering, scales);
    const KgValue *addend = set_addend_aside(product);
    use_row(product, row, KG_NO_TYPE);
    for (uint32_t i = 0; i < product->sum_count; i++) {
        KgScalar operands[] = {
            {.low = product->sums[i]}, scale_as_f32(lowering, scales[0]), {.low = addend[i]}};
        if (count == 2)
            operands[0] = kg_expand_binary(&lowering->emitter, KG_MULTIPLY, KG_F32, operands[0],
                                           scale_as_f32(lowering, scales[1]));
        product->sums[i] = kg_expand(&lowering->emitter, KG_FMA, KG_F32, KG_F32, operands).low;
    }
}

static bool holds_exactly(KgType wide, const Factor *factor) {
    if (wide == KG_F16)
        return !factor->scales && factor->type != KG_E8M0 &&
               (factor->type == wide || kg_is_storage(factor->type));
    return factor->type == wide || kg_type_bits(factor->type) <= (wide == KG_F32 ? 16 : 8);
}

// Whether unscaled products, and their sums, are far inside the range of f32.
static bool has_short_exponent(KgType type) {
    return type != KG_F32 && type != KG_BF16;
}

static void emulate(Product *product) {
    // bf16 is first because f16 has some values of the storage types only as subnormals.
    static const KgType wide_types[] = {KG_BF16, KG_F16, KG_F32};
    const Factor *a = &product->factors[0], *b = &product->factors[1];
    const KgMatrixInstruction *row = choose_row(product, a->type, b->type, false);
    if (row && has_single_scales(product) && has_short_exponent(a->type)) {
        scale_afterwards(product, row);
        return;
    }
    bool integers = kg_is_integer(a->type);
    for (const KgType *wide = wide_types; wide < wide_types + KG_COUNT_OF(wide_types); wide++) {
        row = choose_row(product, *wide, *wide, false);
        if (!row || !holds_exactly(*wide, a) || !holds_exactly(*wide, b) ||
            (integers && (*wide != KG_BF16 || product->share * product->groups > EXACT_DEPTH)))
            continue;
        if (integers)
            multiply_bytes_as_floats(product, row);
        else
            use_row(product, row, *wide);
        return;
    }
    multiply_in_lanes(product);
}

static Factor lower_factor(const Product *product, KgExpr operand, KgType type, KgExpr scale) {
    Lowering *lowering = product->lowering;
    const KgNode *node = product->node;
    Factor factor = {.type = type,
                     .dwords = kg_lower_dwords(lowering, operand, product->share, false),
                     .split =
                         node->matrix.layout == KG_LAYOUT_MFMA_SPLIT && kg_type_bits(type) == 8,
                     .block = product->share};
    if (scale) {
        uint32_t count = kg_element_count(lowering->kernel, scale);
        factor.block /= count;
        factor.scales = kg_lower_own_elements(lowering, scale, count);
    }
    return factor;
}

void kg_lower_multiply(Lowering *lowering, const KgNode *node) {
    const KgChip *chip = lowering->machine->chip;
    bool wmma = node->matrix.layout == KG_LAYOUT_WMMA;
    if (!kg_chip_has(chip, wmma ? KG_FEATURE_WMMA : KG_FEATURE_MFMA)) {
        kg_lower_refuse(lowering, "%s has no matrix instruction with the %s layout", chip->name,
                        wmma ? "wmma" : "mfma");
        return;
    }
    const uint32_t *shape = node->matrix.shape.items;
    uint32_t groups = lowering->machine->wave / shape[0];
    Product product = {.lowering = lowering,
                       .node = node,
                       .size = shape[0],
                       .groups = groups,
                       .share = shape[2] / groups,
                       .sum_count = shape[1] / groups};
    KgType a = node->type, b = kg_b_type(node);
    product.factors[0] = lower_factor(&product, node->matrix.a, a, node->matrix.scaling.a);
    product.factors[1] = lower_factor(&product, node->matrix.b, b, node->matrix.scaling.b);
    product.sums = kg_lower_dwords(lowering, node->matrix.c, product.sum_count, false);
    const KgMatrixInstruction *row = choose_row(&product, a, b, has_scales(&product));
    if (row && has_one_scale_a_slice(&product)) {
        use_row(&product, row, KG_NO_TYPE);
    } else {
        kg_lower_emulated(lowering, "%s has no matrix instruction for %s by %s%s", chip->name,
                          kg_type_name(a), kg_type_name(b),
                          has_scales(&product) ? " with these scales" : "");
        emulate(&product);
    }
    kg_lower_write_dwords(lowering, node->result, product.sums, false);
}
