// Sorts operators by type, and expands those on bools and on integers of up to 32 bits.
#include "codegen/expand/expand.h"

KgScalar kg_expand_constant(KgEmitter *emitter, KgType type, uint64_t bits) {
    KgMachine *machine = emitter->machine;
    if (type == KG_BOOL)
        return (KgScalar){.low = kg_truth(machine, bits)};
    bits = (uint64_t)kg_integer_value(type, bits & kg_type_mask(type));
    return (KgScalar){kg_dword(machine, (uint32_t)bits),
                      kg_type_bits(type) == 64 ? kg_dword(machine, (uint32_t)(bits >> 32)) : 0};
}

KgScalar kg_expand_select(KgEmitter *emitter, KgValue truth, KgScalar chosen, KgScalar other) {
    KgScalar result = {.low = kg_emit_select(emitter, truth, chosen.low, other.low)};
    if (chosen.high)
        result.high = kg_emit_select(emitter, truth, chosen.high, other.high);
    return result;
}

KgScalar kg_emit_scalars(KgEmitter *emitter, KgInstruction model, bool wide_result,
                         const KgScalar *operands, unsigned count) {
    KgValue dwords[6] = {0}, results[2] = {0};
    for (unsigned i = 0; i < count; i++) {
        dwords[model.operand_count++] = operands[i].low;
        if (operands[i].high)
            dwords[model.operand_count++] = operands[i].high;
    }
    model.result_count = 1 + wide_result;
    kg_emit(emitter, &model, dwords, results);
    return (KgScalar){results[0], results[1]};
}

static KgValue expand_bool(KgEmitter *emitter, KgOperator op, KgValue a, KgValue b) {
    switch (op) {
    case KG_NOT:
        return kg_emit_not(emitter, a);
    case KG_AND:
    case KG_LOGICAL_AND:
        return kg_emit_binary(emitter, KG_M_AND, a, b);
    case KG_OR:
    case KG_LOGICAL_OR:
        return kg_emit_binary(emitter, KG_M_OR, a, b);
    default:
        a = kg_emit_binary(emitter, KG_M_XOR, a, b);
        return op == KG_EQUAL ? kg_emit_not(emitter, a) : a;
    }
}

static KgValue extend(KgEmitter *emitter, KgType type, KgValue value) {
    return kg_type_bits(type) < 32 ? kg_emit_extract(emitter, type, value, 0) : value;
}

static KgValue expand_shift(KgEmitter *emitter, KgOperator op, KgType type, KgValue value,
                            KgValue count) {
    unsigned bits = kg_type_bits(type);
    if (bits < 32)
        count = kg_emit_with(emitter, KG_M_AND, count, bits - 1);
    if (op == KG_SHIFT_LEFT)
        return extend(emitter, type,
                      kg_emit_binary(emitter, KG_M_SHIFT_LEFT,
                                     kg_low_bytes(emitter->machine, value, bits / 8), count));
    if (op == KG_SHIFT_RIGHT || !kg_is_signed(type))
        return kg_emit_typed(emitter, KG_M_SHIFT_RIGHT, kg_is_signed(type) ? KG_I32 : KG_U32, value,
                             count);
    value = extend(emitter, kg_type_with(KG_UNSIGNED, bits), value);
    return extend(emitter, type, kg_emit_typed(emitter, KG_M_SHIFT_RIGHT, KG_U32, value, count));
}

static KgValue expand_dword(KgEmitter *emitter, KgOperator op, KgType type, KgValue a, KgValue b) {
    static const uint8_t opcodes[KG_OPERATOR_COUNT] = {[KG_ADD] = KG_M_ADD,
                                                       [KG_SUBTRACT] = KG_M_SUBTRACT,
                                                       [KG_MULTIPLY] = KG_M_MULTIPLY,
                                                       [KG_AND] = KG_M_AND,
                                                       [KG_OR] = KG_M_OR,
                                                       [KG_XOR] = KG_M_XOR};
    KgType dword = kg_is_signed(type) ? KG_I32 : KG_U32;
    unsigned bytes = kg_type_bytes(type);
    switch (op) {
    case KG_ADD:
    case KG_SUBTRACT:
    case KG_MULTIPLY:
        a = kg_low_bytes(emitter->machine, a, bytes);
        b = kg_low_bytes(emitter->machine, b, bytes);
        return extend(emitter, type, kg_emit_binary(emitter, opcodes[op], a, b));
    case KG_AND:
    case KG_OR:
    case KG_XOR:
        return kg_emit_binary(emitter, opcodes[op], a, b);
    case KG_MIN:
    case KG_MAX:
        return kg_emit_typed(emitter, op == KG_MIN ? KG_M_MIN : KG_M_MAX, dword, a, b);
    case KG_MUL_HI:
        if (bytes == 4)
            return kg_emit_typed(emitter, KG_M_MULTIPLY_HIGH, dword, a, b);
        return kg_emit_extract(emitter, type, kg_emit_binary(emitter, KG_M_MULTIPLY, a, b), bytes);
    case KG_DIVIDE:
    case KG_REMAINDER:
        return extend(
            emitter, type,
            kg_expand_quotient(emitter, op, dword, (KgScalar){.low = a}, (KgScalar){.low = b}).low);
    default:
        return kg_is_comparison(op) ? kg_emit_compare(emitter, op, dword, a, b)
                                    : expand_shift(emitter, op, type, a, b);
    }
}

// The field is moved to the top of the word and back down, which extends it by the type's sign.
static KgScalar expand_bit_extract(KgEmitter *emitter, KgType type, const KgScalar operands[3]) {
    KgValue zero = kg_dword(emitter->machine, 0);
    KgValue width = kg_emit_with(emitter, KG_M_AND, operands[2].low, kg_type_bits(type) - 1);
    KgScalar rest = {.low = kg_emit_binary(emitter, KG_M_SUBTRACT, zero, width)};
    KgScalar field = kg_expand_binary(emitter, KG_SHIFT_RIGHT, type, operands[0], operands[1]);
    field = kg_expand_binary(emitter, KG_SHIFT_LEFT, type, field, rest);
    field = kg_expand_binary(emitter, KG_SHIFT_RIGHT, type, field, rest);
    KgValue empty = kg_emit_compare(emitter, KG_EQUAL, KG_U32, width, zero);
    return kg_expand_select(emitter, empty, kg_expand_constant(emitter, type, 0), field);
}

static KgScalar expand_abs(KgEmitter *emitter, KgType type, KgScalar value) {
    if (!kg_is_signed(type))
        return value;
    KgScalar negated =
        kg_expand_binary(emitter, KG_SUBTRACT, type, kg_expand_constant(emitter, type, 0), value);
    if (!value.high)
        return kg_expand_binary(emitter, KG_MAX, type, value, negated);
    KgValue negative =
        kg_emit_compare(emitter, KG_LESS, KG_I32, value.high, kg_dword(emitter->machine, 0));
    return kg_expand_select(emitter, negative, negated, value);
}

static KgScalar expand_random(KgEmitter *emitter, KgScalar state) {
    KgValue next = kg_emit_optional(emitter, (KgInstruction){.opcode = KG_M_RANDOM}, state.low, 0);
    if (next)
        return (KgScalar){.low = next};
    kg_emit_emulated(emitter, "%s has no instruction for 'random'", emitter->machine->chip->name);
    KgValue feedback = kg_expand_with(emitter, KG_SHIFT_RIGHT, KG_I32, state, 31).low;
    feedback = kg_emit_with(emitter, KG_M_AND, feedback, 0xc5);
    return (KgScalar){.low = kg_emit_binary(emitter, KG_M_XOR,
                                            kg_emit_with(emitter, KG_M_SHIFT_LEFT, state.low, 1),
                                            feedback)};
}

static KgScalar expand_integer(KgEmitter *emitter, KgOperator op, KgType type,
                               const KgScalar operands[3]) {
    KgScalar a = operands[0], b = operands[1], c = operands[2];
    switch (op) {
    case KG_NEGATE:
        return kg_expand_binary(emitter, KG_SUBTRACT, type, kg_expand_constant(emitter, type, 0),
                                a);
    case KG_COMPLEMENT:
        return kg_expand_with(emitter, KG_XOR, type, a, UINT64_MAX);
    case KG_ABS:
        return expand_abs(emitter, type, a);
    case KG_FMA:
    case KG_SHL_ADD:
        a = kg_expand_binary(emitter, op == KG_FMA ? KG_MULTIPLY : KG_SHIFT_LEFT, type, a, b);
        return kg_expand_binary(emitter, KG_ADD, type, a, c);
    case KG_ADD_SHL:
        return kg_expand_binary(emitter, KG_SHIFT_LEFT, type,
                                kg_expand_binary(emitter, KG_ADD, type, a, b), c);
    case KG_BIT_SELECT:
        b = kg_expand_binary(emitter, KG_AND, type, a,
                             kg_expand_binary(emitter, KG_XOR, type, b, c));
        return kg_expand_binary(emitter, KG_XOR, type, b, c);
    case KG_BIT_EXTRACT:
        return expand_bit_extract(emitter, type, operands);
    case KG_RANDOM:
        return expand_random(emitter, a);
    default:
        if (kg_type_bits(type) == 64)
            return kg_expand_wide(emitter, op, type, a, b);
        return (KgScalar){.low = expand_dword(emitter, op, type, a.low, b.low)};
    }
}

KgScalar kg_expand(KgEmitter *emitter, KgOperator op, KgType result_type, KgType type,
                   const KgScalar operands[3]) {
    if (op == KG_SELECT)
        return kg_expand_select(emitter, operands[0].low, operands[1], operands[2]);
    if (op == KG_CONVERT)
        return kg_expand_convert(emitter, result_type, type, operands[0]);
    if (op == KG_STOCHASTIC)
        return (KgScalar){
            .low = kg_expand_narrowing(emitter, result_type, operands[0].low, operands[1].low)};
    if (op == KG_BITCAST)
        return (KgScalar){kg_is_float(result_type) ? operands[0].low
                                                   : extend(emitter, result_type, operands[0].low),
                          operands[0].high};
    if (type == KG_BOOL)
        return (KgScalar){.low = expand_bool(emitter, op, operands[0].low, operands[1].low)};
    return (kg_is_float(type) ? kg_expand_float : expand_integer)(emitter, op, type, operands);
}
