#include "passes/tensor/build.h"

#include "ir/evaluate.h"

enum { MAX_PARTS = 72, LDS_ALIGNMENT = 16 };

static KgExpr declare(KgKernel *kernel, KgNode *node, KgName name) {
    KgSymbol model = {.name = name,
                      .kind = KG_DIMENSION,
                      .type = KG_U32,
                      .register_class = node->kind == KG_DIM_FOR_LOOP ? KG_SGPR : KG_VGPR,
                      .node = node};
    KG_PUSH(kernel->arena, &kernel->coordinates, node);
    return node->result = kg_symbol_create(kernel, model);
}

KgExpr kg_tensor_dimension(const Builder *builder, KgKind kind, DigitModel model) {
    KgKernel *kernel = builder->kernel;
    KgNode *node = kg_node_create(kernel, kind, builder->location);
    KG_FOR_EACH_FIELD (field, node)
        if (field->offset == offsetof(KgNode, dimension.axis))
            node->dimension.axis = model.axis;
    node->dimension.size = model.size ? number(kernel, model.size) : 0;
    return declare(kernel, node, kg_fresh_name(kernel, builder->stem, model.name));
}

KgExpr kg_tensor_twin(const Builder *builder, KgExpr dimension, const char *suffix) {
    KgKernel *kernel = builder->kernel;
    return declare(kernel, kg_node_clone(kernel, kg_declaration(kernel, dimension)),
                   kg_fresh_name(kernel, kg_symbol(kernel, dimension)->name, suffix));
}

KgExpr kg_tensor_hardware(const Builder *builder, KgKind kind, uint32_t axis) {
    static const char *const groups[] = {"groupX", "groupY", "groupZ"};
    KG_FOR_EACH (KgNode *const, node, &builder->kernel->coordinates)
        if ((*node)->kind == kind && (*node)->dimension.axis == axis)
            return (*node)->result;
    const char *name = kind == KG_DIM_WORKGROUP  ? groups[axis]
                       : kind == KG_DIM_WORKITEM ? "item"
                       : kind == KG_DIM_LANE     ? "lane"
                                                 : "wave";
    return kg_tensor_dimension(&(Builder){builder->kernel, builder->location, 0}, kind,
                               (DigitModel){name, axis, 0});
}

KgNode *kg_tensor_edge(const Builder *builder, KgKind kind, KgExpr whole, const KgExpr *parts,
                       uint32_t count) {
    KgKernel *kernel = builder->kernel;
    bool gathers = kind == KG_EDGE_FLATTEN || kind == KG_EDGE_JOIN;
    bool plain = count == 1 && (kind == KG_EDGE_TILE || kind == KG_EDGE_FLATTEN);
    KgNode *node = kg_node_create(kernel, plain ? KG_EDGE_PASS_THROUGH : kind, builder->location);
    KG_PUSH(kernel->arena, gathers ? &node->edge.destinations : &node->edge.sources, whole);
    for (uint32_t i = 0; i < count; i++)
        KG_PUSH(kernel->arena, gathers ? &node->edge.sources : &node->edge.destinations, parts[i]);
    KG_PUSH(kernel->arena, &kernel->coordinates, node);
    return node;
}

Digit kg_tensor_digit(const Builder *builder, KgKind kind, DigitModel model) {
    KgExpr dimension = model.size > 1 ? kg_tensor_dimension(builder, kind, model) : 0;
    return (Digit){dimension, dimension, dimension, model.size};
}

static uint32_t list_digits(const Digit *digits, uint32_t count, bool store, KgExpr *parts) {
    uint32_t listed = 0;
    for (uint32_t i = 0; i < count; i++)
        if (digits[i].load)
            parts[listed++] = store ? digits[i].store : digits[i].load;
    return listed;
}

void kg_tensor_spread(const Builder *builder, KgExpr given, KgKind kind, const DigitModel *models,
                      Digit *digits, uint32_t count) {
    KgKernel *kernel = builder->kernel;
    uint32_t total = 1, below;
    for (uint32_t i = 0; i < count; i++)
        total *= models[i].size;
    below = total;
    bool whole = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size = models[i].size;
        bool first = below == total;
        below /= size;
        if (size == total && size > 1) {
            digits[i] = (Digit){given, given, given, size};
            whole = true;
            continue;
        }
        digits[i] = kg_tensor_digit(builder, kind, models[i]);
        if (size == 1)
            continue;
        KgExpr value = below > 1 ? with(kernel, KG_DIVIDE, given, below) : given;
        digits[i].value = first ? value : with(kernel, KG_REMAINDER, value, size);
    }
    if (whole || total == 1)
        return;
    KgExpr parts[MAX_PARTS];
    kg_tensor_edge(builder, KG_EDGE_FLATTEN, given, parts,
                   list_digits(digits, count, false, parts));
    for (uint32_t i = 0; i < count; i++)
        digits[i].store = digits[i].load ? kg_tensor_twin(builder, digits[i].load, "out") : 0;
    kg_tensor_edge(builder, KG_EDGE_TILE, given, parts, list_digits(digits, count, true, parts));
}

void kg_tensor_compose(const Builder *builder, KgExpr whole, const Digit *digits, uint32_t count,
                       bool store) {
    KgExpr parts[MAX_PARTS];
    kg_tensor_edge(builder, store ? KG_EDGE_FLATTEN : KG_EDGE_TILE, whole, parts,
                   list_digits(digits, count, store, parts));
}

KgExpr kg_tensor_scale_add(KgKernel *kernel, KgExpr a, uint32_t factor, KgExpr b) {
    KgType type = kg_type_of(kernel, a);
    uint64_t left, right;
    if (kg_is_constant(kernel, a, &left))
        a = kg_constant(kernel, type, left *= factor);
    else if (factor != 1)
        a = with(kernel, KG_MULTIPLY, a, factor);
    if (kg_is_constant(kernel, b, &right) && kg_is_constant(kernel, a, &left))
        return kg_constant(kernel, type, left + right);
    if (is_number(kernel, b, 0))
        return a;
    b = kg_convert(kernel, type, b);
    return is_number(kernel, a, 0) ? b : kg_binary(kernel, KG_ADD, a, b);
}

KgExpr kg_tensor_spell(KgKernel *kernel, const Digit *digits, uint32_t count) {
    KgExpr value = number(kernel, 0);
    for (uint32_t i = 0; i < count; i++)
        if (digits[i].value)
            value = kg_tensor_scale_add(kernel, value, digits[i].size, digits[i].value);
    return value;
}

KgIds kg_tensor_elements(KgKernel *kernel, const Digit *digits, uint32_t count) {
    KgIds elements = {0};
    for (uint32_t i = 0; i < count; i++)
        if (digits[i].load)
            KG_PUSH(kernel->arena, &elements, digits[i].load);
    return elements;
}

KgExpr kg_tensor_register(KgKernel *kernel, KgName name, KgType type, uint32_t count) {
    return kg_symbol_create(
        kernel, (KgSymbol){.name = name, .kind = KG_REGISTER, .type = type, .count = count});
}

KgExpr kg_tensor_slice(KgKernel *kernel, KgExpr whole, KgExpr index, uint32_t length) {
    if (kg_symbol(kernel, whole)->count == length)
        return whole;
    KgExpr begin = kg_tensor_scale_add(kernel, index, length, number(kernel, 0));
    return kg_part(kernel, whole, begin, length > 1 ? plus(kernel, begin, length) : 0);
}

KgNode *kg_tensor_append(const Builder *builder, KgRegion *region, KgKind kind) {
    KgNode *node = kg_node_create(builder->kernel, kind, builder->location);
    KG_PUSH(builder->kernel->arena, region, node);
    return node;
}

void kg_tensor_assign(const Builder *builder, KgRegion *region, KgExpr result, KgExpr value) {
    KgKernel *kernel = builder->kernel;
    KG_PUSH(kernel->arena, region, kg_assign_create(kernel, result, value, builder->location));
}

KgRegion *kg_tensor_give(const Builder *builder, KgRegion *region, KgExpr dimension, KgExpr value) {
    if (!dimension)
        return region;
    KgNode *node = kg_tensor_append(builder, region, value ? KG_OP_SET_COORDINATE : KG_OP_UNROLL);
    node->group.dimension = dimension;
    node->group.value = value;
    return &node->group.body;
}

KgRegion *kg_tensor_unroll(const Builder *builder, KgRegion *region, KgExpr dimension) {
    return kg_tensor_give(builder, region, dimension, 0);
}

KgRegion *kg_tensor_branch(const Builder *builder, KgRegion *region, KgExpr condition) {
    if (!condition)
        return region;
    KgNode *node = kg_tensor_append(builder, region, KG_OP_CONDITIONAL);
    node->flow.condition = condition;
    return &node->flow.body;
}

KgNode *kg_tensor_access(const Builder *builder, KgRegion *region, KgExpr memory, KgIds elements,
                         KgExpr value) {
    KgKernel *kernel = builder->kernel;
    const KgNode *declaration = kg_declaration(kernel, memory);
    KgKind kind = !elements.count ? (value ? KG_OP_STORE_VGPR : KG_OP_LOAD_VGPR)
                  : declaration->kind == KG_DIM_USER
                      ? (value ? KG_OP_STORE_TILED : KG_OP_LOAD_TILED)
                  : value ? KG_OP_STORE_LDS_TILE
                          : KG_OP_LOAD_LDS_TILE;
    KgNode *node = kg_tensor_append(builder, region, kind);
    node->type = declaration->type;
    node->access.memory = memory;
    node->access.value = value;
    KG_FOR_EACH (const KgExpr, element, &elements)
        KG_PUSH(kernel->arena, &node->access.elements, *element);
    return node;
}

uint64_t kg_tensor_lds_bytes(KgKernel *kernel) {
    uint64_t total = 0, size;
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if ((*node)->kind == KG_DIM_LDS && kg_known_size(kernel, (*node)->dimension.size, &size))
            total +=
                kg_round_up(kg_bytes_of((*node)->type, kg_min(size, UINT32_MAX)), LDS_ALIGNMENT);
    return total;
}
