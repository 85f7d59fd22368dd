// What the operations on memory share.
#ifndef KG_INTERP_MEMORY_H
#define KG_INTERP_MEMORY_H

#include "interp/machine.h"

enum { DWORD = 4 };

// The memory that the access at hand names.
typedef struct Target {
    const Memory *memory;
    Storage *storage;
    KgType type;
    bool needs_dwords;
} Target;

Target kg_interp_find_target(const Machine *machine);

// Where `count` elements from `index` on start in the storage, in elements. Faults unless they are
// inside it, and aligned if they must be.
uint64_t kg_interp_locate(Machine *machine, const Target *target, uint64_t index, uint32_t count,
                          uint64_t lane);

static inline void touch_elements(Machine *machine, const Target *target, uint64_t first,
                                  uint32_t count, uint64_t lane, bool writes) {
    if (!target->storage->cells)
        return;
    uint64_t bits = kg_memory_bits(target->type), offset = first * bits / 8;
    kg_interp_touch(machine, target->storage, offset,
                    (uint32_t)(((first + count) * bits + 7) / 8 - offset), lane, writes);
}

// Stages a value that is stored or filled in, or zeros for none.
uint64_t *kg_interp_stage_value(Machine *machine, KgExpr value, uint32_t count);
uint64_t *kg_interp_stage_zeros(Machine *machine, uint32_t count, uint32_t width); // lanes of each

#endif
