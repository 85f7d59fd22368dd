// Layouts, refusals, the sizes of filled buffers, comparisons, and the .npy format.
#include <math.h>

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "launch/launch.h"
#include "test/harness.h"

static KgKernel *read_kernel(const char *text) {
    KgModule *module = kg_parse(test_context, test_source(text));
    ck_assert_msg(module && kg_verify_module(module), "%s", test_diagnostics());
    return module->kernels.items[0];
}

static const char *describe(const KgKernel *kernel, const KgPlaces *layout) {
    KgText text = {.arena = test_context->arena};
    KG_FOR_EACH (const KgPlace, place, &layout->places)
        kg_text_format(&text, "%s:%u+%u ", kg_symbol_name(kernel, place->symbol), place->offset,
                       place->size);
    kg_text_unsigned(&text, layout->size);
    return kg_text_string(&text);
}

START_TEST(the_block_holds_entries_and_then_the_names_in_use) {
    KgArena *arena = test_context->arena;
    KgKernel *kernel = read_kernel(
        "kernel @k($unused: u64, $b: i8, $P: ptr<f16> align(8), $h: f16, $g: u32, $m: u32) {\n"
        "launch(workgroup=[1], grid=[$g])\nsample($unused=0, $b=-2, $h=-1.0, $g=5, $m=6)\n"
        "arguments {\n%t = $m > 1\n%w = u64($m)\n}\ncoordinates {\n%p = user($P)\n"
        "%wg = workgroup(0)\n%wi = workitem(0)\nflatten %wi, %wg -> %p\n}\n"
        "control { store_vgpr<f16>($h + f16($b), %p) }\n}\n");
    KgPlaces layout = kg_argument_layout(kernel, arena);
    ck_assert_str_eq(describe(kernel, &layout), "%t:0+4 %w:8+8 $b:16+4 $P:24+8 $h:32+4 $g:36+4 40");
    KgLaunch *launch =
        kg_launch_create(arena, kernel, kg_sample_arguments(arena, kernel, 0, 0, 0), 0);
    ck_assert(kg_launch_place_buffers(launch));
    const KgDispatch *dispatch = kg_launch_dispatch(launch, &layout);
    uint64_t address = dispatch->buffers.items[0]->address;
    const uint32_t expected[] = {1,      0, 6, 0, 0xfffffffe, 0, (uint32_t)address, address >> 32,
                                 0xbc00, 5};
    ck_assert_mem_eq(dispatch->block, expected, sizeof expected);
    ck_assert_uint_eq(address % 16, 8);
}
END_TEST

START_TEST(only_used_lds_has_a_place) {
    KgKernel *kernel = read_kernel(
        "kernel @k() {\nlaunch(workgroup=[1], grid=[1])\ncoordinates {\n%wi = workitem(0)\n"
        "%a = lds<u8>(size=17)\n%idle = lds<u32>(size=9)\n%b = lds<f32>(size=3)\n"
        "%view = lds_view<u8>(%b)\npass_through %wi -> %a\npass_through %wi -> %view\n}\n"
        "control {\nstore_vgpr<u8>(1, %view)\nstore_vgpr<u8>(1, %a)\n}\n}\n");
    KgPlaces layout;
    ck_assert(kg_lds_layout(kernel, test_context->arena, &layout));
    ck_assert_str_eq(describe(kernel, &layout), "%a:0+17 %b:32+12 44");
}
END_TEST

#define MATRIX(size, stride)                                                                       \
    "%u = user($P)\n%r = subdim(0, size=" size ", stride=" stride ")\n"                            \
    "%c = subdim(1, size=2, stride=1)\nsplit %u -> %r, %c\nflatten %r, %c -> %wi"
#define ROW(keys) "%u = user($P" keys ")\npass_through %u -> %wi"

// clang-format off
static const struct {
    const char *parameter, *value, *grid, *coordinates;
    const char *outcome; // the elements that $P is given, or a part of the error
} launches[] = {
    {"u32", "7", "1", ROW(", size=$n, offset=2"), "9"},
    {"u32", "7", "1", ROW(""), "4"},
    {"u32", "7", "$n", "%u = user($P)\n%wg = workgroup(0)\ntile %u -> %wg, %wi", "28"},
    {"u32", "7", "1", MATRIX("3", "$n"), "16"},
    {"u32", "0", "1", MATRIX("$n", "0xffffffff"), "0"},
    {"i32 multiple_of(3)", "-6", "1", ROW(""), "4"},
    {"u32", "7", "1", "%u = user($P)\nmap %u -> %wi (index=%wi)", "does not follow from its dimensions"},
    {"u32 multiple_of(4)", "6", "1", ROW(""), "'$n' is 6, and was promised to be a multiple of 4"},
    {"i32", "-1", "1", ROW(", size=$n"), "the size of '%u' is -1"},
    {"i64", "-1", "1", ROW(", offset=$n"), "the offset of '%u' is -1"},
    {"i16", "-1", "1", MATRIX("2", "$n"), "the stride of '%r' is -1"},
    {"i32", "-1", "$n", ROW(""), "axis 0 of the grid is -1"},
    {"u64", "4294967296", "$n", ROW(""), "axis 0 of the grid is 4294967296"},
    {"u32", "1073741824", "1", ROW(", size=$n"), "'%u' spans 1073741824 elements of f32"},
    {"u32", "1073741822", "1", MATRIX("2", "$n"), "'%u' spans 1073741824 elements"},
    {"u32", "1073741821", "1", MATRIX("2", "$n"), "over 1 GiB is not filled"},
    {"u64", "1073741822", "1", MATRIX("2", "$n"), "over 1 GiB is not filled"},
};
// clang-format on

START_TEST(a_launch_is_sized_or_refused) {
    KgArena *arena = test_context->arena;
    KgKernel *kernel = read_kernel(kg_format(
        arena,
        "kernel @k($P: ptr<f32>, $n: %s) {\nlaunch(workgroup=[4], grid=[%s])\nsample($n=%s)\n"
        "coordinates {\n%%wi = workitem(0)\n%s\n}\ncontrol { %%v = load_vgpr<f32>(%%u) }\n}\n",
        launches[_i].parameter, launches[_i].grid, launches[_i].value, launches[_i].coordinates));
    const KgArguments *arguments = kg_sample_arguments(arena, kernel, 0, 0, 0);
    if (arguments)
        ck_assert_str_eq(
            kg_format(arena, "%u", (unsigned)kg_array_count(arguments->items[0].array)),
            launches[_i].outcome);
    else
        ck_assert_contains(test_diagnostics(), launches[_i].outcome);
}
END_TEST

static bool agree_as(KgType type, double expected, double actual, KgTolerance tolerance) {
    KgArena *arena = test_context->arena;
    KgCommandArgument sides[2] = {{.name = "Y", .array = kg_array_create(arena, type, 2)},
                                  {.name = "Y", .array = kg_array_create(arena, type, 2)}};
    for (int side = 0; side < 2; side++) {
        kg_array_set(sides[side].array, 0, kg_float_bits(type, 1000));
        kg_array_set(sides[side].array, 1, kg_float_bits(type, side ? actual : expected));
    }
    KgDifference difference;
    bool same = kg_arguments_agree(&(KgArguments){&sides[0], 1, arena},
                                   &(KgArguments){&sides[1], 1, arena}, tolerance, &difference);
    ck_assert(same || strcmp(difference.element, "$Y[1]") == 0);
    return same;
}

static bool agree(double expected, double actual, KgTolerance tolerance) {
    return agree_as(KG_F32, expected, actual, tolerance);
}

START_TEST(comparisons_are_exact_unless_told) {
    ck_assert(agree(NAN, -NAN, (KgTolerance){0}));
    ck_assert(!agree(0.0, -0.0, (KgTolerance){0}));
    ck_assert(!agree(1, NAN, (KgTolerance){.absolute = 9}));
    ck_assert(!agree(INFINITY, 1, (KgTolerance){.relative = 9}));
    ck_assert(agree(100, 101, (KgTolerance){.relative = 0.011}));
    ck_assert(!agree(100, 102, (KgTolerance){.relative = 0.011, .absolute = 0.5}));
    ck_assert(agree(0, 0.001, (KgTolerance){.unordered_sums = true}));
    ck_assert(!agree(0, 0.01, (KgTolerance){.unordered_sums = true}));
    ck_assert(agree_as(KG_F4E2M1, 0, 0.5, (KgTolerance){.unordered_sums = true}));
    ck_assert(!agree_as(KG_F4E2M1, 0, 1, (KgTolerance){.unordered_sums = true}));
    ck_assert(!agree_as(KG_F4E2M1, 1, 2, (KgTolerance){.unordered_sums = true}));
}
END_TEST

#define HEADER(descr, order, shape)                                                                \
    "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }"

// clang-format off
static const struct {
    int version;
    KgType type;
    const char *header;
    const char *outcome; // of the bytes 1, 2, 3, 4: the elements, or a part of the error
} files[] = {
    {1, KG_U16, HEADER("'<u2'", "False", "(2,)"), "[513, 1027]"},
    {2, KG_U16, HEADER("'>u2'", "False", "(1, 2)"), "[258, 772]"},
    {3, KG_I32, HEADER("'<i4'", "False", "()"), "[67305985]"},
    {1, KG_U8, "{\"shape\":(2L,2L),\"fortran_order\":False,\"descr\":\"|u1\"}\n", "[1, 2, 3, 4]"},
    {1, KG_BOOL, HEADER("'|b1'", "True", "(4, 1)"), "[true, true, true, true]"},
    {1, KG_BF16, HEADER("'<V2'", "False", "(2,)"), "[9.5e-38, 1.54e-36]"},
    {1, KG_F8E4M3, HEADER("'<V1'", "False", "(4,)"), "[0.00"},
    {1, KG_F8E5M2, HEADER("'<f1'", "False", "(4,)"), "e-05, "},
    {1, KG_F8E4M3, HEADER("'<f1'", "False", "(4,)"), "its dtype is '<f1'"},
    {1, KG_F4E2M1, HEADER("'|u1'", "False", "(2, 2)"), "[0.5, 0.0, 1.0, 0.0, 1.5, 0.0, 2.0, 0.0]"},
    {1, KG_F4E2M1, HEADER("'<V1'", "False", "(4,)"), "one element in each byte"},
    {1, KG_F6E2M3, HEADER("'<f4'", "False", "(1,)"), "its bits, densely packed, as uint8"},
    {1, KG_F8E4M3, HEADER("'|i1'", "False", "(4,)"), "f8e4m3 needs its bits as uint8"},
    {1, KG_U8, HEADER("'|u1'", "True", "(2, 2)"), "Fortran order"},
    {1, KG_F32, HEADER("'<i4'", "False", "(1,)"), "its dtype is int32, and f32 needs float32"},
    {1, KG_BF16, HEADER("'<f2'", "False", "(2,)"), "bf16 needs its bits as uint16"},
    {1, KG_U32, HEADER("'|O'", "False", "(1,)"), "its dtype is '|O'"},
    {1, KG_I32, HEADER("[('a', '<i4')]", "False", "(1,)"), "structured"},
    {1, KG_U8, HEADER("'|u1'", "False", "(5,)"), "needs 5 bytes of data, and it has 4"},
    {1, KG_U8, HEADER("'|u1'", "False", "(3,)"), "needs 3 bytes"},
    {1, KG_U8, HEADER("'|u1'", "False", "(4611686018427387905, 4)"), "bytes of data"},
    {1, KG_U8, HEADER("'|u1'", "False", "(-4,)"), "malformed"},
    {1, KG_U8, "{'descr': '|u1', 'shape': (4,)}", "malformed"},
    {4, KG_U8, HEADER("'|u1'", "False", "(4,)"), "version 4.0"},
};
// clang-format on

static KgText make_file(int version, const char *header) {
    KgText file = {.arena = test_context->arena};
    const char lengths[] = {(char)version, 0, (char)strlen(header), 0, 0, 0};
    kg_text_put(&file, "\x93NUMPY");
    kg_text_append(&file, lengths, version == 1 ? 4 : 6);
    kg_text_format(&file, "%s\1\2\3\4", header);
    return file;
}

START_TEST(npy_is_read_or_refused_by_name) {
    KgText file = make_file(files[_i].version, files[_i].header), text = {.arena = file.arena};
    KgArray *array;
    const char *problem = kg_read_npy(file.arena, file.bytes, file.size, files[_i].type, &array);
    if (!problem)
        kg_print_array(&text, array);
    ck_assert_contains(problem ? problem : kg_text_string(&text), files[_i].outcome);
}
END_TEST

START_TEST(npy_keeps_its_shape_and_no_prefix_of_it_reads) {
    const char *header = HEADER("'|u1'", "False", "(2, 1, 2)");
    KgText file = make_file(2, header), written = {.arena = file.arena};
    KgArray *array;
    for (size_t size = 0; size < file.size; size++)
        ck_assert(kg_read_npy(file.arena, file.bytes, size, KG_U8, &array));
    ck_assert(!kg_read_npy(file.arena, file.bytes, file.size, KG_U8, &array));
    kg_write_npy(&written, array);
    ck_assert_uint_eq(written.size, 128 + 4);
    ck_assert_mem_eq(written.bytes, "\x93NUMPY\1\0\x76\0", 10);
    ck_assert_mem_eq(written.bytes + 10, header, strlen(header));
    ck_assert_mem_eq(written.bytes + 126, " \n\1\2\3\4", 6);
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_test(tests, the_block_holds_entries_and_then_the_names_in_use);
    tcase_add_test(tests, only_used_lds_has_a_place);
    tcase_add_loop_test(tests, a_launch_is_sized_or_refused, 0, KG_COUNT_OF(launches));
    tcase_add_test(tests, comparisons_are_exact_unless_told);
    tcase_add_loop_test(tests, npy_is_read_or_refused_by_name, 0, KG_COUNT_OF(files));
    tcase_add_test(tests, npy_keeps_its_shape_and_no_prefix_of_it_reads);
}
