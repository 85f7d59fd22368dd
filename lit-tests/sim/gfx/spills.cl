// More live values than registers, scalar and vector, under a partial mask.
// RUN: %ground(gfx90a)
// RUN: grep -q 'Folded Spill' %t.s
// RUN: %sweep gfx90a gfx942 gfx950 gfx1201 gfx1250
#include "kernel.h"

#define LIVE 48
SHAPE(1, 1, 100, 1, 3, 101 * LIVE, 100 * LIVE)

INLINE void mix(global const uint *in, global uint *out, uint item, uint n) {
    uint values[LIVE];
    UNROLL for (uint i = 0; i < LIVE; i++)
        values[i] = in[(item + 1) * LIVE + i];
    for (uint round = values[0] % n; round < n; round++)
        UNROLL for (uint i = 0; i < LIVE; i++)
            values[i] = values[i] * in[i] + values[(i + 7) % LIVE];
    UNROLL for (uint i = 0; i < LIVE; i++)
        out[item * LIVE + i] = values[i];
}

#ifdef __AMDGCN__
__attribute__((amdgpu_num_vgpr(20), amdgpu_num_sgpr(32))) KERNEL(100, 1, uint, uint) {
    mix(in, out, ITEM, n);
}
#else
void reference(global const uint *in, global uint *out, uint n) {
    for (uint item = 0; item < 100; item++)
        mix(in, out, item, n);
}
#endif
