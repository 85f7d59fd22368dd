#include "support/diff.h"
#include "support/random.h"
#include "test/harness.h"

enum { MOST_LINES = 24 };

static const char *random_lines(KgRandom *random, uint32_t count, uint32_t kinds) {
    KgText text = {.arena = test_context->arena};
    for (uint32_t i = 0; i < count; i++)
        kg_text_format(&text, "%c\n", 'a' + (int)kg_random_below(random, kinds));
    return kg_text_string(&text);
}

// Checks that the diff holds both texts, and returns how many lines they share in it.
static uint32_t shared_lines(const char *before, const char *after) {
    KgDiff diff = kg_diff(test_context->arena, before, after);
    KgText old = {.arena = test_context->arena}, new = old;
    uint32_t shared = 0;
    KG_FOR_EACH (const KgDiffLine, line, &diff) {
        if (line->mark != '+')
            kg_text_format(&old, "%.*s\n", (int)line->length, line->text);
        if (line->mark != '-')
            kg_text_format(&new, "%.*s\n", (int)line->length, line->text);
        shared += line->mark == ' ';
    }
    ck_assert(strcmp(kg_text_string(&old), before) == 0);
    ck_assert(strcmp(kg_text_string(&new), after) == 0);
    return shared;
}

// Of texts with one character a line.
static uint32_t longest_common(const char *a, const char *b) {
    uint32_t table[MOST_LINES + 1][MOST_LINES + 1] = {{0}};
    size_t rows = strlen(a) / 2, columns = strlen(b) / 2;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) {
            uint32_t skipping =
                table[i][j + 1] > table[i + 1][j] ? table[i][j + 1] : table[i + 1][j];
            table[i + 1][j + 1] = a[2 * i] == b[2 * j] ? table[i][j] + 1 : skipping;
        }
    return table[rows][columns];
}

START_TEST(small_diffs_are_shortest) {
    KgRandom random = {1};
    for (uint32_t i = 0; i < 1000; i++) {
        const char *before = random_lines(&random, kg_random_below(&random, MOST_LINES), 2 + i % 5);
        const char *after = random_lines(&random, kg_random_below(&random, MOST_LINES), 2 + i % 7);
        ck_assert_uint_eq(shared_lines(before, after), longest_common(before, after));
    }
}
END_TEST

START_TEST(unrelated_long_texts_still_give_a_diff) {
    KgRandom random = {2};
    const char *before = random_lines(&random, 5000, 20);
    ck_assert_uint_gt(shared_lines(before, random_lines(&random, 3000, 20)), 1000);
}
END_TEST

START_TEST(hunks_are_those_of_a_unified_diff) {
    KgDiff diff = kg_diff(test_context->arena, "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n",
                          "A\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\n");
    KgText out = {.arena = test_context->arena};
    kg_print_diff(&out, &diff, false);
    ck_assert_str_eq(kg_text_string(&out),
                     "@@ -1,4 +1,4 @@\n-a\n+A\n b\n c\n d\n@@ -8,3 +8,4 @@\n h\n i\n j\n+k\n");
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_test(tests, small_diffs_are_shortest);
    tcase_add_test(tests, unrelated_long_texts_still_give_a_diff);
    tcase_add_test(tests, hunks_are_those_of_a_unified_diff);
}
