// Hoisting. A pure instruction moves to just before the outermost loop in which its operands do
// not change. It cannot trap, so it may leave an `if` as well.
#include "codegen/optimise.h"

// The code of each open loop so far; at its end, it joins that of the loop around it.
typedef KG_VECTOR(KgCode) Levels;

static void place(KgMachine *machine, Levels *levels, uint32_t level, KgInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->result_count; i++)
        kg_value(machine, instruction->values[i])->loop_depth = (uint8_t)level;
    KG_PUSH(machine->arena, &levels->items[level], instruction);
}

static uint32_t lowest_level(const KgMachine *machine, const KgInstruction *instruction,
                             uint32_t current) {
    if (!(kg_opcode_info(machine, instruction->opcode).traits & KG_M_PURE))
        return current;
    uint32_t level = 0;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        level = (uint32_t)kg_max(level, kg_value(machine, kg_operands(instruction)[i])->loop_depth);
    return level;
}

static void close_loop(KgMachine *machine, Levels *levels) {
    KgCode loop = KG_POP(levels);
    KG_FOR_EACH (KgInstruction *const, instruction, &loop)
        place(machine, levels, levels->count - 1, *instruction);
    kg_release(machine->arena, loop.items, loop.capacity * sizeof *loop.items);
}

bool kg_hoist_invariants(KgMachine *machine) {
    Levels levels = {0};
    KG_EXTEND(machine->arena, &levels, 1);
    uint64_t hoisted = 0;
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code) {
        if ((*instruction)->opcode == KG_M_LOOP)
            KG_PUSH(machine->arena, &levels, (KgCode){0});
        uint32_t level = lowest_level(machine, *instruction, levels.count - 1);
        hoisted += level + 1 < levels.count;
        place(machine, &levels, level, *instruction);
        if ((*instruction)->opcode == KG_M_END_LOOP)
            close_loop(machine, &levels);
    }
    machine->code = levels.items[0];
    kg_count(machine->watch, "instructions hoisted", hoisted);
    return true;
}
