#include "passes/tensor/places.h"

#include "passes/tensor/survey.h"

enum { MAX_PLACES = 32 }; // past this, dimensions are no longer taken apart
enum { COUNTED = 1, SET = 2 };

static void note_given(void *data, KgNode *node) {
    Speller *speller = data;
    KgIds given = kg_tensor_given_by(node);
    KG_FOR_EACH (const KgExpr, dimension, &given)
        kg_map_put(speller->arena, &speller->given, *dimension,
                   kg_map_get(&speller->given, *dimension) |
                       (node->kind == KG_OP_SET_COORDINATE ? SET : COUNTED));
}

Speller kg_tensor_speller(const KgPassRun *run, const KgRoutes *routes) {
    Speller speller = {.kernel = run->kernel, .arena = run->arena, .routes = routes};
    kg_visit_nodes(&run->kernel->control, note_given, &speller);
    return speller;
}

// The product of the sizes from `first` on; 0 if that is no constant that fits.
static uint32_t product_from(KgKernel *kernel, const KgIds *factors, uint32_t first,
                             uint64_t product) {
    for (uint32_t i = first; i < factors->count && product <= UINT32_MAX; i++)
        product *= kg_tensor_size(kernel, factors->items[i]);
    return product <= UINT32_MAX ? (uint32_t)product : 0;
}

static bool gives_itself(const KgKernel *kernel, KgExpr dimension) {
    const KgNode *node = kg_declaration(kernel, dimension);
    return kg_node_is(node, KG_HARDWARE) || node->kind == KG_DIM_FOR_LOOP;
}

// The edge that the access takes from the dimension, unless it may be given.
static KgStep sure_step(const Speller *speller, const KgNode *access, KgExpr dimension) {
    if (kg_map_get(&speller->given, dimension) || gives_itself(speller->kernel, dimension))
        return (KgStep){0};
    return kg_step(speller->routes, dimension, kg_walks_backwards(access));
}

static bool is_source(const Speller *speller, const KgNode *access, KgExpr dimension) {
    uint32_t given = kg_map_get(&speller->given, dimension);
    if (lists(&access->access.elements, dimension))
        return true;
    if (gives_itself(speller->kernel, dimension))
        return !given;
    return given == COUNTED &&
           !kg_step(speller->routes, dimension, kg_walks_backwards(access)).edge;
}

static Place place_of(const Speller *speller, const KgNode *access, KgExpr dimension) {
    KgKernel *kernel = speller->kernel;
    Place place = {dimension, .below = 1, .size = kg_tensor_size(kernel, dimension)};
    if (is_source(speller, access, dimension))
        place.source = dimension;
    bool store = kg_walks_backwards(access);
    KgStep step = sure_step(speller, access, dimension);
    if (!step.edge || step.edge->kind != (store ? KG_EDGE_TILE : KG_EDGE_FLATTEN))
        return place;
    const KgIds *factors = store ? &step.edge->edge.destinations : &step.edge->edge.sources;
    Place whole = place_of(speller, access, step.inputs->items[0]);
    if (whole.size && whole.size == product_from(kernel, factors, 0, 1)) {
        place.source = whole.source;
        place.below = product_from(kernel, factors, step.position + 1, whole.below);
    }
    return place;
}

// The size of the slowest place does not matter, so it need not be that of its own places.
static void add_places(const Speller *speller, const KgNode *access, KgExpr dimension,
                       uint32_t weight, bool slowest, Places *places) {
    KgKernel *kernel = speller->kernel;
    KgStep step = sure_step(speller, access, dimension);
    KgKind packs = kg_walks_backwards(access) ? KG_EDGE_FLATTEN : KG_EDGE_TILE;
    uint32_t size = kg_tensor_size(kernel, dimension);
    if (!step.edge || (step.edge->kind != packs && step.edge->kind != KG_EDGE_PASS_THROUGH) ||
        places->count + step.inputs->count > MAX_PLACES ||
        (!slowest && (!size || size != product_from(kernel, step.inputs, 0, 1)))) {
        KG_PUSH(speller->arena, places, place_of(speller, access, dimension));
        KG_LAST(places).weight = weight;
        return;
    }
    for (uint32_t i = 0; i < step.inputs->count; i++)
        add_places(speller, access, step.inputs->items[i],
                   product_from(kernel, step.inputs, i + 1, weight), slowest && !i, places);
}

void kg_tensor_find_places(const Speller *speller, const KgNode *access, KgExpr dimension,
                           uint32_t weight, Places *places) {
    add_places(speller, access, dimension, weight, true, places);
}

void kg_tensor_remove_edge(KgKernel *kernel, const KgNode *edge) {
    uint32_t kept = 0;
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if (*node != edge)
            kernel->coordinates.items[kept++] = *node;
    kernel->coordinates.count = kept;
}
