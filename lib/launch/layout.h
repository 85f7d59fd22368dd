// Where a kernel's arguments lie in the argument block, and its `lds` dimensions in shared memory.
// The host, the back ends and the simulators all take it from here.
#ifndef KG_LAUNCH_LAYOUT_H
#define KG_LAUNCH_LAYOUT_H

#include "ir/kernel.h"

typedef struct KgPlace {
    KgExpr symbol;
    uint32_t offset, size; // in bytes
} KgPlace;

typedef struct KgPlaces {
    KG_VECTOR(KgPlace) places; // by rising offset
    KgMap numbers;             // from a symbol to its index in `places`, plus 1
    uint32_t size;             // where the last one ends
    // In LDS that has 64-bit atomics: the offset of a last dword, for chips that need a lock. Else
    // 0.
    uint32_t lock;
} KgPlaces;

// The entries of `arguments`, then the `$` names that `coordinates` or `control` still use, in the
// order of their declaration. An edge that needs the size of a `workgroup` uses the names in the
// grid's expression. Every slot has 4 or 8 bytes and is aligned to its size.
KgPlaces kg_argument_layout(KgKernel *kernel, KgArena *arena);

// A slot for every `$` name, used or not: what other compilers' kernels take.
KgPlaces kg_parameter_layout(const KgKernel *kernel, KgArena *arena);

// A value as its slot holds it: a narrow signed integer is sign-extended to 32 bits, and every
// other narrow value gets zeros.
uint64_t kg_slot_bits(KgType type, uint64_t bits);

// Each `lds` that is loaded or stored, itself or through a view, 16-byte aligned and in the order
// of their declaration. Returns false after reporting a size that is not a constant, or is absurd.
bool kg_lds_layout(KgKernel *kernel, KgArena *arena, KgPlaces *layout);

// NULL if the symbol has no place. For a view, ask for its kg_memory_root.
static inline const KgPlace *kg_place_of(const KgPlaces *layout, KgExpr symbol) {
    uint32_t number = kg_map_get(&layout->numbers, symbol);
    return number ? &layout->places.items[number - 1] : NULL;
}

#endif
