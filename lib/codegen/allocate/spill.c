// Writes what eviction decided. A value is stored once, where it is made, or after the loops there
// that it outlasts in its register. It is reloaded just before a use, or before a loop that has
// room for it. A reload serves no use that it does not come before on every path, so nothing new
// has to flow through a marker.
#include "codegen/allocate/spill.h"

typedef struct OpenLoop {
    uint32_t end;
    KgIds postponed; // to be stored after it
} OpenLoop;

typedef struct Writer {
    const Spilling *spilling;
    KgMachine *machine;
    KgValue *names; // by value: what has it in a register, or 0
    KgValue *homes; // by value: what has it in the refuge, or its constant
    KgIds reloaded; // the values, in order
    KgIds arms;     // for each that is open, the length of `reloaded` at its start
    KG_VECTOR(OpenLoop) loops;
    KgCode out;
    KgLocation location;
    uint32_t stores;
} Writer;

// Adds a copy of `source` to a new value that is otherwise like `like`.
static KgValue add_copy(KgMachine *machine, KgCode *out, KgValue source, KgValue like,
                        uint32_t file, KgLocation location) {
    KgInstruction model = {
        .opcode = KG_M_COPY, .location = location, .result_count = 1, .operand_count = 1};
    KgInstruction *copy = kg_instruction_create(machine, &model);
    copy->values[0] = kg_value_create(machine, copy);
    copy->values[1] = source;
    KgValueInfo *info = kg_value(machine, copy->values[0]);
    *info = *kg_value(machine, like);
    info->definition = copy;
    info->file = (uint8_t)file;
    info->fixed = false;
    KG_PUSH(machine->arena, out, copy);
    return copy->values[0];
}

void kg_spiller_convert_flows(KgMachine *machine, KgArena *arena) {
    const uint32_t *partners = kg_match_markers(machine, arena);
    KgCode out = {0};
    for (uint32_t place = 0; place < machine->code.count; place++) {
        KgInstruction *instruction = machine->code.items[place];
        KgValue *flowing = kg_operands(instruction) + read_count(instruction);
        for (uint32_t i = 0; i < flow_count_of(instruction); i++) {
            KgValue merge = merged_values(machine, partners, place)[i];
            const KgValueInfo *from = kg_value(machine, flowing[i]), *to = kg_value(machine, merge);
            if (from->definition && (from->file != to->file || from->size != to->size))
                flowing[i] =
                    add_copy(machine, &out, flowing[i], merge, to->file, instruction->location);
        }
        KG_PUSH(machine->arena, &out, instruction);
    }
    machine->code = out;
}

static uint32_t refuge_of(const Spilling *spilling) {
    return spilling->model->files[spilling->file].refuge;
}

static KgValue load(Writer *writer, KgValue source, KgValue like) {
    return add_copy(writer->machine, &writer->out, source, like, writer->spilling->file,
                    writer->location);
}

static KgValue store(Writer *writer, KgValue source) {
    return add_copy(writer->machine, &writer->out, source, source, refuge_of(writer->spilling),
                    writer->location);
}

static KgValue in_register(Writer *writer, KgValue value) {
    if (!writer->names[value]) {
        writer->names[value] = load(writer, writer->homes[value], value);
        KG_PUSH(writer->spilling->arena, &writer->reloaded, value);
    }
    return writer->names[value];
}

static void store_or_postpone(Writer *writer, KgValue value) {
    const Spilling *spilling = writer->spilling;
    if (writer->loops.count && spilling->fates[value].leaves > KG_LAST(&writer->loops).end + 1)
        KG_PUSH(spilling->arena, &KG_LAST(&writer->loops).postponed, value);
    else
        writer->homes[value] = store(writer, value);
}

static void write_results(Writer *writer, const KgInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        KgValue value = instruction->values[i];
        const Fate *fate = &writer->spilling->fates[value];
        if (fate->demoted) {
            kg_value(writer->machine, value)->file = (uint8_t)refuge_of(writer->spilling);
            writer->names[value] = 0;
            writer->homes[value] = value;
            writer->stores++;
        } else if (fate->stored && !writer->homes[value]) {
            store_or_postpone(writer, value);
            writer->stores++;
        }
    }
}

// A constant gets to the refuge by way of a register, as does a fixed value that was not stored.
static KgValue in_refuge(Writer *writer, KgValue value, KgValue merge) {
    KgValue home = writer->homes[value] ? writer->homes[value] : value;
    const KgValueInfo *info = kg_value(writer->machine, home);
    if (info->definition && info->file == refuge_of(writer->spilling))
        return home;
    return store(writer, load(writer, home, merge));
}

// What goes to the refuge comes first, while the registers for the rest are still free.
static void write_flows(Writer *writer, const KgInstruction *marker, const KgValue *merged) {
    const Fate *fates = writer->spilling->fates;
    KgValue *flowing = kg_operands(marker) + marker->condition_count;
    for (uint32_t i = 0; i < flow_count_of(marker); i++)
        if (fates[merged[i]].demoted)
            flowing[i] = in_refuge(writer, flowing[i], merged[i]);
    for (uint32_t i = 0; i < flow_count_of(marker); i++) {
        KgValue value = flowing[i];
        if (!fates[merged[i]].demoted)
            flowing[i] = writer->names[value] ? writer->names[value]
                                              : load(writer, writer->homes[value], value);
    }
}

static void follow_marker(Writer *writer, unsigned opcode, uint32_t place) {
    const Spilling *spilling = writer->spilling;
    if ((opcode == KG_M_ELSE || opcode == KG_M_END_IF) && writer->arms.count)
        for (uint32_t start = KG_POP(&writer->arms); writer->reloaded.count > start;)
            writer->names[KG_POP(&writer->reloaded)] = 0;
    if (opcode == KG_M_IF || opcode == KG_M_ELSE) {
        KG_PUSH(spilling->arena, &writer->arms, writer->reloaded.count);
    } else if (opcode == KG_M_LOOP) {
        KG_PUSH(spilling->arena, &writer->loops, (OpenLoop){.end = spilling->partners[place]});
        KG_FOR_EACH (Use *const, enter, &spilling->entering[place])
            if ((*enter)->cancelled)
                writer->names[(*enter)->value] = 0;
    } else if (opcode == KG_M_END_LOOP && writer->loops.count) {
        OpenLoop loop = KG_POP(&writer->loops);
        KG_FOR_EACH (const KgValue, value, &loop.postponed)
            store_or_postpone(writer, *value);
    }
}

static void write_instruction(Writer *writer, uint32_t place) {
    const Spilling *spilling = writer->spilling;
    KgInstruction *instruction = writer->machine->code.items[place];
    writer->location = instruction->location;
    KG_FOR_EACH (const KgValue, value, &spilling->evicted[place])
        writer->names[*value] = 0;
    if (kg_is_marker(instruction))
        write_flows(writer, instruction, merged_values(writer->machine, spilling->partners, place));
    KG_FOR_EACH (Use *const, enter, &spilling->entering[place])
        if (!(*enter)->cancelled)
            in_register(writer, (*enter)->value);
    for (uint32_t i = 0; i < read_count(instruction); i++)
        kg_operands(instruction)[i] = in_register(writer, kg_operands(instruction)[i]);
    KG_PUSH(writer->machine->arena, &writer->out, instruction);
    follow_marker(writer, instruction->opcode, place);
    write_results(writer, instruction);
}

// What flows to a demoted result must be in the refuge by then.
static void store_demoted_flows(const Spilling *spilling) {
    for (uint32_t place = 0; place < spilling->machine->code.count; place++) {
        const KgInstruction *instruction = spilling->machine->code.items[place];
        for (uint32_t i = 0; i < flow_count_of(instruction); i++) {
            KgValue merge = merged_values(spilling->machine, spilling->partners, place)[i];
            KgValue value = kg_operands(instruction)[instruction->condition_count + i];
            if (!spilling->fates[merge].demoted || !competes(spilling, value))
                continue;
            spilling->fates[value].stored = true;
            note_leaving(&spilling->fates[value], place);
        }
    }
}

// A choice that reached back may leave a copy with no reader.
static void drop_unread_copies(KgMachine *machine, KgArena *arena) {
    uint32_t *uses = kg_count_uses(machine, arena), first = machine->code.count;
    KgInstruction **code = machine->code.items;
    for (uint32_t place = machine->code.count; place--;) {
        if (code[place]->opcode == KG_M_COPY && !uses[code[place]->values[0]])
            uses[code[place]->values[1]]--;
        else
            code[--first] = code[place];
    }
    machine->code.count -= first;
    for (uint32_t place = 0; place < machine->code.count; place++)
        code[place] = code[first + place];
}

static uint32_t write_code(const Spilling *spilling) {
    KgMachine *machine = spilling->machine;
    Writer writer = {.spilling = spilling,
                     .machine = machine,
                     .names = KG_NEW_ARRAY(spilling->arena, KgValue, machine->values.count),
                     .homes = KG_NEW_ARRAY(spilling->arena, KgValue, machine->values.count)};
    for (KgValue value = 0; value < machine->values.count; value++) {
        writer.names[value] = value;
        writer.homes[value] = competes(spilling, value) ? constant_of(machine, value) : 0;
    }
    for (uint32_t place = 0; place < machine->code.count; place++)
        write_instruction(&writer, place);
    machine->code = writer.out;
    drop_unread_copies(machine, spilling->arena);
    return writer.stores;
}

uint32_t kg_spill(KgMachine *machine, const KgRegisterModel *model, uint32_t file, uint32_t room) {
    KgArena *arena = kg_arena_create(machine->context);
    Spilling spilling = {.machine = machine,
                         .model = model,
                         .file = file,
                         .room = room,
                         .arena = arena,
                         .partners = kg_match_markers(machine, arena),
                         .fates = KG_NEW_ARRAY(arena, Fate, machine->values.count),
                         .entering = KG_NEW_ARRAY(arena, Uses, machine->code.count),
                         .evicted = KG_NEW_ARRAY(arena, KgIds, machine->code.count + 1)};
    kg_spiller_list_uses(&spilling);
    kg_spiller_evict(&spilling);
    store_demoted_flows(&spilling);
    uint32_t stores = write_code(&spilling);
    kg_arena_destroy(arena);
    return stores;
}
