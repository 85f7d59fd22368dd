// The storage types and the operations beyond a plain GEMM's, against values worked out from the
// language's definition.
#include "test/interp/suite.h"

#define WAVE "workgroup=[64], grid=[1], wave=64"
#define FIRST(value) "\nconditional(%wi == 0, mode=exec) {" OUT(value) "\n}"
#define IN_Y(index) "%o = user($Y)\nmap %wg -> %o (index=" index ")\n"
// %l holds what is stored, as dwords; %s is the same memory in elements of the type.
#define VIEW(type)                                                                                 \
    "%l = lds<u32>(size=64)\npass_through %wi -> %l\npass_through %l -> %wi\n%s = lds_view<" type  \
    ">(%l)\n"
#define TENSOR(name, offset, rows, columns)                                                        \
    "%" name " = user($X, offset=" offset ")\n%" name "0 = subdim(0, size=" rows                   \
    ", stride=" columns ")\n"                                                                      \
    "%" name "1 = subdim(1, size=" columns ", stride=1)\nsplit %" name " -> %" name "0, %" name    \
    "1\n"

// clang-format off
static const Example results[] = {
    // Elements under a byte lie densely, low bits first.
    {FOUR, VIEW("f4e2m1") "pass_through %s -> %wi", "store_vgpr<u32>(0x7531, %l)\n"
     "%v = load_vgpr<f4e2m1>(%s)" OUT("u32(f32(%v) * 2)"), "1 3 6 12"},
    {FOUR, VIEW("f6e2m3") "pass_through %s -> %wi", "store_vgpr<u32>(1 | 2 << 6 | 7 << 12 | 31 << 18, %l)\n"
     "%v = load_vgpr<f6e2m3>(%s)" OUT("u32(f32(%v) * 8)"), "1 2 7 60"},
    {ONE, VIEW("f6e3m2") "%e = vgpr(size=4)\npass_through %e -> %s", "store_vgpr<u32>(0xffffffff, %l)\n"
     "store_lds_tile<f6e3m2>(0.0625, %s, elements=[%e])\n%v = load_vgpr<u32>(%l)" OUT("%v - 0xff041040"), "1"},
    {FOUR, "", OUT("u32(f32(f8e4m3(17.0, %wi * 0x40000000)))"), "16 16 18 18"},
    {"workgroup=[2], grid=[2]", "", "%s = seed_prng(10, add_tid=true)\n%t = seed_prng(100)" OUT("%s + %t"), "110 111 112 113"},
    {"workgroup=[2], grid=[1, 2]", "%z = workgroup(1)\n%o = user($Y)\nflatten %z, %wi -> %o",
     "%s = seed_prng(1, add_tid=true)\nstore_vgpr<u32>(%s, %o)", "1 2 131199 131200"},

    {FOUR, "", "%v = shuffle<u32>(%wi * 10, 3 - %wi)" OUT("%v"), "30 20 10"},
    {GRF, "", "%v = assign<u32>(%wi, count=2)\n%v[1] = assign<u32>(%wi + 10)\n%v = exchange<u32>(%v, width=4)"
     OUT("%v[0] * 100 + %v[1]"), "4 105 206 307 1014 1115 1216 1317"},
    {TWO_WAVES, "", "conditional(%wi != 2, mode=exec) {\n%v = reduce<u32>(%wi, op=add, over=wave)" OUT("%v") "\n}",
     "26 26 0 26 26 26 26 26 17 17"},
    {FOUR, "", "%v = assign<i32>(i32(%wi) - 2, count=2)\n%v[1] = assign<i32>(-1)\n"
     "%r = reduce<i32>(%v, op=min, over=elements)" OUT("u32(-%r)"), "2 1 1 1"},
    // A tree gives (2^24 + 1) + (1 + 1), where a chain would lose every 1.
    {FOUR, "", "%v = reduce<f32>(%wi == 0 ? 16777216.0 : 1.0, op=add, over=wave)" FIRST("u32(%v) - 16777216"), "2"},

    {"workgroup=[10], grid=[$n], wave=8", IN_Y("0"), "atomic<u32>(%wi, %o, op=add)", "135"},
    {"workgroup=[10], grid=[$n], wave=8", IN_Y("%wg"), "atomic<u32>(%wi + %wg, %o, op=max, scope=workgroup)", "9 10 11"},
    {FOUR, "%o = user($X, offset=4, size=3)\npass_through %wi -> %o\npass_through %o -> %wi",
     "%old = atomic<u32>(50, %o, op=compare_exchange, compare=5)\n%v = load_vgpr<u32>(%o)" OUT("%old * 100 + %v"),
     "404 550 606"},
    // The last workgroup to count itself sees what all the others stored.
    {"workgroup=[1], grid=[4]", FLAG "%all = user($Y)\n%e = vgpr(size=4)\npass_through %all -> %e",
     OUT("%wg + 1") "\nset_coordinate(%at, 0) { %old = atomic<u32>(1, %g, op=add, scope=device) }\n"
     "conditional(%old == 515) {\n%v = load_tiled<u32>(%all, elements=[%e])\n"
     "%sum = reduce<u32>(%v, op=add, over=elements)" OUT("%sum") "\n}", "1 2 3 10"},

    {FOUR, "%u = user($X, offset=5, size=3)\npass_through %u -> %wi\n%l = lds<u32>(size=4)\n"
     "map %wi -> %l (index=3 - %wi)\npass_through %l -> %wi",
     "load_tile_direct_to_lds<u32>(%u, %l, fill=9)\n%v = load_vgpr<u32>(%l)" OUT("%v"), "9 7 6 5"},
    // It happens with no lane active too.
    {FOUR, "%u = user($X, offset=1)\n%r = subdim(0, size=2, stride=10)\n%c = subdim(1, size=1, stride=1)\n"
     "%i = adhoc(size=2)\n%j = adhoc(size=2)\nsplit %u -> %r, %c\npass_through %r -> %i\npass_through %c -> %j\n"
     "%l = lds<u32>(size=4)\nflatten %i, %j -> %l\npass_through %l -> %wi",
     "conditional(%wi > 9, mode=exec) { load_tiled_tdm_to_lds<u32>(%u, %l, elements=[%i, %j]) }\n"
     "%v = load_vgpr<u32>(%l)" OUT("%v"), "1 0 11"},
    {GRF, "%l = lds<u32>(size=16)\n%e = vgpr(size=2)\n%u = user($X)\ntile %u -> %wi, %e\nflatten %wi, %e -> %l\n"
     "tile %l -> %wi, %e", "load_tile_direct_to_lds<u32>(%u, %l, elements=[%e])\n"
     "%v = load_lds_tile<u32>(%l, elements=[%e], transposed=true, rows=2, columns=4)" OUT("%v[0] * 100 + %v[1]"),
     "4 105 206 307 812 913 1014 1115"},
    {GRF, "", "%v = send_load_2d<u32>(%x, 100, row=1, column=1, rows=3, columns=4, pitch=10, block=[2, 4])"
     OUT("%v"), "111 112 113 0 121 122 123"},
    {GRF, "%h = user($H)", "%v = send_load_2d<f16>(%h, 0, row=0, column=0, rows=9, columns=9, pitch=10, "
     "block=[4, 4], arrange=vnni)" OUT("u32(%v[0]) * 100 + u32(%v[1])"), "10 111 212 313 2030 2131 2232 2333"},
    {GRF, "%h = user($H)", "%v = send_load_2d<f16>(%h, 0, row=0, column=0, rows=9, columns=9, pitch=10, "
     "block=[4, 4], arrange=transposed)" OUT("u32(%v[0]) * 100 + u32(%v[1])"), "1 1011 2021 3031 203 1213 2223 3233"},

    // Row m of A is m, and B is 1: lanes 0 and 16 have rows 3 and 11 in their element 3.
    {"workgroup=[32], grid=[1], wave=32", IN_Y("0"),
     "%d = multiply<f16>(f16(%lane % 16), 1, 0, shape=[16, 16, 2], layout=wmma)\n"
     "%e = shuffle<f32>(%d[3], 16)" FIRST("u32(%d[3]) * 100 + u32(%e)"), "622"},
    // Lane 0 has k = 0 and 4 of A, and k = 0 and 1 of B, which alone meet its scale.
    {WAVE, "", "%a = assign<f8e4m3>(f8e4m3(%lane == 0), count=2)\n"
     "%d = multiply<f8e4m3>(%a, f4e2m1(%lane / 16 + 1), 0, shape=[16, 16, 8], layout=mfma_split, b_type=f4e2m1, "
     "scale_a=e8m0(%lane == 0 ? 128 : 1), scale_b=2)" FIRST("u32(%d[0])"), "262"},
    // A is [1, 2, 3, 4], B is [4, 5, 6, 7], and A's two blocks have the scales 1 and 2.
    {NULL, TENSOR("A", "1", "1", "4") TENSOR("B", "4", "1", "4") TENSOR("S", "1", "1", "2")
     "%o = user($Y)\n%r = subdim(0, size=1, stride=1)\n%k = subdim(1, size=1, stride=1)\njoin %r, %k -> %o",
     "%a = load_tiled<u32>(%A)\n%b = load_tiled<u32>(%B)\n%s = load_tiled<u32>(%S)\n"
     "%d = tensor_contraction<f32>(f4e2m1(%a), f8e4m3(%b), a_dims=[1], b_dims=[1], scale_a=e8m0(%s), "
     "scale_b=0.5, scale_block=3)\nstore_tiled<u32>(u32(%d), %o)", "44"},
};

static const Example faults[] = {
    {FOUR, VIEW("f4e2m1") "%e = vgpr(size=2)\nmap %e -> %s (index=%e + 1)",
     "store_lds_tile<f4e2m1>(1, %s, elements=[%e])", "a store covers whole bytes: elements 0 to 1"},
    {FOUR, VIEW("f6e2m3") "%e = vgpr(size=4)\nmap %e -> %s (index=%e * 2)",
     "store_lds_tile<f6e2m3>(1, %s, elements=[%e])", "elements 0 to 3 must be neighbours"},
    {FOUR, "", "%v = shuffle<u32>(%wi, 4)", "it reads lane 4, which is not active"},
    {GRF, "", "%v = shuffle<u32>(%wi, 8)", "it reads lane 8, which is not in the wave"},
    {GRF, "", "conditional(%wi > 0, mode=exec) { %v = exchange<u32>(%wi, width=8) }", "it needs a full mask"},
    {"workgroup=[1], grid=[2]", IN_Y("0"), "atomic<u32>(1, %o, op=add, scope=workgroup)", "a race on element 0"},
    // Its own atomic came last, but the other wave's is not ordered before the load.
    {TWO_WAVES, IN_Y("0") "%u = user($Y)\npass_through %u -> %wg",
     "atomic<u32>(1, %o, op=add)\nconditional(%wave == 1) { %v = load_vgpr<u32>(%u) }", "another wave writes it"},
    {TWO_WAVES, IN_Y("0"), "conditional(%wave == 0) { store_vgpr<u32>(1, %o) } else { atomic<u32>(1, %o, op=or) }",
     "'atomic' faults in work-item 8"},
    // Without a scope, an atomic orders nothing else.
    {"workgroup=[1], grid=[2]", FLAG "%u = user($Y)\nmap %u -> %wg (index=0)",
     OUT("1") "\nset_coordinate(%at, 0) { atomic<u32>(1, %g, op=add) }\n%v = load_vgpr<u32>(%u)", "a race on element 0 of '$Y'"},
    {TWO_WAVES, "%l = lds<u32>(size=10)\npass_through %wi -> %l\nmap %l -> %wi (index=9 - %wi)",
     "load_tile_direct_to_lds<u32>(%x, %l)\n%v = load_vgpr<u32>(%l)", "with no barrier in between"},
    {FOUR, "%l = lds<u32>(size=3)\npass_through %wi -> %l", "load_tile_direct_to_lds<u32>(%x, %l)",
     "'load_tile_direct_to_lds' faults in work-item 3"},
    {GRF, "%u = user($X, size=13)", "%v = send_load_2d<u32>(%u, 0, row=0, column=0, rows=2, columns=4, pitch=10, "
     "block=[2, 4])", "its 4 elements from 10 on are out of bounds"},
    {NULL, TENSOR("A", "0", "2", "5") TENSOR("S", "1", "2", "2"), "%a = load_tiled<u32>(%A)\n%s = load_tiled<u32>(%S)\n"
     "%d = tensor_contraction<f32>(f32(%a), f32(%a), a_dims=[1], b_dims=[1], scale_b=e8m0(%s), scale_block=2)",
     "a scale has the shape [2, 2], and its operand needs [2, 3]"},
};
// clang-format on

START_TEST(further_operations_compute) {
    expect_result(&results[_i]);
}
END_TEST

START_TEST(further_operations_fault) {
    expect_fault(&faults[_i]);
}
END_TEST

void add_further_tests(TCase *tests) {
    tcase_add_loop_test(tests, further_operations_compute, 0, KG_COUNT_OF(results));
    tcase_add_loop_test(tests, further_operations_fault, 0, KG_COUNT_OF(faults));
}
