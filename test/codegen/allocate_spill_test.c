// What spilling promises about which values go to scratch, and where they are stored and loaded.
// A file of n units has room for n - 1 once it spills.
#include "test/codegen/allocate_target.h"

typedef struct Traffic {
    uint32_t stores, loads;
} Traffic;

static void expect(Traffic outside_loops, Traffic in_loops) {
    machine->uses_scratch = true;
    ck_assert_msg(kg_allocate_registers(machine, &model), "%s", test_diagnostics());
    Traffic found[2] = {0};
    uint32_t depth = 0;
    KG_FOR_EACH (KgInstruction *const, each, &machine->code) {
        depth += ((*each)->opcode == KG_M_LOOP) - ((*each)->opcode == KG_M_END_LOOP);
        if ((*each)->opcode != KG_M_COPY)
            continue;
        found[depth > 0].stores += kg_value(machine, (*each)->values[0])->file == KG_SCRATCH_FILE;
        found[depth > 0].loads += kg_value(machine, (*each)->values[1])->file == KG_SCRATCH_FILE;
    }
    ck_assert_uint_eq(found[0].stores, outside_loops.stores);
    ck_assert_uint_eq(found[0].loads, outside_loops.loads);
    ck_assert_uint_eq(found[1].stores, in_loops.stores);
    ck_assert_uint_eq(found[1].loads, in_loops.loads);
}

static Values make(uint32_t count) {
    Values values = NONE;
    while (values.count < count)
        values = join(values, VALUES(compute(NONE)));
    return values;
}

static void use_each(Values values) {
    for (uint32_t i = 0; i < values.count; i++)
        work(0, slice(values, i, 1), (KgConstraints){0});
}

static Values update_each(Values values) {
    Values next = NONE;
    for (uint32_t i = 0; i < values.count; i++)
        next = join(next, VALUES(compute(slice(values, i, 1))));
    return next;
}

START_TEST(what_is_used_last_is_spilled_and_slots_are_used_again) {
    start(11, 16);
    for (int round = 0; round < 2; round++) {
        Values late = make(6), early = make(8);
        use_each(early);
        use_each(early);
        use_each(late);
    }
    expect((Traffic){8, 8}, (Traffic){0});
    ck_assert_uint_eq(machine->scratch_size, 16);
}
END_TEST

START_TEST(constants_are_made_again) {
    start(11, 16);
    Values constants = NONE;
    for (uint32_t i = 0; i < 6; i++)
        constants = join(constants, results_of(append(KG_M_COPY, 1, VALUES(kg_dword(machine, i)))));
    Values others = make(9);
    use_each(constants);
    use_each(others);
    expect((Traffic){0}, (Traffic){0});
}
END_TEST

// The loop's values have all been evicted by the time it starts.
START_TEST(a_loop_that_fits_touches_no_scratch) {
    start(11, 16);
    Values after = make(5), inside = make(8);
    use_each(make(10));
    marker(KG_M_LOOP, NONE);
    use_each(inside);
    branch(KG_M_END_LOOP, scalar(), NONE);
    use_each(after);
    expect((Traffic){13, 13}, (Traffic){0});
}
END_TEST

START_TEST(what_a_loop_made_is_stored_after_it) {
    start(11, 16);
    Values next = update_each(marker(KG_M_LOOP, repeat(kg_dword(machine, 0), 8)));
    branch(KG_M_END_LOOP, scalar(), next);
    use_each(make(10));
    use_each(next);
    expect((Traffic){8, 8}, (Traffic){0});
}
END_TEST

// Two of the ten units are kept spare at the markers.
START_TEST(values_go_round_a_loop_in_scratch) {
    start(11, 16);
    Values next = update_each(marker(KG_M_LOOP, repeat(kg_dword(machine, 0), 20)));
    branch(KG_M_END_LOOP, scalar(), next);
    expect((Traffic){12, 0}, (Traffic){12, 12});
    ck_assert_uint_eq(machine->scratch_size, 4 * 12);
}
END_TEST

START_TEST(what_only_the_second_arm_needs_is_not_in_the_way) {
    start(11, 16);
    Values crowd = make(12);
    use_each(crowd);
    Values second = make(8);
    branch(KG_M_IF, scalar(), NONE);
    use_each(make(8));
    marker(KG_M_ELSE, NONE);
    use_each(second);
    marker(KG_M_END_IF, NONE);
    expect((Traffic){2, 2}, (Traffic){0});
}
END_TEST

START_TEST(scalars_wait_in_vectors) {
    start(16, 5);
    use_each(classify(make(10), SCALAR, 1));
    expect((Traffic){0}, (Traffic){0});
    ck_assert_uint_eq(machine->used[VECTOR], 6);
}
END_TEST

START_TEST(the_end_of_scratch_is_a_shortage_and_changes_nothing) {
    start(11, 16);
    model.files[KG_SCRATCH_FILE].limit = 4;
    Values next = update_each(marker(KG_M_LOOP, make(20)));
    branch(KG_M_END_LOOP, scalar(), next);
    machine->uses_scratch = true;
    uint32_t length = machine->code.count;
    ck_assert(!kg_allocate_registers(machine, &model));
    ck_assert_str_eq(machine->shortage, "scratch");
    ck_assert_uint_eq(machine->code.count, length);
    model.files[KG_SCRATCH_FILE].limit = SCRATCH_LIMIT;
    ck_assert_msg(kg_allocate_registers(machine, &model), "%s", test_diagnostics());
}
END_TEST

void register_spill_tests(TCase *tests) {
    tcase_add_test(tests, what_is_used_last_is_spilled_and_slots_are_used_again);
    tcase_add_test(tests, constants_are_made_again);
    tcase_add_test(tests, a_loop_that_fits_touches_no_scratch);
    tcase_add_test(tests, what_a_loop_made_is_stored_after_it);
    tcase_add_test(tests, values_go_round_a_loop_in_scratch);
    tcase_add_test(tests, what_only_the_second_arm_needs_is_not_in_the_way);
    tcase_add_test(tests, scalars_wait_in_vectors);
    tcase_add_test(tests, the_end_of_scratch_is_a_shortage_and_changes_nothing);
}
