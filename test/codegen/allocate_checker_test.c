// The checker on allocations made by hand: each is right, until one fault is planted in it.
#include "codegen/allocate/check.h"
#include "test/codegen/allocate_target.h"

static KgMachine original;

static void put(KgValue value, unsigned unit) {
    kg_value(machine, value)->physical = (uint16_t)unit;
}

// Gives every value a register of its own, to start from.
static void spread_out(void) {
    original = kg_snapshot_machine(machine, machine->arena);
    for (KgValue value = 1; value < machine->values.count; value++)
        put(value, 2 * value);
    machine->used[VECTOR] = machine->used[SCALAR] = 64;
}

static void accept(void) {
    ck_assert_msg(kg_check_allocation(&original, machine, &model), "%s", test_diagnostics());
}

static void reject(const char *fault) {
    ck_assert(!kg_check_allocation(&original, machine, &model));
    ck_assert_contains(test_diagnostics(), fault);
}

static void reject_at(KgValue value, unsigned unit, const char *fault) {
    accept();
    unsigned right = kg_value(machine, value)->physical;
    put(value, unit);
    reject(fault);
    put(value, right);
}

START_TEST(straight_code) {
    start(64, 64);
    KgValue wide = classify(VALUES(compute(NONE)), VECTOR, 2).items[0];
    Values two = work(2, NONE, (KgConstraints){0});
    compute(VALUES(wide, two.items[1]));
    spread_out();
    reject_at(two.items[0], 3, "does not hold its value");
    reject_at(two.items[0], 6, "two results share");
    reject_at(two.items[0], 64, "outside its file");
    reject_at(wide, 21, "not aligned");
    machine->used[VECTOR] = 8;
    reject("counted as used");
    machine->code.count--;
    reject("missing");
}
END_TEST

START_TEST(tuples_ties_and_clobbers) {
    start(64, 64);
    Values pair = load(2, NONE);
    KgValue other = compute(NONE);
    KgValue tied = work(1, VALUES(other), (KgConstraints){.tied_count = 1}).items[0];
    KgValue early = work(1, VALUES(tied), (KgConstraints){.early_clobber = true}).items[0];
    fix(early, 2 * early);
    KgValue late = work(1, VALUES(early), (KgConstraints){.early_clobber = true}).items[0];
    spread_out();
    put(pair.items[1], 3);
    put(tied, 2 * other);
    reject_at(pair.items[1], 4, "not in consecutive registers");
    reject_at(pair.items[0], 1, "tuple is not aligned");
    reject_at(tied, 40, "tied operand");
    reject_at(early, 40, "not where the target put it");
    reject_at(late, 2 * early, "too early");
}
END_TEST

START_TEST(both_arms_must_yield_in_one_register) {
    start(64, 64);
    KgValue kept = compute(NONE);
    branch(KG_M_IF, scalar(), NONE);
    KgValue first = compute(NONE);
    marker(KG_M_ELSE, VALUES(first));
    KgValue second = compute(NONE);
    KgValue merged = marker(KG_M_END_IF, VALUES(second)).items[0];
    compute(VALUES(merged, kept));
    spread_out();
    put(first, 2 * merged);
    put(second, 2 * merged);
    reject_at(first, 40, "flows through a marker");
    reject_at(second, 40, "flows through a marker");
}
END_TEST

START_TEST(a_write_in_one_arm_counts_after_both) {
    start(64, 64);
    KgValue kept = compute(NONE);
    branch(KG_M_IF, scalar(), NONE);
    KgValue first = compute(NONE);
    marker(KG_M_ELSE, NONE);
    KgValue second = compute(NONE);
    marker(KG_M_END_IF, NONE);
    compute(VALUES(kept));
    spread_out();
    reject_at(first, 2 * kept, "does not hold its value");
    reject_at(second, 2 * kept, "does not hold its value");
}
END_TEST

START_TEST(the_back_edge_counts) {
    start(64, 64);
    KgValue invariant = compute(NONE), first = compute(NONE);
    KgValue carried = marker(KG_M_LOOP, VALUES(first)).items[0];
    marker(KG_M_LOOP, NONE);
    compute(VALUES(invariant, carried));
    branch(KG_M_END_LOOP, scalar(), NONE);
    KgValue later = compute(NONE), next = compute(NONE);
    branch(KG_M_END_LOOP, scalar(), VALUES(next));
    spread_out();
    put(first, 2 * carried);
    put(next, 2 * carried);
    reject_at(later, 2 * invariant, "its next trip reads");
    reject_at(next, 40, "flows through a marker");
    reject_at(first, 40, "flows through a marker");
}
END_TEST

START_TEST(a_wrong_or_lost_copy) {
    start(64, 64);
    KgValue five = kg_dword(machine, 5), six = kg_dword(machine, 6);
    store(VALUES(five, six));
    original = kg_snapshot_machine(machine, machine->arena);
    ck_assert(kg_allocate_registers(machine, &model));
    KgInstruction **code = machine->code.items;
    kg_operands(code[0])[0] = six;
    reject("does not hold its value");
    kg_operands(code[0])[0] = five;
    accept();
    code[0] = code[1];
    reject("does not hold its value");
}
END_TEST

START_TEST(slots_of_scratch_are_checked_like_registers) {
    start(64, 64);
    KgValue first = compute(NONE), second = compute(NONE);
    compute(NONE);
    compute(VALUES(first));
    compute(VALUES(second));
    machine->uses_scratch = true;
    machine->squeeze = 1;
    original = kg_snapshot_machine(machine, machine->arena);
    ck_assert(kg_allocate_registers(machine, &model));
    KgInstruction **code = machine->code.items;
    KgValue first_slot = code[1]->values[0], second_slot = code[3]->values[0];
    ck_assert_uint_eq(kg_value(machine, second_slot)->file, KG_SCRATCH_FILE);
    reject_at(second_slot, kg_value(machine, first_slot)->physical, "does not hold its value");
    reject_at(second_slot, SCRATCH_LIMIT, "outside its file");
    kg_operands(code[3])[0] = first_slot;
    reject("neither a store to scratch nor a load");
    kg_operands(code[3])[0] = second;
    accept();
    kg_operands(code[6])[0] = first_slot;
    reject("changed its kind of register");
}
END_TEST

void register_checker_tests(TCase *tests) {
    tcase_add_test(tests, straight_code);
    tcase_add_test(tests, tuples_ties_and_clobbers);
    tcase_add_test(tests, both_arms_must_yield_in_one_register);
    tcase_add_test(tests, a_write_in_one_arm_counts_after_both);
    tcase_add_test(tests, the_back_edge_counts);
    tcase_add_test(tests, a_wrong_or_lost_copy);
    tcase_add_test(tests, slots_of_scratch_are_checked_like_registers);
}
