// What each edge and operation computes, against values worked out from the language's definition.
#include "test/interp/suite.h"

// clang-format off
static const Example coordinates[] = {
    {"workgroup=[2], grid=[$n]", "", OUT("%wg * 10 + %wi"), "0 1 10 11 20 21"},
    {"workgroup=[2], grid=[$n - 3]", "", OUT("1"), ""},
    {TWO_WAVES, "", OUT("%wave * 100 + %lane"), "0 1 2 3 4 5 6 7 100 101"},
    {"workgroup=[3, 2, 2], grid=[1, 1, 1], wave=8",
     "%j = workitem(1)\n%k = workitem(2)\n%o = user($Y)\nflatten %wave, %lane -> %o",
     "store_vgpr<u32>(%k * 100 + %j * 10 + %wi, %o)", "0 1 2 10 11 12 100 101 102 110 111 112"},
    {"workgroup=[1], grid=[2, 1, 2]", "%z = workgroup(2)\n%o = user($Y)\nflatten %z, %wg -> %o",
     "store_vgpr<u32>(%z * 10 + %wg, %o)", "0 1 10 11"},
    // The first factor does not wrap, whatever its size.
    {"workgroup=[6], grid=[1]",
     "%u = user($X)\n%a = linear(size=1)\n%b = linear(size=2)\n%c = adhoc(size=9)\n"
     "flatten %a, %b -> %wi\ntile %u -> %a, %c\npass_through %c -> %b", COPY, "0 1 9 10 18 19"},
    {FOUR, "%u = user($X, size=3, offset=5)\npass_through %u -> %wi", COPY, "5 6 7"},
    {FOUR, "%u = user($X, size=2)\npass_through %u -> %wi",
     "%v = load_vgpr<u32>(%u, fill=%wi + 70)" OUT("%v"), "0 1 72 73"},
    {FOUR, "%o = user($Y, size=2, offset=1)\npass_through %wi -> %o", "store_vgpr<u32>(7, %o)", "0 7 7"},
    {"workgroup=[6], grid=[1]",
     "%u = user($X, offset=1)\n%r = subdim(0, size=2, stride=10)\n%c = subdim(1, size=2, stride=3)\n"
     "split %u -> %r, %c\nflatten %r, %c -> %wi", COPY, "1 4 11 14"},
    {FOUR, "%u = user($X, offset=10)\nmap %u -> %wi (index=i32(%wi) - 2)",
     "%v = load_vgpr<u32>(%u, fill=9)" OUT("%v"), "9 9 10 11"},
    {FOUR, "%o = user($Y)\nmap %wi, %wg -> %o (index=(%wi ^ 1) + %wg + $n)",
     "store_vgpr<u32>(%wi + 1, %o)", "0 0 0 2 1 4 3"},
    // Indices are exact: 2^32 is out of bounds, not 0.
    {FOUR, "%u = user($X, size=u64(8), offset=1)\n%big = adhoc(size=0x80000000)\n"
     "pass_through %big -> %wg\ntile %u -> %wi, %big", COPY, "1"},
    {FOUR, "%u = user($X, size=3, offset=1)", "set_coordinate(%u, %wi * 2) {\n" COPY "\n}", "1 3"},
    {FOUR, "", "set_coordinate(%wi, 3 - %wi) { %v = load_vgpr<u32>(%x) }" OUT("%v"), "3 2 1"},
    {FOUR, "%d = adhoc", "%r = assign<u32>(%wi)\nset_coordinate(%d, %r) {\n%r = assign<u32>(50)\n"
     "set_coordinate(%d, %d + 10) { %r = assign<u32>(%r + %d) }" OUT("%r + %d") "\n}", "60 62 64 66"},
    {ONE, "%u = user($X)\n%o = user($Y)\n%a = vgpr(size=2)\n%b = vgpr(size=3)\n"
     "tile %u -> %b, %a\nflatten %a, %b -> %o",
     "%v = load_tiled<u32>(%u, elements=[%a, %b])\nstore_tiled<u32>(%v, %o, elements=[%a, %b])",
     "0 2 4 1 3 5"},
    // A pack's neighbours are taken as they lie, whatever their own indices and bounds.
    {ONE, "%u = user($H, offset=1, size=5)\n%e = vgpr(size=4)\nmap %u -> %e (index=%e * 2)\n"
     "%o = user($Y)\npass_through %e -> %o",
     "%v = load_tiled<f16x2>(%u, elements=[%e])\nstore_tiled<u32>(u32(%v), %o, elements=[%e])",
     "1 2 5 6"},
};

static const Example control[] = {
    {FOUR, "", "%r = assign<u32>(%wi, count=3)\n%r[1] = assign<u32>(10)\n"
     "%r[1:3] = assign<u32>(%r[0:2] + 1)" OUT("%r[1] * 100 + %r[2]"), "111 211 311 411"},
    {FOUR, "%i = unroll(size=3)", "%r = allocate<u32>(count=3, permute=[2, 0, 1])\n"
     "unroll(%i) { %r[%i] = assign<u32>(%i + %wi) }" OUT("%r[0] + 10 * %r[2]"), "20 31 42 53"},
    {FOUR, "", "%s = assign<u32>(0, reg=sgpr)\n%t = assign<u32>(1)\nconditional(%wi > 1, mode=exec) {\n"
     "%s = assign<u32>(%wi * 10)\n%t = assign<u32>(to_scalar(%wi + 1))\n}" OUT("%s + %t"), "21 21 23 23"},
    // Only the first active lane is read.
    {FOUR, "", "%r = allocate<u32>\nconditional(%wi == 0, mode=exec) { %r = assign<u32>(5) }\n"
     "%s = assign<u32>(%r + 1, reg=sgpr)" OUT("%s + to_scalar(%r)"), "11 11 11 11"},
    {FOUR, "", "%s = assign<u32>(1, reg=sgpr)\nconditional(%wi > 9, mode=exec) {\n"
     "%s = assign<u32>(%s + 10)\ndo_while(true) { %s = assign<u32>(%s + 100) }\n}" OUT("%s"),
     "111 111 111 111"},
    {FOUR, "", "%r = assign<u32>(1)\nconditional(%wi == 1, mode=branch_and_exec) {\n"
     "%r = assign<u32>(2)\n} else { %r = assign<u32>(3) }" OUT("%r"), "1 2 1 1"},
    {FOUR, "", "conditional(%wi > 9, mode=branch_and_exec) { %r = assign<u32>(2) } "
     "else { %r = assign<u32>(3) }" OUT("%r"), "3 3 3 3"},
    {TWO_WAVES, "", "conditional(%wi < 8) { %r = assign<u32>(1) } else { %r = assign<u32>(2) }"
     OUT("%r"), "1 1 1 1 1 1 1 1 2 2"},
    {ONE, "%k = for_loop(size=3)", "%r = assign<u32>(0)\nfor_loop(%k < $n) init { %k = assign<u32>(0) } "
     "body { %r = assign<u32>(%r * 10 + %k + 1) } increment { %k = assign<u32>(%k + 1) }"
     OUT("%r * 10 + %k"), "1233"},
    {FOUR, "", "%r = assign<u32>(0)\ndo_while(%r < %wi) { %r = assign<u32>(%r + 1) }" OUT("%r"), "1 1 2 3"},
    {ONE, "", "%r = assign<u32>(1)\nscope { %r = assign<u32>(%m) }\nblock { %t = assign<u32>(%r) }\n"
     "nop\nwait_zero\nassert(%t == 4)\ndeallocate(%r, %m)" OUT("%t"), "4"},
    {FOUR, "%d = adhoc(size=2)", "conditional(%wi < 2, mode=exec) {\nassert(%wi < 2)\n"
     "set_coordinate(%d, %wi) {" OUT("%d + 1") "\n}\n}", "1 2"},
    {TWO_WAVES, "%o = user($Y)\npass_through %wave -> %o",
     "%s = load_sgpr<u32>(%x)\nstore_sgpr<u32>(%s + %wi + 1, %o)", "1 17"},
    {FOUR, "%o = user($Y)\npass_through %wg -> %o",
     "conditional(false, mode=exec) { store_sgpr<u32>($n, %o) }", "3"},
    {FOUR, "", "%r = assign<u32>(9)\nconditional(%wi > 1, mode=exec) { %r = load_sgpr<u32>(%x) }"
     OUT("%r"), "9 9 2 2"},
    {FOUR, "", "%r = assign<i8>(i8(%wi) * 100)\n%f = assign<f32>(f32(%r) * 0.5 + 64.0)"
     OUT("u32(%f) + u32(%r < 0) * 1000"), "64 114 1036 86"},
};

static const Example memory[] = {
    {TWO_WAVES, "%l = lds<u32>(size=10)\npass_through %wi -> %l\nmap %l -> %wi (index=9 - %wi)",
     "store_vgpr<u32>(%wi, %l)\nbarrier(%l)\n%v = load_vgpr<u32>(%l)" OUT("%v"), "9 8 7 6 5 4 3 2 1"},
    {FOUR, "%l = lds<u32>(size=4)\npass_through %wi -> %l\n%u = lds_view<u8>(%l, offset=3)\n"
     "pass_through %u -> %wi", "store_vgpr<u32>(0x04030201 + %wi * 16, %l)\n%v = load_vgpr<u8>(%u)"
     OUT("u32(%v)"), "4 17 2 3"},
    {GRF, "", "%v = send_load<u32>(%x, 4, count=2)" OUT("%v[0] * 100 + %v[1]"),
     "412 513 614 715 816 917 1018 1119"},
    {GRF, "%h = user($H, offset=1)", "%v = send_load<f16>(%h, 0, count=4)"
     OUT("u32(%v[1]) * 100 + u32(%v[2])"), "217 419 621 823 1025 1227 1429 1631"},
    {GRF, "", "%v = send_load<u32>(%x, 5000, count=1, mask=false)\nsend_store<u32>(%v + %wi, %y, 2)\n"
     "send_store<u32>(%wi, %y, 20, mask=$n == 0)", "0 0 0 1 2 3 4 5 6 7"},
    {GRF, "%l = lds<u64>(size=8)\n%u = lds_view<u32>(%l)\nmap %u -> %wi (index=%wi * 2)",
     "send_store<u64>(u64(%wi + 50) << 32 | u64(%wi), %l, 0)\n" COPY, "0 2 4 6 50 52 54 56"},
    // Waves may share a dword, and read what they wrote themselves.
    {TWO_WAVES, "%l = lds<u8>(size=12)\nmap %wi -> %l (index=%wi + 1)\nmap %l -> %wi (index=%wi + 1)",
     "store_vgpr<u8>(u8(%wi), %l)\n%v = load_vgpr<u8>(%l)" OUT("u32(%v)"), "0 1 2 3 4 5 6 7 8 9"},
    // Each workgroup waits for the next one's flag, and then reads its plain store.
    {"workgroup=[1], grid=[6]", FLAG "%u = user($Y, offset=1)\npass_through %u -> %wg",
     "%v = assign<u32>(0)\nconditional(%wg < 5) {\nset_coordinate(%at, %wg + 1) {\n"
     "do_while(%s != 1) { %s = load_vgpr<u32>(%f, scope=device) }\n}\n%v = load_vgpr<u32>(%u)\n}"
     OUT("%v + 1") "\nset_coordinate(%at, %wg) { store_vgpr<u32>(1, %g, scope=device) }",
     "6 5 4 3 2 1"},
    // One wave releases for its workgroup after a barrier, and one acquires for another before one.
    {"workgroup=[9], grid=[2], wave=8", FLAG "%u = user($Y, offset=9)\npass_through %u -> %wi",
     "set_coordinate(%at, 0) {\nconditional(%wg == 1) {" OUT("%wi") "\nbarrier\n"
     "conditional(%wave == 0) { store_sgpr<u32>(1, %g, scope=device) }\n} else {\n"
     "conditional(%wave == 1) { do_while(%s != 1) { %s = load_sgpr<u32>(%f, scope=device) } }\n"
     "barrier\n" COPY "\n}\n}", "0 1 2 3 4 5 6 7 8 0 1 2 3 4 5 6 7 8"},
    {TWO_WAVES, FLAG, "set_coordinate(%at, 0) {\nconditional(%wave == 0) {\n"
     "do_while(%s != 1) { %s = load_sgpr<u32>(%f, scope=workgroup) }" OUT("%s") "\n"
     "} else { store_sgpr<u32>(1, %g, scope=workgroup) }\n}", "1 1 1 1 1 1 1 1"},
};

#define MATRIX(name, pointer, rows, columns, row_stride, column_stride)                            \
    name " = user(" pointer ")\n" name "r = subdim(0, size=" #rows ", stride=" #row_stride ")\n"   \
    name "c = subdim(1, size=" #columns ", stride=" #column_stride ")\n"
#define INPUT(name, ...) MATRIX(name, __VA_ARGS__) "split " name " -> " name "r, " name "c\n"
#define OUTPUT(...) MATRIX("%o", "$Y", __VA_ARGS__) "join %or, %oc -> %o\n"

static const Example tensors[] = {
    {NULL, "%u = user($X, size=70)\n%o = user($Y, size=70)",
     "%t = load_linear<u32>(%u)\nstore_linear<u32>(%t > 66 || %t == 1 ? %t + $n : 0, %o)",
     "0 4 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 "
     "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 70 71 72"},
    {NULL, INPUT("%a", "$X, size=11", 2, 3, 10, 1) OUTPUT(2, 3, 1, 2),
     "%t = load_tiled<u32>(%a, fill=99)\nstore_tiled<u32>(%t, %o)", "0 10 1 99 2 99"},
    {NULL, MATRIX("%a", "$X", 2, 3, 0, 1) "split %a -> %ac, %ar\n" OUTPUT(2, 3, 3, 1),
     "%t = load_tiled<u32>(%a)\nstore_tiled<u32>(%t, %o)", "0 1 2 0 1 2"},
    {NULL, INPUT("%a", "$H", 2, 3, 3, 1) INPUT("%b", "$H", 3, 2, 2, 1) OUTPUT(2, 2, 2, 1),
     "%p = load_tiled<f16>(%a)\n%q = load_tiled<f16>(%b)\n"
     "%t = tensor_contraction<f32>(%p, %q, a_dims=[1], b_dims=[0])\nstore_tiled<u32>(u32(%t), %o)",
     "10 13 28 40"},
    {NULL, INPUT("%a", "$X", 2, 3, 3, 1) "%o = user($Y, size=3)", "%p = load_tiled<u32>(%a)\n"
     "%t = tensor_contraction<i32>(-i8(%p), i8(%p), a_dims=[0], b_dims=[0], a_batch=[1], b_batch=[1])\n"
     "store_linear<u32>(u32(-%t), %o)", "9 17 29"},
    {NULL, "%u = user($X, size=2, offset=2)\n" OUTPUT(2, 2, 2, 1), "%p = load_linear<u32>(%u)\n"
     "%t = tensor_contraction<u32>(%p, %p + 10)\nstore_tiled<u32>(%t, %o)", "24 26 36 39"},
    {NULL, "%u = user($X, size=0)\n%o = user($Y, size=2)", "%p = load_linear<u32>(%u)\n"
     "%t = tensor_contraction<u32>(%p, %p, a_dims=[0], b_dims=[0])\nstore_linear<u32>(%t + 1, %o)", "1 1"},
    {NULL, "%o = user($Y, size=2)", "%s = assign<u32>(1, reg=sgpr)\n%t = assign<u32>(10)\n"
     "conditional($n > 5, mode=exec) {\n%s = assign<u32>(2)\n%t = assign<u32>(20)\n}\n"
     "conditional($n > 5) { nop } else { store_linear<u32>(%s + %t, %o) }", "12 12"},
};
// clang-format on

START_TEST(edges_give_indices) {
    expect_result(&coordinates[_i]);
}
END_TEST

START_TEST(control_follows_the_masks) {
    expect_result(&control[_i]);
}
END_TEST

START_TEST(memory_is_shared_when_ordered) {
    expect_result(&memory[_i]);
}
END_TEST

START_TEST(tensors_are_whole) {
    expect_result(&tensors[_i]);
}
END_TEST

void add_operation_tests(TCase *tests) {
    tcase_add_loop_test(tests, edges_give_indices, 0, KG_COUNT_OF(coordinates));
    tcase_add_loop_test(tests, control_follows_the_masks, 0, KG_COUNT_OF(control));
    tcase_add_loop_test(tests, memory_is_shared_when_ordered, 0, KG_COUNT_OF(memory));
    tcase_add_loop_test(tests, tensors_are_whole, 0, KG_COUNT_OF(tensors));
}
