// Bit fields, counts, rotations, 24-bit products and saturation.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

VECTOR(uchar, 4);

INLINE uint mix(uint a, uint b, uint c) {
    return (a ? __builtin_clz(a) : 32) + (b ? __builtin_ctz(b) << 8 : 0) +
           (__builtin_popcountl((ulong)a << 32 | c) << 16) + ((int)(a << 7) >> 19) +
           (__builtin_bitreverse32(b) & ~c) + ((a >> 5 & 0x3ff) ^ (c < a ? c : a));
}

INLINE void item(global const uint *in, global uint *out, uint n) {
    uint a = in[0], b = in[1], c = in[2];
    int low = (int)a < -1000 ? -1000 : a;
    out[0] = mix(a, b, c);
    out[1] = mix(n, n * n, -n) + a;
    out[2] = __builtin_rotateleft32(a, b);
    out[3] = __builtin_bswap32(a) ^ AS(uint, ((uchar4)(AS(uchar4, b).zx, AS(uchar4, c).wy)));
    out[4] = (a & b) | (~a & c);
    out[5] = (a & 0xffffff) * (b >> 8) + c;
    out[6] = (long)((int)a >> 8) * ((int)b >> 8) >> 20;
    out[7] = __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat((int)b, (int)c);
    out[8] = low > 70000 ? 70000 : low;
    out[9] = ((a ^ b) + c << 3) + (a > b ? a - b : b - a);
    out[10] = ((long)(int)a * (int)b + c) >> 32;
    out[11] = a >> (b & 31) & (1u << (c & 31)) - 1;
}
EACH_ITEM(uint, 3, uint, 12)
