// Random structured programs. They are run on numbers before and after allocation, which is a
// second witness beside the checker, and which in turn judges the checker on damaged allocations.
#include "codegen/allocate/check.h"
#include "support/random.h"
#include "test/codegen/allocate_target.h"

enum { SEEDS = 200, WINDOW = 24, MAX_DEPTH = 4, FIRST_UNIT = 2, UNITS = 1024, OUTSIDE = 1000 };
enum { WIDEST = 4 }; // of the values, in units

static KgRandom chance;
static KgIds visible;

static uint32_t below(uint32_t limit) {
    return kg_random_below(&chance, limit);
}

static KgValue pick_variable(void) {
    uint32_t reach = visible.count < WINDOW || !below(12) ? visible.count : WINDOW;
    return visible.items[visible.count - 1 - below(reach)];
}

static KgValue pick(void) {
    return below(8) ? pick_variable() : kg_dword(machine, below(3));
}

// Often neighbours, as those are what coalescing is about.
static Values pick_many(uint32_t count) {
    KgValue *items = KG_NEW_ARRAY(machine->arena, KgValue, count);
    uint32_t back = below(2) ? count + below(8) : UINT32_MAX;
    for (uint32_t i = 0; i < count; i++)
        items[i] =
            back <= visible.count && below(10) ? visible.items[visible.count - back + i] : pick();
    return (Values){items, count};
}

// Values of one size, whatever their files, and sometimes the same as before.
static Values pick_tuple(uint32_t count) {
    const KgInstruction *earlier = machine->code.items[below(machine->code.count)];
    Values values = pick_many(count);
    if (earlier->operand_count >= count && earlier->opcode == WORK && !below(2))
        values = join((Values){kg_operands(earlier), count}, NONE);
    unsigned size = 0;
    for (uint32_t i = 0; i < count; i++) {
        const KgValueInfo *info = kg_value(machine, values.items[i]);
        bool is_visible = false;
        KG_FOR_EACH (const KgValue, value, &visible)
            is_visible |= *value == values.items[i];
        if (is_visible && (!size || size == info->size))
            size = info->size;
        else
            ((KgValue *)values.items)[i] = kg_dword(machine, i);
    }
    return values;
}

static void publish(Values values) {
    for (uint32_t i = 0; i < values.count; i++)
        KG_PUSH(machine->arena, &visible, values.items[i]);
}

static Values classify_at_random(Values values) {
    return classify(values, below(4) ? VECTOR : SCALAR, below(5) ? 1 : 2U << below(2));
}

static void classify_like(Values results, Values sources) {
    for (uint32_t i = 0; i < results.count; i++) {
        const KgValueInfo *info = kg_value(machine, sources.items[i]);
        if (info->definition && below(8))
            classify(slice(results, i, 1), info->file, info->size);
        else
            classify_at_random(slice(results, i, 1));
    }
}

static void generate_work(void) {
    uint32_t count = below(3) ? below(3) : 1U << below(4);
    KgConstraints constraints = {.constant_file = (uint8_t)below(2),
                                 .early_clobber = !below(4),
                                 .linger = (uint8_t)(below(3) ? 0 : below(6))};
    Values operands = pick_many(below(3));
    if (below(2))
        constraints.tuples[constraints.tuple_count++] = (KgTuple){0, count, 1U << below(3)};
    for (uint32_t tuples = below(3); tuples--;) {
        Values tuple = pick_tuple(1 + below(4));
        constraints.tuples[constraints.tuple_count++] =
            (KgTuple){count + operands.count, tuple.count, 1U << below(3)};
        operands = join(operands, tuple);
    }
    if (below(4)) {
        publish(classify_at_random(work(count, operands, constraints)));
        return;
    }
    Values tied = pick_tuple(count);
    constraints.tied_operand = operands.count;
    constraints.tied_count = count;
    if (below(2))
        constraints.tuples[constraints.tuple_count++] = (KgTuple){count + operands.count, count, 2};
    Values results = work(count, join(operands, tied), constraints);
    for (uint32_t i = 0; i < count; i++) {
        const KgValueInfo *info = kg_value(machine, tied.items[i]);
        if (info->definition)
            classify(results, info->file, info->size);
    }
    publish(results);
}

static void generate_block(uint32_t depth);

static void generate_if(uint32_t depth) {
    uint32_t outside = visible.count, count = below(6);
    branch(KG_M_IF, pick_variable(), NONE);
    generate_block(depth);
    marker(KG_M_ELSE, pick_many(count));
    visible.count = outside;
    generate_block(depth);
    Values second = pick_many(count), results = marker(KG_M_END_IF, second);
    visible.count = outside;
    classify_like(results, second);
    publish(results);
}

static void generate_loop(uint32_t depth) {
    Values first = pick_many(below(8)), results = marker(KG_M_LOOP, first);
    classify_like(results, first);
    publish(results);
    generate_block(depth);
    branch(KG_M_END_LOOP, pick_variable(), pick_many(first.count));
}

// A loop that may be skipped, and then yields what it would have started from.
static void generate_guarded_loop(uint32_t depth) {
    uint32_t outside = visible.count;
    Values first = join(pick_many(below(4)), repeat(kg_dword(machine, 0), below(4)));
    branch(KG_M_IF, pick_variable(), NONE);
    Values carried = marker(KG_M_LOOP, first);
    classify_like(carried, first);
    publish(carried);
    generate_block(depth);
    Values next = pick_many(first.count);
    branch(KG_M_END_LOOP, pick_variable(), next);
    marker(KG_M_ELSE, next);
    visible.count = outside;
    Values results = marker(KG_M_END_IF, first);
    classify_like(results, carried);
    publish(results);
}

static void generate_block(uint32_t depth) {
    for (uint32_t length = depth ? below(6) : 20; length--;) {
        uint32_t choice = below(12);
        if (choice == 0 && depth < MAX_DEPTH) {
            generate_if(depth + 1);
        } else if (choice == 1 && depth < MAX_DEPTH) {
            (below(2) ? generate_loop : generate_guarded_loop)(depth + 1);
        } else if (choice == 2) {
            Values source = pick_many(1), copy = results_of(append(KG_M_COPY, 1, source));
            classify_like(copy, source);
            publish(copy);
        } else {
            generate_work();
        }
    }
}

static void generate(uint32_t seed, uint32_t limit) {
    chance = (KgRandom){seed};
    visible = (KgIds){0};
    start(limit, limit);
    model.files[SCALAR].first = FIRST_UNIT;
    model.files[SCALAR].granule = 8;
    Values entry = work(4, NONE, (KgConstraints){0});
    classify(slice(entry, 2, 2), SCALAR, 1);
    fix(entry.items[0], below(4));
    fix(entry.items[1], OUTSIDE);
    fix(entry.items[2], 0);
    fix(entry.items[3], 1);
    publish(entry);
    generate_block(0);
}

typedef struct Run {
    const KgMachine *machine;
    uint64_t *cells; // by value, or by unit once allocated
    uint64_t trace;  // a hash of all that was read
    uint64_t clock;  // keeps the hash, and with it a loop, out of cycles
} Run;

static uint64_t *cells_of(const Run *run, KgValue value, uint32_t *count) {
    const KgValueInfo *info = kg_value(run->machine, value);
    *count = run->machine->allocated ? info->size : 1;
    return run->cells +
           (run->machine->allocated ? info->file * (uint32_t)UNITS + info->physical : value);
}

static uint64_t get(const Run *run, KgValue value) {
    uint32_t count;
    if (!kg_value(run->machine, value)->definition)
        return kg_value(run->machine, value)->maximum;
    const uint64_t *cells = cells_of(run, value, &count);
    for (uint32_t i = 1; i < count; i++)
        if (cells[i] != cells[0] + i)
            return UINT64_MAX;
    return cells[0];
}

static void set(const Run *run, KgValue value, uint64_t bits) {
    uint32_t count;
    uint64_t *cells = cells_of(run, value, &count);
    for (uint32_t i = 0; i < count; i++)
        cells[i] = bits + i;
}

static uint64_t observe(Run *run, uint64_t bits) {
    return run->trace = kg_hash_mix(kg_hash_mix(run->trace, ++run->clock), bits);
}

// Once allocated, a marker moves nothing.
static void flow(const Run *run, const KgInstruction *from, const KgInstruction *to, bool moves) {
    uint64_t bits[8];
    for (uint32_t i = 0; moves && i < to->result_count; i++)
        bits[i] = get(run, kg_operands(from)[from->condition_count + i]);
    for (uint32_t i = 0; moves && i < to->result_count; i++)
        set(run, to->values[i], bits[i]);
}

// Returns the place of the instruction that the next one follows.
static uint32_t execute(Run *run, const uint32_t *partners, uint32_t place) {
    KgInstruction *const *code = run->machine->code.items;
    const KgInstruction *instruction = code[place];
    const KgValue *operands = kg_operands(instruction);
    bool moves = !run->machine->allocated;
    if (instruction->opcode == KG_M_COPY) {
        set(run, instruction->values[0], get(run, operands[0]));
    } else if (instruction->opcode == KG_M_SWAP) {
        uint64_t first = get(run, operands[0]);
        set(run, operands[0], get(run, operands[1]));
        set(run, operands[1], first);
    } else if (instruction->opcode == WORK) {
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            observe(run, get(run, operands[i]));
        for (uint32_t i = 0; i < instruction->result_count; i++)
            set(run, instruction->values[i], observe(run, i));
    } else if (instruction->condition_count) {
        observe(run, get(run, operands[0]));
        if (run->trace & 1) {
            flow(run, instruction, code[partners[place]], moves);
            return partners[place];
        }
    } else {
        place = instruction->opcode == KG_M_ELSE ? partners[place] : place;
        flow(run, instruction, code[place], moves);
    }
    return place;
}

static uint64_t trace_of(const KgMachine *subject) {
    KgArena *arena = kg_arena_create(test_context);
    const uint32_t *partners = kg_match_markers(subject, arena);
    size_t cell_count = (size_t)KG_MAX_REGISTER_FILES * UNITS + subject->values.count;
    Run run = {subject, KG_NEW_ARRAY(arena, uint64_t, cell_count), 0, 0};
    for (int repeats = 0; repeats < 4; repeats++)
        for (uint32_t place = 0; place < subject->code.count; place++)
            place = execute(&run, partners, place);
    kg_arena_destroy(arena);
    return run.trace;
}

static bool allocate_and_compare(uint32_t seed) {
    uint64_t expected = trace_of(machine);
    bool fits = kg_allocate_registers(machine, &model);
    ck_assert_msg(fits || machine->shortage, "seed %u: %s", seed, test_diagnostics());
    ck_assert_msg(trace_of(machine) == expected, "seed %u computes something else", seed);
    return fits;
}

// Tighter and tighter limits reach every level of splitting.
START_TEST(allocation_keeps_the_meaning) {
    uint32_t squeezed = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        generate(seed, 512);
        ck_assert_msg(allocate_and_compare(seed), "seed %u does not fit", seed);
        for (bool fits = true; fits; squeezed += fits) {
            uint32_t limit = (uint32_t)kg_max(machine->used[SCALAR], machine->used[VECTOR]) - 1;
            kg_arena_destroy(machine->arena);
            generate(seed, limit);
            fits = allocate_and_compare(seed);
        }
        kg_arena_destroy(machine->arena);
    }
    ck_assert_uint_gt(squeezed, SEEDS / 4);
}
END_TEST

// The units that the hungriest instruction names, with a constant counted as the widest value.
static uint32_t greatest_demand(void) {
    uint32_t greatest = 0;
    KG_FOR_EACH (KgInstruction *const, each, &machine->code) {
        uint32_t units = 0;
        for (uint32_t i = 0; i < (*each)->result_count + (*each)->operand_count; i++)
            units += kg_value(machine, (*each)->values[i])->definition
                         ? kg_value(machine, (*each)->values[i])->size
                         : WIDEST;
        greatest = (uint32_t)kg_max(greatest, (*each)->opcode == WORK ? units : 0);
    }
    return greatest;
}

// Beside what one instruction names, a file needs only room for the gaps that alignment leaves.
START_TEST(spilling_makes_everything_fit) {
    uint32_t spilled = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        generate(seed, 512);
        uint32_t limit = FIRST_UNIT + greatest_demand() + 2 * WIDEST;
        model.files[SCALAR].limit = model.files[VECTOR].limit = limit;
        machine->uses_scratch = true;
        ck_assert_msg(allocate_and_compare(seed), "seed %u does not fit %u", seed, limit);
        spilled += machine->scratch_size != 0;
        kg_arena_destroy(machine->arena);
    }
    ck_assert_uint_gt(spilled, SEEDS / 8);
}
END_TEST

START_TEST(tiny_files_keep_the_meaning) {
    uint32_t spilled = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        generate(seed, 512);
        machine->uses_scratch = true;
        machine->squeeze = 1U << _i;
        ck_assert(allocate_and_compare(seed));
        spilled += machine->scratch_size != 0;
        kg_arena_destroy(machine->arena);
    }
    ck_assert_uint_gt(spilled, SEEDS / 4);
}
END_TEST

START_TEST(the_checker_sees_all_damage_that_a_run_shows) {
    uint32_t harmful = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        generate(seed, 512);
        KgMachine original = kg_snapshot_machine(machine, machine->arena);
        ck_assert(kg_allocate_registers(machine, &model));
        for (int attempt = 0; attempt < 8; attempt++) {
            KgValueInfo *victim = kg_value(machine, 1 + below(machine->values.count - 1));
            uint16_t right = victim->physical;
            victim->physical = (uint16_t)below(machine->used[victim->file]);
            if (trace_of(machine) != trace_of(&original)) {
                ck_assert_msg(!kg_check_allocation(&original, machine, &model), "seed %u", seed);
                harmful++;
            }
            victim->physical = right;
        }
        kg_arena_destroy(machine->arena);
    }
    ck_assert_uint_gt(harmful, SEEDS);
}
END_TEST

void register_random_tests(TCase *tests) {
    tcase_add_test(tests, allocation_keeps_the_meaning);
    tcase_add_test(tests, spilling_makes_everything_fit);
    tcase_add_loop_test(tests, tiny_files_keep_the_meaning, 0, 5);
    tcase_add_test(tests, the_checker_sees_all_damage_that_a_run_shows);
}
