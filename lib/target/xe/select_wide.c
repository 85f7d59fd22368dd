// Selection for qwords. The machine IR has two dwords where the hardware wants them side by side.
// So operands are paired and results halved, and pairing the halves of a qword gives that qword
// back: in a chain of such instructions the halves go unused, and are dropped.
#include "target/xe/selector.h"

enum { MACRO_LANES = 16, MACRO_TEMPORARIES = 7 };

// The qword that `value` is this half of, or 0.
static KgValue halved(const Selector *selector, KgValue value, unsigned half) {
    const KgInstruction *move = kg_defined_by(selector->machine, value, XE_MOV);
    if (!move || xe_view(move, 0) != XE_UD || xe_view(move, 1) != XE_UD + 4 * half * XE_VIEW_BYTE)
        return 0;
    KgValue source = kg_operands(move)[0];
    return kg_value(selector->machine, source)->size == 2 ? source : 0;
}

// An argument never leaves its place, so its low dword can stand for both.
KgValue kg_xe_find_whole(const Selector *selector, KgValue low, KgValue high) {
    const KgInstruction *first = kg_defined_by(selector->machine, low, XE_PAYLOAD);
    const KgInstruction *second = kg_defined_by(selector->machine, high, XE_PAYLOAD);
    if (first && second && first->immediate % 2 == 0 && second->immediate == first->immediate + 1)
        return low;
    KgValue whole = halved(selector, low, 0);
    return whole == halved(selector, high, 1) ? whole : 0;
}

static bool is_vector(const Selector *selector, KgValue value) {
    return !is_literal(selector, value) && kg_value(selector->machine, value)->file == XE_VECTORS;
}

static KgValue pair(Selector *selector, KgValue low, KgValue high, XeFile file) {
    Model model = {
        .opcode = XE_PAIR, .flags = file == XE_SCALARS ? XE_ONE_LANE : 0, .operand_count = 2};
    return kg_xe_share(selector, model, (KgValue[]){low, high}, file, 2);
}

KgValue kg_xe_whole(Selector *selector, KgValue low, KgValue high) {
    KgValue whole = kg_xe_find_whole(selector, low, high);
    bool varies = is_vector(selector, low) || is_vector(selector, high);
    return whole ? whole : pair(selector, low, high, varies ? XE_VECTORS : XE_SCALARS);
}

KgValue kg_xe_whole_vector(Selector *selector, KgValue low, KgValue high) {
    KgValue whole = kg_xe_find_whole(selector, low, high);
    return whole && is_vector(selector, whole) ? whole : pair(selector, low, high, XE_VECTORS);
}

void kg_xe_replace_halves(Selector *selector, unsigned result, KgValue whole) {
    for (unsigned half = 0; half < 2; half++) {
        selector->uniform =
            kg_is_uniform(selector->machine, selector->current->values[result + half]);
        kg_xe_replace(selector, result + half, half_of(selector, whole, half));
    }
}

static bool is_wide_integer(const KgInstruction *instruction) {
    return instruction->opcode >= KG_M_ADD_WIDE && instruction->opcode <= KG_M_SHIFT_RIGHT_WIDE;
}

static bool is_double_arithmetic(const KgInstruction *instruction) {
    return xe_is_double(instruction) && instruction->opcode >= KG_M_COMPARE &&
           instruction->opcode <= KG_M_CONVERT;
}

void kg_xe_note_qwords(Selector *selector, const KgInstruction *instruction) {
    const KgValue *operands = kg_operands(instruction);
    if (xe_has(selector->machine, XE_HAS_QWORDS) &&
        (is_wide_integer(instruction) || is_double_arithmetic(instruction)))
        for (uint32_t i = 0; i + 1 < instruction->operand_count; i += 2)
            selector->facts.items[operands[i]].high = operands[i + 1];
}

// The current instruction's qword of this number.
static Source qword(Selector *selector, XeType type, unsigned index) {
    return as(type, kg_xe_whole(selector, operand(selector, 2 * index),
                                operand(selector, 2 * index + 1)));
}

// The same, or a dword that the instruction extends to it.
static Source integer(Selector *selector, XeType type, unsigned index) {
    KgValue low = operand(selector, 2 * index), high = operand(selector, 2 * index + 1);
    uint32_t bits = 0;
    if (kg_value_is(selector->machine, high, 0))
        return as(XE_UD, low);
    if (kg_value_is_constant(selector->machine, low, &bits) && bits >> 31 &&
        kg_value_is(selector->machine, high, UINT32_MAX))
        return as(XE_D, low);
    return qword(selector, type, index);
}

// Pairing both terms would cost more than a carry does, so then there is no sum.
static KgValue select_sum(Selector *selector, bool adds) {
    bool first = kg_xe_find_whole(selector, operand(selector, 0), operand(selector, 1));
    if (!first && !kg_xe_find_whole(selector, operand(selector, 2), operand(selector, 3)))
        return 0;
    Source sources[] = {qword(selector, XE_Q, adds && !first), {0}};
    sources[1] = adds ? integer(selector, XE_Q, first) : negated(qword(selector, XE_Q, 1));
    return kg_xe_compute(selector, XE_ADD, 0, XE_Q, sources);
}

static KgValue select_shift(Selector *selector, XeOpcode opcode, XeType type) {
    Source sources[] = {qword(selector, type, 0), as(XE_UD, operand(selector, 2))};
    return kg_xe_compute(selector, opcode, 0, type, sources);
}

// An instruction whose sources are all the current one's doubles, in this order.
static KgValue on_doubles(Selector *selector, XeOpcode opcode, unsigned variant,
                          const char *order) {
    Source sources[3];
    for (unsigned i = 0; i < kg_xe_opcodes[opcode].sources; i++)
        sources[i] = qword(selector, XE_DF, (unsigned)(order[i] - 'a'));
    return kg_xe_compute(selector, opcode, variant, XE_DF, sources);
}

// A macro has no regions, so it takes even uniform operands as vectors.
static KgValue select_macro(Selector *selector) {
    KgMachine *machine = selector->machine;
    Model model = {.opcode = XE_MACRO,
                   .gives_qwords = true,
                   .result_count = 1 + MACRO_TEMPORARIES,
                   .operand_count = selector->current->operand_count / 2};
    KgValue operands[2];
    for (uint32_t i = 0; i < model.operand_count; i++)
        operands[i] =
            kg_xe_whole_vector(selector, operand(selector, 2 * i), operand(selector, 2 * i + 1));
    selector->uniform = false;
    const KgInstruction *macro = kg_xe_append(selector, model, operands);
    for (uint32_t i = 1; i < model.result_count; i++)
        kg_value(machine, macro->values[i])->size = (uint8_t)(2 * MACRO_LANES / machine->wave);
    xe_kernel(machine)->uses_floats = true;
    return macro->values[0];
}

// As for f32, a tie of the two zeros is settled by their signs.
static void select_extreme(Selector *selector, bool is_max) {
    KgValue result = on_doubles(selector, XE_SEL, is_max ? XE_GE : XE_LT, "ab");
    for (unsigned high = 1; high <= 3; high += 2) {
        uint32_t bits = 0;
        if (kg_value_is_constant(selector->machine, operand(selector, high), &bits) && bits << 1) {
            kg_xe_replace_halves(selector, 0, result);
            return;
        }
    }
    KgValue equal = on_doubles(selector, XE_COMPARE, XE_EQ, "ab");
    KgValue tie = binary(selector, is_max ? XE_AND : XE_OR, XE_UD, operand(selector, 1),
                         operand(selector, 3));
    kg_xe_replace(selector, 0, half_of(selector, result, 0));
    kg_xe_replace(selector, 1, kg_xe_choose(selector, equal, tie, half_of(selector, result, 1)));
}

// As for f32, a negative number must not meet the `mov` to an unsigned one.
static KgValue select_convert(Selector *selector) {
    XeType to = kg_xe_type(selector->current->type), from = kg_xe_type(selector->current->variant);
    xe_kernel(selector->machine)->uses_floats = true;
    if (to == XE_DF)
        return unary(selector, XE_MOV, to,
                     as(from, kg_xe_in_register(selector, operand(selector, 0))));
    KgValue value = qword(selector, from, 0).value, zero = literal(selector, 0);
    if (to == XE_UD)
        value = extreme(selector, XE_GE, from, value, kg_xe_whole(selector, zero, zero));
    return unary(selector, XE_MOV, to, as(from, value));
}

static KgValue select_result(Selector *selector) {
    const KgInstruction *current = selector->current;
    switch (current->opcode) {
    case KG_M_ADD_WIDE:
    case KG_M_SUBTRACT_WIDE:
        return select_sum(selector, current->opcode == KG_M_ADD_WIDE);
    case KG_M_SHIFT_LEFT_WIDE:
        return select_shift(selector, XE_SHL, XE_UQ);
    case KG_M_SHIFT_RIGHT_WIDE:
        return select_shift(selector, current->type == KG_I64 ? XE_ASR : XE_SHR,
                            kg_xe_type(current->type));
    case KG_M_COMPARE:
        return on_doubles(selector, XE_COMPARE, kg_xe_condition(current->variant), "ab");
    case KG_M_FLOAT_ADD:
        return on_doubles(selector, XE_ADD, 0, "ab");
    case KG_M_FLOAT_SUBTRACT: {
        KgValue first = qword(selector, XE_DF, 0).value;
        return subtract(selector, XE_DF, first, qword(selector, XE_DF, 1).value);
    }
    case KG_M_FLOAT_MULTIPLY:
        return on_doubles(selector, XE_MUL, 0, "ab");
    case KG_M_FLOAT_FMA:
        return on_doubles(selector, XE_MAD, 0, "cab");
    case KG_M_FLOAT_DIVIDE:
    case KG_M_FLOAT_SQRT:
        return select_macro(selector);
    case KG_M_CONVERT:
        return select_convert(selector);
    default:
        return 0;
    }
}

bool kg_xe_select_wide(Selector *selector) {
    const KgInstruction *current = selector->current;
    if (!(is_wide_integer(current) ? xe_has(selector->machine, XE_HAS_QWORDS)
                                   : is_double_arithmetic(current) &&
                                         kg_chip_has(selector->machine->chip, KG_FEATURE_F64)))
        return false;
    selector->uniform &=
        kg_is_uniform(selector->machine, current->values[current->result_count - 1]);
    if (current->opcode == KG_M_FLOAT_MIN || current->opcode == KG_M_FLOAT_MAX) {
        select_extreme(selector, current->opcode == KG_M_FLOAT_MAX);
        return true;
    }
    KgValue result = select_result(selector);
    if (result && current->result_count == 2)
        kg_xe_replace_halves(selector, 0, result);
    else if (result)
        kg_xe_replace(selector, 0, result);
    return result;
}
