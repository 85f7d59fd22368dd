// tensor_contraction. Both operands are first copied so that the summed axes come last, which makes
// every element of the result the dot product of two rows.
#include "interp/tensor.h"
#include "launch/spans.h"

typedef struct Side {
    Odometer axes; // the batch axes, the free ones, then the summed ones
    uint32_t first_free, first_summed;
    uint32_t sources[KG_MAX_RANK]; // which of the operand's each of those is
} Side;

static void take_axis(Side *side, const Tensor *tensor, const uint64_t *strides, uint32_t axis) {
    side->sources[side->axes.rank] = axis;
    add_axis(&side->axes, tensor->extents[axis], strides[axis]);
}

static Side order_axes(const Tensor *tensor, const KgIds *batch, const KgIds *summed) {
    uint64_t strides[KG_MAX_RANK], paired = 0, stride = 1;
    for (uint32_t axis = tensor->rank; axis--; stride *= tensor->extents[axis])
        strides[axis] = stride;
    Side side = {.first_free = batch->count, .first_summed = tensor->rank - summed->count};
    KG_FOR_EACH (const uint32_t, axis, summed)
        paired |= (uint64_t)1 << *axis;
    KG_FOR_EACH (const uint32_t, axis, batch) {
        paired |= (uint64_t)1 << *axis;
        take_axis(&side, tensor, strides, *axis);
    }
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        if (!(paired >> axis & 1))
            take_axis(&side, tensor, strides, axis);
    KG_FOR_EACH (const uint32_t, axis, summed)
        take_axis(&side, tensor, strides, *axis);
    return side;
}

static uint64_t extent_of(const Side *side, uint32_t first, uint32_t end) {
    uint64_t product = 1;
    while (first < end)
        product = kg_index_step(product, side->axes.extents[first++], 0);
    return product;
}

static void check_pairs(TensorMachine *machine, const Tensor *a, const KgIds *a_axes,
                        const Tensor *b, const KgIds *b_axes) {
    for (uint32_t i = 0; i < a_axes->count; i++) {
        uint32_t left = a_axes->items[i], right = b_axes->items[i];
        if (left >= a->rank || right >= b->rank)
            kg_interp_tensor_fault(machine, "an operand is a scalar here, and has no axes to pair");
        if (a->extents[left] != b->extents[right])
            kg_interp_tensor_fault(machine,
                                   "axis %u of A has %" PRIu64 " elements, and axis %u of B, which "
                                   "is paired with it, has %" PRIu64,
                                   left, a->extents[left], right, b->extents[right]);
    }
}

// How a scale tensor is cut: `tile` is [R, J, G] if it is pre-shuffled.
typedef struct Blocks {
    uint64_t size;
    const KgIds *tile;
} Blocks;

// Turns numbers for the side's axes into those for its scale's. `round_up` is for extents.
static void find_blocks(const Side *side, Blocks blocks, const uint64_t *numbers, bool round_up,
                        uint64_t *found) {
    uint32_t rank = side->axes.rank;
    for (uint32_t i = 0; i < rank; i++) {
        uint64_t size = i + 1 == rank ? blocks.size : 1;
        if (blocks.tile->count && (i + 1 == rank || i + 1 == side->first_summed))
            size *= blocks.tile->items[i + 1 == rank];
        found[side->sources[i]] = numbers[i] / size + (round_up && numbers[i] % size);
    }
}

static void check_scale(TensorMachine *machine, const Tensor *scale, const Side *side,
                        Blocks blocks) {
    uint64_t extents[KG_MAX_RANK + 1];
    uint32_t rank = side->axes.rank;
    find_blocks(side, blocks, side->axes.extents, true, extents);
    if (blocks.tile->count)
        extents[rank++] = (uint64_t)blocks.tile->items[0] * blocks.tile->items[1];
    if (scale->rank != rank || memcmp(scale->extents, extents, rank * sizeof *extents) != 0)
        kg_interp_tensor_fault(machine, "a scale has the shape %s, and its operand needs %s",
                               kg_interp_tuple_text(machine, scale->rank, scale->extents),
                               kg_interp_tuple_text(machine, rank, extents));
}

// The order in which a wave of 64 wants a tile's scales, lane by lane.
static uint64_t shuffled_place(const uint32_t tile[3], uint64_t row, uint64_t block) {
    uint64_t groups = tile[2], width = 64 / groups, each = (uint64_t)tile[0] * tile[1] / 64;
    row %= tile[0];
    block %= tile[1];
    return (block % groups * width + row % width) * each + block / groups * (tile[0] / width) +
           row / width;
}

static double find_scale(const Factor *factor, const Side *side, Blocks blocks) {
    const Tensor *scale = &factor->scale;
    const uint64_t *position = side->axes.position;
    uint64_t found[KG_MAX_RANK + 1], index = 0;
    if (!scale->values)
        return 1;
    find_blocks(side, blocks, position, false, found);
    if (blocks.tile->count)
        found[side->axes.rank] =
            shuffled_place(blocks.tile->items, position[side->first_summed - 1],
                           position[side->axes.rank - 1] / blocks.size);
    for (uint32_t axis = 0; axis < scale->rank; axis++)
        index = index * scale->extents[axis] + found[axis];
    return kg_float_value(factor->scale_type, scale->values[index]);
}

// Floats become doubles, with their scales, and integers get 64 bits.
static Tensor widen(TensorMachine *machine, const Factor *factor, Side side, const KgIds *tile) {
    uint32_t size = machine->node->contraction.scaling.block;
    Blocks blocks = {size ? size : KG_DEFAULT_SCALE_BLOCK, factor->scale.rank ? tile : &(KgIds){0}};
    if (factor->scale.rank)
        check_scale(machine, &factor->scale, &side, blocks);
    Tensor wide = kg_interp_create_tensor(machine, side.axes.rank, side.axes.extents);
    for (uint64_t i = 0; i < wide.count; i++, advance(&side.axes)) {
        uint64_t bits = factor->values.values[(uint64_t)side.axes.index];
        wide.values[i] = kg_is_float(factor->type)
                             ? kg_f64_bits(kg_float_value(factor->type, bits) *
                                           find_scale(factor, &side, blocks))
                             : (uint64_t)kg_integer_value(factor->type, bits);
    }
    return wide;
}

static uint64_t dot_product(KgType type, const uint64_t *a, const uint64_t *b, uint64_t depth) {
    if (kg_is_float(type)) {
        double sum = 0;
        for (uint64_t k = 0; k < depth; k++)
            sum += kg_f64_value(a[k]) * kg_f64_value(b[k]);
        return kg_float_bits(type, sum);
    }
    uint64_t sum = 0;
    for (uint64_t k = 0; k < depth; k++)
        sum += a[k] * b[k];
    return sum & kg_type_mask(type);
}

Tensor kg_interp_contract(TensorMachine *machine, const Factor *first, const Factor *second) {
    const KgNode *node = machine->node;
    const Tensor *a = &first->values, *b = &second->values;
    check_pairs(machine, a, &node->contraction.a_batch, b, &node->contraction.b_batch);
    check_pairs(machine, a, &node->contraction.a_dims, b, &node->contraction.b_dims);
    Side left = order_axes(a, &node->contraction.a_batch, &node->contraction.a_dims);
    Side right = order_axes(b, &node->contraction.b_batch, &node->contraction.b_dims);
    Odometer shape = left.axes;
    shape.rank = left.first_summed;
    for (uint32_t axis = right.first_free; axis < right.first_summed; axis++)
        add_axis(&shape, right.axes.extents[axis], 0);

    Tensor result = kg_interp_create_tensor(machine, shape.rank, shape.extents);
    Tensor rows = widen(machine, first, left, &node->contraction.shuffled_a);
    Tensor columns = widen(machine, second, right, &node->contraction.shuffled_b);
    uint64_t height = extent_of(&left, left.first_free, left.first_summed);
    uint64_t width = extent_of(&right, right.first_free, right.first_summed);
    uint64_t depth = extent_of(&left, left.first_summed, left.axes.rank);
    for (uint64_t i = 0; i < result.count; i++) {
        uint64_t row = i / width, column = row / height * width + i % width;
        result.values[i] = dot_product(node->type, rows.values + row * depth,
                                       columns.values + column * depth, depth);
    }
    kg_interp_release_tensor(machine, &rows);
    kg_interp_release_tensor(machine, &columns);
    return result;
}
