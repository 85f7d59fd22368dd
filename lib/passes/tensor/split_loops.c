// split-loops: moves the tests of a ragged last tile out of a loop.
//
// Where a counted loop numbers the tiles of an axis, only its last trips can pass the axis's end.
// The loop stops before those, and a copy goes on from there. Nothing is removed here: in the first
// loop the analysis of accesses now proves that the tests pass, and the back end leaves them out.
#include "analysis/route.h"
#include "analysis/symbolic.h"
#include "passes/edit.h"
#include "passes/tensor/loops.h"
#include "passes/tensor/survey.h"

enum { OPTION_ENABLED };

typedef struct Splitter {
    const KgPassRun *run;
    KgKernel *kernel;
    KgRoutes routes;
    KgSymbolic *symbolic; // NULL until there is a loop
    Count count;
    // The loop runs over the tiles of a ragged axis; or would, if rounding up could not wrap.
    bool covers, within;
    KgIds limits; // how many tiles are whole, for each ragged axis
} Splitter;

// A row of N / 32 scales then has as many whole tiles as the row of N elements, to the letter.
static KgExpr whole_tiles(KgKernel *kernel, KgExpr size, uint64_t tile) {
    KgTerm term = kg_term(kernel, size);
    uint64_t divisor;
    if (term.op == KG_DIVIDE && kg_is_constant(kernel, term.operands[1], &divisor) && divisor &&
        divisor <= UINT32_MAX / tile)
        return with(kernel, KG_DIVIDE, term.operands[0], divisor * tile);
    return with(kernel, KG_DIVIDE, size, tile);
}

static void note_axis(Splitter *splitter, KgExpr axis, bool store) {
    KgKernel *kernel = splitter->kernel;
    KgStep step = kg_step(&splitter->routes, axis, store);
    KgExpr size = kg_declaration(kernel, axis)->dimension.size;
    if (!size || !step.edge || step.edge->kind != (store ? KG_EDGE_FLATTEN : KG_EDGE_TILE) ||
        step.inputs->items[0] != splitter->count.counter)
        return;
    uint64_t tile = 1;
    for (uint32_t i = 1; i < step.inputs->count; i++)
        tile = kg_min(tile * kg_tensor_size(kernel, step.inputs->items[i]), UINT32_MAX);
    if (!tile || kg_facts_multiple(kg_facts(splitter->symbolic, size)) % tile == 0)
        return;
    KgExpr limit = as_trips(kernel, whole_tiles(kernel, as_unsigned(kernel, size), tile));
    KgExpr tiles = kg_tensor_tile_count(kernel, splitter->symbolic, size, (uint32_t)tile);
    KgExpr rounded = with(kernel, KG_DIVIDE, with(kernel, KG_ADD, size, tile - 1), tile);
    splitter->covers |= as_trips(kernel, tiles) == splitter->count.bound;
    splitter->within |= rounded == splitter->count.bound;
    if (!lists(&splitter->limits, limit))
        KG_PUSH(splitter->run->arena, &splitter->limits, limit);
}

static void note_access(void *data, KgNode *node) {
    Splitter *splitter = data;
    if (!kg_node_is(node, KG_ROUTED) || !is_global(splitter->kernel, node))
        return;
    bool store = kg_walks_backwards(node);
    KgStep step = kg_step(&splitter->routes, node->access.memory, store);
    note_axis(splitter, node->access.memory, store);
    if (step.edge && (step.edge->kind == KG_EDGE_SPLIT || step.edge->kind == KG_EDGE_JOIN))
        KG_FOR_EACH (const KgExpr, axis, step.inputs)
            note_axis(splitter, *axis, store);
}

// The tests matter where the loop works on tiles; elsewhere the copy would only add code.
static bool is_worth_a_copy(const KgKernel *kernel, const KgNode *node) {
    return kg_node_is(node, KG_WHOLE_WAVE) || is_shared(kernel, node);
}

// If it runs at most `once`, a conditional will do.
static KgNode *make_tail(KgKernel *kernel, const Loop *loop, bool once) {
    KgNode *tail = kg_node_clone(kernel, loop->node);
    tail->order = NULL;
    tail->flow.name = kg_intern_string(kernel->context, "ragged");
    tail->flow.init.items[0]->assign.value = loop->count.counter;
    if (once) {
        tail->kind = KG_OP_CONDITIONAL;
        kg_append_operations(kernel, kernel->arena, &tail->flow.body, &tail->flow.increment);
        tail->flow.init = tail->flow.increment = (KgRegion){0};
    }
    return tail;
}

static bool has_tail(const KgKernel *kernel, const Loop *loop) {
    Count next;
    if (loop->next && loop->next->kind == KG_OP_CONDITIONAL)
        return kg_term(kernel, loop->next->flow.condition).operands[0] == loop->count.counter;
    return loop->next && kg_tensor_is_counted(kernel, loop->next, &next) &&
           next.start == loop->count.counter;
}

static void split_loop(void *data, const Loop *loop, KgRegion *replacement) {
    Splitter *splitter = data;
    KgKernel *kernel = splitter->kernel;
    Count count = loop->count;
    if (!kg_tensor_contains(kernel, &loop->node->flow.body, is_worth_a_copy) ||
        has_tail(kernel, loop))
        return;
    if (!splitter->symbolic) {
        splitter->symbolic = kg_symbolic_create(kernel, splitter->run->arena, kg_wave_size(kernel));
        splitter->routes = kg_find_routes(kernel, splitter->run->arena);
    }
    splitter->count = count;
    splitter->covers = splitter->within = false;
    splitter->limits.count = 0;
    kg_visit_nodes(&loop->node->flow.body, note_access, splitter);
    bool once = (splitter->covers || splitter->within) && splitter->limits.count == 1;
    KgExpr bound = count.bound;
    KG_FOR_EACH (const KgExpr, limit, &splitter->limits)
        if (*limit != count.bound)
            bound = once && splitter->covers ? *limit : kg_binary(kernel, KG_MIN, *limit, bound);
    if (bound == count.bound)
        return;
    KgNode *tail = make_tail(kernel, loop, once);
    loop->node->flow.condition = kg_binary(kernel, KG_LESS, count.counter, bound);
    KG_PUSH(kernel->arena, replacement, loop->node);
    KG_PUSH(kernel->arena, replacement, tail);
    kg_remark(splitter->run->watch, tail->location, "the ragged tiles now follow the loop");
    kg_count(splitter->run->watch, "loops split", 1);
}

static bool split_loops(const KgPassRun *run) {
    return run->options[OPTION_ENABLED] &&
           kg_tensor_rewrite_loops(run->kernel, split_loop,
                                   &(Splitter){.run = run, .kernel = run->kernel});
}

const KgPass kg_split_loops_pass = {
    "split-loops", "move a ragged tile's tests out of the main loop", split_loops,
    .needs_launch = true,
    .options = {
        [OPTION_ENABLED] = {"split-ragged", "0 keeps one copy of the loop, with its tests", 1, 1}}};
