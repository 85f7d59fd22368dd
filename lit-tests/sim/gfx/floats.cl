// IEEE division, square roots and fma, with denormals, infinities and NaNs.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

VECTOR(float, 2);

INLINE void item(global const ulong *in, global ulong *out, uint n) {
    float2 p = AS(float2, in[0]), q = AS(float2, in[1]), r = p * q.yx - p.xx;
    double x = AS(double, in[2]), y = AS(double, in[3]);
    out[0] = bits32(p.x / q.x) | (ulong)bits32(p.y / q.y) << 32;
    out[1] = bits32(__builtin_sqrtf(p.x)) | (ulong)bits32(__builtin_fmaf(p.x, -p.y, q.x)) << 32;
    out[2] = bits32(r.x) | (ulong)bits32(r.y) << 32;
    out[3] = bits64(x / y);
    out[4] = bits64(__builtin_sqrt(__builtin_fabs(x)));
    out[5] = bits64(__builtin_fma(x, y, -x) * 0.5);
    out[6] = bits32(__builtin_fmaxf(p.x * 2, q.y * 2) + 0.0f) |
             (ulong)bits32(__builtin_ldexpf(p.y, (char)in[2])) << 32;
    out[7] = (p.x < q.x) | !(p.y >= q.y) << 1 | (x != y) << 2 | __builtin_isnormal(x) << 3 |
             !!__builtin_isinf(p.x) << 4 | __builtin_isunordered(p.y, q.x) << 5;
}
EACH_ITEM(ulong, 4, ulong, 8)
