// Selection for 2D block loads. Each has a header of its own, as writing to one that an earlier
// load used means waiting for that load. The header is made before the loop, with whichever
// coordinates stay the same; the load then computes the others straight into it.
#include "target/xe/selector.h"

// Two dwords that add up to the coordinate, of which the first is a constant only if the second is
// 0.
static void split_sum(Selector *selector, KgValue coordinate, KgValue *terms) {
    const KgInstruction *add = kg_defined_by(selector->machine, coordinate, XE_ADD);
    bool is_plain = add && add->immediate == (XE_D | XE_D << 8 | XE_D << 16);
    terms[0] = is_plain ? kg_operands(add)[0] : coordinate;
    terms[1] = is_plain ? kg_operands(add)[1] : literal(selector, 0);
}

static KgValue shape_of(Selector *selector) {
    const KgMachine *machine = selector->machine;
    uint32_t columns = kg_value(machine, operand(selector, KG_SURFACE_BLOCK_COLUMNS))->maximum;
    uint32_t rows = kg_value(machine, operand(selector, KG_SURFACE_BLOCK_ROWS))->maximum;
    return literal(selector, (columns - 1) | (rows - 1) << 8);
}

void kg_xe_select_load_2d(Selector *selector) {
    const KgInstruction *load = selector->current;
    Model model = {.opcode = XE_SURFACE, .operand_count = XE_SURFACE_DWORDS};
    KgValue surface = kg_xe_share(selector, model, kg_operands(load), XE_VECTORS, 1);
    KgValue zero = literal(selector, 0), fields[] = {surface, zero, zero, shape_of(selector)};
    KgValue operands[] = {0, zero, zero, zero, zero};
    Model read = {.opcode = XE_READ_2D,
                  .variant = load->variant,
                  .flags = load->flags,
                  .bytes = load->bytes,
                  .result_count = load->result_count,
                  .operand_count = KG_COUNT_OF(operands)};
    for (unsigned axis = 0; axis < 2; axis++) {
        KgValue coordinate = operand(selector, KG_SURFACE_COLUMN + axis);
        if (kg_xe_would_hoist(selector, surface, 1) && !kg_xe_is_invariant(selector, coordinate)) {
            read.immediate |= 1U << axis;
            split_sum(selector, coordinate, &operands[1 + 2 * axis]);
        } else {
            fields[1 + axis] = coordinate;
        }
    }
    // The place keeps it from being shared.
    model = (Model){
        .opcode = XE_HEADER, .immediate = selector->place, .operand_count = KG_COUNT_OF(fields)};
    operands[0] = kg_xe_share(selector, model, fields, XE_VECTORS, 1);
    selector->uniform = false;
    const KgInstruction *selected = kg_xe_append(selector, read, operands);
    for (uint32_t i = 0; i < read.result_count; i++)
        kg_xe_replace(selector, i, selected->values[i]);
}
