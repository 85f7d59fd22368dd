// One launch as a device sees it: a grid, a block of argument bytes, and buffers at addresses.
#ifndef KG_LAUNCH_DISPATCH_H
#define KG_LAUNCH_DISPATCH_H

#include "support/context.h"

typedef struct KgBuffer {
    const char *name; // without the sigil
    uint8_t *bytes;
    uint64_t size;    // in bytes
    uint64_t address; // above 4 GiB, far from every other buffer, and only as aligned as promised
} KgBuffer;

// One value in the argument block: 4 or 8 bytes, aligned to its size.
typedef struct KgSlot {
    const char *name;
    uint32_t offset, size;
    KgBuffer *buffer; // for a pointer; otherwise NULL
} KgSlot;

typedef struct KgDispatch {
    const char *kernel;    // without the sigil
    uint32_t kernel_index; // its place in the file, from 0
    uint32_t grid[3];      // in workgroups; a 0 runs nothing
    uint32_t workgroup[3];
    uint32_t wave;     // lanes a wave
    uint32_t lds_size; // in bytes, for targets whose assembly does not declare it
    uint8_t *block;
    uint32_t block_size;
    KG_VECTOR(KgSlot) slots;
    KG_VECTOR(KgBuffer *) buffers;
} KgDispatch;

// The `size` bytes at a device address, or NULL unless they all lie in one buffer.
static inline uint8_t *kg_dispatch_memory(const KgDispatch *dispatch, uint64_t address,
                                          uint64_t size) {
    for (uint32_t i = 0; i < dispatch->buffers.count; i++) {
        const KgBuffer *buffer = dispatch->buffers.items[i];
        uint64_t offset = address - buffer->address;
        if (offset < buffer->size && size <= buffer->size - offset)
            return buffer->bytes + offset;
    }
    return NULL;
}

#endif
