// Operations that `after=` leaves unordered must not touch the same thing. Operations are packed
// into chains, so that most questions of order are one comparison and the rest search only the
// edges between chains. Each thing remembers just the touches that no later write has covered.
#include "analysis/verify/verifier.h"

typedef struct Link {
    uint32_t to, from; // operations, by their place in the region
} Link;

typedef struct Chain {
    uint32_t tail;
    KG_VECTOR(Link) links; // into this chain from others, in the order of `to`
} Chain;

typedef struct Touch {
    KgEffect effect;
    uint32_t operation;
} Touch;

typedef KG_VECTOR(Touch) Touches;

typedef struct Order {
    Verifier *verifier;
    KgArena *arena;
    const KgRegion *region;
    uint32_t *chain_of;
    KG_VECTOR(Chain) chains;
    KgMap labels;
    KgMap
        known; // for two chains: one past the last of the second known to precede the first's tail
    KgIds pending;
    uint32_t *visits;
    uint32_t searches;
    KgMap histories; // from a symbol and whether the touches write, to their list plus one
    KG_VECTOR(Touches) lists;
} Order;

static bool find_predecessors(Order *order, uint32_t index, KgIds *predecessors) {
    const KgNode *node = order->region->items[index];
    const KgContext *context = order->verifier->kernel->context;
    predecessors->count = 0;
    if (index && !(node->order && node->order->has_after))
        KG_PUSH(order->arena, predecessors, index - 1);
    if (!node->order)
        return true;
    KG_FOR_EACH (const KgName, label, &node->order->after) {
        uint32_t place = kg_map_get(&order->labels, *label);
        if (!place)
            return kg_refuse(order->verifier, node,
                             "'%s' labels no earlier operation of this region",
                             kg_name_text(context, *label));
        KG_PUSH(order->arena, predecessors, place - 1);
    }
    if (node->order->label && kg_map_get(&order->labels, node->order->label))
        return kg_refuse(order->verifier, node, "'%s' already labels an operation of this region",
                         kg_name_text(context, node->order->label));
    kg_map_put(order->arena, &order->labels, node->order->label, index + 1);
    return true;
}

static void join_chain(Order *order, uint32_t index, const KgIds *predecessors) {
    uint32_t chain = order->chains.count;
    KG_FOR_EACH (const uint32_t, from, predecessors)
        if (chain == order->chains.count &&
            order->chains.items[order->chain_of[*from]].tail == *from)
            chain = order->chain_of[*from];
    KG_EXTEND(order->arena, &order->chains, (size_t)chain + 1);
    order->chain_of[index] = chain;
    order->chains.items[chain].tail = index;
    KG_FOR_EACH (const uint32_t, from, predecessors) {
        if (order->chain_of[*from] == chain)
            continue;
        KG_PUSH(order->arena, &order->chains.items[chain].links, (Link){index, *from});
        uint64_t pair = kg_map_pair(chain, order->chain_of[*from]);
        kg_map_put(order->arena, &order->known, pair,
                   (uint32_t)kg_max(kg_map_get(&order->known, pair), *from + 1));
    }
}

// Queues the operations that lead into the chain between `earlier` and `operation`.
static void follow_links(Order *order, uint32_t operation, uint32_t earlier) {
    const Chain *chain = &order->chains.items[order->chain_of[operation]];
    uint32_t low = 0, high = chain->links.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (chain->links.items[middle].to <= operation)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low && chain->links.items[low - 1].to > earlier; low--) {
        uint32_t from = chain->links.items[low - 1].from;
        if (from >= earlier && order->visits[from] != order->searches)
            KG_PUSH(order->arena, &order->pending, from);
        order->visits[from] = order->searches;
    }
}

// `later` is the newest operation, so what was found for its chain before still holds.
static bool precedes(Order *order, uint32_t earlier, uint32_t later) {
    uint32_t goal = order->chain_of[earlier];
    uint64_t pair = kg_map_pair(order->chain_of[later], goal);
    if (order->chain_of[later] == goal || kg_map_get(&order->known, pair) > earlier)
        return true;
    order->searches++;
    order->pending.count = 0;
    KG_PUSH(order->arena, &order->pending, later);
    while (order->pending.count) {
        uint32_t operation = KG_POP(&order->pending);
        if (order->chain_of[operation] == goal) {
            kg_map_put(order->arena, &order->known, pair, operation + 1);
            return true;
        }
        follow_links(order, operation, earlier);
    }
    return false;
}

static Touches *history(Order *order, KgExpr symbol, bool writes) {
    uint64_t key = kg_map_pair(symbol, writes);
    if (!kg_map_get(&order->histories, key)) {
        KG_EXTEND(order->arena, &order->lists, (size_t)order->lists.count + 1);
        kg_map_put(order->arena, &order->histories, key, order->lists.count);
    }
    return &order->lists.items[kg_map_get(&order->histories, key) - 1];
}

static bool refuse_conflict(Order *order, const Touch *earlier, const Touch *touch) {
    const KgNode *other = order->region->items[earlier->operation],
                 *node = order->region->items[touch->operation];
    kg_refuse(order->verifier, node,
              "'%s' %s '%s', but nothing orders it after the '%s' that %s it", kg_node_name(node),
              touch->effect.writes ? "writes" : "reads",
              name_of(order->verifier, touch->effect.symbol), kg_node_name(other),
              earlier->effect.writes ? "writes" : "reads");
    kg_note(order->verifier->kernel->context, other->location,
            "that operation is here; list its label in 'after='");
    return false;
}

static bool check_history(Order *order, const Touch *touch, bool writes) {
    Touches *list = history(order, touch->effect.symbol, writes);
    uint32_t kept = 0;
    KG_FOR_EACH (const Touch, earlier, list) {
        bool conflicts = kg_effects_conflict(&earlier->effect, &touch->effect);
        if (conflicts && !precedes(order, earlier->operation, touch->operation))
            return refuse_conflict(order, earlier, touch);
        if (!touch->effect.writes || earlier->effect.begin < touch->effect.begin ||
            earlier->effect.end > touch->effect.end)
            list->items[kept++] = *earlier;
    }
    list->count = kept;
    return true;
}

static bool check_operation(Order *order, uint32_t index) {
    KgEffects *effects = &order->verifier->effects;
    kg_find_effects(effects, order->region->items[index], true);
    KG_FOR_EACH (const KgEffect, effect, &effects->list) {
        Touch touch = {*effect, index};
        if (!check_history(order, &touch, true) ||
            (effect->writes && !check_history(order, &touch, false)))
            return false;
        Touches *list = history(order, effect->symbol, effect->writes);
        KG_PUSH(order->arena, list, touch);
    }
    return true;
}

void kg_verify_order(Verifier *verifier, const KgRegion *region) {
    KgArena *arena = kg_arena_create(verifier->kernel->context);
    Order order = {.verifier = verifier,
                   .arena = arena,
                   .region = region,
                   .chain_of = KG_NEW_ARRAY(arena, uint32_t, region->count),
                   .visits = KG_NEW_ARRAY(arena, uint32_t, region->count)};
    KgIds predecessors = {0};
    for (uint32_t index = 0;
         index < region->count && find_predecessors(&order, index, &predecessors); index++) {
        join_chain(&order, index, &predecessors);
        if (!check_operation(&order, index))
            break;
    }
    kg_arena_destroy(arena);
}
