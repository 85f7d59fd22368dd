// Selection of what moves values between lanes. DPP costs no more than a move, but reaches only
// within rows of 16; a swizzle takes a trip to the LDS unit, and a permute an address as well.
#include "target/gfx/selector.h"

enum { QUAD = 4, ROW = 16, SWIZZLE_REACH = 32 };

// Before gfx12, beyond a quad, a row can only be mirrored, in whole or by halves, or rotated.
static bool suits_dpp(const KgMachine *machine, uint32_t flipped) {
    if (chip_has(machine, KG_GFX_12))
        return flipped < ROW;
    return flipped < QUAD || flipped == ROW / 2 - 1 || flipped == ROW / 2 || flipped == ROW - 1;
}

static KgValue permute(Selector *selector, KgValue value, KgValue lane) {
    return OP(selector, DS_BPERMUTE_B32, DERIVE(selector, V_LSHLREV_B32, number(selector, 2), lane),
              value);
}

static KgValue select_xor(Selector *selector, KgValue value, uint32_t flipped) {
    if (flipped < SWIZZLE_REACH) {
        Opcode opcode = suits_dpp(selector->machine, flipped) ? V_MOV_DPP : DS_SWIZZLE_B32;
        return kg_gfx_emit_with(selector, opcode, flipped, single(value), single(0)).low;
    }
    KgValue all = number(selector, UINT32_MAX);
    KgValue lane = DERIVE(selector, V_MBCNT_LO_U32_B32, all, number(selector, 0));
    lane = DERIVE(selector, V_MBCNT_HI_U32_B32, all, lane);
    return permute(selector, value, DERIVE(selector, V_XOR_B32, number(selector, flipped), lane));
}

Operand kg_gfx_select_lanes(Selector *selector, const KgInstruction *input) {
    KgValue value = source(selector, input, 0);
    if (input->opcode == KG_M_SWAP_LANES)
        return EMIT(selector, input->immediate == ROW ? V_PERMLANE16_SWAP : V_PERMLANE32_SWAP,
                    single(value), single(source(selector, input, 1)));
    if (!is_vector(selector, value))
        return single(value);
    if (input->opcode == KG_M_SHUFFLE_XOR)
        return single(select_xor(selector, value, input->immediate));
    KgValue lane = source(selector, input, 1);
    return single(is_vector(selector, lane) ? permute(selector, value, lane)
                                            : OP(selector, V_READLANE_B32, value, lane));
}
