// The tensor level. Ranks are checked here; extents are known only at launch.
#include "analysis/verify/verifier.h"

enum { MAX_RANK = 64 };

// The rank of a value: that of its tensors, or 0 if it has only scalars.
static bool find_rank(Verifier *verifier, const KgNode *node, KgExpr value, uint32_t *rank) {
    *rank = 0;
    const KgIds *order = kg_walk_afresh(&verifier->walk, value);
    KG_FOR_EACH (const KgExpr, expr, order) {
        uint32_t own = kg_map_get(&verifier->ranks, *expr);
        if (kg_term(verifier->kernel, *expr).op == KG_PART ||
            kg_term(verifier->kernel, *expr).op == KG_TO_SCALAR)
            return kg_refuse(verifier, node, "a tensor has neither parts nor lanes");
        if (own && *rank && own != *rank)
            return kg_refuse(verifier, node, "'%s' has rank %u, and another operand has rank %u",
                             name_of(verifier, *expr), own, *rank);
        *rank = own ? own : *rank;
    }
    return true;
}

static bool find_memory_rank(Verifier *verifier, const KgNode *node, uint32_t *rank) {
    const KgKernel *kernel = verifier->kernel;
    bool store = kg_node_is(node, KG_STORES);
    const char *name = name_of(verifier, node->access.memory), *edge = store ? "join" : "split";
    KgStep step = kg_step(&verifier->routes, node->access.memory, store);
    *rank = step.edge ? step.inputs->count : 1;
    if (node->access.elements.count || node->packed)
        return kg_refuse(verifier, node,
                         "'elements' and packed types need a kernel with a 'launch'");
    if (!step.edge)
        return kg_declaration(kernel, node->access.memory)->dimension.size ||
               kg_refuse(verifier, node,
                         "the tensor '%s' needs a size, or a '%s' that gives its axes", name, edge);
    if (step.rival || step.edge->kind != (store ? KG_EDGE_JOIN : KG_EDGE_SPLIT) || *rank > MAX_RANK)
        return kg_refuse(verifier, node,
                         "the axes of the tensor '%s', at most %d, must come from exactly one '%s'",
                         name, MAX_RANK, edge);
    KG_FOR_EACH (const KgExpr, axis, step.inputs)
        if (!kg_declaration(kernel, *axis)->dimension.size)
            return kg_refuse(verifier, node, "the axis '%s' of the tensor '%s' needs a size",
                             name_of(verifier, *axis), name);
    return true;
}

static bool verify_axes(Verifier *verifier, const KgNode *node, char side, uint32_t rank,
                        const KgIds *summed, const KgIds *batch) {
    uint64_t used = 0;
    for (uint32_t i = 0; i < summed->count + batch->count; i++) {
        uint32_t axis = i < summed->count ? summed->items[i] : batch->items[i - summed->count];
        if (axis >= rank || used >> axis & 1)
            return kg_refuse(
                verifier, node,
                "'%c_dims' and '%c_batch' must name different axes below the rank, which is %u",
                side, side, rank);
        used |= (uint64_t)1 << axis;
    }
    return true;
}

static bool verify_input_types(Verifier *verifier, const KgNode *node) {
    KgType a = kg_type_of(verifier->kernel, node->contraction.a);
    KgType b = kg_type_of(verifier->kernel, node->contraction.b);
    KgType named = node->contraction.scaling.b_type;
    bool mixes =
        kg_is_float(a) && kg_is_float(b) && (named || (kg_is_storage(a) && kg_is_storage(b)));
    if (named && named != b)
        return kg_refuse(verifier, node, "'b_type' is %s, and B holds %s", kg_type_name(named),
                         kg_type_name(b));
    if ((a != b && !mixes) || !(kg_types[a].family & (KG_NUMBERS | KG_STORAGE)) ||
        !(kg_types[node->type].family & KG_NUMBERS) || kg_is_float(a) != kg_is_float(node->type))
        return kg_refuse(verifier, node,
                         "'tensor_contraction' cannot sum products of %s and %s in %s",
                         kg_type_name(a), kg_type_name(b), kg_type_name(node->type));
    return true;
}

// [R, J, G]: the 64 lanes are G groups, and each lane has whole rows of G blocks.
static bool is_scale_tile(const KgIds *tile) {
    const uint32_t *sizes = tile->items;
    return tile->count == 3 && 64 % sizes[2] == 0 && sizes[0] % (64 / sizes[2]) == 0 &&
           sizes[1] % sizes[2] == 0;
}

static bool verify_scale(Verifier *verifier, const KgNode *node, char side, uint32_t operand_rank) {
    KgExpr scale = side == 'a' ? node->contraction.scaling.a : node->contraction.scaling.b;
    const KgIds *tile = side == 'a' ? &node->contraction.shuffled_a : &node->contraction.shuffled_b;
    uint32_t summed = node->contraction.a_dims.count, rank;
    KgType type = kg_type_of(verifier->kernel, scale);
    if (!find_rank(verifier, node, scale, &rank))
        return false;
    if (scale && (!kg_is_float(node->type) || (type != KG_E8M0 && (rank || type != KG_F32))))
        return kg_refuse(verifier, node,
                         "'scale_%c' scales floats, and is an e8m0 tensor, an e8m0 or an f32",
                         side);
    if (tile->count &&
        (!rank || !is_scale_tile(tile) || summed + node->contraction.a_batch.count == operand_rank))
        return kg_refuse(
            verifier, node,
            "'shuffled_%c' needs a scale tensor, an operand with a free axis, and [R, J, "
            "G] where G divides 64 and J, and 64 / G divides R",
            side);
    if (rank && !summed)
        return kg_refuse(verifier, node, "a scale tensor needs a summed axis to cut into blocks");
    uint32_t wanted = operand_rank + !!tile->count;
    return !rank || rank == wanted ||
           kg_refuse(verifier, node, "'scale_%c' must have rank %u, not %u", side, wanted, rank);
}

static bool find_contraction_rank(Verifier *verifier, const KgNode *node, uint32_t *rank) {
    const KgIds *summed = &node->contraction.a_dims, *batch = &node->contraction.a_batch;
    uint32_t a, b;
    if (!verify_input_types(verifier, node))
        return false;
    if (summed->count != node->contraction.b_dims.count ||
        batch->count != node->contraction.b_batch.count)
        return kg_refuse(verifier, node, "the axes of A and B must be listed in pairs");
    if (!find_rank(verifier, node, node->contraction.a, &a) ||
        !find_rank(verifier, node, node->contraction.b, &b) ||
        !verify_axes(verifier, node, 'a', a, summed, batch) ||
        !verify_axes(verifier, node, 'b', b, &node->contraction.b_dims,
                     &node->contraction.b_batch) ||
        !verify_scale(verifier, node, 'a', a) || !verify_scale(verifier, node, 'b', b))
        return false;
    *rank = a + b - 2 * summed->count - batch->count;
    return *rank <= MAX_RANK || kg_refuse(verifier, node, "a tensor has at most %d axes", MAX_RANK);
}

static bool verify_scalar(Verifier *verifier, const KgNode *node, const char *what, KgExpr value) {
    uint32_t rank;
    return find_rank(verifier, node, value, &rank) &&
           (!rank || kg_refuse(verifier, node, "the %s must be a scalar, not a tensor", what));
}

static bool define_tensor(Verifier *verifier, const KgNode *node, uint32_t rank) {
    const KgSymbol *symbol = kg_symbol(verifier->kernel, node->result);
    uint32_t earlier = kg_map_get(&verifier->ranks, node->result);
    uint32_t tiled = is_kind(verifier, node->result, KG_DIM_MACRO_TILE)
                         ? symbol->node->macro_tile.sizes.count
                         : 0;
    if (symbol->count != 1 || symbol->expr != node->result)
        return kg_refuse(verifier, node, "a tensor has neither a count nor parts");
    if (rank && (earlier ? earlier : tiled) && rank != (earlier ? earlier : tiled))
        return kg_refuse(verifier, node, "'%s' has rank %u, and this gives rank %u",
                         name_of(verifier, node->result), earlier ? earlier : tiled, rank);
    if (rank)
        kg_map_put(verifier->arena, &verifier->ranks, node->result, rank);
    return true;
}

bool kg_verify_tensor(Verifier *verifier, const KgNode *node) {
    uint32_t rank = 0, stored = 0;
    bool valid = true;
    if (node->kind == KG_OP_CONDITIONAL || node->kind == KG_OP_ASSERT)
        return verify_scalar(verifier, node, "condition", node->flow.condition);
    if (node->kind == KG_OP_ASSIGN)
        valid = find_rank(verifier, node, node->assign.value, &rank);
    else if (node->kind == KG_OP_TENSOR_CONTRACTION)
        valid = find_contraction_rank(verifier, node, &rank);
    else if (kg_node_is(node, KG_LOADS | KG_STORES))
        valid = find_memory_rank(verifier, node, &rank) &&
                verify_scalar(verifier, node, "fill", node->access.fill) &&
                find_rank(verifier, node, node->access.value, &stored);
    if (valid && stored && stored != rank)
        return kg_refuse(verifier, node, "the value has rank %u, and '%s' has rank %u", stored,
                         name_of(verifier, node->access.memory), rank);
    return valid && (!node->result || define_tensor(verifier, node, rank));
}
