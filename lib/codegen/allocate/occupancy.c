// Segment trees over time, with a bit for each unit. A span meets another if that one covers its
// start, or starts inside it.
#include "codegen/allocate/occupancy.h"

typedef struct OccupancyNode {
    uint64_t covered; // by a span that holds all of this node's times, but not its parent's
    uint64_t started; // at one of this node's times
} OccupancyNode;

static void set_bit(uint64_t *word, uint64_t bit, bool value) {
    *word = value ? *word | bit : *word & ~bit;
}

static void mark(const Occupancy *occupancy, uint32_t unit, uint32_t start, uint32_t end,
                 bool taken) {
    OccupancyNode *tree = occupancy->trees.items[unit / 64];
    uint64_t bit = (uint64_t)1 << unit % 64;
    uint32_t low = start + occupancy->duration, high = end + occupancy->duration;
    for (uint32_t node = low; node && !(tree[node].started & bit) == taken; node /= 2) {
        set_bit(&tree[node].started, bit, taken);
        if (tree[node ^ 1].started & bit)
            break;
    }
    for (; low < high; low /= 2, high /= 2) {
        if (low & 1)
            set_bit(&tree[low++].covered, bit, taken);
        if (high & 1)
            set_bit(&tree[--high].covered, bit, taken);
    }
}

void kg_occupancy_take(Occupancy *occupancy, uint32_t unit, uint32_t start, uint32_t end) {
    KG_EXTEND(occupancy->arena, &occupancy->trees, unit / 64 + 1);
    OccupancyNode **tree = &occupancy->trees.items[unit / 64];
    if (!*tree)
        *tree = KG_NEW_ARRAY(occupancy->arena, OccupancyNode, 2 * (size_t)occupancy->duration);
    mark(occupancy, unit, start, end, true);
}

void kg_occupancy_give_back(Occupancy *occupancy, uint32_t unit, uint32_t start, uint32_t end) {
    mark(occupancy, unit, start, end, false);
}

static uint64_t taken_in_tree(const Occupancy *occupancy, uint32_t index, uint32_t start,
                              uint32_t end) {
    if (index >= occupancy->trees.count || !occupancy->trees.items[index])
        return 0;
    const OccupancyNode *tree = occupancy->trees.items[index];
    uint32_t low = start + occupancy->duration, high = end + occupancy->duration;
    uint64_t taken = 0;
    for (uint32_t node = low; node; node /= 2)
        taken |= tree[node].covered;
    for (; low < high; low /= 2, high /= 2) {
        if (low & 1)
            taken |= tree[low++].started;
        if (high & 1)
            taken |= tree[--high].started;
    }
    return taken;
}

uint64_t kg_occupancy_taken(const Occupancy *occupancy, uint32_t unit, uint32_t start,
                            uint32_t end) {
    uint64_t taken = taken_in_tree(occupancy, unit / 64, start, end) >> unit % 64;
    if (unit % 64)
        taken |= taken_in_tree(occupancy, unit / 64 + 1, start, end) << (64 - unit % 64);
    return taken;
}
