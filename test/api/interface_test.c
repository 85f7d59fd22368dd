// The installed interface, used as a program outside the tree would use it.
#include <stdio.h>

#include "kgir.h"
#include "test/harness.h"

static const char kernel[] = "kernel @k($X: ptr<u32>, $N: u32 multiple_of(8)) {\n"
                             "  launch(workgroup=[64], grid=[1])\n"
                             "  coordinates {\n"
                             "    %x = user($X, size=64)\n"
                             "    %wi = workitem(0)\n"
                             "    pass_through %x -> %wi\n"
                             "    pass_through %wi -> %x\n"
                             "  }\n"
                             "  control {\n"
                             "    #first: %v = load_vgpr<u32>(%x)\n"
                             "    %w = assign<u32>(%wi * 4 + $N, count=4)\n"
                             "    conditional(%v > 3, mode=exec, name=\"big\") {\n"
                             "      wait_zero()\n"
                             "    }\n"
                             "    store_vgpr<u32>(%v, %x, after=[#first])\n"
                             "  }\n"
                             "}\n";

static bool is_kind(KgJob *job, const KgNode *statement, const char *kind) {
    return strcmp(kg_statement_kind(job, statement), kind) == 0;
}

static void visit_all(KgJob *job, void *visit) {
    kg_job_visit(job, *(KgVisitFunction **)visit, NULL);
}

// The printed kernel, or else the messages.
static const char *outcome(KgVisitFunction *visit) {
    KgSession *session = kg_session_create(KG_INTERFACE);
    ck_assert(kg_session_add_pass(session, "test", "", visit_all, &visit));
    ck_assert(kg_session_add_option(session, "size", "", 3, 9));
    ck_assert_msg(kg_session_parse(session, "k.kg", kernel, strlen(kernel)), "%s",
                  kg_session_messages(session));
    bool ran = kg_session_run(session, "test<size=7>", "gfx942");
    const char *text = kg_format(test_context->arena, "%s",
                                 ran ? kg_session_print(session) : kg_session_messages(session));
    ck_assert_int_eq(ran, kg_session_print(session) != NULL);
    if (ran)
        ck_assert(kg_session_parse(session, "again.kg", text, strlen(text)));
    kg_session_destroy(session);
    return text;
}

static void inspect_assign(KgJob *job, const KgNode *statement) {
    KgExpr value = kg_statement_get(job, statement, "value", 0);
    KgExpr product = kg_expr_operand(job, value, 0);
    uint64_t bits;
    int64_t low, high;
    ck_assert_str_eq(kg_statement_type(job, statement), "u32");
    ck_assert_uint_eq(kg_expr_elements(job, kg_statement_result(job, statement)), 4);
    ck_assert(kg_expr_bits(job, kg_statement_get(job, statement, "count", 0), &bits) && bits == 4);
    ck_assert_str_eq(kg_expr_operator(job, value), "+");
    ck_assert_uint_eq(kg_expr_operand(job, value, 2), 0);
    ck_assert(kg_expr_range(job, product, &low, &high) && low == 0 && high == 252);
    ck_assert(kg_expr_is_multiple(job, value, 4) && !kg_expr_is_multiple(job, value, 8));
    ck_assert(!kg_expr_range(job, kg_expr_literal(job, "u64", UINT64_MAX), &low, &high));
    ck_assert(!kg_expr_range(job, kg_expr_literal(job, "f32", 0), &low, &high));
    const KgNode *item = kg_expr_declaration(job, kg_expr_operand(job, product, 0));
    ck_assert_str_eq(kg_statement_section(job, item), "dimensions");
    ck_assert(kg_expr_bits(job, kg_statement_get(job, item, "axis", 0), &bits) && bits == 0);
    ck_assert_uint_eq(kg_statement_get(job, item, "stride", 0), 0);
}

static char met[512];

static void inspect(KgJob *job, KgNode *statement, void *data) {
    (void)data;
    size_t length = strlen(met);
    (void)snprintf(met + length, sizeof met - length, "%s ", kg_statement_kind(job, statement));
    ck_assert_uint_eq(kg_job_option(job, "size"), 7);
    ck_assert_str_eq(kg_job_target(job), "gfx942");
    ck_assert_str_eq(kg_job_kernel(job), "@k");
    if (is_kind(job, statement, "assign"))
        inspect_assign(job, statement);
    if (is_kind(job, statement, "pass_through")) {
        ck_assert_str_eq(kg_statement_key(job, statement, 1), "destinations");
        ck_assert_ptr_null(kg_statement_key(job, statement, 2));
        ck_assert(kg_expr_is(job, kg_statement_get(job, statement, "sources", 0), "name"));
    }
    if (is_kind(job, statement, "conditional")) {
        ck_assert_str_eq(kg_statement_word(job, statement, "mode"), "exec");
        ck_assert_str_eq(kg_statement_word(job, statement, "name"), "big");
        ck_assert(is_kind(job, kg_statement_child(job, statement, "body", 0), "wait_zero"));
        ck_assert_ptr_null(kg_statement_child(job, statement, "else", 0));
    }
}

START_TEST(reads_every_part_of_a_kernel) {
    ck_assert_contains(outcome(inspect), "kernel @k");
    ck_assert_str_eq(met, "parameter parameter launch user workitem pass_through pass_through "
                          "load_vgpr assign conditional wait_zero store_vgpr ");
}
END_TEST

static void edit(KgJob *job, KgNode *statement, void *data) {
    (void)data;
    if (is_kind(job, statement, "launch"))
        kg_statement_set(job, statement, "workgroup", 1, kg_expr_literal(job, "u32", 1));
    if (is_kind(job, statement, "wait_zero"))
        kg_statement_replace(job, statement, NULL, 0);
    if (is_kind(job, statement, "assign")) {
        KgNode *block = kg_statement_create(job, "block", NULL, 0);
        KgNode *copy = kg_statement_copy(job, statement);
        KgExpr part = kg_expr_part(job, kg_statement_result(job, statement), 1, 1);
        KgExpr real = kg_expr_make(job, "negate", kg_expr_convert(job, "f32", part), 0, 0);
        kg_statement_set(job, copy, "value", 0, kg_expr_bitcast(job, "u32", real));
        kg_statement_append(job, block, "body", copy);
        kg_statement_replace(job, statement, (KgNode *[]){statement, block}, 2);
    }
    if (is_kind(job, statement, "store_vgpr")) {
        KgExpr stored = kg_statement_get(job, statement, "value", 0);
        KgExpr twice = kg_job_register(job, "twice", "u32", 1, "vgpr");
        KgNode *assign = kg_statement_create(job, "assign", "u32", twice);
        kg_statement_set(job, assign, "value", 0, kg_expr_make(job, "+", stored, stored, 0));
        kg_statement_set(job, statement, "value", 0, twice);
        kg_statement_set_word(job, statement, "cache", "streaming");
        kg_statement_replace(job, statement, (KgNode *[]){assign, statement}, 2);
    }
}

START_TEST(edits_keep_the_order) {
    const char *text = outcome(edit);
    ck_assert_contains(text, "workgroup=[64, 1]");
    ck_assert_contains(text, "{\n      %w = assign<u32>(bitcast<u32>(-f32(%w[1])), count=4)\n");
    ck_assert_contains(text, "%twice = assign<u32>(%v + %v, after=[#first])\n"
                             "    store_vgpr<u32>(%twice, %x, cache=streaming)\n");
    ck_assert_ptr_null(strstr(text, "wait_zero"));
}
END_TEST

static void add_noise(KgJob *job, KgNode *store, void *data) {
    (void)data;
    if (!is_kind(job, store, "store_vgpr"))
        return;
    KgExpr value = kg_statement_get(job, store, "value", 0);
    KgExpr state = kg_job_register(job, "state", "u32", 1, "vgpr");
    KgNode *seed = kg_statement_create(job, "seed_prng", NULL, state);
    kg_statement_set(job, seed, "seed", 0, value);
    kg_statement_set_word(job, seed, "add_tid", "true");
    KgExpr rounded = kg_expr_stochastic(job, "f8e5m2", kg_expr_convert(job, "f32", value), state);
    ck_assert(kg_expr_is(job, rounded, "stochastic"));
    ck_assert_uint_eq(kg_expr_operand(job, rounded, 1), state);
    KgNode *atomic = kg_statement_create(job, "atomic", "u32", 0);
    kg_statement_set(job, atomic, "value", 0, kg_expr_convert(job, "u32", rounded));
    kg_statement_set(job, atomic, "memory", 0, kg_statement_get(job, store, "memory", 0));
    kg_statement_set_word(job, atomic, "op", "max");
    kg_statement_replace(job, store, (KgNode *[]){seed, atomic}, 2);
}

START_TEST(builds_random_numbers_and_atomics) {
    ck_assert_contains(outcome(add_noise),
                       "%state = seed_prng(%v, add_tid=true, after=[#first])\n"
                       "    atomic<u32>(u32(f8e5m2(f32(%v), %state)), %x, op=max)\n");
}
END_TEST

static const char *const misuses[] = {
    "k.kg:15:5: error: pass 'test': 'store_vgpr' has no key 'valeu'; did you mean 'value'?",
    "the operands of '+' are u32 and f32",
    "unknown operator 'mull_hi'; did you mean 'mul_hi'?",
    "'+' takes 2 operands",
    "123456 is not an expression of this kernel",
    "'memory' takes a name, not",
    "'cache' does not take 'fast'",
    "'cache' does not take an expression",
    "this 'store_vgpr' has a place already",
    "'assign' needs a register",
    "'a b' cannot follow the % of a name",
    "visits do not nest",
    "it has no option 'width'",
    "a statement is NULL",
    "'%v' is no register with 2 elements",
    "pass 'test' left @k invalid",
    "'float' is not a type",
};
static size_t misuse;

static void err(KgJob *job, KgNode *store, void *data) {
    if (!is_kind(job, store, "store_vgpr"))
        return;
    KgExpr value = kg_statement_get(job, store, "value", 0), real = kg_expr_literal(job, "f32", 0);
    // clang-format off
    switch (misuse) {
    case 0: kg_statement_get(job, store, "valeu", 0); break;
    case 1: kg_expr_make(job, "+", value, real, 0); break;
    case 2: kg_expr_is(job, value, "mull_hi"); break;
    case 3: kg_expr_make(job, "+", value, 0, 0); break;
    case 4: kg_expr_type(job, 123456); break;
    case 5: kg_statement_set(job, store, "memory", 0, real); break;
    case 6: kg_statement_set_word(job, store, "cache", "fast"); break;
    case 7: kg_statement_set(job, store, "cache", 0, value); break;
    case 8: kg_statement_replace(job, store, (KgNode *[]){store, store}, 2); break;
    case 9: kg_statement_create(job, "assign", "f32", real); break;
    case 10: kg_job_register(job, "a b", "u32", 1, "vgpr"); break;
    case 11: kg_job_visit(job, err, data); break;
    case 12: kg_job_option(job, "width"); break;
    case 13: kg_statement_copy(job, NULL); break;
    case 14: kg_expr_part(job, value, 0, 2); break;
    case 15: kg_statement_set(job, store, "memory", 0, 0); break;
    default: kg_expr_convert(job, "float", value); break;
    }
    // clang-format on
}

START_TEST(a_misuse_is_an_error) {
    misuse = (size_t)_i;
    ck_assert_contains(outcome(err), misuses[misuse]);
}
END_TEST

static const char *const unfinished[] = {"assign",
                                         "deallocate",
                                         "set_coordinate",
                                         "unroll",
                                         "for_loop",
                                         "do_while",
                                         "conditional",
                                         "assert",
                                         "load_vgpr",
                                         "store_vgpr",
                                         "load_tiled",
                                         "store_lds_tile",
                                         "send_load",
                                         "send_store",
                                         "multiply",
                                         "dpas",
                                         "load_linear",
                                         "tensor_contraction",
                                         "shuffle",
                                         "exchange",
                                         "reduce",
                                         "atomic",
                                         "send_load_2d",
                                         "load_tile_direct_to_lds",
                                         "load_tiled_tdm_to_lds"};
static const char *kind;

static void add_unfinished(KgJob *job, KgNode *store, void *data) {
    (void)data;
    if (!is_kind(job, store, "store_vgpr"))
        return;
    bool loads = strstr(kind, "load");
    bool writes =
        (loads && !strstr(kind, "to_lds")) ||
        strstr("assign multiply dpas tensor_contraction shuffle exchange reduce atomic", kind);
    KgNode *added =
        kg_statement_create(job, kind, writes || loads || strstr(kind, "store") ? "f16" : NULL,
                            writes ? kg_job_register(job, "r", "f16", 1, "vgpr") : 0);
    kg_statement_replace(job, store, &added, 1);
}

START_TEST(an_operation_without_operands_is_an_error) {
    kind = unfinished[_i];
    ck_assert_contains(outcome(add_unfinished), "pass 'test' left @k invalid");
}
END_TEST

START_TEST(a_session_goes_on_after_errors) {
    ck_assert_ptr_null(kg_session_create(KG_INTERFACE + 1));
    KgSession *session = kg_session_create(KG_INTERFACE);
    ck_assert(!kg_session_add_pass(session, "dce", "", visit_all, NULL));
    ck_assert(!kg_session_add_option(session, "size", "", 0, 1));
    ck_assert(!kg_session_run(session, "dce", NULL));
    ck_assert_str_eq(kg_session_messages(session),
                     "kgir: error: there is a pass named 'dce' already\n"
                     "kgir: error: option 'size' has no pass to belong to\n"
                     "kgir: error: the session holds no valid file\n");
    for (int i = 0; i <= KG_MAX_ERRORS; i++) {
        ck_assert(!kg_session_parse(session, "bad.kg", "kernel and more", 6));
        ck_assert_contains(kg_session_messages(session), "bad.kg:1:");
    }
    ck_assert(kg_session_parse(session, "k.kg", kernel, strlen(kernel)));
    ck_assert(!kg_session_run(session, "dce", "gfx1") && !kg_session_run(session, "dcee", NULL));
    ck_assert(kg_session_run(session, "dce", NULL));
    ck_assert_ptr_null(strstr(kg_session_print(session), "%w ="));
    kg_session_destroy(session);
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_test(tests, reads_every_part_of_a_kernel);
    tcase_add_test(tests, edits_keep_the_order);
    tcase_add_test(tests, builds_random_numbers_and_atomics);
    tcase_add_loop_test(tests, a_misuse_is_an_error, 0, KG_COUNT_OF(misuses));
    tcase_add_loop_test(tests, an_operation_without_operands_is_an_error, 0,
                        KG_COUNT_OF(unfinished));
    tcase_add_test(tests, a_session_goes_on_after_errors);
}
