// Matrix products of mixed FP8, FP6 and FP4 with block scales, against a plain one.
// RUN: %ground(gfx950)
// RUN: %sweep gfx950 gfx1250
#include "kernel.h"
#include "narrow.h"

// The input has, for each of 32 rows of A and then of B, 128 codes and a word of four scales.
#define PITCH 129
SHAPE(1, 1, WAVE, 1, 0, 64 * PITCH, 4 * 1024)

// X(slot, M, K, the formats of A and B)
#ifdef gfx950
#define EACH_SHAPE(X) X(0, 16, 128, E4M3, E2M1) X(1, 16, 128, E3M2, E2M3) X(2, 32, 64, E2M1, E5M2) X(3, 32, 64, E2M1, E2M1)
#else
#define EACH_SHAPE(X) X(0, 16, 128, E4M3, E2M1) X(1, 16, 128, E3M2, E2M3) X(2, 16, 128, E2M1, E5M2)
#endif
// Exponents near the bias, so that sums are exact.
#define CODE(word, format) ((format) == E4M3 ? (word) & 0x8f | 0x30 : (format) == E5M2 ? (word) & 0x87 | 0x38 : (word) % (1 << WIDTH(format)))

#ifdef __AMDGCN__
#define WORDS (512 / WAVE)
typedef int __attribute__((ext_vector_type(WORDS))) Factor;

// The groups of lanes take turns along k: of 16 elements for 8 bits, and otherwise of 32.
INLINE Factor gather(global const uint *row, uint size, int format) {
    uint turn = WIDTH(format) == 8 ? 16 : 32;
    Factor factor = 0;
    UNROLL for (uint e = 0; e < 4 * WORDS; e++) {
        uint k = e / turn * turn * (WAVE / size) + ITEM / size * turn + e % turn, bit = e * WIDTH(format);
        ulong code = (ulong)CODE(row[k], format) << bit % 32;
        factor[bit / 32] |= code;
        if (bit % 32 + WIDTH(format) > 32)
            factor[bit / 32 + 1] |= code >> 32;
    }
    return factor;
}

#ifdef gfx950
#define PRODUCT(M, K, A, B)                                                                        \
    __builtin_amdgcn_mfma_scale_f32_##M##x##M##x##K##_f8f6f4(                                      \
        a, b, d, A, B, 1, row_a[128] >> 8 * group << 8, 2, row_b[128] >> 8 * group << 16)
#define ROW(r) (8 * (r / 4) + 4 * group + r % 4)
#else
#define PRODUCT(M, K, A, B)                                                                        \
    __builtin_amdgcn_wmma_scale_f32_16x16x128_f8f6f4(A, a, B, b, 0, d, 0, 0, group ? 0 : row_a[128], \
                                                     1, 0, group ? row_b[128] : 0, 0, 0)
#define ROW(r) (8 * group + r)
#endif
#define MULTIPLY(slot, M, K, A, B)                                                                 \
    {                                                                                              \
        uint column = ITEM % M, group = ITEM / M;                                                  \
        global const uint *row_a = in + column * PITCH, *row_b = row_a + 32 * PITCH;               \
        Factor a = gather(row_a, M, A), b = gather(row_b, M, B);                                   \
        float __attribute__((ext_vector_type(M * M / WAVE))) d = 0;                                \
        d = PRODUCT(M, K, A, B);                                                                   \
        UNROLL for (uint r = 0; r < M * M / WAVE; r++)                                             \
            out[slot * 1024 + ROW(r) * 32 + column] = d[r];                                        \
    }
KERNEL(WAVE, 1, uint, float) { EACH_SHAPE(MULTIPLY) }
#else
void prepare(global uint *in) {
    for (uint row = 0; row < 64; row++)
        in[row * PITCH + 128] = (in[row * PITCH + 128] & 0x03030303) + 0x7e7e7e7e;
}

INLINE double element(global const uint *row, uint k, int format) {
    return __builtin_ldexp(value_of(CODE(row[k], format), format), (uchar)(row[128] >> k / 32 * 8) - 127);
}

#define MULTIPLY(slot, M, K, A, B)                                                                 \
    for (uint i = 0; i < M * M; i++) {                                                             \
        double sum = 0;                                                                            \
        for (uint k = 0; k < K; k++)                                                               \
            sum += element(in + i / M * PITCH, k, A) * element(in + (32 + i % M) * PITCH, k, B);   \
        out[slot * 1024 + i / M * 32 + i % M] = sum;                                               \
    }
void reference(global const uint *in, global float *out, uint n) { EACH_SHAPE(MULTIPLY) }
#endif
