#include "test/interp/suite.h"

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "interp/interpreter.h"

enum { COUNT = 1024, STEP_LIMIT = 100000 };

static const char hardware[] = "%wg = workgroup(0)\n%wi = workitem(0)\n%wave = wavefront\n"
                               "%lane = lane\n%x = user($X)\n%y = user($Y)\n"
                               "tile %x -> %wg, %wi\nflatten %wg, %wi -> %y\n";

static KgArray *counting(KgType type) {
    KgArray *array = kg_array_create(test_context->arena, type, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        kg_array_set(array, i, kg_is_float(type) ? kg_float_bits(type, i) : i);
    return array;
}

static KgStatus run(const Example *example, KgArray *output) {
    KgArena *arena = test_context->arena;
    const char *text = kg_format(
        arena,
        "kernel @k($X: ptr<u32> align(16), $Y: ptr<u32> align(16), $H: ptr<f16>, $n: u32) {\n%s\n"
        "sample($n=3)\narguments { %%m = $n + 1 }\ncoordinates {\n%s%s\n}\ncontrol {\n%s\n}\n}\n",
        example->launch ? kg_format(arena, "launch(%s)", example->launch) : "",
        example->launch ? hardware : "", example->coordinates, example->control);
    KgModule *module = kg_parse(test_context, test_source(text));
    ck_assert_msg(module && kg_verify_module(module), "%s", test_diagnostics());
    KgKernel *kernel = module->kernels.items[0];
    KgArguments *arguments = kg_arguments_create(arena, kernel);
    kg_arguments_take_sample(arguments, kernel, 0);
    arguments->items[0].array = counting(KG_U32);
    arguments->items[1].array = output;
    arguments->items[2].array = counting(KG_F16);
    return kg_interpret(kernel, arguments, (KgRunOptions){.step_limit = STEP_LIMIT});
}

void expect_result(const Example *example) {
    KgArray *output = kg_array_create(test_context->arena, KG_U32, COUNT);
    ck_assert_msg(run(example, output) == KG_OK, "%s", test_diagnostics());
    uint32_t end = COUNT;
    while (end && !kg_array_get(output, end - 1))
        end--;
    KgText text = {.arena = test_context->arena};
    for (uint32_t i = 0; i < end; i++)
        kg_text_format(&text, "%s%u", i ? " " : "", (unsigned)kg_array_get(output, i));
    ck_assert_str_eq(kg_text_string(&text), example->expected);
}

void expect_fault(const Example *example) {
    KgStatus status = run(example, kg_array_create(test_context->arena, KG_U32, COUNT));
    const char *said = test_diagnostics();
    ck_assert_contains(said, example->expected);
    ck_assert_contains(said, "<test>:");
    ck_assert_int_eq(status, KG_FAULTED);
}

void test_register(TCase *tests) {
    add_operation_tests(tests);
    add_fault_tests(tests);
    add_matrix_tests(tests);
    add_further_tests(tests);
}
