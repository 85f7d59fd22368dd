// Kernels for Intel's compiler. cases.py holds their inputs and right answers.
// SG is the fewest lanes that a thread of the chip has.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define UNROLL __attribute__((opencl_unroll_hint))
#define SIMD(width) __attribute__((intel_reqd_sub_group_size(width)))

SIMD(16) kernel void add(global const float *a, global const float *b, global float *out, uint n) {
    uint i = get_global_id(0);
    if (i < n)
        out[i] = a[i] + b[i];
}

kernel void divide32(global const int *a, global const int *b, global int *out) {
    uint i = get_global_id(0);
    vstore4((int4)(a[i] / b[i], a[i] % b[i], (uint)b[i] / (uint)a[i], mul_hi(a[i], b[i])), i, out);
}

SIMD(16) kernel void divide64(global const long *a, global const long *b, global long *out) {
    uint i = get_global_id(0);
    out[4 * i] = a[i] / b[i];
    out[4 * i + 1] = (ulong)a[i] % (ulong)b[i];
    out[4 * i + 2] = a[i] * b[i];
    out[4 * i + 3] = (a[i] >> (b[i] & 63)) + (a[i] << 5);
}

kernel void bits(global const uint *a, global const uint *b, global uint *out) {
    uint i = get_global_id(0), x = a[i], y = b[i];
    out += 8 * i;
    out[0] = clz(x);
    out[1] = popcount(x);
    out[2] = rotate(x, y);
    out[3] = bitselect(x, y, x + y);
    out[4] = add_sat(x, y);
    out[5] = rhadd(x, y);
    out[6] = abs_diff((int)x, (int)y);
    out[7] = sub_sat((int)x, (int)y);
}

SIMD(SG) kernel void convert(global const float *a, global int *out) {
    uint i = get_global_id(0);
    float x = a[i];
    out += 8 * i;
    out[0] = convert_int_sat(x);
    out[1] = convert_int_sat_rte(x);
    out[2] = convert_uchar_sat(x);
    out[3] = as_ushort((half)x);
    out[4] = as_int(floor(x));
    out[5] = as_int(ceil(x));
    out[6] = as_int(convert_float_rtz(as_int(x)));
    out[7] = as_int((float)as_uint(x));
}

SIMD(16) kernel void rounded(global const float *a, global const float *b, global float *out) {
    uint i = get_global_id(0);
    vstore4((float4)(a[i] / b[i], sqrt(fabs(a[i])), fma(a[i], b[i], 1.0f), fmin(a[i], b[i])), i, out);
}

SIMD(16) kernel void library(global const float *a, global float *out) {
    uint i = get_global_id(0);
    vstore4((float4)(exp(a[i]), log(fabs(a[i])), sin(a[i]), rsqrt(fabs(a[i]))), i, out);
}

SIMD(32) kernel void halves(global const half *a, global const half *b, global half *out) {
    uint i = get_global_id(0);
    out[i] = a[i] < b[i] ? fma(a[i], b[i], a[i]) : a[i] - b[i];
}

kernel void narrow(global const char *a, global const short *b, global uchar *out) {
    uint i = get_global_id(0);
    out[i] = max((short)(a[i] * b[i]), (short)(b[i] >> 3)) ^ add_sat(a[i], (char)100);
}

SIMD(32) kernel void collatz(global const uint *a, global uint *out) {
    uint i = get_global_id(0), steps = 0;
    for (uint n = a[i]; n > 1; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    out[i] = steps;
}

SIMD(16) kernel void nested(global const uint *a, global uint *out) {
    uint i = get_global_id(0), sum = 0;
    for (uint j = 0; j < a[i] % 11; j++) {
        if (a[j] % 3 == i % 3)
            continue;
        for (uint k = j; k < 9; k++) {
            if (a[k] % 7 == i % 7)
                break;
            sum += a[k] ^ j;
        }
        if (sum % 13 == 5)
            return;
    }
    out[i] = sum;
}

SIMD(16) kernel void reduce(global const int *a, global int *out) {
    local int partial[64];
    uint i = get_local_id(0);
    partial[i] = a[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step)
            partial[i] += partial[i + step];
    }
    if (i == 0)
        out[get_group_id(0)] = partial[0];
}

kernel void transpose(global const ushort *a, global ushort *out) {
    local ushort tile[8][9];
    uint x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = a[get_global_id(1) * get_global_size(0) + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[(get_group_id(0) * 8 + y) * get_global_size(1) + get_group_id(1) * 8 + x] = tile[x][y];
}

SIMD(16) kernel void lanes(global const int *a, global int *out) {
    uint i = get_global_id(0);
    int x = a[i];
    vstore4((int4)(sub_group_reduce_add(x), sub_group_scan_inclusive_max(x),
                   intel_sub_group_shuffle(x, x & 15), sub_group_any(x % 16 == 0) != 0), i, out);
}

SIMD(16) kernel void histogram(global const uint *a, global uint *out) {
    local uint bins[16];
    uint i = get_local_id(0);
    if (i < 16)
        bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[a[get_global_id(0)] % 16]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 16)
        atomic_add(&out[i], bins[i]);
}

SIMD(32) kernel void shuffles(global const long *a, global long *out) {
    uint i = get_global_id(0);
    long x = a[i];
    out[3 * i] = intel_sub_group_shuffle(x, (uint)x & 31);
    out[3 * i + 1] = intel_sub_group_shuffle_xor((int)x, 5);
    out[3 * i + 2] = sub_group_broadcast((int)x, a[get_group_id(0)] & 31);
}

// The compiler has these, but declares none.
float __builtin_IB_atomic_add_global_f32(global float *, float);
float __builtin_IB_atomic_max_global_f32(global float *, float);
half __builtin_IB_atomic_min_global_f16(global half *, half);

// No result depends on the order of the lanes.
SIMD(16) kernel void atomics(global const long *a, global long *out) {
    long x = a[get_global_id(0)];
    atom_add(out, x);
    atom_min(out + 1, x);
    atom_max((global ulong *)out + 2, x);
    atom_xor(out + 3, x);
    atom_or((global int *)(out + 4) + (x & 1), (int)x & 0xf0f0);
    atom_sub((global int *)(out + 5) + (x & 1), (int)x);
    atom_add(out + 7, atom_xchg(out + 6, 3));
    __builtin_IB_atomic_add_global_f32((global float *)(out + 8), (char)x);
    __builtin_IB_atomic_max_global_f32((global float *)(out + 9), (short)x);
    __builtin_IB_atomic_min_global_f16((global half *)(out + 10), (half)(float)(char)x);
    for (long seen = 0, was; (was = atom_cmpxchg(out + 11, seen, seen + (x & 255))) != seen;)
        seen = was;
}

// Too many values to stay in registers.
SIMD(16) kernel void spill(global const uint *a, global uint *out) {
    uint i = get_global_id(0), values[130], sum = 0;
    UNROLL for (uint j = 0; j < 130; j++) values[j] = a[i + j];
    for (uint round = 0; round <= get_group_id(0); round++)
        UNROLL for (uint j = 0; j < 130; j++) values[j] += values[(j + 1) % 130];
    UNROLL for (uint j = 0; j < 130; j++) sum ^= values[j];
    out[i] = sum;
}

#if SG == 8
SIMD(8) kernel void matrix8(global const int *a, global const int *b, global int *out) {
    int4 rows = as_int4(intel_sub_group_block_read4((global const uint *)a));
    int8 columns = as_int8(intel_sub_group_block_read8((global const uint *)b));
    int4 sum = intel_sub_group_i8_u8_matrix_mad_k32(rows, as_uint8(columns), (int4)(7));
    intel_sub_group_block_write4((global uint *)out, as_uint4(sum));
}
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
double __builtin_IB_atomic_add_global_f64(global double *, double);

SIMD(16) kernel void doubles(global const double *a, global const double *b, global double *out) {
    uint i = get_global_id(0);
    vstore4((double4)(a[i] / b[i], sqrt(fabs(a[i])), fma(a[i], b[i], 1.0), fmin(a[i], b[i])), i, out);
    __builtin_IB_atomic_add_global_f64(out + 4 * get_global_size(0), i);
}

SIMD(32) kernel void convert64(global const double *a, global const long *b, global long *out) {
    uint i = get_global_id(0);
    vstore8((long8)((long)a[i], as_long((double)b[i]), as_int((float)a[i]), as_int((float)b[i]),
                    as_long(floor(a[i])), as_long((double)(float)b[i]),
                    as_long((double)(ulong)b[i]), as_long(convert_double_rtz(b[i]))), i, out);
}

// D = A * B + A * transpose(C), by 8 x 16 tiles. Every matrix is ragged, and C's rows are padded.
SIMD(16) kernel void blocks(global ushort *a, global ushort *b, global ushort *c, global float *out,
                            uint rows, uint columns, uint depth) {
    int m = get_group_id(1) * 8, n = get_group_id(0) * 16, lane = get_sub_group_local_id();
    float8 sum = 0;
    for (int k = 0; k < depth; k += 32) {
        ushort16 both = intel_subgroup_block_read_u16_m8k16v2(a, 2 * depth, rows, 2 * depth, (int2)(k, m));
        UNROLL for (int step = 0; step < 32; step += 16) {
            short8 left = as_short8(step ? both.hi : both.lo);
            sum = intel_sub_group_f16_f16_matrix_mad_k16(left, as_int8(intel_subgroup_block_read_transform_u16_k16(
                b, 2 * columns, depth, 2 * columns, (int2)(n, k + step))), sum);
            sum = intel_sub_group_f16_f16_matrix_mad_k16(left, as_int8(intel_subgroup_block_read_transpose_u32_k8(
                c, 2 * depth, columns, 2 * depth + 8, (int2)((k + step) / 2, n))), sum);
        }
    }
    UNROLL for (int r = 0; r < 8; r++)
        if (m + r < rows && n + lane < columns)
            out[(m + r) * columns + n + lane] = sum[r];
}

// Four rows of bytes to a dword, from a block that hangs over the surface's top and left.
SIMD(16) kernel void byte_blocks(global uchar *a, global uint *out) {
    intel_sub_group_block_write8(out, intel_subgroup_block_read_transform_u8_k32(a, 64, 20, 64, (int2)(-4, -3)));
}
#endif
