// Loads straight to the LDS, by each means that the chip has, and transposed reads of them.
// RUN: %ground(gfx950)
// RUN: %ground(gfx1250)
// RUN: %sweep gfx90a gfx942 gfx950 gfx1250
#include "kernel.h"

#define OUTS 12
#define PITCH 24 // of the tensor, in words
SHAPE(1, 1, 128, 1, 0, 1024, OUTS * 128)

#ifdef __AMDGCN__
VECTOR(int, 2); VECTOR(int, 4); VECTOR(int, 8); VECTOR(short, 4); VECTOR(short, 8);
#define DO(name, ...) __builtin_amdgcn_##name(__VA_ARGS__)
KERNEL(128, 1, uint, uint) {
    local int4 wide[128];
    local uint words[128], tile[16 * 10];
    uint i = ITEM, first = DO(readfirstlane, i);
#ifdef gfx1250
    DO(global_load_async_to_lds_b32, (global int *)in + 3 * i, (local int *)words + i, 0, 0);
    DO(global_load_async_to_lds_b128, (global int4 *)in + i, wide + i - 1, 16, 0);
    // 16 rows of 8 words, each followed by 2 of padding, from a tensor of 13 rows of 7.
    int4 place = {1, (uint)tile, (ulong)in, (ulong)in >> 32 | 2 << 30};
    int8 shape = {2 << 16 | 1 << 20 | 2 << 22 | 1 << 25, 7 << 16, 13 << 16, 8 << 16, 16, PITCH, 0, 0};
    if (first == 0)
        DO(tensor_load_to_lds_d2, place, shape, 0);
    DO(s_wait_asynccnt, 0);
    DO(s_wait_tensorcnt, 0);
#else
    DO(global_load_lds, (global void *)(in + 3 * i), words + first, 4, 0, 0);
    __amdgpu_buffer_rsrc_t from = DO(make_buffer_rsrc, (void *)in, 0, 200, RAW);
    DO(raw_ptr_buffer_load_lds, from, tile + first, 2, 2 * i, 0, 8, 0);
#ifdef gfx950
    DO(global_load_lds, (global void *)(in + 4 * i + 4), wide + first, 16, 0, 0);
#endif
    DO(s_waitcnt, 0);
#endif
    sync_lds();
    out += OUTS * i;
    out[0] = words[127 - i];
#ifdef gfx1250
    out[1] = tile[i / 8 * 10 + i % 8];
    *(global short8 *)(out + 4) = DO(ds_load_tr16_b128_v8i16, (local short8 *)wide + i);
#else
    out[1] = tile[129 - i];
#endif
#ifdef gfx950
    *(global short4 *)(out + 4) = DO(ds_read_tr16_b64_v4i16, (local short4 *)wide + i);
    *(global int2 *)(out + 6) = DO(ds_read_tr8_b64_v2i32, (local int2 *)wide + i);
    *(global int2 *)(out + 8) = DO(ds_read_tr4_b64_v2i32, (local int2 *)wide + i);
#endif
}
#else
// What `lanes` neighbours read is a matrix with as many columns, and each gets one.
INLINE void transpose(global const uint *in, global uint *out, uint lane, uint lanes, uint bits, uint rows) {
    for (uint row = 0; row < rows; row++) {
        uint from = ((lane - lane % lanes) * rows + row * lanes + lane % lanes) * bits;
        out[row * bits / 32] |= (in[4 + from / 32] >> from % 32) % (1 << bits) << row * bits % 32;
    }
}

void reference(global const uint *in, global uint *out, uint n) {
    for (uint i = 0; i < 128; i++, out += OUTS) {
        out[0] = in[3 * (127 - i)];
#ifdef gfx1250
        out[1] = i / 8 < 13 && i % 8 < 7 ? in[i / 8 * PITCH + i % 8] : 0;
        transpose(in, out + 4, i, 8, 16, 8);
#else
        out[1] = 131 - i < 100 ? ((global const ushort *)in)[131 - i] : 0;
#endif
#ifdef gfx950
        transpose(in, out + 4, i, 16, 16, 4);
        transpose(in, out + 6, i, 16, 8, 8);
        transpose(in, out + 8, i, 16, 4, 16);
#endif
    }
}
#endif
