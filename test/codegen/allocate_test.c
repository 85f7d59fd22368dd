// What register allocation promises about copies, register counts and running out. Whether the
// result is right is the checker's business, which every allocation here passes through.
#include "test/codegen/allocate_target.h"

static void expect(uint32_t copies, uint32_t vector_registers) {
    ck_assert_msg(kg_allocate_registers(machine, &model), "%s", test_diagnostics());
    ck_assert_uint_eq(count_opcode(KG_M_COPY, 0) + count_opcode(KG_M_SWAP, 0), copies);
    ck_assert_uint_eq(machine->used[VECTOR], vector_registers);
}

static unsigned unit_of(KgValue value) {
    return kg_value(machine, value)->physical;
}

// A loop that may not run, over 16 accumulators at a time, with its results stored in fours.
static void accumulate(Values first) {
    branch(KG_M_IF, scalar(), NONE);
    Values sums = marker(KG_M_LOOP, first), next = NONE;
    Values a = load(4, NONE), b = load(4, NONE);
    for (uint32_t i = 0; i < first.count; i += 16) {
        Values half = multiply(slice(a, 0, 2), slice(b, 0, 2), slice(sums, i, 16));
        next = join(next, multiply(slice(a, 2, 2), slice(b, 2, 2), half));
    }
    branch(KG_M_END_LOOP, scalar(), next);
    marker(KG_M_ELSE, next);
    Values results = marker(KG_M_END_IF, first);
    for (uint32_t i = 0; i < first.count; i += 4)
        store(slice(results, i, 4));
}

START_TEST(accumulators_from_constants_are_only_set) {
    uint32_t count = 16U << _i;
    start(256, 16);
    accumulate(repeat(kg_dword(machine, 0), count));
    expect(count, count + 8);
    ck_assert_uint_eq(count_opcode(KG_M_COPY, 1), 0);
}
END_TEST

START_TEST(loaded_accumulators_never_move) {
    uint32_t count = 16U << _i;
    start(count + 8, 16);
    Values first = NONE;
    while (first.count < count)
        first = join(first, load(4, NONE));
    accumulate(first);
    expect(0, count + 8);
}
END_TEST

START_TEST(loads_land_in_a_wider_operand) {
    start(64, 16);
    Values high = load(4, NONE), low = load(4, NONE);
    store(join(low, high));
    expect(0, 8);
}
END_TEST

START_TEST(a_prefetched_tuple_goes_round_in_place) {
    start(64, 16);
    Values ready = marker(KG_M_LOOP, load(4, NONE));
    store(ready);
    Values next = load(4, NONE);
    branch(KG_M_END_LOOP, scalar(), next);
    store(next);
    expect(0, 4);
}
END_TEST

START_TEST(a_descriptor_is_built_once_outside_loops) {
    start(64, 16);
    Values pointer = classify(load(2, NONE), SCALAR, 1);
    Values descriptor = join(pointer, VALUES(kg_dword(machine, 7), kg_dword(machine, 9)));
    branch(KG_M_IF, scalar(), NONE);
    marker(KG_M_LOOP, NONE);
    store(join(load(2, descriptor), load(2, descriptor)));
    branch(KG_M_END_LOOP, scalar(), NONE);
    marker(KG_M_ELSE, NONE);
    marker(KG_M_END_IF, NONE);
    store(load(4, descriptor));
    compute(pointer);
    expect(2, 4);
    ck_assert_uint_eq(count_opcode(KG_M_COPY, 1), 0);
    ck_assert_uint_eq(machine->used[SCALAR], 5);
}
END_TEST

START_TEST(fixed_values_stay_and_their_registers_are_used_again) {
    start(8, 16);
    Values entry = work(2, NONE, (KgConstraints){0});
    fix(entry.items[0], 0);
    fix(entry.items[1], 100);
    store(VALUES(entry.items[0], compute(NONE)));
    store(VALUES(entry.items[1]));
    store(load(8, NONE));
    expect(0, 8);
    ck_assert_uint_eq(unit_of(entry.items[0]), 0);
    ck_assert_uint_eq(unit_of(entry.items[1]), 100);
}
END_TEST

START_TEST(a_tied_operand_that_lives_on_is_copied) {
    start(8, 16);
    KgValue kept = compute(NONE);
    KgValue sum = work(1, VALUES(kept), (KgConstraints){.tied_count = 1}).items[0];
    compute(VALUES(kept, sum));
    expect(1, 2);
}
END_TEST

START_TEST(a_rotation_takes_swaps_and_no_spare_register) {
    start(3, 16);
    Values in = marker(KG_M_LOOP, work(3, NONE, (KgConstraints){0}));
    branch(KG_M_END_LOOP, scalar(), VALUES(in.items[1], in.items[2], in.items[0]));
    expect(2, 3);
    ck_assert_uint_eq(count_opcode(KG_M_SWAP, 1), 2);
}
END_TEST

START_TEST(tiles_that_trade_places_need_no_third) {
    start(34, 16);
    Values pair = load(2, NONE), sums = marker(KG_M_LOOP, repeat(kg_dword(machine, 0), 32));
    Values first = multiply(pair, pair, slice(sums, 0, 16));
    Values second = multiply(pair, pair, slice(sums, 16, 16));
    branch(KG_M_END_LOOP, scalar(), join(second, first));
    store(first);
    store(second);
    expect(32 + 16, 34);
    ck_assert_uint_eq(count_opcode(KG_M_SWAP, 1), 16);
}
END_TEST

START_TEST(the_copy_that_must_stay_is_outside_the_loop) {
    start(16, 16);
    Values pair = load(2, NONE);
    Values in = marker(KG_M_LOOP, VALUES(pair.items[1], pair.items[0]));
    store(in);
    branch(KG_M_END_LOOP, scalar(), load(2, NONE));
    expect(1, 2);
    ck_assert_uint_eq(count_opcode(KG_M_COPY, 1) + count_opcode(KG_M_SWAP, 1), 0);
}
END_TEST

START_TEST(a_lingering_operand_is_spared_only_for_free) {
    start(16, 16);
    model.files[VECTOR].granule = _i ? 8 : 1;
    KgValue data = compute(NONE);
    work(0, VALUES(data), (KgConstraints){.linger = 2});
    KgValue next = compute(NONE);
    expect(0, _i ? 2 : 1);
    ck_assert_int_eq(unit_of(next) != unit_of(data), _i);
}
END_TEST

// Each survivor would pin down four registers, of which no later load could use the other three.
START_TEST(fragments_are_split_off) {
    start(64, 16);
    Values kept = NONE;
    for (int i = 0; i < 56; i++)
        kept = join(kept, slice(load(4, NONE), 0, 1));
    compute(kept);
    ck_assert(kg_allocate_registers(machine, &model));
    ck_assert_uint_le(count_opcode(KG_M_COPY, 0), 56);
}
END_TEST

START_TEST(too_many_values_are_a_shortage_and_change_nothing) {
    start(1024, 16);
    Values in = marker(KG_M_LOOP, repeat(kg_dword(machine, 0), 4096));
    branch(KG_M_END_LOOP, scalar(), in);
    ck_assert(!kg_allocate_registers(machine, &model));
    ck_assert_str_eq(machine->shortage, "vector registers");
    ck_assert_str_eq(test_diagnostics(), "");
    ck_assert_uint_eq(machine->code.count, 3);
    ck_assert(!machine->allocated);
}
END_TEST

START_TEST(a_long_chain_stays_in_place) {
    start(64, 16);
    Values pair = load(2, NONE), sums = load(4, NONE);
    for (int i = 0; i < 20000; i++)
        sums = multiply(pair, pair, sums);
    expect(0, 6);
}
END_TEST

START_TEST(deep_nests_carry_values_in_place) {
    enum { DEPTH = 200, COUNT = 32 };
    start(COUNT, 16);
    Values values = load(COUNT, NONE), skipped[DEPTH];
    for (int i = 0; i < DEPTH; i++) {
        branch(KG_M_IF, scalar(), NONE);
        skipped[i] = values;
        values = marker(KG_M_LOOP, values);
    }
    values = work(COUNT, values, (KgConstraints){0});
    for (int i = DEPTH; i--;) {
        branch(KG_M_END_LOOP, scalar(), values);
        marker(KG_M_ELSE, values);
        values = marker(KG_M_END_IF, skipped[i]);
    }
    store(values);
    expect(0, COUNT);
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_loop_test(tests, accumulators_from_constants_are_only_set, 0, 4);
    tcase_add_loop_test(tests, loaded_accumulators_never_move, 0, 4);
    tcase_add_test(tests, loads_land_in_a_wider_operand);
    tcase_add_test(tests, a_prefetched_tuple_goes_round_in_place);
    tcase_add_test(tests, a_descriptor_is_built_once_outside_loops);
    tcase_add_test(tests, fixed_values_stay_and_their_registers_are_used_again);
    tcase_add_test(tests, a_tied_operand_that_lives_on_is_copied);
    tcase_add_test(tests, a_rotation_takes_swaps_and_no_spare_register);
    tcase_add_test(tests, tiles_that_trade_places_need_no_third);
    tcase_add_test(tests, the_copy_that_must_stay_is_outside_the_loop);
    tcase_add_loop_test(tests, a_lingering_operand_is_spared_only_for_free, 0, 2);
    tcase_add_test(tests, fragments_are_split_off);
    tcase_add_test(tests, too_many_values_are_a_shortage_and_change_nothing);
    tcase_add_test(tests, a_long_chain_stays_in_place);
    tcase_add_test(tests, deep_nests_carry_values_in_place);
    register_checker_tests(tests);
    register_random_tests(tests);
    register_spill_tests(tests);
}
