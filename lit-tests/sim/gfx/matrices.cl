// Each MFMA shape and type, twice over so that C counts, against a plain matrix product.
// RUN: %ground
// RUN: %oracle %t.s
#include "kernel.h"

VECTOR(char, 8);
VECTOR(short, 4);
VECTOR(half, 4);
VECTOR(int, 4);
VECTOR(int, 16);
VECTOR(float, 4);
VECTOR(float, 16);
VECTOR(double, 4);
SHAPE(1, 1, 64, 1, 0, 2 * 32 * 64, 9 * 1024)

// A and the transpose of B have 32 rows of 64. Slot s of the output has rows of 32.
#define EACH_SHAPE(X)                                                                              \
    X(0, f32_32x32x8f16, 32, 8, half4, AS_IS, float16, AS_IS)                                      \
    X(1, f32_16x16x16f16, 16, 16, half4, AS_IS, float4, AS_IS)                                     \
    X(2, f32_32x32x8bf16_1k, 32, 8, short4, AS_BF16, float16, AS_IS)                               \
    X(3, f32_16x16x16bf16_1k, 16, 16, short4, AS_BF16, float4, AS_IS)                              \
    X(4, i32_32x32x16_i8, 32, 16, char8, AS_IS, int16, AS_LONG)                                    \
    X(5, i32_16x16x32_i8, 16, 32, char8, AS_IS, int4, AS_LONG)                                     \
    X(6, f32_32x32x2f32, 32, 2, float4, AS_IS, float16, AS_FIRST)                                  \
    X(7, f32_16x16x4f32, 16, 4, float4, AS_IS, float4, AS_FIRST)                                   \
    X(8, f64_16x16x4f64, 16, 4, double4, AS_IS, double4, AS_FIRST)

#ifdef __AMDGCN__
#define AS_IS(v) (v)
#define AS_BF16(v) (AS(uint, (float)(v)) >> 16)
#define AS_LONG(v) AS(long, v)
#define AS_FIRST(v) (v).s0
#define MULTIPLY(slot, name, M, K, Factor, element, Sum, operand)                                  \
    {                                                                                              \
        Sum d = 0;                                                                                 \
        uint column = ITEM % M, group = ITEM / M, count = M * K / 64;                              \
        UNROLL for (uint k = 0; k < 2 * K; k += K) {                                               \
            Factor a, b;                                                                           \
            UNROLL for (uint e = 0; e < count; e++) {                                              \
                a[e] = element(in[column * 64 + k + group * count + e]);                           \
                b[e] = element(in[(32 + column) * 64 + k + group * count + e]);                    \
            }                                                                                      \
            d = __builtin_amdgcn_mfma_##name(operand(a), operand(b), d, 0, 0, 0);                  \
        }                                                                                          \
        UNROLL for (uint r = 0; r < M * M / 64; r++) {                                             \
            uint row = slot == 8 ? 4 * r + group : 8 * (r / 4) + 4 * group + r % 4;                \
            out[slot * 1024 + row * 32 + column] = d[r];                                           \
        }                                                                                          \
    }
KERNEL(64, 1, int, int) { EACH_SHAPE(MULTIPLY) }
#else
void prepare(global int *in) {
    for (uint i = 0; i < 2 * 32 * 64; i++)
        in[i] = (char)in[i];
}

#define MULTIPLY(slot, name, M, K, Factor, element, Sum, operand)                                  \
    for (uint i = 0; i < M * M; i++)                                                               \
        for (uint k = 0; k < 2 * K; k++)                                                           \
            out[slot * 1024 + i / M * 32 + i % M] += in[i / M * 64 + k] * in[(32 + i % M) * 64 + k];
void reference(global const int *in, global int *out, uint n) { EACH_SHAPE(MULTIPLY) }
#endif
