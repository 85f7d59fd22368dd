// Output. A text collects bytes in memory or, given a sink, streams them out in pieces.
#ifndef KG_SUPPORT_TEXT_H
#define KG_SUPPORT_TEXT_H

#include <stdarg.h>
#include <string.h>

#include "support/arena.h"

#define KG_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef void KgSink(void *target, const char *bytes, size_t size);

// Start one as (KgText){.arena = arena}.
typedef struct KgText {
    KgArena *arena;
    KgSink *sink;
    void *target;
    char *bytes;
    size_t size, capacity;
} KgText;

void kg_text_make_room(KgText *text, size_t size);

static inline void kg_text_append(KgText *text, const char *bytes, size_t size) {
    if (text->size + size >= text->capacity)
        kg_text_make_room(text, size);
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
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
