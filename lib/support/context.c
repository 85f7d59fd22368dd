#include "support/context.h"

#include <stdlib.h>

static void initialise(KgContext *context, void *unused) {
    (void)unused;
    context->arena = kg_arena_create(context);
    KG_PUSH(context->arena, &context->name_ends, 0);
}

KgContext *kg_context_create(void) {
    KgContext *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->arenas = (KgLink){&context->arenas, &context->arenas};
    if (kg_context_protect(context, initialise, NULL))
        return context;
    kg_context_destroy(context);
    return NULL;
}

void kg_context_destroy(KgContext *context) {
    while (context->arenas.next != &context->arenas)
        kg_arena_destroy((KgArena *)context->arenas.next);
    free(context);
}

bool kg_context_protect(KgContext *context, void (*job)(KgContext *, void *), void *data) {
    jmp_buf here, *outer = context->on_exhaustion;
    context->on_exhaustion = &here;
    if (setjmp(here)) {
        context->on_exhaustion = outer;
        return false;
    }
    job(context, data);
    context->on_exhaustion = outer;
    return true;
}

_Noreturn void kg_context_exhausted(KgContext *context) {
    if (!context->on_exhaustion)
        abort();
    longjmp(*context->on_exhaustion, 1);
}

// Names that differ only in their last two characters, as numbered ones do, get nearby slots and so
// share cache lines. After a collision they all move on by the same step, and stay near.
enum { PROBE_STEP = 4099 };

static inline uint64_t hash_name(const char *text, size_t length) {
    if (length < 4)
        return kg_hash_bytes(text, length);
    const unsigned char *end = (const unsigned char *)text + length;
    return kg_hash_bytes(text, length - 2) + end[-2] * (uint64_t)10 + end[-1];
}

// A slot of the index holds a name, and bits of its hash above those that names need. Most
// mismatches are then seen without a look at the text, which would miss the cache.
static uint32_t tag_of(const KgContext *context, uint64_t hash) {
    return (uint32_t)(hash * 0x9e3779b97f4a7c15U >> 32) & ~(context->name_capacity - 1);
}

__attribute__((noinline)) static void grow_name_index(KgContext *context) {
    kg_release(context->arena, context->name_index, context->name_capacity * sizeof(uint32_t));
    context->name_capacity = context->name_capacity ? context->name_capacity * 2 : 512;
    context->name_index = KG_NEW_ARRAY(context->arena, uint32_t, context->name_capacity);
    for (KgName name = 1; name < context->name_ends.count; name++) {
        uint64_t hash = hash_name(kg_name_text(context, name), kg_name_length(context, name));
        uint32_t mask = context->name_capacity - 1, slot = hash & mask;
        while (context->name_index[slot])
            slot = (slot + PROBE_STEP) & mask;
        context->name_index[slot] = tag_of(context, hash) | name;
    }
}

__attribute__((noinline)) static KgName add_name(KgContext *context, const char *text,
                                                 size_t length) {
    size_t end = context->name_bytes.count + length + 1;
    KG_RESERVE(context->arena, &context->name_bytes, end);
    kg_copy_bytes(context->name_bytes.items + context->name_bytes.count, text, length);
    context->name_bytes.items[end - 1] = '\0';
    context->name_bytes.count = (uint32_t)end;
    KG_PUSH(context->arena, &context->name_ends, (uint32_t)end);
    return context->name_ends.count - 1;
}

// Most names are a few bytes long, and a call of memcmp would cost more than they do.
static inline bool are_same_bytes(const char *a, const char *b, size_t length) {
    if (length < 4 || length > 8)
        return memcmp(a, b, length) == 0;
    return memcmp(a, b, 4) == 0 && memcmp(a + length - 4, b + length - 4, 4) == 0;
}

KgName kg_intern(KgContext *context, const char *text, size_t length) {
    if (context->name_ends.count >= context->name_capacity / 2)
        grow_name_index(context);
    uint64_t hash = hash_name(text, length);
    uint32_t mask = context->name_capacity - 1, slot = hash & mask, tag = tag_of(context, hash);
    for (; context->name_index[slot]; slot = (slot + PROBE_STEP) & mask) {
        KgName name = context->name_index[slot] ^ tag;
        if (name <= mask && kg_name_length(context, name) == length &&
            are_same_bytes(kg_name_text(context, name), text, length))
            return name;
    }
    KgName name = add_name(context, text, length);
    context->name_index[slot] = tag | name;
    return name;
}

KgName kg_intern_string(KgContext *context, const char *text) {
    return kg_intern(context, text, strlen(text));
}
