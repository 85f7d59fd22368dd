// All that the library would otherwise keep in globals: memory, names, sources, diagnostics.
#ifndef KG_SUPPORT_CONTEXT_H
#define KG_SUPPORT_CONTEXT_H

#include <setjmp.h>

#include "support/diagnostic.h"
#include "support/map.h"
#include "support/source.h"
#include "support/vector.h"

// An interned string: equal names are equal ids. 0 is no name.
typedef uint32_t KgName;

typedef struct KgLink {
    struct KgLink *previous, *next;
} KgLink;

struct KgContext {
    KgLink arenas;
    jmp_buf *on_exhaustion;
    KgArena *arena; // lives as long as the context
    KG_VECTOR(char) name_bytes;
    KgIds name_ends;
    uint32_t *name_index, name_capacity;
    KG_VECTOR(KgSource *) sources;
    KG_VECTOR(KgDiagnostic) diagnostics; // not yet rendered
    uint32_t error_count;                // errors and faults, rendered or not
};

// Returns NULL if there is no memory.
KgContext *kg_context_create(void);
void kg_context_destroy(KgContext *context);

// Runs the job, and returns false if memory ran out; the context is then only fit to destroy.
bool kg_context_protect(KgContext *context, void (*job)(KgContext *, void *), void *data);
_Noreturn void kg_context_exhausted(KgContext *context);

KgName kg_intern(KgContext *context, const char *text, size_t length);
KgName kg_intern_string(KgContext *context, const char *text);

// NUL-terminated, and valid only until the next name is interned.
static inline const char *kg_name_text(const KgContext *context, KgName name) {
    return name ? context->name_bytes.items + context->name_ends.items[name - 1] : "";
}

static inline size_t kg_name_length(const KgContext *context, KgName name) {
    return name ? context->name_ends.items[name] - context->name_ends.items[name - 1] - 1 : 0;
}

#endif
