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

static bool find_contraction_rank(Verifier *verifier, const KgNode *node, uint32_t *rank) {
    const KgKernel *kernel = verifier->kernel;
    KgType a_type = kg_type_of(kernel, node->contraction.a),
           b_type = kg_type_of(kernel, node->contraction.b);
    const KgIds *summed = &node->contraction.a_dims, *batch = &node->contraction.a_batch;
    uint32_t a, b;
    if (a_type != b_type || !(kg_types[a_type].family & KG_NUMBERS) || node->type == KG_BOOL ||
        kg_is_float(a_type) != kg_is_float(node->type))
        return kg_refuse(verifier, node,
                         "'tensor_contraction' cannot sum products of %s and %s in %s",
                         kg_type_name(a_type), kg_type_name(b_type), kg_type_name(node->type));
    if (summed->count != node->contraction.b_dims.count ||
        batch->count != node->contraction.b_batch.count)
        return kg_refuse(verifier, node, "the axes of A and B must be listed in pairs");
    if (!find_rank(verifier, node, node->contraction.a, &a) ||
        !find_rank(verifier, node, node->contraction.b, &b) ||
        !verify_axes(verifier, node, 'a', a, summed, batch) ||
        !verify_axes(verifier, node, 'b', b, &node->contraction.b_dims, &node->contraction.b_batch))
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
