// Words, numbers and operands, as LLVM's assembler spells them.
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
    unsigned chips;
} special_registers[] = {
    {"vcc_lo", VCC, 1, EVERY_CHIP},
    {"vcc_hi", VCC + 1, 1, EVERY_CHIP},
    {"vcc", VCC, 2, EVERY_CHIP},
    {"exec_lo", EXEC, 1, EVERY_CHIP},
    {"exec_hi", EXEC + 1, 1, EVERY_CHIP},
    {"exec", EXEC, 2, EVERY_CHIP},
    {"m0", M0, 1, EVERY_CHIP},
    {"scc", SCC, 1, EVERY_CHIP},
    {"src_scc", SCC, 1, EVERY_CHIP},
    {"null", NULL_REGISTER, 0, GFX12},
    {"ttmp7", FIRST_TTMP + 7, 1, GFX12},
    {"ttmp8", FIRST_TTMP + 8, 1, GFX12},
    {"ttmp9", FIRST_TTMP + 9, 1, GFX12},
    {"flat_scratch_lo", FLAT_SCRATCH, 1, WITH_PRIVATE_BUFFER},
    {"flat_scratch_hi", FLAT_SCRATCH + 1, 1, WITH_PRIVATE_BUFFER},
    {"flat_scratch", FLAT_SCRATCH, 2, WITH_PRIVATE_BUFFER},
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
    if (first < 0 || last < first ||
        last >= (*file == 's' ? cursor->session->chip->sgprs : FILE_SIZE) ||
        (*file == 'a' && !is_on(cursor->session, WITH_AGPRS)))
        ILLEGAL(cursor->session, word.location, "there is no such register");
    operand->first = (uint16_t)((file - files) * FILE_SIZE + first);
    operand->count = (uint16_t)(last - first + 1);
    return true;
}

// The `.l` or `.h` of a VGPR on gfx12.
static void strip_half(const Session *session, Word *word, Operand *operand) {
    if (word->length < 4 || word->text[0] != 'v' || !is_on(session, GFX12))
        return;
    const char *suffix = word->text + word->length - 2;
    operand->half = suffix[0] == '.' && (suffix[1] == 'l' || suffix[1] == 'h');
    if (operand->half) {
        operand->shift[0] = suffix[1] == 'h' ? 16 : 0;
        word->length -= 2;
    }
}

static void parse_registers(Cursor *cursor, Word word, Operand *operand) {
    operand->kind = REGISTERS;
    strip_half(cursor->session, &word, operand);
    if (parse_numbered_registers(cursor, word, operand))
        return;
    for (size_t i = 0; i < KG_COUNT_OF(special_registers); i++)
        if (word_is(word, special_registers[i].name) &&
            is_on(cursor->session, special_registers[i].chips)) {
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

WrittenOperand kg_gfx_sim_parse_operand(Cursor *cursor) {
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
