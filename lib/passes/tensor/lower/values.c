// The tensor-level program as a list of values without regions. Each write makes a new value, a
// conditional becomes the guards of its operations, and a guarded write selects between the new
// value and the old one. Extents that must agree, and might not, get an assertion.
#include <stdlib.h>

#include "passes/tensor/loops.h"
#include "passes/tensor/lower/lowering.h"

enum { MAX_NESTED_CONTRACTIONS = 4 };

typedef struct Reader {
    Lowering *lowering;
    KgKernel *kernel;
    KgMap current; // from a register to what it holds now
    KgMap asserted;
    KgExpr guard;
    bool masked;
} Reader;

KgName kg_tensor_take_name(Lowering *lowering, KgName name) {
    if (kg_map_get(&lowering->taken, name))
        return kg_fresh_name(lowering->kernel, name, NULL);
    kg_map_put(lowering->arena, &lowering->taken, name, 1);
    return name;
}

static KgExpr rename_leaf(void *data, KgExpr expr) {
    const Lowering *lowering = data;
    KgExpr renamed = kg_map_get(lowering->renaming, expr);
    return renamed ? renamed : expr;
}

KgExpr kg_tensor_rename(Lowering *lowering, const KgMap *names, KgExpr expr) {
    if (!kg_has(lowering->kernel, expr, KG_HAS_REGISTER | KG_HAS_ARGUMENT))
        return expr;
    lowering->renamer.rule = rename_leaf;
    lowering->renaming = names;
    kg_rewriter_forget(&lowering->renamer);
    return kg_rewrite(&lowering->renamer, expr);
}

static Value *value_of(const Lowering *lowering, KgExpr result) {
    uint32_t place = kg_map_get(&lowering->value_of, result);
    return place ? lowering->values.items[place - 1] : NULL;
}

static Value *start_value(const Reader *reader, KgNode *node) {
    Value *value = KG_NEW(reader->lowering->arena, Value);
    *value = (Value){.node = node, .guard = reader->guard};
    node->order = NULL;
    return value;
}

// A scalar's result is the register that it will have; a tensor's only stands for it.
static Value *add_value(const Reader *reader, Value *value) {
    Lowering *lowering = reader->lowering;
    value->place = lowering->values.count;
    KG_PUSH(lowering->arena, &lowering->values, value);
    if (!value->name)
        return value;
    KgName name = value->extents.count ? value->name : kg_tensor_take_name(lowering, value->name);
    value->node->result = kg_tensor_register(reader->kernel, name, value->node->type, 1);
    kg_map_put(lowering->arena, &lowering->value_of, value->node->result, value->place + 1);
    return value;
}

static void assert_equal(Reader *reader, const KgNode *at, KgExpr when, KgExpr a, KgExpr b) {
    KgKernel *kernel = reader->kernel;
    if (a == b)
        return;
    KgExpr condition = on_sizes(kernel, KG_EQUAL, a, b);
    uint64_t key = kg_map_pair(when, condition);
    if (kg_map_get(&reader->asserted, key))
        return;
    kg_map_put(reader->lowering->arena, &reader->asserted, key, 1);
    KgNode *node = kg_node_create(kernel, KG_OP_ASSERT, at->location);
    node->flow.condition = condition;
    node->flow.name = kg_intern_string(kernel->context, "the extents agree");
    add_value(reader, start_value(reader, node))->guard = when;
}

static bool same_ids(const KgIds *a, const KgIds *b) {
    return a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static void take_shape(Value *value, const Value *from) {
    value->extents = from->extents;
    value->shaped = from->shaped;
}

static void add_operand(Reader *reader, Value *value, Value *operand) {
    Lowering *lowering = reader->lowering;
    KG_PUSH(lowering->arena, &value->operands, operand);
    value->source = value->source ? value->source : operand->source;
    value->tiling = value->tiling ? value->tiling : operand->tiling;
    value->nesting = (uint32_t)kg_max(value->nesting, operand->nesting);
    if (!value->extents.count) {
        take_shape(value, operand);
        return;
    }
    if (value->extents.count != operand->extents.count ||
        (value->shaped && operand->shaped && !same_ids(&value->extents, &operand->extents))) {
        kg_tensor_refuse(lowering, value->node, "the shape here is known only as the kernel runs");
        return;
    }
    KgExpr when = both(reader->kernel, value->shaped, operand->shaped);
    for (uint32_t axis = 0; axis < value->extents.count; axis++)
        assert_equal(reader, value->node, both(reader->kernel, value->guard, when),
                     value->extents.items[axis], operand->extents.items[axis]);
    if (value->shaped && !operand->shaped)
        take_shape(value, operand);
}

static void find_operands(Reader *reader, Value *value, KgExpr expr) {
    const KgIds *order = kg_walk_afresh(&reader->lowering->walk, expr);
    KG_FOR_EACH (const KgExpr, leaf, order) {
        Value *operand = value_of(reader->lowering, *leaf);
        if (operand && operand->extents.count)
            add_operand(reader, value, operand);
    }
}

static KgExpr read(Reader *reader, const KgNode *node, KgExpr expr) {
    const KgKernel *kernel = reader->kernel;
    if (!expr)
        return 0;
    const KgIds *order = kg_walk_afresh(&reader->lowering->walk, expr);
    KG_FOR_EACH (const KgExpr, leaf, order)
        if (kg_is_name(kernel, *leaf) && kg_has(kernel, *leaf, KG_HAS_RUN_TIME) &&
            !kg_map_get(&reader->current, *leaf))
            kg_tensor_refuse(reader->lowering, node, "'%s' has no value here",
                             kg_symbol_name(kernel, *leaf));
    return kg_tensor_rename(reader->lowering, &reader->current, expr);
}

static Value *start_assign(Reader *reader, const KgNode *at, KgName name, KgExpr expr) {
    KgNode *node = kg_node_create(reader->kernel, KG_OP_ASSIGN, at->location);
    node->type = kg_type_of(reader->kernel, expr);
    node->assign.value = expr;
    Value *value = start_value(reader, node);
    value->name = name;
    find_operands(reader, value, expr);
    return value;
}

// Makes the register hold `expr`, wherever the guard holds.
static void write(Reader *reader, const KgNode *node, KgExpr expr) {
    Lowering *lowering = reader->lowering;
    KgExpr old = kg_map_get(&reader->current, node->result);
    const Value *before = value_of(lowering, old), *after = value_of(lowering, expr);
    if (old && reader->guard) {
        bool was_tensor = before && before->extents.count;
        if (was_tensor && after && !same_ids(&before->extents, &after->extents))
            kg_tensor_refuse(lowering, node, "the shape of '%s' depends on a condition",
                             kg_symbol_name(reader->kernel, node->result));
        Value *merged = start_assign(reader, node, kg_symbol(reader->kernel, node->result)->name,
                                     kg_make(reader->kernel, KG_SELECT, reader->guard, expr, old));
        if (after && after->shaped)
            merged->shaped = after->shaped;
        else if (merged->extents.count && (!was_tensor || before->shaped))
            merged->shaped = reader->guard;
        expr = add_value(reader, merged)->node->result;
    }
    kg_map_put(lowering->arena, &reader->current, node->result, expr);
}

static void define(Reader *reader, const KgNode *node, Value *value) {
    const KgSymbol *symbol = kg_symbol(reader->kernel, node->result);
    const Value *before = value_of(reader->lowering, kg_map_get(&reader->current, node->result));
    if (reader->masked && symbol->register_class == KG_SGPR)
        kg_tensor_refuse(reader->lowering, node,
                         "a write to a reg=sgpr register under a mask cannot be lowered");
    if (symbol->node && symbol->node->kind == KG_DIM_MACRO_TILE)
        value->tiling = symbol->node;
    if (!value->extents.count && before && before->extents.count) {
        // A scalar that is written over a tensor takes its shape.
        if (is_contraction(value)) {
            value->name = symbol->name;
            value = start_assign(reader, node, 0, add_value(reader, value)->node->result);
        }
        take_shape(value, before);
        value->shaped = before->shaped ? before->shaped : before->guard;
    } else if (value->node->kind == KG_OP_ASSIGN &&
               !kg_has(reader->kernel, node->kind == KG_OP_ASSIGN ? node->assign.value : 0,
                       KG_HAS_RUN_TIME)) {
        // Later passes can tell that a condition is the same for all only if they see it.
        write(reader, node, value->node->assign.value);
        return;
    }
    value->name = symbol->name;
    write(reader, node, add_value(reader, value)->node->result);
}

static Value *read_access(Reader *reader, const KgNode *node) {
    Lowering *lowering = reader->lowering;
    KgKernel *kernel = reader->kernel;
    Value *value = start_value(reader, kg_node_clone(kernel, node));
    KgStep step = kg_step(&lowering->routes, node->access.memory, !node->result);
    KgIds listed = step.edge ? *step.inputs : (KgIds){&value->node->access.memory, 1, 1};
    KG_FOR_EACH (const KgExpr, axis, &listed) {
        KG_PUSH(lowering->arena, &value->axes, *axis);
        for (KgExpr *at = &KG_LAST(&value->axes);
             at > value->axes.items && kg_declaration(kernel, at[-1])->dimension.axis >
                                           kg_declaration(kernel, *axis)->dimension.axis;
             at--) {
            at[0] = at[-1];
            at[-1] = *axis;
        }
    }
    KG_FOR_EACH (const KgExpr, axis, &value->axes)
        KG_PUSH(lowering->arena, &value->extents, kg_declaration(kernel, *axis)->dimension.size);
    value->source = value;
    value->node->access.fill = read(reader, node, node->access.fill);
    value->node->access.value = read(reader, node, node->access.value);
    if (value->node->access.value)
        find_operands(reader, value, value->node->access.value);
    return value;
}

void kg_tensor_map_axes(const Value *contraction, unsigned side, uint32_t places[MAX_RANK]) {
    const KgNode *node = contraction->node;
    const KgIds *summed = side ? &node->contraction.b_dims : &node->contraction.a_dims;
    const KgIds *batch = side ? &node->contraction.b_batch : &node->contraction.a_batch;
    uint32_t rank = contraction->sides[side]->extents.count;
    uint32_t next = side ? contraction->sides[0]->extents.count - summed->count : batch->count;
    memset(places, UINT8_MAX, MAX_RANK * sizeof *places);
    for (uint32_t i = 0; i < summed->count; i++)
        places[summed->items[i]] = SUMMED + i;
    for (uint32_t i = 0; i < batch->count; i++)
        places[batch->items[i]] = i;
    for (uint32_t axis = 0; axis < rank; axis++)
        if (places[axis] == UINT32_MAX)
            places[axis] = next++;
}

uint32_t kg_tensor_axis_at(const Value *contraction, unsigned side, uint32_t place) {
    uint32_t places[MAX_RANK], axis = 0;
    kg_tensor_map_axes(contraction, side, places);
    while (axis < MAX_RANK && places[axis] != place)
        axis++;
    return axis;
}

uint32_t kg_tensor_row_axis(const Value *contraction, unsigned side) {
    uint32_t places[MAX_RANK], last = 0;
    kg_tensor_map_axes(contraction, side, places);
    for (uint32_t axis = 0; axis < contraction->sides[side]->extents.count; axis++)
        if (places[axis] < SUMMED && places[axis] >= contraction->node->contraction.a_batch.count)
            last = axis;
    return last;
}

static Value *read_side(Reader *reader, const KgNode *node, KgExpr expr, const char *suffix) {
    expr = read(reader, node, expr);
    Value *side = value_of(reader->lowering, expr);
    if (side)
        return side;
    KgName name =
        kg_fresh_name(reader->kernel, kg_symbol(reader->kernel, node->result)->name, suffix);
    return add_value(reader, start_assign(reader, node, name, expr));
}

static void find_contraction_shape(Reader *reader, Value *value) {
    KgExpr extents[2 * MAX_RANK] = {0};
    uint32_t places[MAX_RANK], rank = 0;
    for (unsigned side = 0; side < 2; side++) {
        const KgIds *own = &value->sides[side]->extents;
        kg_tensor_map_axes(value, side, places);
        for (uint32_t axis = 0; axis < own->count; axis++) {
            KgExpr *extent = &extents[places[axis]];
            if (*extent)
                assert_equal(reader, value->node, value->guard, *extent, own->items[axis]);
            else
                rank += places[axis] < SUMMED;
            *extent = *extent ? *extent : own->items[axis];
        }
    }
    for (uint32_t place = 0; place < rank; place++)
        KG_PUSH(reader->lowering->arena, &value->extents, extents[place]);
}

static KgExpr scale_extent(const Reader *reader, const Value *value, unsigned side, uint32_t axis) {
    const KgIds *extents = &value->sides[side]->extents;
    Shuffle shuffle = shuffle_of(value, side);
    if (axis == extents->count)
        return number(reader->kernel, shuffle.rows * shuffle.blocks);
    uint32_t tile = axis == kg_tensor_row_axis(value, side) && shuffle.rows ? shuffle.rows : 1;
    if (axis == block_axis(value, side))
        tile = scale_block(value) * (uint32_t)kg_max(shuffle.blocks, 1);
    return tile == 1 ? extents->items[axis]
                     : kg_tensor_tile_count(reader->kernel, reader->lowering->symbolic,
                                            extents->items[axis], tile);
}

// A single scale stays in the node, and a tensor of them leaves it.
static void read_scale(Reader *reader, Value *value, unsigned side, KgExpr *field) {
    KgKernel *kernel = reader->kernel;
    Value *scale = read_side(reader, value->node, *field, side ? "scale_b" : "scale_a");
    *field = scale->extents.count ? 0 : scale->node->result;
    if (*field)
        return;
    value->scales[side] = scale;
    value->nesting = (uint32_t)kg_max(value->nesting, scale->nesting + 1);
    if (scale->extents.count !=
        value->sides[side]->extents.count + (shuffle_of(value, side).rows != 0)) {
        kg_tensor_refuse(reader->lowering, value->node, "an operand may be a scalar here");
        return;
    }
    KgExpr when = both(kernel, value->guard, scale->shaped);
    for (uint32_t axis = 0; axis < scale->extents.count; axis++)
        assert_equal(reader, value->node, when, scale->extents.items[axis],
                     scale_extent(reader, value, side, axis));
    // In the operand's terms, the size can be proved to hold the loop's counter.
    if (!when && scale->source == scale) {
        uint32_t axis = block_axis(value, side);
        KgExpr *size = &kg_declaration(kernel, scale->axes.items[axis])->dimension.size;
        *size =
            kg_convert(kernel, kg_type_of(kernel, *size), scale_extent(reader, value, side, axis));
    }
}

static Value *read_contraction(Reader *reader, const KgNode *node) {
    Value *value = start_value(reader, kg_node_clone(reader->kernel, node));
    uint32_t paired = node->contraction.a_dims.count + node->contraction.a_batch.count;
    value->sides[0] = read_side(reader, node, node->contraction.a, "a");
    value->sides[1] = read_side(reader, node, node->contraction.b, "b");
    for (unsigned side = 0; side < 2; side++) {
        const Value *operand = value->sides[side];
        value->nesting = (uint32_t)kg_max(value->nesting, operand->nesting + 1);
        if (operand->extents.count < paired || (operand->shaped && !paired))
            kg_tensor_refuse(reader->lowering, node, "an operand may be a scalar here");
        KgScaling *scaling = &value->node->contraction.scaling;
        KgExpr *scale = side ? &scaling->b : &scaling->a;
        if (*scale && !reader->lowering->failed)
            read_scale(reader, value, side, scale);
    }
    if (value->nesting > MAX_NESTED_CONTRACTIONS)
        kg_tensor_refuse(reader->lowering, node,
                         "contractions of contractions are lowered only %d deep",
                         MAX_NESTED_CONTRACTIONS);
    if (!reader->lowering->failed)
        find_contraction_shape(reader, value);
    return value;
}

static void read_region(Reader *reader, const KgRegion *region);

static void read_conditional(Reader *reader, const KgNode *node) {
    KgKernel *kernel = reader->kernel;
    KgExpr outer = reader->guard, condition = read(reader, node, node->flow.condition);
    bool masked = reader->masked;
    reader->masked |= node->flow.mode == KG_MODE_EXEC;
    reader->guard = both(kernel, outer, condition);
    read_region(reader, &node->flow.body);
    reader->guard = both(kernel, outer, kg_unary(kernel, KG_NOT, condition));
    read_region(reader, &node->flow.otherwise);
    reader->guard = outer;
    reader->masked = masked;
}

static void forget(Reader *reader, KgExpr name) {
    if (!reader->guard)
        kg_map_put(reader->lowering->arena, &reader->current, name, 0);
}

static void read_node(Reader *reader, const KgNode *node) {
    if (node->kind == KG_OP_ASSIGN) {
        define(reader, node, start_assign(reader, node, 0, read(reader, node, node->assign.value)));
    } else if (node->kind == KG_OP_TENSOR_CONTRACTION) {
        define(reader, node, read_contraction(reader, node));
    } else if (kg_node_is(node, KG_LOADS)) {
        define(reader, node, read_access(reader, node));
    } else if (kg_node_is(node, KG_STORES)) {
        add_value(reader, read_access(reader, node));
    } else if (node->kind == KG_OP_ASSERT) {
        KgNode *copy = kg_node_clone(reader->kernel, node);
        copy->flow.condition = read(reader, node, node->flow.condition);
        add_value(reader, start_value(reader, copy));
    } else if (node->kind == KG_OP_CONDITIONAL) {
        read_conditional(reader, node);
    } else if (node->kind == KG_OP_ALLOCATE) {
        forget(reader, node->result);
    } else if (node->kind == KG_OP_DEALLOCATE) {
        KG_FOR_EACH (const KgExpr, name, &node->names)
            forget(reader, *name);
    } else if (node->kind == KG_OP_SCOPE || node->kind == KG_OP_BLOCK) {
        read_region(reader, &node->group.body);
    } else if (node->kind != KG_OP_NOP && !kg_node_is(node, KG_SYNCHRONISES)) {
        kg_tensor_refuse(reader->lowering, node, "'%s' cannot be lowered from the tensor level",
                         kg_node_name(node));
    }
}

static void read_region(Reader *reader, const KgRegion *region) {
    for (uint32_t i = 0; i < region->count && !reader->lowering->failed; i++)
        read_node(reader, region->items[i]);
}

void kg_tensor_find_values(Lowering *lowering) {
    read_region(&(Reader){.lowering = lowering, .kernel = lowering->kernel},
                &lowering->kernel->control);
}

static int compare_places(const void *a, const void *b) {
    uint32_t first = (*(Value *const *)a)->place, second = (*(Value *const *)b)->place;
    return (first > second) - (first < second);
}

static void need(Lowering *lowering, Values *needed, const Values *values) {
    KG_FOR_EACH (Value *const, value, values) {
        if ((*value)->mark != lowering->marks)
            KG_PUSH(lowering->arena, needed, *value);
        (*value)->mark = lowering->marks;
    }
}

Values kg_tensor_needed(Lowering *lowering, const Values *roots) {
    Values needed = {0};
    lowering->marks++;
    need(lowering, &needed, roots);
    for (uint32_t i = 0; i < needed.count; i++)
        need(lowering, &needed, &needed.items[i]->operands);
    if (needed.count)
        qsort((void *)needed.items, needed.count, sizeof *needed.items, compare_places);
    return needed;
}
