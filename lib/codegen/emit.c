#include "codegen/emit.h"

#include "codegen/back_end.h"

enum { MAX_PURE_OPERANDS = 6 };

static uint32_t maximum_of(const KgMachine *machine, KgValue value) {
    return kg_value(machine, value)->maximum;
}

static uint64_t integer_maximum(const KgInstruction *model, uint64_t a, uint64_t b,
                                bool b_is_constant) {
    bool natural = model->type != KG_I32;
    switch (model->opcode) {
    case KG_M_ADD:
        return a + b;
    case KG_M_MULTIPLY:
        return a * b;
    case KG_M_MULTIPLY_HIGH:
        return natural ? a * b >> 32 : UINT32_MAX;
    case KG_M_MIN:
        return natural ? kg_min(a, b) : kg_max(a, b);
    case KG_M_MAX:
        return kg_max(a, b);
    case KG_M_AND:
        return kg_min(a, b);
    case KG_M_OR:
    case KG_M_XOR:
        return kg_min(a + b, kg_low_mask(kg_bit_length(a | b)));
    case KG_M_SHIFT_LEFT:
        return a << kg_min(b, 31);
    case KG_M_SHIFT_RIGHT:
        return !natural ? UINT32_MAX : b_is_constant ? a >> (b & 31) : a;
    case KG_M_EXTRACT:
        return natural ? kg_min(a >> model->immediate * 8, kg_low_mask(model->bytes * 8))
                       : UINT32_MAX;
    default:
        return model->opcode == KG_M_LEADING_ZEROS ? 32 : UINT32_MAX;
    }
}

uint32_t kg_result_maximum(const KgMachine *machine, const KgInstruction *model,
                           const KgValue *operands) {
    uint32_t size = kg_machine_workgroup_size(machine), second = 0;
    switch (model->opcode) {
    case KG_M_WORKITEM_ID:
        return machine->workgroup[model->immediate] - 1;
    case KG_M_WAVE_ID:
        return (size - 1) / machine->wave;
    case KG_M_LANE_ID:
        return (uint32_t)kg_min(size, machine->wave) - 1;
    case KG_M_SELECT:
        return (uint32_t)kg_max(maximum_of(machine, operands[1]), maximum_of(machine, operands[2]));
    case KG_M_FIRST_LANE: // with no lane to take it from, it may be anything
        return kg_value_is(machine, operands[0], true) ? maximum_of(machine, operands[1])
                                                       : UINT32_MAX;
    default:
        if (!model->operand_count)
            return UINT32_MAX;
        bool constant =
            model->operand_count > 1 && kg_value_is_constant(machine, operands[1], &second);
        return (uint32_t)kg_min(
            integer_maximum(model, maximum_of(machine, operands[0]), second, constant), UINT32_MAX);
    }
}

KgSpread kg_result_spread(const KgMachine *machine, const KgInstruction *instruction) {
    KgSpread spread = KG_SAME_IN_WORKGROUP;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        spread = kg_max(spread, kg_value(machine, kg_operands(instruction)[i])->spread);
    switch (instruction->opcode) {
    case KG_M_WORKITEM_ID:
    case KG_M_LANE_ID:
    case KG_M_SHUFFLE_XOR:
    case KG_M_SWAP_LANES:
    case KG_M_BLOCK_LOAD:
    case KG_M_ATOMIC:
    case KG_M_LOAD_TRANSPOSED:
    case KG_M_LOAD_2D:
    case KG_M_MFMA:
    case KG_M_DPAS:
    case KG_M_DPASW:
        return KG_PER_LANE;
    case KG_M_WAVE_ID:
        return KG_SAME_IN_WAVE;
    case KG_M_ANY:
    case KG_M_FIRST_LANE:
        return kg_min(spread, KG_SAME_IN_WAVE);
    case KG_M_LOAD: // waves read at different times
        return instruction->flags & KG_ACCESS_READ_ONLY ? spread : kg_max(spread, KG_SAME_IN_WAVE);
    default:
        return spread;
    }
}

static bool gives_bool(const KgMachine *machine, const KgInstruction *instruction) {
    unsigned opcode = instruction->opcode;
    if (opcode == KG_M_AND || opcode == KG_M_OR || opcode == KG_M_XOR)
        return kg_value(machine, kg_operands(instruction)[0])->is_bool;
    return opcode == KG_M_COMPARE || opcode == KG_M_ANY;
}

static KgInstruction *append(KgEmitter *emitter, const KgInstruction *model,
                             const KgValue *operands, KgValue *results) {
    KgMachine *machine = emitter->machine;
    KgInstruction *instruction = kg_instruction_create(machine, model);
    instruction->location = emitter->location;
    for (uint32_t i = 0; i < model->operand_count; i++)
        kg_operands(instruction)[i] = operands[i];
    KgSpread spread = kg_result_spread(machine, instruction);
    for (uint32_t i = 0; i < model->result_count; i++) {
        results[i] = instruction->values[i] = kg_value_create(machine, instruction);
        KgValueInfo *info = kg_value(machine, results[i]);
        info->spread = spread;
        info->is_bool = gives_bool(machine, instruction);
        info->loop_depth = (uint8_t)emitter->loops.count;
    }
    KG_PUSH(machine->arena, &machine->code, instruction);
    return instruction;
}

static uint64_t attributes(const KgInstruction *instruction) {
    return kg_map_pair(instruction->immediate, (uint32_t)instruction->opcode << 24 |
                                                   instruction->type << 16 |
                                                   instruction->variant << 8 | instruction->bytes);
}

static bool reuse(const KgEmitter *emitter, uint32_t number, const KgInstruction *model,
                  const KgValue *operands, KgValue *results) {
    if (number <= emitter->floor ||
        (number <= emitter->forgotten.count && emitter->forgotten.items[number - 1]))
        return false;
    const KgInstruction *earlier = emitter->machine->code.items[number - 1];
    if (attributes(earlier) != attributes(model) ||
        memcmp(kg_operands(earlier), operands, model->operand_count * sizeof *operands) != 0)
        return false;
    memcpy(results, earlier->values, model->result_count * sizeof *results);
    return true;
}

static void emit_pure(KgEmitter *emitter, KgInstruction model, const KgValue *given,
                      KgValue *results) {
    KgMachine *machine = emitter->machine;
    KgValue operands[MAX_PURE_OPERANDS] = {0};
    for (uint32_t i = 0; i < model.operand_count; i++)
        operands[i] = given[i];
    if (kg_fold(emitter, &model, operands, results))
        return;
    uint64_t hash = kg_hash_mix(0, attributes(&model));
    uint8_t depth = 0;
    for (uint32_t i = 0; i < model.operand_count; i++) {
        hash = kg_hash_mix(hash, operands[i]);
        depth = kg_max(depth, kg_value(machine, operands[i])->loop_depth);
    }
    if (reuse(emitter, kg_map_get(&emitter->numbers, hash), &model, operands, results))
        return;
    append(emitter, &model, operands, results);
    kg_map_put(emitter->arena, &emitter->numbers, hash, machine->code.count);
    for (uint32_t i = 0; i < model.result_count; i++)
        kg_value(machine, results[i])->loop_depth = depth;
    kg_value(machine, results[0])->maximum = kg_result_maximum(machine, &model, operands);
}

// Returns the marker that opened the arm.
static const KgInstruction *end_arm(KgEmitter *emitter) {
    const KgCode *code = &emitter->machine->code;
    uint32_t start = KG_POP(&emitter->arms);
    KG_EXTEND(emitter->arena, &emitter->forgotten, code->count);
    memset(emitter->forgotten.items + start, true, code->count - start);
    return code->items[start];
}

static void merge_arms(KgEmitter *emitter, const KgInstruction *end) {
    KgMachine *machine = emitter->machine;
    const KgValue *firsts = kg_operands(end_arm(emitter));
    KgSpread branch = kg_value(machine, KG_POP(&emitter->branches))->spread;
    for (uint32_t i = 0; i < end->result_count; i++) {
        const KgValueInfo *first = kg_value(machine, firsts[i]),
                          *second = kg_value(machine, kg_operands(end)[i]);
        KgValueInfo *merged = kg_value(machine, end->values[i]);
        merged->is_bool = first->is_bool;
        merged->spread = kg_max(branch, kg_max(first->spread, second->spread));
        merged->maximum = (uint32_t)kg_max(first->maximum, second->maximum);
    }
}

static void open_loop(KgEmitter *emitter, const KgInstruction *loop) {
    KgMachine *machine = emitter->machine;
    KG_PUSH(emitter->arena, &emitter->loops, machine->values.count - loop->result_count);
    for (uint32_t i = 0; i < loop->result_count; i++) {
        KgValueInfo *info = kg_value(machine, loop->values[i]);
        info->is_bool = kg_value(machine, kg_operands(loop)[i])->is_bool;
        info->spread = KG_PER_LANE;
        info->loop_depth++;
    }
}

// Seen from after the loop, its values change only with the loops around it.
static void close_loop(KgEmitter *emitter) {
    KgMachine *machine = emitter->machine;
    for (KgValue value = KG_POP(&emitter->loops); value < machine->values.count; value++)
        kg_value(machine, value)->loop_depth =
            kg_min(kg_value(machine, value)->loop_depth, emitter->loops.count);
}

void kg_emit(KgEmitter *emitter, const KgInstruction *model, const KgValue *operands,
             KgValue *results) {
    if (kg_opcode_info(emitter->machine, model->opcode).traits & KG_M_PURE) {
        emit_pure(emitter, *model, operands, results);
        return;
    }
    const KgInstruction *instruction = append(emitter, model, operands, results);
    if (model->opcode == KG_M_IF)
        KG_PUSH(emitter->arena, &emitter->branches, operands[0]);
    if (model->opcode == KG_M_ELSE)
        end_arm(emitter);
    if (model->opcode == KG_M_IF || model->opcode == KG_M_ELSE)
        KG_PUSH(emitter->arena, &emitter->arms, emitter->machine->code.count - 1);
    if (model->opcode == KG_M_END_IF)
        merge_arms(emitter, instruction);
    if (model->opcode == KG_M_LOOP)
        open_loop(emitter, instruction);
    if (model->opcode == KG_M_END_LOOP)
        close_loop(emitter);
    if (model->opcode == KG_M_LOAD && model->bytes < 4 &&
        (model->flags & KG_ACCESS_ZERO_FILL ||
         kg_value_is(emitter->machine, operands[KG_ACCESS_PREDICATE], true)))
        kg_value(emitter->machine, results[0])->maximum = (uint32_t)kg_low_mask(model->bytes * 8);
}

KgValue kg_emit_value(KgEmitter *emitter, KgInstruction model, KgValue first, KgValue second,
                      KgValue third) {
    KgValue operands[] = {first, second, third}, result = 0;
    model.operand_count = !first ? 0 : !second ? 1 : !third ? 2 : 3;
    model.result_count = 1;
    kg_emit(emitter, &model, operands, &result);
    return result;
}

KgValue kg_emit_optional(KgEmitter *emitter, KgInstruction model, KgValue first, KgValue second) {
    model.operand_count = second ? 2 : 1;
    model.result_count = 1;
    return kg_takes(emitter->machine, &model, (KgValue[]){first, second})
               ? kg_emit_value(emitter, model, first, second, 0)
               : 0;
}
