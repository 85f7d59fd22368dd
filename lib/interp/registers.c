// What names stand for in a wave: registers, given dimensions and launch-time values.
#include "interp/machine.h"
#include "ir/evaluate.h"
#include "ir/literal.h"
#include "ir/print.h"

static bool is_counter(const KgSymbol *symbol) {
    return symbol->kind == KG_DIMENSION && symbol->node->kind == KG_DIM_FOR_LOOP;
}

static bool unrolled_value(void *data, KgExpr dimension, uint64_t *bits) {
    const Machine *machine = data;
    *bits = machine->wave->state->givers[kg_symbol_id(machine->kernel, dimension)]->values[0];
    return true;
}

uint32_t kg_interp_first_element(Machine *machine, KgExpr name_or_part) {
    KgTerm term = kg_term(machine->kernel, name_or_part);
    uint64_t first = 0;
    if (term.op == KG_PART)
        kg_evaluate(machine->kernel, term.operands[1], unrolled_value, machine, &first);
    return (uint32_t)first;
}

typedef struct Slot {
    uint64_t *values, *written;
} Slot;

static Slot find_slot(Machine *machine, const KgSymbol *symbol, uint32_t element) {
    const WaveState *state = machine->wave->state;
    uint32_t id = kg_symbol_id(machine->kernel, symbol->expr);
    size_t width = symbol->register_class == KG_SGPR ? 1 : machine->width;
    KgIds permutation = kg_register_permutation(machine->kernel, symbol->expr);
    uint32_t slot = permutation.count && !machine->by_slot ? permutation.items[element] : element;
    if (!state->registers[id])
        state->registers[id] = KG_NEW_ARRAY(machine->arena, uint64_t, symbol->count * width);
    return (Slot){state->registers[id] + slot * width,
                  &state->written[machine->first_slots[id] + slot]};
}

static Lanes read_register(Machine *machine, KgExpr name_or_part) {
    const KgSymbol *symbol = kg_symbol(machine->kernel, name_or_part);
    uint32_t element =
        kg_has(machine->kernel, name_or_part, KG_HAS_ELEMENTS) ? machine->element : 0;
    Slot slot =
        find_slot(machine, symbol, kg_interp_first_element(machine, name_or_part) + element);
    return (Lanes){slot.values, *slot.written, 0, symbol->register_class == KG_SGPR};
}

static Lanes read_dimension(Machine *machine, KgExpr dimension) {
    const Wave *wave = machine->wave;
    const KgNode *node = kg_declaration(machine->kernel, dimension);
    const Frame *giver = wave->state->givers[kg_symbol_id(machine->kernel, dimension)];
    Lanes value = {.values = machine->lane_numbers, .written = ALL_LANES};
    if (kg_interp_read_mapped(machine, dimension, &value))
        return value;
    if (giver)
        return giver->given;
    switch (node->kind) {
    case KG_DIM_WORKGROUP:
        return scalar_lanes(&wave->workgroup->position[node->dimension.axis]);
    case KG_DIM_WAVEFRONT:
        return scalar_lanes(&wave->index);
    case KG_DIM_WORKITEM:
        value.values = machine->work_items[node->dimension.axis] + wave->index * machine->width;
        return value;
    case KG_DIM_LANE:
        return value;
    default:
        return read_register(machine, dimension);
    }
}

static Lanes read_name(void *data, KgExpr name_or_part) {
    Machine *machine = data;
    const KgSymbol *symbol = kg_symbol(machine->kernel, name_or_part);
    uint32_t id = kg_symbol_id(machine->kernel, name_or_part);
    Lanes value = symbol->kind == KG_REGISTER    ? read_register(machine, name_or_part)
                  : symbol->kind == KG_DIMENSION ? read_dimension(machine, symbol->expr)
                                                 : scalar_lanes(&machine->launch->values[id]);
    if (machine->wave->state->deallocated[id])
        value.written = 0;
    value.lacking = machine->lanes & ~value.written ? name_or_part : 0;
    return value;
}

static _Noreturn void fault_lacking(Machine *machine, uint64_t lane, KgExpr name_or_part) {
    const KgKernel *kernel = machine->kernel;
    const KgSymbol *symbol = kg_symbol(kernel, name_or_part);
    const char *name = name_of(machine, name_or_part);
    if (symbol->kind == KG_ARGUMENT)
        FAULT(machine, lane, "'%s' is used after its 'deallocate'", name);
    if (machine->wave->state->givers[kg_symbol_id(kernel, name_or_part)])
        FAULT(machine, lane, "'%s' was given no value below its size", name);
    if (symbol->count > 1)
        name =
            kg_format(machine->arena, "%s[%u]", name,
                      kg_interp_first_element(machine, name_or_part) +
                          (kg_has(kernel, name_or_part, KG_HAS_ELEMENTS) ? machine->element : 0));
    FAULT(machine, lane, "it reads '%s', which was never written in this lifetime", name);
}

static Lanes take_first_lane(void *data, Lanes operand) {
    Machine *machine = data;
    uint64_t lane = first_lane(machine);
    if (!machine->wave->mask)
        FAULT(machine, lane, "'to_scalar' reads a per-lane value, and no lane is active");
    if (!(operand.written >> lane & 1))
        fault_lacking(machine, lane, operand.lacking);
    return scalar_lanes(&operand.values[lane]);
}

void kg_interp_prepare_registers(Machine *machine) {
    KgKernel *kernel = machine->kernel;
    machine->evaluator = (Evaluator){.kernel = kernel,
                                     .arena = machine->arena,
                                     .width = machine->width,
                                     .read = read_name,
                                     .to_scalar = take_first_lane,
                                     .data = machine};
    machine->first_slots = KG_NEW_ARRAY(machine->arena, uint32_t, kernel->symbols.count);
    for (uint32_t id = 0; id < kernel->symbols.count; id++) {
        const KgSymbol *symbol = kg_symbol(kernel, kernel->symbols.items[id]);
        machine->first_slots[id] = machine->slot_count;
        if (__builtin_add_overflow(machine->slot_count, symbol->count, &machine->slot_count))
            kg_context_exhausted(kernel->context);
    }
    uint32_t count = machine->wave_count * machine->width, stride = 1;
    for (uint32_t axis = 0; axis < 3; stride *= kg_workgroup_extent(kernel, axis++)) {
        machine->work_items[axis] = KG_NEW_ARRAY(machine->arena, uint64_t, count);
        for (uint32_t item = 0; item < count; item++)
            machine->work_items[axis][item] = item / stride % kg_workgroup_extent(kernel, axis);
    }
    for (uint32_t lane = 0; lane < MAX_LANES; lane++)
        machine->lane_numbers[lane] = lane;
}

Lanes kg_interp_peek(Machine *machine, KgExpr expr, uint32_t element) {
    machine->element = element;
    return kg_interp_evaluate(&machine->evaluator, expr);
}

void kg_interp_require(Machine *machine, Lanes value, KgExpr expr) {
    if (!value.scalar && machine->lanes & ~machine->wave->mask)
        FAULT(machine, 0,
              "it needs one value of '%.200s', which is per-lane, and no lane is active",
              kg_expr_text(machine->kernel, expr));
    if (machine->lanes & ~value.written)
        fault_lacking(machine, kg_trailing_zeros(machine->lanes & ~value.written), value.lacking);
}

Lanes kg_interp_read(Machine *machine, KgExpr expr, uint32_t element) {
    Lanes value = kg_interp_peek(machine, expr, element);
    kg_interp_require(machine, value, expr);
    return value;
}

static const char *value_text(const Machine *machine, KgExpr expr, uint64_t bits) {
    KgText text = {.arena = machine->arena};
    kg_print_literal(&text, kg_type_of(machine->kernel, expr), bits);
    return kg_text_string(&text);
}

uint64_t kg_interp_read_uniform(Machine *machine, KgExpr expr, const char *what) {
    if (!machine->lanes)
        act_as_scalar(machine);
    Lanes value = kg_interp_read(machine, expr, 0);
    uint64_t first = lane_value(value, first_lane(machine));
    FOR_EACH_LANE (lane, value.scalar ? 0 : machine->lanes)
        if (value.values[lane] != first)
            FAULT(machine, lane,
                  "active lanes must agree on the %s, and it is %s here but %s in lane %" PRIu64,
                  what, value_text(machine, expr, value.values[lane]),
                  value_text(machine, expr, first), first_lane(machine));
    return first;
}

void kg_interp_read_all(Machine *machine, KgExpr expr, uint32_t count, uint64_t *staged) {
    bool varies = kg_has(machine->kernel, expr, KG_HAS_ELEMENTS);
    Lanes value = kg_interp_read(machine, expr, 0);
    for (uint32_t element = 0; element < count; element++, staged += machine->width) {
        if (element && varies)
            value = kg_interp_read(machine, expr, element);
        if (!value.scalar)
            memcpy(staged, value.values, machine->width * sizeof *staged);
        for (uint32_t lane = 0; value.scalar && lane < machine->width; lane++)
            staged[lane] = *value.values;
    }
}

uint64_t *kg_interp_read_staged(Machine *machine, unsigned which, KgExpr expr, uint32_t count) {
    uint64_t *staged = stage(machine, which, count);
    kg_interp_read_all(machine, expr, count, staged);
    return staged;
}

void kg_interp_check_given(Machine *machine, KgExpr dimension, Lanes value) {
    KgKind kind = kg_declaration(machine->kernel, dimension)->kind;
    if (kind == KG_DIM_USER || kind == KG_DIM_SUBDIM)
        return;
    uint64_t size = kg_launch_size(machine->launch, dimension);
    FOR_EACH_LANE (lane, machine->lanes)
        if (lane_value(value, lane) >= size)
            FAULT(machine, lane, "'%s' is given %" PRIu64 ", and its size is %" PRIu64,
                  name_of(machine, dimension), lane_value(value, lane), size);
}

static bool in_body_that_counts(const Machine *machine, KgExpr counter) {
    for (uint32_t depth = 1; depth < machine->wave->depth; depth++) {
        const Frame *frame = &machine->wave->state->frames[depth];
        if (frame->node->kind != KG_OP_FOR_LOOP || frame->region != &frame->node->flow.body)
            continue;
        KG_FOR_EACH (const KgExpr, owned, &machine->survey.owned[frame->node->id])
            if (*owned == counter)
                return true;
    }
    return false;
}

static void write_slot(const Machine *machine, Slot slot, const uint64_t *values, bool scalar) {
    if (scalar)
        *slot.values = values[first_lane(machine)];
    else if (machine->lanes == kg_low_mask(machine->width))
        memcpy(slot.values, values, machine->width * sizeof *values);
    else
        FOR_EACH_LANE (lane, machine->wave->mask)
            slot.values[lane] = values[lane];
    *slot.written |= scalar ? ALL_LANES : machine->wave->mask;
}

void kg_interp_write(Machine *machine, const uint64_t *staged, uint32_t count) {
    KgExpr result = machine->node->result;
    const KgSymbol *symbol = kg_symbol(machine->kernel, result);
    uint32_t first = kg_interp_first_element(machine, result);
    uint32_t length = kg_element_count(machine->kernel, result);
    for (uint32_t i = 0; i < length; i++)
        write_slot(machine, find_slot(machine, symbol, first + i),
                   staged + (count > 1 ? (size_t)i * machine->width : 0),
                   symbol->register_class == KG_SGPR);
    if (machine->tags)
        kg_interp_write_tags(machine);
    if (is_counter(symbol) && in_body_that_counts(machine, symbol->expr))
        kg_interp_check_given(machine, symbol->expr, read_register(machine, symbol->expr));
}

void kg_interp_forget(Machine *machine, KgExpr name) {
    const KgSymbol *symbol = kg_symbol(machine->kernel, name);
    uint32_t id = kg_symbol_id(machine->kernel, name);
    WaveState *state = machine->wave->state;
    state->deallocated[id] = symbol->kind == KG_ARGUMENT;
    memset(&state->written[machine->first_slots[id]], 0, symbol->count * sizeof *state->written);
}
