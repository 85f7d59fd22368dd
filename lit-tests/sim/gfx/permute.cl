// Swizzles, permutations and row swaps, in waves of either size.
// RUN: %ground(gfx950)
// RUN: %ground(gfx1250)
// RUN: %sweep gfx90a gfx942 gfx950 gfx1201 gfx1250
#include "kernel.h"

#define OUTS 12
SHAPE(1, 1, 64, 1, 0, 64, OUTS * 64)

#ifdef __AMDGCN__
VECTOR(uint, 2);
#define DO(name, ...) __builtin_amdgcn_##name(__VA_ARGS__)
KERNEL(64, 1, uint, uint) {
    uint i = ITEM, x = in[i];
    out += OUTS * i;
    out[0] = DO(ds_swizzle, x, 0x401f) + 3 * DO(ds_swizzle, x, 0x801b) + 5 * DO(ds_swizzle, x, 0x78) + 7 * DO(ds_swizzle, x, 0x0c9b);
    out[1] = DO(ds_bpermute, 4 * x, x);
    out[2] = DO(ds_permute, 4 * (i + 5), x);
    out[3] = x + DO(update_dpp, 0u, x, 0x155, 15, 15, true);
#ifdef GFX12
    out[4] = x + DO(update_dpp, 0u, x, 0x166, 15, 15, true);
    out[5] = DO(mov_dpp8, x, 001234567);
    out[6] = DO(permlane16, 0, x, 0x89abcdef, 0x01234567, false, false);
    out[7] = DO(permlanex16_var, 0, x, x, false, false);
#endif
#if defined(gfx950) || defined(gfx1250)
    uint2 rows = DO(permlane16_swap, x, ~x, false, false);
    out[8] = rows.x, out[9] = rows.y;
#endif
#ifdef gfx950
    uint2 halves = DO(permlane32_swap, x, ~x, false, false);
    out[10] = halves.x, out[11] = halves.y;
#endif
}
#else
void reference(global const uint *in, global uint *out, uint n) {
    for (uint i = 0; i < 64; i++, out += OUTS) {
        uint x = in[i], first = i & -WAVE;
        out[0] = in[i ^ 16] + 3 * in[i ^ 3] + 5 * in[i & ~7 | 3] + 7 * in[(i | 4) ^ 3];
        out[1] = in[first + x % WAVE];
        out[2] = in[first + (i - 5) % WAVE];
        out[3] = x + in[i & ~15 | 5];
#ifdef GFX12
        out[4] = x + in[i ^ 6];
        out[5] = in[i ^ 7];
        out[6] = in[i ^ 15];
        out[7] = in[(i ^ 16) & ~15 | x & 15];
#endif
#if defined(gfx950) || defined(gfx1250)
        out[8] = i & 16 ? ~in[i - 16] : x;
        out[9] = i & 16 ? ~x : in[i + 16];
#endif
#ifdef gfx950
        out[10] = i & 32 ? ~in[i - 32] : x;
        out[11] = i & 32 ? ~x : in[i + 32];
#endif
    }
}
#endif
