// Each MFMA and WMMA shape and type, twice over so that C counts, against a plain matrix product.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %ground(gfx1201)
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"
#include "narrow.h"

#define DEPTH 256 // A and the transpose of B have 32 rows. Slot s of the output has rows of 32.
SHAPE(1, 1, WAVE, 1, 0, 2 * 32 * DEPTH, 12 * 1024)

// X(slot, M, K, the types of an element of A and of B, that of a sum, the product)
#define MFMA(name, Operand) __builtin_amdgcn_mfma_##name(AS(Operand, a), AS(Operand, b), d, 0, 0, 0)
#define FIRST(name) __builtin_amdgcn_mfma_##name(a.s0, b.s0, d, 0, 0, 0)
#define GFX9_SHAPES(X)                                                                             \
    X(0, 32, 8, F16, F16, float, MFMA(f32_32x32x8f16, half4))                                      \
    X(1, 16, 16, F16, F16, float, MFMA(f32_16x16x16f16, half4))                                    \
    X(2, 32, 8, BF16, BF16, float, MFMA(f32_32x32x8bf16_1k, short4))                               \
    X(3, 16, 16, BF16, BF16, float, MFMA(f32_16x16x16bf16_1k, short4))                             \
    X(4, 32, 2, F32, F32, float, FIRST(f32_32x32x2f32))                                            \
    X(5, 16, 4, F32, F32, float, FIRST(f32_16x16x4f32))                                            \
    X(6, 16, 4, F64, F64, double, FIRST(f64_16x16x4f64))
#if defined(gfx90a)
#define EACH_SHAPE(X)                                                                              \
    GFX9_SHAPES(X)                                                                                 \
    X(7, 32, 8, I8, I8, int, MFMA(i32_32x32x8i8, int))                                             \
    X(8, 16, 16, I8, I8, int, MFMA(i32_16x16x16i8, int))                                           \
    X(9, 32, 4, BF16, BF16, float, MFMA(f32_32x32x4bf16, short2))                                  \
    X(10, 16, 8, BF16, BF16, float, MFMA(f32_16x16x8bf16, short2))
#elif defined(gfx942)
#define EACH_SHAPE(X)                                                                              \
    GFX9_SHAPES(X)                                                                                 \
    X(7, 32, 16, I8, I8, int, MFMA(i32_32x32x16_i8, long))                                         \
    X(8, 16, 32, I8, I8, int, MFMA(i32_16x16x32_i8, long))                                         \
    X(9, 32, 16, FP8, BF8, float, MFMA(f32_32x32x16_fp8_bf8, long))                                \
    X(10, 16, 32, BF8, FP8, float, MFMA(f32_16x16x32_bf8_fp8, long))
#elif defined(gfx950)
#define EACH_SHAPE(X)                                                                              \
    X(0, 32, 16, F16, F16, float, MFMA(f32_32x32x16_f16, half8))                                   \
    X(1, 16, 32, BF16, BF16, float, MFMA(f32_16x16x32_bf16, __bf168))                              \
    X(2, 32, 32, I8, I8, int, MFMA(i32_32x32x32_i8, int4))                                         \
    X(3, 16, 64, I8, I8, int, MFMA(i32_16x16x64_i8, int4))                                         \
    X(4, 32, 16, FP8, BF8, float, MFMA(f32_32x32x16_fp8_bf8, long))                                \
    X(6, 16, 4, F64, F64, double, FIRST(f64_16x16x4f64))
#elif defined(gfx1201)
#define WMMA(name, Operand) __builtin_amdgcn_wmma_##name##_w32_gfx12(AS(Operand, a), AS(Operand, b), d)
#define EACH_SHAPE(X)                                                                              \
    X(0, 16, 16, F16, F16, float, WMMA(f32_16x16x16_f16, half8))                                   \
    X(1, 16, 16, BF16, BF16, float, WMMA(f32_16x16x16_bf16, short8))                               \
    X(2, 16, 16, F16, F16, half, WMMA(f16_16x16x16_f16, half8))                                    \
    X(3, 16, 16, FP8, BF8, float, WMMA(f32_16x16x16_fp8_bf8, int2))                                \
    X(4, 16, 16, I8, I8, int,                                                                      \
      __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(1, AS(int2, a), 1, AS(int2, b), d, 0))
#else
#define WMMA(name, Operand) __builtin_amdgcn_wmma_##name(0, AS(Operand, a), 0, AS(Operand, b), 0, d, 0, 0)
#define BYTES(name, Operand) __builtin_amdgcn_wmma_##name(AS(Operand, a), AS(Operand, b), 0, d, 0, 0)
#define EACH_SHAPE(X)                                                                              \
    X(0, 16, 32, F16, F16, float, WMMA(f32_16x16x32_f16, half16))                                  \
    X(1, 16, 32, BF16, BF16, float, WMMA(f32_16x16x32_bf16, __bf1616))                             \
    X(2, 16, 4, F32, F32, float, WMMA(f32_16x16x4_f32, float2))                                    \
    X(3, 16, 64, FP8, BF8, float, BYTES(f32_16x16x64_fp8_bf8, int8))                               \
    X(4, 16, 128, BF8, FP8, float, BYTES(f32_16x16x128_bf8_fp8, int16))
#endif

#ifdef __AMDGCN__
VECTOR(short, 2); VECTOR(short, 4); VECTOR(short, 8); VECTOR(__bf16, 8); VECTOR(__bf16, 16);
VECTOR(half, 4); VECTOR(half, 8); VECTOR(half, 16); VECTOR(float, 2);
VECTOR(int, 2); VECTOR(int, 4); VECTOR(int, 8); VECTOR(int, 16);
typedef half F16;
typedef ushort BF16;
typedef float F32;
typedef double F64;
typedef char I8, FP8, BF8;
#define OF_F16(v) (v)
#define OF_BF16(v) (AS(uint, (float)(v)) >> 16)
#define OF_F32(v) (v)
#define OF_F64(v) (v)
#define OF_I8(v) (v)
#define OF_FP8(v) ((v) >> 8)
#define OF_BF8(v) ((v) >> 16)
#define ELEMENT(type, index) OF_##type(sizeof(type) == 1 ? in[index] : (char)in[index])
#define ROW(slot, r, group) (WAVE == 32 ? 8 * group + r : slot == 6 ? 4 * r + group : 8 * (r / 4) + 4 * group + r % 4)
#define MULTIPLY(slot, M, K, A, B, Sum, product)                                                   \
    {                                                                                              \
        enum { COUNT = M * K / WAVE };                                                             \
        Sum __attribute__((ext_vector_type(M * M / WAVE))) d = 0;                                  \
        uint column = ITEM % M, group = ITEM / M;                                                  \
        UNROLL for (uint k = 0; k < 2 * K; k += K) {                                               \
            A __attribute__((ext_vector_type(COUNT < 2 ? 2 : COUNT))) a, b;                        \
            UNROLL for (uint e = 0; e < COUNT; e++) {                                              \
                a[e] = ELEMENT(A, column * DEPTH + k + group * COUNT + e);                         \
                b[e] = ELEMENT(B, (32 + column) * DEPTH + k + group * COUNT + e);                  \
            }                                                                                      \
            d = product;                                                                           \
        }                                                                                          \
        UNROLL for (uint r = 0; r < M * M / WAVE; r++)                                             \
            out[slot * 1024 + ROW(slot, r, group) * 32 + column] = d[r];                           \
    }
KERNEL(WAVE, 1, int, int) { EACH_SHAPE(MULTIPLY) }
#else
// A word has a small integer in its low byte, and then its codes in FP8 and BF8.
void prepare(global int *in) {
    uint words[15];
    for (int value = -7; value <= 7; value++)
        words[value + 7] = (uchar)value | nearest_code(value, E4M3) << 8 | nearest_code(value, E5M2) << 16;
    for (uint i = 0; i < 2 * 32 * DEPTH; i++)
        in[i] = words[(uint)in[i] % 15];
}

#define MULTIPLY(slot, M, K, A, B, Sum, product)                                                   \
    for (uint i = 0; i < M * M; i++)                                                               \
        for (uint k = 0; k < 2 * K; k++)                                                           \
            out[slot * 1024 + i / M * 32 + i % M] +=                                               \
                (char)in[i / M * DEPTH + k] * (char)in[(32 + i % M) * DEPTH + k];
void reference(global const int *in, global int *out, uint n) { EACH_SHAPE(MULTIPLY) }
#endif
