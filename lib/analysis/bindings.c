#include "analysis/bindings.h"

#include "ir/evaluate.h"

KgExpr kg_bind(KgBindings *bindings, KgExpr dimension, KgExpr value) {
    uint32_t id = kg_symbol_id(bindings->kernel, dimension);
    KG_EXTEND(bindings->arena, &bindings->values, (size_t)id + 1);
    KgExpr outer = bindings->values.items[id];
    bindings->values.items[id] = value;
    return outer;
}

KgExpr kg_bind_coordinate(KgBindings *bindings, const KgNode *set_coordinate) {
    KgExpr dimension = set_coordinate->group.dimension;
    uint64_t bits;
    bool known = kg_bound_value(bindings, set_coordinate->group.value, &bits);
    return kg_bind(bindings, dimension,
                   known ? kg_constant(bindings->kernel, KG_U32, bits) : dimension);
}

KgExpr kg_binding(const KgBindings *bindings, KgExpr dimension) {
    uint32_t id = kg_symbol_id(bindings->kernel, dimension);
    if (id < bindings->values.count && bindings->values.items[id])
        return bindings->values.items[id];
    const KgNode *node = kg_declaration(bindings->kernel, dimension);
    return kg_node_is(node, KG_HARDWARE) || node->kind == KG_DIM_FOR_LOOP ? dimension : 0;
}

static bool bound_leaf(void *data, KgExpr leaf, uint64_t *bits) {
    const KgBindings *bindings = data;
    return kg_symbol(bindings->kernel, leaf)->kind == KG_DIMENSION &&
           kg_is_constant(bindings->kernel, kg_binding(bindings, leaf), bits);
}

bool kg_bound_value(KgBindings *bindings, KgExpr expr, uint64_t *bits) {
    return kg_evaluate(bindings->kernel, expr, bound_leaf, bindings, bits);
}

// Most parts end a constant behind their start, which need not be evaluated twice.
static bool find_end(KgBindings *bindings, KgTerm part, uint64_t first, uint64_t *end) {
    KgTerm sum = kg_term(bindings->kernel, part.operands[2]);
    if (sum.op != KG_ADD || sum.operands[0] != part.operands[1] ||
        !kg_is_constant(bindings->kernel, sum.operands[1], end))
        return kg_bound_value(bindings, part.operands[2], end);
    *end = kg_apply_term(bindings->kernel, sum, (uint64_t[3]){first, *end});
    return true;
}

bool kg_part_range(KgBindings *bindings, KgExpr name_or_part, uint32_t *begin, uint32_t *end) {
    KgTerm term = kg_term(bindings->kernel, name_or_part);
    *begin = 0;
    *end = kg_symbol(bindings->kernel, name_or_part)->count;
    if (term.op != KG_PART)
        return true;
    uint64_t first, limit = 0;
    if (!kg_bound_value(bindings, term.operands[1], &first) ||
        (term.operands[2] && !find_end(bindings, term, first, &limit)))
        return false;
    *begin = (uint32_t)kg_min(first, UINT32_MAX - 1);
    *end = term.operands[2] ? (uint32_t)kg_min(limit, UINT32_MAX) : *begin + 1;
    return true;
}

typedef struct PartSearch {
    const KgKernel *kernel;
    bool found;
} PartSearch;

static void search_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    PartSearch *search = data;
    search->found |= kg_has(search->kernel, *value, KG_HAS_MOVING_PART);
}

static void search_node(void *data, KgNode *node) {
    search_value(data, node, NULL, &node->result);
    kg_visit_values(node, search_value, data);
}

bool kg_has_moving_parts(const KgKernel *kernel, const KgRegion *region) {
    PartSearch search = {.kernel = kernel};
    kg_visit_nodes(region, search_node, &search);
    return search.found;
}
