// Dead-value removal: marks what the effects depend on, and sweeps the rest. It is optimistic, so
// a value that only feeds itself around a loop goes, and so does an `if` that nothing needs.
// Loops stay, as one may be waiting for another wave.
#include "codegen/machine.h"

typedef struct Marking {
    KgMachine *machine;
    KgArena *arena;
    const uint32_t *partners;
    uint32_t *enclosing; // by place: one past the place of the IF around it, or 0
    uint32_t *places;    // by value: where it is defined
    uint32_t *slots;     // by value: which result it is
    bool *needed;        // by place
    bool *live;          // by value
    KgIds pending;
} Marking;

static void mark_values(Marking *marking, const KgValue *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (marking->live[values[i]] || !kg_value(marking->machine, values[i])->definition)
            continue;
        marking->live[values[i]] = true;
        KG_PUSH(marking->arena, &marking->pending, values[i]);
    }
}

static void mark_instruction(Marking *marking, uint32_t place) {
    for (; !marking->needed[place]; place = marking->enclosing[place] - 1) {
        const KgInstruction *instruction = marking->machine->code.items[place];
        marking->needed[place] = true;
        mark_values(marking, kg_operands(instruction),
                    kg_is_marker(instruction) ? instruction->condition_count
                                              : instruction->operand_count);
        if (!marking->enclosing[place])
            break;
    }
}

static void mark_definition(Marking *marking, KgValue value) {
    uint32_t place = marking->places[value];
    KgInstruction *const *code = marking->machine->code.items;
    mark_instruction(marking, place);
    if (!kg_is_marker(code[place]))
        return;
    const KgInstruction *ends[] = {code[place], code[marking->partners[place]]};
    for (size_t i = 0; i < KG_COUNT_OF(ends); i++)
        mark_values(marking,
                    kg_operands(ends[i]) + ends[i]->condition_count + marking->slots[value], 1);
}

static bool has_effect(const KgMachine *machine, const KgInstruction *instruction) {
    if (instruction->opcode == KG_M_LOAD || instruction->opcode == KG_M_BLOCK_LOAD ||
        instruction->opcode == KG_M_LOAD_TRANSPOSED)
        return instruction->flags & KG_ACCESS_SCOPED;
    return instruction->opcode == KG_M_LOOP || instruction->opcode == KG_M_END_LOOP ||
           kg_opcode_info(machine, instruction->opcode).traits & KG_M_EFFECT;
}

// ELSE and END_IF count as inside their IF.
static void survey(Marking *marking) {
    const KgCode *code = &marking->machine->code;
    for (uint32_t place = 0, inside = 0; place < code->count; place++) {
        const KgInstruction *instruction = code->items[place];
        marking->enclosing[place] = inside;
        if (instruction->opcode == KG_M_IF)
            inside = place + 1;
        else if (instruction->opcode == KG_M_END_IF)
            inside = marking->enclosing[inside - 1];
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            marking->places[instruction->values[i]] = place;
            marking->slots[instruction->values[i]] = i;
        }
    }
}

static void sweep_flow(const Marking *marking, KgInstruction *merge, KgInstruction *partner) {
    uint32_t count = merge->result_count, kept = 0;
    KgValue *own = kg_operands(merge), *other = kg_operands(partner) + partner->condition_count;
    for (uint32_t i = 0; i < count; i++) {
        if (!marking->live[merge->values[i]])
            continue;
        merge->values[kept] = merge->values[i];
        own[kept] = own[i];
        other[kept++] = other[i];
    }
    memmove(merge->values + kept, own, kept * sizeof *own);
    merge->result_count = merge->operand_count = kept;
    partner->operand_count = partner->condition_count + kept;
}

static void sweep(const Marking *marking) {
    KgCode *code = &marking->machine->code;
    for (uint32_t place = 0; place < code->count; place++)
        if (code->items[place]->opcode == KG_M_LOOP || code->items[place]->opcode == KG_M_END_IF)
            sweep_flow(marking, code->items[place], code->items[marking->partners[place]]);
    uint32_t kept = 0;
    for (uint32_t place = 0; place < code->count; place++) {
        unsigned opcode = code->items[place]->opcode;
        if (marking->needed[opcode == KG_M_ELSE || opcode == KG_M_END_IF
                                ? marking->enclosing[place] - 1
                                : place])
            code->items[kept++] = code->items[place];
    }
    code->count = kept;
}

void kg_remove_dead_values(KgMachine *machine) {
    KgArena *arena = kg_arena_create(machine->context);
    uint32_t places = machine->code.count, values = machine->values.count;
    Marking marking = {.machine = machine,
                       .arena = arena,
                       .partners = kg_match_markers(machine, arena),
                       .enclosing = KG_NEW_ARRAY(arena, uint32_t, places),
                       .places = KG_NEW_ARRAY(arena, uint32_t, values),
                       .slots = KG_NEW_ARRAY(arena, uint32_t, values),
                       .needed = KG_NEW_ARRAY(arena, bool, places),
                       .live = KG_NEW_ARRAY(arena, bool, values)};
    survey(&marking);
    for (uint32_t place = 0; place < places; place++)
        if (has_effect(machine, machine->code.items[place]))
            mark_instruction(&marking, place);
    while (marking.pending.count)
        mark_definition(&marking, KG_POP(&marking.pending));
    sweep(&marking);
    kg_arena_destroy(arena);
}
