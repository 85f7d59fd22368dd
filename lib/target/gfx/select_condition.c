// Selection of what makes and uses bools. A uniform condition is tested afresh by each instruction
// that needs it in SCC, which costs no more than testing its mask, and mostly saves making one.
#include "ir/expr.h"
#include "target/gfx/selector.h"

// How many NOTs and ANYs a test looks through.
enum { MAX_LAYERS = 4 };

// The input of which this one is the NOT, or 0.
static KgValue negation_of(const KgMachine *machine, KgValue input) {
    const KgInstruction *definition = kg_defined_by(machine, input, KG_M_XOR);
    return definition && kg_value_is(machine, kg_operands(definition)[1], true)
               ? kg_operands(definition)[0]
               : 0;
}

static bool compares_scalars(const Selector *selector, const KgInstruction *compare) {
    return compare && (compare->type == KG_I32 || compare->type == KG_U32) &&
           !has_vector(selector, wide_source(selector, compare, 0));
}

static Test comparison_test(Selector *selector, const KgInstruction *compare, bool inverted) {
    Opcode family = compare->type == KG_I32 ? S_CMP_LT_I32 : S_CMP_LT_U32;
    KgValue right = source(selector, compare, 1);
    return (Test){family + compare->variant - KG_LESS,
                  beside(selector, source(selector, compare, 0), right), right, inverted};
}

// Whether the mask holds in any lane.
static Test mask_test(Selector *selector, KgValue mask, bool inverted) {
    uint32_t truth;
    if (kg_value_is_constant(selector->machine, mask, &truth))
        return (Test){S_CMP_NE_U32, number(selector, truth), number(selector, 0), inverted};
    return (Test){S_AND_MASK, mask, number(selector, 0), inverted};
}

Test kg_gfx_test(Selector *selector, KgValue input) {
    const KgMachine *machine = selector->machine;
    bool inverted = false;
    for (unsigned layer = 0; layer < MAX_LAYERS && kg_is_uniform(machine, input); layer++) {
        const KgInstruction *any = kg_defined_by(machine, input, KG_M_ANY);
        KgValue negated = negation_of(machine, input);
        if (!any && !negated)
            break;
        inverted ^= !any;
        input = any ? kg_operands(any)[0] : negated;
    }
    const KgInstruction *compare = kg_defined_by(machine, input, KG_M_COMPARE);
    return compares_scalars(selector, compare)
               ? comparison_test(selector, compare, inverted)
               : mask_test(selector, selected(selector, input), inverted);
}

KgInstruction *kg_gfx_append_test(Selector *selector, KgInstruction model, Test test,
                                  KgValue *operands) {
    model.immediate = test.opcode;
    model.flags = test.inverted ? INVERTED : 0;
    operands[0] = test.left;
    operands[1] = test.right;
    return kg_gfx_append(selector, model, operands);
}

static KgValue mask_of_test(Selector *selector, Test test) {
    KgInstruction model = {.opcode = SELECT_MASK, .result_count = 1, .operand_count = 2};
    KgValue operands[2];
    KgInstruction *instruction = kg_gfx_append_test(selector, model, test, operands);
    KgValue mask =
        kg_gfx_make_result(selector, instruction, 0, SCALAR, mask_size(selector->machine));
    kg_value(selector->machine, mask)->is_bool = true;
    return mask;
}

static KgValue select_compare(Selector *selector, const KgInstruction *input) {
    static const Opcode families[KG_TYPE_COUNT] = {
        [KG_I32] = V_CMP_LT_I32, [KG_U32] = V_CMP_LT_U32, [KG_I64] = V_CMP_LT_I64,
        [KG_U64] = V_CMP_LT_U64, [KG_F32] = V_CMP_LT_F32, [KG_F64] = V_CMP_LT_F64};
    if (compares_scalars(selector, input))
        return mask_of_test(selector, comparison_test(selector, input, false));
    return EMIT(selector, families[input->type] + input->variant - KG_LESS,
                kg_gfx_typed_source(selector, input, input->type, 0),
                kg_gfx_typed_source(selector, input, input->type, 1))
        .low;
}

static KgValue select_logic(Selector *selector, const KgInstruction *input) {
    static const Opcode plain[] = {S_AND_MASK, S_OR_MASK, S_XOR_MASK};
    static const Opcode second_negated[] = {S_ANDN2_MASK, S_ORN2_MASK, S_XNOR_MASK};
    unsigned which = input->opcode - KG_M_AND;
    for (unsigned side = 0; side < 2; side++) {
        KgValue negated = negation_of(selector->machine, kg_operands(input)[side]);
        if (negated)
            return OP(selector, second_negated[which], source(selector, input, !side),
                      selected(selector, negated));
    }
    return OP(selector, plain[which], source(selector, input, 0), source(selector, input, 1));
}

static KgValue select_choice(Selector *selector, const KgInstruction *input) {
    KgValue condition = kg_operands(input)[0], negated = negation_of(selector->machine, condition);
    KgValue if_true = source(selector, input, negated ? 2 : 1);
    KgValue if_false = source(selector, input, negated ? 1 : 2);
    if (negated)
        condition = negated;
    if (!kg_is_uniform(selector->machine, condition) || is_vector(selector, if_true) ||
        is_vector(selector, if_false))
        return OP(selector, V_CNDMASK_B32, if_false, if_true, selected(selector, condition));
    KgInstruction model = {.opcode = SELECT_DWORD, .result_count = 1, .operand_count = 4};
    KgValue operands[] = {0, 0, beside(selector, if_true, if_false), if_false};
    KgInstruction *choice =
        kg_gfx_append_test(selector, model, kg_gfx_test(selector, condition), operands);
    return kg_gfx_make_result(selector, choice, 0, SCALAR, 1);
}

static KgValue select_first_lane(Selector *selector, const KgInstruction *input) {
    KgValue value = source(selector, input, 1);
    if (!is_vector(selector, value))
        return value;
    if (kg_is_uniform(selector->machine, kg_operands(input)[0]) ||
        kg_is_uniform(selector->machine, kg_operands(input)[1]))
        return OP(selector, V_READFIRSTLANE_B32, value);
    return OP(selector, V_READLANE_B32, value,
              DERIVE(selector, FIRST_SET, source(selector, input, 0)));
}

KgValue kg_gfx_select_condition(Selector *selector, const KgInstruction *input) {
    switch (input->opcode) {
    case KG_M_COMPARE:
        return select_compare(selector, input);
    case KG_M_SELECT:
        return select_choice(selector, input);
    case KG_M_FIRST_LANE:
        return select_first_lane(selector, input);
    case KG_M_ANY:
        return mask_of_test(selector, mask_test(selector, source(selector, input, 0), false));
    default:
        return select_logic(selector, input);
    }
}
