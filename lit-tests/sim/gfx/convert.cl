// Conversions between the floating-point types and the integers, and rounding.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %ground(gfx1250)
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

INLINE void item(global const ulong *in, global ulong *out, uint n) {
    ulong a = in[0];
    float x = AS(float, (uint)in[1]);
    double y = AS(double, in[2]), z = (long)a * 0x1p-40;
    out[0] = bits32((float)a) | (ulong)bits32((float)(long)a) << 32;
    out[1] = bits32((float)(uint)a) | (ulong)bits32((float)(int)a + (uchar)(a >> 16)) << 32;
    out[2] = bits64((double)a + (int)a - (double)(uint)(a >> 7));
    out[3] = x > -2e9f && x < 2e9f ? (int)x : x >= 0 && x < 4e9f ? (uint)x : 7;
    out[4] = __builtin_fabsf(x) < 9e18f ? (long)x : 1;
    out[5] = (long)z + (int)z + (y >= 0 && y < 1e19 ? (ulong)y : 2);
    out[6] = bits16((half)x) | bits16((half)(short)a) << 16 | (ulong)bits32((float)y) << 32;
    out[7] = bits64((double)x + (float)AS(half, (ushort)a));
    out[8] = bits32(__builtin_floorf(x)) | (ulong)bits32(__builtin_rintf((float)z)) << 32;
    out[9] = bits64(__builtin_ceil(z) + __builtin_trunc(z * 3) + __builtin_rint(y));
}
EACH_ITEM(ulong, 3, ulong, 10)
