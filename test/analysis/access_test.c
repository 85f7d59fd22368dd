// The runs that the back end counts on. Each is written `count@alignment: terms if conditions`.
#include "ir/print.h"
#include "test/analysis/kernel.h"

static void describe(void *data, KgSymbolic *symbolic, KgKernel *kernel, const KgNode *node) {
    if (!kg_node_is(node, KG_LOADS | KG_STORES))
        return;
    const KgAccess *access = kg_analyse_access(symbolic, node);
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        kg_text_format(data, "%s%u@%u: ", access->wide ? "wide " : "", run->count, run->alignment);
        KG_FOR_EACH (const KgExpr, term, &run->terms)
            kg_text_format(data, "%s, ", kg_expr_text(kernel, *term));
        kg_text_unsigned(data, run->constant);
        KG_FOR_EACH (const KgExpr, condition, &run->conditions)
            kg_text_format(data, " if %s", kg_expr_text(kernel, *condition));
        kg_text_character(data, '\n');
    }
}

static const char *runs_in(const KgSource *source) {
    KgText text = {.arena = test_context->arena};
    test_walk(test_kernel(source), describe, &text);
    return kg_text_string(&text);
}

START_TEST(the_gemms_move_sixteen_bytes) {
    const char *runs = runs_in(test_read_source("lit-tests/examples/gemm_mfma.kg"));
    ck_assert_contains(runs,
                       "8@16: %wgm * ($K << 6), (%wi >> 2) * $K, (%wi & 3) << 3, %kt << 5, 0"
                       " if (%wgm << 6) + (%wi >> 2) < $M if ((%wi & 3) << 3) + (%kt << 5) < $K\n");
    ck_assert_contains(runs, "\n8@16: (%wi >> 2) * 40, (%wi & 3) << 3, 0\n");
    ck_assert_contains(runs, "\n1@4: $N * 27, %wgn << 6, %wgm * ($N << 6), ");
    runs = runs_in(test_read_source("lit-tests/examples/gemm_dpas.kg"));
    ck_assert_contains(runs, "\n8@16: %wgn * ($K << 5), %wi * $K, %kt << 5, %ks << 4, 8 if ");
    ck_assert_contains(runs, "\n16@16: %wi << 4, 0\n");
    ck_assert_contains(runs, "\n128@16: %ks << 8, 128\n");
}
END_TEST

START_TEST(promises_make_tests_needless) {
    const char *runs = runs_in(test_read_source("lit-tests/examples/packing.kg"));
    ck_assert_contains(runs, "8@16: %wg << 9, %wi << 3, 0\n1@2: %wg << 9, %wi, 0\n");
    ck_assert_ptr_null(strstr(runs, " if "));
}
END_TEST

#define LOAD "%v = load_tiled<f16>(%p, elements=[%e])"
#define USER "%p = user($P, size=$N)\n"
#define FLAT "%f = linear\ntile %f -> %wg, %wi, %e\n"

static const struct {
    const char *coordinates, *control, *runs;
} cases[] = {
    // Unpacking and packing again cancel, by constants and by launch-time sizes.
    {USER FLAT "%a = adhoc\n%b = adhoc(size=5)\n%c = adhoc(size=3)\nflatten %a, %b, %c -> %f\ntile "
               "%p -> %a, %b, %c",
     LOAD, "4@8: %wg << 8, %wi << 2, 0 if (%wg << 8) + (%wi << 2) < $N\n"},
    {USER FLAT "%a = adhoc\n%b = adhoc(size=$K)\nflatten %a, %b -> %f\ntile %p -> %a, %b", LOAD,
     "4@8: %wg << 8, %wi << 2, 0 if (%wg << 8) + (%wi << 2) < $N\n"},
    // Ranges remove a division.
    {USER "%u = unroll(size=3)\nmap %p -> %u, %wi, %e (index=(%u * 64 + %wi) / 64 * 4 + %e)",
     "unroll(%u) { " LOAD " }", "4@8: %u << 2, 0 if %u << 2 < $N\n"},
    // A swizzle, and a division that has become a multiplication, keep neighbours together.
    {USER "%f = linear\ntile %f -> %wi, %e\nmap %p -> %f, %wg (index=%f ^ (%wg & 7) << 2)", LOAD,
     "4@8: (%wi << 2) ^ ((%wg & 7) << 2), 0 if ((%wi << 2) ^ ((%wg & 7) << 2)) < $N\n"},
    {USER
     "%f = linear\ntile %f -> %wi, %e\nmap %p -> %f (index=%f + (mul_hi(%f, 0xaaaaaaab) >> 3) * 4)",
     LOAD, "4@8: %wi << 2, (%wi / 3) << 2, 0 if (%wi << 2) + ((%wi / 3) << 2) < $N\n"},
    // A halo.
    {USER "%f = linear\ntile %f -> %wi, %e\nmap %p -> %f (index=i32(%f) - 4)", LOAD,
     "4@8: (%wi << 2) - 4, 0 if (i32(%wi) << 2) - 4 >= 0 if (%wi << 2) - 4 < $N\n"},
    // A `set_coordinate` is seen through, unless the region changes what it names.
    {USER "%i = for_loop\n%s = adhoc\ntile %p -> %s, %e",
     "for_loop(%i < 9) init { %i = assign<u32>(0) } body { set_coordinate(%s, %i + 2) { " LOAD
     " } } increment { %i = assign<u32>(%i + 1) }",
     "4@8: %i << 2, 8 if (%i << 2) + 8 < $N\n"},
    {USER "%i = for_loop\n%s = adhoc\ntile %p -> %s, %e",
     "%i = assign<u32>(0)\nset_coordinate(%s, %i + %wi) {\n%i = assign<u32>(1)\n" LOAD "\n}",
     "4@8: %s << 2, 0 if %s << 2 < $N\n"},
    {USER "%s = adhoc\ntile %p -> %s, %e",
     "set_coordinate(%s, %wi) { set_coordinate(%wi, 0) { " LOAD " } }",
     "4@8: %s << 2, 0 if %s << 2 < $N\n"},
    // The size of a subdim is a test even where it is given.
    {"%p = user($P)\n%s = subdim(0, size=4, stride=8)\nsplit %p -> %s, %e",
     "set_coordinate(%s, %wi) { " LOAD " }", "4@16: %wi << 3, 0 if %wi < 4\n"},
    // Without a size, nothing keeps an axis within 4 GiB.
    {"%p = user($P)\n%s = subdim(0, stride=$N)\nsplit %p -> %s, %e\npass_through %s -> %wi", LOAD,
     "wide 4@16: u64(%wi) * u64($N), 0\n"},
    // The grid's size comes as the kernel argument that holds it.
    {USER "%u = unroll(size=3)\ntile %p -> %u, %wg, %e", "unroll(%u) { " LOAD " }",
     "4@8: %wg << 2, %u * (%tiles << 2), 0 if (%wg << 2) + %u * (%tiles << 2) < $N\n"},
    // A packed type vouches for its packs.
    {"%p = user($P, size=$K, offset=$K)\ntile %p -> %wi, %e",
     "%v = load_tiled<f16x2>(%p, elements=[%e])",
     "2@4: %wi << 2, 0 if %wi << 2 < $K\n2@4: %wi << 2, 2 if (%wi << 2) + 2 < $K\n"},
};

START_TEST(runs_are_as_listed) {
    const char *source =
        kg_format(test_context->arena,
                  "kernel @k($P: ptr<f16> align(16), $N: u32 multiple_of(8), $K: u32) {\n"
                  "launch(workgroup=[64], grid=[$K + 1], wave=64)\narguments { %%tiles = $K + 1 }\n"
                  "coordinates {\n%%wg = workgroup(0)\n%%wi = workitem(0)\n%%e = vgpr(size=4, "
                  "stride=1)\n%s\n}\n"
                  "control {\n%s\n}\n}\n",
                  cases[_i].coordinates, cases[_i].control);
    ck_assert_str_eq(runs_in(test_source(source)), cases[_i].runs);
}
END_TEST

// Each work-item has eight elements, from `offset` on.
static const struct {
    const char *type, *offset, *control, *runs;
} narrow_cases[] = {
    {"f4e2m1", "0", "%v = load_tiled<f4e2m1>(%p, elements=[%e])", "8@4: %wi << 3, 0\n"},
    {"f4e2m1", "2", "%v = load_tiled<f4e2m1>(%p, elements=[%e])", "8@1: %wi << 3, 0\n"},
    {"f6e2m3", "0", "%v = load_tiled<f6e2m3>(%p, elements=[%e])", "8@2: %wi << 3, 0\n"},
    // A load may start inside a byte, and a store may not.
    {"f6e2m3", "2", "%v = load_tiled<f6e2m3>(%p, elements=[%e])", "8@0: %wi << 3, 0\n"},
    {"f4e2m1", "$K", "%v = load_tiled<f4e2m1>(%p, elements=[%e])", "8@0: %wi << 3, 0\n"},
    {"f4e2m1", "$K", "store_tiled<f4e2m1>(f4e2m1(1.0), %p, elements=[%e])", "8@1: %wi << 3, 0\n"},
};

START_TEST(alignment_counts_bits) {
    const char *source = kg_format(
        test_context->arena,
        "kernel @k($P: ptr<%s> align(16), $K: u32) {\nlaunch(workgroup=[64], grid=[1], wave=64)\n"
        "coordinates {\n%%wi = workitem(0)\n%%e = vgpr(size=8)\n%%p = user($P, size=512, "
        "offset=%s)\n"
        "tile %%p -> %%wi, %%e\nflatten %%wi, %%e -> %%p\n}\ncontrol {\n%s\n}\n}\n",
        narrow_cases[_i].type, narrow_cases[_i].offset, narrow_cases[_i].control);
    ck_assert_str_eq(runs_in(test_source(source)), narrow_cases[_i].runs);
}
END_TEST

void test_register_access(TCase *tests) {
    tcase_add_test(tests, the_gemms_move_sixteen_bytes);
    tcase_add_test(tests, promises_make_tests_needless);
    tcase_add_loop_test(tests, runs_are_as_listed, 0, KG_COUNT_OF(cases));
    tcase_add_loop_test(tests, alignment_counts_bits, 0, KG_COUNT_OF(narrow_cases));
}
