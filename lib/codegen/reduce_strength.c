// Strength reduction. A value that a loop computes from a counter by additions, multiplications
// and shifts with invariants grows by the same amount each trip, so the loop can carry it and add
// that amount instead. All of it wraps modulo 2^32 alike, so no range need be proved. It needs
// invariants hoisted, and leaves constants for value numbering to fold.
#include "codegen/optimise.h"

// A value as a function of the trip: first + trip * step.
typedef struct Progression {
    KgValue first, step;
    uint32_t loop; // its place plus one; 0 for other values
    uint32_t cost; // of the instructions that only this value needs
} Progression;

typedef struct Reduction {
    KgMachine *machine;
    KgArena *arena;
    const uint32_t *partners, *uses;
    uint32_t *defined_at, *continuing_uses; // by value
    Progression *progressions;
    KgCode *before; // by place: what goes in before it
    uint32_t loop;  // the place of the one in hand
    uint64_t reduced;
} Reduction;

static KgValue insert(Reduction *reduction, uint32_t place, const KgInstruction *like,
                      KgOpcode opcode, KgValue a, KgValue b) {
    KgMachine *machine = reduction->machine;
    KgInstruction model = {
        .opcode = opcode, .location = like->location, .result_count = 1, .operand_count = 2};
    KgInstruction *instruction = kg_instruction_create(machine, &model);
    instruction->values[0] = kg_value_create(machine, instruction);
    kg_operands(instruction)[0] = a;
    kg_operands(instruction)[1] = b;
    KG_PUSH(reduction->arena, &reduction->before[place], instruction);
    return instruction->values[0];
}

static bool is_invariant(const Reduction *reduction, KgValue value) {
    return reduction->defined_at[value] <= reduction->loop;
}

static void find_counters(Reduction *reduction, const KgInstruction *loop,
                          const KgInstruction *end) {
    for (uint32_t i = 0; i < loop->result_count; i++) {
        const KgInstruction *sum =
            kg_defined_by(reduction->machine, kg_operands(end)[1 + i], KG_M_ADD);
        for (int side = 0; sum && side < 2; side++)
            if (kg_operands(sum)[side] == loop->values[i] &&
                is_invariant(reduction, kg_operands(sum)[!side]))
                reduction->progressions[loop->values[i]] = (Progression){
                    kg_operands(loop)[i], kg_operands(sum)[!side], reduction->loop + 1, 0};
    }
}

static void derive(Reduction *reduction, const KgInstruction *instruction) {
    KgOpcode opcode = instruction->opcode;
    if (opcode != KG_M_ADD && opcode != KG_M_MULTIPLY && opcode != KG_M_SHIFT_LEFT)
        return;
    int side = opcode != KG_M_SHIFT_LEFT && is_invariant(reduction, kg_operands(instruction)[0]);
    KgValue varying = kg_operands(instruction)[side], invariant = kg_operands(instruction)[!side];
    Progression from = reduction->progressions[varying];
    if (from.loop != reduction->loop + 1 || !is_invariant(reduction, invariant))
        return;
    reduction->continuing_uses[varying]++;
    reduction->progressions[instruction->values[0]] = (Progression){
        .first = insert(reduction, reduction->loop, instruction, opcode, from.first, invariant),
        .step = opcode == KG_M_ADD
                    ? from.step
                    : insert(reduction, reduction->loop, instruction, opcode, from.step, invariant),
        .loop = from.loop,
        .cost =
            (reduction->uses[varying] == 1 ? from.cost : 0) + (opcode == KG_M_MULTIPLY ? 2 : 1)};
}

static KgInstruction *widen_marker(KgMachine *machine, const KgInstruction *marker,
                                   const KgIds *results, const KgIds *operands) {
    KgInstruction model = *marker;
    model.result_count += results->count;
    model.operand_count += operands->count;
    KgInstruction *wider = kg_instruction_create(machine, &model);
    KgValue *next = wider->values;
    for (uint32_t i = 0; i < marker->result_count; i++)
        *next++ = marker->values[i];
    KG_FOR_EACH (const KgValue, result, results)
        *next++ = *result;
    for (uint32_t i = 0; i < marker->operand_count; i++)
        *next++ = kg_operands(marker)[i];
    KG_FOR_EACH (const KgValue, operand, operands)
        *next++ = *operand;
    for (uint32_t i = 0; i < model.result_count; i++)
        kg_value(machine, wider->values[i])->definition = wider;
    return wider;
}

// The addition that replaces them costs one, and a register for the whole loop.
static bool is_worth_carrying(const Reduction *reduction, const KgInstruction *instruction) {
    if (!instruction || kg_is_marker(instruction) || instruction->result_count != 1)
        return false;
    KgValue value = instruction->values[0];
    const Progression *progression = &reduction->progressions[value];
    return progression->loop == reduction->loop + 1 && progression->cost > 1 &&
           reduction->continuing_uses[value] < reduction->uses[value];
}

static void reduce_loop(Reduction *reduction) {
    KgInstruction **code = reduction->machine->code.items;
    uint32_t start = reduction->loop, end = reduction->partners[start];
    find_counters(reduction, code[start], code[end]);
    for (uint32_t place = start + 1; place < end; place++) {
        if (code[place]->opcode == KG_M_LOOP)
            place = reduction->partners[place];
        else
            derive(reduction, code[place]);
    }
    KgIds carried = {0}, firsts = {0}, nexts = {0};
    for (uint32_t place = start + 1; place < end; place++) {
        if (!is_worth_carrying(reduction, code[place]))
            continue;
        KgValue value = code[place]->values[0];
        Progression progression = reduction->progressions[value];
        KG_PUSH(reduction->arena, &carried, value);
        KG_PUSH(reduction->arena, &firsts, progression.first);
        KG_PUSH(reduction->arena, &nexts,
                insert(reduction, end, code[place], KG_M_ADD, value, progression.step));
        code[place] = NULL;
    }
    code[start] = widen_marker(reduction->machine, code[start], &carried, &firsts);
    code[end] = widen_marker(reduction->machine, code[end], &(KgIds){0}, &nexts);
    reduction->reduced += carried.count;
}

bool kg_reduce_strength(KgMachine *machine) {
    KgArena *arena = kg_arena_create(machine->context);
    KgCode old = machine->code, new = {0};
    Reduction reduction = {.machine = machine,
                           .arena = arena,
                           .partners = kg_match_markers(machine, arena),
                           .uses = kg_count_uses(machine, arena),
                           .defined_at = KG_NEW_ARRAY(arena, uint32_t, machine->values.count),
                           .continuing_uses = KG_NEW_ARRAY(arena, uint32_t, machine->values.count),
                           .progressions = KG_NEW_ARRAY(arena, Progression, machine->values.count),
                           .before = KG_NEW_ARRAY(arena, KgCode, old.count)};
    for (uint32_t place = 0; place < old.count; place++)
        for (uint32_t i = 0; i < old.items[place]->result_count; i++)
            reduction.defined_at[old.items[place]->values[i]] = place + 1;
    for (uint32_t place = 0; place < old.count; place++) {
        reduction.loop = place;
        if (old.items[place] && old.items[place]->opcode == KG_M_LOOP)
            reduce_loop(&reduction);
        KG_FOR_EACH (KgInstruction *const, added, &reduction.before[place])
            KG_PUSH(machine->arena, &new, *added);
        if (old.items[place])
            KG_PUSH(machine->arena, &new, old.items[place]);
    }
    machine->code = new;
    kg_count(machine->watch, "values carried in place of products", reduction.reduced);
    kg_arena_destroy(arena);
    return true;
}
