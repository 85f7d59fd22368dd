// A64 addresses, and the headers of 2D blocks.
#include "target/xe/expander.h"

static bool is_absent(const Expander *expander, unsigned index) {
    return kg_value_is(expander->machine, input(expander, index), 0);
}

static XeOperand term(Expander *expander, unsigned index, Lanes lanes) {
    return kg_xe_operand(expander, input(expander, index), XE_UD, lanes);
}

static XeOperand result_as(Expander *expander, unsigned view, Lanes lanes) {
    return kg_xe_operand(expander, expander->current->values[0], view, lanes);
}

// The offsets add up to less than 2^32, so there is a carry just where the sum is below the base.
static void add_by_halves(Expander *expander, Lanes lanes, uint8_t flag) {
    XeOperand low = result_as(expander, XE_UD, lanes),
              high = result_as(expander, XE_UD + 4 * XE_VIEW_BYTE, lanes);
    XeOperand base = term(expander, 0, lanes), second = term(expander, 3, lanes);
    bool has_second = !is_absent(expander, 3);
    if (second.kind == XE_IMMEDIATE)
        second.type = XE_UW;
    kg_xe_emit(expander, has_second ? XE_ADD3 : XE_ADD, lanes, low, base, term(expander, 2, lanes))
        ->operands[3] = has_second ? second : (XeOperand){0};
    XeInstruction *carry = kg_xe_emit(expander, XE_CMP, lanes, high, low, base);
    carry->condition = XE_LT;
    carry->flag = flag;
    kg_xe_emit(expander, XE_ADD, lanes, high, term(expander, 1, lanes),
               result_as(expander, (XE_D + 4 * XE_VIEW_BYTE) | XE_VIEW_NEGATED, lanes));
}

// An offset must lie where its lane of the qword does, so it goes to the low dwords first.
static void add_to_qword(Expander *expander, Lanes lanes) {
    XeOperand offset = term(expander, 2, lanes), low = result_as(expander, XE_UD, lanes);
    if (!is_absent(expander, 3))
        kg_xe_emit(expander, XE_ADD, lanes, low, offset, term(expander, 3, lanes));
    else if (offset.stride)
        emit_move(expander, lanes, low, offset);
    kg_xe_emit(expander, XE_ADD, lanes, result_as(expander, XE_UQ, lanes),
               kg_xe_operand(expander, input(expander, 0), XE_UQ, lanes),
               offset.stride || !is_absent(expander, 3) ? low : offset);
}

static void expand_a64(Expander *expander) {
    const KgMachine *machine = expander->machine;
    bool has_qwords = xe_has(machine, XE_HAS_QWORDS),
         has_offset = !is_absent(expander, 2) || !is_absent(expander, 3);
    uint8_t flag = has_offset && !has_qwords ? kg_xe_take_flag(expander) : 0;
    FOR_EACH_RUN(expander, lanes, expander->current->flags & XE_ONE_LANE,
                 xe_register_dwords(machine)) {
        if (has_qwords) {
            add_to_qword(expander, lanes);
        } else if (has_offset) {
            add_by_halves(expander, lanes, flag);
        } else {
            for (unsigned half = 0; half < 2; half++)
                emit_move(expander, lanes,
                          result_as(expander, XE_UD + 4 * half * XE_VIEW_BYTE, lanes),
                          term(expander, half, lanes));
        }
    }
}

static void expand_header(Expander *expander) {
    Lanes all = {0, XE_HEADER_DWORDS};
    if (!is_absent(expander, 0))
        emit_move(expander, all, result_as(expander, XE_UD, all), term(expander, 0, all));
    for (unsigned field = 0, next = 1; field < XE_HEADER_DWORDS; field++)
        if (expander->current->immediate >> field & 1)
            emit_move(expander, one_lane, result_as(expander, XE_UD, (Lanes){(uint8_t)field, 1}),
                      term(expander, next++, one_lane));
}

void kg_xe_expand_address(Expander *expander) {
    (expander->current->opcode == XE_ADDRESS ? expand_a64 : expand_header)(expander);
}
