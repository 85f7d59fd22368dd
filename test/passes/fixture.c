#include "test/passes/fixture.h"

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/print.h"
#include "passes/pipeline.h"

KgModule *parse_module(const char *text) {
    KgModule *module = kg_parse(test_context, test_source(text));
    if (!module || !kg_verify_module(module))
        ck_abort_msg("%.1500s", test_diagnostics());
    return module;
}

void run_passes(KgModule *module, const char *pipeline) {
    KgPipeline stages = {0};
    if (!kg_pipeline_parse(test_context, &stages, pipeline) ||
        !kg_run_pipeline(&stages, module, NULL, NULL))
        ck_abort_msg("%.1500s", test_diagnostics());
}

const char *module_text(const KgModule *module) {
    KgText text = {.arena = test_context->arena};
    kg_print_module(&text, module);
    return kg_text_string(&text);
}

static const char *run_on_text(const char *text, const char *pipeline) {
    KgModule *module = parse_module(text);
    run_passes(module, pipeline);
    const char *result = module_text(module);
    kg_arena_destroy(module->arena);
    return result;
}

const char *optimise(const char *text, const char *pipeline) {
    const char *once = run_on_text(text, pipeline), *twice = run_on_text(once, pipeline);
    size_t at = 0;
    while (once[at] && once[at] == twice[at])
        at++;
    if (once[at] == twice[at])
        return once;
    while (at && once[at - 1] != '\n')
        at--;
    ck_abort_msg("a second run of %s changes\n%.600s\nto\n%.600s", pipeline, once + at, twice + at);
    return NULL;
}

void test_register(TCase *tests) {
    add_division_tests(tests);
    add_expression_tests(tests);
    add_pitfall_tests(tests);
    add_manager_tests(tests);
    add_size_tests(tests);
}
