// A prefix sum of 64-bit values in LDS, with barriers in a loop.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %ground(gfx1250)
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

SHAPE(3, 1, 256, 1, 256, 3 * 512, 3 * 512)

#ifdef __AMDGCN__
KERNEL(256, 1, ulong, ulong) {
    local ulong sums[256];
    sums[ITEM] = in[GROUP * n + ITEM];
    for (uint distance = 1; distance < n; distance *= 2) {
        sync_lds();
        ulong sum = sums[ITEM] + (ITEM >= distance ? sums[ITEM - distance] : 0);
        sync_lds();
        sums[ITEM] = sum;
    }
    out[GROUP * n + ITEM] = sums[ITEM];
}
#else
void reference(global const ulong *in, global ulong *out, uint n) {
    for (uint i = 0; i < 3 * n; i++)
        out[i] = in[i] + (i % n ? out[i - 1] : 0);
}
#endif
