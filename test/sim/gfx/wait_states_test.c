// Every ordered pair of the instructions in each chip's table, against what LLVM puts between them.
#include "test/sim/gfx/suite.h"

static const char *const chips[] = {"gfx90a", "gfx942", "gfx950", "gfx1201", "gfx1250"};

typedef struct Row {
    const char *cells, *instruction;
} Row;

static unsigned read_rows(Row *rows, unsigned capacity) {
    const char *line = test_read_source(kg_format(test_context->arena,
                                                  "test/sim/gfx/wait_states/%s.txt", test_chip))
                           ->text;
    unsigned count = 0;
    for (; *line && count < capacity; line = strchr(line, '\n') + 1) {
        if (*line == '#')
            continue;
        const char *start = strchr(line, '|') + 2;
        rows[count++] =
            (Row){line, kg_copy_string(test_context->arena, start, strcspn(start, "\n"))};
    }
    return count;
}

// With no lane active, only the order of the instructions matters.
static bool accepts_pair(const char *first, unsigned states, const char *second) {
    KgContext *outer = test_context;
    test_context = kg_context_create();
    KgText body = {.arena = test_context->arena};
    bool gfx9 = wave_size(test_chip) == 64;
    kg_text_format(
        &body,
        "s_mov_b64 s[8:9], 0\ns_mov_b64 vcc, 0\nv_mov_b32 v0, 0\ns_mov_b64 exec, 0\n%s\n%s\n",
        gfx9 ? "s_nop 7" : "v_cndmask_b32 v63, s8, v63, vcc_lo", first);
    while (states--)
        kg_text_put(&body, gfx9 ? "s_nop 0\n" : "v_nop\n");
    kg_text_put(&body, second);
    KgStatus status = run_body(kg_text_string(&body), wave_size(test_chip));
    if (status != KG_OK)
        ck_assert_contains(test_diagnostics(), " needs ");
    kg_context_destroy(test_context);
    test_context = outer;
    return status == KG_OK;
}

START_TEST(needs_the_waits_that_llvm_inserts) {
    test_chip = chips[_i];
    Row rows[100];
    unsigned count = read_rows(rows, KG_COUNT_OF(rows));
    ck_assert_uint_gt(count, 30);
    for (unsigned pair = 0; pair < count * count; pair++) {
        const char *first = rows[pair / count].instruction,
                   *second = rows[pair % count].instruction;
        char cell = rows[pair / count].cells[pair % count];
        unsigned states = cell == '.' ? 0 : (unsigned)(cell <= '9' ? cell - '0' : cell - 'A' + 10);
        bool agrees = cell == 'w' ? !accepts_pair(first, 20, second)
                                  : accepts_pair(first, states, second) &&
                                        (!states || !accepts_pair(first, states - 1, second));
        ck_assert_msg(agrees, "LLVM has '%c' between %s and %s", cell, first, second);
    }
}
END_TEST

void register_wait_states(TCase *tests) {
    tcase_add_loop_test(tests, needs_the_waits_that_llvm_inserts, 0, KG_COUNT_OF(chips));
}
