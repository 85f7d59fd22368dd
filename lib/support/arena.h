// Memory that is freed all at once. Allocation never returns NULL: exhaustion unwinds to
// kg_context_protect, and the context frees every arena, so no caller checks or leaks.
#ifndef KG_SUPPORT_ARENA_H
#define KG_SUPPORT_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct KgContext KgContext;
typedef struct KgArena KgArena;

KgArena *kg_arena_create(KgContext *context);
void kg_arena_destroy(KgArena *arena);

// Returns count * size zeroed bytes, aligned to 8.
void *kg_allocate(KgArena *arena, size_t count, size_t size);
#define KG_NEW(arena, type) ((type *)kg_allocate((arena), 1, sizeof(type)))
#define KG_NEW_ARRAY(arena, type, count) ((type *)kg_allocate((arena), (count), sizeof(type)))

// Enlarges an allocation of old_size bytes, or NULL. The added bytes are not initialised.
void *kg_reallocate(KgArena *arena, void *memory, size_t old_size, size_t new_size);

// Gives a large allocation back early; a small one stays until the arena goes.
void kg_release(KgArena *arena, void *memory, size_t size);

void *kg_copy(KgArena *arena, const void *memory, size_t size);
char *kg_copy_string(KgArena *arena, const char *text, size_t length);

#define KG_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
