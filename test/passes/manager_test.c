// The pass manager: pipelines as text, verification, and the watch.
#include "passes/pipeline.h"
#include "test/passes/fixture.h"

static const char *const small_kernel = "kernel @k($n: u32) {\n"
                                        "  launch(workgroup=[8], grid=[1])\n"
                                        "  control {\n"
                                        "    %a = assign<u32>($n * 1)\n"
                                        "    %b = assign<u32>(%a)\n"
                                        "  }\n"
                                        "}\n";

static bool run_one(const KgPass *pass, KgModule *module, KgWatch *watch) {
    KgStage stage = {.pass = pass};
    return kg_run_pipeline(&(KgPipeline){.items = &stage, .count = 1}, module, NULL, watch);
}

static bool give_wrong_type(const KgPassRun *run) {
    run->kernel->control.items[0]->assign.value = kg_constant(run->kernel, KG_F32, 0);
    return true;
}

START_TEST(a_pass_that_breaks_the_kernel_is_named) {
    static const KgPass breaker = {"breaker", "", .run = give_wrong_type};
    ck_assert(!run_one(&breaker, parse_module(small_kernel), NULL));
    const char *said = test_diagnostics();
    ck_assert_contains(said, "4:10: error: the value of 'assign' must be u32, not f32");
    ck_assert_contains(said, "error: pass 'breaker' left @k invalid");
}
END_TEST

static bool drop_first(const KgPassRun *run) {
    run->kernel->control.items++;
    run->kernel->control.count--;
    return true;
}

START_TEST(a_lost_first_definition_is_repaired) {
    static const KgPass dropper = {"dropper", "", .run = drop_first};
    KgModule *module = parse_module(small_kernel);
    ck_assert(run_one(&dropper, module, NULL));
    ck_assert_contains(module_text(module), "%a = allocate<u32>\n");
}
END_TEST

START_TEST(a_printed_pipeline_reads_back) {
    KgPipeline pipeline = {0};
    ck_assert(kg_pipeline_parse(test_context, &pipeline,
                                " dce , unroll< max-size = 4 >,clean-arguments<arithmetic>"));
    KgText text = {.arena = test_context->arena};
    kg_print_pipeline(&text, &pipeline);
    ck_assert_str_eq(kg_text_string(&text), "dce,unroll<max-size=4>,clean-arguments\n");
    ck_assert(kg_pipeline_parse(test_context, &pipeline, kg_text_string(&text)));
    ck_assert_uint_eq(pipeline.count, 6);
    ck_assert_uint_eq(pipeline.items[4].options[0], 4);
}
END_TEST

START_TEST(stopping_is_no_error) {
    const char *names[] = {"canonicalize", "clean-arguments"};
    KgText out = {.arena = test_context->arena};
    KgWatch *watch = kg_watch_create(
        test_context,
        &(KgWatchOptions){.passes = {names, 2}, .stop_after = {names, 1}, .out = &out});
    ck_assert(!kg_watch_stopped(watch));
    ck_assert(kg_prepare_module(parse_module(small_kernel), NULL, 1, watch));
    ck_assert(kg_watch_stopped(watch));
    ck_assert_uint_eq(out.size, 0);
}
END_TEST

START_TEST(every_level_is_settled_by_one_run) {
    static const char *const examples[] = {"collatz",   "divide", "gemm",      "gemm_dpas",
                                           "gemm_mfma", "linear", "modes",     "narrow",
                                           "packing",   "saxpy",  "row_scale", "transpose"};
    for (size_t i = 0; i < KG_COUNT_OF(examples); i++) {
        const char *path = kg_format(test_context->arena, "lit-tests/examples/%s.kg", examples[i]);
        const char *result = optimise(test_read_source(path)->text, kg_levels[_i]);
        ck_assert_ptr_null(strchr(strstr(result, "coordinates {"), '$'));
    }
}
END_TEST

void add_manager_tests(TCase *tests) {
    tcase_add_test(tests, a_pass_that_breaks_the_kernel_is_named);
    tcase_add_test(tests, a_lost_first_definition_is_repaired);
    tcase_add_test(tests, a_printed_pipeline_reads_back);
    tcase_add_test(tests, stopping_is_no_error);
    tcase_add_loop_test(tests, every_level_is_settled_by_one_run, 0, KG_MAX_LEVEL + 1);
}
