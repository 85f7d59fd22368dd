#include <math.h>

#include "support/bits.h"
#include "test/harness.h"

START_TEST(vector_keeps_items_while_growing) {
    KgIds ids = {0};
    for (uint32_t i = 0; i < 100000; i++)
        KG_PUSH(test_context->arena, &ids, i * 3);
    KG_EXTEND(test_context->arena, &ids, 100010);
    ck_assert_uint_eq(ids.items[1], 3);
    ck_assert_uint_eq(ids.items[99999], 299997);
    ck_assert_uint_eq(KG_LAST(&ids), 0);
}
END_TEST

START_TEST(map_finds_what_was_put) {
    KgMap map = {0};
    for (uint32_t i = 0; i < 5000; i++)
        kg_map_put(test_context->arena, &map, kg_map_pair(i, 0), i + 1);
    kg_map_put(test_context->arena, &map, kg_map_pair(7, 0), 99);
    ck_assert_uint_eq(kg_map_get(&map, 0), 1);
    ck_assert_uint_eq(kg_map_get(&map, kg_map_pair(7, 0)), 99);
    ck_assert_uint_eq(kg_map_get(&map, kg_map_pair(7, 1)), 0);
}
END_TEST

START_TEST(equal_names_are_equal_ids) {
    KgName first = kg_intern_string(test_context, "alpha");
    for (int i = 0; i < 3000; i++)
        kg_intern_string(test_context, kg_format(test_context->arena, "name%d", i));
    ck_assert_uint_eq(kg_intern(test_context, "alphabet", 5), first);
    ck_assert_str_eq(kg_name_text(test_context, first), "alpha");
}
END_TEST

static void allocate_too_much(KgContext *context, void *unused) {
    (void)unused;
    kg_allocate(kg_arena_create(context), SIZE_MAX / 2, 4);
}

START_TEST(exhaustion_unwinds) {
    ck_assert(!kg_context_protect(test_context, allocate_too_much, NULL));
}
END_TEST

START_TEST(caret_counts_characters) {
    const KgSource *source = test_source("one\r\n\tgrö?e\r\n");
    kg_error(test_context, source->start + 10, "here");
    ck_assert_str_eq(test_diagnostics(), "<test>:2:5: error: here\n grö?e\n    ^\n");
}
END_TEST

START_TEST(errors_stop_at_the_limit) {
    for (int i = 0; i < 50; i++)
        kg_error(test_context, 0, "number %d.", i);
    const char *text = test_diagnostics();
    ck_assert_contains(text, "number 19.\ntest: note: too many errors");
    ck_assert_ptr_null(strstr(text, "number 20."));
}
END_TEST

START_TEST(suggestions_are_near) {
    KgSuggestion suggestion = {.wanted = "store_vgrp"};
    kg_suggestion_offer(&suggestion, "barrier");
    ck_assert_ptr_null(suggestion.best);
    kg_suggestion_offer(&suggestion, "store_sgpr");
    kg_suggestion_offer(&suggestion, "store_vgpr");
    ck_assert_str_eq(suggestion.best, "store_vgpr");
}
END_TEST

START_TEST(halves_round_to_nearest_even) {
    for (uint16_t bits = 0; bits < 0x7bff; bits++) {
        double low = kg_f16_value(bits), middle = (low + kg_f16_value(bits + 1)) / 2;
        if (kg_f16_bits(low) != bits || kg_f16_bits(middle) != bits + (bits & 1) ||
            kg_f16_bits(nextafter(middle, 0)) != bits ||
            kg_f16_bits(nextafter(middle, INFINITY)) != bits + 1)
            ck_abort_msg("f16 0x%x", bits);
    }
    ck_assert_uint_eq(kg_f16_bits(65520), 0x7c00);
    ck_assert_uint_eq(kg_f16_bits(-INFINITY), 0xfc00);
    ck_assert_uint_eq(kg_bf16_bits(1.00390625), 0x3f80);
    ck_assert_uint_eq(kg_bf16_bits(kg_narrow_fma(1.0625, 1.0625, 0x1p-100)), 0x3f91);
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_test(tests, vector_keeps_items_while_growing);
    tcase_add_test(tests, map_finds_what_was_put);
    tcase_add_test(tests, equal_names_are_equal_ids);
    tcase_add_test(tests, exhaustion_unwinds);
    tcase_add_test(tests, caret_counts_characters);
    tcase_add_test(tests, errors_stop_at_the_limit);
    tcase_add_test(tests, suggestions_are_near);
    tcase_add_test(tests, halves_round_to_nearest_even);
}
