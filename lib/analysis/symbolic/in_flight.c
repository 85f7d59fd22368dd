// Runs through the control graph with the set of transfers that no barrier has followed yet, and
// compares the range of LDS that each writes with that of every access. A loop that starts a
// transfer is run once for each parity of its counter, which tells two buffers apart.
#include "analysis/in_flight.h"

#include "analysis/symbolic/path.h"
#include "ir/evaluate.h"

enum { MAX_FLIGHTS = 64 };

typedef struct Reach {
    KgExpr root;
    KgSigned128 begin, end; // in bits
} Reach;

// One start of a transfer.
typedef struct Flight {
    const KgNode *transfer;
    Reach reach;
} Flight;

typedef uint64_t Flights; // a set of them

typedef struct Tracker {
    KgSymbolic *symbolic;
    bool *awaited;
    bool *starts; // by node id: it is a transfer, or holds one
    Flight flights[MAX_FLIGHTS];
    uint32_t count;
    bool again; // it follows earlier flights into a loop's next trip, and starts none
} Tracker;

static bool mark_starts(Tracker *tracker, const KgRegion *region) {
    bool any = false;
    KG_FOR_EACH (KgNode *const, node, region) {
        bool *starts = &tracker->starts[(*node)->id];
        const KgRegion *inner;
        *starts = kg_is_transfer(*node);
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++)
            *starts |= mark_starts(tracker, inner);
        any |= *starts;
    }
    return any;
}

static Reach reach_of(KgSymbolic *symbolic, const KgNode *access) {
    KgExpr root = kg_memory_root(symbolic->kernel, access->access.memory),
           offset = kg_declaration(symbolic->kernel, access->access.memory)->dimension.offset;
    if (!kg_node_is(access, KG_ROUTED) || kg_elements_are_given(symbolic, access))
        return (Reach){root, 0, UINT64_MAX};
    Path *path = kg_shared_path(symbolic);
    kg_path_start(path, access);
    Index index = kg_path_solve_all(path);
    KgFacts start = offset ? kg_range_of(symbolic, offset) : kg_exact_facts(0);
    KgSigned128 low = kg_sum_facts(symbolic, &index.sum).low, end = start.high + index.limit + 1;
    uint32_t pack = access->packed ? kg_type_packing(access->type) : kg_byte_group(access->type),
             bits = kg_memory_bits(access->type);
    return (Reach){root, (start.low + (low > 0 ? low : 0)) * bits,
                   (end + pack - 1) / pack * pack * bits};
}

static Flights meet(Tracker *tracker, const KgNode *node, Flights flights) {
    KgSides sides;
    const KgNode *access = node;
    if (kg_is_transfer(node)) {
        sides = kg_transfer_sides(node);
        access = &sides.store;
    } else if (kg_declaration(tracker->symbolic->kernel, node->access.memory)->kind ==
               KG_DIM_USER) {
        return flights;
    }
    Reach reach = reach_of(tracker->symbolic, access);
    for (Flights rest = flights; rest; rest &= rest - 1) {
        const Flight *flight = &tracker->flights[kg_trailing_zeros(rest)];
        tracker->awaited[flight->transfer->id] |= flight->reach.root == reach.root &&
                                                  flight->reach.begin < reach.end &&
                                                  reach.begin < flight->reach.end;
    }
    if (access == node || tracker->again)
        return flights;
    if (tracker->count == MAX_FLIGHTS) {
        tracker->awaited[node->id] = true;
        return flights;
    }
    tracker->flights[tracker->count] = (Flight){node, reach};
    return flights | (Flights)1 << tracker->count++;
}

static Flights follow(Tracker *tracker, const KgRegion *region, Flights flights);

static Flights follow_inside(Tracker *tracker, const KgNode *node, const KgRegion *region,
                             Flights flights) {
    kg_symbolic_enter(tracker->symbolic, node, region);
    flights = follow(tracker, region, flights);
    kg_symbolic_leave(tracker->symbolic);
    return flights;
}

static bool starts_flights(const Tracker *tracker, const KgNode *node) {
    return !tracker->again && tracker->starts[node->id];
}

static Flights follow_unroll(Tracker *tracker, const KgNode *node, Flights flights) {
    KgSymbolic *symbolic = tracker->symbolic;
    uint64_t copies = 0;
    if (!starts_flights(tracker, node))
        return follow_inside(tracker, node, &node->group.body, flights);
    kg_known_size(symbolic->kernel,
                  kg_dimension_size(symbolic->kernel, node->group.dimension, symbolic->wave),
                  &copies);
    kg_symbolic_enter(symbolic, node, &node->group.body);
    for (uint32_t copy = 0; copy < copies; copy++) {
        kg_symbolic_fix(symbolic, copy);
        flights = follow(tracker, &node->group.body, flights);
    }
    kg_symbolic_leave(symbolic);
    return flights;
}

static bool nests_starting_loop(const Tracker *tracker, const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, node, region) {
        const KgRegion *inner;
        for (unsigned i = 0; tracker->starts[(*node)->id] && (inner = kg_node_region(*node, i));
             i++)
            if (kg_node_is(*node, KG_LOOPS) || nests_starting_loop(tracker, inner))
                return true;
    }
    return false;
}

// Only the innermost such loops are split by parity, so that the work stays linear.
static Flights follow_trip(Tracker *tracker, const KgNode *loop, Flights flights) {
    KgSymbolic *symbolic = tracker->symbolic;
    const KgRegion *body = &loop->flow.body;
    KgExpr counter = kg_counter_of(symbolic->kernel, loop);
    bool splits = counter && starts_flights(tracker, loop) && !nests_starting_loop(tracker, body);
    Flights after = 0;
    for (unsigned parity = 0; parity <= splits; parity++) {
        kg_symbolic_enter(symbolic, loop, body);
        splits = splits && kg_assume_parity(symbolic, body, counter, parity);
        after |= follow(tracker, body, flights);
        kg_symbolic_leave(symbolic);
    }
    return follow(tracker, &loop->flow.increment, after);
}

static Flights follow_loop(Tracker *tracker, const KgNode *loop, Flights flights) {
    flights = follow(tracker, &loop->flow.init, flights);
    Flights started = follow_trip(tracker, loop, flights) & ~flights;
    if (started) {
        tracker->again = true;
        follow_trip(tracker, loop, started);
        tracker->again = false;
    }
    return flights | started;
}

static Flights follow_node(Tracker *tracker, const KgNode *node, Flights flights) {
    if (node->kind == KG_OP_BARRIER)
        return node->names.count ? flights : 0;
    if (kg_node_is(node, KG_LOADS | KG_STORES))
        return meet(tracker, node, flights);
    if (kg_node_is(node, KG_LOOPS))
        return follow_loop(tracker, node, flights);
    if (node->kind == KG_OP_UNROLL)
        return follow_unroll(tracker, node, flights);
    if (!kg_has_regions(node))
        return flights;
    Flights after = follow_inside(tracker, node, kg_node_region(node, 0), flights);
    if (node->kind != KG_OP_CONDITIONAL)
        return after;
    if (node->flow.mode != KG_MODE_BRANCH)
        flights |= after;
    return after | follow_inside(tracker, node, &node->flow.otherwise, flights);
}

static Flights follow(Tracker *tracker, const KgRegion *region, Flights flights) {
    KG_FOR_EACH (KgNode *const, node, region)
        if (flights || starts_flights(tracker, *node))
            flights = follow_node(tracker, *node, flights);
    return flights;
}

const bool *kg_find_awaited_transfers(KgKernel *kernel, KgArena *arena, uint32_t wave) {
    Tracker tracker = {.symbolic = kg_symbolic_create(kernel, arena, wave),
                       .awaited = KG_NEW_ARRAY(arena, bool, kernel->node_count),
                       .starts = KG_NEW_ARRAY(arena, bool, kernel->node_count)};
    mark_starts(&tracker, &kernel->control);
    follow(&tracker, &kernel->control, 0);
    return tracker.awaited;
}
