// DPP controls. A wave is four rows of 16 lanes, and a row is four banks of 4.
#include "sim/gfx/syntax.h"

enum { NO_LANE = -1, ROW_SIZE = 16 };

static int source_lane(ModifierName control, int amount, int lane) {
    int column = lane % ROW_SIZE, row_start = lane - column;
    switch (control) {
    case MODIFIER_QUAD_PERM:
        return (lane & ~3) | (amount >> 2 * (lane & 3) & 3);
    case MODIFIER_ROW_SHL:
        return column + amount < ROW_SIZE ? lane + amount : NO_LANE;
    case MODIFIER_ROW_SHR:
        return column >= amount ? lane - amount : NO_LANE;
    case MODIFIER_ROW_ROR:
        return row_start + (column + ROW_SIZE - amount) % ROW_SIZE;
    case MODIFIER_WAVE_SHL:
        return lane + 1 < LANES ? lane + 1 : NO_LANE;
    case MODIFIER_WAVE_SHR:
        return lane - 1;
    case MODIFIER_WAVE_ROL:
        return (lane + 1) % LANES;
    case MODIFIER_WAVE_ROR:
        return (lane + LANES - 1) % LANES;
    case MODIFIER_ROW_MIRROR:
        return lane ^ 15;
    case MODIFIER_ROW_HALF_MIRROR:
        return lane ^ 7;
    default: // row_bcast
        return amount == 15 ? row_start - 1 : lane > 31 ? 31 : NO_LANE;
    }
}

const LaneMap *kg_gfx_sim_decode_lane_map(Syntax *syntax) {
    ModifierName control = MODIFIER_QUAD_PERM;
    while (!has_modifier(syntax, control))
        if (++control > MODIFIER_ROW_BCAST)
            return NULL;
    int amount = (int)kg_gfx_sim_take_modifier(syntax, control, 0);
    if ((control == MODIFIER_ROW_BCAST && amount != 15 && amount != 31) ||
        (control == MODIFIER_QUAD_PERM && syntax->modifiers[control].items != 4))
        ILLEGAL(syntax->session, syntax->modifiers[control].location, "no such DPP control");
    LaneMap *map = KG_NEW(syntax->session->arena, LaneMap);
    int64_t rows = kg_gfx_sim_take_modifier(syntax, MODIFIER_ROW_MASK, 15);
    int64_t banks = kg_gfx_sim_take_modifier(syntax, MODIFIER_BANK_MASK, 15);
    // bound_ctrl:0 and bound_ctrl:1 both set the bit.
    map->zero_fill = kg_gfx_sim_take_modifier(syntax, MODIFIER_BOUND_CTRL, -1) >= 0;
    for (int lane = 0; lane < LANES; lane++) {
        map->from[lane] = (int8_t)source_lane(control, amount, lane);
        map->enabled |= (uint64_t)(rows >> lane / ROW_SIZE & banks >> lane / 4 % 4 & 1) << lane;
    }
    return map;
}
