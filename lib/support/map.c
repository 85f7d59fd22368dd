#include "support/map.h"

struct KgMapEntry {
    uint64_t key;
    uint32_t value;
    bool used;
};

static struct KgMapEntry *find_entry(const KgMap *map, uint64_t key) {
    size_t mask = map->capacity - 1, slot = kg_hash_mix(kg_hash_mix(0, key), 0) & mask;
    while (map->entries[slot].used && map->entries[slot].key != key)
        slot = (slot + 1) & mask;
    return &map->entries[slot];
}

uint32_t kg_map_get(const KgMap *map, uint64_t key) {
    return map->count ? find_entry(map, key)->value : 0;
}

static void grow_map(KgArena *arena, KgMap *map) {
    KgMap old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = KG_NEW_ARRAY(arena, struct KgMapEntry, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *find_entry(map, old.entries[i].key) = old.entries[i];
    kg_release(arena, old.entries, old.capacity * sizeof *old.entries);
}

void kg_map_put(KgArena *arena, KgMap *map, uint64_t key, uint32_t value) {
    if (map->count >= map->capacity / 4 * 3)
        grow_map(arena, map);
    struct KgMapEntry *entry = find_entry(map, key);
    map->count += !entry->used;
    *entry = (struct KgMapEntry){.key = key, .value = value, .used = true};
}

void kg_id_set_grow(KgArena *arena, KgIdSet *set, KgIdHash *hash, const void *owner) {
    KgIdSet old = *set;
    set->capacity = old.capacity ? old.capacity * 2 : 256;
    set->slots = KG_NEW_ARRAY(arena, uint32_t, set->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (!old.slots[i])
            continue;
        uint32_t *slot = &set->slots[hash(owner, old.slots[i]) & (set->capacity - 1)];
        while (*slot)
            slot = kg_id_set_next(set, slot);
        *slot = old.slots[i];
    }
    kg_release(arena, old.slots, old.capacity * sizeof *old.slots);
}
