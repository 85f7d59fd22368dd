// Value numbering. The emitter folds and merges whatever passes through it, so the code is simply
// emitted again, now with all that is known: uniform values, hoisted ones, and values that a loop
// or an `if` turned out not to change. It keeps the order of instructions.
#include "codegen/emit.h"
#include "codegen/optimise.h"

typedef struct Numbering {
    KgMachine *machine;
    KgEmitter emitter;
    KgValue *replacements; // by old value
    KgIds operands, results;
} Numbering;

static KgValue replacement(const Numbering *numbering, KgValue value) {
    return numbering->replacements[value] ? numbering->replacements[value] : value;
}

static void emit_again(Numbering *numbering, const KgInstruction *instruction) {
    KgArena *arena = numbering->emitter.arena;
    KG_EXTEND(arena, &numbering->operands, instruction->operand_count);
    KG_EXTEND(arena, &numbering->results, instruction->result_count);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        numbering->operands.items[i] = replacement(numbering, kg_operands(instruction)[i]);
    numbering->emitter.location = instruction->location;
    kg_emit(&numbering->emitter, instruction, numbering->operands.items, numbering->results.items);
    for (uint32_t i = 0; i < instruction->result_count; i++)
        numbering->replacements[instruction->values[i]] = numbering->results.items[i];
}

static void simplify_merge(Numbering *numbering, const KgInstruction *old,
                           const KgInstruction *partner) {
    KgMachine *machine = numbering->machine;
    for (uint32_t i = 0; i < old->result_count; i++) {
        KgValue merged = old->values[i], own = kg_operands(old)[i],
                other = kg_operands(partner)[partner->condition_count + i];
        KgValueInfo *info = kg_value(machine, numbering->replacements[merged]);
        if (old->opcode == KG_M_LOOP) {
            info->spread = kg_value(machine, merged)->spread;
            info->maximum = kg_value(machine, merged)->maximum;
        }
        if (other == merged || replacement(numbering, other) == replacement(numbering, own))
            numbering->replacements[merged] = replacement(numbering, own);
    }
}

bool kg_number_values(KgMachine *machine) {
    KgArena *arena = kg_arena_create(machine->context);
    const uint32_t *partners = kg_match_markers(machine, arena);
    Numbering numbering = {.machine = machine,
                           .emitter = {.machine = machine, .arena = arena},
                           .replacements = KG_NEW_ARRAY(arena, KgValue, machine->values.count)};
    KgCode old = machine->code;
    machine->code = (KgCode){0};
    for (uint32_t place = 0; place < old.count; place++) {
        const KgInstruction *instruction = old.items[place];
        emit_again(&numbering, instruction);
        if (kg_is_marker(instruction))
            simplify_merge(&numbering, instruction, old.items[partners[place]]);
    }
    kg_arena_destroy(arena);
    kg_remove_dead_values(machine);
    return true;
}
