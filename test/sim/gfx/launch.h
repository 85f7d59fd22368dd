// The launch that all the gfx simulator's tests share: `test(in, out, n)`.
#ifndef KG_TEST_SIM_GFX_LAUNCH_H
#define KG_TEST_SIM_GFX_LAUNCH_H

#include <string.h>

#include "sim/simulator.h"

typedef struct Shape {
    uint32_t grid[2], workgroup[2], n, in_words, out_words;
} Shape;

static inline uint32_t wave_size(const char *chip) {
    return strncmp(chip, "gfx9", 4) ? 32 : 64;
}

static inline void add_buffer(KgArena *arena, KgDispatch *dispatch, const char *name,
                              uint32_t words) {
    uint32_t index = dispatch->buffers.count;
    KgBuffer *buffer = KG_NEW(arena, KgBuffer);
    // Just below a multiple of 4 GiB, so that an address without its carry is wrong.
    *buffer = (KgBuffer){name, kg_allocate(arena, words, 4), 4 * (uint64_t)words,
                         ((uint64_t)(index + 1) << 40) - 64};
    KG_PUSH(arena, &dispatch->buffers, buffer);
    KG_PUSH(arena, &dispatch->slots, (KgSlot){name, 8 * index, 8, buffer});
    memcpy(dispatch->block + 8 * index, &buffer->address, 8);
}

static inline KgDispatch create_dispatch(KgArena *arena, const char *chip, Shape shape) {
    KgDispatch dispatch = {.kernel = "test",
                           .grid = {shape.grid[0], shape.grid[1], 1},
                           .workgroup = {shape.workgroup[0], shape.workgroup[1], 1},
                           .wave = wave_size(chip),
                           .block = kg_allocate(arena, 20, 1),
                           .block_size = 20};
    add_buffer(arena, &dispatch, "in", shape.in_words);
    add_buffer(arena, &dispatch, "out", shape.out_words);
    KG_PUSH(arena, &dispatch.slots, (KgSlot){"n", 16, 4, NULL});
    memcpy(dispatch.block + 16, &shape.n, 4);
    return dispatch;
}

static inline uint32_t *words_of(const KgDispatch *dispatch, unsigned buffer) {
    return (uint32_t *)(void *)dispatch->buffers.items[buffer]->bytes;
}

#endif
