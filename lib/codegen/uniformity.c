// Uniformity analysis. Lowering must take a register that a loop carries to differ between lanes.
// This starts from the opposite guess, that every value is the same everywhere, and widens values
// until nothing contradicts it. Branches are uniform, so only two things widen a value: its
// operands, and for one that flows through a marker, the branch that chose its path.
#include "codegen/emit.h"
#include "codegen/optimise.h"

static bool widen(KgMachine *machine, KgValue value, KgSpread spread) {
    KgValueInfo *info = kg_value(machine, value);
    bool wider = spread > info->spread;
    info->spread = kg_max(info->spread, spread);
    return wider;
}

static bool widen_merge(KgMachine *machine, const KgInstruction *merge,
                        const KgInstruction *partner, const KgInstruction *branch) {
    KgSpread path = kg_value(machine, kg_operands(branch)[0])->spread;
    bool changed = false;
    for (uint32_t i = 0; i < merge->result_count; i++) {
        KgSpread own = kg_value(machine, kg_operands(merge)[i])->spread;
        KgSpread other =
            kg_value(machine, kg_operands(partner)[partner->condition_count + i])->spread;
        changed |= widen(machine, merge->values[i], kg_max(path, kg_max(own, other)));
    }
    return changed;
}

// Returns whether a value that a loop carries has widened, so that its body needs another look.
static bool sweep(KgMachine *machine, const uint32_t *partners, KgInstruction **branches) {
    KgInstruction *const *code = machine->code.items;
    bool again = false;
    for (uint32_t place = 0, depth = 0; place < machine->code.count; place++) {
        KgInstruction *instruction = code[place];
        const KgInstruction *partner = code[partners[place]];
        if (instruction->opcode == KG_M_IF)
            branches[depth++] = instruction;
        else if (instruction->opcode == KG_M_END_IF)
            widen_merge(machine, instruction, partner, branches[--depth]);
        else if (instruction->opcode == KG_M_LOOP)
            widen_merge(machine, instruction, partner, partner);
        else if (instruction->opcode == KG_M_END_LOOP)
            again |= widen_merge(machine, partner, instruction, instruction);
        else
            for (uint32_t i = 0, spread = kg_result_spread(machine, instruction);
                 i < instruction->result_count; i++)
                widen(machine, instruction->values[i], spread);
    }
    return again;
}

bool kg_find_uniform_values(KgMachine *machine) {
    // A sweep moves news one trip around a loop. Past this many, what lowering knew must do.
    enum { MAX_SWEEPS = 12 };
    kg_remove_dead_values(machine);
    KgArena *arena = kg_arena_create(machine->context);
    const uint32_t *partners = kg_match_markers(machine, arena);
    KgInstruction **branches = KG_NEW_ARRAY(arena, KgInstruction *, machine->code.count);
    uint8_t *known = KG_NEW_ARRAY(arena, uint8_t, machine->values.count);
    for (KgValue value = 1; value < machine->values.count; value++) {
        known[value] = kg_value(machine, value)->spread;
        kg_value(machine, value)->spread = KG_SAME_IN_WORKGROUP;
    }
    bool unsettled = true;
    for (int sweeps = 0; unsettled && sweeps < MAX_SWEEPS; sweeps++)
        unsettled = sweep(machine, partners, branches);
    for (KgValue value = 1; unsettled && value < machine->values.count; value++)
        kg_value(machine, value)->spread = known[value];
    kg_arena_destroy(arena);
    return true;
}
