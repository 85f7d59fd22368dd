// Instruction selection: one walk that replaces each shared instruction with Xe's own. A value
// that is the same in all lanes becomes a scalar. Whatever needs a flag, the accumulator or a
// temporary register becomes a pseudo-instruction, so that the allocator meets none of those.
//
// Needs: no comparison of 64-bit integers. Keeps: SSA form and the markers.
#include "target/xe/selector.h"

enum {
    MAX_ARGUMENT_BYTES = 4 * XE_MAX_VECTOR, // later arguments are fetched where they are used
    FRUGAL_ARGUMENT_BYTES = 64,
    HOISTED_SCALARS = 24, // for each loop
    // What hoisting leaves for addresses, sequences and the allocator's copies.
    WORKING_SCALARS = 8,
    WORKING_VECTORS = 10,
};

// The one instruction of this kind, which stands at the start of the kernel.
static KgValue entry_value(Selector *selector, XeOpcode opcode, uint32_t immediate) {
    KgMachine *machine = selector->machine;
    KgValue value = kg_map_get(&selector->entry_values, kg_map_pair(opcode, immediate));
    if (value)
        return value;
    Model model = {.opcode = opcode, .immediate = immediate, .result_count = 1};
    value = kg_xe_append(selector, model, NULL)->values[0];
    KgInstruction *instruction = KG_POP(&selector->code);
    instruction->location = machine->location;
    KG_PUSH(machine->arena, &selector->entry, instruction);
    KgValueInfo *info = kg_value(machine, value);
    info->file = XE_SCALARS;
    info->is_bool = opcode == XE_LIVE_LANES;
    info->fixed = opcode == XE_PAYLOAD;
    info->physical = (uint16_t)immediate;
    selector->facts.items[value].place = 0;
    kg_map_put(selector->arena, &selector->entry_values, kg_map_pair(opcode, immediate), value);
    return value;
}

static KgValue nullary(Selector *selector, XeOpcode opcode) {
    Model model = {.opcode = opcode, .immediate = selector->current->immediate, .result_count = 1};
    return kg_xe_append(selector, model, NULL)->values[0];
}

static KgValue argument(Selector *selector) {
    uint32_t offset = selector->current->immediate;
    if (offset < xe_kernel(selector->machine)->argument_bytes)
        return entry_value(selector, XE_PAYLOAD,
                           xe_register_dwords(selector->machine) + offset / 4);
    selector->uniform = true;
    return nullary(selector, XE_FETCH);
}

static KgValue live_lanes(Selector *selector) {
    const KgMachine *machine = selector->machine;
    if (kg_machine_workgroup_size(machine) % machine->wave == 0)
        return kg_truth(selector->machine, true);
    return entry_value(selector, XE_LIVE_LANES, 0);
}

static KgValue select_any(Selector *selector) {
    if (is_literal(selector, operand(selector, 0)))
        return operand(selector, 0);
    KgValue operands[] = {operand(selector, 0), live_lanes(selector)};
    return kg_xe_append_bool(selector, (Model){.opcode = XE_ANY, .operand_count = 2}, operands);
}

static KgValue select_first_lane(Selector *selector) {
    KgValue mask = operand(selector, 0), value = operand(selector, 1);
    selector->uniform = true;
    if (is_literal(selector, value) || kg_value(selector->machine, value)->file == XE_SCALARS)
        return value;
    if (kg_is_uniform(selector->machine, mask))
        return unary(selector, XE_MOV, XE_UD, as(XE_UD, value));
    KgValue live = live_lanes(selector);
    if (is_literal(selector, live))
        live = literal(selector, (uint32_t)kg_low_mask(selector->machine->wave));
    XeType bits = xe_mask_type(selector->machine);
    mask = kg_xe_compute(selector, XE_AND, 0, XE_UD, (Source[]){as(bits, mask), as(bits, live)});
    KgValue found = unary(selector, XE_FBL, XE_UD, as(XE_UD, mask)); // -1 for none
    return kg_xe_pick(selector, value, extreme(selector, XE_GE, XE_D, found, literal(selector, 0)));
}

// What a thread starts with, and what looks across its lanes. 0 for anything else.
static KgValue select_thread_value(Selector *selector) {
    static const uint8_t groups[] = {XE_GROUP_X, XE_GROUP_Y, XE_GROUP_Z};
    switch (selector->current->opcode) {
    case KG_M_ARGUMENT:
        return argument(selector);
    case KG_M_WORKGROUP_ID:
        return entry_value(selector, XE_PAYLOAD, groups[selector->current->immediate]);
    case KG_M_WAVE_ID:
        return unary(selector, XE_MOV, XE_UD,
                     as(XE_UB, entry_value(selector, XE_PAYLOAD, XE_THREAD)));
    case KG_M_LANE_ID:
        selector->uniform = false;
        return nullary(selector, XE_LANE_ID);
    case KG_M_ANY:
        return select_any(selector);
    case KG_M_FIRST_LANE:
        return select_first_lane(selector);
    case KG_M_COPY:
        return operand(selector, 0);
    default:
        return 0;
    }
}

static void open_loop(Selector *selector) {
    const KgMachine *machine = selector->machine;
    OpenLoop loop = {.place = selector->place, .output_place = selector->code.count};
    if (!machine->frugal && machine->level) {
        loop.spare[XE_SCALARS] = HOISTED_SCALARS;
        loop.spare[XE_VECTORS] = selector->spare_vectors;
    }
    // What an outer loop hoists lives through the inner ones, so they share one allowance.
    if (selector->loops.count)
        loop.spare[XE_VECTORS] = KG_LAST(&selector->loops).spare[XE_VECTORS];
    KG_PUSH(selector->arena, &selector->loops, loop);
}

static void close_loop(Selector *selector) {
    OpenLoop loop = KG_POP(&selector->loops);
    KgCode *code = &selector->code;
    if (selector->loops.count)
        KG_LAST(&selector->loops).spare[XE_VECTORS] = loop.spare[XE_VECTORS];
    if (!loop.hoisted.count)
        return;
    uint32_t length = code->count - loop.output_place;
    KG_EXTEND(selector->machine->arena, code, code->count + loop.hoisted.count);
    KgInstruction **start = code->items + loop.output_place;
    memmove(start + loop.hoisted.count, start, length * sizeof *start);
    memcpy(start, loop.hoisted.items, loop.hoisted.count * sizeof *start);
}

// Markers and traps stay what they are, and learn how they must branch.
static void keep_branch(Selector *selector, KgInstruction *instruction) {
    const KgMachine *machine = selector->machine;
    if (instruction->opcode == KG_M_LOOP)
        open_loop(selector);
    if (instruction->opcode == KG_M_END_LOOP && selector->loops.count)
        close_loop(selector);
    if ((instruction->condition_count || instruction->opcode == KG_M_TRAP) &&
        xe_has(machine, XE_FUSED_PAIRS) &&
        kg_value(machine, kg_operands(instruction)[0])->spread != KG_SAME_IN_WORKGROUP)
        instruction->flags = XE_DIVERGENT;
    for (uint32_t i = 0; i < instruction->result_count; i++)
        selector->facts.items[instruction->values[i]].place = selector->place;
    selector->block_place = selector->place;
    KG_PUSH(machine->arena, &selector->code, instruction);
}

static bool select_instruction(Selector *selector, KgInstruction *instruction) {
    const KgMachine *machine = selector->machine;
    KgValue *operands = kg_operands(instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (selector->facts.items[operands[i]].replacement)
            operands[i] = selector->facts.items[operands[i]].replacement;
    selector->current = instruction;
    selector->uniform = instruction->result_count && kg_is_uniform(machine, instruction->values[0]);
    if (kg_is_marker(instruction) || instruction->opcode == KG_M_TRAP) {
        keep_branch(selector, instruction);
        return true;
    }
    KgValue value = select_thread_value(selector);
    if (value)
        kg_xe_replace(selector, 0, value);
    if (value || kg_xe_select_wide(selector) || kg_xe_select_integer(selector) ||
        kg_xe_select_float(selector) || kg_xe_select_shuffle(selector) ||
        kg_xe_select_memory(selector))
        return true;
    kg_error(machine->context, instruction->location, "%s has no instruction for this '%s'",
             machine->chip->name, kg_opcode_info(machine, instruction->opcode).name);
    return false;
}

static void survey(Selector *selector) {
    KgMachine *machine = selector->machine;
    XeKernel *kernel = xe_kernel(machine);
    unsigned limit = machine->frugal ? FRUGAL_ARGUMENT_BYTES : MAX_ARGUMENT_BYTES;
    bool has_loop = false;
    KG_EXTEND(selector->arena, &selector->facts, machine->values.count);
    KG_FOR_EACH (KgInstruction *const, item, &machine->code) {
        const KgInstruction *instruction = *item;
        unsigned bytes = (instruction->immediate / XE_GRANULE + 1) * XE_GRANULE;
        if (instruction->opcode == KG_M_ARGUMENT && bytes <= limit)
            kernel->argument_bytes = (unsigned)kg_max(kernel->argument_bytes, bytes);
        kg_xe_note_qwords(selector, instruction);
        kernel->has_barrier |= instruction->opcode == KG_M_BARRIER && xe_thread_count(machine) > 1;
        has_loop |= instruction->opcode == KG_M_LOOP;
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            selector->facts.items[kg_operands(instruction)[i]].uses++;
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            KgValueInfo *info = kg_value(machine, instruction->values[i]);
            info->file = info->is_bool || info->spread != KG_PER_LANE ? XE_SCALARS : XE_VECTORS;
            info->size = 1;
        }
    }
    if (!has_loop)
        return;
    XePressure pressure = kg_xe_measure_pressure(machine);
    pressure.units[XE_SCALARS] += WORKING_SCALARS;
    kg_xe_lay_out_registers(machine, pressure);
    uint32_t needed = pressure.units[XE_VECTORS] + WORKING_VECTORS;
    selector->spare_vectors = (uint32_t)kg_max(kernel->vector_count, needed) - needed;
}

bool kg_xe_select(KgMachine *machine) {
    machine->target = KG_NEW(machine->arena, XeKernel);
    Selector selector = {.machine = machine, .arena = kg_arena_create(machine->context)};
    survey(&selector);
    selector.unfenced = kg_xe_find_unfenced_stores(machine, selector.arena);
    bool selected = true;
    for (uint32_t i = 0; selected && i < machine->code.count; i++) {
        selector.place = i + 1;
        selected = select_instruction(&selector, machine->code.items[i]);
    }
    if (selected) {
        KG_FOR_EACH (KgInstruction *const, instruction, &selector.code)
            KG_PUSH(machine->arena, &selector.entry, *instruction);
        machine->code = selector.entry;
    }
    kg_arena_destroy(selector.arena);
    if (selected)
        kg_remove_dead_values(machine);
    return selected;
}
