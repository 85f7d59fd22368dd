// Input texts, and positions in them.
#ifndef KG_SUPPORT_SOURCE_H
#define KG_SUPPORT_SOURCE_H

#include "support/vector.h"

enum { KG_MAX_SOURCE_SIZE = 1 << 28 };

// A byte of some source: its `start` plus an offset. 0 is nowhere.
typedef uint32_t KgLocation;

typedef struct KgSource {
    const char *name;
    const char *text; // text[size] is NUL; there may be other NULs before it
    uint32_t size;
    KgLocation start;
    KgIds line_starts; // built when a position is first asked for
} KgSource;

typedef struct KgPosition {
    const KgSource *source; // NULL for nowhere
    uint32_t line, column;  // from 1; a column counts characters
    const char *line_start, *at;
} KgPosition;

// Borrows the name and the text, which must last as long as the context.
KgSource *kg_source_add(KgContext *context, const char *name, const char *text, size_t size);
KgPosition kg_locate(KgContext *context, KgLocation location);

// Cheaper than kg_locate on long lines. 0 for nowhere.
uint32_t kg_line_of(KgContext *context, KgLocation location);

static inline bool kg_continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

#endif
