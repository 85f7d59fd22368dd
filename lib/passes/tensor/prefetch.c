// prefetch: loads a tile from global memory while the one before it is being used.
//
// The body of a counted loop must be a fetch (loads of buffers that never change), then a commit
// (stores to LDS, with their barriers), then the rest, which uses the tile. The loop is rotated so
// that a trip is: fetch this tile, use the last one, commit this one. The first tile is fetched
// before the loop and the last used after it, so no load is made that was not made before.
//
// With two buffers, a commit goes to the half of LDS that is not being read, and needs no barrier
// before it; its transfers then start at the top of the trip. At a depth of two, a second set of
// registers holds one more tile on its way. Loads that the rest makes straight into registers join
// the fetch too, if there is room.
#include "analysis/effects.h"
#include "passes/tensor/loops.h"
#include "passes/tensor/survey.h"

enum { OPTION_DEPTH, OPTION_BUFFERS };

typedef struct Prefetcher {
    const KgPassRun *run;
    KgKernel *kernel;
    KgMap stored, mentions;
    KgWalk walk;
    KgRoutes routes;
    KgBindings bindings;
    KgEffects effects;
    bool surveyed;
} Prefetcher;

typedef struct Pipeline {
    Prefetcher *prefetcher;
    KgKernel *kernel;
    Builder builder;
    const Loop *loop;
    KgRegion fetch, commit, use;
    KgRegion ahead;     // at a depth of two: the fetch, into other registers
    KgExpr buffer;      // with two: which half of LDS
    KgMap doubled;      // from an `lds` to the one that has both halves
    uint32_t transfers; // in the commit
    bool use_counts;    // the use needs the counter
} Pipeline;

static bool stores_lds(const KgKernel *kernel, const KgNode *node) {
    return is_shared(kernel, node) && kg_node_is(node, KG_STORES) && !kg_node_is(node, KG_LOADS);
}

static bool copies_constant(const Prefetcher *prefetcher, const KgNode *node) {
    return kg_is_transfer(node) &&
           !kg_has(prefetcher->kernel, node->access.fill, KG_HAS_RUN_TIME) &&
           !kg_map_get(&prefetcher->stored, kg_tensor_buffer(prefetcher->kernel, node));
}

static bool does_more_than_commit(const KgKernel *kernel, const KgNode *node) {
    if (is_access(node))
        return !stores_lds(kernel, node) || !kg_node_is(node, KG_ROUTED) || node->access.scope;
    return node->kind != KG_OP_ASSIGN && node->kind != KG_OP_UNROLL &&
           node->kind != KG_OP_CONDITIONAL;
}

// The barriers after the last store go with the use, so that a fetch starts before them.
static bool divide_body(Pipeline *pipeline) {
    const KgKernel *kernel = pipeline->kernel;
    const KgRegion *body = &pipeline->loop->node->flow.body;
    uint32_t fetched = 0, committed = 0;
    while (fetched < body->count &&
           kg_tensor_loads_constant(kernel, &pipeline->prefetcher->stored, body->items[fetched]))
        fetched++;
    for (uint32_t i = fetched; i < body->count; i++) {
        KgRegion one = span_of(body, i, i + 1);
        bool copies = copies_constant(pipeline->prefetcher, one.items[0]);
        if (!copies && one.items[0]->kind != KG_OP_BARRIER &&
            kg_tensor_contains(kernel, &one, does_more_than_commit))
            break;
        pipeline->transfers += copies;
        committed = copies || kg_tensor_contains(kernel, &one, stores_lds) ? i + 1 : committed;
    }
    if ((!fetched && !pipeline->transfers) || !committed || committed == body->count ||
        kg_tensor_is_ordered(body))
        return false;
    pipeline->fetch = span_of(body, 0, fetched);
    pipeline->commit = span_of(body, fetched, committed);
    pipeline->use = span_of(body, committed, body->count);
    return true;
}

static KgExpr like_register(KgKernel *kernel, KgExpr name, const char *suffix) {
    const KgSymbol *symbol = kg_symbol(kernel, name);
    return kg_tensor_register(kernel, kg_fresh_name(kernel, symbol->name, suffix), symbol->type,
                              symbol->count);
}

static KgRegion own_list(KgKernel *kernel, KgRegion span) {
    KgRegion list = {0};
    KG_FOR_EACH (KgNode *const, node, &span)
        KG_PUSH(kernel->arena, &list, *node);
    return list;
}

// Such a load fills one register in the fetch, which the commit copies to another for the use.
// Returns whether there was one.
static bool fetch_late_loads(Pipeline *pipeline) {
    KgKernel *kernel = pipeline->kernel;
    uint32_t fetched = pipeline->fetch.count;
    pipeline->fetch = own_list(kernel, pipeline->fetch);
    pipeline->commit = own_list(kernel, pipeline->commit);
    pipeline->use = own_list(kernel, pipeline->use);
    KG_FOR_EACH (KgNode *, node, &pipeline->use) {
        if (kg_node_is(*node, KG_MAY_STOP))
            break;
        if (!kg_tensor_loads_constant(kernel, &pipeline->prefetcher->stored, *node))
            continue;
        KgNode *load = kg_node_clone(kernel, *node);
        KgExpr held = like_register(kernel, load->result, "held");
        *node = kg_assign_create(kernel, load->result, held, load->location);
        load->result = like_register(kernel, load->result, "fetched");
        KG_PUSH(kernel->arena, &pipeline->fetch, load);
        kg_tensor_assign(&pipeline->builder, &pipeline->commit, held, load->result);
    }
    return pipeline->fetch.count > fetched;
}

// The registers, counters and memories that the operations read or write.
typedef struct Touched {
    KgMap reads, writes;
    KgIds all;
} Touched;

static Touched find_touched(Prefetcher *prefetcher, const KgRegion *operations) {
    KgArena *arena = prefetcher->run->arena;
    Touched touched = {0};
    KG_FOR_EACH (KgNode *const, node, operations) {
        kg_find_effects(&prefetcher->effects, *node, true);
        KG_FOR_EACH (const KgEffect, effect, &prefetcher->effects.list) {
            if (!kg_map_get(&touched.reads, effect->symbol) &&
                !kg_map_get(&touched.writes, effect->symbol))
                KG_PUSH(arena, &touched.all, effect->symbol);
            kg_map_put(arena, effect->writes ? &touched.writes : &touched.reads, effect->symbol, 1);
        }
    }
    return touched;
}

static uint32_t dwords_of(const KgKernel *kernel, KgExpr name) {
    const KgSymbol *symbol = kg_symbol(kernel, name);
    return symbol->kind == KG_REGISTER
               ? (uint32_t)(kg_bytes_of(symbol->type, symbol->count) + 3) / 4
               : 0;
}

static const char *find_obstacle(Pipeline *pipeline, const Touched *use) {
    Prefetcher *prefetcher = pipeline->prefetcher;
    const KgPassRun *run = prefetcher->run;
    Touched fetch = find_touched(prefetcher, &pipeline->fetch);
    uint32_t dwords = 0;
    KG_FOR_EACH (const KgExpr, name, &use->all)
        if (pipeline->transfers && kg_map_get(&use->writes, *name) &&
            kg_has(run->kernel, *name, KG_HAS_DIMENSION) &&
            kind_of(run->kernel, *name) == KG_DIM_FOR_LOOP)
            return "the rest of the loop writes a counter";
    KG_FOR_EACH (const KgExpr, name, &fetch.all) {
        bool written = kg_map_get(&fetch.writes, *name);
        if (kg_map_get(&use->writes, *name) || (written && kg_map_get(&use->reads, *name)))
            return "the loads share a register or a counter with the rest of the loop";
        dwords += dwords_of(run->kernel, *name) * run->options[OPTION_DEPTH];
    }
    KG_FOR_EACH (const KgExpr, name, &use->all)
        dwords += dwords_of(run->kernel, *name);
    // An eighth is left for addresses.
    if (run->chip && dwords > run->chip->lane_registers / 8 * 7)
        return "the registers have no room for the tiles on their way";
    return NULL;
}

static bool is_irregular(const KgKernel *kernel, const KgNode *node) {
    if (node->kind == KG_OP_CONDITIONAL)
        return kg_has(kernel, node->flow.condition, KG_HAS_REGISTER);
    return is_shared(kernel, node) &&
           (!kg_node_is(node, KG_ROUTED) || kind_of(kernel, kg_stored_memory(node)) != KG_DIM_LDS);
}

static bool has_views(const KgKernel *kernel) {
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if ((*node)->kind == KG_DIM_LDS_VIEW)
            return true;
    return false;
}

// A barrier between two stores to one memory may order them, and so cannot be dropped.
static bool stores_twice(const Pipeline *pipeline) {
    KgMap stored = {0};
    for (uint32_t i = 0; i < pipeline->commit.count; i++) {
        KgRegion one = span_of(&pipeline->commit, i, i + 1);
        Touched touched = find_touched(pipeline->prefetcher, &one);
        KG_FOR_EACH (const KgExpr, name, &touched.all) {
            if (!kg_has(pipeline->kernel, *name, KG_HAS_DIMENSION) ||
                !kg_map_get(&touched.writes, *name))
                continue;
            if (kg_map_get(&stored, *name))
                return true;
            kg_map_put(pipeline->prefetcher->run->arena, &stored, *name, 1);
        }
    }
    return false;
}

// Each trip must write the same elements, and nothing else may touch them: only then is all that a
// trip reads in the half that it wrote.
static const char *find_obstacle_to_halves(Pipeline *pipeline, const Touched *commit,
                                           const Touched *use) {
    Prefetcher *prefetcher = pipeline->prefetcher;
    KgKernel *kernel = pipeline->kernel;
    const KgRegion *body = &pipeline->loop->node->flow.body;
    KgMap own = {0};
    kg_tensor_count_names(&prefetcher->walk, body, &own);
    if (!prefetcher->mentions.count)
        kg_tensor_count_names(&prefetcher->walk, &kernel->control, &prefetcher->mentions);
    if (!is_plain_barrier(pipeline->use.items[0]))
        return "no plain barrier follows the stores";
    if (stores_twice(pipeline))
        return "a trip stores to it twice";
    if (pipeline->loop->under_binding || has_views(kernel) ||
        kg_tensor_contains(kernel, &kernel->control, is_irregular))
        return "LDS is reached in a way that the pass cannot follow";
    KG_FOR_EACH (const KgExpr, name, &commit->all) {
        KgKind kind = kg_has(kernel, *name, KG_HAS_DIMENSION) ? kind_of(kernel, *name) : 0;
        if (kind == KG_DIM_FOR_LOOP)
            return "the trips store to different elements";
        if (kind == KG_DIM_LDS &&
            (!kg_tensor_size(kernel, *name) || kg_map_get(&use->writes, *name) ||
             kg_map_get(&own, *name) != kg_map_get(&prefetcher->mentions, *name)))
            return "the tile's LDS has another use";
    }
    return NULL;
}

// The old `lds` lives on as the index within a half.
static void double_lds(Pipeline *pipeline, KgExpr old) {
    KgKernel *kernel = pipeline->kernel;
    KgNode *half = kg_declaration(kernel, old);
    uint32_t size = (uint32_t)kg_round_up(kg_tensor_size(kernel, old),
                                          128 / kg_gcd(128, kg_memory_bits(half->type)));
    KgExpr whole = kg_tensor_twin(&pipeline->builder, old, "pair");
    kg_declaration(kernel, whole)->dimension.size = number(kernel, 2 * size);
    half->kind = KG_DIM_LINEAR;
    half->type = KG_NO_TYPE;
    half->dimension.size = number(kernel, size);
    KgExpr parts[] = {pipeline->buffer, old};
    for (unsigned store = 0; store < 2; store++) {
        KgNode *edge = kg_tensor_edge(&pipeline->builder, store ? KG_EDGE_JOIN : KG_EDGE_SPLIT,
                                      whole, parts, 2);
        edge->kind = KG_EDGE_MAP;
        edge->edge.index = kg_tensor_scale_add(kernel, pipeline->buffer, size, old);
    }
    kg_map_put(pipeline->prefetcher->run->arena, &pipeline->doubled, old, whole);
}

static void use_doubled(void *data, KgNode *node) {
    const Pipeline *pipeline = data;
    KgIds names = node->kind == KG_OP_BARRIER ? node->names
                  : kg_is_transfer(node)      ? (KgIds){&node->access.destination, 1, 1}
                  : is_access(node)           ? (KgIds){&node->access.memory, 1, 1}
                                              : (KgIds){0};
    KG_FOR_EACH (KgExpr, name, &names)
        if (kg_map_get(&pipeline->doubled, *name))
            *name = kg_map_get(&pipeline->doubled, *name);
}

// Where a transfer reads from may change with the trip, so only its store counts.
static Touched find_committed(const Pipeline *pipeline) {
    KgRegion stores = own_list(pipeline->kernel, pipeline->commit);
    KG_FOR_EACH (KgNode *, node, &stores) {
        if (!kg_is_transfer(*node))
            continue;
        KgSides *sides = KG_NEW(pipeline->prefetcher->run->arena, KgSides);
        *sides = kg_transfer_sides(*node);
        *node = &sides->store;
    }
    return find_touched(pipeline->prefetcher, &stores);
}

static void make_halves(Pipeline *pipeline, const Touched *use) {
    const KgPassRun *run = pipeline->prefetcher->run;
    KgKernel *kernel = pipeline->kernel;
    Touched commit = find_committed(pipeline);
    const char *obstacle = find_obstacle_to_halves(pipeline, &commit, use);
    if (!obstacle && !run->options[OPTION_BUFFERS] && run->chip &&
        2 * kg_tensor_lds_bytes(kernel) > run->chip->lds_size)
        obstacle = "there may be no room for two";
    if (obstacle) {
        kg_remark_missed(run->watch, pipeline->builder.location, "LDS keeps one buffer: %s",
                         obstacle);
        return;
    }
    pipeline->buffer =
        kg_tensor_dimension(&pipeline->builder, KG_DIM_LINEAR, (DigitModel){"buffer", 0, 2});
    KG_FOR_EACH (const KgExpr, name, &commit.all)
        if (kg_has(kernel, *name, KG_HAS_DIMENSION) && kind_of(kernel, *name) == KG_DIM_LDS)
            double_lds(pipeline, *name);
    kg_visit_nodes(&pipeline->loop->node->flow.body, use_doubled, pipeline);
    uint64_t bytes = kg_tensor_lds_bytes(kernel);
    if (run->chip && bytes > run->chip->lds_size)
        kg_error(kernel->context, pipeline->builder.location,
                 "two buffers need %llu bytes of LDS, and %s has %u", (unsigned long long)bytes,
                 run->chip->name, run->chip->lds_size);
}

static void make_ahead(Pipeline *pipeline) {
    KgKernel *kernel = pipeline->kernel;
    kg_tensor_append_copies(kernel, &pipeline->ahead, &pipeline->fetch);
    KG_FOR_EACH (KgNode *const, load, &pipeline->ahead)
        (*load)->result = like_register(kernel, (*load)->result, "next");
}

static KgRegion *in_half(const Pipeline *pipeline, KgRegion *region, KgExpr trip) {
    KgKernel *kernel = pipeline->kernel;
    return kg_tensor_give(&pipeline->builder, region, pipeline->buffer,
                          with(kernel, KG_REMAINDER, trip, 2));
}

static KgRegion *if_trip_exists(const Pipeline *pipeline, KgRegion *region, KgExpr trip) {
    return kg_tensor_branch(
        &pipeline->builder, region,
        kg_binary(pipeline->kernel, KG_LESS, trip, pipeline->loop->count.bound));
}

// The test stands inside the binding, where the analysis of bounds can use it.
static KgRegion *at_trip(const Pipeline *pipeline, KgRegion *region, KgExpr trip) {
    KgExpr counter = pipeline->loop->count.counter;
    return if_trip_exists(pipeline, kg_tensor_give(&pipeline->builder, region, counter, trip),
                          counter);
}

// From the operation at `first` on.
static void append_use(const Pipeline *pipeline, KgRegion *region, uint32_t first) {
    KgKernel *kernel = pipeline->kernel;
    KgExpr counter = pipeline->loop->count.counter, last = with(kernel, KG_SUBTRACT, counter, 1);
    KgRegion rest = span_of(&pipeline->use, first, pipeline->use.count);
    region = in_half(pipeline, region, plus(kernel, counter, 1));
    region = kg_tensor_give(&pipeline->builder, region, pipeline->use_counts ? counter : 0, last);
    kg_tensor_append_copies(kernel, region, &rest);
}

// With two buffers, the transfers come `early` and the rest after the use.
static void append_commit(const Pipeline *pipeline, KgRegion *region, bool early) {
    KgRegion *half = NULL;
    KG_FOR_EACH (KgNode *const, node, &pipeline->commit) {
        if (pipeline->buffer && ((*node)->kind == KG_OP_BARRIER || kg_is_transfer(*node) != early))
            continue;
        half = half ? half : in_half(pipeline, region, pipeline->loop->count.counter);
        KG_PUSH(pipeline->kernel->arena, half, kg_node_clone(pipeline->kernel, *node));
    }
}

static void fill_body(const Pipeline *pipeline, KgRegion *body) {
    KgKernel *kernel = pipeline->kernel;
    KgExpr counter = pipeline->loop->count.counter;
    for (uint32_t i = 0; i < pipeline->ahead.count; i++)
        kg_tensor_assign(&pipeline->builder, body, pipeline->fetch.items[i]->result,
                         pipeline->ahead.items[i]->result);
    if (pipeline->ahead.count)
        kg_tensor_append_copies(kernel, at_trip(pipeline, body, plus(kernel, counter, 1)),
                                &pipeline->ahead);
    else
        kg_tensor_append_copies(kernel, body, &pipeline->fetch);
    // Only behind the barrier that opens the use is the other half free.
    bool early = pipeline->transfers && pipeline->buffer;
    if (early) {
        kg_tensor_append(&pipeline->builder, body, KG_OP_BARRIER);
        append_commit(pipeline, body, true);
    }
    append_use(pipeline, body, early);
    append_commit(pipeline, body, false);
}

static void rotate(const Pipeline *pipeline, KgRegion *replacement) {
    KgKernel *kernel = pipeline->kernel;
    const Builder *builder = &pipeline->builder;
    Count count = pipeline->loop->count;
    KgExpr second = plus(kernel, count.start, 1);
    KgRegion *region = if_trip_exists(pipeline, replacement, count.start);
    kg_tensor_assign(builder, &KG_LAST(replacement)->flow.otherwise, count.counter, count.start);

    KgRegion *first = kg_tensor_give(builder, region, count.counter, count.start);
    kg_tensor_append_copies(kernel, first, &pipeline->fetch);
    if (pipeline->ahead.count)
        kg_tensor_append_copies(kernel, at_trip(pipeline, first, second), &pipeline->ahead);
    kg_tensor_append_copies(kernel, in_half(pipeline, first, count.counter), &pipeline->commit);

    KgNode *loop = kg_tensor_loop(builder, region, (Count){count.counter, second, count.bound});
    loop->flow.name = pipeline->loop->node->flow.name;
    fill_body(pipeline, &loop->flow.body);
    append_use(pipeline, region, 0);
}

static bool is_scope(const KgKernel *kernel, const KgNode *node) {
    (void)kernel;
    return node->kind == KG_OP_SCOPE;
}

static void survey(Prefetcher *prefetcher) {
    if (prefetcher->surveyed)
        return;
    prefetcher->surveyed = true;
    prefetcher->stored = kg_tensor_stored_buffers(prefetcher->kernel, prefetcher->run->arena);
    prefetcher->routes = kg_find_routes(prefetcher->kernel, prefetcher->run->arena);
}

static void prefetch_loop(void *data, const Loop *loop, KgRegion *replacement) {
    Prefetcher *prefetcher = data;
    const KgPassRun *run = prefetcher->run;
    KgKernel *kernel = run->kernel;
    Pipeline pipeline = {.prefetcher = prefetcher,
                         .kernel = kernel,
                         .builder = {kernel, loop->node->location, 0},
                         .loop = loop};
    uint64_t start;
    survey(prefetcher);
    if (!divide_body(&pipeline))
        return;
    Pipeline fuller = pipeline;
    if (fetch_late_loads(&fuller)) {
        Touched rest = find_touched(prefetcher, &fuller.use);
        pipeline = find_obstacle(&fuller, &rest) ? pipeline : fuller;
    }
    Touched use = find_touched(prefetcher, &pipeline.use);
    const char *obstacle = find_obstacle(&pipeline, &use);
    if (!kg_is_constant(kernel, loop->count.start, &start) || start > INT32_MAX)
        obstacle = "it does not start at a small constant";
    if (kg_declaration(kernel, loop->count.counter)->dimension.size ||
        kg_tensor_contains(kernel, &pipeline.use, is_scope))
        obstacle = "its counter has a size, or its body a scope";
    if (obstacle) {
        kg_remark_missed(run->watch, loop->node->location, "the loop does not prefetch: %s",
                         obstacle);
        return;
    }
    pipeline.use_counts = kg_map_get(&use.reads, loop->count.counter);
    if (run->options[OPTION_BUFFERS] ? run->options[OPTION_BUFFERS] == 2 : pipeline.transfers)
        make_halves(&pipeline, &use);
    if (!pipeline.fetch.count && !pipeline.buffer)
        return;
    if (run->options[OPTION_DEPTH] == 2)
        make_ahead(&pipeline);
    rotate(&pipeline, replacement);
    kg_remark(run->watch, loop->node->location, "%u loads now run ahead of their use",
              pipeline.fetch.count + (pipeline.buffer ? pipeline.transfers : 0));
    kg_count(run->watch, "loops that prefetch", 1);
}

static bool prefetch(const KgPassRun *run) {
    Prefetcher prefetcher = {.run = run,
                             .kernel = run->kernel,
                             .walk = {.kernel = run->kernel, .arena = run->arena},
                             .bindings = {.kernel = run->kernel, .arena = run->arena},
                             .effects = {&prefetcher.bindings, &prefetcher.routes}};
    return run->options[OPTION_DEPTH] && kg_tensor_lds_bytes(run->kernel) &&
           kg_tensor_rewrite_loops(run->kernel, prefetch_loop, &prefetcher);
}

const KgPass kg_prefetch_pass = {
    "prefetch", "load the next tile while this one is used", prefetch, .needs_launch = true,
    .options = {[OPTION_DEPTH] = {"prefetch-depth", "tiles on their way from memory, 0 to 2", 1, 2},
                [OPTION_BUFFERS] = {
                    "lds-buffers",
                    "copies of each tile in LDS, 1 or 2; 0 is 2 for transfers, else 1", 0, 2}}};
