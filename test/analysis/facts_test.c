// What kg_facts must know, and what it must not claim.
#include "test/analysis/kernel.h"

static void describe(void *data, KgSymbolic *symbolic, KgKernel *kernel, const KgNode *node) {
    if (!node->result || strcmp(kg_symbol_name(kernel, node->result), "%x") != 0)
        return;
    KgFacts facts = kg_facts(symbolic, node->assign.value);
    kg_text_signed(data, (int64_t)facts.low);
    if (facts.modulus)
        kg_text_format(data, "..%lld", (long long)facts.high);
    if (facts.modulus > 1)
        kg_text_format(data, " by %llu", (unsigned long long)facts.modulus);
}

// The facts of what the control graph assigns to %x.
static const char *facts_of(const char *control) {
    KgText text = {.arena = test_context->arena};
    const char *source = kg_format(test_context->arena,
                                   "kernel @k($N: u32 multiple_of(512), $K: u32, $d: i32) {\n"
                                   "launch(workgroup=[64], grid=[$N / 512])\n"
                                   "arguments {\n%%n = $N\n%%half = %%n / 2\n}\n"
                                   "coordinates {\n%%wg = workgroup(0)\n%%wi = workitem(0)\n%%lane "
                                   "= lane\n%%wave = wavefront\n"
                                   "%%u = unroll(size=4)\n%%row = subdim(0, size=4)\n%%i = "
                                   "for_loop\n%%j = for_loop(size=10)\n}\n"
                                   "control {\n%s\n}\n}\n",
                                   control);
    test_walk(test_kernel(test_source(source)), describe, &text);
    return kg_text_string(&text);
}

#define X(type, value) "%x = assign<" type ">(" value ")"
#define LOOP(counter, condition, step, body)                                                       \
    "for_loop(" condition ") init { " counter " = assign<u32>(0) } body {\n" body                  \
    "\n} increment { " counter " = assign<u32>(" counter " + " step ") }\n"

static const struct {
    const char *control, *facts;
} cases[] = {
    // Promises, arguments and hardware.
    {X("u32", "%half"), "0..2147483392 by 256"},
    {X("u32", "%wi * 8 + 3"), "3..507 by 8"},
    {X("u32", "%lane + %wave"), "0..70"},
    {X("u32", "shl_add(%wi & 3, 4, %wi >> 4)"), "0..51"},
    {X("u32", "mul_hi(%wi, 0x55555556)"), "0..21"},
    // Wrapping keeps the low bits only.
    {X("u32", "$K * 12 + 1"), "1..4294967293 by 4"},
    {X("u32", "%wi - 1"), "0..4294967295"},
    {X("i32", "i32(%wi) - 1"), "-1..62"},
    {X("u32", "%wi % $K"), "0..63"},
    {X("u32", "$K % %wi"), "0..4294967295"},
    // Sizes.
    {"unroll(%u) { " X("u32", "(%u * 64 + %wi) / 64") " }", "0..3"},
    {"set_coordinate(%u, $K) { " X("u32", "%u") " }", "0..3"},
    {"set_coordinate(%row, $K) { " X("u32", "%row") " }", "0..4294967295"},
    {"set_coordinate(%wi, 5) { " X("u32", "%wi") " }", "5"},
    {LOOP("%j", "%j < $K", "1", X("u32", "%j")), "0..9"},
    {LOOP("%j", "%j < $K", "1", "nop") X("u32", "%j"), "0..4294967295"},
    // Registers and counters.
    {"%r = assign<u32>(%wi * 4)\n" X("u32", "%r"), "0..252 by 4"},
    {"%r = assign<u32>(4)\nconditional($d > 0) { %r = assign<u32>(10) }\n" X("u32", "%r"),
     "4..10 by 6"},
    {LOOP("%i", "%i < 100", "32", X("u32", "%i")), "0..96 by 32"},
    {LOOP("%i", "%i < $K", "8", "%r = assign<u32>(%i * 2)\n" X("u32", "%r")),
     "0..4294967280 by 16"},
    {LOOP("%i", "%i < 100", "1", "%i = assign<u32>(%i + 7)\n" X("u32", "%i")), "0..4294967295"},
    // Comparisons.
    {X("bool", "%wg * 512 + %wi * 8 + 7 < %n"), "1"},
    {X("bool", "%wg * 512 + %wi * 8 + 8 < %n"), "0..1"},
    {X("bool", "%wg * 512 >= $N"), "0"},
    {LOOP("%i", "%i < $K / 64", "1", X("bool", "%i * 64 + %wi < $K")), "1"},
    {LOOP("%i", "%i < ($K + 63) / 64", "1", X("bool", "%i * 64 + %wi < $K")), "0..1"},
    {LOOP("%i", "%i < (%n + 63) >> 6", "1", X("bool", "%i * 64 + %wi < $N")), "1"},
    {LOOP("%i", "%i < $K", "1", "set_coordinate(%i, %i + 1) { " X("bool", "%i < $K") " }"), "0..1"},
    {"conditional(%wg < $K) { nop } else { " X("bool", "$K <= %wg") " }", "1"},
    {"conditional(%wg < $K, mode=exec) { " X("bool", "%wg < $K") " }", "0..1"},
};

START_TEST(facts_are_as_listed) {
    ck_assert_str_eq(facts_of(cases[_i].control), cases[_i].facts);
}
END_TEST

START_TEST(a_long_sum_needs_no_stack) {
    KgText control = {.arena = test_context->arena};
    kg_text_put(&control, "%x = assign<bool>(%wi");
    for (unsigned term = 1; term < 200000; term++)
        kg_text_put(&control, " + %wi");
    kg_text_put(&control, " <= 12600000)");
    ck_assert_str_eq(facts_of(kg_text_string(&control)), "1");
}
END_TEST

void test_register_facts(TCase *tests) {
    tcase_add_loop_test(tests, facts_are_as_listed, 0, KG_COUNT_OF(cases));
    tcase_add_test(tests, a_long_sum_needs_no_stack);
}
