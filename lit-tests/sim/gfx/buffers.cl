// Raw buffer accesses at a ragged edge, where the range check does the work.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

VECTOR(uint, 4);
#ifdef gfx1250 // where a wide access may not cross the end
#define COUNT 100
#else
#define COUNT 101
#endif
SHAPE(1, 1, 64, 1, COUNT, COUNT, 2 * COUNT)

#ifdef __AMDGCN__
KERNEL(64, 1, uint, uint) {
    __amdgpu_buffer_rsrc_t from = __builtin_amdgcn_make_buffer_rsrc((void *)in, 0, 4 * n, RAW);
    __amdgpu_buffer_rsrc_t to = __builtin_amdgcn_make_buffer_rsrc(out, 0, 8 * n, RAW);
    uint4 x = __builtin_amdgcn_raw_buffer_load_b128(from, 16 * ITEM, 0, 0);
    x += __builtin_amdgcn_raw_buffer_load_b8(from, 7 * ITEM + 1, 0, 0);
    __builtin_amdgcn_raw_buffer_store_b128(x + 1, to, 16 * ITEM, 0, 0);
}
#else
void reference(global const uint *in, global uint *out, uint n) {
    for (uint i = 0; i < 2 * n; i++) {
        uint byte = 7 * (i / 4) + 1;
        out[i] = (i < n ? in[i] : 0) + (byte < 4 * n ? ((global const uchar *)in)[byte] : 0) + 1;
    }
}
#endif
