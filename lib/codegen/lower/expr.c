// Expressions, element by element.
#include "codegen/back_end.h"
#include "codegen/lower/lowering.h"

enum { MAX_PACKING = 16 };

KgValue kg_lower_flat_index(Lowering *lowering) {
    KgEmitter *emitter = &lowering->emitter;
    KgValue first = kg_emit_with(emitter, KG_M_MULTIPLY, kg_lower_entry(lowering, KG_M_WAVE_ID, 0),
                                 lowering->machine->wave);
    return kg_emit_binary(emitter, KG_M_ADD, first, kg_lower_entry(lowering, KG_M_LANE_ID, 0));
}

// Waves are cut from the work-items in order, axis 0 fastest.
static KgValue derive_workitem(Lowering *lowering, uint32_t axis) {
    KgEmitter *emitter = &lowering->emitter;
    const KgMachine *machine = lowering->machine;
    const uint32_t *extents = machine->workgroup;
    if (extents[axis] == 1)
        return kg_dword(lowering->machine, 0);
    KgScalar index = {.low = kg_lower_flat_index(lowering)};
    uint32_t faster = (axis > 0 ? extents[0] : 1) * (axis > 1 ? extents[1] : 1);
    index = kg_expand_with(emitter, KG_DIVIDE, KG_U32, index, faster);
    if (faster * extents[axis] < kg_machine_workgroup_size(machine))
        index = kg_expand_with(emitter, KG_REMAINDER, KG_U32, index, extents[axis]);
    return index.low;
}

KgValue kg_lower_entry(Lowering *lowering, KgOpcode opcode, uint32_t immediate) {
    if (opcode == KG_M_WORKITEM_ID && !lowering->machine->back_end->workitem_ids)
        return derive_workitem(lowering, immediate);
    return kg_emit_value(&lowering->emitter,
                         (KgInstruction){.opcode = opcode, .immediate = immediate}, 0, 0, 0);
}

KgValue kg_lower_any(Lowering *lowering, KgValue truth) {
    KgEmitter *emitter = &lowering->emitter;
    if (kg_is_uniform(lowering->machine, truth))
        return kg_emit_binary(emitter, KG_M_AND, truth,
                              kg_emit_binary(emitter, KG_M_ANY, lowering->mask, 0));
    return kg_emit_binary(emitter, KG_M_ANY,
                          kg_emit_binary(emitter, KG_M_AND, truth, lowering->mask), 0);
}

KgValue kg_lower_agreed(Lowering *lowering, KgValue truth) {
    return kg_is_uniform(lowering->machine, truth) ? truth : kg_lower_any(lowering, truth);
}

static KgScalar first_lane_of(KgEmitter *emitter, KgValue mask, KgScalar value) {
    value.low = kg_emit_binary(emitter, KG_M_FIRST_LANE, mask, value.low);
    if (value.high)
        value.high = kg_emit_binary(emitter, KG_M_FIRST_LANE, mask, value.high);
    return value;
}

KgScalar kg_lower_lane_zero(Lowering *lowering, KgScalar value) {
    return first_lane_of(&lowering->emitter, kg_truth(lowering->machine, true), value);
}

KgScalar kg_lower_first_lane(Lowering *lowering, KgScalar value) {
    KgEmitter *emitter = &lowering->emitter;
    if (kg_is_uniform(lowering->machine, value.low) && kg_is_uniform(lowering->machine, value.high))
        return value;
    if (kg_value(lowering->machine, value.low)->is_bool) {
        value = kg_lower_first_lane(lowering, kg_expand_convert(emitter, KG_U32, KG_BOOL, value));
        return kg_expand_convert(emitter, KG_BOOL, KG_U32, value);
    }
    return first_lane_of(emitter, lowering->mask, value);
}

static KgScalar lower_argument(Lowering *lowering, KgExpr name) {
    const KgPlace *place = kg_place_of(&lowering->arguments, name);
    KgType type = kg_type_of(lowering->kernel, name);
    if (!place) {
        kg_lower_refuse(lowering, "internal error: '%s' has no place in the argument block",
                        kg_symbol_name(lowering->kernel, name));
        return kg_expand_constant(&lowering->emitter, type, 0);
    }
    KgScalar value = {.low = kg_lower_entry(lowering, KG_M_ARGUMENT, place->offset)};
    if (place->size == 8)
        value.high = kg_lower_entry(lowering, KG_M_ARGUMENT, place->offset + 4);
    return type == KG_BOOL ? kg_expand_convert(&lowering->emitter, type, KG_U32, value) : value;
}

static KgScalar lower_name(Lowering *lowering, KgExpr name, uint32_t element, bool slots) {
    static const uint8_t hardware[] = {[KG_DIM_WORKGROUP] = KG_M_WORKGROUP_ID,
                                       [KG_DIM_WORKITEM] = KG_M_WORKITEM_ID,
                                       [KG_DIM_WAVEFRONT] = KG_M_WAVE_ID,
                                       [KG_DIM_LANE] = KG_M_LANE_ID};
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name);
    KgValue given = lowering->given[kg_symbol_id(lowering->kernel, name)];
    if (given)
        return (KgScalar){.low = given};
    if (symbol->kind == KG_PARAMETER || symbol->kind == KG_ARGUMENT)
        return lower_argument(lowering, name);
    if (symbol->kind == KG_REGISTER || !kg_node_is(symbol->node, KG_HARDWARE))
        return kg_lower_read(lowering, name, element, slots);
    uint32_t axis = symbol->node->dimension.axis;
    if (symbol->node->kind == KG_DIM_WORKGROUP &&
        axis >= lowering->kernel->launch->launch.grid.count)
        return kg_expand_constant(&lowering->emitter, KG_U32, 0);
    return (KgScalar){.low = kg_lower_entry(lowering, hardware[symbol->node->kind], axis)};
}

bool kg_lower_can_compute(Lowering *lowering, KgType type) {
    const KgChip *chip = lowering->machine->chip;
    if (type == KG_F64 && !kg_chip_has(chip, KG_FEATURE_F64))
        kg_lower_refuse(lowering, "%s has no f64 arithmetic", chip->name);
    return !lowering->failed;
}

KgScalar kg_lower_combine(Lowering *lowering, KgCombiner combiner, KgType type, KgScalar a,
                          KgScalar b) {
    static const uint8_t operators[] = {
        [KG_COMBINE_ADD] = KG_ADD, [KG_COMBINE_MIN] = KG_MIN, [KG_COMBINE_MAX] = KG_MAX,
        [KG_COMBINE_AND] = KG_AND, [KG_COMBINE_OR] = KG_OR,   [KG_COMBINE_XOR] = KG_XOR};
    return kg_expand_binary(&lowering->emitter, operators[combiner], type, a, b);
}

static bool is_supported(Lowering *lowering, KgTerm term, KgType type) {
    bool moves_bits =
        term.op == KG_SELECT || term.op == KG_BITCAST || term.op == KG_NEGATE || term.op == KG_ABS;
    if (term.op == KG_MAGIC_MULTIPLE || term.op == KG_MAGIC_SHIFT)
        kg_lower_refuse(lowering,
                        "only the host computes '%s'; clean-arguments makes it a kernel argument",
                        kg_operators[term.op].spelling);
    return !lowering->failed && (moves_bits || (kg_lower_can_compute(lowering, type) &&
                                                kg_lower_can_compute(lowering, term.type)));
}

static KgScalar lower_term(Lowering *lowering, KgExpr expr, uint32_t element, bool slots) {
    const KgKernel *kernel = lowering->kernel;
    KgTerm term = kg_term(kernel, expr);
    uint64_t bits;
    if (kg_is_constant(kernel, expr, &bits))
        return kg_expand_constant(&lowering->emitter, term.type, bits);
    if (kg_is_name(kernel, expr))
        return lower_name(lowering, expr, element, slots);
    KgScalar operands[3] = {{0}};
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
        operands[i] = lowering->values.items[term.operands[i]];
    if (term.op == KG_TO_SCALAR)
        return kg_lower_first_lane(lowering, operands[0]);
    KgType type = kg_type_of(kernel, term.operands[0]);
    if (!is_supported(lowering, term, type))
        return kg_expand_constant(&lowering->emitter, term.type, 0);
    return kg_expand(&lowering->emitter, term.op, term.type, type, operands);
}

static KgScalar lower_element(Lowering *lowering, const KgIds *order, uint32_t element,
                              bool slots) {
    KG_EXTEND(lowering->arena, &lowering->values, (size_t)KG_LAST(order) + 1);
    KG_FOR_EACH (const KgExpr, expr, order)
        if (!element || kg_has(lowering->kernel, *expr, KG_HAS_ELEMENTS))
            lowering->values.items[*expr] = lower_term(lowering, *expr, element, slots);
    return lowering->values.items[KG_LAST(order)];
}

KgScalar kg_lower_value(Lowering *lowering, KgExpr expr) {
    if (!lowering->steady)
        kg_walk_forget(&lowering->walk);
    const KgIds *order = kg_walk(&lowering->walk, expr);
    return order->count ? lower_element(lowering, order, 0, false) : lowering->values.items[expr];
}

const KgScalar *kg_lower_elements(Lowering *lowering, KgExpr expr, uint32_t count, bool slots) {
    const KgIds *order = kg_walk_afresh(&lowering->walk, expr);
    slots &= kg_is_name(lowering->kernel, expr);
    lowering->elements.count = 0;
    for (uint32_t element = 0; element < count; element++) {
        KgScalar value = kg_lower_has_room(lowering) || !element
                             ? lower_element(lowering, order, element, slots)
                             : lowering->elements.items[0];
        KG_PUSH(lowering->arena, &lowering->elements, value);
    }
    return lowering->elements.items;
}

KgScalar *kg_lower_own_elements(Lowering *lowering, KgExpr expr, uint32_t count) {
    return kg_copy(lowering->arena, kg_lower_elements(lowering, expr, count, false),
                   count * sizeof(KgScalar));
}

// Whether each element of the result is computed from no other element of it.
static bool is_element_wise(const KgKernel *kernel, const KgIds *order, KgExpr result) {
    KG_FOR_EACH (const KgExpr, expr, order)
        if (kg_term(kernel, *expr).op == KG_PART && kg_symbol(kernel, *expr)->expr == result)
            return false;
    return kg_term(kernel, result).op == KG_SYMBOL;
}

// When registers are short, narrow elements are packed as they come, and not all held first.
void kg_lower_assign(Lowering *lowering, const KgNode *node) {
    KgKernel *kernel = lowering->kernel;
    uint32_t count = kg_element_count(kernel, node->result);
    if (kg_lower_keeps_dwords(lowering, node->assign.value)) {
        kg_lower_write_dwords(lowering, node->result,
                              kg_lower_dwords(lowering, node->assign.value, count, false), false);
        return;
    }
    const KgIds *order = lowering->machine->frugal && kg_type_packing(node->type) > 1
                             ? kg_walk_afresh(&lowering->walk, node->assign.value)
                             : NULL;
    if (!order || !is_element_wise(kernel, order, node->result)) {
        kg_lower_write(lowering, node->result,
                       kg_lower_elements(lowering, node->assign.value, count, false), false);
        return;
    }
    for (uint32_t first = 0, length; first < count && kg_lower_has_room(lowering);
         first += length) {
        KgScalar pack[MAX_PACKING];
        length = (uint32_t)kg_min(kg_type_packing(node->type), count - first);
        for (uint32_t i = 0; i < length; i++)
            pack[i] = lower_element(lowering, order, first + i, false);
        kg_lower_write(lowering, kg_constant_part(kernel, node->result, first, length), pack,
                       false);
    }
}
