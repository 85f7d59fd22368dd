// Hash tables. Neither can be iterated, so no output can depend on hash order.
#ifndef KG_SUPPORT_MAP_H
#define KG_SUPPORT_MAP_H

#include <string.h>

#include "support/arena.h"

static inline uint64_t kg_hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static inline uint64_t kg_hash_bytes(const void *bytes, size_t size) {
    const unsigned char *next = bytes, *end = next + size;
    uint64_t hash = size;
    uint32_t word = size ? (uint32_t)next[0] << 16 | (uint32_t)next[size / 2] << 8 | end[-1] : 0;
    for (; end - next > 4; next += 4) {
        memcpy(&word, next, 4);
        hash = kg_hash_mix(hash, word);
    }
    if (size >= 4) // the last word may overlap the one before
        memcpy(&word, end - 4, 4);
    return kg_hash_mix(kg_hash_mix(hash, word), 0);
}

// From 64-bit keys to 32-bit values, where 0 means absent. A zeroed map is empty.
typedef struct KgMap {
    struct KgMapEntry *entries;
    uint32_t count, capacity;
} KgMap;

uint32_t kg_map_get(const KgMap *map, uint64_t key);
void kg_map_put(KgArena *arena, KgMap *map, uint64_t key, uint32_t value);

static inline uint64_t kg_map_pair(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

// A set of non-zero ids whose contents their owner keeps: the index behind interning.
typedef struct KgIdSet {
    uint32_t *slots;
    uint32_t count, capacity;
} KgIdSet;

typedef uint64_t KgIdHash(const void *owner, uint32_t id);
void kg_id_set_grow(KgArena *arena, KgIdSet *set, KgIdHash *hash, const void *owner);

// Makes room for one more id, and returns the first slot to try. Follow kg_id_set_next until a
// slot holds a match or 0; to add an id, store it in that empty slot and count it.
static inline uint32_t *kg_id_set_first(KgArena *arena, KgIdSet *set, uint64_t key_hash,
                                        KgIdHash *hash, const void *owner) {
    if (set->count >= set->capacity / 2)
        kg_id_set_grow(arena, set, hash, owner);
    return &set->slots[key_hash & (set->capacity - 1)];
}

static inline uint32_t *kg_id_set_next(const KgIdSet *set, const uint32_t *slot) {
    return &set->slots[(size_t)(slot - set->slots + 1) & (set->capacity - 1)];
}

#endif
