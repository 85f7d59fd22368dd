// The words, numbers and punctuation of IGA's syntax.
#include "sim/xe/reader.h"

enum { LONGEST_NUMBERED = 6 }; // digits

void kg_xe_sim_reject(Reader *reader, KgStatus status, const char *at, const char *format, ...) {
    if (reader->failed)
        return;
    reader->failed = true;
    if (reader->status != KG_FAILED)
        reader->status = status;
    va_list arguments;
    va_start(arguments, format);
    kg_report_list(reader->context, KG_ERROR, reader_location(reader, at), format, arguments);
    va_end(arguments);
}

static const char *skip_block_comment(Reader *reader, const char *start) {
    for (const char *at = start + 2; at < reader->end; at++)
        if (at[0] == '*' && at[1] == '/')
            return at + 2;
    reader_error(reader, start, "this comment does not end");
    return reader->end;
}

const char *kg_xe_sim_peek(Reader *reader) {
    const char *at = reader->at;
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\r') {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            const char *line_end = memchr(at, '\n', (size_t)(reader->end - at));
            at = line_end ? line_end : reader->end;
        } else if (at[0] == '/' && at[1] == '*') {
            at = skip_block_comment(reader, at);
        } else {
            return reader->at = at;
        }
    }
}

bool kg_xe_sim_accept(Reader *reader, const char *text) {
    const char *at = kg_xe_sim_peek(reader);
    while (*text && *at == *text)
        at++, text++;
    if (*text || reader->failed)
        return false;
    reader->at = at;
    return true;
}

void kg_xe_sim_expect(Reader *reader, const char *text) {
    if (!kg_xe_sim_accept(reader, text))
        reader_error(reader, reader->at, "expected '%s'", text);
}

static bool is_word_character(char character) {
    int lower = character | ' ';
    return (lower >= 'a' && lower <= 'z') || character == '_' || is_digit(character);
}

Word kg_xe_sim_word(Reader *reader) {
    const char *start = kg_xe_sim_peek(reader);
    while (!reader->failed && is_word_character(*reader->at))
        reader->at++;
    return (Word){start, (int)(reader->at - start)};
}

static unsigned digit_value(char character) {
    int lower = character | ' ';
    if (is_digit(character))
        return (unsigned)(character - '0');
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

uint64_t kg_xe_sim_number(Reader *reader, uint64_t limit) {
    const char *start = kg_xe_sim_peek(reader), *at = start;
    unsigned base = 10;
    if (at[0] == '0' && ((at[1] | ' ') == 'x' || (at[1] | ' ') == 'b')) {
        base = (at[1] | ' ') == 'x' ? 16 : 2;
        at += 2;
    }
    if (digit_value(*at) >= base)
        reader_error(reader, start, "expected a number");
    KgUnsigned128 value = 0;
    for (; digit_value(*at) < base && value <= limit; at++)
        value = value * base + digit_value(*at);
    if (value > limit)
        reader_error(reader, start, "expected a number up to %llu", (unsigned long long)limit);
    if (reader->failed)
        return 0;
    reader->at = at;
    return (uint64_t)value;
}

bool kg_xe_sim_numbered(Word word, const char *prefix, uint32_t *number) {
    int start = (int)strlen(prefix);
    if (word.length <= start || word.length > start + LONGEST_NUMBERED ||
        memcmp(word.text, prefix, (size_t)start) != 0)
        return false;
    uint32_t value = 0;
    for (int i = start; i < word.length; i++) {
        if (!is_digit(word.text[i]))
            return false;
        value = value * 10 + digit_value(word.text[i]);
    }
    *number = value;
    return true;
}

int kg_xe_sim_find_word(Word word, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (names[i] && word_is(word, names[i]))
            return (int)i;
    return -1;
}
