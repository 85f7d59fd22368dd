#include "support/text.h"

#include <stdio.h>

enum { FLUSH_SIZE = 1 << 15 };

void kg_text_flush(KgText *text) {
    if (!text->sink || !text->size)
        return;
    text->sink(text->target, text->bytes, text->size);
    text->size = 0;
}

void kg_text_make_room(KgText *text, size_t size) {
    if (text->capacity >= FLUSH_SIZE)
        kg_text_flush(text);
    if (text->size + size < text->capacity)
        return;
    size_t capacity = text->capacity * 2 + size + 64;
    text->bytes = kg_reallocate(text->arena, text->bytes, text->capacity, capacity);
    text->capacity = capacity;
}

void kg_text_spaces(KgText *text, size_t count) {
    if (text->size + count >= text->capacity)
        kg_text_make_room(text, count);
    memset(text->bytes + text->size, ' ', count);
    text->size += count;
}

void kg_text_unsigned(KgText *text, uint64_t value) {
    if (value < 10) {
        kg_text_character(text, (char)('0' + value));
        return;
    }
    char digits[20], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    kg_text_append(text, first, (size_t)(end - first));
}

void kg_text_signed(KgText *text, int64_t value) {
    if (value < 0)
        kg_text_character(text, '-');
    kg_text_unsigned(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void kg_text_format_list(KgText *text, const char *format, va_list arguments) {
    for (size_t needed = 0;;) {
        if (text->size + needed >= text->capacity)
            kg_text_make_room(text, needed);
        va_list copy;
        va_copy(copy, arguments);
        int length = vsnprintf(text->bytes + text->size, text->capacity - text->size, format, copy);
        va_end(copy);
        needed = length < 0 ? 0 : (size_t)length;
        if (text->size + needed < text->capacity) {
            text->size += needed;
            return;
        }
    }
}

void kg_text_format(KgText *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_text_format_list(text, format, arguments);
    va_end(arguments);
}

const char *kg_text_string(KgText *text) {
    kg_text_append(text, "", 0);
    text->bytes[text->size] = '\0';
    return text->bytes;
}

const char *kg_format(KgArena *arena, const char *format, ...) {
    KgText text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    kg_text_format_list(&text, format, arguments);
    va_end(arguments);
    return kg_text_string(&text);
}
