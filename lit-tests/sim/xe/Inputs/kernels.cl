// Kernels for Intel's compiler. cases.py holds their inputs and right answers.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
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

SIMD(8) kernel void convert(global const float *a, global int *out) {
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

SIMD(8) kernel void matrix8(global const int *a, global const int *b, global int *out) {
    int4 rows = as_int4(intel_sub_group_block_read4((global const uint *)a));
    int8 columns = as_int8(intel_sub_group_block_read8((global const uint *)b));
    int4 sum = intel_sub_group_i8_u8_matrix_mad_k32(rows, as_uint8(columns), (int4)(7));
    intel_sub_group_block_write4((global uint *)out, as_uint4(sum));
}
