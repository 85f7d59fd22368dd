// 64-bit integers as pairs of dwords.
#include "codegen/back_end.h"
#include "codegen/expand/expand.h"

static KgScalar add(KgEmitter *emitter, KgOpcode opcode, KgScalar a, KgScalar b) {
    return kg_emit_scalars(emitter, (KgInstruction){.opcode = opcode}, true, (KgScalar[]){a, b}, 2);
}

static KgScalar widen(KgEmitter *emitter, KgValue dword) {
    return (KgScalar){dword, kg_dword(emitter->machine, 0)};
}

static KgScalar product(KgEmitter *emitter, KgValue a, KgValue b) {
    uint32_t bits;
    KgValue low = kg_emit_binary(emitter, KG_M_MULTIPLY, a, b);
    if (kg_value_is_constant(emitter->machine, b, &bits) && bits > 1 && kg_is_power_of_two(bits))
        return (KgScalar){low,
                          kg_emit_with(emitter, KG_M_SHIFT_RIGHT, a, 32 - kg_trailing_zeros(bits))};
    return (KgScalar){low, kg_emit_typed(emitter, KG_M_MULTIPLY_HIGH, KG_U32, a, b)};
}

static KgScalar multiply(KgEmitter *emitter, KgScalar a, KgScalar b) {
    KgScalar result = product(emitter, a.low, b.low);
    result.high = kg_emit_binary(emitter, KG_M_ADD, result.high,
                                 kg_emit_binary(emitter, KG_M_MULTIPLY, a.low, b.high));
    result.high = kg_emit_binary(emitter, KG_M_ADD, result.high,
                                 kg_emit_binary(emitter, KG_M_MULTIPLY, a.high, b.low));
    return result;
}

static KgValue sign_of(KgEmitter *emitter, KgValue high) {
    return kg_emit_typed(emitter, KG_M_SHIFT_RIGHT, KG_I32, high, kg_dword(emitter->machine, 31));
}

// Read as unsigned, a negative factor is 2^64 too large, which adds the other to the high half.
static KgScalar correct_for_sign(KgEmitter *emitter, KgScalar high, KgScalar factor,
                                 KgScalar other) {
    KgValue sign = sign_of(emitter, factor.high);
    return add(emitter, KG_M_SUBTRACT_WIDE, high,
               kg_expand_wide(emitter, KG_AND, KG_U64, other, (KgScalar){sign, sign}));
}

static KgScalar multiply_high(KgEmitter *emitter, KgType type, KgScalar a, KgScalar b) {
    KgScalar carry = widen(emitter, product(emitter, a.low, b.low).high);
    KgScalar first = add(emitter, KG_M_ADD_WIDE, product(emitter, a.low, b.high), carry);
    KgScalar second =
        add(emitter, KG_M_ADD_WIDE, product(emitter, a.high, b.low), widen(emitter, first.low));
    KgScalar high =
        add(emitter, KG_M_ADD_WIDE, product(emitter, a.high, b.high), widen(emitter, first.high));
    high = add(emitter, KG_M_ADD_WIDE, high, widen(emitter, second.high));
    return type == KG_I64 ? correct_for_sign(emitter, correct_for_sign(emitter, high, a, b), b, a)
                          : high;
}

static KgValue compare(KgEmitter *emitter, KgOperator op, KgType type, KgScalar a, KgScalar b) {
    const KgMachine *machine = emitter->machine;
    if (a.high == b.high)
        return kg_emit_compare(emitter, op, KG_U32, a.low, b.low);
    if (machine->back_end->wide_integers) {
        KgInstruction model = {.opcode = KG_M_COMPARE, .type = type, .variant = op};
        return kg_emit_scalars(emitter, model, false, (KgScalar[]){a, b}, 2).low;
    }
    KgValue low = kg_emit_compare(emitter, op, KG_U32, a.low, b.low);
    if (op == KG_NOT_EQUAL)
        return kg_emit_binary(emitter, KG_M_OR, low,
                              kg_emit_compare(emitter, op, KG_U32, a.high, b.high));
    low = kg_emit_binary(emitter, KG_M_AND, low,
                         kg_emit_compare(emitter, KG_EQUAL, KG_U32, a.high, b.high));
    if (op == KG_EQUAL)
        return low;
    KgOperator strict = op == KG_LESS || op == KG_LESS_EQUAL ? KG_LESS : KG_GREATER;
    return kg_emit_binary(
        emitter, KG_M_OR, low,
        kg_emit_compare(emitter, strict, type == KG_I64 ? KG_I32 : KG_U32, a.high, b.high));
}

// Bits leave the `giver` half for the `taker` half; the opcode says in which direction.
static KgScalar shift_by_halves(KgEmitter *emitter, KgOpcode opcode, KgType type, KgScalar value,
                                KgValue count) {
    bool left = opcode == KG_M_SHIFT_LEFT;
    KgOpcode reverse = left ? KG_M_SHIFT_RIGHT : KG_M_SHIFT_LEFT;
    KgValue giver = left ? value.low : value.high, taker = left ? value.high : value.low;
    KgValue zero = kg_dword(emitter->machine, 0);
    // By 1 and then by 31 - count, as a single shift by 32 - count would be none for a count of 0.
    KgValue passed = kg_emit_with(emitter, reverse, giver, 1);
    passed = kg_emit_typed(emitter, reverse, left ? KG_U32 : KG_NO_TYPE, passed,
                           kg_emit_with(emitter, KG_M_XOR, count, UINT32_MAX));
    taker =
        kg_emit_binary(emitter, KG_M_OR, passed,
                       kg_emit_typed(emitter, opcode, left ? KG_NO_TYPE : KG_U32, taker, count));
    KgValue emptied = type == KG_I32 ? sign_of(emitter, giver) : zero;
    giver = kg_emit_typed(emitter, opcode, type, giver, count);
    KgValue far = kg_emit_compare(emitter, KG_NOT_EQUAL, KG_U32,
                                  kg_emit_with(emitter, KG_M_AND, count, 32), zero);
    taker = kg_emit_select(emitter, far, giver, taker);
    giver = kg_emit_select(emitter, far, emptied, giver);
    return left ? (KgScalar){giver, taker} : (KgScalar){taker, giver};
}

static KgScalar shift(KgEmitter *emitter, KgOperator op, KgType type, KgScalar value,
                      KgValue count) {
    const KgMachine *machine = emitter->machine;
    bool left = op == KG_SHIFT_LEFT, arithmetic = op == KG_SHIFT_RIGHT && type == KG_I64;
    uint32_t bits;
    bool simple = kg_value_is_constant(machine, count, &bits) &&
                  (bits % 64 == 0 || bits & 32 || kg_value_is(machine, value.high, 0));
    KgInstruction model = {.opcode = left ? KG_M_SHIFT_LEFT_WIDE : KG_M_SHIFT_RIGHT_WIDE,
                           .type = left         ? KG_NO_TYPE
                                   : arithmetic ? KG_I64
                                                : KG_U64,
                           .result_count = 2,
                           .operand_count = 3};
    KgValue operands[] = {value.low, value.high, count}, results[2];
    if (simple || !(machine->back_end->wide_integers || kg_takes(machine, &model, operands)))
        return shift_by_halves(emitter, left ? KG_M_SHIFT_LEFT : KG_M_SHIFT_RIGHT,
                               left         ? KG_NO_TYPE
                               : arithmetic ? KG_I32
                                            : KG_U32,
                               value, count);
    kg_emit(emitter, &model, operands, results);
    return (KgScalar){results[0], results[1]};
}

KgScalar kg_expand_wide(KgEmitter *emitter, KgOperator op, KgType type, KgScalar a, KgScalar b) {
    KgScalar result;
    switch (op) {
    case KG_ADD:
    case KG_SUBTRACT:
        return add(emitter, op == KG_ADD ? KG_M_ADD_WIDE : KG_M_SUBTRACT_WIDE, a, b);
    case KG_MULTIPLY:
        return multiply(emitter, a, b);
    case KG_MUL_HI:
        return multiply_high(emitter, type, a, b);
    case KG_DIVIDE:
    case KG_REMAINDER:
        return kg_expand_quotient(emitter, op, type, a, b);
    case KG_AND:
    case KG_OR:
    case KG_XOR:
        result = kg_expand_binary(emitter, op, KG_U32, (KgScalar){.low = a.low},
                                  (KgScalar){.low = b.low});
        result.high = kg_expand_binary(emitter, op, KG_U32, (KgScalar){.low = a.high},
                                       (KgScalar){.low = b.high})
                          .low;
        return result;
    case KG_MIN:
    case KG_MAX:
        return kg_expand_select(
            emitter, compare(emitter, op == KG_MIN ? KG_LESS : KG_GREATER, type, a, b), a, b);
    default:
        if (kg_is_comparison(op))
            return (KgScalar){.low = compare(emitter, op, type, a, b)};
        return shift(emitter, op, type, a, b.low);
    }
}
