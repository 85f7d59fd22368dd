// What strides and promises say about where a tensor's elements lie.
#include "ir/evaluate.h"
#include "passes/tensor/lower/lowering.h"

static KgExpr stride_of(KgKernel *kernel, const Value *access, uint32_t axis) {
    KgExpr dimension = access->axes.items[axis];
    return dimension == access->node->access.memory
               ? number(kernel, 1)
               : kg_declaration(kernel, dimension)->dimension.stride;
}

static bool is_one(KgKernel *kernel, KgExpr size) {
    uint64_t value = 0;
    return kg_known_size(kernel, size, &value) && value == 1;
}

bool kg_tensor_is_contiguous(const Lowering *lowering, const Value *value, uint32_t axis) {
    return value->source &&
           is_one(lowering->kernel, stride_of(lowering->kernel, value->source, axis));
}

// Another axis whose stride may be no multiple of the divisor, or 0.
static KgExpr find_odd_stride(const Lowering *lowering, const Value *access, uint32_t axis,
                              uint32_t divisor) {
    for (uint32_t other = 0; other < access->axes.count; other++)
        if (other != axis && !is_one(lowering->kernel, access->extents.items[other]) &&
            !is_multiple(lowering, stride_of(lowering->kernel, access, other), divisor))
            return access->axes.items[other];
    return 0;
}

bool kg_tensor_is_aligned(const Lowering *lowering, const Value *value, uint32_t axis) {
    if (!kg_tensor_is_contiguous(lowering, value, axis))
        return false;
    KgKernel *kernel = lowering->kernel;
    const KgNode *user = kg_declaration(kernel, value->source->node->access.memory);
    const KgNode *pointer = kg_declaration(kernel, kg_memory_root(kernel, user->result));
    uint32_t packing = kg_type_packing(user->type);
    return is_multiple(lowering, user->dimension.offset, packing) &&
           (packing == 1 || pointer->parameter.align >= 4) &&
           !find_odd_stride(lowering, value->source, axis, packing);
}

bool kg_tensor_moves_wide(const Lowering *lowering, const Value *value, uint32_t axis,
                          uint32_t length) {
    return kg_tensor_is_aligned(lowering, value, axis) &&
           is_multiple(lowering, value->extents.items[axis], length);
}

static void ask_for_promise(Lowering *lowering, const Value *store, const char *key,
                            KgExpr dimension) {
    uint32_t size = kg_byte_group(store->node->type);
    kg_tensor_refuse(lowering, store->node,
                     "a store of %s covers whole bytes, so the %s of '%s' must be a multiple of "
                     "%u; promise that with multiple_of(%u)",
                     kg_type_name(store->node->type), key,
                     kg_symbol_name(lowering->kernel, dimension), size, size);
}

ByteGroup kg_tensor_byte_group(Lowering *lowering, const Value *store) {
    KgKernel *kernel = lowering->kernel;
    KgExpr user = store->node->access.memory;
    ByteGroup group = {MAX_RANK, kg_byte_group(store->node->type)};
    if (group.size == 1)
        return group;
    for (uint32_t axis = 0; axis < store->axes.count; axis++)
        if (kg_tensor_is_contiguous(lowering, store, axis) &&
            (group.axis == MAX_RANK || !is_one(kernel, store->extents.items[axis])))
            group.axis = axis;
    KgExpr odd = find_odd_stride(lowering, store, group.axis, group.size);
    if (group.axis == MAX_RANK)
        kg_tensor_refuse(lowering, store->node,
                         "a store of %s covers whole bytes, so '%s' needs an axis with stride=1",
                         kg_type_name(store->node->type), kg_symbol_name(kernel, user));
    else if (!is_multiple(lowering, store->extents.items[group.axis], group.size))
        ask_for_promise(lowering, store, "size", store->axes.items[group.axis]);
    else if (odd)
        ask_for_promise(lowering, store, "stride", odd);
    else if (!is_multiple(lowering, kg_declaration(kernel, user)->dimension.offset, group.size))
        ask_for_promise(lowering, store, "offset", user);
    return group;
}
