// unroll-loops: makes each trip of an innermost counted loop do the work of several.
//
// A new loop takes the trips in groups, with an `unroll` over a group's members, and the old loop
// does those that are left over. In the new one, a plain dimension stands for the old counter, on
// copies of the edges that led to it: so the analysis of accesses can still bound it.
#include "analysis/route.h"
#include "analysis/symbolic.h"
#include "passes/tensor/loops.h"
#include "passes/tensor/survey.h"

enum { OPTION_FACTOR, MAX_FACTOR = 16 };

typedef struct Unroller {
    const KgPassRun *run;
    KgKernel *kernel;
    KgRoutes routes;
    KgSymbolic *symbolic; // NULL until there is a loop
    Builder builder;
    KgExpr counter, trip;
    KgMap copies[2]; // of dimensions, for loads and for stores; one that needs none is its own
    KgMap given;     // dimensions that something other than an edge gives, somewhere
    bool store, tangled;
    KgRewriter in_values, in_maps;
} Unroller;

static KgExpr replace_counter(void *data, KgExpr expr) {
    const Unroller *unroller = data;
    return expr == unroller->counter ? unroller->trip : expr;
}

static KgExpr replace_copied(void *data, KgExpr expr) {
    const Unroller *unroller = data;
    KgExpr copy = kg_map_get(&unroller->copies[unroller->store], expr);
    return copy ? copy : expr;
}

static bool is_leaf(const Unroller *unroller, KgExpr dimension, bool store) {
    const KgNode *node = kg_declaration(unroller->kernel, dimension);
    return kg_node_is(node, KG_HARDWARE) || node->kind == KG_DIM_FOR_LOOP ||
           !kg_step(&unroller->routes, dimension, store).edge;
}

// Whether the dimension may follow from the counter. A copy of one that an operation gives, or of
// shared memory, would not be the same thing. `known` holds 1 for no and 2 for yes.
static bool depends(Unroller *unroller, KgExpr dimension, bool store, KgMap *known) {
    uint64_t key = kg_map_pair(dimension, store);
    if (is_leaf(unroller, dimension, store) || kg_map_get(known, key))
        return dimension == unroller->counter || kg_map_get(known, key) == 2;
    kg_map_put(unroller->run->arena, known, key, 1);
    KgKind kind = kind_of(unroller->kernel, dimension);
    bool found = false;
    KG_FOR_EACH (const KgExpr, input, kg_step(&unroller->routes, dimension, store).inputs)
        found |= depends(unroller, *input, store, known);
    unroller->tangled |= found && (kg_map_get(&unroller->given, dimension) || kind == KG_DIM_LDS ||
                                   kind == KG_DIM_LDS_VIEW);
    kg_map_put(unroller->run->arena, known, key, 1 + found);
    return found;
}

static KgExpr copy_path(Unroller *unroller, KgExpr dimension, bool store, KgMap *known) {
    KgKernel *kernel = unroller->kernel;
    KgMap *copies = &unroller->copies[store];
    if (kg_map_get(copies, dimension) || !depends(unroller, dimension, store, known))
        return kg_map_get(copies, dimension) ? kg_map_get(copies, dimension) : dimension;
    KgNode *edge = kg_node_clone(kernel, kg_step(&unroller->routes, dimension, store).edge);
    KgIds *inputs = store ? &edge->edge.sources : &edge->edge.destinations;
    KgIds *solved = store ? &edge->edge.destinations : &edge->edge.sources;
    KG_FOR_EACH (KgExpr, input, inputs)
        *input = copy_path(unroller, *input, store, known);
    KG_FOR_EACH (KgExpr, own, solved) {
        KgExpr copy = kg_tensor_twin(&unroller->builder, *own, "unrolled");
        if (kg_step(&unroller->routes, *own, store).edge ==
            kg_step(&unroller->routes, dimension, store).edge)
            kg_map_put(unroller->run->arena, copies, *own, copy);
        *own = copy;
    }
    if (edge->edge.index) {
        unroller->store = store;
        kg_rewriter_forget(&unroller->in_maps);
        edge->edge.index = kg_rewrite(&unroller->in_maps, edge->edge.index);
    }
    KG_PUSH(kernel->arena, &kernel->coordinates, edge);
    return kg_map_get(copies, dimension);
}

typedef struct Visit {
    Unroller *unroller;
    KgMap known;
} Visit;

static void check_node(void *data, KgNode *node) {
    Visit *visit = data;
    Unroller *unroller = visit->unroller;
    if (kg_node_is(node, KG_ROUTED))
        depends(unroller, node->access.memory, kg_walks_backwards(node), &visit->known);
    if (kg_is_transfer(node))
        depends(unroller, node->access.destination, true, &visit->known);
    unroller->tangled |=
        node->kind == KG_OP_SCOPE ||
        (node->kind == KG_OP_UNROLL && node->group.dimension == unroller->counter) ||
        (kg_node_is(node, KG_ROUTED) && lists(&node->access.elements, unroller->counter));
}

static void move_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    *value = kg_rewrite(&((Unroller *)data)->in_values, *value);
}

static void move_node(void *data, KgNode *node) {
    Visit *visit = data;
    Unroller *unroller = visit->unroller;
    kg_visit_values(node, move_value, unroller);
    if (node->kind == KG_OP_SET_COORDINATE)
        node->group.dimension = replace_counter(unroller, node->group.dimension);
    if (kg_node_is(node, KG_ROUTED))
        node->access.memory =
            copy_path(unroller, node->access.memory, kg_walks_backwards(node), &visit->known);
}

static void note_given(void *data, KgNode *node) {
    Unroller *unroller = data;
    KgIds given = kg_tensor_given_by(node);
    KG_FOR_EACH (const KgExpr, dimension, &given)
        kg_map_put(unroller->run->arena, &unroller->given, *dimension, 1);
}

static KgExpr make_groups(Unroller *unroller, const Loop *loop, Visit *visit, KgRegion *region) {
    KgKernel *kernel = unroller->kernel;
    const Builder *builder = &unroller->builder;
    uint32_t factor = unroller->run->options[OPTION_FACTOR];
    KgExpr group = kg_tensor_dimension(builder, KG_DIM_FOR_LOOP, (DigitModel){"group", 0, 0});
    KgExpr member = kg_tensor_dimension(builder, KG_DIM_UNROLL, (DigitModel){"member", 0, factor});
    kg_declaration(kernel, group)->dimension.size = loop->count.bound;
    unroller->trip = kg_tensor_dimension(builder, KG_DIM_LINEAR, (DigitModel){"trip", 0, 0});
    kg_declaration(kernel, unroller->trip)->dimension.stride =
        kg_declaration(kernel, unroller->counter)->dimension.stride;
    for (unsigned store = 0; store < 2; store++) {
        unroller->copies[store] = (KgMap){0};
        kg_map_put(unroller->run->arena, &unroller->copies[store], unroller->counter,
                   unroller->trip);
    }
    kg_rewriter_forget(&unroller->in_values);

    KgNode *groups =
        kg_tensor_loop(builder, region, (Count){group, loop->count.start, loop->count.bound});
    groups->flow.name = loop->node->flow.name;
    groups->flow.condition =
        kg_binary(kernel, KG_LESS, plus(kernel, group, factor - 1), loop->count.bound);
    groups->flow.increment.items[0]->assign.value = plus(kernel, group, factor);
    KgRegion *body = kg_tensor_give(builder, kg_tensor_unroll(builder, &groups->flow.body, member),
                                    unroller->trip, kg_binary(kernel, KG_ADD, group, member));
    kg_tensor_append_copies(kernel, body, &loop->node->flow.body);
    kg_visit_nodes(body, move_node, visit);
    return group;
}

static void unroll_loop(void *data, const Loop *loop, KgRegion *replacement) {
    Unroller *unroller = data;
    const KgPassRun *run = unroller->run;
    KgKernel *kernel = run->kernel;
    if (!unroller->symbolic) {
        unroller->symbolic = kg_symbolic_create(kernel, run->arena, kg_wave_size(kernel));
        unroller->routes = kg_find_routes(kernel, run->arena);
        kg_visit_nodes(&kernel->control, note_given, unroller);
    }
    Visit visit = {unroller, {0}};
    unroller->counter = loop->count.counter;
    unroller->builder =
        (Builder){kernel, loop->node->location, kg_symbol(kernel, loop->count.counter)->name};
    unroller->tangled = kg_declaration(kernel, unroller->counter)->dimension.size;
    kg_visit_nodes(&loop->node->flow.body, check_node, &visit);
    bool may_wrap =
        kg_facts(unroller->symbolic, loop->count.bound).high > UINT32_MAX - MAX_FACTOR ||
        kg_facts(unroller->symbolic, loop->count.start).high > UINT32_MAX - MAX_FACTOR;
    if (may_wrap || unroller->tangled) {
        kg_remark_missed(run->watch, loop->node->location, "the loop is not unrolled: %s",
                         may_wrap
                             ? "its counter could wrap"
                             : "its counter has a size or indexes LDS, or its body has a scope");
        return;
    }
    KgExpr group = make_groups(unroller, loop, &visit, replacement);
    loop->node->flow.init.items[0]->assign.value = group;
    loop->node->flow.name = kg_intern_string(kernel->context, "left over");
    KG_PUSH(kernel->arena, replacement, loop->node);
    kg_remark(run->watch, loop->node->location, "each trip now does the work of %u",
              run->options[OPTION_FACTOR]);
    kg_count(run->watch, "loops unrolled", 1);
}

static bool unroll_loops(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    Unroller unroller = {
        .run = run,
        .kernel = kernel,
        .in_values = {.kernel = kernel,
                      .arena = run->arena,
                      .rule = replace_counter,
                      .data = &unroller},
        .in_maps = {
            .kernel = kernel, .arena = run->arena, .rule = replace_copied, .data = &unroller}};
    return run->options[OPTION_FACTOR] > 1 &&
           kg_tensor_rewrite_loops(kernel, unroll_loop, &unroller);
}

const KgPass kg_unroll_loops_pass = {
    "unroll-loops", "do several trips of a counted loop at once, with a tail", unroll_loops,
    .needs_launch = true,
    .options = {[OPTION_FACTOR] = {"unroll-factor", "trips to do at once", 1, MAX_FACTOR}}};
