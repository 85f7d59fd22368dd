// Selection for shuffles. A pattern that is known moves whole regions; any other goes through the
// index register, which reads one lane at a time.
#include "target/xe/selector.h"

KgValue kg_xe_pick(Selector *selector, KgValue value, KgValue lane) {
    Model model = {.opcode = XE_PICK,
                   .flags = selector->uniform ? XE_ONE_LANE : 0,
                   .result_count = 1,
                   .operand_count = 2};
    xe_kernel(selector->machine)->indexes_by_lane |= !selector->uniform;
    return kg_xe_append(selector, model, (KgValue[]){value, lane})->values[0];
}

// A lane that does not exist must not lead out of the registers.
static KgValue within_wave(Selector *selector, KgValue lane) {
    uint32_t last = selector->machine->wave - 1, bits = 0;
    if (kg_value_is_constant(selector->machine, lane, &bits))
        return literal(selector, bits & last);
    KgValue operands[2];
    Source sources[] = {as(XE_UD, lane), as(XE_UD, literal(selector, last))};
    Model model = kg_xe_prepare(selector, XE_AND, XE_UD, sources, operands);
    return kg_xe_share(selector, model, operands, selector->uniform ? XE_SCALARS : XE_VECTORS, 1);
}

static KgValue select_result(Selector *selector, KgValue value) {
    const KgMachine *machine = selector->machine;
    if (is_literal(selector, value) || kg_value(machine, value)->file == XE_SCALARS)
        return value;
    if (selector->current->opcode == KG_M_SHUFFLE) {
        selector->uniform |= kg_is_uniform(machine, operand(selector, 1));
        return kg_xe_pick(selector, value, within_wave(selector, operand(selector, 1)));
    }
    uint32_t bits = selector->current->immediate & (machine->wave - 1);
    selector->uniform = false;
    for (uint32_t bit = 1; bit <= bits; bit *= 2) {
        Model model = {.opcode = XE_TRADE, .immediate = bit, .result_count = 1, .operand_count = 1};
        if (bits & bit)
            value = kg_xe_append(selector, model, &value)->values[0];
    }
    return value;
}

bool kg_xe_select_shuffle(Selector *selector) {
    if (selector->current->opcode != KG_M_SHUFFLE && selector->current->opcode != KG_M_SHUFFLE_XOR)
        return false;
    kg_xe_replace(selector, 0, select_result(selector, operand(selector, 0)));
    return true;
}
