// Solves an access's path for each element in turn. An element joins the run before it if its
// index is the next one and none of its tests can come out differently.
#include "analysis/symbolic/path.h"
#include "ir/evaluate.h"

enum { LDS_ALIGNMENT = 16, MAX_ALIGNMENT = 256 };

typedef struct Analyser {
    KgSymbolic *symbolic;
    Path path;
    KgAccess access;
    KG_VECTOR(Sum) starts;  // by run
    Tests first_tests;      // of the first element of the last run
    KgIds first_conditions; // what each of those came to, or 0 if it always passes
    KgIds shared_conditions;
    KgIds slopes; // by test: 1 if its index rises with the fastest element dimension, else 0
    KgIds lists;  // the conditions of all runs, and then their terms
} Analyser;

Sum kg_test_margin(KgSymbolic *symbolic, const Test *test) {
    if (!test->size)
        return test->index.sum;
    Sum margin = kg_extent(symbolic, test->size);
    kg_sum_add_constant(&margin, -1);
    sum_add(&margin, &test->index.sum, -1);
    return margin;
}

bool kg_test_always_passes(KgSymbolic *symbolic, const Test *test) {
    if (test->size && kg_range_of(symbolic, test->size).low > test->index.limit)
        return true;
    Sum margin = kg_test_margin(symbolic, test);
    return kg_prove(symbolic, &margin);
}

static KgExpr comparison_of(KgSymbolic *symbolic, const Test *test) {
    KgKernel *kernel = symbolic->kernel;
    Sum margin = kg_test_margin(symbolic, test);
    if (!margin.overflowed && kg_sum_facts(symbolic, &margin).high < 0)
        return kg_constant(kernel, KG_BOOL, false);
    if (!test->size)
        return kg_binary(kernel, KG_GREATER_EQUAL, kg_sum_expr(symbolic, &margin, test->type),
                         kg_constant(kernel, test->type, 0));
    KgExpr index = kg_index_expr(symbolic, &test->index);
    Sum size = kg_extent(symbolic, test->size);
    KgType type =
        kg_sum_facts(symbolic, &size).high > UINT32_MAX ? KG_U64 : kg_type_of(kernel, index);
    return kg_binary(kernel, KG_LESS, kg_convert(kernel, type, index),
                     kg_sum_expr(symbolic, &size, type));
}

// 0 if the test always passes. No proof is tried if one failed for a smaller index.
static KgExpr condition_of(KgSymbolic *symbolic, const Test *test, const Test *unproved) {
    int64_t distance;
    bool harder = unproved && test->size &&
                  kg_sum_distance(&test->index.sum, &unproved->index.sum, &distance) &&
                  distance >= 0;
    return harder || !kg_test_always_passes(symbolic, test) ? comparison_of(symbolic, test) : 0;
}

// Two margins change sign together if no multiple of their modulus lies between them.
static bool agree(KgSymbolic *symbolic, const Test *first, KgExpr condition, const Test *later) {
    int64_t distance;
    if (kg_sum_distance(&later->index.sum, &first->index.sum, &distance)) {
        if (!distance)
            return true;
        Sum margin = kg_test_margin(symbolic, first);
        KgFacts facts = kg_sum_facts(symbolic, &margin);
        KgSigned128 step = first->size ? -distance : distance, place = facts.residue + step;
        if (!margin.overflowed &&
            ((place >= 0 && place < facts.modulus) || (facts.high < 0 && facts.high + step < 0)))
            return true;
    }
    return !condition && kg_test_always_passes(symbolic, later);
}

static bool is_tested(const Analyser *analyser) {
    const KgNode *access = analyser->path.access;
    return kg_declaration(analyser->symbolic->kernel, access->access.memory)->kind == KG_DIM_USER;
}

static bool extends_run(Analyser *analyser, const Index *index) {
    KgRun *run = &KG_LAST(&analyser->access.runs);
    int64_t distance;
    if (!kg_sum_distance(&index->sum, &KG_LAST(&analyser->starts), &distance) ||
        distance != run->count)
        return false;
    for (uint32_t i = 0; i < analyser->first_tests.count && !run->parted_by; i++)
        if (!agree(analyser->symbolic, &analyser->first_tests.items[i],
                   analyser->first_conditions.items[i], &analyser->path.tests.items[i]))
            run->parted_by = analyser->first_tests.items[i].dimension;
    return !run->parted_by;
}

static void add_condition(Analyser *analyser, KgRun *run, KgExpr condition) {
    const KgIds *lists = &analyser->lists;
    if (!condition || (run->conditions.count && KG_LAST(lists) == condition))
        return;
    KG_PUSH(analyser->symbolic->arena, &analyser->lists, condition);
    run->conditions.count++;
}

// The tests of the element just solved become those of the last run.
static void take_tests(Analyser *analyser, KgRun *run) {
    KgSymbolic *symbolic = analyser->symbolic;
    Tests earlier = analyser->first_tests, *tests = &analyser->first_tests;
    *tests = analyser->path.tests;
    analyser->path.tests = earlier;
    KG_EXTEND(symbolic->arena, &analyser->first_conditions, tests->count);
    KG_FOR_EACH (const KgExpr, condition, &analyser->shared_conditions)
        add_condition(analyser, run, *condition);
    for (uint32_t i = 0; i < tests->count; i++) {
        KgExpr *condition = &analyser->first_conditions.items[i];
        *condition = condition_of(symbolic, &tests->items[i],
                                  run->first && *condition ? &earlier.items[i] : NULL);
        add_condition(analyser, run, *condition);
    }
}

static void start_run(Analyser *analyser, uint32_t element, const Index *index) {
    KgArena *arena = analyser->symbolic->arena;
    KG_PUSH(arena, &analyser->access.runs, (KgRun){.first = element});
    KG_PUSH(arena, &analyser->starts, index->sum);
}

static bool is_wide(const KgNode *node, const Index *index) {
    return ((KgUnsigned128)index->limit + 1) * kg_unit_bytes(node->type) > (uint64_t)1 << 32;
}

static void note_reach(Analyser *analyser, const KgNode *node, const Index *index) {
    analyser->access.wide |= is_wide(node, index);
}

static bool stays_apart(const KgNode *node) {
    return node->access.scope || node->kind == KG_OP_ATOMIC;
}

// How many consecutive elements are neighbours, and in bounds together, or else it is a fault.
static uint32_t promised_pack(const KgNode *node) {
    if (node->packed)
        return kg_type_packing(node->type);
    return kg_node_is(node, KG_STORES) ? kg_byte_group(node->type) : 1;
}

// A row is the elements that differ only in the fastest dimension. Returns their number if they
// are neighbours in every row and the tests rise evenly along it, so that one element can stand for
// the row; else 0. `index` is then that of all elements.
static uint32_t find_rows(Analyser *analyser, const KgNode *node, uint32_t pack, Index *index) {
    KgSymbolic *symbolic = analyser->symbolic;
    const KgIds *elements = &node->access.elements;
    uint64_t length;
    if (!elements->count || kg_elements_are_given(symbolic, node) ||
        !kg_known_size(symbolic->kernel,
                       kg_declaration(symbolic->kernel, KG_LAST(elements))->dimension.size,
                       &length))
        return 0;
    if (length <= 2 * (uint64_t)pack || length % pack || stays_apart(node))
        return 0;
    *index = kg_path_solve_all(&analyser->path);
    if (is_wide(node, index) || kg_sum_slope(symbolic, &index->sum, KG_LAST(elements)) != 1)
        return 0;
    analyser->slopes.count = 0;
    KG_FOR_EACH (const Test, test, &analyser->path.tests) {
        KG_PUSH(symbolic->arena, &analyser->slopes,
                kg_sum_slope(symbolic, &test->index.sum, KG_LAST(elements)));
        if (KG_LAST(&analyser->slopes) == NOT_LINEAR)
            return 0;
    }
    return (uint32_t)length;
}

// Whether the element `distance` further along the row passes as the last run does; all between
// then do. `tests` are those of the row's first element.
static bool row_agrees(Analyser *analyser, const Tests *tests, uint32_t distance) {
    for (uint32_t i = 0; i < analyser->first_tests.count; i++) {
        if (!analyser->slopes.items[i])
            continue;
        Test later = tests->items[i];
        kg_sum_add_constant(&later.index.sum, distance);
        later.index.limit += kg_min(distance, UINT64_MAX - later.index.limit);
        if (!agree(analyser->symbolic, &analyser->first_tests.items[i],
                   analyser->first_conditions.items[i], &later))
            return false;
    }
    return true;
}

static void find_runs(Analyser *analyser, const KgNode *node, uint32_t count) {
    KgSymbolic *symbolic = analyser->symbolic;
    Path *path = &analyser->path;
    kg_path_start(path, node);
    bool tested = is_tested(analyser);
    for (uint32_t i = 0; tested && i < path->shared_tests.count; i++) {
        KgExpr condition = condition_of(symbolic, &path->shared_tests.items[i], NULL);
        KG_PUSH(symbolic->arena, &analyser->shared_conditions, condition);
    }
    uint32_t pack = promised_pack(node);
    Index index;
    uint32_t row = count == 1 ? 0 : find_rows(analyser, node, pack, &index);
    for (uint32_t element = 0, taken; element < count; element += taken) {
        index = kg_path_solve(path, element);
        note_reach(analyser, node, &index);
        bool starts = !element || stays_apart(node) || !extends_run(analyser, &index);
        if (starts) {
            start_run(analyser, element, &index);
            if (tested)
                take_tests(analyser, &KG_LAST(&analyser->access.runs));
        }
        bool whole_row =
            row && element % row == 0 &&
            row_agrees(analyser, starts ? &analyser->first_tests : &path->tests, row - pack);
        taken = whole_row ? row : (uint32_t)kg_min(pack, count - element);
        KG_LAST(&analyser->access.runs).count += taken;
    }
}

static void find_block(Analyser *analyser, const KgNode *send) {
    KgSymbolic *symbolic = analyser->symbolic;
    Index index = kg_block_index(symbolic, send);
    note_reach(analyser, send, &index);
    start_run(analyser, 0, &index);
    KG_LAST(&analyser->access.runs).count =
        kg_element_count(symbolic->kernel, send->result ? send->result : send->access.value) *
        symbolic->wave;
}

static KgFacts offset_facts(KgSymbolic *symbolic, const KgNode *node) {
    KgExpr offset = kg_declaration(symbolic->kernel, node->access.memory)->dimension.offset;
    return offset ? kg_range_of(symbolic, offset) : kg_exact_facts(0);
}

static uint32_t promised_alignment(const KgNode *node) {
    if (node->packed || node->kind == KG_OP_SEND_LOAD || node->kind == KG_OP_SEND_STORE)
        return 4;
    return kg_node_is(node, KG_STORES);
}

static uint32_t alignment_of(KgSymbolic *symbolic, const KgNode *node, const Sum *index) {
    KgKernel *kernel = symbolic->kernel;
    const KgNode *root = kg_declaration(kernel, kg_memory_root(kernel, node->access.memory));
    uint64_t base = root->kind == KG_DIM_LDS
                        ? LDS_ALIGNMENT
                        : kg_max(root->parameter.align, kg_unit_bytes(node->type));
    KgFacts facts = kg_facts_add(kg_sum_facts(symbolic, index), offset_facts(symbolic, node));
    uint64_t bits =
        kg_gcd(kg_facts_multiple(facts), (uint64_t)MAX_ALIGNMENT * 8) * kg_memory_bits(node->type);
    uint64_t proven = kg_gcd(base * 8, bits) / 8;
    return (uint32_t)kg_min(kg_max(proven, promised_alignment(node)), MAX_ALIGNMENT);
}

// The sum at the start of a row, if the dimension adds itself to it.
static Sum at_row_start(const Sum *sum, KgExpr dimension) {
    Sum start = *sum;
    kg_sum_add_term(&start, (Product){-1, {dimension}});
    return start;
}

bool kg_rows_are_packs(KgSymbolic *symbolic, const KgNode *node) {
    Path *path = kg_shared_path(symbolic);
    Analyser *analyser = symbolic->analyser;
    uint32_t pack = kg_type_packing(node->type);
    Index index;
    kg_path_start(path, node);
    uint32_t row = find_rows(analyser, node, 1, &index);
    if (!row || row % pack)
        return false;
    KgExpr along = KG_LAST(&node->access.elements);
    for (uint32_t i = 0; is_tested(analyser) && i < path->tests.count; i++) {
        Test test = path->tests.items[i];
        if (!analyser->slopes.items[i])
            continue;
        test.index.sum = at_row_start(&test.index.sum, along);
        Sum room = kg_test_margin(symbolic, &test);
        kg_sum_add_constant(&room, test.size != 0);
        if (room.overflowed || kg_facts_multiple(kg_sum_facts(symbolic, &room)) % pack)
            return false;
    }
    Sum start = at_row_start(&index.sum, along);
    return alignment_of(symbolic, node, &start) >= 4;
}

static bool is_in_bytes(KgSymbolic *symbolic, const KgNode *node, const Sum *index, bool apart) {
    uint32_t group = kg_byte_group(node->type);
    if (group == 1)
        return true;
    uint64_t multiple = kg_facts_multiple(offset_facts(symbolic, node));
    for (uint32_t i = 0; i < index->count; i++)
        multiple |= kg_facts_multiple(kg_product_facts(symbolic, &index->terms[i]));
    return (multiple | (apart ? 0 : (uint64_t)index->constant)) % group == 0;
}

static void add_terms(Analyser *analyser, const KgNode *node, KgRun *run, Sum *index) {
    KgSymbolic *symbolic = analyser->symbolic;
    KgType type = analyser->access.wide ? KG_U64 : KG_U32;
    bool apart = kg_sum_only_adds(symbolic, index);
    kg_sum_sort(symbolic->kernel, index);
    run->in_bytes = is_in_bytes(symbolic, node, index, apart);
    run->constant = apart ? (uint64_t)index->constant : 0;
    run->terms.count = apart ? index->count : 1;
    for (uint32_t i = 0; i < run->terms.count; i++) {
        KgExpr term = apart ? kg_product_expr(symbolic, &index->terms[i], type)
                            : kg_sum_expr(symbolic, index, type);
        KG_PUSH(symbolic->arena, &analyser->lists, term);
    }
}

// Only now does the vector behind the lists stay where it is.
static void place_lists(Analyser *analyser) {
    KG_RESERVE(analyser->symbolic->arena, &analyser->lists, 1);
    uint32_t *next = analyser->lists.items;
    KG_FOR_EACH (KgRun, run, &analyser->access.runs) {
        run->conditions.items = next;
        next += run->conditions.count;
    }
    KG_FOR_EACH (KgRun, run, &analyser->access.runs) {
        run->terms.items = next;
        next += run->terms.count;
    }
}

Path *kg_shared_path(KgSymbolic *symbolic) {
    if (!symbolic->analyser) {
        symbolic->analyser = KG_NEW(symbolic->arena, Analyser);
        symbolic->analyser->symbolic = symbolic->analyser->path.symbolic = symbolic;
    }
    return &symbolic->analyser->path;
}

const KgAccess *kg_analyse_first(KgSymbolic *symbolic, const KgNode *node, uint32_t count) {
    kg_shared_path(symbolic);
    Analyser *analyser = symbolic->analyser;
    analyser->access.wide = false;
    analyser->access.runs.count = analyser->starts.count = analyser->lists.count = 0;
    analyser->first_tests.count = analyser->shared_conditions.count = 0;
    if (kg_node_is(node, KG_ROUTED))
        find_runs(analyser, node, count);
    else
        find_block(analyser, node);
    for (uint32_t i = 0; i < analyser->access.runs.count; i++) {
        KgRun *run = &analyser->access.runs.items[i];
        run->alignment = alignment_of(symbolic, node, &analyser->starts.items[i]);
        add_terms(analyser, node, run, &analyser->starts.items[i]);
    }
    place_lists(analyser);
    return &analyser->access;
}

const KgAccess *kg_analyse_access(KgSymbolic *symbolic, const KgNode *node) {
    return kg_analyse_first(symbolic, node, (uint32_t)kg_access_count(symbolic->kernel, node));
}

const KgAccess *kg_analyse_slice(KgSymbolic *symbolic, const KgNode *node, uint32_t length) {
    kg_enter_elements(symbolic, node);
    kg_shared_path(symbolic)->slice = length;
    const KgAccess *access = kg_analyse_first(symbolic, node, length);
    kg_shared_path(symbolic)->slice = 0;
    kg_leave_elements(symbolic, node);
    return access;
}
