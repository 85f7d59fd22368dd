#include "analysis/tangles.h"

typedef struct Search {
    KgArena *arena;
    uint32_t *tangles;
    uint32_t count;
} Search;

typedef struct Place {
    uint32_t latest; // one past the last operation that this one follows directly
    bool followed;
    bool follows_all, precedes_all;
} Place;

static void follow(Place *places, uint32_t index, uint32_t earlier, uint32_t *open_ends) {
    *open_ends -= !places[earlier].followed;
    places[earlier].followed = true;
    places[index].latest = (uint32_t)kg_max(places[index].latest, earlier + 1);
}

static Place *find_places(KgArena *arena, const KgRegion *region) {
    Place *places = KG_NEW_ARRAY(arena, Place, region->count);
    KgMap labels = {0};
    uint32_t open_ends = 0, earliest = UINT32_MAX;
    for (uint32_t index = 0; index < region->count; index++) {
        const KgOrder *order = region->items[index]->order;
        if (order && order->has_after) {
            KG_FOR_EACH (const KgName, label, &order->after)
                follow(places, index, kg_map_get(&labels, *label) - 1, &open_ends);
        } else if (index) {
            follow(places, index, index - 1, &open_ends);
        }
        places[index].follows_all = ++open_ends == 1;
        if (order && order->label)
            kg_map_put(arena, &labels, order->label, index + 1);
    }
    for (uint32_t index = region->count; index--;) {
        places[index].precedes_all = earliest > index;
        earliest = (uint32_t)kg_min(earliest, places[index].latest);
    }
    return places;
}

static bool has_after(const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, node, region)
        if ((*node)->order && (*node)->order->has_after)
            return true;
    return false;
}

static void search_region(Search *search, const KgRegion *region, uint32_t outer) {
    const Place *places = !outer && has_after(region) ? find_places(search->arena, region) : NULL;
    uint32_t tangle = outer;
    for (uint32_t index = 0; index < region->count; index++) {
        const KgNode *node = region->items[index];
        if (places && places[index].follows_all && places[index].precedes_all)
            tangle = 0;
        else if (places && !tangle)
            tangle = ++search->count;
        search->tangles[node->id] = tangle;
        const KgRegion *inner;
        for (unsigned i = 0; (inner = kg_node_region(node, i)); i++)
            search_region(search, inner, tangle);
    }
}

uint32_t *kg_find_tangles(const KgKernel *kernel, KgArena *arena) {
    Search search = {arena, KG_NEW_ARRAY(arena, uint32_t, kernel->node_count), 0};
    search_region(&search, &kernel->control, 0);
    return search.tangles;
}
