// tensor_contraction. Both operands are first copied so that the summed axes come last, which makes
// every element of the result the dot product of two rows.
#include "interp/tensor.h"
#include "launch/spans.h"

typedef struct Side {
    Odometer axes; // the batch axes, the free ones, then the summed ones
    uint32_t first_free, first_summed;
} Side;

static Side order_axes(const Tensor *tensor, const KgIds *batch, const KgIds *summed) {
    uint64_t strides[KG_MAX_RANK], paired = 0, stride = 1;
    for (uint32_t axis = tensor->rank; axis--; stride *= tensor->extents[axis])
        strides[axis] = stride;
    Side side = {.first_free = batch->count, .first_summed = tensor->rank - summed->count};
    KG_FOR_EACH (const uint32_t, axis, summed)
        paired |= (uint64_t)1 << *axis;
    KG_FOR_EACH (const uint32_t, axis, batch) {
        paired |= (uint64_t)1 << *axis;
        add_axis(&side.axes, tensor->extents[*axis], strides[*axis]);
    }
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        if (!(paired >> axis & 1))
            add_axis(&side.axes, tensor->extents[axis], strides[axis]);
    KG_FOR_EACH (const uint32_t, axis, summed)
        add_axis(&side.axes, tensor->extents[*axis], strides[*axis]);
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

// Floats become doubles, and integers get 64 bits.
static Tensor widen(TensorMachine *machine, const Tensor *tensor, Odometer axes) {
    KgType type = kg_type_of(machine->kernel, machine->node->contraction.a);
    Tensor wide = kg_interp_create_tensor(machine, axes.rank, axes.extents);
    for (uint64_t i = 0; i < wide.count; i++, advance(&axes)) {
        uint64_t bits = tensor->values[(uint64_t)axes.index];
        wide.values[i] = kg_is_float(type) ? kg_f64_bits(kg_float_value(type, bits))
                                           : (uint64_t)kg_integer_value(type, bits);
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

Tensor kg_interp_contract(TensorMachine *machine, const Tensor *a, const Tensor *b) {
    const KgNode *node = machine->node;
    check_pairs(machine, a, &node->contraction.a_batch, b, &node->contraction.b_batch);
    check_pairs(machine, a, &node->contraction.a_dims, b, &node->contraction.b_dims);
    Side left = order_axes(a, &node->contraction.a_batch, &node->contraction.a_dims);
    Side right = order_axes(b, &node->contraction.b_batch, &node->contraction.b_dims);
    Odometer shape = left.axes;
    shape.rank = left.first_summed;
    for (uint32_t axis = right.first_free; axis < right.first_summed; axis++)
        add_axis(&shape, right.axes.extents[axis], 0);

    Tensor result = kg_interp_create_tensor(machine, shape.rank, shape.extents);
    Tensor rows = widen(machine, a, left.axes), columns = widen(machine, b, right.axes);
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
