// Growable arrays in an arena. A zeroed vector is empty. Growth moves the items, so a pointer
// into a vector does not survive a push.
#ifndef KG_SUPPORT_VECTOR_H
#define KG_SUPPORT_VECTOR_H

#include "support/arena.h"

#define KG_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

typedef KG_VECTOR(uint32_t) KgIds;

void *kg_vector_grow(KgArena *arena, void *items, uint32_t *capacity, size_t needed, size_t size);
void *kg_vector_extend(KgArena *arena, void *items, uint32_t *count, uint32_t *capacity,
                       size_t needed, size_t size);

#define KG_RESERVE(arena, vector, needed)                                                          \
    ((size_t)(needed) > (vector)->capacity                                                         \
         ? (void)((vector)->items = kg_vector_grow((arena), (vector)->items, &(vector)->capacity,  \
                                                   (needed), sizeof *(vector)->items))             \
         : (void)0)

// The value must not itself read the vector's count or push to the vector.
#define KG_PUSH(arena, vector, ...)                                                                \
    (KG_RESERVE((arena), (vector), (size_t)(vector)->count + 1),                                   \
     (void)((vector)->items[(vector)->count] = (__VA_ARGS__)), (void)(vector)->count++)

// Makes the vector at least this long, with zeroed new items: how a side array follows its ids.
#define KG_EXTEND(arena, vector, needed)                                                           \
    ((size_t)(needed) > (vector)->count                                                            \
         ? (void)((vector)->items =                                                                \
                      kg_vector_extend((arena), (vector)->items, &(vector)->count,                 \
                                       &(vector)->capacity, (needed), sizeof *(vector)->items))    \
         : (void)0)

#define KG_POP(vector) ((vector)->items[--(vector)->count])
#define KG_LAST(vector) ((vector)->items[(vector)->count - 1])

// Visits a pointer to each item of anything with `items` and `count`.
#define KG_FOR_EACH(type, item, vector)                                                            \
    for (type *item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)

#endif
