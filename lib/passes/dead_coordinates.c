#include "passes/dead_coordinates.h"

#include "analysis/route.h"

enum { MENTIONED = 1, FOLLOWED_BY_LOAD = 2, FOLLOWED_BY_STORE = 4 };

typedef struct Search {
    KgKernel *kernel;
    KgArena *arena;
    KgRoutes routes;
    KgWalk walk;
    uint8_t *marks; // by symbol id
    KgMap taken;    // the ids of edges
    KgIds pending;
} Search;

static void mention(Search *search, KgExpr root) {
    const KgKernel *kernel = search->kernel;
    if (!kg_has(kernel, root, KG_HAS_DIMENSION | KG_HAS_MOVING_PART))
        return;
    KG_PUSH(search->arena, &search->pending, root);
    while (search->pending.count) {
        const KgIds *order = kg_walk(&search->walk, KG_POP(&search->pending));
        KG_FOR_EACH (const KgExpr, expr, order) {
            KgTerm term = kg_term(kernel, *expr);
            if (term.op == KG_PART) {
                KG_PUSH(search->arena, &search->pending, term.operands[1]);
                KG_PUSH(search->arena, &search->pending, term.operands[2]);
            } else if (term.op == KG_SYMBOL) {
                search->marks[kg_symbol_id(kernel, *expr)] |= MENTIONED;
            }
        }
    }
}

static void mention_all(Search *search, const KgIds *exprs) {
    KG_FOR_EACH (const KgExpr, expr, exprs)
        mention(search, *expr);
}

// Goes on past a dimension that `unroll` or `set_coordinate` gives, as it may not do so everywhere.
static void follow(Search *search, KgExpr memory, bool store) {
    KgKernel *kernel = search->kernel;
    uint8_t followed = store ? FOLLOWED_BY_STORE : FOLLOWED_BY_LOAD;
    KG_PUSH(search->arena, &search->pending, memory);
    while (search->pending.count) {
        KgExpr dimension = KG_POP(&search->pending);
        const KgNode *declaration = kg_declaration(kernel, dimension);
        uint8_t *marks = &search->marks[kg_symbol_id(kernel, dimension)];
        KgStep step = kg_step(&search->routes, dimension, store);
        bool given = kg_node_is(declaration, KG_HARDWARE) || declaration->kind == KG_DIM_FOR_LOOP;
        if (*marks & followed || given || !step.edge || step.rival)
            continue;
        *marks |= followed;
        kg_map_put(search->arena, &search->taken, step.edge->id, 1);
        KG_FOR_EACH (const KgExpr, input, step.inputs)
            KG_PUSH(search->arena, &search->pending, *input);
    }
}

static void mention_fields(Search *search, const KgNode *node) {
    KG_FOR_EACH_FIELD (field, node) {
        KgIds exprs = kg_field_exprs(node, field);
        mention_all(search, &exprs);
    }
}

// A block load follows no edge, but the axes still say how large the buffer is.
static void keep_axes(Search *search, KgExpr user) {
    const KgNode *edge = kg_step(&search->routes, user, false).edge;
    if (edge && edge->kind == KG_EDGE_SPLIT)
        kg_map_put(search->arena, &search->taken, edge->id, 1);
}

static bool follow_side(void *search, const KgNode *side) {
    follow(search, side->access.memory, kg_node_is(side, KG_STORES));
    return true;
}

static void search_operation(void *data, KgNode *node) {
    Search *search = data;
    mention(search, node->result);
    mention_fields(search, node);
    if (kg_node_is(node, KG_ROUTED) ||
        (!search->kernel->launch && kg_node_is(node, KG_LOADS | KG_STORES)))
        kg_visit_sides(node, follow_side, search);
    if (node->kind == KG_OP_SEND_LOAD_2D)
        keep_axes(search, node->access.memory);
}

static bool is_live(const Search *search, const KgNode *node) {
    if (kg_is_edge(node))
        return kg_map_get(&search->taken, node->id);
    return node->kind == KG_DIM_MACRO_TILE ||
           search->marks[kg_symbol_id(search->kernel, node->result)] & MENTIONED;
}

bool kg_remove_dead_coordinates(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    Search search = {.kernel = kernel,
                     .arena = run->arena,
                     .routes = kg_find_routes(kernel, run->arena),
                     .walk = {.kernel = kernel, .arena = run->arena},
                     .marks = KG_NEW_ARRAY(run->arena, uint8_t, kernel->symbols.count)};
    kg_visit_nodes(&kernel->control, search_operation, &search);
    KgRegion *coordinates = &kernel->coordinates;
    // A statement mentions only what is declared above it.
    for (uint32_t i = coordinates->count; i--;) {
        const KgNode *node = coordinates->items[i];
        if (!is_live(&search, node))
            continue;
        mention_fields(&search, node);
        if (kg_is_edge(node)) {
            mention_all(&search, &node->edge.sources);
            mention_all(&search, &node->edge.destinations);
        }
    }
    uint32_t before = coordinates->count, kept = 0;
    KG_FOR_EACH (KgNode *const, node, coordinates) {
        if (is_live(&search, *node))
            coordinates->items[kept++] = *node;
        else if (!kg_is_edge(*node))
            kg_remark(run->watch, (*node)->location, "removed '%s', which nothing uses",
                      kg_symbol_name(kernel, (*node)->result));
    }
    coordinates->count = kept;
    kg_count(run->watch, "dimensions and edges removed", before - kept);
    return kept < before;
}
