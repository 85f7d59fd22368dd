// Output. A text collects bytes in memory or, given a sink, streams them out in pieces.
#ifndef KG_SUPPORT_TEXT_H
#define KG_SUPPORT_TEXT_H

#include <stdarg.h>
#include <string.h>

#include "support/arena.h"

#define KG_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Keeps a rare path, such as the making of a message, from slowing the function that calls it.
#define KG_COLD __attribute__((cold, noinline))

typedef void KgSink(void *target, const char *bytes, size_t size);

// Start one as (KgText){.arena = arena}.
typedef struct KgText {
    KgArena *arena;
    KgSink *sink;
    void *target;
    char *bytes;
    size_t size, capacity;
} KgText;

void kg_text_make_room(KgText *text, size_t size) KG_COLD;

// Most pieces are a few bytes long, and a call of memcpy would cost more than they do.
static inline void kg_copy_bytes(char *to, const char *from, size_t size) {
    if (size > 16 || __builtin_constant_p(size)) {
        memcpy(to, from, size);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

static inline void kg_text_append(KgText *text, const char *bytes, size_t size) {
    if (text->size + size >= text->capacity)
        kg_text_make_room(text, size);
    char *end = text->bytes + text->size;
    text->size += size;
    kg_copy_bytes(end, bytes, size);
}

static inline void kg_text_character(KgText *text, char character) {
    kg_text_append(text, &character, 1);
}

static inline void kg_text_put(KgText *text, const char *string) {
    kg_text_append(text, string, strlen(string));
}

void kg_text_spaces(KgText *text, size_t count);
void kg_text_unsigned(KgText *text, uint64_t value);
void kg_text_signed(KgText *text, int64_t value);
void kg_text_format(KgText *text, const char *format, ...) KG_PRINTF(2);
void kg_text_format_list(KgText *text, const char *format, va_list arguments);

// What has not been flushed, with a terminating NUL; valid until the next append.
const char *kg_text_string(KgText *text);
void kg_text_flush(KgText *text);

// A formatted string that lives as long as the arena.
const char *kg_format(KgArena *arena, const char *format, ...) KG_PRINTF(2);

#endif
