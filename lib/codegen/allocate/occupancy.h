// Which units of a register file are taken at which times. It answers for 64 units at once, in time
// logarithmic in the length of the code, and costs memory only for the units that were ever taken.
#ifndef KG_CODEGEN_ALLOCATE_OCCUPANCY_H
#define KG_CODEGEN_ALLOCATE_OCCUPANCY_H

#include "support/vector.h"

typedef struct Occupancy {
    KgArena *arena;
    uint32_t duration;                       // all times are below it
    KG_VECTOR(struct OccupancyNode *) trees; // one for each 64 units, or NULL
} Occupancy;

// Spans are [start, end), and not empty. Only one that overlaps no other may be given back.
void kg_occupancy_take(Occupancy *occupancy, uint32_t unit, uint32_t start, uint32_t end);
void kg_occupancy_give_back(Occupancy *occupancy, uint32_t unit, uint32_t start, uint32_t end);

// Bit i says whether `unit + i` is taken at any time in the span.
uint64_t kg_occupancy_taken(const Occupancy *occupancy, uint32_t unit, uint32_t start,
                            uint32_t end);

#endif
