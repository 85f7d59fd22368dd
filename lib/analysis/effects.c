#include "analysis/effects.h"

#include "ir/evaluate.h"

static void add_node(KgEffects *effects, const KgNode *node, bool deep);

static void add_name(KgEffects *effects, KgExpr name, bool writes) {
    KgBindings *bindings = effects->bindings;
    const KgSymbol *symbol = kg_symbol(bindings->kernel, name);
    uint32_t begin, end;
    kg_part_range(bindings, name, &begin, &end);
    if (symbol->kind != KG_PARAMETER)
        KG_PUSH(bindings->arena, &effects->list,
                (KgEffect){symbol->expr, writes, false, begin, end});
}

static void add_reads(KgEffects *effects, KgExpr root) {
    const KgKernel *kernel = effects->bindings->kernel;
    const KgIds *order = kg_walk_afresh(&effects->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order)
        if (kg_is_name(kernel, *expr))
            add_name(effects, *expr, false);
}

static bool lists(const KgIds *list, KgExpr expr) {
    KG_FOR_EACH (const KgExpr, item, list)
        if (*item == expr)
            return true;
    return false;
}

static void add_path(KgEffects *effects, const KgNode *node) {
    KgBindings *bindings = effects->bindings;
    effects->epoch++;
    KG_PUSH(bindings->arena, &effects->path, node->access.memory);
    while (effects->path.count) {
        KgExpr dimension = KG_POP(&effects->path);
        uint32_t id = kg_symbol_id(bindings->kernel, dimension);
        KG_EXTEND(bindings->arena, &effects->visits, (size_t)id + 1);
        if (effects->visits.items[id] == effects->epoch || lists(&node->access.elements, dimension))
            continue;
        effects->visits.items[id] = effects->epoch;
        KgStep step = kg_step(effects->routes, dimension, kg_node_is(node, KG_STORES));
        if (kg_binding(bindings, dimension))
            add_name(effects, dimension, false);
        else if (step.edge)
            KG_FOR_EACH (const KgExpr, input, step.inputs)
                KG_PUSH(bindings->arena, &effects->path, *input);
    }
}

static KgExpr alias_class(const KgKernel *kernel, KgExpr root) {
    const KgNode *declaration = kg_declaration(kernel, root);
    if (declaration->kind == KG_DECLARE_PARAMETER && declaration->parameter.may_alias)
        KG_FOR_EACH (KgNode *const, parameter, &kernel->parameters)
            if ((*parameter)->parameter.may_alias)
                return (*parameter)->result;
    return root;
}

static bool small_constant(KgBindings *bindings, KgExpr expr, uint64_t *value) {
    return expr && kg_bound_value(bindings, expr, value) && *value <= INT32_MAX &&
           kg_integer_value(kg_type_of(bindings->kernel, expr), *value) >= 0;
}

static void add_memory(KgEffects *effects, const KgNode *node) {
    KgBindings *bindings = effects->bindings;
    KgKernel *kernel = bindings->kernel;
    const KgNode *memory = kg_declaration(kernel, node->access.memory);
    KgExpr root = kg_memory_root(kernel, node->access.memory);
    KgEffect effect = {alias_class(kernel, root), kg_node_is(node, KG_STORES), true, 0, UINT64_MAX};
    const KgNode *declaration = kg_declaration(kernel, root);
    bool aliased = declaration->kind == KG_DECLARE_PARAMETER && declaration->parameter.may_alias;
    uint64_t offset = 0, size, block;
    if (!aliased && (!memory->dimension.offset ||
                     small_constant(bindings, memory->dimension.offset, &offset))) {
        if (node->kind != KG_OP_SEND_LOAD_2D &&
            small_constant(bindings, node->access.offset, &block)) {
            uint64_t count =
                kg_element_count(kernel, node->result ? node->result : node->access.value);
            offset += block;
            effect.end = kg_bytes_of(node->type, offset + count * kg_wave_size(kernel));
        } else if (small_constant(bindings, memory->dimension.size, &size)) {
            size = kg_round_up(size, node->packed ? kg_type_packing(node->type) : 1);
            effect.end = kg_bytes_of(node->type, offset + size);
        }
        effect.begin = offset * kg_memory_bits(node->type) / 8;
    }
    KG_PUSH(bindings->arena, &effects->list, effect);
}

static bool add_side(void *data, const KgNode *side) {
    if (kg_node_is(side, KG_ROUTED))
        add_path(data, side);
    add_memory(data, side);
    return true;
}

static void add_regions(KgEffects *effects, const KgNode *node) {
    const KgRegion *region;
    for (unsigned index = 0; (region = kg_node_region(node, index)); index++)
        KG_FOR_EACH (KgNode *const, inner, region)
            add_node(effects, *inner, true);
}

static void add_bound_regions(KgEffects *effects, const KgNode *node) {
    KgBindings *bindings = effects->bindings;
    KgKernel *kernel = bindings->kernel;
    KgExpr dimension = node->group.dimension;
    bool unrolls = node->kind == KG_OP_UNROLL;
    KgExpr outer =
        unrolls ? kg_bind(bindings, dimension, dimension) : kg_bind_coordinate(bindings, node);
    uint64_t size;
    if (unrolls && kg_has_moving_parts(kernel, &node->group.body) &&
        kg_known_size(kernel, kg_dimension_size(kernel, dimension, kg_wave_size(kernel)), &size)) {
        for (uint64_t value = 0; value < size; value++) {
            kg_bind(bindings, dimension, kg_constant(kernel, KG_U32, value));
            add_regions(effects, node);
        }
    } else {
        add_regions(effects, node);
    }
    kg_bind(bindings, dimension, outer);
}

// A slot of a permuted register may hold any of its elements.
static void add_slots(KgEffects *effects, const KgNode *node) {
    const KgKernel *kernel = effects->bindings->kernel;
    KgExpr names[] = {node->matrix.a, node->matrix.b, node->matrix.c, node->result};
    for (size_t i = 0; i < KG_COUNT_OF(names); i++)
        if (kg_is_name(kernel, names[i]) && kg_register_permutation(kernel, names[i]).count)
            add_name(effects, kg_symbol(kernel, names[i])->expr, i + 1 == KG_COUNT_OF(names));
}

static void add_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    add_reads(data, *value);
}

static void add_node(KgEffects *effects, const KgNode *node, bool deep) {
    kg_visit_values((KgNode *)node, add_value, effects);
    if (kg_node_is(node, KG_LOADS | KG_STORES))
        kg_visit_sides(node, add_side, effects);
    if (node->kind == KG_OP_DPAS || node->kind == KG_OP_DPASW)
        add_slots(effects, node);
    if (node->result)
        add_name(effects, node->result, true);
    if (node->kind == KG_OP_DEALLOCATE)
        KG_FOR_EACH (const KgExpr, name, &node->names)
            add_name(effects, *name, true);
    if (deep && (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE))
        add_bound_regions(effects, node);
    else if (deep)
        add_regions(effects, node);
}

void kg_find_effects(KgEffects *effects, const KgNode *node, bool deep) {
    effects->walk.kernel = effects->bindings->kernel;
    effects->walk.arena = effects->bindings->arena;
    effects->list.count = 0;
    add_node(effects, node, deep);
}
