#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/evaluate.h"
#include "ir/literal.h"
#include "ir/print.h"
#include "ir/repair.h"
#include "support/random.h"
#include "test/harness.h"

static KgKernel *read_kernel(const char *text) {
    KgModule *module = kg_parse(test_context, test_source(text));
    ck_assert_msg(module && kg_verify_module(module), "%s", test_diagnostics());
    return module->kernels.items[0];
}

static KgKernel *read_control(const char *control) {
    return read_kernel(
        kg_format(test_context->arena,
                  "kernel @k() {\nlaunch(workgroup=[8], grid=[1])\ncontrol {\n%s\n}\n}", control));
}

// The text is read back, so it must also be valid.
static const char *text_of(const KgKernel *kernel) {
    KgText text = {.arena = test_context->arena};
    kg_print_kernel(&text, kernel);
    read_kernel(kg_text_string(&text));
    return kg_text_string(&text);
}

static const struct {
    const char *expression, *value;
} meanings[] = {
    {"-2147483648 / -1", "-2147483648"},
    {"7 / 0", "0"},
    {"-7 % 0", "-7"},
    {"-7 / 2", "-3"},
    {"-7 % 2", "-1"},
    {"1 << 33", "2"},
    {"-8 >> 1", "-4"},
    {"lshr(i8(-8), 1)", "124"},
    {"mul_hi(i64(-1), 1)", "-1"},
    {"mul_hi(u64(0xffffffffffffffff), 2)", "1"},
    {"bit_extract(0xab00, 8, 8)", "-85"},
    {"bit_extract(u32(0xab00), 8, 8)", "171"},
    {"random(u32(0x80000000))", "197"},
    {"i32(f32(5e9))", "2147483647"},
    {"u32(f32(-1.0))", "0"},
    {"i64(f64(nan))", "0"},
    {"i32(f32(-2.9))", "-2"},
    {"u64(i8(-1))", "18446744073709551615"},
    {"f32(i64(0x4000004000000001))", "4.6116866e+18"}, // a double on the way would round down
    {"min(nan, 1.0)", "1.0"},
    {"min(0.0, -0.0)", "-0.0"},
    {"max(-0.0, 0.0)", "0.0"},
    {"fma(f16(1.001), 1.001, -1.002)", "9.5e-07"},
    {"nan != nan", "true"},
};

START_TEST(operators_mean_what_the_manual_says) {
    KgKernel *kernel = read_kernel(kg_format(
        test_context->arena, "kernel @k() {\narguments { %%v = %s }\n}", meanings[_i].expression));
    KgExpr expr = kernel->arguments.items[0]->argument.value;
    KgText text = {.arena = test_context->arena};
    uint64_t bits;
    ck_assert(kg_evaluate(kernel, expr, NULL, NULL, &bits));
    kg_print_literal(&text, kg_type_of(kernel, expr), bits);
    ck_assert_str_eq(kg_text_string(&text), meanings[_i].value);
}
END_TEST

START_TEST(literals_read_back_with_their_bits) {
    KgType type = _i;
    KgRandom random = {type};
    KgText text = {.arena = test_context->arena};
    for (int trial = 0; trial < 3000; trial++) {
        uint64_t bits =
                     kg_random_next(&random) >> (trial % 2 ? 0 : trial % 64) & kg_type_mask(type),
                 again;
        text.size = 0;
        kg_print_literal(&text, type, bits);
        const char *spelling = kg_text_string(&text);
        if (strncmp(spelling, "bitcast", 7) != 0 &&
            (kg_read_literal(test_context->arena, spelling, type, &again) || again != bits))
            ck_abort_msg("%s does not read back as %s", spelling, kg_type_name(type));
    }
}
END_TEST

START_TEST(equal_expressions_are_equal_ids) {
    KgKernel *kernel = read_control("%x = assign<u32>(1)");
    KgExpr name = kernel->control.items[0]->result, sums[1000];
    for (uint32_t i = 0; i < KG_COUNT_OF(sums); i++)
        sums[i] =
            kg_binary(kernel, i % 2 ? KG_ADD : KG_XOR, name, kg_constant(kernel, KG_U32, i / 2));
    for (uint32_t i = 0; i < KG_COUNT_OF(sums); i++) {
        ck_assert_uint_eq(
            kg_binary(kernel, i % 2 ? KG_ADD : KG_XOR, name, kg_constant(kernel, KG_U32, i / 2)),
            sums[i]);
        ck_assert_uint_ne(sums[i], sums[(i + 1) % KG_COUNT_OF(sums)]);
    }
}
END_TEST

START_TEST(fresh_names_are_free) {
    KgKernel *kernel =
        read_control("%a = assign<u32>(1)\n%a.t = assign<u32>(1)\n%a.t.2 = assign<u32>(1)");
    KgName stem = kg_symbol(kernel, kernel->control.items[0]->result)->name;
    KgName first = kg_fresh_name(kernel, stem, "t"), second = kg_fresh_name(kernel, stem, "t");
    ck_assert_str_eq(kg_name_text(test_context, first), "%a.t.1");
    ck_assert_str_eq(kg_name_text(test_context, second), "%a.t.3");
}
END_TEST

static const char *without_first_operation(const char *control) {
    KgKernel *kernel = read_control(control);
    KgOwners owners = kg_register_owners(kernel, test_context->arena);
    KgRegion rest = {0};
    kg_region_replace(kernel, &rest, kernel->control.items[0], NULL, 0);
    for (uint32_t i = 1; i < kernel->control.count; i++)
        KG_PUSH(kernel->arena, &rest, kernel->control.items[i]);
    kernel->control = rest;
    kg_repair_definitions(kernel, &owners);
    return text_of(kernel);
}

START_TEST(a_new_first_definition_says_all) {
    ck_assert_contains(
        without_first_operation("%r = assign<u32>(0, count=4, reg=sgpr)\n%r = assign<u32>(1)"),
        "control {\n    %r = assign<u32>(1, count=4, reg=sgpr)\n");
    ck_assert_contains(
        without_first_operation("%r = assign<u32>(0, count=4)\n%r[1] = assign<u32>(1)"),
        "%r = allocate<u32>(count=4)\n    %r[1] =");
}
END_TEST

START_TEST(a_register_does_not_fall_into_a_scope) {
    ck_assert_contains(
        without_first_operation(
            "%r = assign<u32>(0)\nscope { %r = assign<u32>(1) }\n%s = assign<u32>(%r)"),
        "%r = allocate<u32>\n    scope {");
}
END_TEST

START_TEST(deleting_an_operation_keeps_the_order) {
    ck_assert_contains(
        without_first_operation("#a: %r = assign<u32>(0, count=2)\n%r[0] = assign<u32>(1, "
                                "after=[#a])\n%r[1] = assign<u32>(1, after=[#a])"),
        "#a: nop\n");
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_loop_test(tests, operators_mean_what_the_manual_says, 0, KG_COUNT_OF(meanings));
    tcase_add_loop_test(tests, literals_read_back_with_their_bits, KG_BOOL, KG_POINTER);
    tcase_add_test(tests, equal_expressions_are_equal_ids);
    tcase_add_test(tests, fresh_names_are_free);
    tcase_add_test(tests, a_new_first_definition_says_all);
    tcase_add_test(tests, a_register_does_not_fall_into_a_scope);
    tcase_add_test(tests, deleting_an_operation_keeps_the_order);
}
