// 8- and 16-bit integers: SDWA, packed arithmetic, and narrow loads and stores.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

VECTOR(char, 4);
VECTOR(uchar, 4);
VECTOR(short, 2);
VECTOR(ushort, 2);

INLINE void item(global const uint *in, global uint *out, uint n) {
    uint a = in[0], b = in[1];
    ushort2 x = AS(ushort2, a), y = AS(ushort2, b);
    short2 s = AS(short2, a), t = AS(short2, b);
    out[0] = AS(uint, x * y.yx + (ushort)3);
    out[1] = AS(uint, __builtin_elementwise_max(s, t) >> (t & (short)15));
    out[2] = AS(uint, __builtin_elementwise_sub_sat(x, y) << (ushort)2);
    out[3] = AS(uint, AS(uchar4, a) * AS(uchar4, b).wzyx - AS(uchar4, b));
    out[4] = AS(uint, AS(char4, a) < AS(char4, b) ? AS(char4, a) >> (char)1 : AS(char4, b));
    out[5] = s.x * t.y + AS(char4, a).z + __builtin_elementwise_add_sat(s.y, t.x);
    out[6] = ((global const char *)in)[b & 7] + ((global const ushort *)in)[a & 3];
    ((global uchar *)(out + 7))[a & 1] = b >> 16;
    ((global short *)(out + 7))[1] = s.x < t.y ? x.y : y.x;
}
EACH_ITEM(uint, 2, uint, 8)
