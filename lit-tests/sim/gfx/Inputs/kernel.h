// Each test is compiled twice: for a chip, where it has the kernel `test`, and for the host, where
// it has the kernel's `shape`, a `reference` for its results, and perhaps `prepare`, which turns
// the random words of the input into what the kernel needs. Both have the chip's name as a macro.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define VECTOR(type, count) typedef type type##count __attribute__((ext_vector_type(count)))
#define AS(type, value) __builtin_astype(value, type)
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))

#if defined(gfx1201) || defined(gfx1250)
#define GFX12
#define WAVE 32
#else
#define WAVE 64
#endif

// Which NaN an operation gives is the hardware's choice.
INLINE uint bits16(half x) {
    return x != x ? 0x7e00 : AS(ushort, x);
}
INLINE uint bits32(float x) {
    return x != x ? 0x7fc00000 : AS(uint, x);
}
INLINE ulong bits64(double x) {
    return x != x ? 0x7ff8000000000000 : AS(ulong, x);
}

#ifdef __AMDGCN__
#define SHAPE(...)
#define KERNEL(x, y, In, Out)                                                                      \
    kernel __attribute__((reqd_work_group_size(x, y, 1))) void test(                               \
        global const In *restrict in, global Out *restrict out, uint n)
#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()

// The flags of a raw buffer resource.
#ifdef gfx1201
#define RAW 0x31004000
#elif defined(gfx1250)
#define RAW 0
#else
#define RAW 0x20000
#endif

INLINE void sync_lds(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}
#else
// Workgroups in x and y, work-items in x and y, n, and the words of the input and the output.
#define SHAPE(...) constant uint shape[] = {__VA_ARGS__};
#endif

// For a function `item(in, out, n)` that turns `ins` elements into `outs`, by itself. The last
// wave of each workgroup is partial, and so is the last workgroup.
#define ITEMS 2000
#ifdef __AMDGCN__
#define EACH_ITEM(In, ins, Out, outs)                                                              \
    KERNEL(160, 1, In, Out) {                                                                      \
        uint i = GROUP * 160 + ITEM;                                                               \
        if (i < n)                                                                                 \
            item(in + i * ins, out + i * outs, n);                                                 \
    }
#else
#define EACH_ITEM(In, ins, Out, outs)                                                              \
    SHAPE(13, 1, 160, 1, ITEMS, ITEMS *ins * sizeof(In) / 4, ITEMS * outs * sizeof(Out) / 4)       \
    void reference(global const In *in, global Out *out, uint n) {                                 \
        for (uint i = 0; i < n; i++)                                                               \
            item(in + i * ins, out + i * outs, n);                                                 \
    }
#endif
