// Selection of what moves values between lanes. DPP costs no more than a move, but reaches only
// within rows of 16; a swizzle takes a trip to the LDS unit, and a permute an address as well.
#include "target/gfx/selector.h"

enum { QUAD = 4, ROW = 16, SWIZZLE_REACH = 32 };

static KgValue flip(Selector *selector, Opcode opcode, KgValue value, uint32_t flipped) {
    return flipped ? kg_gfx_emit_with(selector, opcode, flipped, single(value), single(0)).low
                   : value;
}

// Before gfx12, quads change places only as a row is mirrored, in whole or by halves, or rotated.
// A second move then orders each quad.
static KgValue flip_in_row(Selector *selector, KgValue value, uint32_t flipped) {
    static const uint32_t by_quads[] = {0, ROW / 2 - 1, ROW / 2, ROW - 1};
    uint32_t first = chip_has(selector->machine, KG_GFX_12) ? flipped : by_quads[flipped / QUAD];
    return flip(selector, V_MOV_DPP, flip(selector, V_MOV_DPP, value, first), flipped ^ first);
}

static KgValue permute(Selector *selector, KgValue value, KgValue lane) {
    return OP(selector, DS_BPERMUTE_B32, DERIVE(selector, V_LSHLREV_B32, number(selector, 2), lane),
              value);
}

static KgValue select_xor(Selector *selector, KgValue value, uint32_t flipped) {
    if (flipped < ROW)
        return flip_in_row(selector, value, flipped);
    if (flipped < SWIZZLE_REACH)
        return flip(selector, DS_SWIZZLE_B32, value, flipped);
    KgValue all = number(selector, UINT32_MAX);
    KgValue lane = DERIVE(selector, V_MBCNT_LO_U32_B32, all, number(selector, 0));
    lane = DERIVE(selector, V_MBCNT_HI_U32_B32, all, lane);
    return permute(selector, value, DERIVE(selector, V_XOR_B32, number(selector, flipped), lane));
}

// Whether the shuffle's lane is each lane's own index XOR a constant.
static bool flips_index(const KgMachine *machine, const KgInstruction *input, uint32_t *flipped) {
    *flipped = input->immediate;
    if (input->opcode == KG_M_SHUFFLE_XOR)
        return true;
    const KgInstruction *lane = kg_defined_by(machine, kg_operands(input)[1], KG_M_XOR);
    return lane && kg_defined_by(machine, kg_operands(lane)[0], KG_M_LANE_ID) &&
           kg_value_is_constant(machine, kg_operands(lane)[1], flipped) && *flipped < machine->wave;
}

Operand kg_gfx_select_lanes(Selector *selector, const KgInstruction *input) {
    KgValue value = source(selector, input, 0);
    if (input->opcode == KG_M_SWAP_LANES)
        return EMIT(selector, input->immediate == ROW ? V_PERMLANE16_SWAP : V_PERMLANE32_SWAP,
                    single(value), single(source(selector, input, 1)));
    if (!is_vector(selector, value))
        return single(value);
    uint32_t flipped;
    if (flips_index(selector->machine, input, &flipped))
        return single(select_xor(selector, value, flipped));
    KgValue lane = source(selector, input, 1);
    return single(is_vector(selector, lane) ? permute(selector, value, lane)
                                            : OP(selector, V_READLANE_B32, value, lane));
}
