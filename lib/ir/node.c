#include "ir/evaluate.h"
#include "ir/kernel.h"

KgNode *kg_node_create(KgKernel *kernel, KgKind kind, KgLocation location) {
    KgNode *node = kg_allocate(kernel->arena, 1, kg_kinds[kind].size);
    node->kind = kind;
    node->id = kernel->node_count++;
    node->location = location;
    return node;
}

static void unshare_list(KgKernel *kernel, KgIds *list) {
    list->items = kg_copy(kernel->arena, list->items, list->count * sizeof *list->items);
    list->capacity = list->count;
}

static void unshare_region(KgKernel *kernel, KgRegion *region) {
    KgRegion original = *region;
    *region = (KgRegion){0};
    KG_RESERVE(kernel->arena, region, original.count);
    KG_FOR_EACH (KgNode *, node, &original)
        KG_PUSH(kernel->arena, region, kg_node_clone(kernel, *node));
}

KgNode *kg_node_clone(KgKernel *kernel, const KgNode *node) {
    KgNode *clone = kg_copy(kernel->arena, node, kg_kinds[node->kind].size);
    clone->id = kernel->node_count++;
    if (node->order) {
        clone->order = kg_copy(kernel->arena, node->order, sizeof *node->order);
        unshare_list(kernel, &clone->order->after);
    }
    if (kg_is_edge(node)) {
        unshare_list(kernel, &clone->edge.sources);
        unshare_list(kernel, &clone->edge.destinations);
    }
    KG_FOR_EACH_FIELD (field, node) {
        if (kg_field_is_list(field))
            unshare_list(kernel, kg_field_address(clone, field));
        else if (field->shape == KG_SHAPE_REGION)
            unshare_region(kernel, kg_field_address(clone, field));
    }
    return clone;
}

KgNode *kg_assign_create(KgKernel *kernel, KgExpr result, KgExpr value, KgLocation location) {
    KgNode *node = kg_node_create(kernel, KG_OP_ASSIGN, location);
    node->type = kg_type_of(kernel, result);
    node->result = result;
    node->assign.value = value;
    return node;
}

static KgOrder *order_of(KgKernel *kernel, KgNode *node) {
    if (!node->order)
        node->order = KG_NEW(kernel->arena, KgOrder);
    return node->order;
}

void kg_region_replace(KgKernel *kernel, KgRegion *rebuilt, KgNode *original,
                       KgNode *const *replacement, uint32_t count) {
    const KgOrder *order = original->order;
    uint32_t first = rebuilt->count;
    for (uint32_t i = 0; i < count; i++)
        KG_PUSH(kernel->arena, rebuilt, replacement[i]);
    if (!order)
        return;
    if (!count)
        KG_PUSH(kernel->arena, rebuilt, kg_node_create(kernel, KG_OP_NOP, original->location));
    original->order = NULL;
    if (order->has_after)
        *order_of(kernel, rebuilt->items[first]) =
            (KgOrder){.has_after = true, .after = order->after};
    if (order->label)
        order_of(kernel, KG_LAST(rebuilt))->label = order->label;
}

KgRegion *kg_node_region(const KgNode *node, unsigned index) {
    const KgKindInfo *info = &kg_kinds[node->kind];
    unsigned first = info->field_count;
    while (first && info->fields[first - 1].shape == KG_SHAPE_REGION)
        first--;
    return first + index < info->field_count ? kg_field_address(node, &info->fields[first + index])
                                             : NULL;
}

void kg_visit_nodes(const KgRegion *region, KgNodeVisitor *visit, void *data) {
    for (uint32_t i = 0; i < region->count; i++) {
        KgNode *node = region->items[i];
        visit(data, node);
        const KgRegion *inner;
        for (unsigned index = 0; kg_has_regions(node) && (inner = kg_node_region(node, index));
             index++)
            kg_visit_nodes(inner, visit, data);
    }
}

void kg_visit_values(KgNode *node, KgValueVisitor *visit, void *data) {
    KG_FOR_EACH_FIELD (field, node) {
        if (field->shape != KG_SHAPE_VALUE && field->shape != KG_SHAPE_VALUES)
            continue;
        KgIds values = kg_field_exprs(node, field);
        KG_FOR_EACH (KgExpr, value, &values)
            visit(data, node, field, value);
    }
}

static bool is_matrix(const KgNode *node) {
    return node->kind == KG_OP_MULTIPLY || node->kind == KG_OP_DPAS || node->kind == KG_OP_DPASW;
}

KgType kg_result_type(const KgNode *node) {
    if (node->kind == KG_OP_SEED_PRNG)
        return KG_U32;
    return is_matrix(node) ? kg_accumulator_type(node->type) : node->type;
}

uint64_t kg_access_count(KgKernel *kernel, const KgNode *node) {
    uint64_t count = 1, size;
    KG_FOR_EACH (const KgExpr, dimension, &node->access.elements) {
        if (kg_symbol(kernel, *dimension)->kind != KG_DIMENSION ||
            !kg_known_size(kernel, kg_dimension_size(kernel, *dimension, kg_wave_size(kernel)),
                           &size))
            return 0;
        count = kg_min(count * kg_min(size, UINT32_MAX), UINT32_MAX);
    }
    return count;
}

static uint32_t block_count(const KgKernel *kernel, const KgIds *block) {
    uint32_t wave = kg_wave_size(kernel);
    return block->count == 2 && wave ? block->items[0] * block->items[1] / wave : 1;
}

uint32_t kg_result_count(KgKernel *kernel, const KgNode *node) {
    const KgIds *shape = &node->matrix.shape;
    switch (node->kind) {
    case KG_OP_ASSIGN:
        return node->assign.count ? node->assign.count
                                  : kg_element_count(kernel, node->assign.value);
    case KG_OP_ALLOCATE:
        return (uint32_t)kg_max(node->allocate.count, 1);
    case KG_OP_SEND_LOAD:
        return node->access.count;
    case KG_OP_MULTIPLY:
        return shape->count == 3
                   ? shape->items[0] * shape->items[1] / kg_layout_wave(node->matrix.layout)
                   : 0;
    case KG_OP_SEND_LOAD_2D:
        return block_count(kernel, &node->access.surface.block);
    case KG_OP_REDUCE:
        return node->across.over == KG_OVER_WAVE ? kg_element_count(kernel, node->across.value) : 1;
    case KG_OP_SHUFFLE:
    case KG_OP_EXCHANGE:
        return kg_element_count(kernel, node->across.value);
    case KG_OP_DPAS:
    case KG_OP_DPASW:
        return node->matrix.repeat;
    default:
        return kg_node_is(node, KG_LOADS) ? (uint32_t)kg_access_count(kernel, node) : 1;
    }
}

KgRegisterClass kg_result_class(const KgNode *node) {
    if (node->kind == KG_OP_ASSIGN)
        return node->assign.register_class;
    if (node->kind == KG_OP_ALLOCATE)
        return node->allocate.register_class;
    return kg_node_is(node, KG_SCALAR) ? KG_SGPR : KG_VGPR;
}

KgSides kg_transfer_sides(const KgNode *transfer) {
    KgSides sides;
    memset(&sides.load, 0, sizeof sides.load);
    memcpy(&sides.load, transfer, kg_kinds[transfer->kind].size);
    sides.load.kind = KG_OP_LOAD_TILED;
    sides.load.access.destination = 0;
    sides.store = sides.load;
    sides.store.kind = KG_OP_STORE_LDS_TILE;
    sides.store.access.memory = transfer->access.destination;
    sides.store.access.fill = sides.store.access.cache = 0;
    return sides;
}

bool kg_visit_sides(const KgNode *access, KgSideVisitor *visit, void *data) {
    if (!kg_is_transfer(access))
        return visit(data, access);
    KgSides sides = kg_transfer_sides(access);
    return visit(data, &sides.load) && visit(data, &sides.store);
}

KgTransposition kg_transposition(const KgNode *load) {
    unsigned bits = kg_memory_bits(load->type), rows = bits == 6 ? 16 : 64 / bits;
    return (KgTransposition){load->access.turn.rows ? load->access.turn.rows : rows,
                             load->access.turn.columns ? load->access.turn.columns : 16};
}
