// A seeded generator (SplitMix64) that gives the same numbers on every machine.
#ifndef KG_SUPPORT_RANDOM_H
#define KG_SUPPORT_RANDOM_H

#include <stdint.h>

typedef struct KgRandom {
    uint64_t state; // any seed
} KgRandom;

static inline uint64_t kg_random_next(KgRandom *random) {
    uint64_t value = random->state += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

static inline uint32_t kg_random_below(KgRandom *random, uint32_t limit) {
    return (uint32_t)((kg_random_next(random) >> 32) * limit >> 32);
}

#endif
