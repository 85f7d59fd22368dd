// Loads, stores and element-wise operations in a given layout.
#include "passes/tensor/lower/lowering.h"

// Each access has edges of its own, so only the first can keep the old dimension.
static KgExpr take_dimension(Lowering *lowering, const Builder *builder, KgExpr dimension) {
    KgKernel *kernel = lowering->kernel;
    KgName name = kg_symbol(kernel, dimension)->name;
    if (kg_map_get(&lowering->taken, name))
        return kg_tensor_twin(builder, dimension, NULL);
    kg_map_put(lowering->arena, &lowering->taken, name, 1);
    KG_PUSH(kernel->arena, &kernel->coordinates, kg_declaration(kernel, dimension));
    return dimension;
}

// A macro_tile_index between an axis and its digits is what asks stage-lds for LDS.
static void cut_axis(const Builder *builder, KgExpr dimension, const Axis *axis, bool store,
                     bool staged) {
    if (!staged || tile_size(axis) == 1) {
        kg_tensor_compose(builder, dimension, axis->digits, axis->count, store);
        return;
    }
    Builder named = {builder->kernel, builder->location,
                     kg_symbol(builder->kernel, dimension)->name};
    uint32_t place = kg_declaration(builder->kernel, dimension)->dimension.axis;
    KgExpr index = kg_tensor_dimension(&named, KG_DIM_MACRO_TILE_INDEX,
                                       (DigitModel){"index", place, tile_size(axis)});
    kg_tensor_edge(builder, KG_EDGE_TILE, dimension, LIST(KgExpr, axis->digits[0].load, index));
    kg_tensor_compose(builder, index, axis->digits + 1, axis->count - 1, false);
}

static void map_axis(Lowering *lowering, const Builder *builder, KgExpr dimension, KgExpr index) {
    KgIds digits = {0};
    const KgIds *order = kg_walk_afresh(&lowering->walk, index);
    KG_FOR_EACH (const KgExpr, leaf, order)
        if (kg_is_name(lowering->kernel, *leaf))
            KG_PUSH(lowering->arena, &digits, *leaf);
    kg_tensor_edge(builder, KG_EDGE_MAP, dimension, digits.items, digits.count)->edge.index = index;
}

static bool is_staged(const Layout *layout, const Value *access) {
    KgStaging staging = access->tiling ? access->tiling->macro_tile.staging : KG_STAGING_AUTO;
    return access->node->result &&
           (staging == KG_STAGING_AUTO ? layout->staged : staging == KG_STAGING_LDS);
}

static KgExpr make_limit(KgKernel *kernel, const Layout *layout, const Value *load) {
    Builder builder = {kernel, load->node->location,
                       kg_symbol(kernel, load->node->access.memory)->name};
    KgExpr axis =
        kg_tensor_dimension(&builder, KG_DIM_SUBDIM, (DigitModel){"limit", layout->rank, 0});
    kg_declaration(kernel, axis)->dimension.size = layout->limit;
    kg_declaration(kernel, axis)->dimension.stride = number(kernel, 0);
    return axis;
}

static KgExpr route(Lowering *lowering, const Layout *layout, const Value *access) {
    Builder builder = builder_at(lowering, access);
    bool store = !access->node->result;
    KgExpr user = take_dimension(lowering, &builder, access->node->access.memory);
    KgExpr axes[MAX_RANK + 1] = {user};
    uint32_t rank = layout->rank;
    if (access->axes.items[0] != access->node->access.memory) {
        for (uint32_t i = 0; i < layout->rank; i++) {
            axes[i] = take_dimension(lowering, &builder, access->axes.items[i]);
            kg_declaration(lowering->kernel, axes[i])->kind = KG_DIM_SUBDIM;
            kg_symbol(lowering->kernel, axes[i])->register_class = KG_VGPR;
        }
        if (layout->limit)
            axes[rank++] = make_limit(lowering->kernel, layout, access);
        kg_tensor_edge(&builder, store ? KG_EDGE_JOIN : KG_EDGE_SPLIT, user, axes, rank);
    }
    for (uint32_t i = 0; i < rank; i++)
        if (layout->axes[i].index)
            map_axis(lowering, &builder, axes[i], layout->axes[i].index);
        else
            cut_axis(&builder, axes[i], &layout->axes[i], store, is_staged(layout, access));
    return user;
}

KgExpr kg_tensor_define(Lowering *lowering, Layout *layout, const Value *value) {
    if (!value->extents.count)
        return value->node->result;
    KgExpr result = kg_tensor_register(lowering->kernel, kg_tensor_take_name(lowering, value->name),
                                       value->node->type, element_count(layout));
    kg_map_put(lowering->arena, &layout->registers, value->node->result, result);
    return result;
}

static void emit_access(Lowering *lowering, Layout *layout, const Value *value, KgRegion *region) {
    KgKernel *kernel = lowering->kernel;
    Builder builder = builder_at(lowering, value);
    const KgNode *old = value->node;
    KgExpr result = old->result ? kg_tensor_define(lowering, layout, value) : 0;
    if (result && value->guard)
        kg_tensor_assign(&builder, region, result, kg_constant(kernel, old->type, 0));
    KgNode *node = kg_tensor_access(
        &builder, kg_tensor_branch(&builder, region, value->guard), route(lowering, layout, value),
        kg_tensor_elements(kernel, layout->elements.items, layout->elements.count),
        kg_tensor_rename(lowering, &layout->registers, old->access.value));
    node->result = result;
    node->access.fill = old->access.fill;
    node->access.cache = old->access.cache;
    node->access.scope = old->access.scope;
}

// Arithmetic cannot fault, so it needs no guard.
static void emit_value(Lowering *lowering, Layout *layout, const Value *value, KgRegion *region) {
    Builder builder = builder_at(lowering, value);
    if (value->node->kind == KG_OP_ASSIGN) {
        KgExpr expr = kg_tensor_rename(lowering, &layout->registers, value->node->assign.value);
        kg_tensor_assign(&builder, region, kg_tensor_define(lowering, layout, value), expr);
    } else if (value->node->kind == KG_OP_ASSERT) {
        region = kg_tensor_branch(&builder, region, value->guard);
        KG_PUSH(lowering->kernel->arena, region, value->node);
    } else {
        emit_access(lowering, layout, value, region);
    }
}

// A contraction reads only what the kernel never stores to, so it can go first, and nothing but
// other sums need be kept while its loop runs.
void kg_tensor_emit(Lowering *lowering, Layout *layout, const Values *values, KgRegion *region) {
    KG_FOR_EACH (Value *const, value, values)
        if (is_contraction(*value) && !lowering->failed)
            kg_tensor_contract(lowering, layout, *value, region);
    KG_FOR_EACH (Value *const, value, values)
        if (!is_contraction(*value) && !lowering->failed)
            emit_value(lowering, layout, *value, region);
}
