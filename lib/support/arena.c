#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

#include "support/context.h"

// An allocation of LARGE_SIZE or more is a block of its own, so that a growing vector leaves no
// copies of itself behind. Under AddressSanitizer all are, so that it sees their edges.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define KG_SEPARATE_BLOCKS
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define KG_SEPARATE_BLOCKS
#endif
#ifdef KG_SEPARATE_BLOCKS
enum { LARGE_SIZE = 1 };
#else
enum { LARGE_SIZE = 4096 };
#endif
// Chunks start small and double, as most arenas serve one short pass, and zeroing is not free.
enum { FIRST_CHUNK_SIZE = 4096, LARGEST_CHUNK_SIZE = 32768 };

struct KgArena {
    KgLink sibling; // first, so that the context's ring can be read as arenas
    KgLink blocks;
    KgContext *context;
    char *free;
    size_t room, chunk_size;
};

static void link_after(KgLink *ring, KgLink *link) {
    *link = (KgLink){.previous = ring, .next = ring->next};
    ring->next->previous = link;
    ring->next = link;
}

static void unlink_from_ring(KgLink *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

KgArena *kg_arena_create(KgContext *context) {
    KgArena *arena = calloc(1, sizeof *arena);
    if (!arena)
        kg_context_exhausted(context);
    arena->context = context;
    arena->chunk_size = FIRST_CHUNK_SIZE;
    arena->blocks = (KgLink){&arena->blocks, &arena->blocks};
    link_after(&context->arenas, &arena->sibling);
    return arena;
}

void kg_arena_destroy(KgArena *arena) {
    for (KgLink *block = arena->blocks.next, *next; block != &arena->blocks; block = next) {
        next = block->next;
        free(block);
    }
    unlink_from_ring(&arena->sibling);
    free(arena);
}

// Takes a block from malloc or calloc into the arena.
static void *adopt(KgArena *arena, KgLink *block) {
    if (!block)
        kg_context_exhausted(arena->context);
    link_after(&arena->blocks, block);
    return block + 1;
}

static void *take(KgArena *arena, size_t bytes) {
    void *memory = arena->free;
    arena->free += bytes;
    arena->room -= bytes;
    return memory;
}

__attribute__((noinline)) static void *take_from_new_chunk(KgArena *arena, size_t bytes) {
    arena->free = adopt(arena, calloc(1, sizeof(KgLink) + arena->chunk_size));
    arena->room = arena->chunk_size;
    if (arena->chunk_size < LARGEST_CHUNK_SIZE)
        arena->chunk_size *= 2;
    return take(arena, bytes);
}

__attribute__((noinline)) static void *allocate_large(KgArena *arena, size_t bytes) {
    return adopt(arena, calloc(1, sizeof(KgLink) + bytes));
}

void *kg_allocate(KgArena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        kg_context_exhausted(arena->context);
    if (bytes >= LARGE_SIZE)
        return allocate_large(arena, bytes);
    bytes = (bytes + 7) & ~(size_t)7;
    return bytes < arena->room ? take(arena, bytes) : take_from_new_chunk(arena, bytes);
}

void *kg_reallocate(KgArena *arena, void *memory, size_t old_size, size_t new_size) {
    if (old_size < LARGE_SIZE) {
        void *larger = new_size < LARGE_SIZE ? kg_allocate(arena, 1, new_size)
                                             : adopt(arena, malloc(sizeof(KgLink) + new_size));
        return old_size ? memcpy(larger, memory, old_size) : larger;
    }
    KgLink *block = realloc((KgLink *)memory - 1, sizeof *block + new_size);
    if (!block)
        kg_context_exhausted(arena->context);
    block->previous->next = block;
    block->next->previous = block;
    return block + 1;
}

void kg_release(KgArena *arena, void *memory, size_t size) {
    (void)arena;
    if (size < LARGE_SIZE)
        return;
    KgLink *block = (KgLink *)memory - 1;
    unlink_from_ring(block);
    free(block);
}

void *kg_copy(KgArena *arena, const void *memory, size_t size) {
    void *copy = kg_allocate(arena, 1, size);
    return size ? memcpy(copy, memory, size) : copy;
}

char *kg_copy_string(KgArena *arena, const char *text, size_t length) {
    char *copy = kg_allocate(arena, 1, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}
