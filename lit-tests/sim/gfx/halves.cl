// f16: plain, packed and mixed with f32.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

VECTOR(half, 2);

INLINE uint pair(half2 x) { return bits16(x.x) | bits16(x.y) << 16; }

INLINE void item(global const uint *in, global uint *out, uint n) {
    half2 a = AS(half2, in[0]), b = AS(half2, in[1]);
    half2 product = a * b.yx;
    half sum = a.x + b.y;
    out[0] = pair(product);
    out[1] = pair(a - (half)2);
    out[2] = bits16(sum) | bits16(a.y / b.x) << 16;
    out[3] = bits32(__builtin_fmaf(a.y, b.x, AS(float, in[2])));
    out[4] = bits16(__builtin_fmaf(a.x, -(float)b.y, 1.0f));
    out[5] = pair(a.x < b.y ? a : -b);
}
EACH_ITEM(uint, 3, uint, 6)
