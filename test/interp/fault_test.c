// Every fault, with the operation and the work-item that it names.
#include "test/interp/suite.h"

#define NOBODY(operation) "conditional(%wi > 99, mode=exec) {\n" operation "\n}"
#define LDS "%l = lds<u32>(size=10)\npass_through %wi -> %l\nmap %l -> %wi (index=9 - %wi)\n"
#define FIRST "%u = user($Y)\nmap %u -> %wg (index=0)\n%o = user($Y)\nmap %wg -> %o (index=0)\n"
#define HAND_OVER(scope, extra)                                                                    \
    "set_coordinate(%at, 0) {\nconditional(%wg == 0) {\nstore_vgpr<u32>(5, %o)\n"                  \
    "store_vgpr<u32>(1, %g" scope ")\n" extra "} else {\n%s = load_vgpr<u32>(%f" scope ")\n"       \
    "%v = load_vgpr<u32>(%u)\n}\n}"

// clang-format off
static const Example faults[] = {
    // Lifetimes.
    {FOUR, "", "%r = allocate<u32>(count=3)\n%r[0:2] = assign<u32>(1)\n%t = assign<u32>(%r + 1)",
     "'assign' faults in work-item 0 (wave 0) of workgroup 0: it reads '%r[2]', which was never written"},
    {"workgroup=[4, 3], grid=[2, 2], wave=8", "%j = workitem(1)",
     "conditional(%wg == 0 || %wi + %j < 5, mode=exec) { %r = assign<u32>(1) }\n%t = assign<u32>(%r)",
     "work-item (3, 2) (wave 1) of workgroup (1, 0): it reads '%r'"},
    {ONE, "", "%r = allocate<u32>\n%t = assign<u32>(true ? 1 : %r)", "it reads '%r'"},
    {ONE, "", "scope { block { %r = assign<u32>(1) } }" OUT("%r"), "'store_vgpr' faults"},
    {ONE, "", "%r = assign<u32>(1)\n" NOBODY("deallocate(%r)") OUT("%r"), "it reads '%r'"},
    {ONE, "", "%r = assign<u32>(1)\n%r = allocate<u32>" OUT("%r"), "it reads '%r'"},
    {ONE, "%k = for_loop", OUT("%k"), "it reads '%k'"},
    {ONE, "", "deallocate(%m)" OUT("%m"), "'%m' is used after its 'deallocate'"},
    {ONE, "%u = user($X, size=%m)\npass_through %u -> %wi", "deallocate(%m)\n" COPY,
     "'load_vgpr' faults in work-item 0 (wave 0) of workgroup 0: '%m' is used after"},
    {"workgroup=[1], grid=[2]", "%l = lds<u32>(size=1)\npass_through %wi -> %l\npass_through %l -> %wi",
     "conditional(%wg == 0) { store_vgpr<u32>(1, %l) }\n%v = load_vgpr<u32>(%l)",
     "workgroup 1: it reads element 0 of '%l', which was never written"},

    // Scalars and lanes.
    {FOUR, "", NOBODY("%s = assign<u32>(%wi, reg=sgpr)"), "'%wi', which is per-lane, and no lane is active"},
    {FOUR, "", NOBODY("%t = assign<u32>(to_scalar(%wi))"), "'to_scalar' reads a per-lane value"},
    {FOUR, "", NOBODY("%s = load_sgpr<u32>(%x)"), "'load_sgpr' faults"},
    {FOUR, "", NOBODY("conditional(%wi > 0) { nop }"), "no lane is active"},
    {FOUR, "", "conditional(%wi < 2) { nop }",
     "work-item 2 (wave 0) of workgroup 0: active lanes must agree on the condition, and it is false "
     "here but true in lane 0"},
    {FOUR, "%k = for_loop", "for_loop(%k < %wi) init { %k = assign<u32>(0) } body { nop }",
     "'for_loop' faults in work-item 1"},
    {FOUR, "", "assert(%wi != 2, name=\"not two\")", "work-item 2 (wave 0) of workgroup 0: \"not two\" does"},
    {ONE, "", "assert($n > 3)", "'$n > 3' is false"},
    {ONE, "", "do_while(true) { }", "passed the step limit of 100000"},
    {"workgroup=[1], grid=[3]", FLAG,
     "set_coordinate(%at, 0) { do_while(%s != 1) { %s = load_vgpr<u32>(%f, scope=device) } }", "step limit"},

    // Coordinates.
    {FOUR, "%d = adhoc(size=3)", "set_coordinate(%d, %wi) { nop }",
     "work-item 3 (wave 0) of workgroup 0: '%d' is given 3, and its size is 3"},
    {FOUR, "", "set_coordinate(%wi, 4) { nop }", "'%wi' is given 4"},
    {FOUR, "%d = adhoc(size=3)", NOBODY("set_coordinate(%d, $n) { %s = assign<u32>(%d, reg=sgpr) }"),
     "'%d' was given no value below its size"},
    {ONE, "%k = for_loop(size=2)", "for_loop(%k < $n) init { %k = assign<u32>(0) } body { nop } "
     "increment { %k = assign<u32>(%k + 1) }", "'%k' is given 2"},
    {ONE, "%k = for_loop(size=2)", "for_loop(%k < 1) init { %k = assign<u32>(0) } "
     "body { %k = assign<u32>(5) }", "'assign' faults"},
    {FOUR, "%u = user($X, size=8)\n%big = adhoc(size=0x80000000)\npass_through %big -> %wg\n"
     "tile %u -> %wi, %big", COPY, "work-item 2 (wave 0) of workgroup 0: the index of '%u' reaches 2^32"},
    {FOUR, "%u = user($X, size=8)\n%r = subdim(0, stride=0x80000000)\nsplit %u -> %r\n"
     "pass_through %r -> %wi", COPY, "reaches 2^32"},

    // Memory.
    {FOUR, "%u = user($X, offset=1022)\npass_through %u -> %wi", COPY,
     "work-item 2 (wave 0) of workgroup 0: element 1024 is outside the buffer that was passed for '$X'"},
    {FOUR, "%o = user($Y, offset=u64(1) << 62)\npass_through %wi -> %o", "store_vgpr<u32>(1, %o)",
     "outside the buffer"},
    {FOUR, "%l = lds<u32>(size=3)\npass_through %wi -> %l", "store_vgpr<u32>(1, %l)",
     "work-item 3 (wave 0) of workgroup 0: it is out of bounds in shared memory: '%l' is 3"},
    {FOUR, "%l = lds<u32>(size=9)\n%r = subdim(0, size=2, stride=1)\njoin %r -> %l\npass_through %wi -> %r",
     "store_vgpr<u32>(1, %l)", "'%r' is 2, and its size is 2"},
    {FOUR, "%l = lds<u32>(size=9)\nmap %wi -> %l (index=i32(%wi) - 1)", "store_vgpr<u32>(1, %l)",
     "'%l' is negative"},
    {FOUR, "%l = lds<u8>(size=9)\n%u = lds_view<u32>(%l)\npass_through %wi -> %u", "store_vgpr<u32>(1, %u)",
     "element 2 is outside '%l'"},
    {ONE, "%u = user($H)\n%e = vgpr(size=2)\npass_through %u -> %e", "%v = load_tiled<f16x2>(%u, elements=[%e])",
     "not aligned to 4 bytes; a buffer is only as aligned as 'align' promises"},

    // Sends and matrix operations.
    {TWO_WAVES, "", "%v = send_load<u32>(%x, 0, count=1)", "needs a full mask, and lane 2 is not active"},
    {GRF, "", NOBODY("%c = dpas<f16>(0.0, 1.0, 1.0, repeat=1)"), "'dpas' faults"},
    {GRF, "", "%v = send_load<u32>(%x, %wi, count=1)", "must agree on the offset"},
    {GRF, "", "send_store<u32>(1, %y, 0, mask=%wi < 4)", "must agree on the mask"},
    {GRF, "", "send_store<u32>(1, %y, -i32($n))", "its offset in '%y' is negative"},
    {GRF, "%u = user($X, size=11)", "%v = send_load<u32>(%u, 4, count=1)", "its 8 elements from 4 on are out of"},
    {GRF, "%l = lds<u8>(size=64)", "%v = assign<u8>(1, count=4)\nsend_store<u8>(%v, %l, 2)", "not aligned"},
    {"workgroup=[16], grid=[1], wave=8", "", "conditional(%wave == 1) { %c = dpasw<f16>(0.0, 1.0, 1.0, repeat=2) }",
     "its partner, wave 0, never reaches it"},

    // Barriers and races.
    {TWO_WAVES, "", "conditional(%wave == 0) { barrier }", "wave 1 never reaches it: that wave has ended"},
    {TWO_WAVES, "", "conditional(%wave == 0) { barrier } else { barrier }", "note: wave 1 waits here"},
    {TWO_WAVES, "%i = unroll(size=2)", "unroll(%i) { conditional(%wave == %i) { barrier } }", "another copy"},
    {TWO_WAVES, LDS, "store_vgpr<u32>(1, %l)\nbarrier\n%v = load_vgpr<u32>(%l)\nstore_vgpr<u32>(2, %l)",
     "work-item 8 (wave 1) of workgroup 0: a race on element 1 of '%l': another wave writes it"},
    {TWO_WAVES, LDS, "store_vgpr<u32>(1, %l)\nbarrier\n%v = load_vgpr<u32>(%l)\n"
     "conditional(%wave == 1) { store_vgpr<u32>(2, %l) }", "note: work-item 1 (wave 0) of workgroup 0 reads it"},
    {TWO_WAVES, LDS, "store_vgpr<u32>(1, %l)\nbarrier(%y)\n%v = load_vgpr<u32>(%l)", "a race on element 9"},
    {"workgroup=[24], grid=[1], wave=8", FIRST,
     "%v = load_vgpr<u32>(%u)\nconditional(%wave == 2) { store_vgpr<u32>(1, %o) }", "another wave reads it"},
    {"workgroup=[1], grid=[2]", FIRST, "barrier\nstore_vgpr<u32>(1, %o)\nbarrier", "no device scope orders the two"},
    {"workgroup=[1], grid=[2]", FIRST FLAG, HAND_OVER("", ""), "a race on element 512 of '$X'"},
    {"workgroup=[1], grid=[2]", FIRST FLAG, HAND_OVER(", scope=workgroup", ""), "a race on element 512 of '$X'"},
    {"workgroup=[1], grid=[2]", FIRST FLAG, HAND_OVER(", scope=device", "store_vgpr<u32>(6, %o)\n"),
     "a race on element 0 of '$Y'"},

    // The tensor level.
    {NULL, "%u = user($X, size=2)\n%w = user($X, size=3)",
     "%a = load_linear<u32>(%u)\n%b = load_linear<u32>(%w)\n%c = assign<u32>(%a + %b)",
     "'assign' faults: the shapes [2] and [3] differ"},
    {NULL, "%u = user($X, size=2)\n%w = user($X, size=3)", "%a = load_linear<u32>(%u)\n"
     "%b = load_linear<u32>(%w)\n%c = tensor_contraction<u32>(%a, %b, a_dims=[0], b_dims=[0])",
     "axis 0 of A has 2 elements"},
    {NULL, "%u = user($X, size=2)\n%o = user($Y, size=3)", "%a = load_linear<u32>(%u)\nstore_linear<u32>(%a, %o)",
     "the shapes [2] and [3] differ"},
    {NULL, "%u = user($X, size=2000)", "%a = load_linear<u32>(%u)", "element [1024] of the tensor is outside"},
    {NULL, "%o = user($Y)\n%r = subdim(0, size=2, stride=0)\njoin %r -> %o", "store_tiled<u32>(1, %o)",
     "a race on element 0 of '$Y'"},
    {NULL, "%o = user($Y, size=1)", "scope { %t = assign<u32>(1) }\nstore_linear<u32>(%t, %o)", "it reads '%t'"},
    {NULL, "", "assert($n == 0)", "'assert' faults: '$n == 0' is false"},
};
// clang-format on

START_TEST(faults_are_reported) {
    expect_fault(&faults[_i]);
}
END_TEST

START_TEST(a_device_scope_orders_what_came_before_it) {
    expect_result(
        &(Example){"workgroup=[1], grid=[2]", FIRST FLAG, HAND_OVER(", scope=device", ""), "5"});
}
END_TEST

void add_fault_tests(TCase *tests) {
    tcase_add_loop_test(tests, faults_are_reported, 0, KG_COUNT_OF(faults));
    tcase_add_test(tests, a_device_scope_orders_what_came_before_it);
}
