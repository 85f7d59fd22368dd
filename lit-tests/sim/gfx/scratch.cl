// A private array that is indexed at run time, so that it lives in scratch memory.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

INLINE void item(global const uint *in, global uint *out, uint n) {
    uint counts[100] = {0};
    for (uint i = 0; i < n / 100; i++)
        counts[(in[0] >> i) % 100] += in[1] + i;
    out[0] = counts[in[0] % 100] + counts[in[1] % 100];
}
EACH_ITEM(uint, 2, uint, 1)
