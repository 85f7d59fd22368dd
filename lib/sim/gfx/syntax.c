// Words, numbers, operands and modifiers, as LLVM's assembler spells them.
#include "sim/gfx/syntax.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

static char peek(Cursor *cursor) {
    while (cursor->at < cursor->end &&
           (*cursor->at == ' ' || *cursor->at == '\t' || *cursor->at == '\r'))
        cursor->at++;
    if (cursor->at == cursor->end)
        return '\n';
    return *cursor->at;
}

KgLocation kg_gfx_sim_here(Cursor *cursor) {
    peek(cursor);
    return cursor->session->simulation->assembly->start + (KgLocation)(cursor->at - cursor->text);
}

bool kg_gfx_sim_at_end(Cursor *cursor) {
    return peek(cursor) == '\n';
}

bool kg_gfx_sim_accept(Cursor *cursor, char character) {
    if (peek(cursor) != character)
        return false;
    cursor->at++;
    return true;
}

void kg_gfx_sim_expect(Cursor *cursor, char character) {
    if (!kg_gfx_sim_accept(cursor, character))
        REFUSE(cursor->session, kg_gfx_sim_here(cursor), "expected '%c'", character);
}

void kg_gfx_sim_expect_end(Cursor *cursor) {
    if (!kg_gfx_sim_at_end(cursor))
        REFUSE(cursor->session, kg_gfx_sim_here(cursor), "expected the end of the line");
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_word_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           is_digit(character) || character == '_' || character == '.' || character == '$';
}

Word kg_gfx_sim_word(Cursor *cursor) {
    Word word = {.location = kg_gfx_sim_here(cursor)};
    word.text = cursor->at;
    while (cursor->at < cursor->end && is_word_character(*cursor->at))
        cursor->at++;
    word.length = (uint32_t)(cursor->at - word.text);
    return word;
}

Word kg_gfx_sim_symbol(Cursor *cursor) {
    KgLocation location = kg_gfx_sim_here(cursor);
    if (!kg_gfx_sim_accept(cursor, '"'))
        return kg_gfx_sim_word(cursor);
    const char *start = cursor->at;
    const char *quote = memchr(start, '"', (size_t)(cursor->end - start));
    if (!quote)
        REFUSE(cursor->session, location, "this quotation mark is not closed");
    cursor->at = quote + 1;
    return (Word){start, (uint32_t)(quote - start), location};
}

// strtod follows the locale of the program that uses the library.
static double parse_real(Session *session, const char *text, char **end) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain)
        kg_context_exhausted(session->context);
    locale_t previous = uselocale(plain);
    double value = strtod(text, end);
    uselocale(previous);
    freelocale(plain);
    return value;
}

// The text ends in a NUL and no number spans lines, so the C library cannot read too far.
static Notation parse_number(Cursor *cursor, uint64_t *bits) {
    KgLocation location = kg_gfx_sim_here(cursor);
    bool negative = kg_gfx_sim_accept(cursor, '-');
    if (!is_digit(peek(cursor)))
        REFUSE(cursor->session, location, "expected a number");
    const char *start = cursor->at;
    bool binary = start[0] == '0' && start[1] == 'b' && is_digit(start[2]);
    char *end;
    errno = 0;
    *bits = binary ? strtoull(start + 2, &end, 2) : strtoull(start, &end, 0);
    Notation notation = start[0] == '0' && end > start + 1 ? BIT_PATTERN : DECIMAL;
    if (*end == '.' || *end == 'e' || *end == 'E' || *end == 'p') {
        double value = parse_real(cursor->session, start, &end);
        *bits = kg_f64_bits(negative ? -value : value);
        notation = REAL;
    } else if (errno) {
        REFUSE(cursor->session, location, "this number does not fit in 64 bits");
    } else if (negative) {
        *bits = -*bits;
    }
    if (is_word_character(*end))
        REFUSE(cursor->session, location, "this is not a number");
    cursor->at = end;
    return notation;
}

int64_t kg_gfx_sim_integer(Cursor *cursor) {
    KgLocation location = kg_gfx_sim_here(cursor);
    uint64_t bits;
    if (parse_number(cursor, &bits) == REAL)
        REFUSE(cursor->session, location, "expected an integer");
    return (int64_t)bits;
}

static const struct {
    const char *name;
    uint16_t first, count;
} special_registers[] = {
    {"vcc_lo", VCC, 1},       {"vcc_hi", VCC + 1, 1}, {"vcc", VCC, 2},
    {"exec_lo", EXEC, 1},     {"exec", EXEC, 2},      {"m0", M0, 1},
    {"exec_hi", EXEC + 1, 1}, {"scc", SCC, 1},        {"src_scc", SCC, 1},
};

void kg_gfx_sim_put_register_name(KgText *out, unsigned number) {
    for (size_t i = 0; i < KG_COUNT_OF(special_registers); i++)
        if (special_registers[i].first == number) {
            kg_text_put(out, special_registers[i].name);
            return;
        }
    kg_text_format(out, "%c%u", "sva"[number / FILE_SIZE], number % FILE_SIZE);
}

const char *kg_gfx_sim_register_name(Session *session, unsigned number) {
    KgText name = {.arena = session->arena};
    kg_gfx_sim_put_register_name(&name, number);
    return kg_text_string(&name);
}

// Reads the `7` of v7, or the `[4:7]` after a bare v.
static bool parse_register_range(Cursor *cursor, Word word, int64_t *first, int64_t *last) {
    if (word.length == 1) {
        if (!kg_gfx_sim_accept(cursor, '['))
            return false;
        *first = kg_gfx_sim_integer(cursor);
        *last = kg_gfx_sim_accept(cursor, ':') ? kg_gfx_sim_integer(cursor) : *first;
        kg_gfx_sim_expect(cursor, ']');
        return true;
    }
    char *end;
    *first = *last = strtoll(word.text + 1, &end, 10);
    return end == word.text + word.length;
}

static bool parse_numbered_registers(Cursor *cursor, Word word, Operand *operand) {
    static const char files[] = {'s', 'v', 'a'};
    const char *file = word.length ? memchr(files, word.text[0], sizeof files) : NULL;
    int64_t first, last;
    if (!file || !parse_register_range(cursor, word, &first, &last))
        return false;
    if (first < 0 || last < first || last >= (*file == 's' ? SGPR_COUNT : FILE_SIZE))
        ILLEGAL(cursor->session, word.location, "there is no such register");
    operand->first = (uint16_t)((file - files) * FILE_SIZE + first);
    operand->count = (uint16_t)(last - first + 1);
    return true;
}

static void parse_registers(Cursor *cursor, Word word, Operand *operand) {
    operand->kind = REGISTERS;
    if (parse_numbered_registers(cursor, word, operand))
        return;
    for (size_t i = 0; i < KG_COUNT_OF(special_registers); i++)
        if (word_is(word, special_registers[i].name)) {
            operand->first = special_registers[i].first;
            operand->count = special_registers[i].count;
            return;
        }
    if (!word.length)
        REFUSE(cursor->session, word.location, "expected an operand");
    REFUSE(cursor->session, word.location, "unknown operand or modifier '%.*s'", WORD_TEXT(word));
}

static bool at_number(Cursor cursor) {
    kg_gfx_sim_accept(&cursor, '-');
    return is_digit(peek(&cursor));
}

static bool accept_call(Cursor *cursor, const char *name) {
    Cursor after = *cursor;
    if (peek(cursor) != name[0] || !word_is(kg_gfx_sim_word(&after), name) ||
        !kg_gfx_sim_accept(&after, '('))
        return false;
    *cursor = after;
    return true;
}

static WrittenOperand parse_operand(Cursor *cursor) {
    WrittenOperand written = {.operand.location = kg_gfx_sim_here(cursor)};
    Operand *operand = &written.operand;
    bool minus = !at_number(*cursor) && kg_gfx_sim_accept(cursor, '-');
    bool neg = !minus && accept_call(cursor, "neg");
    bool bars = kg_gfx_sim_accept(cursor, '|');
    bool abs = !bars && accept_call(cursor, "abs");
    operand->sign_extend = accept_call(cursor, "sext");
    operand->negate[0] = minus || neg;
    operand->absolute = bars || abs;
    if (at_number(*cursor)) {
        operand->kind = LITERAL;
        written.notation = parse_number(cursor, &operand->bits);
    } else {
        Word word = kg_gfx_sim_word(cursor);
        if (!word_is(word, "off"))
            parse_registers(cursor, word, operand);
    }
    if (operand->sign_extend)
        kg_gfx_sim_expect(cursor, ')');
    if (operand->absolute)
        kg_gfx_sim_expect(cursor, bars ? '|' : ')');
    if (neg)
        kg_gfx_sim_expect(cursor, ')');
    return written;
}

typedef enum ModifierForm { BARE, NUMBER, CALL, LIST, CHOICE } ModifierForm;

static const char *const selects[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                      "WORD_0", "WORD_1", "DWORD",  NULL};
static const char *const rests[] = {
    [REST_ZERO] = "UNUSED_PAD", [REST_SIGN] = "UNUSED_SEXT", [REST_KEPT] = "UNUSED_PRESERVE", NULL};

static const struct ModifierSyntax {
    const char *name;
    ModifierForm form;
    int32_t low, high; // of the number, or of each item
    const char *const *choices;
} modifier_syntax[MODIFIER_COUNT] = {
    [MODIFIER_OFFSET] = {"offset", NUMBER, INT32_MIN, INT32_MAX, NULL},
    [MODIFIER_OFFSET0] = {"offset0", NUMBER, 0, 255, NULL},
    [MODIFIER_OFFSET1] = {"offset1", NUMBER, 0, 255, NULL},
    [MODIFIER_OFFEN] = {.name = "offen"},
    [MODIFIER_SC0] = {.name = "sc0"},
    [MODIFIER_SC1] = {.name = "sc1"},
    [MODIFIER_NT] = {.name = "nt"},
    [MODIFIER_GLC] = {.name = "glc"},
    [MODIFIER_CLAMP] = {.name = "clamp"},
    [MODIFIER_OP_SEL] = {"op_sel", LIST, 0, 1, NULL},
    [MODIFIER_OP_SEL_HI] = {"op_sel_hi", LIST, 0, 1, NULL},
    [MODIFIER_NEG_LO] = {"neg_lo", LIST, 0, 1, NULL},
    [MODIFIER_NEG_HI] = {"neg_hi", LIST, 0, 1, NULL},
    [MODIFIER_VMCNT] = {"vmcnt", CALL, 0, 63, NULL},
    [MODIFIER_LGKMCNT] = {"lgkmcnt", CALL, 0, 15, NULL},
    [MODIFIER_EXPCNT] = {"expcnt", CALL, 0, 7, NULL},
    [MODIFIER_DST_SEL] = {"dst_sel", CHOICE, 0, 0, selects},
    [MODIFIER_DST_UNUSED] = {"dst_unused", CHOICE, 0, 0, rests},
    [MODIFIER_SRC0_SEL] = {"src0_sel", CHOICE, 0, 0, selects},
    [MODIFIER_SRC1_SEL] = {"src1_sel", CHOICE, 0, 0, selects},
    [MODIFIER_QUAD_PERM] = {"quad_perm", LIST, 0, 3, NULL},
    [MODIFIER_ROW_SHL] = {"row_shl", NUMBER, 1, 15, NULL},
    [MODIFIER_ROW_SHR] = {"row_shr", NUMBER, 1, 15, NULL},
    [MODIFIER_ROW_ROR] = {"row_ror", NUMBER, 1, 15, NULL},
    [MODIFIER_WAVE_SHL] = {"wave_shl", NUMBER, 1, 1, NULL},
    [MODIFIER_WAVE_SHR] = {"wave_shr", NUMBER, 1, 1, NULL},
    [MODIFIER_WAVE_ROL] = {"wave_rol", NUMBER, 1, 1, NULL},
    [MODIFIER_WAVE_ROR] = {"wave_ror", NUMBER, 1, 1, NULL},
    [MODIFIER_ROW_MIRROR] = {.name = "row_mirror"},
    [MODIFIER_ROW_HALF_MIRROR] = {.name = "row_half_mirror"},
    [MODIFIER_ROW_BCAST] = {"row_bcast", NUMBER, 15, 31, NULL},
    [MODIFIER_ROW_MASK] = {"row_mask", NUMBER, 0, 15, NULL},
    [MODIFIER_BANK_MASK] = {"bank_mask", NUMBER, 0, 15, NULL},
    [MODIFIER_BOUND_CTRL] = {"bound_ctrl", NUMBER, 0, 1, NULL},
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
        while (++modifier->items < 4 && kg_gfx_sim_accept(cursor, ','));
        kg_gfx_sim_expect(cursor, ']');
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
    if (word.length < 2 || is_digit(word.text[1])) // most are registers
        return false;
    for (unsigned name = 0; name < MODIFIER_COUNT; name++) {
        if (!word_is(word, modifier_syntax[name].name))
            continue;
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
        WrittenOperand written = parse_operand(cursor);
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

void kg_gfx_sim_refuse_leftovers(const Syntax *syntax) {
    const char *mnemonic = syntax->instruction->opcode->name;
    if (syntax->operands_taken < syntax->operand_count)
        REFUSE(syntax->session, syntax->operands[syntax->operands_taken].operand.location,
               "too many operands for %s", mnemonic);
    if (syntax->present) {
        unsigned name = kg_trailing_zeros(syntax->present);
        REFUSE(syntax->session, syntax->modifiers[name].location, "%s does not take '%s' here",
               mnemonic, modifier_syntax[name].name);
    }
}
