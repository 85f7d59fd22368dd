// Nested loops that lanes leave at different times, and a switch.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

INLINE void item(global const uint *in, global uint *out, uint n) {
    uint steps = 0, state = in[1];
    for (ulong x = in[0] % 1000 + 1; x != 1; steps++) {
        x = x & 1 ? 3 * x + 1 : x / 2;
        if (x == 88)
            break;
        for (uint i = x & 3; i < 3 && state % 11; i++)
            state = state * 1664525 + i;
    }
    switch (steps % 5) {
    case 0:
        out[1] = state;
        break;
    case 1:
        return;
    case 3:
        state ^= in[steps & 1];
    default:
        out[1] = state + n;
    }
    out[0] = steps;
}
EACH_ITEM(uint, 2, uint, 2)
