#include "support/vector.h"

#include <string.h>

void *kg_vector_grow(KgArena *arena, void *items, uint32_t *capacity, size_t needed, size_t size) {
    size_t larger = *capacity ? (size_t)*capacity * 2 : 4;
    if (larger < needed)
        larger = needed;
    if (larger > UINT32_MAX) // ids are 32 bits wide, so more items count as exhaustion
        return kg_allocate(arena, SIZE_MAX, size);
    items = kg_reallocate(arena, items, *capacity * size, larger * size);
    *capacity = (uint32_t)larger;
    return items;
}

void *kg_vector_extend(KgArena *arena, void *items, uint32_t *count, uint32_t *capacity,
                       size_t needed, size_t size) {
    if (needed > *capacity)
        items = kg_vector_grow(arena, items, capacity, needed, size);
    memset((char *)items + *count * size, 0, (needed - *count) * size);
    *count = (uint32_t)needed;
    return items;
}
