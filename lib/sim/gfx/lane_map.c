// The lane maps of DPP and ds_swizzle. A wave has rows of 16 lanes, and a row is four banks of 4.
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
    case MODIFIER_ROW_NEWBCAST:
    case MODIFIER_ROW_SHARE:
        return row_start + amount;
    case MODIFIER_ROW_XMASK:
        return lane ^ amount;
    case MODIFIER_DPP8:
        return (lane & ~7) | (amount >> 3 * (lane & 7) & 7);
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
        (control == MODIFIER_QUAD_PERM && syntax->modifiers[control].items != 4) ||
        (control == MODIFIER_DPP8 && syntax->modifiers[control].items != 8))
        ILLEGAL(syntax->session, syntax->modifiers[control].location, "no such DPP control");
    LaneMap *map = KG_NEW(syntax->session->arena, LaneMap);
    int64_t rows = kg_gfx_sim_take_modifier(syntax, MODIFIER_ROW_MASK, 15);
    int64_t banks = kg_gfx_sim_take_modifier(syntax, MODIFIER_BANK_MASK, 15);
    // bound_ctrl:0 and bound_ctrl:1 both set the bit.
    map->zero_fill = kg_gfx_sim_take_modifier(syntax, MODIFIER_BOUND_CTRL, -1) >= 0;
    map->zero_fill |= control == MODIFIER_DPP8;
    map->reads_inactive =
        is_on(syntax->session, GFX12) && kg_gfx_sim_take_modifier(syntax, MODIFIER_FI, 0);
    for (int lane = 0; lane < LANES; lane++) {
        map->from[lane] = (int8_t)source_lane(control, amount, lane);
        map->enabled |= (uint64_t)(rows >> lane / ROW_SIZE & banks >> lane / 4 % 4 & 1) << lane;
    }
    return map;
}

// The offset of ds_swizzle has a permutation of each four lanes, or three masks for the number of a
// lane among 32.
enum { QUAD_MODE = 0x8000, OTHER_MODES = 0xc000, GROUP_MASK = 31, OR_SHIFT = 5, XOR_SHIFT = 10 };

static int64_t parse_argument(Cursor *cursor, int64_t low, int64_t high, bool power_of_two) {
    kg_gfx_sim_expect(cursor, ',');
    KgLocation location = kg_gfx_sim_here(cursor);
    int64_t value = kg_gfx_sim_integer(cursor);
    if (value < low || value > high || (power_of_two && !kg_is_power_of_two((uint64_t)value)))
        ILLEGAL(cursor->session, location, "this swizzle cannot take that number");
    return value;
}

static int64_t parse_bit_masks(Cursor *cursor) {
    static const char choices[] = {'0', 'p', '1', 'i'};
    static const int64_t masks[] = {0, 1, 1 << OR_SHIFT, 1 | 1 << XOR_SHIFT};
    kg_gfx_sim_expect(cursor, ',');
    Word word = kg_gfx_sim_symbol(cursor);
    int64_t offset = 0;
    for (unsigned i = 0; i < 5; i++) {
        const char *choice =
            word.length == 5 ? memchr(choices, word.text[i], sizeof choices) : NULL;
        if (!choice)
            REFUSE(cursor->session, word.location, "expected five of 0, 1, p and i");
        offset = offset << 1 | masks[choice - choices];
    }
    return offset;
}

static int64_t parse_swizzle_mode(Cursor *cursor) {
    Word mode = kg_gfx_sim_word(cursor);
    if (word_is(mode, "BITMASK_PERM"))
        return parse_bit_masks(cursor);
    if (word_is(mode, "SWAP"))
        return GROUP_MASK | parse_argument(cursor, 1, 16, true) << XOR_SHIFT;
    if (word_is(mode, "REVERSE"))
        return GROUP_MASK | (parse_argument(cursor, 2, 32, true) - 1) << XOR_SHIFT;
    if (word_is(mode, "BROADCAST")) {
        int64_t size = parse_argument(cursor, 2, 32, true);
        return (GROUP_MASK & -size) | parse_argument(cursor, 0, size - 1, false) << OR_SHIFT;
    }
    if (!word_is(mode, "QUAD_PERM"))
        REFUSE(cursor->session, mode.location, "the simulator does not know this swizzle");
    int64_t offset = QUAD_MODE;
    for (unsigned i = 0; i < 4; i++)
        offset |= parse_argument(cursor, 0, 3, false) << 2 * i;
    return offset;
}

int64_t kg_gfx_sim_parse_swizzle(Cursor *cursor) {
    kg_gfx_sim_expect(cursor, '(');
    int64_t offset = parse_swizzle_mode(cursor);
    kg_gfx_sim_expect(cursor, ')');
    return offset;
}

const LaneMap *kg_gfx_sim_decode_swizzle(Syntax *syntax) {
    int offset = syntax->instruction->offsets[0];
    if (offset >= OTHER_MODES)
        REFUSE(syntax->session, syntax->modifiers[MODIFIER_OFFSET].location,
               "the simulator does not know this swizzle");
    LaneMap *map = KG_NEW(syntax->session->arena, LaneMap);
    *map = (LaneMap){.enabled = UINT64_MAX, .zero_fill = true};
    for (int lane = 0; lane < LANES; lane++) {
        int masked = (((lane & offset) | offset >> OR_SHIFT) ^ offset >> XOR_SHIFT) & GROUP_MASK;
        map->from[lane] =
            (int8_t)(offset & QUAD_MODE ? source_lane(MODIFIER_QUAD_PERM, offset, lane)
                                        : (lane & ~GROUP_MASK) | masked);
    }
    return map;
}
