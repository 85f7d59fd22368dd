// Selection for integers and bools. An instruction whose only user follows it is merged into that
// user where Xe has the three-source form.
#include "target/xe/selector.h"

static Source source_of(const KgInstruction *instruction, unsigned index) {
    return (Source){kg_operands(instruction)[index], (uint8_t)xe_view(instruction, index + 1)};
}

// The definition of `value` if it is this operation on integer dwords, and may be absorbed.
static const KgInstruction *inner(const Selector *selector, KgValue value, XeOpcode opcode) {
    const KgInstruction *definition = kg_xe_absorbable(selector, value);
    if (!definition || definition->opcode != opcode || xe_view(definition, 0) > XE_D)
        return NULL;
    return definition;
}

static uint32_t maximum(const Selector *selector, KgValue value) {
    return kg_value(selector->machine, value)->maximum;
}

// Whether a constant is worth more in a two-source instruction, where it needs no register.
static bool is_long_literal(const Selector *selector, KgValue value) {
    return is_literal(selector, value) && maximum(selector, value) + 0x8000 > 0x17fff;
}

static KgValue add_to_sum(Selector *selector, Source sum, Source other) {
    const KgInstruction *add = inner(selector, sum.value, XE_ADD);
    if (!add || is_long_literal(selector, kg_operands(add)[1]) ||
        (is_literal(selector, kg_operands(add)[1]) && is_literal(selector, other.value)))
        return 0;
    Source a = source_of(add, 0), b = source_of(add, 1);
    if (sum.view & XE_VIEW_NEGATED)
        return kg_xe_add3(selector, negated(a), other, negated(b));
    return kg_xe_add3(selector, a, other, b);
}

static KgValue add_to_product(Selector *selector, Source product, Source other) {
    const KgInstruction *multiply = inner(selector, product.value, XE_MUL);
    const KgInstruction *shift = inner(selector, product.value, XE_SHL);
    Source factor = {0};
    if (multiply)
        factor = source_of(multiply, 1);
    else if (shift && is_literal(selector, kg_operands(shift)[1]) &&
             maximum(selector, kg_operands(shift)[1]) < 16)
        factor = as(XE_UW, literal(selector, 1U << maximum(selector, kg_operands(shift)[1])));
    if (!factor.value || (product.view | other.view) & XE_VIEW_NEGATED ||
        (is_literal(selector, factor.value) && is_literal(selector, other.value)))
        return 0;
    Source sources[] = {other, as(XE_D, kg_operands(multiply ? multiply : shift)[0]), factor};
    return kg_xe_compute(selector, XE_MAD, 0, XE_D, sources);
}

static KgValue select_add(Selector *selector, Source a, Source b) {
    Source sources[] = {a, b};
    for (unsigned i = 0; i < 2 && !is_long_literal(selector, sources[1 - i].value); i++) {
        KgValue fused = add_to_product(selector, sources[i], sources[1 - i]);
        if (!fused)
            fused = add_to_sum(selector, sources[i], sources[1 - i]);
        if (fused)
            return fused;
    }
    return kg_xe_compute(selector, XE_ADD, 0, XE_D, sources);
}

// The value as a word, if it fits one; else no value.
static Source as_word(const Selector *selector, KgValue value) {
    if (maximum(selector, value) <= 0xffff)
        return as(XE_UW, value);
    return as(XE_W,
              is_literal(selector, value) && maximum(selector, value) >= 0xffff8000 ? value : 0);
}

static KgValue product(Selector *selector, bool high, XeType type, KgValue a, KgValue b) {
    return kg_xe_compute(selector, XE_PRODUCT, high, type, (Source[]){as(type, a), as(type, b)});
}

static KgValue select_multiply(Selector *selector, KgValue a, KgValue b) {
    Source sources[] = {as(XE_D, a), as_word(selector, b)};
    if (!sources[1].value) {
        sources[0] = as(XE_D, b);
        sources[1] = as_word(selector, a);
    }
    return sources[1].value ? kg_xe_compute(selector, XE_MUL, 0, XE_D, sources)
                            : product(selector, false, XE_D, a, b);
}

static unsigned apply_logic(unsigned opcode, unsigned a, unsigned b) {
    return opcode == XE_AND ? a & b : opcode == XE_OR ? a | b : a ^ b;
}

// One `bfn` for (a first b) second c. All ones go into its table, and so take no room.
static KgValue merge_logic(Selector *selector, XeOpcode second, KgValue left, KgValue c) {
    const KgInstruction *first = kg_xe_absorbable(selector, left);
    if (!first || first->opcode < XE_AND || first->opcode > XE_XOR || first->immediate)
        return 0;
    KgValue a = kg_operands(first)[0], values[] = {kg_operands(first)[1], c};
    unsigned columns[] = {0xaa, 0xf0}, literals = 0;
    for (unsigned i = 0; i < 2; i++) {
        if (kg_value_is(selector->machine, values[i], UINT32_MAX)) {
            columns[i] = 0xff;
            values[i] = a;
        }
        if (is_literal(selector, values[i]) &&
            (literals++ || maximum(selector, values[i]) > 0xffff))
            return 0;
    }
    unsigned table = apply_logic(second, apply_logic(first->opcode, 0xcc, columns[0]), columns[1]);
    Source sources[] = {as(XE_UD, values[0]), as(XE_UD, a), as(XE_UD, values[1])};
    return kg_xe_compute(selector, XE_BFN, table, XE_UD, sources);
}

// A predicated `cmp` leaves the other lanes' bits false, so a conjunction costs nothing.
static KgValue select_bool_logic(Selector *selector, XeOpcode opcode, KgValue a, KgValue b) {
    KgValue operands[] = {is_literal(selector, a) ? b : a, is_literal(selector, a) ? a : b};
    for (unsigned i = 2; opcode == XE_AND && i-- > 0;) {
        const KgInstruction *compare = kg_xe_absorbable(selector, operands[i]);
        if (!compare || compare->opcode != XE_COMPARE || compare->operand_count > 2)
            continue;
        Model model = {.opcode = XE_COMPARE,
                       .variant = compare->variant,
                       .immediate = compare->immediate,
                       .operand_count = 3};
        const KgValue *sides = kg_operands(compare);
        return kg_xe_append_bool(selector, model, (KgValue[]){sides[0], sides[1], operands[1 - i]});
    }
    Model model = {.opcode = XE_LOGIC, .variant = opcode, .operand_count = 2};
    return kg_xe_append_bool(selector, model, operands);
}

static KgValue select_logic(Selector *selector, XeOpcode opcode, KgValue a, KgValue b) {
    if (kg_value(selector->machine, selector->current->values[0])->is_bool)
        return select_bool_logic(selector, opcode, a, b);
    KgValue merged = merge_logic(selector, opcode, a, b);
    if (!merged)
        merged = merge_logic(selector, opcode, b, a);
    return merged ? merged : binary(selector, opcode, XE_UD, a, b);
}

static unsigned field_view(const KgInstruction *instruction, bool is_signed) {
    XeType type = instruction->bytes == 1 ? (is_signed ? XE_B : XE_UB) : (is_signed ? XE_W : XE_UW);
    return type + instruction->immediate * XE_VIEW_BYTE;
}

static KgValue select_extract(Selector *selector, KgValue value) {
    unsigned view = field_view(selector->current, kg_is_signed(selector->current->type));
    return unary(selector, XE_MOV, XE_D, (Source){value, (uint8_t)view});
}

static KgValue select_insert(Selector *selector, KgValue base, KgValue field) {
    unsigned view = field_view(selector->current, false);
    if (kg_value_is(selector->machine, base, 0) && !selector->current->immediate)
        return unary(selector, XE_MOV, XE_UD, as(view, field));
    field = kg_xe_in_register(selector, field);
    base = kg_xe_in_file(selector, base, selector->uniform ? XE_SCALARS : XE_VECTORS);
    Model model = {.opcode = XE_INSERT,
                   .flags = selector->uniform ? XE_ONE_LANE : 0,
                   .immediate = view | (view & XE_VIEW_TYPE) << 8,
                   .result_count = 1,
                   .operand_count = 2};
    return kg_xe_append(selector, model, (KgValue[]){field, base})->values[0];
}

// A comparison gives the carry as -1, at any width and without the accumulator.
static void select_wide_sum(Selector *selector, bool adds) {
    KgValue a = operand(selector, 0), b = operand(selector, 2);
    KgValue low = adds ? binary(selector, XE_ADD, XE_D, a, b) : subtract(selector, XE_D, a, b);
    Source carry = as(XE_D, kg_xe_compare(selector, XE_CMP, XE_LT, XE_UD, adds ? low : a, b));
    Source first = as(XE_D, operand(selector, 1)), second = as(XE_D, operand(selector, 3));
    if (adds)
        carry = negated(carry);
    else
        second = negated(second);
    bool first_is_zero = kg_value_is(selector->machine, first.value, 0);
    kg_xe_replace(selector, 0, low);
    selector->facts.items[low].uses++;
    kg_xe_replace(selector, 1,
                  first_is_zero || kg_value_is(selector->machine, second.value, 0)
                      ? kg_xe_compute(selector, XE_ADD, 0, XE_D,
                                      (Source[]){carry, first_is_zero ? second : first})
                      : kg_xe_add3(selector, first, carry, second));
}

static KgValue select_dword(Selector *selector, KgValue a, KgValue b) {
    XeType type = kg_is_signed(selector->current->type) ? XE_D : XE_UD;
    switch (selector->current->opcode) {
    case KG_M_ADD:
        return select_add(selector, as(XE_D, a), as(XE_D, b));
    case KG_M_SUBTRACT:
        return select_add(selector, as(XE_D, a), negated(as(XE_D, b)));
    case KG_M_MULTIPLY:
        return select_multiply(selector, a, b);
    case KG_M_MULTIPLY_HIGH:
        return product(selector, true, type, a, b);
    case KG_M_MIN:
        return extreme(selector, XE_LT, type, a, b);
    case KG_M_MAX:
        return extreme(selector, XE_GE, type, a, b);
    case KG_M_AND:
        return select_logic(selector, XE_AND, a, b);
    case KG_M_OR:
        return select_logic(selector, XE_OR, a, b);
    case KG_M_XOR:
        return select_logic(selector, XE_XOR, a, b);
    case KG_M_SHIFT_LEFT:
        return binary(selector, XE_SHL, XE_UD, a, b);
    case KG_M_SHIFT_RIGHT:
        return binary(selector, type == XE_D ? XE_ASR : XE_SHR, type, a, b);
    case KG_M_LEADING_ZEROS:
        return unary(selector, XE_LZD, XE_UD, as(XE_UD, a));
    case KG_M_EXTRACT:
        return select_extract(selector, a);
    case KG_M_INSERT:
        return select_insert(selector, a, b);
    case KG_M_COMPARE:
        return kg_xe_compare(selector, XE_COMPARE, kg_xe_condition(selector->current->variant),
                             kg_xe_type(selector->current->type), a, b);
    default:
        return kg_xe_choose(selector, a, b, operand(selector, 2));
    }
}

bool kg_xe_select_integer(Selector *selector) {
    const KgInstruction *instruction = selector->current;
    if (instruction->opcode == KG_M_ADD_WIDE || instruction->opcode == KG_M_SUBTRACT_WIDE) {
        selector->uniform &= kg_is_uniform(selector->machine, instruction->values[1]);
        select_wide_sum(selector, instruction->opcode == KG_M_ADD_WIDE);
        return true;
    }
    if (instruction->opcode < KG_M_ADD || instruction->opcode > KG_M_SELECT ||
        (instruction->opcode == KG_M_COMPARE && kg_type_bits(instruction->type) > 32))
        return false;
    KgValue second = instruction->operand_count > 1 ? operand(selector, 1) : 0;
    kg_xe_replace(selector, 0, select_dword(selector, operand(selector, 0), second));
    return true;
}
