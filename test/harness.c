#include "test/harness.h"

#include <stdio.h>
#include <stdlib.h>

KgContext *test_context;

const char *test_diagnostics(void) {
    KgText text = {.arena = test_context->arena};
    kg_render_diagnostics(test_context, &text, "test", false);
    return kg_text_string(&text);
}

const KgSource *test_source(const char *text) {
    return kg_source_add(test_context, "<test>", text, strlen(text));
}

const KgSource *test_read_source(const char *path) {
    const char *top = getenv("KG_SOURCE_DIR");
    FILE *file = fopen(kg_format(test_context->arena, "%s/%s", top ? top : "..", path), "rb");
    ck_assert_msg(file, "cannot open %s; set KG_SOURCE_DIR", path);
    KgText text = {.arena = test_context->arena};
    char piece[4096];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file));)
        kg_text_append(&text, piece, size);
    fclose(file);
    return kg_source_add(test_context, path, kg_text_string(&text), text.size);
}

static void create_context(void) {
    test_context = kg_context_create();
}

static void destroy_context(void) {
    kg_context_destroy(test_context);
}

int main(int argc, char **argv) {
    Suite *suite = suite_create(argc ? argv[0] : "kgir");
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, create_context, destroy_context);
    tcase_set_timeout(tests, 300); // only to end a hang; speed belongs in the benchmarks
    test_register(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
