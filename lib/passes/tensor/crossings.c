#include "passes/tensor/crossings.h"

#include "analysis/bindings.h"
#include "passes/tensor/survey.h"

typedef struct Search {
    KgBindings bindings;
    const KgRoutes *routes;
    uint32_t *visits; // by symbol id, the last path that came there
    uint32_t paths;
    KgMap crossed;
} Search;

// The verifier bounds the depth.
static void follow(Search *search, const KgNode *access, KgExpr dimension) {
    const KgKernel *kernel = search->bindings.kernel;
    uint32_t *visit = &search->visits[kg_symbol_id(kernel, dimension)];
    if (*visit == search->paths || lists(&access->access.elements, dimension) ||
        kg_binding(&search->bindings, dimension))
        return;
    *visit = search->paths;
    KgKind kind = kind_of(kernel, dimension);
    if (dimension != access->access.memory && (kind == KG_DIM_LDS || kind == KG_DIM_LDS_VIEW))
        kg_map_put(search->bindings.arena, &search->crossed, dimension, 1);
    KgStep step = kg_step(search->routes, dimension, kg_walks_backwards(access));
    KG_FOR_EACH (const KgExpr, input, step.inputs)
        follow(search, access, *input);
}

static bool follow_side(void *data, const KgNode *side) {
    Search *search = data;
    search->paths++;
    follow(search, side, side->access.memory);
    return true;
}

static void search_region(Search *search, const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        if (kg_node_is(node, KG_ROUTED))
            kg_visit_sides(node, follow_side, search);
        bool gives = node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE;
        KgExpr given = gives ? node->group.dimension : 0;
        KgExpr outer = gives ? kg_bind(&search->bindings, given, given) : 0;
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            search_region(search, inner);
        if (gives)
            kg_bind(&search->bindings, given, outer);
    }
}

KgMap kg_tensor_crossed_memories(KgKernel *kernel, const KgRoutes *routes, KgArena *arena) {
    Search search = {.bindings = {.kernel = kernel, .arena = arena},
                     .routes = routes,
                     .visits = KG_NEW_ARRAY(arena, uint32_t, kernel->symbols.count)};
    search_region(&search, &kernel->control);
    return search.crossed;
}
