#include "test/codegen/allocate_target.h"

KgMachine *machine;
KgRegisterModel model;

static KgOpcodeInfo describe(unsigned opcode) {
    (void)opcode;
    return (KgOpcodeInfo){"work", KG_M_EFFECT};
}

static void constrain(const KgMachine *unused, const KgInstruction *instruction,
                      KgConstraints *constraints) {
    (void)unused;
    *constraints = *(const KgConstraints *)instruction->annotation;
}

void start(uint32_t vector_limit, uint32_t scalar_limit) {
    static const KgBackEnd back_end = {.describe = describe};
    machine = kg_machine_create(test_context, NULL, &back_end);
    machine->name = "test";
    model = (KgRegisterModel){
        .files = {[SCALAR] = {"scalar registers", 0, scalar_limit, 1, VECTOR},
                  [VECTOR] = {"vector registers", 0, vector_limit, 1, KG_SCRATCH_FILE},
                  [KG_SCRATCH_FILE] = {"scratch", 0, SCRATCH_LIMIT, 1, 0}},
        .constrain = constrain};
}

Values slice(Values values, uint32_t first, uint32_t count) {
    return (Values){values.items + first, count};
}

Values join(Values first, Values second) {
    KgValue *items = KG_NEW_ARRAY(machine->arena, KgValue, first.count + second.count);
    for (uint32_t i = 0; i < first.count; i++)
        items[i] = first.items[i];
    for (uint32_t i = 0; i < second.count; i++)
        items[first.count + i] = second.items[i];
    return (Values){items, first.count + second.count};
}

Values repeat(KgValue value, uint32_t count) {
    KgValue *items = KG_NEW_ARRAY(machine->arena, KgValue, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = value;
    return (Values){items, count};
}

Values results_of(const KgInstruction *instruction) {
    return (Values){instruction->values, instruction->result_count};
}

KgInstruction *append(unsigned opcode, uint32_t result_count, Values operands) {
    KgInstruction *instruction =
        kg_instruction_create(machine, &(KgInstruction){.opcode = (uint16_t)opcode,
                                                        .result_count = result_count,
                                                        .operand_count = operands.count});
    for (uint32_t i = 0; i < result_count; i++)
        instruction->values[i] = kg_value_create(machine, instruction);
    for (uint32_t i = 0; i < operands.count; i++)
        kg_operands(instruction)[i] = operands.items[i];
    classify(results_of(instruction), VECTOR, 1);
    KG_PUSH(machine->arena, &machine->code, instruction);
    return instruction;
}

Values work(uint32_t result_count, Values operands, KgConstraints constraints) {
    KgInstruction *instruction = append(WORK, result_count, operands);
    constraints.constant_size = 1;
    instruction->annotation = kg_copy(machine->arena, &constraints, sizeof constraints);
    return results_of(instruction);
}

Values classify(Values values, unsigned file, unsigned size) {
    for (uint32_t i = 0; i < values.count; i++) {
        kg_value(machine, values.items[i])->file = (uint8_t)file;
        kg_value(machine, values.items[i])->size = (uint8_t)size;
    }
    return values;
}

void fix(KgValue value, unsigned unit) {
    kg_value(machine, value)->fixed = true;
    kg_value(machine, value)->physical = (uint16_t)unit;
}

KgValue compute(Values operands) {
    return work(1, operands, (KgConstraints){0}).items[0];
}

KgValue scalar(void) {
    return classify(work(1, NONE, (KgConstraints){0}), SCALAR, 1).items[0];
}

Values load(uint32_t count, Values address) {
    return work(count, address,
                (KgConstraints){{{0, count, 2}, {count, address.count, 4}}, .tuple_count = 2});
}

void store(Values data) {
    work(0, data, (KgConstraints){{{0, data.count, 2}}, .tuple_count = 1});
}

Values multiply(Values a, Values b, Values accumulators) {
    uint32_t count = accumulators.count, inputs = a.count + b.count;
    return work(count, join(join(a, b), accumulators),
                (KgConstraints){{{0, count, 2},
                                 {count, a.count, 2},
                                 {count + a.count, b.count, 2},
                                 {count + inputs, count, 2}},
                                .tuple_count = 4,
                                .tied_operand = inputs,
                                .tied_count = count,
                                .early_clobber = true});
}

Values marker(KgOpcode opcode, Values flowing) {
    return results_of(append(opcode, opcode == KG_M_ELSE ? 0 : flowing.count, flowing));
}

void branch(KgOpcode opcode, KgValue condition, Values flowing) {
    append(opcode, 0, join(VALUES(condition), flowing))->condition_count = 1;
}

uint32_t count_opcode(unsigned opcode, uint32_t least_loop_depth) {
    uint32_t count = 0, depth = 0;
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code) {
        depth += ((*instruction)->opcode == KG_M_LOOP) - ((*instruction)->opcode == KG_M_END_LOOP);
        count += (*instruction)->opcode == opcode && depth >= least_loop_depth;
    }
    return count;
}
