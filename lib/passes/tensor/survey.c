#include "passes/tensor/survey.h"

#include "ir/evaluate.h"

unsigned kg_tensor_sides(const KgNode *node, KgNode sides[2]) {
    if (kg_is_transfer(node)) {
        KgSides both = kg_transfer_sides(node);
        sides[0] = both.load;
        sides[1] = both.store;
        return 2;
    }
    if (!is_access(node))
        return 0;
    memcpy(sides, node, kg_kinds[node->kind].size);
    return 1;
}

uint64_t kg_tensor_buffer(const KgKernel *kernel, const KgNode *access) {
    KgExpr root = kg_memory_root(kernel, access->access.memory);
    const KgNode *declaration = kg_declaration(kernel, root);
    return declaration->kind == KG_DECLARE_PARAMETER && declaration->parameter.may_alias ? 0 : root;
}

typedef struct Tally {
    const KgKernel *kernel;
    KgArena *arena;
    KgWalk *walk;
    KgMap *map;
} Tally;

// A scoped load says that someone else may write.
static void note_store(void *data, KgNode *node) {
    Tally *tally = data;
    KgNode sides[2];
    for (unsigned i = kg_tensor_sides(node, sides); i--;)
        if (kg_node_is(&sides[i], KG_STORES) || sides[i].access.scope)
            kg_map_put(tally->arena, tally->map, kg_tensor_buffer(tally->kernel, &sides[i]), 1);
}

KgMap kg_tensor_stored_buffers(const KgKernel *kernel, KgArena *arena) {
    KgMap stored = {0};
    kg_visit_nodes(&kernel->control, note_store, &(Tally){kernel, arena, NULL, &stored});
    return stored;
}

bool kg_tensor_loads_constant(const KgKernel *kernel, const KgMap *stored, const KgNode *node) {
    return kg_node_is(node, KG_ROUTED) && !kg_node_is(node, KG_STORES) && is_global(kernel, node) &&
           !kg_map_get(stored, kg_tensor_buffer(kernel, node)) &&
           kg_term(kernel, node->result).op == KG_SYMBOL &&
           kg_symbol(kernel, node->result)->register_class != KG_SGPR &&
           !kg_node_is(node, KG_SCALAR) && !kg_has(kernel, node->access.fill, KG_HAS_RUN_TIME);
}

void kg_tensor_visit_names(KgWalk *walk, const KgNode *node, NameVisitor *visit, void *data) {
    const KgKernel *kernel = walk->kernel;
    kg_walk_forget(walk);
    KG_FOR_EACH_FIELD (field, node) {
        KgIds roots = kg_field_exprs(node, field);
        KG_FOR_EACH (const KgExpr, root, &roots) {
            const KgIds *order = kg_walk(walk, *root);
            KG_FOR_EACH (const KgExpr, expr, order)
                if (kg_is_name(kernel, *expr) && kg_has(kernel, *expr, KG_HAS_RUN_TIME))
                    visit(data, node, *expr);
        }
    }
    if (node->result)
        visit(data, node, node->result);
}

static void count_name(void *data, const KgNode *node, KgExpr name) {
    (void)node;
    Tally *tally = data;
    KgExpr whole = kg_symbol(tally->kernel, name)->expr;
    kg_map_put(tally->arena, tally->map, whole, kg_map_get(tally->map, whole) + 1);
}

static void count_node(void *data, KgNode *node) {
    kg_tensor_visit_names(((Tally *)data)->walk, node, count_name, data);
}

void kg_tensor_count_names(KgWalk *walk, const KgRegion *operations, KgMap *counts) {
    kg_visit_nodes(operations, count_node, &(Tally){walk->kernel, walk->arena, walk, counts});
}

bool kg_tensor_contains(const KgKernel *kernel, const KgRegion *operations, NodeTest *test) {
    KG_FOR_EACH (KgNode *const, node, operations) {
        if (test(kernel, *node))
            return true;
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++)
            if (kg_tensor_contains(kernel, inner, test))
                return true;
    }
    return false;
}

bool kg_tensor_is_ordered(const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, node, region)
        if ((*node)->order)
            return true;
    return false;
}

uint32_t kg_tensor_size(KgKernel *kernel, KgExpr dimension) {
    uint64_t size;
    KgExpr expr = kg_dimension_size(kernel, dimension, kg_wave_size(kernel));
    bool known = (kg_type_of(kernel, expr) == KG_U32 && kg_is_constant(kernel, expr, &size)) ||
                 kg_known_size(kernel, expr, &size);
    return known && size <= UINT32_MAX ? (uint32_t)size : 0;
}

uint32_t kg_tensor_stride(KgKernel *kernel, KgExpr dimension) {
    uint64_t stride;
    bool known =
        kg_known_size(kernel, kg_declaration(kernel, dimension)->dimension.stride, &stride);
    return known && stride <= UINT32_MAX ? (uint32_t)stride : 0;
}

KgIds kg_tensor_given_by(KgNode *node) {
    if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
        return (KgIds){&node->group.dimension, 1, 1};
    return kg_node_is(node, KG_ROUTED) ? node->access.elements : (KgIds){0};
}
