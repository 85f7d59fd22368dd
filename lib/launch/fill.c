// Buffers that the caller did not give: how large they must be, and what they hold.
//
// A dimension's reach is one more than the largest index that an access in bounds can find for it.
// It follows the edges as a load or a store would, with sizes in the place of indices.
#include <inttypes.h>

#include "launch/launch.h"
#include "launch/spans.h"
#include "support/random.h"

#define UNKNOWN UINT64_MAX

typedef struct Reach {
    const KgNode *edge; // that solves for the dimension
    uint64_t value;
    bool visited;
} Reach;

typedef struct Sizer {
    const KgLaunch *launch;
    bool store;
    Reach *reaches; // by symbol id
    uint32_t depth;
} Sizer;

static Sizer start_sizer(const KgLaunch *launch, bool store) {
    KgKernel *kernel = launch->kernel;
    Sizer sizer = {launch, store, KG_NEW_ARRAY(launch->arena, Reach, kernel->symbols.count), 0};
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        if (!kg_is_edge(*node) || !kg_edge_inputs(kernel, *node, store))
            continue;
        const KgIds *solved = store ? &(*node)->edge.destinations : &(*node)->edge.sources;
        KG_FOR_EACH (const KgExpr, dimension, solved)
            sizer.reaches[kg_symbol_id(kernel, *dimension)].edge = *node;
    }
    return sizer;
}

static uint64_t reach_of(Sizer *sizer, KgExpr dimension);

static uint64_t reach_of_whole(Sizer *sizer, const KgIds *factors, bool strided) {
    const KgLaunch *launch = sizer->launch;
    uint64_t last = 0;
    for (uint32_t i = 0; i < factors->count; i++) {
        KgExpr factor = factors->items[i];
        uint64_t size = kg_launch_size(launch, factor);
        uint64_t reach = strided && size != UNKNOWN ? size : reach_of(sizer, factor);
        if (!reach || reach == UNKNOWN)
            return reach;
        KgExpr stride = kg_declaration(launch->kernel, factor)->dimension.stride;
        last = strided ? kg_index_step(reach - 1, kg_launch_value(launch, stride), last)
                       : kg_index_step(last, i ? size : 0, reach - 1);
    }
    return kg_index_step(last, 1, 1);
}

static uint64_t reach_of_factor(Sizer *sizer, KgExpr whole, const KgIds *factors, KgExpr factor) {
    if (factor != factors->items[0])
        return kg_launch_size(sizer->launch, factor);
    uint64_t reach = reach_of(sizer, whole);
    for (uint32_t i = 1; i < factors->count && reach && reach != UNKNOWN; i++)
        reach = (reach - 1) / kg_max(kg_launch_size(sizer->launch, factors->items[i]), 1) + 1;
    return reach;
}

static uint64_t reach_through(Sizer *sizer, const KgNode *edge, KgExpr dimension) {
    const KgIds *inputs = sizer->store ? &edge->edge.sources : &edge->edge.destinations;
    const KgIds *solved = sizer->store ? &edge->edge.destinations : &edge->edge.sources;
    if (edge->kind == KG_EDGE_MAP)
        return UNKNOWN;
    if (solved->count > 1)
        return reach_of_factor(sizer, inputs->items[0], solved, dimension);
    return reach_of_whole(sizer, inputs, edge->kind == KG_EDGE_SPLIT || edge->kind == KG_EDGE_JOIN);
}

static uint64_t reach_of(Sizer *sizer, KgExpr dimension) {
    const KgKernel *kernel = sizer->launch->kernel;
    const KgNode *node = kg_declaration(kernel, dimension);
    Reach *reach = &sizer->reaches[kg_symbol_id(kernel, dimension)];
    if (reach->visited)
        return reach->value;
    reach->visited = true;
    reach->value = kg_launch_size(sizer->launch, dimension);
    bool given = kg_node_is(node, KG_HARDWARE) || node->kind == KG_DIM_FOR_LOOP;
    if (given || !reach->edge || sizer->depth > KG_MAX_NESTING)
        return reach->value;
    // It may be given, and so below its size, or derived, and then its size does not bind it.
    sizer->depth++;
    uint64_t derived = reach_through(sizer, reach->edge, dimension);
    sizer->depth--;
    if (derived != UNKNOWN && (reach->value == UNKNOWN || derived > reach->value))
        reach->value = derived;
    return reach->value;
}

typedef struct Needs {
    Sizer sizers[2];  // for loads and for stores
    uint64_t *counts; // of elements, by position
} Needs;

static void need(Needs *needs, const KgNode *user, uint64_t reach) {
    const KgLaunch *launch = needs->sizers[0].launch;
    uint64_t *count = &needs->counts[kg_launch_value(launch, user->dimension.base)];
    *count =
        kg_max(*count, kg_index_step(reach, 1, kg_launch_value(launch, user->dimension.offset)));
}

static void note_need(void *data, KgNode *node) {
    Needs *needs = data;
    const KgKernel *kernel = needs->sizers[0].launch->kernel;
    if (node->kind == KG_DIM_USER && node->dimension.size)
        need(needs, node, kg_launch_size(needs->sizers[0].launch, node->result));
    if (!kg_node_is(node, KG_LOADS | KG_STORES))
        return;
    const KgNode *user = kg_declaration(kernel, node->access.memory);
    if (user->kind == KG_DIM_USER && !user->dimension.size)
        need(needs, user, reach_of(&needs->sizers[kg_walks_backwards(node)], user->result));
}

// Products and long sums of these are exact in every type that accumulates.
static uint64_t small_value(KgRandom *random, KgType type) {
    enum { LARGEST = 4 };
    uint32_t draw = kg_random_below(random, 2 * LARGEST + 1);
    int64_t centred = (int64_t)draw - LARGEST;
    if (type == KG_E8M0)
        return kg_float_bits(type, 0.5) + draw % 3;
    if (kg_is_float(type))
        return kg_float_bits(type, (double)centred);
    return kg_is_signed(type) ? (uint64_t)centred : type == KG_BOOL ? draw & 1 : draw;
}

static bool fill_buffer(const KgLaunch *launch, uint32_t position, uint64_t count, uint64_t seed) {
    KgCommandArgument *argument = &launch->arguments->items[position];
    if (kg_bytes_of(argument->pointee, count) > KG_MAX_FILLED_BYTES) {
        kg_error(launch->kernel->context, launch->kernel->parameters.items[position]->location,
                 "%s; give '$%s' a file with --arg %s=FILE.npy",
                 count == UNKNOWN ? "the size of a buffer does not follow from its dimensions"
                                  : "a buffer of over 1 GiB is not filled from the seed",
                 argument->name, argument->name);
        return false;
    }
    KgRandom random = {kg_hash_mix(seed, (uint64_t)(position + 1) << 32)};
    argument->array = kg_array_create(launch->arguments->arena, argument->pointee, count);
    for (uint64_t i = 0; i < count; i++)
        kg_array_set(argument->array, i, small_value(&random, argument->pointee));
    return true;
}

// A file cannot say that it has a byte for each element, but its size and its bits give it away.
static void warn_if_unpacked(const KgLaunch *launch, uint32_t position, uint64_t count) {
    const KgCommandArgument *argument = &launch->arguments->items[position];
    const KgArray *array = argument->array;
    if (!array || kg_type_bytes(array->type) || array->buffer.size < count ||
        kg_bytes_of(array->type, count) == count)
        return;
    unsigned used = 0;
    for (uint64_t i = 0; i < array->buffer.size; i++)
        used |= array->buffer.bytes[i];
    if (used && used <= kg_type_mask(array->type))
        kg_report(
            launch->kernel->context, KG_WARNING,
            launch->kernel->parameters.items[position]->location,
            "the buffer of '$%s' seems to have one element in each byte, but %s lies densely: "
            "%" PRIu64 " elements take %" PRIu64 " bytes",
            argument->name, kg_type_name(array->type), count, kg_bytes_of(array->type, count));
}

bool kg_launch_fill_buffers(const KgLaunch *launch, uint64_t seed) {
    const KgArguments *arguments = launch->arguments;
    Needs needs = {{start_sizer(launch, false), start_sizer(launch, true)},
                   KG_NEW_ARRAY(launch->arena, uint64_t, arguments->count)};
    kg_visit_nodes(&launch->kernel->coordinates, note_need, &needs);
    kg_visit_nodes(&launch->kernel->control, note_need, &needs);
    KG_FOR_EACH (const KgCommandArgument, argument, arguments)
        if (argument->same_as) {
            uint64_t *count = &needs.counts[argument->same_as - 1];
            *count = kg_max(*count, needs.counts[argument - arguments->items]);
        }
    for (uint32_t i = 0; i < arguments->count; i++) {
        const KgCommandArgument *argument = &arguments->items[i];
        warn_if_unpacked(launch, i, needs.counts[i]);
        if (argument->type == KG_POINTER && !argument->array && !argument->same_as &&
            !fill_buffer(launch, i, needs.counts[i], seed))
            return false;
    }
    KG_FOR_EACH (KgCommandArgument, argument, arguments)
        if (argument->same_as)
            argument->array = arguments->items[argument->same_as - 1].array;
    return true;
}
