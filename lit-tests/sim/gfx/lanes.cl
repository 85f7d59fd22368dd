// Traffic between lanes: ballots, lane reads, a permutation, and LLVM's DPP scan.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950
#include "kernel.h"

SHAPE(2, 1, 64, 1, 37, 128, 4 * 128)

#ifdef __AMDGCN__
#define DPP(x, control, rows) __builtin_amdgcn_update_dpp(0u, x, control, rows, 15, false)
KERNEL(64, 1, uint, uint) {
    uint i = GROUP * 64 + ITEM, x = in[i], sum = x;
    ulong odd = __builtin_amdgcn_ballot_w64(x & 1);
    sum += DPP(sum, 0x111, 15);
    sum += DPP(sum, 0x112, 15);
    sum += DPP(sum, 0x114, 15);
    sum += DPP(sum, 0x118, 15);
    sum += DPP(sum, 0x142, 10);
    sum += DPP(sum, 0x143, 12);
    out[4 * i] = sum;
    out[4 * i + 1] = __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0));
    out[4 * i + 2] = __builtin_amdgcn_ds_bpermute(x * 4, x) + DPP(x, 0x1b, 15);
    out[4 * i + 3] = __builtin_amdgcn_readlane(x, n) - __builtin_amdgcn_readfirstlane(x + 1);
}
#else
void reference(global const uint *in, global uint *out, uint n) {
    for (uint i = 0; i < 128; i++) {
        uint first = i & ~63;
        out[4 * i] = in[i] + (i > first ? out[4 * i - 4] : 0);
        out[4 * i + 1] = i > first ? out[4 * i - 3] + (in[i - 1] & 1) : 0;
        out[4 * i + 2] = in[first + in[i] % 64] + in[i ^ 3];
        out[4 * i + 3] = in[first + n] - in[first] - 1;
    }
}
#endif
