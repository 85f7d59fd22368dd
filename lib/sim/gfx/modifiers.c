// The modifiers of each chip, and the list of operands and modifiers that follows a mnemonic.
#include "sim/gfx/syntax.h"

typedef enum ModifierForm { BARE, NUMBER, CALL, LIST, CHOICE } ModifierForm;

static const char *const selects[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                      "WORD_0", "WORD_1", "DWORD",  NULL};
static const char *const rests[] = {
    [REST_ZERO] = "UNUSED_PAD", [REST_SIGN] = "UNUSED_SEXT", [REST_KEPT] = "UNUSED_PRESERVE", NULL};

static const char *const scopes[] = {"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS", NULL};
static const char *const hints[] = {"TH_LOAD_RT",
                                    "TH_LOAD_NT",
                                    "TH_LOAD_HT",
                                    "TH_LOAD_LU",
                                    "TH_LOAD_NT_RT",
                                    "TH_LOAD_RT_NT",
                                    "TH_LOAD_NT_HT",
                                    "TH_LOAD_BYPASS",
                                    [FIRST_STORE_HINT] = "TH_STORE_RT",
                                    "TH_STORE_NT",
                                    "TH_STORE_HT",
                                    "TH_STORE_WB",
                                    "TH_STORE_NT_RT",
                                    "TH_STORE_RT_NT",
                                    "TH_STORE_NT_HT",
                                    "TH_STORE_NT_WB",
                                    [FIRST_ATOMIC_HINT] = "TH_ATOMIC_RT",
                                    "TH_ATOMIC_NT",
                                    "TH_ATOMIC_CASCADE_RT",
                                    "TH_ATOMIC_CASCADE_NT",
                                    [FIRST_RETURNING_HINT] = "TH_ATOMIC_RETURN",
                                    "TH_ATOMIC_RT_RETURN",
                                    "TH_ATOMIC_NT_RETURN",
                                    NULL};
static const char *const formats[] = {"MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6",
                                      "MATRIX_FMT_BF6", "MATRIX_FMT_FP4", NULL};
static const char *const scale_rows[] = {"MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1", NULL};

static const struct ModifierSyntax {
    const char *name;
    unsigned chips;
    ModifierForm form;
    int32_t low, high; // of the number, or of each item
    const char *const *choices;
} modifier_syntax[MODIFIER_COUNT] = {
    [MODIFIER_OFFSET] = {"offset", EVERY_CHIP, NUMBER, INT32_MIN, INT32_MAX, NULL},
    [MODIFIER_OFFSET0] = {"offset0", EVERY_CHIP, NUMBER, 0, 255, NULL},
    [MODIFIER_OFFSET1] = {"offset1", EVERY_CHIP, NUMBER, 0, 255, NULL},
    [MODIFIER_OFFEN] = {"offen", EVERY_CHIP, BARE, 0, 0, NULL},
    [MODIFIER_SC0] = {"sc0", GFX94X, BARE, 0, 0, NULL},
    [MODIFIER_SC1] = {"sc1", GFX94X, BARE, 0, 0, NULL},
    [MODIFIER_NT] = {"nt", GFX94X, BARE, 0, 0, NULL},
    [MODIFIER_GLC] = {"glc", GFX9, BARE, 0, 0, NULL},
    [MODIFIER_SLC] = {"slc", GFX90A, BARE, 0, 0, NULL},
    [MODIFIER_TH] = {"th", GFX12, CHOICE, 0, 0, hints},
    [MODIFIER_SCOPE] = {"scope", GFX12, CHOICE, 0, 0, scopes},
    [MODIFIER_NV] = {"nv", GFX1250, BARE, 0, 0, NULL},
    [MODIFIER_SCALE_OFFSET] = {"scale_offset", GFX1250, BARE, 0, 0, NULL},
    [MODIFIER_LDS] = {"lds", GFX9, BARE, 0, 0, NULL},
    [MODIFIER_BITOP3] = {"bitop3", GFX950 | GFX1250, NUMBER, 0, 255, NULL},
    [MODIFIER_BYTE_SEL] = {"byte_sel", GFX12, NUMBER, 0, 3, NULL},
    [MODIFIER_SCALE_SEL] = {"scale_sel", GFX1250, NUMBER, 0, 15, NULL},
    [MODIFIER_CBSZ] = {"cbsz", GFX950, NUMBER, 0, 4, NULL},
    [MODIFIER_BLGP] = {"blgp", GFX950, NUMBER, 0, 4, NULL},
    [MODIFIER_A_FORMAT] = {"matrix_a_fmt", GFX1250, CHOICE, 0, 0, formats},
    [MODIFIER_B_FORMAT] = {"matrix_b_fmt", GFX1250, CHOICE, 0, 0, formats},
    [MODIFIER_A_SCALE] = {"matrix_a_scale", GFX1250, CHOICE, 0, 0, scale_rows},
    [MODIFIER_B_SCALE] = {"matrix_b_scale", GFX1250, CHOICE, 0, 0, scale_rows},
    [MODIFIER_A_REUSE] = {"matrix_a_reuse", GFX1250, BARE, 0, 0, NULL},
    [MODIFIER_B_REUSE] = {"matrix_b_reuse", GFX1250, BARE, 0, 0, NULL},
    [MODIFIER_CLAMP] = {"clamp", EVERY_CHIP, BARE, 0, 0, NULL},
    [MODIFIER_OP_SEL] = {"op_sel", EVERY_CHIP, LIST, 0, 1, NULL},
    [MODIFIER_OP_SEL_HI] = {"op_sel_hi", EVERY_CHIP, LIST, 0, 1, NULL},
    [MODIFIER_NEG_LO] = {"neg_lo", EVERY_CHIP, LIST, 0, 1, NULL},
    [MODIFIER_NEG_HI] = {"neg_hi", EVERY_CHIP, LIST, 0, 1, NULL},
    [MODIFIER_VMCNT] = {"vmcnt", GFX9, CALL, 0, 63, NULL},
    [MODIFIER_LGKMCNT] = {"lgkmcnt", GFX9, CALL, 0, 15, NULL},
    [MODIFIER_EXPCNT] = {"expcnt", GFX9, CALL, 0, 7, NULL},
    [MODIFIER_DST_SEL] = {"dst_sel", GFX9, CHOICE, 0, 0, selects},
    [MODIFIER_DST_UNUSED] = {"dst_unused", GFX9, CHOICE, 0, 0, rests},
    [MODIFIER_SRC0_SEL] = {"src0_sel", GFX9, CHOICE, 0, 0, selects},
    [MODIFIER_SRC1_SEL] = {"src1_sel", GFX9, CHOICE, 0, 0, selects},
    [MODIFIER_QUAD_PERM] = {"quad_perm", EVERY_CHIP, LIST, 0, 3, NULL},
    [MODIFIER_ROW_SHL] = {"row_shl", EVERY_CHIP, NUMBER, 1, 15, NULL},
    [MODIFIER_ROW_SHR] = {"row_shr", EVERY_CHIP, NUMBER, 1, 15, NULL},
    [MODIFIER_ROW_ROR] = {"row_ror", EVERY_CHIP, NUMBER, 1, 15, NULL},
    [MODIFIER_WAVE_SHL] = {"wave_shl", GFX9, NUMBER, 1, 1, NULL},
    [MODIFIER_WAVE_SHR] = {"wave_shr", GFX9, NUMBER, 1, 1, NULL},
    [MODIFIER_WAVE_ROL] = {"wave_rol", GFX9, NUMBER, 1, 1, NULL},
    [MODIFIER_WAVE_ROR] = {"wave_ror", GFX9, NUMBER, 1, 1, NULL},
    [MODIFIER_ROW_MIRROR] = {"row_mirror", EVERY_CHIP, BARE, 0, 0, NULL},
    [MODIFIER_ROW_HALF_MIRROR] = {"row_half_mirror", EVERY_CHIP, BARE, 0, 0, NULL},
    [MODIFIER_ROW_NEWBCAST] = {"row_newbcast", GFX9, NUMBER, 0, 15, NULL},
    [MODIFIER_ROW_SHARE] = {"row_share", GFX12, NUMBER, 0, 15, NULL},
    [MODIFIER_ROW_XMASK] = {"row_xmask", GFX12, NUMBER, 0, 15, NULL},
    [MODIFIER_DPP8] = {"dpp8", GFX12, LIST, 0, 7, NULL},
    [MODIFIER_ROW_BCAST] = {"row_bcast", GFX9, NUMBER, 15, 31, NULL},
    [MODIFIER_ROW_MASK] = {"row_mask", EVERY_CHIP, NUMBER, 0, 15, NULL},
    [MODIFIER_BANK_MASK] = {"bank_mask", EVERY_CHIP, NUMBER, 0, 15, NULL},
    [MODIFIER_BOUND_CTRL] = {"bound_ctrl", EVERY_CHIP, NUMBER, 0, 1, NULL},
    [MODIFIER_FI] = {"fi", GFX950 | GFX12, NUMBER, 0, 1, NULL},
};

static int64_t parse_bounded(Cursor *cursor, const struct ModifierSyntax *syntax) {
    KgLocation location = kg_gfx_sim_here(cursor);
    int64_t value = kg_gfx_sim_integer(cursor);
    if (value < syntax->low || value > syntax->high)
        ILLEGAL(cursor->session, location, "%s must be from %d to %d", syntax->name, syntax->low,
                syntax->high);
    return value;
}

static int64_t parse_choice(Cursor *cursor, const struct ModifierSyntax *syntax) {
    Word word = kg_gfx_sim_word(cursor);
    for (int64_t i = 0; syntax->choices[i]; i++)
        if (word_is(word, syntax->choices[i]))
            return i;
    REFUSE(cursor->session, word.location, "unknown value of %s", syntax->name);
}

static void parse_modifier(Cursor *cursor, const struct ModifierSyntax *syntax,
                           Modifier *modifier) {
    if (syntax->form == BARE) {
        modifier->value = 1;
        return;
    }
    kg_gfx_sim_expect(cursor, syntax->form == CALL ? '(' : ':');
    if (syntax->form == LIST) {
        kg_gfx_sim_expect(cursor, '[');
        unsigned width = kg_bit_length((uint64_t)syntax->high);
        do
            modifier->value |= parse_bounded(cursor, syntax) << width * modifier->items;
        while (++modifier->items < 8 && kg_gfx_sim_accept(cursor, ','));
        kg_gfx_sim_expect(cursor, ']');
        return;
    }
    Cursor after = *cursor;
    if (syntax == &modifier_syntax[MODIFIER_OFFSET] &&
        word_is(kg_gfx_sim_word(&after), "swizzle")) {
        *cursor = after;
        modifier->value = kg_gfx_sim_parse_swizzle(cursor);
        return;
    }
    modifier->value =
        syntax->choices ? parse_choice(cursor, syntax) : parse_bounded(cursor, syntax);
    if (syntax->form == CALL) {
        kg_gfx_sim_expect(cursor, ')');
        kg_gfx_sim_accept(cursor, '&');
    }
}

static bool accept_modifier(Cursor *cursor, Syntax *syntax) {
    Cursor after = *cursor;
    Word word = kg_gfx_sim_word(&after);
    if (word.length < 2 || (word.text[1] >= '0' && word.text[1] <= '9')) // most are registers
        return false;
    for (unsigned name = 0; name < MODIFIER_COUNT; name++) {
        if (!word_is(word, modifier_syntax[name].name))
            continue;
        if (!is_on(cursor->session, modifier_syntax[name].chips))
            REFUSE(cursor->session, word.location, "%s has no modifier '%.*s'",
                   cursor->session->chip->name, WORD_TEXT(word));
        if (has_modifier(syntax, name))
            REFUSE(cursor->session, word.location, "'%.*s' is given twice", WORD_TEXT(word));
        syntax->present |= (uint64_t)1 << name;
        syntax->modifiers[name] = (Modifier){.location = word.location};
        *cursor = after;
        parse_modifier(cursor, &modifier_syntax[name], &syntax->modifiers[name]);
        return true;
    }
    return false;
}

void kg_gfx_sim_parse_operands(Cursor *cursor, Syntax *syntax) {
    for (bool separated = true; !kg_gfx_sim_at_end(cursor);
         separated = kg_gfx_sim_accept(cursor, ',')) {
        if (accept_modifier(cursor, syntax))
            continue;
        WrittenOperand written = kg_gfx_sim_parse_operand(cursor);
        // Without this, `s0 -1` would pass for two operands.
        if (!separated || syntax->present || syntax->operand_count == MAX_OPERANDS)
            REFUSE(cursor->session, written.operand.location, "unexpected operand");
        syntax->operands[syntax->operand_count++] = written;
    }
}

int64_t kg_gfx_sim_take_modifier(Syntax *syntax, ModifierName name, int64_t absent) {
    if (!has_modifier(syntax, name))
        return absent;
    syntax->present &= ~((uint64_t)1 << name);
    return syntax->modifiers[name].value;
}

unsigned kg_gfx_sim_take_list(Syntax *syntax, ModifierName name, unsigned items, unsigned absent) {
    if (has_modifier(syntax, name) && syntax->modifiers[name].value >> items)
        ILLEGAL(syntax->session, syntax->modifiers[name].location, "this list is too long");
    return (unsigned)kg_gfx_sim_take_modifier(syntax, name, absent);
}

void kg_gfx_sim_refuse_leftovers(const Syntax *syntax) {
    if (syntax->operands_taken < syntax->operand_count)
        REFUSE(syntax->session, syntax->operands[syntax->operands_taken].operand.location,
               "too many operands for %.*s", WORD_TEXT(syntax->mnemonic));
    if (syntax->present) {
        unsigned name = kg_trailing_zeros(syntax->present);
        REFUSE(syntax->session, syntax->modifiers[name].location, "%.*s does not take '%s' here",
               WORD_TEXT(syntax->mnemonic), modifier_syntax[name].name);
    }
}
