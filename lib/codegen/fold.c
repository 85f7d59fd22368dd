// Constant folding and algebraic identities of the shared opcodes. Each rule returns the value
// that stands in for the result, or 0. Constants are computed by the IR's own arithmetic.
#include "codegen/emit.h"
#include "ir/evaluate.h"

static const uint8_t meanings[KG_M_FIRST_TARGET_OPCODE] = {
    [KG_M_ADD] = KG_ADD,
    [KG_M_SUBTRACT] = KG_SUBTRACT,
    [KG_M_MULTIPLY] = KG_MULTIPLY,
    [KG_M_MULTIPLY_HIGH] = KG_MUL_HI,
    [KG_M_MIN] = KG_MIN,
    [KG_M_MAX] = KG_MAX,
    [KG_M_AND] = KG_AND,
    [KG_M_OR] = KG_OR,
    [KG_M_XOR] = KG_XOR,
    [KG_M_SHIFT_LEFT] = KG_SHIFT_LEFT,
    [KG_M_SHIFT_RIGHT] = KG_SHIFT_RIGHT,
    [KG_M_ADD_WIDE] = KG_ADD,
    [KG_M_SUBTRACT_WIDE] = KG_SUBTRACT,
    [KG_M_SHIFT_LEFT_WIDE] = KG_SHIFT_LEFT,
    [KG_M_SHIFT_RIGHT_WIDE] = KG_SHIFT_RIGHT,
    [KG_M_FLOAT_ADD] = KG_ADD,
    [KG_M_FLOAT_SUBTRACT] = KG_SUBTRACT,
    [KG_M_FLOAT_MULTIPLY] = KG_MULTIPLY,
    [KG_M_FLOAT_FMA] = KG_FMA,
    [KG_M_FLOAT_DIVIDE] = KG_DIVIDE,
    [KG_M_FLOAT_SQRT] = KG_SQRT,
    [KG_M_FLOAT_MIN] = KG_MIN,
    [KG_M_FLOAT_MAX] = KG_MAX,
    [KG_M_FLOAT_EXP2] = KG_EXP2,
    [KG_M_CONVERT] = KG_CONVERT,
    [KG_M_STOCHASTIC] = KG_STOCHASTIC,
    [KG_M_RANDOM] = KG_RANDOM,
};

static KgType operand_type(const KgInstruction *model) {
    if (model->opcode == KG_M_CONVERT)
        return model->variant;
    if (model->opcode == KG_M_STOCHASTIC)
        return KG_F32;
    return model->type ? model->type : model->result_count == 2 ? KG_U64 : KG_U32;
}

static uint64_t compute(const KgInstruction *model, const uint64_t values[3]) {
    unsigned shift = model->immediate * 8 % 32, width = model->bytes * 8;
    switch (model->opcode) {
    case KG_M_LEADING_ZEROS:
        return 32 - kg_bit_length(values[0]);
    case KG_M_EXTRACT:
        return kg_apply(KG_BIT_EXTRACT, model->type, model->type,
                        (uint64_t[]){values[0], shift, width});
    case KG_M_INSERT:
        return kg_apply(KG_BIT_SELECT, KG_U32, KG_U32,
                        (uint64_t[]){kg_low_mask(width) << shift, values[1] << shift, values[0]});
    case KG_M_FLOAT_RECIPROCAL:
        return kg_f32_bits(1 / kg_f32_value((uint32_t)values[0]));
    default:
        return kg_apply(model->opcode == KG_M_COMPARE ? model->variant : meanings[model->opcode],
                        model->type, operand_type(model), values);
    }
}

static bool fold_constants(KgMachine *machine, const KgInstruction *model, const KgValue *operands,
                           KgValue *results) {
    KgType type = operand_type(model);
    unsigned dwords = kg_type_bits(type) == 64 ? 2 : 1;
    uint64_t values[3] = {0};
    for (uint32_t i = 0, bits; i < model->operand_count; i++) {
        if (!kg_value_is_constant(machine, operands[i], &bits))
            return false;
        if (model->opcode == KG_M_CONVERT)
            bits >>= model->immediate * kg_type_bits(type);
        values[i / dwords] |= ((uint64_t)bits << i % dwords * 32) & kg_type_mask(type);
    }
    uint64_t bits = compute(model, values);
    if (model->opcode == KG_M_COMPARE || kg_value(machine, operands[0])->is_bool)
        results[0] = kg_truth(machine, bits);
    else
        for (uint32_t i = 0; i < model->result_count; i++)
            results[i] = kg_dword(machine, (uint32_t)(bits >> i % 2 * 32));
    return true;
}

// Whether the value is `opcode(*inner, *bits)` with a constant second operand.
static bool matches(const KgMachine *machine, KgValue value, KgOpcode opcode, KgValue *inner,
                    uint32_t *bits) {
    const KgInstruction *definition = kg_defined_by(machine, value, opcode);
    if (!definition || definition->type == KG_I32)
        return false;
    *inner = kg_operands(definition)[0];
    return kg_value_is_constant(machine, kg_operands(definition)[1], bits);
}

static KgValue fold_scaling(KgEmitter *emitter, KgOpcode opcode, KgValue a, uint32_t factor) {
    KgMachine *machine = emitter->machine;
    KgValue inner;
    uint32_t bits;
    if (factor <= 1)
        return factor ? a : kg_dword(machine, 0);
    if (matches(machine, a, KG_M_MULTIPLY, &inner, &bits))
        return kg_emit_with(emitter, KG_M_MULTIPLY, inner, bits * factor);
    if (matches(machine, a, KG_M_SHIFT_LEFT, &inner, &bits))
        return kg_emit_with(emitter, KG_M_MULTIPLY, inner, factor << (bits & 31));
    if (opcode == KG_M_MULTIPLY && kg_is_power_of_two(factor))
        return kg_emit_with(emitter, KG_M_SHIFT_LEFT, a, kg_trailing_zeros(factor));
    return 0;
}

static KgOperator opposite(KgOperator op) {
    static const uint8_t opposites[] = {
        [KG_LESS] = KG_GREATER_EQUAL, [KG_LESS_EQUAL] = KG_GREATER, [KG_GREATER] = KG_LESS_EQUAL,
        [KG_GREATER_EQUAL] = KG_LESS, [KG_EQUAL] = KG_NOT_EQUAL,    [KG_NOT_EQUAL] = KG_EQUAL};
    return opposites[op];
}

static KgValue fold_logic(KgEmitter *emitter, KgOpcode opcode, KgValue a, bool truth) {
    KgValue inner;
    uint32_t bits;
    if (opcode != KG_M_XOR)
        return truth == (opcode == KG_M_AND) ? a : kg_truth(emitter->machine, truth);
    if (!truth)
        return a;
    if (matches(emitter->machine, a, KG_M_XOR, &inner, &bits))
        return inner;
    const KgInstruction *compare = kg_defined_by(emitter->machine, a, KG_M_COMPARE);
    if (!compare || kg_is_float(compare->type))
        return 0;
    KgInstruction model = *compare;
    model.variant = opposite(compare->variant);
    kg_emit(emitter, &model, kg_operands(compare), &inner);
    return inner;
}

static KgValue fold_with_constant(KgEmitter *emitter, const KgInstruction *model, KgValue a,
                                  uint32_t b) {
    KgMachine *machine = emitter->machine;
    KgOpcode opcode = model->opcode;
    uint32_t maximum = kg_value(machine, a)->maximum, bits;
    KgValue inner;
    if (kg_value(machine, a)->is_bool)
        return fold_logic(emitter, opcode, a, b);
    switch (opcode) {
    case KG_M_SUBTRACT:
        return kg_emit_with(emitter, KG_M_ADD, a, -b);
    case KG_M_MULTIPLY:
        return fold_scaling(emitter, opcode, a, b);
    case KG_M_SHIFT_LEFT:
        return fold_scaling(emitter, opcode, a, 1U << (b & 31));
    case KG_M_SHIFT_RIGHT:
        if (b && model->type == KG_U32 && matches(machine, a, opcode, &inner, &bits) &&
            bits + b < 32)
            return kg_emit_with(emitter, opcode, inner, bits + b);
        if (b && matches(machine, a, KG_M_SHIFT_LEFT, &inner, &bits) && bits >= b &&
            maximum <= INT32_MAX) // so no bit was lost on the way up
            return kg_emit_with(emitter, KG_M_SHIFT_LEFT, inner, bits - b);
        return b ? 0 : a;
    case KG_M_MIN:
        return model->type == KG_U32 && maximum <= b ? a : 0;
    case KG_M_ADD:
    case KG_M_AND:
    case KG_M_OR:
    case KG_M_XOR:
        if (opcode == KG_M_AND ? !(kg_low_mask(kg_bit_length(maximum)) & ~b) : !b)
            return a;
        if (matches(machine, a, opcode, &inner, &bits))
            return kg_emit_with(emitter, opcode, inner,
                                (uint32_t)compute(model, (uint64_t[]){bits, b, 0}));
        return 0;
    default:
        return 0;
    }
}

static KgValue fold_integer(KgEmitter *emitter, const KgInstruction *model, KgValue a, KgValue b) {
    KgMachine *machine = emitter->machine;
    KgOpcode opcode = model->opcode;
    uint32_t bits;
    if (a == b &&
        (opcode == KG_M_AND || opcode == KG_M_OR || opcode == KG_M_MIN || opcode == KG_M_MAX))
        return a;
    if (a == b && (opcode == KG_M_XOR || opcode == KG_M_SUBTRACT))
        return kg_value(machine, a)->is_bool ? kg_truth(machine, false) : kg_dword(machine, 0);
    return kg_value_is_constant(machine, b, &bits) ? fold_with_constant(emitter, model, a, bits)
                                                   : 0;
}

static KgValue fold_compare(KgEmitter *emitter, const KgInstruction *model, KgValue a, KgValue b) {
    KgMachine *machine = emitter->machine;
    KgOperator op = model->variant;
    uint32_t bits, low, high, maximum = kg_value(machine, a)->maximum;
    if (a == b)
        return kg_truth(machine, compute(model, (uint64_t[]){0, 0, 0}));
    if (!kg_value_is_constant(machine, b, &bits))
        return 0;
    const KgInstruction *select = kg_defined_by(machine, a, KG_M_SELECT);
    if (select && kg_value_is_constant(machine, kg_operands(select)[1], &high) &&
        kg_value_is_constant(machine, kg_operands(select)[2], &low))
        return kg_emit_select(emitter, kg_operands(select)[0],
                              kg_truth(machine, compute(model, (uint64_t[]){high, bits, 0})),
                              kg_truth(machine, compute(model, (uint64_t[]){low, bits, 0})));
    bool at_least = compute(model, (uint64_t[]){0, bits, 0}),
         at_most = compute(model, (uint64_t[]){maximum, bits, 0});
    bool monotone = (op != KG_EQUAL && op != KG_NOT_EQUAL) || bits > maximum;
    return model->type == KG_U32 && monotone && at_least == at_most ? kg_truth(machine, at_least)
                                                                    : 0;
}

static KgValue fold_select(KgEmitter *emitter, KgValue truth, KgValue chosen, KgValue other) {
    KgMachine *machine = emitter->machine;
    KgValue inner;
    uint32_t bits;
    if (kg_value_is_constant(machine, truth, &bits) || chosen == other)
        return bits ? chosen : other;
    if (matches(machine, truth, KG_M_XOR, &inner, &bits))
        return kg_emit_select(emitter, inner, other, chosen);
    if (!kg_value(machine, chosen)->is_bool)
        return 0;
    chosen = kg_emit_binary(emitter, KG_M_AND, truth, chosen);
    other = kg_emit_binary(emitter, KG_M_AND, kg_emit_not(emitter, truth), other);
    return kg_emit_binary(emitter, KG_M_OR, chosen, other);
}

static KgValue fold_extract(KgEmitter *emitter, KgInstruction model, KgValue dword) {
    KgMachine *machine = emitter->machine;
    const KgInstruction *inner = kg_value(machine, dword)->definition;
    uint32_t begin = model.immediate, end = begin + model.bytes;
    if (!begin &&
        kg_value(machine, dword)->maximum <= kg_low_mask(model.bytes * 8 - (model.type == KG_I32)))
        return dword;
    if (inner->opcode == KG_M_EXTRACT && end <= inner->bytes) {
        model.immediate += inner->immediate;
        return kg_emit_value(emitter, model, kg_operands(inner)[0], 0, 0);
    }
    // Going back to a packed field keeps it alive beside its dword.
    if (inner->opcode != KG_M_INSERT || machine->frugal)
        return 0;
    if (begin >= inner->immediate && end <= inner->immediate + inner->bytes) {
        model.immediate -= inner->immediate;
        return kg_emit_value(emitter, model, kg_operands(inner)[1], 0, 0);
    }
    // One dword may be overwritten any number of times, so look no deeper than a pack goes.
    bool apart = end <= inner->immediate || begin >= inner->immediate + inner->bytes;
    const KgInstruction *next = kg_defined_by(machine, kg_operands(inner)[0], KG_M_INSERT);
    if (apart && (!next || next->immediate < inner->immediate))
        return kg_emit_value(emitter, model, kg_operands(inner)[0], 0, 0);
    return 0;
}

static KgValue fold_insert(const KgMachine *machine, const KgInstruction *model, KgValue base,
                           KgValue field) {
    const KgInstruction *extract = kg_defined_by(machine, field, KG_M_EXTRACT);
    bool restores = extract && kg_operands(extract)[0] == base &&
                    extract->immediate == model->immediate && extract->bytes >= model->bytes;
    return restores || (field == base && !model->immediate) ? base : 0;
}

static KgValue fold_value(KgEmitter *emitter, const KgInstruction *model, const KgValue *operands) {
    if (model->opcode >= KG_M_ADD && model->opcode <= KG_M_SHIFT_RIGHT)
        return fold_integer(emitter, model, operands[0], operands[1]);
    if (model->opcode == KG_M_EXTRACT)
        return fold_extract(emitter, *model, operands[0]);
    if (model->opcode == KG_M_INSERT)
        return fold_insert(emitter->machine, model, operands[0], operands[1]);
    if (model->opcode == KG_M_COMPARE && (model->type == KG_I32 || model->type == KG_U32))
        return fold_compare(emitter, model, operands[0], operands[1]);
    return 0;
}

static bool fold_wide(KgEmitter *emitter, const KgInstruction *model, const KgValue *operands,
                      KgValue *results) {
    const KgMachine *machine = emitter->machine;
    bool adds = model->opcode == KG_M_ADD_WIDE;
    uint64_t sum =
        (uint64_t)kg_value(machine, operands[0])->maximum + kg_value(machine, operands[2])->maximum;
    if (adds ? sum > UINT32_MAX : !kg_value_is(machine, operands[2], 0))
        return false;
    for (int half = 0; half < 2; half++) // no carry can pass between them
        results[half] = kg_emit_binary(emitter, adds ? KG_M_ADD : KG_M_SUBTRACT, operands[half],
                                       operands[2 + half]);
    return true;
}

static void order_operands(const KgMachine *machine, KgInstruction *model, KgValue *operands) {
    static const uint8_t mirrors[] = {[KG_LESS] = KG_GREATER, [KG_LESS_EQUAL] = KG_GREATER_EQUAL,
                                      [KG_GREATER] = KG_LESS, [KG_GREATER_EQUAL] = KG_LESS_EQUAL,
                                      [KG_EQUAL] = KG_EQUAL,  [KG_NOT_EQUAL] = KG_NOT_EQUAL};
    bool compares = model->opcode == KG_M_COMPARE && model->operand_count == 2;
    if (!compares && !(kg_opcode_info(machine, model->opcode).traits & KG_M_COMMUTES))
        return;
    KgValue a = operands[0], b = operands[1];
    if (!kg_value(machine, b)->definition ||
        (kg_value(machine, a)->definition && (compares || a < b)))
        return;
    operands[0] = b;
    operands[1] = a;
    if (compares)
        model->variant = mirrors[model->variant];
}

static void normalise(KgMachine *machine, KgInstruction *model, KgValue *operands) {
    KgOpcode opcode = model->opcode;
    bool shifts = opcode == KG_M_SHIFT_LEFT || opcode == KG_M_SHIFT_RIGHT;
    uint32_t bits;
    order_operands(machine, model, operands);
    if (shifts && kg_value_is_constant(machine, operands[1], &bits))
        operands[1] = kg_dword(machine, bits & 31);
    // Between values that are never negative the sign does not matter.
    if (model->type == KG_I32 && model->operand_count == 2 &&
        kg_value(machine, operands[0])->maximum <= INT32_MAX &&
        (shifts || kg_value(machine, operands[1])->maximum <= INT32_MAX) && opcode != KG_M_CONVERT)
        model->type = KG_U32;
    if (opcode == KG_M_INSERT)
        operands[1] = kg_low_bytes(machine, operands[1], model->bytes);
    for (uint32_t i = 0; operand_type(model) == KG_F16 && i < model->operand_count; i++)
        operands[i] = kg_low_bytes(machine, operands[i], 2);
}

// What is the same in every lane is the same whichever lane it comes from.
static bool fold_across_lanes(const KgMachine *machine, const KgInstruction *model,
                              const KgValue *operands, KgValue *results) {
    KgValue value = operands[model->opcode == KG_M_FIRST_LANE];
    for (uint32_t i = 0; i < model->result_count; i++)
        results[i] = value;
    return kg_is_uniform(machine, value) &&
           (model->opcode != KG_M_SWAP_LANES || value == operands[1]);
}

bool kg_fold(KgEmitter *emitter, KgInstruction *model, KgValue *operands, KgValue *results) {
    KgMachine *machine = emitter->machine;
    normalise(machine, model, operands);
    if (model->opcode == KG_M_SELECT) {
        results[0] = fold_select(emitter, operands[0], operands[1], operands[2]);
    } else if (model->opcode >= KG_M_ANY && model->opcode <= KG_M_SWAP_LANES) {
        return fold_across_lanes(machine, model, operands, results);
    } else if (model->operand_count && fold_constants(machine, model, operands, results)) {
        return true;
    } else if (model->opcode == KG_M_ADD_WIDE || model->opcode == KG_M_SUBTRACT_WIDE) {
        return fold_wide(emitter, model, operands, results);
    } else {
        results[0] = fold_value(emitter, model, operands);
    }
    if (!results[0] && !kg_result_maximum(machine, model, operands))
        results[0] = kg_dword(machine, 0);
    return results[0];
}
