// Cuts of the coordinate graph. Removing one statement nearly always breaks a path, so these
// change a dimension together with all that mentions it.
#include "passes/edit.h"
#include "reduce/cut.h"

void kg_cut_coordinates(KgCut *cut) {
    kg_cut_statements(cut, &cut->kernel->coordinates);
}

// Returns whether the list had any of them.
static bool remove_listed(KgIds *list, const KgMap *removed) {
    uint32_t kept = 0, count = list->count;
    KG_FOR_EACH (const KgExpr, dimension, list)
        if (!kg_map_get(removed, *dimension))
            list->items[kept++] = *dimension;
    list->count = kept;
    return kept < count;
}

// Returns whether an edge that has lost operands is still one.
static bool mend_edge(KgNode *edge) {
    if (edge->kind != KG_EDGE_MAP && edge->edge.sources.count == 1 &&
        edge->edge.destinations.count == 1)
        edge->kind = KG_EDGE_PASS_THROUGH;
    return edge->edge.sources.count && edge->edge.destinations.count;
}

static bool survives(KgNode *node, const KgMap *removed) {
    if (!kg_is_edge(node))
        return !kg_map_get(removed, node->result);
    bool lost = remove_listed(&node->edge.sources, removed);
    lost |= remove_listed(&node->edge.destinations, removed);
    return !lost || mend_edge(node);
}

static bool forget_dimensions(KgCut *cut, void *removed, KgNode *node, KgRegion *replacement) {
    if (kg_node_is(node, KG_ROUTED))
        remove_listed(&node->access.elements, removed);
    if (node->kind != KG_OP_UNROLL && node->kind != KG_OP_SET_COORDINATE)
        return node->result && kg_map_get(removed, node->result);
    if (!kg_map_get(removed, node->group.dimension))
        return false;
    kg_splice_region(cut->kernel, cut->arena, replacement, &node->group.body, 0);
    return true;
}

// As if the dimension had size 1.
void kg_cut_dimensions(KgCut *cut) {
    KgRegion *coordinates = &cut->kernel->coordinates;
    KgMap zeros = {0};
    KG_FOR_EACH (KgNode *const, node, coordinates)
        if (!kg_is_edge(*node) && !kg_node_is(*node, KG_MEMORY) && kg_cut_here(cut))
            kg_map_put(cut->arena, &zeros, (*node)->result, kg_constant(cut->kernel, KG_U32, 0));
    uint32_t kept = 0;
    KG_FOR_EACH (KgNode *const, node, coordinates)
        if (survives(*node, &zeros))
            coordinates->items[kept++] = *node;
    coordinates->count = kept;
    kg_cut_edit(cut, forget_dimensions, &zeros);
    kg_cut_substitute(cut, &zeros);
}

void kg_cut_factors(KgCut *cut) {
    KG_FOR_EACH (KgNode *const, node, &cut->kernel->coordinates) {
        if (!kg_is_edge(*node))
            continue;
        KgIds *sources = &(*node)->edge.sources;
        KgIds *factors = sources->count > 1 ? sources : &(*node)->edge.destinations;
        uint32_t kept = 0;
        KG_FOR_EACH (const KgExpr, factor, factors)
            if (factors->count == 1 || !kg_cut_here(cut))
                factors->items[kept++] = *factor;
        if (kept == factors->count)
            continue;
        factors->count = (uint32_t)kg_max(kept, 1);
        mend_edge(*node);
    }
}

// Rebuilds the graph without the declarations of `removed`, and with all edges last, since an
// edge may now name what was declared below it.
static void put_edges_last(KgCut *cut, const KgMap *removed) {
    KgRegion rebuilt = {0};
    for (int edges = 0; edges < 2; edges++)
        KG_FOR_EACH (KgNode *const, node, &cut->kernel->coordinates)
            if (kg_is_edge(*node) == edges && !kg_map_get(removed, (*node)->result))
                KG_PUSH(cut->kernel->arena, &rebuilt, *node);
    cut->kernel->coordinates = rebuilt;
}

// One end takes the place of the other.
void kg_cut_pass_throughs(KgCut *cut) {
    KgRegion *coordinates = &cut->kernel->coordinates;
    KgMap merged = {0};
    uint32_t kept = 0;
    KG_FOR_EACH (KgNode *const, node, coordinates) {
        if ((*node)->kind != KG_EDGE_PASS_THROUGH || !kg_cut_here(cut)) {
            coordinates->items[kept++] = *node;
            continue;
        }
        const KgExpr ends[] = {(*node)->edge.sources.items[0], (*node)->edge.destinations.items[0]};
        kg_map_put(cut->arena, &merged, ends[cut->variant], ends[!cut->variant]);
    }
    coordinates->count = kept;
    put_edges_last(cut, &merged);
    kg_cut_substitute(cut, &merged);
}

typedef struct Straightener {
    KgCut *cut;
    KgMap memories; // those to straighten
    KgMap joined;   // by memory and direction: has its new edge
    KgIds unrolled; // around the operation
} Straightener;

static bool add_straight_edge(void *data, const KgNode *access) {
    Straightener *straightener = data;
    KgCut *cut = straightener->cut;
    KgKernel *kernel = cut->kernel;
    bool store = kg_node_is(access, KG_STORES);
    KgExpr memory = access->access.memory;
    if (!kg_map_get(&straightener->memories, memory) ||
        kg_map_get(&straightener->joined, kg_map_pair(memory, store)))
        return true;
    kg_map_put(cut->arena, &straightener->joined, kg_map_pair(memory, store), 1);
    KgNode *edge = kg_node_create(kernel, store ? KG_EDGE_FLATTEN : KG_EDGE_TILE, 0);
    KgIds *factors = store ? &edge->edge.sources : &edge->edge.destinations;
    KgIds *whole = store ? &edge->edge.destinations : &edge->edge.sources;
    KgExpr item = kg_cut_work_item(cut);
    KG_PUSH(kernel->arena, whole, memory);
    KG_PUSH(kernel->arena, factors, item);
    KG_FOR_EACH (const KgExpr, dimension, &straightener->unrolled)
        KG_PUSH(kernel->arena, factors, *dimension);
    KG_FOR_EACH (const KgExpr, dimension, &access->access.elements)
        KG_PUSH(kernel->arena, factors, *dimension);
    mend_edge(edge);
    KG_PUSH(kernel->arena, &kernel->coordinates, edge);
    return true;
}

static void straighten_region(Straightener *straightener, const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, node, region) {
        if (kg_node_is(*node, KG_ROUTED))
            kg_visit_sides(*node, add_straight_edge, straightener);
        bool unrolls = (*node)->kind == KG_OP_UNROLL && straightener->cut->variant;
        if (unrolls)
            KG_PUSH(straightener->cut->arena, &straightener->unrolled, (*node)->group.dimension);
        const KgRegion *inner;
        for (unsigned i = 0; (inner = kg_node_region(*node, i)); i++)
            straighten_region(straightener, inner);
        straightener->unrolled.count -= unrolls;
    }
}

// Replaces all the edges of a memory with one a direction, which gives each work-item its elements
// in a row. In the second variant, each turn of the `unroll` regions around gets its own too.
void kg_cut_paths(KgCut *cut) {
    KgRegion *coordinates = &cut->kernel->coordinates;
    Straightener straightener = {.cut = cut};
    if (!cut->kernel->launch)
        return;
    uint32_t kept = 0;
    KG_FOR_EACH (KgNode *const, node, coordinates) {
        if (kg_node_is(*node, KG_MEMORY) && kg_cut_here(cut))
            kg_map_put(cut->arena, &straightener.memories, (*node)->result, 1);
        if (!kg_is_edge(*node) ||
            !(remove_listed(&(*node)->edge.sources, &straightener.memories) ||
              remove_listed(&(*node)->edge.destinations, &straightener.memories)))
            coordinates->items[kept++] = *node;
    }
    coordinates->count = kept;
    straighten_region(&straightener, &cut->kernel->control);
}
