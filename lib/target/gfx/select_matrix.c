// Selection of MFMA and WMMA. Which one it is stands in the chip's row.
#include "target/gfx/selector.h"

// Whether one inline constant can stand for all of C. AMD's emulator may take -1 for a register.
static bool has_inline_addend(const Selector *selector, const KgInstruction *input,
                              uint32_t first) {
    KgValue value = source(selector, input, first);
    for (uint32_t i = 1; i < input->result_count; i++)
        if (source(selector, input, first + i) != value)
            return false;
    return is_constant(selector->machine, value) && !is_literal(selector->machine, value) &&
           !kg_value_is(selector->machine, value, UINT32_MAX);
}

void kg_gfx_select_matrix(Selector *selector, const KgInstruction *input) {
    const KgMachine *machine = selector->machine;
    KgInstruction model = *input;
    model.opcode = input->flags & KG_MATRIX_SCALED ? V_MATRIX_SCALED : V_MATRIX;
    model.variant = input->variant ? input->variant : input->type;
    model.bytes += factor_dwords(machine, matrix_row(machine, input), model.variant);
    model.operand_count = 0;

    KgValue *operands = KG_NEW_ARRAY(selector->arena, KgValue, input->operand_count);
    uint32_t addend = model.bytes, scales = addend + input->result_count;
    bool is_inline = has_inline_addend(selector, input, addend);
    for (uint32_t i = 0; i < input->operand_count; i++) {
        KgValue value = source(selector, input, i);
        if (i >= scales)
            operands[model.operand_count++] = kg_gfx_to_file(selector, value, VECTOR);
        else if (i < addend || !is_inline)
            operands[model.operand_count++] = kg_gfx_to_tuple(selector, value, VECTOR);
        else if (i == addend)
            operands[model.operand_count++] = value;
    }
    KgInstruction *multiply = kg_gfx_append(selector, model, operands);
    for (uint32_t i = 0; i < input->result_count; i++)
        selector->selected[input->values[i]] = kg_gfx_make_result(selector, multiply, i, VECTOR, 1);
}
