// Division of 8-, 16- and 32-bit integers: by variables, by constants and by a uniform value.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

INLINE void item(global const uint *in, global uint *out, uint n) {
    uint a = in[0], b = in[1] ? in[1] : 3;
    int c = a, d = c == (int)0x80000000 && b == -1u ? 1 : b;
    out[0] = a / b;
    out[1] = a % b;
    out[2] = c / d;
    out[3] = c % d;
    out[4] = a / 7 + c / -9 + c % 16;
    out[5] = a / n + 123456789 / n + (int)(n - 7777) % (int)(n / 3);
    out[6] = (short)((short)a / (short)(b | 1));
    out[7] = (uchar)a % (uchar)(b | 1);
}
EACH_ITEM(uint, 2, uint, 8)
