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

static uint64_t hash_name(const void *context, KgName name) {
    return kg_hash_bytes(kg_name_text(context, name), kg_name_length(context, name));
}

static KgName add_name(KgContext *context, const char *text, size_t length) {
    size_t end = context->name_bytes.count + length + 1;
    KG_RESERVE(context->arena, &context->name_bytes, end);
    memcpy(context->name_bytes.items + context->name_bytes.count, text, length);
    context->name_bytes.items[end - 1] = '\0';
    context->name_bytes.count = (uint32_t)end;
    KG_PUSH(context->arena, &context->name_ends, (uint32_t)end);
    return context->name_ends.count - 1;
}

KgName kg_intern(KgContext *context, const char *text, size_t length) {
    KgIdSet *index = &context->name_index;
    uint32_t *slot =
        kg_id_set_first(context->arena, index, kg_hash_bytes(text, length), hash_name, context);
    for (; *slot; slot = kg_id_set_next(index, slot))
        if (kg_name_length(context, *slot) == length &&
            memcmp(kg_name_text(context, *slot), text, length) == 0)
            return *slot;
    *slot = add_name(context, text, length);
    index->count++;
    return *slot;
}

KgName kg_intern_string(KgContext *context, const char *text) {
    return kg_intern(context, text, strlen(text));
}
