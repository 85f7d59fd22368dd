#include "codegen/machine.h"

#include "codegen/back_end.h"

enum { PURE = KG_M_PURE, COMMUTES = KG_M_PURE | KG_M_COMMUTES, EFFECT = KG_M_EFFECT };

static const KgOpcodeInfo opcodes[KG_M_FIRST_TARGET_OPCODE] = {
    [KG_M_IF] = {"if", 0},
    [KG_M_ELSE] = {"else", 0},
    [KG_M_END_IF] = {"end_if", 0},
    [KG_M_LOOP] = {"loop", 0},
    [KG_M_END_LOOP] = {"end_loop", 0},
    [KG_M_ARGUMENT] = {"argument", PURE},
    [KG_M_WORKGROUP_ID] = {"workgroup_id", PURE},
    [KG_M_WORKITEM_ID] = {"workitem_id", PURE},
    [KG_M_WAVE_ID] = {"wave_id", PURE},
    [KG_M_LANE_ID] = {"lane_id", PURE},
    [KG_M_ADD] = {"add", COMMUTES},
    [KG_M_SUBTRACT] = {"subtract", PURE},
    [KG_M_MULTIPLY] = {"multiply", COMMUTES},
    [KG_M_MULTIPLY_HIGH] = {"multiply_high", COMMUTES},
    [KG_M_MIN] = {"min", COMMUTES},
    [KG_M_MAX] = {"max", COMMUTES},
    [KG_M_AND] = {"and", COMMUTES},
    [KG_M_OR] = {"or", COMMUTES},
    [KG_M_XOR] = {"xor", COMMUTES},
    [KG_M_SHIFT_LEFT] = {"shift_left", PURE},
    [KG_M_SHIFT_RIGHT] = {"shift_right", PURE},
    [KG_M_LEADING_ZEROS] = {"leading_zeros", PURE},
    [KG_M_EXTRACT] = {"extract", PURE},
    [KG_M_INSERT] = {"insert", PURE},
    [KG_M_COMPARE] = {"compare", PURE},
    [KG_M_SELECT] = {"select", PURE},
    [KG_M_ADD_WIDE] = {"add_wide", PURE},
    [KG_M_SUBTRACT_WIDE] = {"subtract_wide", PURE},
    [KG_M_SHIFT_LEFT_WIDE] = {"shift_left_wide", PURE},
    [KG_M_SHIFT_RIGHT_WIDE] = {"shift_right_wide", PURE},
    [KG_M_FLOAT_ADD] = {"float_add", PURE},
    [KG_M_FLOAT_SUBTRACT] = {"float_subtract", PURE},
    [KG_M_FLOAT_MULTIPLY] = {"float_multiply", PURE},
    [KG_M_FLOAT_FMA] = {"float_fma", PURE},
    [KG_M_FLOAT_DIVIDE] = {"float_divide", PURE},
    [KG_M_FLOAT_SQRT] = {"float_sqrt", PURE},
    [KG_M_FLOAT_MIN] = {"float_min", PURE},
    [KG_M_FLOAT_MAX] = {"float_max", PURE},
    [KG_M_FLOAT_EXP2] = {"float_exp2", PURE},
    [KG_M_FLOAT_RECIPROCAL] = {"float_reciprocal", PURE},
    [KG_M_CONVERT] = {"convert", PURE},
    [KG_M_STOCHASTIC] = {"stochastic", PURE},
    [KG_M_RANDOM] = {"random", PURE},
    [KG_M_ANY] = {"any", PURE},
    [KG_M_FIRST_LANE] = {"first_lane", PURE},
    [KG_M_SHUFFLE] = {"shuffle", PURE},
    [KG_M_SHUFFLE_XOR] = {"shuffle_xor", PURE},
    [KG_M_SWAP_LANES] = {"swap_lanes", PURE},
    [KG_M_LOAD] = {"load", 0},
    [KG_M_STORE] = {"store", EFFECT},
    [KG_M_BLOCK_LOAD] = {"block_load", 0},
    [KG_M_BLOCK_STORE] = {"block_store", EFFECT},
    [KG_M_ATOMIC] = {"atomic", EFFECT},
    [KG_M_LOAD_TO_LDS] = {"load_to_lds", EFFECT},
    [KG_M_LOAD_TRANSPOSED] = {"load_transposed", 0},
    [KG_M_TENSOR_LOAD] = {"tensor_load", EFFECT},
    [KG_M_LOAD_2D] = {"load_2d", 0},
    [KG_M_BARRIER] = {"barrier", EFFECT},
    [KG_M_WAIT_ALL] = {"wait_all", EFFECT},
    [KG_M_TRAP] = {"trap", EFFECT},
    [KG_M_MFMA] = {"mfma", 0},
    [KG_M_DPAS] = {"dpas", 0},
    [KG_M_DPASW] = {"dpasw", EFFECT}, // the partner needs this wave's rows
    [KG_M_COPY] = {"copy", 0},
    [KG_M_SWAP] = {"swap", 0},
};

KgOpcodeInfo kg_opcode_info(const KgMachine *machine, unsigned opcode) {
    return opcode < KG_M_FIRST_TARGET_OPCODE ? opcodes[opcode]
                                             : machine->back_end->describe(opcode);
}

KgMachine *kg_machine_create(KgContext *context, const KgChip *chip, const KgBackEnd *back_end) {
    KgArena *arena = kg_arena_create(context);
    KgMachine *machine = KG_NEW(arena, KgMachine);
    *machine = (KgMachine){.context = context, .arena = arena, .chip = chip, .back_end = back_end};
    KG_EXTEND(arena, &machine->values, 1);
    return machine;
}

KgValue kg_value_create(KgMachine *machine, KgInstruction *definition) {
    KG_PUSH(machine->arena, &machine->values,
            (KgValueInfo){.definition = definition, .maximum = UINT32_MAX, .spread = KG_PER_LANE});
    return machine->values.count - 1;
}

static KgValue constant(KgMachine *machine, uint32_t bits, bool is_bool) {
    KgValue value = kg_map_get(&machine->constants, kg_map_pair(is_bool, bits));
    if (value)
        return value;
    KG_PUSH(machine->arena, &machine->values, (KgValueInfo){.maximum = bits, .is_bool = is_bool});
    kg_map_put(machine->arena, &machine->constants, kg_map_pair(is_bool, bits),
               machine->values.count - 1);
    return machine->values.count - 1;
}

KgValue kg_dword(KgMachine *machine, uint32_t bits) {
    return constant(machine, bits, false);
}

KgValue kg_truth(KgMachine *machine, bool truth) {
    return constant(machine, truth, true);
}

KgInstruction *kg_instruction_create(KgMachine *machine, const KgInstruction *model) {
    size_t count = (size_t)model->result_count + model->operand_count;
    KgInstruction *instruction =
        kg_allocate(machine->arena, 1, sizeof *model + count * sizeof(KgValue));
    *instruction = *model;
    return instruction;
}

uint32_t *kg_match_markers(const KgMachine *machine, KgArena *arena) {
    uint32_t *partners = KG_NEW_ARRAY(arena, uint32_t, machine->code.count);
    KgIds open = {0};
    for (uint32_t place = 0; place < machine->code.count; place++) {
        unsigned opcode = machine->code.items[place]->opcode;
        if (open.count &&
            (opcode == KG_M_ELSE || opcode == KG_M_END_IF || opcode == KG_M_END_LOOP)) {
            partners[place] = KG_POP(&open);
            partners[partners[place]] = place;
        }
        if (opcode == KG_M_IF || opcode == KG_M_ELSE || opcode == KG_M_LOOP)
            KG_PUSH(arena, &open, place);
    }
    return partners;
}

uint32_t *kg_count_uses(const KgMachine *machine, KgArena *arena) {
    uint32_t *uses = KG_NEW_ARRAY(arena, uint32_t, machine->values.count);
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code)
        for (uint32_t i = 0; i < (*instruction)->operand_count; i++)
            uses[kg_operands(*instruction)[i]]++;
    return uses;
}

uint32_t *kg_find_live_ends(const KgMachine *machine, KgArena *arena) {
    const uint32_t *partners = kg_match_markers(machine, arena);
    uint32_t *starts = KG_NEW_ARRAY(arena, uint32_t, machine->values.count);
    uint32_t *ends = KG_NEW_ARRAY(arena, uint32_t, machine->values.count);
    KgIds loops = {0}, branches = {0};
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        uint32_t use = place;
        if (instruction->opcode == KG_M_IF)
            KG_PUSH(arena, &branches, place);
        // What passes by an empty second arm need not live through the first.
        if (instruction->opcode == KG_M_END_IF && branches.count) {
            uint32_t branch = KG_POP(&branches);
            use = partners[place] + 1 == place ? branch : place;
        }
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            KgValue value = kg_operands(instruction)[i];
            if (ends[value] > use || !kg_value(machine, value)->definition)
                continue;
            ends[value] = use;
            for (uint32_t depth = loops.count; depth && loops.items[depth - 1] > starts[value];)
                ends[value] = partners[loops.items[--depth]];
        }
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            starts[instruction->values[i]] = place;
            ends[instruction->values[i]] = place + 1;
        }
        if (instruction->opcode == KG_M_LOOP)
            KG_PUSH(arena, &loops, place);
        else if (instruction->opcode == KG_M_END_LOOP && loops.count)
            loops.count--;
    }
    return ends;
}
