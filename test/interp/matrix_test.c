// Matrix layouts. Each kernel computes its operands from their places in the matrix, so every
// element of the result can be checked against a plain product.
#include "test/interp/suite.h"

static int a_at(int row, int k) {
    return (row * 3 + k * 5) % 7 - 3;
}

static int b_at(int k, int column) {
    return (k * 2 + column * 3) % 11 - 5;
}

#define A_AT(row, k) "i32((" row ") * 3 + (" k ") * 5) %% 7 - 3"
#define B_AT(k, column) "i32((" k ") * 2 + (" column ") * 3) %% 11 - 5"

// Row by row, with 1000 for C.
static const char *product(int rows, int columns, int depth) {
    KgText text = {.arena = test_context->arena};
    for (int i = 0; i < rows * columns; i++) {
        int sum = 1000;
        for (int k = 0; k < depth; k++)
            sum += a_at(i / columns, k) * b_at(k, i % columns);
        kg_text_format(&text, "%s%d", i ? " " : "", sum);
    }
    return kg_text_string(&text);
}

static const struct {
    const char *type;
    int size, depth;
} mfma[] = {{"f16", 32, 8}, {"bf16", 16, 16}, {"i8", 16, 32}, {"f32", 32, 2}, {"f64", 16, 4}};

START_TEST(multiply_has_the_mfma_layout) {
    KgArena *arena = test_context->arena;
    int size = mfma[_i].size, depth = mfma[_i].depth, share = size * depth / 64;
    const char *type = mfma[_i].type;
    const char *coordinates = kg_format(
        arena,
        "%%i = unroll(size=%d)\n%%e = vgpr(size=%d)\n%%o = user($Y)\n"
        "map %%e, %%wi -> %%o (index=(%%e / 4 * %d + %%wi / %d * 4 + %%e %% 4) * %d + %%wi %% %d)",
        share, size * size / 64, 256 / size, size, size, size);
    const char *control = kg_format(
        arena,
        "%%a = allocate<%s>(count=%d)\n%%b = allocate<%s>(count=%d)\n%%r = assign<u32>(%%wi %% "
        "%d)\n"
        "unroll(%%i) {\n%%k = assign<u32>(%%wi / %d * %d + %%i)\n"
        "%%a[%%i] = assign<%s>(%s(" A_AT(
            "%%r", "%%k") "))\n"
                          "%%b[%%i] = assign<%s>(%s(" B_AT(
                              "%%k", "%%r") "))\n}\n"
                                            "%%d = multiply<%s>(%%a, %%b, 1000, shape=[%d, %d, "
                                            "%d], layout=mfma)\n"
                                            "store_tiled<u32>(u32(%%d), %%o, elements=[%%e])",
        type, share, type, share, size, size, share, type, type, type, type, type, size, size,
        depth);
    expect_result(&(Example){"workgroup=[64], grid=[1], wave=64", coordinates, control,
                             product(size, size, depth)});
}
END_TEST

static const struct {
    const char *type;
    int packing, wave, repeat;
    bool paired;
} systolic[] = {{"f16", 2, 8, 8, false},
                {"i8", 4, 8, 3, false},
                {"bf16", 2, 16, 3, false},
                {"f16", 2, 8, 8, true},
                {"i8", 4, 8, 2, true}};

// With two waves, only the odd one's result is stored: half of its A comes from the even one.
START_TEST(dpas_takes_a_as_a_block) {
    KgArena *arena = test_context->arena;
    int packing = systolic[_i].packing, wave = systolic[_i].wave, repeat = systolic[_i].repeat;
    int waves = 1 + systolic[_i].paired, rows = repeat / waves, depth = 8 * packing;
    int share = (rows * 8 + wave - 1) / wave * packing;
    const char *type = systolic[_i].type;
    const char *coordinates =
        kg_format(arena,
                  "%%i = unroll(size=%d)\n%%k = unroll(size=%d)\n%%e = vgpr(size=%d)\n"
                  "%%o = user($Y)\nflatten %%e, %%lane -> %%o",
                  share, depth, repeat);
    const char *control = kg_format(
        arena,
        "%%a = allocate<%s>(count=%d)\n%%b = allocate<%s>(count=%d)\nunroll(%%i) {\n"
        "%%p = assign<u32>((%%i / %d * %d + %%lane) * %d + %%i %% %d + %%wave * %d)\n"
        "%%a[%%i] = assign<%s>(%s(" A_AT(
            "%%p / %d",
            "%%p %% %d") "))\n}\n"
                         "unroll(%%k) { %%b[%%k] = assign<%s>(%s(" B_AT(
                             "%%k", "%%lane") ")) }\n"
                                              "%%d = %s<%s>(1000, %%b, %%a, repeat=%d)\n"
                                              "conditional(%%wave == %d) { "
                                              "store_tiled<u32>(u32(%%d), %%o, elements=[%%e]) }",
        type, share, type, depth, packing, wave, packing, packing, rows * depth, type, type, depth,
        depth, type, type, waves > 1 ? "dpasw" : "dpas", type, repeat, waves - 1);
    expect_result(
        &(Example){kg_format(arena, "workgroup=[%d], grid=[1], wave=%d", wave * waves, wave),
                   coordinates, control, product(repeat, wave, depth)});
}
END_TEST

START_TEST(dpas_names_slots_and_others_name_elements) {
    expect_result(
        &(Example){GRF, "",
                   "%c = allocate<f32>(count=2, permute=[1, 0])\n"
                   "%c[0] = assign<f32>(100.0)\n%c[1] = assign<f32>(200.0)\n"
                   "%c[0] = dpas<f16>(%c[0], 1.0, 1.0, repeat=1)\n"
                   "conditional(%wi < 2, mode=exec) {" OUT("u32(%wi == 0 ? %c[0] : %c[1])") "\n}",
                   "100 216"});
}
END_TEST

void add_matrix_tests(TCase *tests) {
    tcase_add_loop_test(tests, multiply_has_the_mfma_layout, 0, KG_COUNT_OF(mfma));
    tcase_add_loop_test(tests, dpas_takes_a_as_a_block, 0, KG_COUNT_OF(systolic));
    tcase_add_test(tests, dpas_names_slots_and_others_name_elements);
}
