// What numbers the lanes, and what moves values between them.
#include "target/xe/expander.h"

static XeOperand result_in(Expander *expander, Lanes lanes) {
    return kg_xe_operand(expander, expander->current->values[0], XE_UD, lanes);
}

static XeOperand source_in(Expander *expander, Lanes lanes) {
    return kg_xe_operand(expander, input(expander, 0), XE_UD, lanes);
}

static void expand_lane_id(Expander *expander) {
    enum { NIBBLES = 8 };
    XeOperand numbers = region(expander, temporary(expander, 0), 0, XE_UW, 1);
    emit_move(expander, (Lanes){0, NIBBLES}, numbers, immediate(XE_UV, 0x76543210));
    FOR_EACH_RUN(expander, lanes, false, NIBBLES)
    kg_xe_emit(expander, XE_ADD, lanes, result_in(expander, lanes), numbers,
               immediate(XE_UW, lanes.first));
}

// Points a0 at the lanes that the second operand numbers. Its words are packed in a temporary, as
// Xe-HPC packs none on the way to a0.
static void point_at_lanes(Expander *expander, Lanes lanes, const XeOperand banks[2]) {
    XeOperand numbers = kg_xe_operand(expander, input(expander, 1), XE_UW, lanes);
    XeOperand offsets = region(expander, temporary(expander, 0), 0, XE_UW, lanes.count > 1);
    kg_xe_emit(expander, XE_SHL, lanes, offsets, numbers, immediate(XE_UW, 2));
    if (banks[1].kind) {
        unsigned bank_lanes = xe_bank_lanes(expander->machine);
        XeOperand upper = region(expander, temporary(expander, 1), 0, XE_UW, lanes.count > 1);
        kg_xe_emit(expander, XE_SHR, lanes, upper, numbers,
                   immediate(XE_UW, kg_trailing_zeros(bank_lanes)));
        kg_xe_emit(expander, XE_MAD, lanes, offsets, offsets, upper)->operands[3] =
            immediate(XE_UW, banks[1].bits - banks[0].bits - 4 * bank_lanes);
    }
    kg_xe_emit(expander, XE_ADD, lanes, special(XE_INDEX, XE_UW), offsets,
               immediate(XE_UW, banks[0].bits));
    expander->indexes_scratch = false;
}

static void expand_pick(Expander *expander) {
    const KgMachine *machine = expander->machine;
    uint32_t lane = 0;
    if (kg_value_is_constant(machine, input(expander, 1), &lane)) {
        emit_move(expander, one_lane, result_in(expander, one_lane),
                  source_in(expander, (Lanes){(uint8_t)lane, 1}));
        return;
    }
    XeOperand banks[2] = {0};
    FOR_EACH_RUN(expander, lanes, false, xe_max_lanes(machine))
    banks[lanes.first > 0] =
        block(expander, source_in(expander, lanes), xe_bank_registers(machine));
    FOR_EACH_RUN(expander, lanes, expander->current->flags & XE_ONE_LANE, XE_INDICES) {
        XeOperand indexed = {.kind = XE_INDEXED, .type = XE_UD, .stride = lanes.count > 1};
        point_at_lanes(expander, lanes, banks);
        // The further operands only tell the scoreboard what may be read.
        kg_xe_emit(expander, XE_MOV, lanes, result_in(expander, lanes), indexed, banks[0])
            ->operands[3] = banks[1];
    }
}

// Each `mov` runs in the first lanes, whichever it writes. That loses none: the lanes that were
// launched come first, and no element lies before the lane that moves it.
static void move_lanes(Expander *expander, unsigned first, unsigned count, uint8_t stride) {
    XeOperand to = result_in(expander, (Lanes){(uint8_t)first, 1});
    XeOperand from =
        source_in(expander, (Lanes){(uint8_t)(first ^ expander->current->immediate), 1});
    to.stride = from.stride = stride;
    emit_move(expander, (Lanes){0, (uint8_t)count}, to, from);
}

// Near lanes trade by strides, and far ones by runs.
static void expand_trade(Expander *expander) {
    enum { MAX_STRIDE = 4 };
    unsigned bit = expander->current->immediate, period = 2 * bit;
    if (period > MAX_STRIDE) {
        FOR_EACH_RUN(expander, lanes, false, bit)
        move_lanes(expander, lanes.first, bit, 1);
        return;
    }
    FOR_EACH_RUN(expander, lanes, false, xe_max_lanes(expander->machine))
    for (unsigned lane = 0; lane < period; lane++)
        move_lanes(expander, lanes.first + lane, lanes.count / period, (uint8_t)period);
}

void kg_xe_expand_lanes(Expander *expander) {
    if (expander->current->opcode == XE_LANE_ID)
        expand_lane_id(expander);
    else if (expander->current->opcode == XE_PICK)
        expand_pick(expander);
    else
        expand_trade(expander);
}
