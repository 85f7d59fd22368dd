// The contents of a buffer, with their type and shape, and NumPy's `.npy` format for them.
#ifndef KG_LAUNCH_ARRAY_H
#define KG_LAUNCH_ARRAY_H

#include "ir/type.h"
#include "launch/dispatch.h"

enum { KG_MAX_RANK = 64 };

typedef struct KgArray {
    KgBuffer buffer;
    KgType type;
    // Kernels take the elements flat. The shape only goes back into a file, where it counts bytes
    // for a type under a byte.
    uint32_t rank;
    uint64_t shape[KG_MAX_RANK];
} KgArray;

// `count` zeros in a row.
KgArray *kg_array_create(KgArena *arena, KgType type, uint64_t count);
KgArray *kg_array_copy(KgArena *arena, const KgArray *array);

static inline uint64_t kg_array_count(const KgArray *array) {
    return array->buffer.size * 8 / kg_memory_bits(array->type);
}

// Memory is little-endian. Any byte but 0 is a true bool.
static inline uint64_t kg_load_bits(KgType type, const uint8_t *bytes) {
    uint16_t half;
    uint32_t dword;
    uint64_t qword;
    switch (kg_type_bytes(type)) {
    case 1:
        return type == KG_BOOL ? *bytes != 0 : *bytes;
    case 2:
        memcpy(&half, bytes, sizeof half);
        return half;
    case 4:
        memcpy(&dword, bytes, sizeof dword);
        return dword;
    default:
        memcpy(&qword, bytes, sizeof qword);
        return qword;
    }
}

static inline void kg_store_bits(KgType type, uint8_t *bytes, uint64_t bits) {
    for (unsigned i = 0, size = kg_type_bytes(type); i < size; i++)
        bytes[i] = (uint8_t)(bits >> 8 * i);
}

// Element `index` of those that lie densely from `bytes` on, low bits first.
static inline uint64_t kg_load_element(KgType type, const uint8_t *bytes, uint64_t index) {
    if (kg_type_bytes(type))
        return kg_load_bits(type, bytes + index * kg_type_bytes(type));
    uint64_t bit = index * kg_type_bits(type), both = bytes[bit / 8];
    if (bit % 8 + kg_type_bits(type) > 8)
        both |= (uint64_t)bytes[bit / 8 + 1] << 8;
    return both >> bit % 8 & kg_type_mask(type);
}

static inline void kg_store_element(KgType type, uint8_t *bytes, uint64_t index, uint64_t bits) {
    if (kg_type_bytes(type)) {
        kg_store_bits(type, bytes + index * kg_type_bytes(type), bits);
        return;
    }
    uint64_t bit = index * kg_type_bits(type), mask = kg_type_mask(type) << bit % 8;
    bits <<= bit % 8;
    for (bytes += bit / 8; mask; mask >>= 8, bits >>= 8, bytes++)
        *bytes = (uint8_t)((*bytes & ~mask) | (bits & mask));
}

static inline uint64_t kg_array_get(const KgArray *array, uint64_t index) {
    return kg_load_element(array->type, array->buffer.bytes, index);
}

static inline void kg_array_set(KgArray *array, uint64_t index, uint64_t bits) {
    kg_store_element(array->type, array->buffer.bytes, index, bits);
}

// Reads a file that must hold elements of `type`. Returns what is wrong with it, or NULL.
const char *kg_read_npy(KgArena *arena, const char *bytes, size_t size, KgType type,
                        KgArray **array);
void kg_write_npy(KgText *out, const KgArray *array);

// `[1, 2, 3]`, flat.
void kg_print_array(KgText *out, const KgArray *array);

#endif
