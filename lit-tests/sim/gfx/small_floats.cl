// Conversions from every code of FP8, FP6 and FP4, and to them: to nearest and stochastic.
// RUN: %ground(gfx942)
// RUN: %ground(gfx950)
// RUN: %sweep gfx942 gfx950 gfx1201 gfx1250
#include "kernel.h"
#include "narrow.h"

#define COUNT 1024
#define OUTS 12
#define NORMAL(bits) AS(float, (bits) & 0x87ffffff | 0x40000000) // in f16, or too large
SHAPE(COUNT / 64, 1, 64, 1, 0, 3 * COUNT, OUTS * COUNT)

#ifdef __AMDGCN__
VECTOR(float, 2); VECTOR(float, 8); VECTOR(float, 16); VECTOR(float, 32);
VECTOR(uint, 3); VECTOR(uint, 6); VECTOR(half, 2);
#define DO(name, ...) __builtin_amdgcn_##name(__VA_ARGS__)
KERNEL(64, 1, uint, uint) {
    uint i = GROUP * 64 + ITEM, random = in[3 * i + 2], code = i % 256;
    float x = AS(float, in[3 * i]), y = AS(float, in[3 * i + 1]);
    out += OUTS * i;
    out[0] = bits32(DO(cvt_f32_fp8, code << 16, 2));
    out[1] = bits32(DO(cvt_pk_f32_bf8, code << 24, true)[1]);
    out[2] = DO(cvt_pk_bf8_f32, x, y, DO(cvt_pk_fp8_f32, x, y, 0, false), true);
    out[3] = DO(cvt_sr_bf8_f32, x, random, DO(cvt_sr_fp8_f32, x, random, 0x11223344, 1), 2);
#if defined(gfx950) || defined(gfx1250)
    out[4] = DO(prng_b32, random);
#endif
#ifdef gfx950
    out[5] = bits32(DO(cvt_scalef32_pk_f32_fp4, code << 8, 4.0f, 1)[1]);
    out[6] = DO(cvt_scalef32_pk_fp4_f32, 0x11223344, x, y, 4.0f, 3);
    uint6 six = {0, 0, 0, code << 30, code >> 2 & 15, 0};
    out[7] = bits32(DO(cvt_scalef32_pk32_f32_fp6, six, 4.0f)[21]);
    out[8] = bits32(DO(cvt_scalef32_pk32_f32_bf6, six, 4.0f)[21]);
    out[9] = DO(cvt_scalef32_2xpk16_fp6_f32, (float16)x, (float16)y, 4.0f)[3] & 0xfff;
    out[10] = DO(cvt_scalef32_2xpk16_bf6_f32, (float16)x, (float16)y, 4.0f)[3] & 0xfff;
    out[11] = bits16(DO(cvt_sr_f16_f32, (half2)0, NORMAL(in[3 * i]), random, true)[1]);
#elif defined(gfx1250)
    out[5] = bits32(DO(cvt_scale_pk8_f32_fp4, code << 8, 0x81818181, 0)[3]);
    out[6] = DO(cvt_scalef32_pk8_fp4_f32, (float8)(0, 0, 0, 0, 0, 0, x, y), 4.0f) | 0x223344;
    uint3 six = {code << 30, code >> 2 & 15, 0};
    out[7] = bits32(DO(cvt_scale_pk16_f32_fp6, six, 0x81818181, 0)[5]);
    out[8] = bits32(DO(cvt_scale_pk16_f32_bf6, six, 0x81818181, 0)[5]);
    float16 pair = 0;
    pair.s01 = (float2)(x, y);
    out[9] = DO(cvt_scalef32_pk16_fp6_f32, pair, 4.0f)[0];
    out[10] = DO(cvt_scalef32_pk16_bf6_f32, pair, 4.0f)[0];
#endif
}
#else
// Half of the floats are moved into the formats' range, and some of those onto ties.
void prepare(global uint *in) {
    for (uint i = 0; i < 3 * COUNT; i++)
        if (i % 3 < 2 && i % 2)
            in[i] = in[i] & (i % 5 ? 0x807fffff : 0x80780000) | (108 + i % 37) << 23;
}

INLINE uint pair_of(float x, float y, int format) {
    return nearest_code(x, format) | nearest_code(y, format) << WIDTH(format);
}

// For a normal result: the 13 dropped bits plus the top 13 random ones.
INLINE uint stochastic_half(float x, uint random) {
    return bits16(AS(float, AS(uint, x) + (random >> 19) & ~0x1fff));
}

void reference(global const uint *in, global uint *out, uint n) {
    for (uint i = 0; i < COUNT; i++, out += OUTS) {
        uint random = in[3 * i + 2], code = i % 256;
        float x = AS(float, in[3 * i]), y = AS(float, in[3 * i + 1]);
        double threshold = 1 - random / 0x1p32;
        out[0] = bits32(value_of(code, E4M3));
        out[1] = bits32(value_of(code, E5M2));
        out[2] = pair_of(x, y, E4M3) | pair_of(x, y, E5M2) << 16;
        out[3] = 0x11000044 | code_of(x, E4M3, threshold) << 8 | code_of(x, E5M2, threshold) << 16;
#if defined(gfx950) || defined(gfx1250)
        out[4] = 2 * random ^ random / 0x80000000 * 197;
        out[5] = bits32(4 * value_of(code >> 4, E2M1));
        out[6] = pair_of(x / 4, y / 4, E2M1) << 24 | 0x223344;
        out[7] = bits32(4 * value_of(code % 64, E2M3));
        out[8] = bits32(4 * value_of(code % 64, E3M2));
        out[9] = pair_of(x / 4, y / 4, E2M3);
        out[10] = pair_of(x / 4, y / 4, E3M2);
#endif
#ifdef gfx950
        out[11] = stochastic_half(NORMAL(in[3 * i]), random);
#endif
    }
}
#endif
