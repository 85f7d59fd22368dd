// Atomics on global memory and the LDS from many waves and workgroups, some of them loops of
// compare-and-exchange.
// RUN: %ground(gfx90a)
// RUN: %ground(gfx1250)
// RUN: %sweep gfx90a gfx942 gfx950 gfx1201 gfx1250
#include "kernel.h"

#define BINS 8
#define GROUPS 3
typedef struct {
    long low;
    ulong sum;
    double wide;
    float real, greatest;
    uint bits, count;
    int high, flips;
} Bin;
SHAPE(GROUPS, 1, 128, 1, 0, GROUPS * 128, (1 + GROUPS) * BINS * sizeof(Bin) / 4)

#ifdef __AMDGCN__
#define UPDATE(operation, field, value) __scoped_atomic_fetch_##operation(&bin->field, value, __ATOMIC_RELAXED, SCOPE)
#else
#define UPDATE(operation, field, value) bin->field = operation(bin->field, value)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define add(a, b) ((a) + (b))
#define sub(a, b) ((a) - (b))
#define or(a, b) ((a) | (b))
#define xor(a, b) ((a) ^ (b))
#endif
#define COUNT(bins, x)                                                                             \
    {                                                                                              \
        __auto_type bin = bins + x % BINS;                                                         \
        UPDATE(min, low, (long)(int)x * 9);                                                        \
        UPDATE(add, sum, (ulong)x << 8);                                                           \
        UPDATE(add, real, (float)(x % 99));                                                        \
        UPDATE(max, greatest, (float)x);                                                           \
        UPDATE(or, bits, 1u << x % 23);                                                            \
        UPDATE(sub, count, 1);                                                                     \
        UPDATE(max, high, (int)x);                                                                 \
        UPDATE(xor, flips, x);                                                                     \
    }

#ifdef __AMDGCN__
KERNEL(128, 1, uint, Bin) {
    local Bin own[BINS];
    uint x = in[GROUP * 128 + ITEM];
    if (ITEM < BINS)
        own[ITEM] = (Bin){0};
    sync_lds();
#define SCOPE __MEMORY_SCOPE_DEVICE
    [[clang::atomic(no_fine_grained_memory, no_remote_memory, ignore_denormal_mode)]] {
        COUNT(out, x)
        __auto_type bin = out;
        UPDATE(add, wide, (double)x);
    }
#define SCOPE __MEMORY_SCOPE_WRKGRP
    COUNT(own, x)
    sync_lds();
    if (ITEM < BINS)
        out[(1 + GROUP) * BINS + ITEM] = own[ITEM];
}
#else
void reference(global const uint *in, global Bin *out, uint n) {
    for (uint i = 0; i < GROUPS * 128; i++) {
        uint x = in[i];
        out->wide += x;
        COUNT(out, x)
        COUNT(out + (1 + i / 128) * BINS, x)
    }
}
#endif
