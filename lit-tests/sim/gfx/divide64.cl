// 64-bit division, multiplication, shifts and comparisons, on both units.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %ground(gfx1201)
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

INLINE void item(global const ulong *in, global ulong *out, uint n) {
    ulong a = in[0], b = in[1] >> (in[2] & 63) ?: 5, wide = n * 0x123456789abUL;
    long c = a, d = (long)in[1] >> (in[2] & 63);
    d = d == 0 || d == -1 ? -7 : d;
    out[0] = a / b;
    out[1] = a % b;
    out[2] = c / d;
    out[3] = c % d;
    out[4] = a / 1000000007 + c / -12345;
    out[5] = a * b - (a << (b & 63));
    out[6] = (c < d ? c : d) ^ (a > b ? a : b);
    out[7] = a + wide / (n + 77UL) + (long)-wide % (long)(n * 5UL);
}
EACH_ITEM(ulong, 3, ulong, 8)
