// Each name gets the set of its bits that may differ between the two waves, whichever write came
// last. Bits rather than a yes or no, because `%wave / 2` and `%wi % 8` are the same in both.
#include "analysis/wave_pairs.h"

#include "analysis/effects.h"
#include "analysis/symbolic.h"

#define ALL_BITS UINT64_MAX

// A difference travels backwards once a round. If it still does after these, nothing is trusted.
enum { MAX_ROUNDS = 32 };

struct KgWavePairs {
    KgKernel *kernel;
    KgArena *arena;
    KgSymbolic *symbolic; // stays outside all regions
    KgBindings bindings;
    KgRoutes routes;
    KgEffects effects;
    KgWalk walk;
    KG_VECTOR(uint64_t) by_expr;
    uint64_t *by_symbol;
    bool *apart, *ends_adrift; // by node id
    // Between a scoped load and the next barrier, one wave may be waiting for the other.
    bool adrift;
    bool changed;
};

static uint64_t hardware_bits(const KgKernel *kernel, const KgNode *dimension) {
    if (dimension->kind != KG_DIM_WORKITEM)
        return dimension->kind == KG_DIM_WAVEFRONT;
    uint32_t wave = kg_wave_size(kernel), period = 1, bits = 0;
    uint32_t extent = kg_workgroup_extent(kernel, dimension->dimension.axis);
    for (uint32_t axis = 0; axis < dimension->dimension.axis; axis++)
        period *= kg_workgroup_extent(kernel, axis);
    for (uint32_t item = 0; item < kg_workgroup_size(kernel); item++)
        bits |= item / period % extent ^ (item ^ wave) / period % extent;
    return bits;
}

// Carries only travel upwards.
static uint64_t and_above(uint64_t bits) {
    return bits | -bits;
}

static bool stays_below_bits(KgWavePairs *pairs, KgExpr low, KgExpr high) {
    KgFacts facts = kg_facts(pairs->symbolic, low);
    unsigned zeros = kg_trailing_zeros(kg_facts_multiple(kg_facts(pairs->symbolic, high)));
    return facts.low >= 0 && facts.high >> zeros == 0;
}

static uint64_t sum_bits(KgWavePairs *pairs, KgExpr a, KgExpr b, uint64_t bits) {
    return stays_below_bits(pairs, a, b) || stays_below_bits(pairs, b, a) ? bits : and_above(bits);
}

// For an unsigned operation whose second operand is a constant.
static uint64_t by_constant(KgOperator op, uint64_t bits, uint64_t constant, unsigned width) {
    unsigned zeros = kg_trailing_zeros(constant) % 64;
    bool binary = kg_is_power_of_two(constant);
    switch (op) {
    case KG_AND:
        return bits & constant;
    case KG_SHIFT_LEFT:
        return bits << constant % width;
    case KG_SHIFT_RIGHT:
    case KG_LSHR:
        return bits >> constant % width;
    case KG_MULTIPLY:
        return (binary ? bits : and_above(bits)) << zeros;
    case KG_DIVIDE:
        return binary || !(bits >> zeros) ? bits >> zeros : ALL_BITS;
    case KG_REMAINDER:
        return binary ? bits & (constant - 1) : ALL_BITS;
    default:
        return ALL_BITS;
    }
}

static uint64_t operator_bits(KgWavePairs *pairs, KgTerm term) {
    KgKernel *kernel = pairs->kernel;
    uint64_t bits = 0, constant;
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
        bits |= pairs->by_expr.items[term.operands[i]];
    KgExpr first = term.operands[0], second = term.operands[1];
    if (!bits || term.op == KG_TO_SCALAR || term.op == KG_XOR || term.op == KG_OR)
        return bits;
    if (!kg_is_integer(term.type) || !kg_is_integer(kg_type_of(kernel, first)))
        return ALL_BITS;
    if (term.op == KG_SHL_ADD || term.op == KG_FMA) {
        if (pairs->by_expr.items[first] | pairs->by_expr.items[second])
            return ALL_BITS;
        KgOperator scaling = term.op == KG_FMA ? KG_MULTIPLY : KG_SHIFT_LEFT;
        return sum_bits(pairs, kg_binary(kernel, scaling, first, second), term.operands[2], bits);
    }
    if (term.op == KG_ADD)
        return sum_bits(pairs, first, second, bits);
    if (term.op == KG_SUBTRACT)
        return and_above(bits);
    if (kg_facts(pairs->symbolic, first).low < 0)
        return ALL_BITS;
    if (term.op == KG_CONVERT)
        return bits;
    if (!kg_is_constant(kernel, second, &constant) ||
        kg_integer_value(kg_type_of(kernel, second), constant) < 0)
        return ALL_BITS;
    return by_constant(term.op, bits, constant, kg_type_bits(term.type));
}

static uint64_t differing_bits(KgWavePairs *pairs, KgExpr root) {
    const KgKernel *kernel = pairs->kernel;
    if (!kg_has(kernel, root, KG_HAS_RUN_TIME))
        return 0;
    KG_EXTEND(pairs->arena, &pairs->by_expr, (size_t)root + 1);
    const KgIds *order = kg_walk_afresh(&pairs->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        uint64_t bits = kg_is_name(kernel, *expr) ? pairs->by_symbol[kg_symbol_id(kernel, *expr)]
                                                  : operator_bits(pairs, kg_term(kernel, *expr));
        pairs->by_expr.items[*expr] = bits & kg_type_mask(kg_type_of(kernel, *expr));
    }
    return pairs->by_expr.items[root];
}

static void add_bits(KgWavePairs *pairs, KgExpr name, uint64_t bits) {
    uint64_t *known = &pairs->by_symbol[kg_symbol_id(pairs->kernel, name)];
    pairs->changed |= (bits & ~*known) != 0;
    *known |= bits;
}

// Two waves that read one place see one value, or else they race.
static bool loads_the_same(KgWavePairs *pairs, const KgNode *node) {
    if (!kg_node_is(node, KG_LOADS) || kg_node_is(node, KG_STORES) || pairs->adrift)
        return false;
    kg_find_effects(&pairs->effects, node, false);
    KG_FOR_EACH (const KgEffect, effect, &pairs->effects.list)
        if (!effect->writes && !effect->memory &&
            pairs->by_symbol[kg_symbol_id(pairs->kernel, effect->symbol)])
            return false;
    return true;
}

static uint64_t result_bits(KgWavePairs *pairs, const KgNode *node) {
    if (node->kind == KG_OP_ASSIGN)
        return differing_bits(pairs, node->assign.value);
    return node->kind == KG_OP_ALLOCATE || loads_the_same(pairs, node) ? 0 : ALL_BITS;
}

static void visit_region(KgWavePairs *pairs, const KgRegion *region, bool apart);

// A region may be skipped, and a loop's may follow its own end.
static void visit_flow(KgWavePairs *pairs, const KgNode *node, bool apart) {
    bool parts = differing_bits(pairs, node->flow.condition),
         *ends_adrift = &pairs->ends_adrift[node->id];
    bool before = pairs->adrift || (kg_node_is(node, KG_LOOPS) && *ends_adrift);
    const KgRegion *region;
    for (unsigned index = 0; (region = kg_node_region(node, index)); index++) {
        pairs->adrift = before;
        visit_region(pairs, region, apart || (parts && region != &node->flow.init));
        pairs->changed |= pairs->adrift && !*ends_adrift;
        *ends_adrift |= pairs->adrift;
    }
    pairs->adrift = before || *ends_adrift;
}

static void visit_binding(KgWavePairs *pairs, const KgNode *node, bool apart) {
    KgExpr dimension = node->group.dimension,
           outer = kg_bind(&pairs->bindings, dimension, dimension);
    add_bits(pairs, dimension, differing_bits(pairs, node->group.value));
    bool *ends_adrift = &pairs->ends_adrift[node->id];
    pairs->adrift |= *ends_adrift;
    visit_region(pairs, &node->group.body, apart);
    if (node->kind == KG_OP_UNROLL && pairs->adrift && !*ends_adrift)
        pairs->changed = *ends_adrift = true;
    kg_bind(&pairs->bindings, dimension, outer);
}

static void visit_node(KgWavePairs *pairs, const KgNode *node, bool apart) {
    if (node->kind == KG_OP_BARRIER && !apart)
        pairs->adrift = false;
    pairs->adrift |=
        kg_node_is(node, KG_LOADS) && (node->access.scope || node->kind == KG_OP_ATOMIC);
    pairs->apart[node->id] = apart || pairs->adrift;
    if (node->result)
        add_bits(pairs, node->result, apart ? ALL_BITS : result_bits(pairs, node));
    if (node->kind == KG_OP_SET_COORDINATE || node->kind == KG_OP_UNROLL)
        visit_binding(pairs, node, apart);
    else if (node->kind == KG_OP_CONDITIONAL || kg_node_is(node, KG_LOOPS))
        visit_flow(pairs, node, apart);
    else if (kg_node_region(node, 0))
        visit_region(pairs, &node->group.body, apart);
}

static void visit_region(KgWavePairs *pairs, const KgRegion *region, bool apart) {
    KG_FOR_EACH (KgNode *const, node, region)
        visit_node(pairs, *node, apart);
}

KgWavePairs *kg_analyse_wave_pairs(KgKernel *kernel, KgArena *arena) {
    KgWavePairs *pairs = KG_NEW(arena, KgWavePairs);
    *pairs = (KgWavePairs){.kernel = kernel,
                           .arena = arena,
                           .symbolic = kg_symbolic_create(kernel, arena, 0),
                           .bindings = {.kernel = kernel, .arena = arena},
                           .routes = kg_find_routes(kernel, arena),
                           .effects = {.bindings = &pairs->bindings, .routes = &pairs->routes},
                           .walk = {.kernel = kernel, .arena = arena},
                           .by_symbol = KG_NEW_ARRAY(arena, uint64_t, kernel->symbols.count),
                           .apart = KG_NEW_ARRAY(arena, bool, kernel->node_count),
                           .ends_adrift = KG_NEW_ARRAY(arena, bool, kernel->node_count),
                           .changed = true};
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if (kg_node_is(*node, KG_HARDWARE))
            add_bits(pairs, (*node)->result, hardware_bits(kernel, *node));
    for (unsigned round = 0; pairs->changed; round++) {
        pairs->changed = pairs->adrift = false;
        visit_region(pairs, &kernel->control, round >= MAX_ROUNDS);
        pairs->changed &= round < MAX_ROUNDS;
    }
    return pairs;
}

bool kg_pair_runs_together(const KgWavePairs *pairs, const KgNode *node) {
    return !pairs->apart[node->id];
}

bool kg_pair_agrees(KgWavePairs *pairs, KgExpr expr) {
    return !differing_bits(pairs, expr);
}
