// The coordinate graph, and the path that each load and store takes through it.
#include "analysis/verify/verifier.h"

static bool verify_dimension(Verifier *verifier, const KgNode *node) {
    if (!kg_verify_fields(verifier, node, false))
        return false;
    if (kg_node_is(node, KG_HARDWARE) && node->dimension.axis > 2)
        return kg_refuse(verifier, node, "the axis of '%s' is 0, 1 or 2", kg_node_name(node));
    return true;
}

static bool verify_ends(Verifier *verifier, const KgNode *edge) {
    const KgIds *sides[] = {&edge->edge.sources, &edge->edge.destinations};
    KgMap seen = {0};
    for (size_t i = 0; i < KG_COUNT_OF(sides); i++) {
        KG_FOR_EACH (const KgExpr, end, sides[i]) {
            if (!kg_verify_is_dimension(verifier, edge, *end))
                return false;
            if (kg_map_get(&seen, *end))
                return kg_refuse(verifier, edge, "'%s' is on this edge twice",
                                 name_of(verifier, *end));
            kg_map_put(verifier->arena, &seen, *end, 1);
        }
    }
    return true;
}

static bool verify_factors(Verifier *verifier, const KgNode *edge, const KgIds *factors) {
    bool strided = edge->kind == KG_EDGE_SPLIT || edge->kind == KG_EDGE_JOIN;
    for (uint32_t i = 0; i < factors->count; i++) {
        const KgNode *factor = kg_declaration(verifier->kernel, factors->items[i]);
        if (strided ? !factor->dimension.stride
                    : i && !factor->dimension.size && !kg_node_is(factor, KG_HARDWARE))
            return kg_refuse(verifier, edge, "'%s' needs the %s of '%s'", kg_node_name(edge),
                             strided ? "stride" : "size", name_of(verifier, factor->result));
    }
    return true;
}

static bool verify_edge(Verifier *verifier, const KgNode *edge) {
    const KgIds *sources = &edge->edge.sources, *destinations = &edge->edge.destinations;
    if (!verify_ends(verifier, edge) || !kg_verify_fields(verifier, edge, false))
        return false;
    if (edge->kind == KG_EDGE_MAP)
        return kg_edge_inputs(verifier->kernel, edge, false) ||
               kg_edge_inputs(verifier->kernel, edge, true) ||
               kg_refuse(verifier, edge,
                         "'map' computes the single dimension on one side from those on the other");
    if (edge->kind == KG_EDGE_PASS_THROUGH)
        return (sources->count == 1 && destinations->count == 1) ||
               kg_refuse(verifier, edge, "'pass_through' has one dimension on each side");
    bool spreads = edge->kind == KG_EDGE_TILE || edge->kind == KG_EDGE_SPLIT;
    if ((spreads ? sources : destinations)->count != 1)
        return kg_refuse(verifier, edge, "'%s' has one dimension %s its arrow", kg_node_name(edge),
                         spreads ? "before" : "after");
    return verify_factors(verifier, edge, spreads ? destinations : sources);
}

void kg_verify_coordinates(Verifier *verifier) {
    KG_FOR_EACH (KgNode *const, item, &verifier->kernel->coordinates) {
        const KgNode *node = *item;
        if (kg_is_edge(node))
            verify_edge(verifier, node);
        else
            verify_dimension(verifier, node);
        if (node->result && node->kind != KG_DIM_MACRO_TILE)
            verifier->defined[kg_symbol_id(verifier->kernel, node->result)] = true;
    }
}

static bool refuse_path(Verifier *verifier, const KgNode *access, const char *problem,
                        const KgStep *step) {
    bool store = kg_node_is(access, KG_STORES), news = !kg_map_get(&verifier->refused, access->id);
    KgText path = {.arena = verifier->arena};
    for (uint32_t i = 0; i < verifier->path.count; i++)
        kg_text_format(&path, "%s%s",
                       !i      ? ""
                       : store ? " <- "
                               : " -> ",
                       name_of(verifier, verifier->path.items[i]));
    kg_refuse(verifier, access, "the %s finds no index on the path %s: '%s' %s",
              store ? "store" : "load", kg_text_string(&path),
              name_of(verifier, KG_LAST(&verifier->path)), problem);
    if (news && step && step->rival) {
        kg_note(verifier->kernel->context, step->edge->location, "one edge is here");
        kg_note(verifier->kernel->context, step->rival->location, "another is here");
    }
    return false;
}

enum { HEIGHT_BITS = 8, ON_PATH = (1 << HEIGHT_BITS) - 1 };

// Finds the number of edges from the dimension to the farthest given one.
static bool follow(Verifier *verifier, const KgNode *access, KgExpr dimension, uint32_t *height) {
    bool store = kg_node_is(access, KG_STORES);
    uint32_t id = kg_symbol_id(verifier->kernel, dimension);
    KG_EXTEND(verifier->arena, &verifier->path_visits, (size_t)id + 1);
    uint32_t visit = verifier->path_visits.items[id], now = verifier->accesses << HEIGHT_BITS;
    bool visited = (visit & ~(uint32_t)ON_PATH) == now;
    *height = visited ? visit & ON_PATH : 0;
    KG_PUSH(verifier->arena, &verifier->path, dimension);
    if (*height == ON_PATH)
        return refuse_path(verifier, access, "depends on itself", NULL);
    if (verifier->path.count + *height > KG_MAX_NESTING)
        return refuse_path(verifier, access, "is nested too deep in the coordinate graph", NULL);
    if (!visited && !kg_binding(&verifier->bindings, dimension)) {
        KgStep step = kg_step(&verifier->routes, dimension, store);
        if (!step.edge)
            return refuse_path(verifier, access,
                               store
                                   ? "is not given, and no edge that solves for it leads into it"
                                   : "is not given, and no edge that solves for it leads out of it",
                               NULL);
        if (step.rival)
            return refuse_path(verifier, access, "has more than one edge to take", &step);
        verifier->path_visits.items[id] = now | ON_PATH;
        KG_FOR_EACH (const KgExpr, input, step.inputs) {
            uint32_t below;
            if (!follow(verifier, access, *input, &below))
                return false;
            *height = (uint32_t)kg_max(*height, below + 1);
        }
        verifier->path_visits.items[id] = now | *height;
    }
    verifier->path.count--;
    return true;
}

bool kg_verify_route(Verifier *verifier, const KgNode *access) {
    const KgIds *elements = &access->access.elements;
    KgExpr *outer = KG_NEW_ARRAY(verifier->arena, KgExpr, elements->count);
    for (uint32_t i = 0; i < elements->count; i++)
        outer[i] = kg_bind(&verifier->bindings, elements->items[i], elements->items[i]);
    if (++verifier->accesses >> (32 - HEIGHT_BITS)) {
        verifier->accesses = 1;
        verifier->path_visits.count = 0;
    }
    verifier->path.count = 0;
    uint32_t height;
    bool found = follow(verifier, access, access->access.memory, &height);
    for (uint32_t i = elements->count; i--;)
        kg_bind(&verifier->bindings, elements->items[i], outer[i]);
    return found;
}
