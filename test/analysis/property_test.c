// Facts and runs against direct evaluation, at random points of random kernels. A point that a
// launch would refuse, that is never reached or that faults, proves nothing and is passed over.
#include <stdlib.h>

#include "analysis/route.h"
#include "ir/evaluate.h"
#include "ir/print.h"
#include "support/random.h"
#include "test/analysis/generate.h"
#include "test/analysis/kernel.h"

enum { KERNELS = 500, POINTS = 60, MAX_SYMBOLS = 96, MAX_ELEMENTS = 16, ALIGNMENT = 32, BYTES = 2 };

typedef struct Point {
    uint64_t values[MAX_SYMBOLS]; // by symbol id
    bool given[MAX_SYMBOLS];
    bool invalid, outside;
} Point;

typedef struct Trial {
    KgRandom random;
    const char *text;
    KgKernel *kernel;
    KgRoutes routes;
    Point point;
    uint64_t checks, decided, inside, merged;
} Trial;

static bool leaf_value(void *data, KgExpr leaf, uint64_t *bits) {
    const Trial *trial = data;
    *bits = trial->point.values[kg_symbol_id(trial->kernel, leaf)] &
            kg_type_mask(kg_type_of(trial->kernel, leaf));
    return true;
}

static KgSigned128 value_of(Trial *trial, KgExpr expr) {
    uint64_t bits = 0;
    if (expr)
        kg_evaluate(trial->kernel, expr, leaf_value, trial, &bits);
    return kg_integer_value(kg_type_of(trial->kernel, expr), bits);
}

static void give(Trial *trial, KgExpr name, KgSigned128 value) {
    trial->point.values[kg_symbol_id(trial->kernel, name)] = (uint64_t)value;
    trial->point.given[kg_symbol_id(trial->kernel, name)] = true;
}

static uint64_t size_of(Trial *trial, KgExpr dimension) {
    return (uint64_t)value_of(trial, kg_dimension_size(trial->kernel, dimension, 0));
}

// Mostly near one end or the other of [0, last].
static uint64_t draw(Trial *trial, uint64_t last) {
    uint64_t bits = kg_random_next(&trial->random), kind = kg_random_below(&trial->random, 10);
    uint64_t value = kg_min(kind < 4 ? bits % 4 : kind < 9 ? bits % 90 : bits >> bits % 64, last);
    return kind == 0 ? last - value : value;
}

static void draw_launch(Trial *trial) {
    KgKernel *kernel = trial->kernel;
    KG_FOR_EACH (KgNode *const, node, &kernel->parameters) {
        KgType type = kg_type_of(kernel, (*node)->result);
        uint64_t unit = kg_max((*node)->parameter.multiple_of, 1);
        KgSigned128 value = draw(trial, (uint64_t)kg_type_facts(type).high / unit) * unit;
        give(trial, (*node)->result,
             kg_is_signed(type) && !kg_random_below(&trial->random, 4) ? -value : value);
    }
    KG_FOR_EACH (KgNode *const, node, &kernel->arguments)
        give(trial, (*node)->result, value_of(trial, (*node)->argument.value));
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        if (kg_is_edge(*node))
            continue;
        trial->point.invalid |= value_of(trial, (*node)->dimension.size) < 0 ||
                                value_of(trial, (*node)->dimension.stride) < 0;
        uint64_t size = size_of(trial, (*node)->result);
        if (kg_node_is(*node, KG_HARDWARE)) {
            trial->point.invalid |= !size;
            give(trial, (*node)->result, draw(trial, size - 1));
        }
    }
}

static void enter_loop(Trial *trial, const KgNode *loop) {
    const KgNode *start = loop->flow.init.items[0], *step = loop->flow.increment.items[0];
    KgSigned128 stride = value_of(trial, kg_term(trial->kernel, step->assign.value).operands[1]);
    KgSigned128 bound = value_of(trial, kg_term(trial->kernel, loop->flow.condition).operands[1]);
    KgSigned128 trips = draw(trial, (uint64_t)bound / kg_max((uint64_t)stride, 1));
    give(trial, start->result, (uint32_t)(value_of(trial, start->assign.value) + trips * stride));
    trial->point.invalid |= !value_of(trial, loop->flow.condition) ||
                            value_of(trial, start->result) >= size_of(trial, start->result);
}

static void enter_coordinate(Trial *trial, const KgNode *node) {
    KgExpr dimension = node->group.dimension;
    uint64_t size = size_of(trial, dimension);
    give(trial, dimension,
         node->group.value ? value_of(trial, node->group.value) : draw(trial, size - 1));
    trial->point.invalid |= kg_declaration(trial->kernel, dimension)->kind != KG_DIM_SUBDIM &&
                            value_of(trial, dimension) >= size;
}

// Goes down the frame to its innermost region. Returns whether that can be reached.
static bool draw_point(Trial *trial) {
    const KgRegion *control = &trial->kernel->control;
    trial->point = (Point){0};
    draw_launch(trial);
    give(trial, control->items[0]->result, value_of(trial, control->items[0]->assign.value));
    enter_loop(trial, control->items[1]);
    for (const KgNode *node = control->items[1]->flow.body.items[0]; kg_node_region(node, 0);
         node = kg_node_region(node, 0)->items[0]) {
        if (node->kind == KG_OP_CONDITIONAL)
            trial->point.invalid |= !value_of(trial, node->flow.condition);
        else if (node->kind != KG_OP_BLOCK)
            enter_coordinate(trial, node);
    }
    return !trial->point.invalid;
}

static void require(const Trial *trial, bool holds, const char *what) {
    if (holds)
        return;
    KgText values = {.arena = test_context->arena};
    for (uint32_t id = 0; id < trial->kernel->symbols.count; id++)
        if (trial->point.given[id])
            kg_text_format(&values, " %s=%llu",
                           kg_symbol_name(trial->kernel, trial->kernel->symbols.items[id]),
                           (unsigned long long)trial->point.values[id]);
    ck_abort_msg("wrong %.300s at%s in\n%.3000s", what, kg_text_string(&values), trial->text);
}

static void check_facts(void *data, KgSymbolic *symbolic, KgKernel *kernel, const KgNode *node) {
    Trial *trial = data;
    KgExpr expr = node->assign.value;
    if (kg_name_length(test_context, kg_symbol(kernel, node->result)->name) <= 2) // the frame's
        return;
    KgFacts facts = kg_facts(symbolic, expr);
    KgExpr normal = kg_type_of(kernel, expr) == KG_BOOL ? expr : kg_normal_form(symbolic, expr);
    for (unsigned point = 0; point < POINTS / 4; point++) {
        if (!draw_point(trial))
            continue;
        KgSigned128 value = value_of(trial, expr);
        bool congruent = facts.modulus ? kg_modulo(value, facts.modulus) == facts.residue
                                       : (uint64_t)value == facts.residue;
        if (value < facts.low || value > facts.high || !congruent)
            require(trial, false,
                    kg_format(kernel->arena, "facts of %s", kg_symbol_name(kernel, node->result)));
        if (value != value_of(trial, normal))
            require(trial, false,
                    kg_format(kernel->arena, "form of %s: %s", kg_symbol_name(kernel, node->result),
                              kg_expr_text(kernel, normal)));
        trial->checks++;
        trial->decided += !facts.modulus && kg_type_of(kernel, expr) == KG_BOOL;
    }
}

// Indices stop growing at UINT64_MAX.
static uint64_t grow(uint64_t index, uint64_t scale, uint64_t addend) {
    KgUnsigned128 result = (KgUnsigned128)index * scale + addend;
    return result > UINT64_MAX ? UINT64_MAX : (uint64_t)result;
}

static bool has_64_bits(const Trial *trial, KgExpr dimension) {
    const KgNode *node = kg_declaration(trial->kernel, dimension);
    return kg_type_of(trial->kernel, node->dimension.size) == KG_U64 ||
           kg_type_of(trial->kernel, node->dimension.stride) == KG_U64;
}

static bool is_strided(const KgNode *edge) {
    return edge->kind == KG_EDGE_SPLIT || edge->kind == KG_EDGE_JOIN;
}

// Whether the user has the 4 GiB limit. A launch that breaks it makes the point invalid.
static bool check_span(Trial *trial, const KgNode *access) {
    KgExpr user = access->access.memory;
    KgStep step = kg_step(&trial->routes, user, kg_node_is(access, KG_STORES));
    bool narrow = !has_64_bits(trial, user);
    uint64_t span = 1;
    for (uint32_t i = 0; is_strided(step.edge) && i < step.inputs->count; i++) {
        KgExpr axis = step.inputs->items[i];
        narrow &= !has_64_bits(trial, axis);
        span = grow(
            kg_max(size_of(trial, axis), 1) - 1,
            (uint64_t)value_of(trial, kg_declaration(trial->kernel, axis)->dimension.stride), span);
    }
    trial->point.invalid |=
        narrow && kg_max(span, size_of(trial, user)) >= ((uint64_t)1 << 32) / BYTES;
    return narrow;
}

static uint64_t solve(Trial *trial, KgExpr dimension, bool store, bool narrow) {
    Point *point = &trial->point;
    uint32_t id = kg_symbol_id(trial->kernel, dimension);
    if (point->given[id])
        return point->values[id];
    KgStep step = kg_step(&trial->routes, dimension, store);
    const KgIds *own = store ? &step.edge->edge.destinations : &step.edge->edge.sources;
    uint64_t index = 0;
    KG_FOR_EACH (const KgExpr, input, step.inputs) {
        uint64_t value = solve(trial, *input, store, narrow), size = size_of(trial, *input);
        uint64_t stride =
            (uint64_t)value_of(trial, kg_declaration(trial->kernel, *input)->dimension.stride);
        point->outside |= is_strided(step.edge) && value >= size;
        index = is_strided(step.edge) ? grow(value, stride, index) : grow(index, size, value);
    }
    if (step.edge->kind == KG_EDGE_MAP) {
        KgSigned128 value = value_of(trial, step.edge->edge.index);
        point->outside |= value < 0;
        index = value < 0 ? 0 : (uint64_t)value;
    } else if (!is_strided(step.edge) && step.inputs->count > 1) {
        point->invalid |= narrow && index > UINT32_MAX;
    }
    for (uint32_t i = own->count; --i > step.position;)
        index = size_of(trial, own->items[i]) ? index / size_of(trial, own->items[i]) : 0;
    if (step.position && size_of(trial, dimension))
        index %= size_of(trial, dimension);
    give(trial, dimension, index);
    return index;
}

static void check_element(Trial *trial, const KgNode *node, const KgAccess *access,
                          const KgRun *run, uint64_t index, uint32_t element) {
    bool passes = true;
    KG_FOR_EACH (const KgExpr, condition, &run->conditions)
        passes &= value_of(trial, *condition) != 0;
    require(trial, passes != trial->point.outside, "conditions");
    trial->checks++;
    if (!passes || index >= (uint64_t)1 << 62) // no buffer reaches that far
        return;
    KgSigned128 first = run->constant;
    KG_FOR_EACH (const KgExpr, term, &run->terms) {
        require(trial, kg_type_of(trial->kernel, *term) == (access->wide ? KG_U64 : KG_U32),
                "type");
        first += value_of(trial, *term);
    }
    require(trial, first + (element - run->first) == index, "index");
    require(trial, access->wide || index * BYTES <= UINT32_MAX, "width");
    KgSigned128 offset =
        value_of(trial, kg_declaration(trial->kernel, node->access.memory)->dimension.offset);
    require(trial, run->alignment <= ALIGNMENT && (first + offset) * BYTES % run->alignment == 0,
            "alignment");
    trial->inside++;
    trial->merged += element > run->first;
}

static void check_point(Trial *trial, const KgNode *node, const KgAccess *access) {
    bool narrow = check_span(trial, node);
    const KgExpr *elements = node->access.elements.items;
    KgExpr user = node->access.memory;
    uint64_t indices[MAX_ELEMENTS] = {0}, row = kg_max(size_of(trial, elements[1]), 1);
    bool outside[MAX_ELEMENTS] = {0};
    Point start = trial->point;
    for (uint32_t element = 0; element < kg_access_count(trial->kernel, node); element++) {
        trial->point = start;
        give(trial, elements[0], element / row);
        give(trial, elements[1], element % row);
        indices[element] = solve(trial, user, kg_node_is(node, KG_STORES), narrow);
        outside[element] =
            trial->point.outside || (kg_declaration(trial->kernel, user)->dimension.size &&
                                     indices[element] >= size_of(trial, user));
        if (trial->point.invalid)
            return;
    }
    trial->point = start;
    uint32_t element = 0;
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        require(trial, run->first == element, "runs");
        for (; element < run->first + run->count; element++) {
            trial->point.outside = outside[element];
            check_element(trial, node, access, run, indices[element], element);
        }
    }
    require(trial, element == kg_access_count(trial->kernel, node), "count");
}

static void check_access(void *data, KgSymbolic *symbolic, KgKernel *kernel, const KgNode *node) {
    Trial *trial = data;
    if (!kg_node_is(node, KG_ROUTED))
        return;
    trial->routes = kg_find_routes(kernel, kernel->arena);
    const KgAccess *access = kg_analyse_access(symbolic, node);
    for (unsigned point = 0; point < POINTS * 2; point++)
        if (draw_point(trial))
            check_point(trial, node, access);
}

// KG_TEST_ROUNDS asks for a longer search.
static void try_kernels(Trial *trial, const char *generate(KgArena *, KgRandom *),
                        TestVisitor *check) {
    const char *rounds = getenv("KG_TEST_ROUNDS");
    for (unsigned long left = KERNELS * (rounds ? strtoul(rounds, NULL, 10) : 1); left; left--) {
        KgArena *arena = kg_arena_create(test_context);
        trial->text = generate(arena, &trial->random);
        trial->kernel = test_kernel(test_source(trial->text));
        test_walk(trial->kernel, check, trial);
        kg_arena_destroy(trial->kernel->arena);
        kg_arena_destroy(arena);
    }
}

START_TEST(facts_hold_at_every_point) {
    Trial trial = {.random = {1}};
    try_kernels(&trial, test_generate_expressions, check_facts);
    ck_assert_uint_gt(trial.checks, 10000);
    ck_assert_uint_gt(trial.decided, 100);
}
END_TEST

START_TEST(runs_match_the_coordinate_graph) {
    Trial trial = {.random = {2}};
    try_kernels(&trial, test_generate_access, check_access);
    ck_assert_uint_gt(trial.inside, 5000);
    ck_assert_uint_gt(trial.checks - trial.inside, 5000);
    ck_assert_uint_gt(trial.merged, 1000);
}
END_TEST

void test_register_properties(TCase *tests) {
    tcase_add_test(tests, facts_hold_at_every_point);
    tcase_add_test(tests, runs_match_the_coordinate_graph);
}
