#include "analysis/route.h"

static void add_edge(KgRoutes *routes, KgKernel *kernel, const KgNode *edge, bool store) {
    const KgIds *inputs = kg_edge_inputs(kernel, edge, store);
    const KgIds *solved = store ? &edge->edge.destinations : &edge->edge.sources;
    for (uint32_t position = 0; inputs && position < solved->count; position++) {
        size_t index = (size_t)kg_symbol_id(kernel, solved->items[position]) * 2 + store;
        KgStep *step = &routes->steps.items[index];
        if (!step->edge)
            *step = (KgStep){.edge = edge, .inputs = inputs, .position = position};
        else if (!step->rival)
            step->rival = edge;
    }
}

KgRoutes kg_find_routes(KgKernel *kernel, KgArena *arena) {
    KgRoutes routes = {.kernel = kernel};
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if ((*node)->result)
            routes.steps.count =
                (uint32_t)kg_max(routes.steps.count, kg_symbol_id(kernel, (*node)->result) * 2 + 2);
    routes.steps.items = KG_NEW_ARRAY(arena, KgStep, routes.steps.count);
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        if (!kg_is_edge(*node))
            continue;
        add_edge(&routes, kernel, *node, false);
        add_edge(&routes, kernel, *node, true);
    }
    return routes;
}

KgStep kg_step(const KgRoutes *routes, KgExpr dimension, bool store) {
    size_t index = (size_t)kg_symbol_id(routes->kernel, dimension) * 2 + store;
    return index < routes->steps.count ? routes->steps.items[index] : (KgStep){0};
}
