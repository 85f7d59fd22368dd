// stage-lds: a workgroup loads a tile once, in wide neighbouring pieces, and reads it from LDS.
//
// A load names its tile by `tile %axis -> %number, %index`, where %index is a macro_tile_index. The
// tile is staged at the top of the region around the load's `unroll`s. That needs a buffer that is
// never stored to, control that is the same for the whole workgroup, numbers that are too, and a
// tile that is read whole, so that no new element is touched. It pays if elements are read more
// than once, or if neighbouring lanes do not read neighbours. Each tile gets barriers before and
// after its store, and a dense layout: prune-barriers and arrange-lds improve on those.
#include "passes/tensor/stage_lds.h"

#include "passes/dead_coordinates.h"
#include "passes/tensor/survey.h"
#include "passes/tensor/together.h"
#include "passes/tensor/transposed_reads.h"

enum { OPTION_TRANSPOSED_READS };

typedef struct Stager {
    Together together;
    const KgPassRun *run;
    KgKernel *kernel;
    KgMap stored;
    Speller speller; // only if transposing reads are in question
    uint64_t copies; // that the `unroll`s between the region in hand and the load make
    uint64_t lds_bytes;
    bool changed;
} Stager;

// What a load's indices come from.
typedef struct Reading {
    Stager *stager;
    const KgNode *load;
    KgIds leaves;
    const void *ways[KG_DIM_LANE + 1]; // by kind of hardware dimension: how it was taken apart
    KgExpr by_element, by_lane;        // the index that moves fastest with each
    KgMap uniform;                     // dimensions that are known to be
} Reading;

static bool is_counted_through(const Reading *reading, KgExpr dimension) {
    return kg_tensor_counts_through(&reading->stager->together, reading->load, dimension);
}

static bool is_given(const Reading *reading, KgExpr dimension) {
    return kg_tensor_is_given(&reading->stager->together, reading->load, dimension);
}

static bool multiply_to(KgKernel *kernel, const KgIds *factors, KgExpr whole) {
    uint64_t product = 1;
    KG_FOR_EACH (const KgExpr, factor, factors)
        product = kg_min(product * kg_tensor_size(kernel, *factor), UINT32_MAX);
    return product && product == kg_tensor_size(kernel, whole);
}

// Digits of one hardware dimension are independent only if one edge gives them all.
static bool take_hardware(Reading *reading, KgExpr source, const void *way) {
    const Stager *stager = reading->stager;
    KgKind kind = kind_of(stager->kernel, source);
    if (kind < KG_DIM_WORKITEM || kind > KG_DIM_LANE || is_counted_through(reading, source) ||
        lists(&stager->together.uniform, source) ||
        (reading->ways[kind] && reading->ways[kind] != way))
        return false;
    reading->ways[kind] = way;
    return !reading->ways[KG_DIM_WORKITEM] ||
           (!reading->ways[KG_DIM_WAVEFRONT] && !reading->ways[KG_DIM_LANE]);
}

// Whether the dimension takes every value below its size, whatever the others that were met take.
static bool is_read_whole(Reading *reading, KgExpr index, KgExpr dimension, bool fastest) {
    KgKernel *kernel = reading->stager->kernel;
    if (lists(&reading->leaves, dimension))
        return false;
    KG_PUSH(reading->stager->run->arena, &reading->leaves, dimension);
    const KgIds *elements = &reading->load->access.elements;
    if (fastest && elements->count && dimension == KG_LAST(elements))
        reading->by_element = index;
    if (is_counted_through(reading, dimension))
        return true;
    KgStep step = is_given(reading, dimension)
                      ? (KgStep){0}
                      : kg_step(&reading->stager->together.routes, dimension, false);
    if (!step.edge || step.edge->kind == KG_EDGE_FLATTEN) {
        KgExpr source = step.edge ? step.inputs->items[0] : dimension;
        if (kind_of(kernel, source) != KG_DIM_WAVEFRONT &&
            (!step.edge || dimension == KG_LAST(&step.edge->edge.sources)))
            reading->by_lane = index;
        return take_hardware(reading, source,
                             step.edge ? step.edge : kg_declaration(kernel, source)) &&
               (!step.edge || multiply_to(kernel, &step.edge->edge.sources, source));
    }
    bool whole = (step.edge->kind == KG_EDGE_TILE || step.edge->kind == KG_EDGE_PASS_THROUGH) &&
                 multiply_to(kernel, step.inputs, dimension);
    for (uint32_t i = 0; whole && i < step.inputs->count; i++)
        whole = is_read_whole(reading, index, step.inputs->items[i],
                              fastest && i + 1 == step.inputs->count);
    return whole;
}

// Its size is 0 if the axis is not cut into macro tiles.
static TileAxis find_axis(const Reading *reading, KgExpr dimension) {
    KgKernel *kernel = reading->stager->kernel;
    KgStep step = kg_step(&reading->stager->together.routes, dimension, false);
    if (is_given(reading, dimension) || step.edge->kind != KG_EDGE_TILE ||
        step.inputs->count != 2 ||
        kind_of(kernel, step.inputs->items[1]) != KG_DIM_MACRO_TILE_INDEX)
        return (TileAxis){0};
    return (TileAxis){dimension, step.inputs->items[0], step.inputs->items[1],
                      kg_tensor_size(kernel, step.inputs->items[1])};
}

static bool is_contiguous(KgKernel *kernel, const TileAxis *axis) {
    return axis->dimension &&
           is_number(kernel, kg_declaration(kernel, axis->dimension)->dimension.stride, 1);
}

static void swap_axes(Tile *tile) {
    TileAxis first = tile->axes[0];
    tile->axes[0] = tile->axes[1];
    tile->axes[1] = first;
}

// Whether use-transposed-reads would take the load, if LDS had the first axis contiguous.
static bool can_read_transposed(const Stager *stager, const Tile *tile) {
    Places places = {0};
    if (!stager->speller.kernel)
        return false;
    kg_tensor_find_places(&stager->speller, tile->load, tile->axes[0].index, 1, &places);
    kg_tensor_find_places(&stager->speller, tile->load, tile->axes[1].index, tile->axes[0].size,
                          &places);
    return !kg_tensor_turning_obstacle(stager->run, tile->load, &places);
}

// LDS suits the reader if it takes neighbours and cannot transpose, and else global memory.
static void orient(const Reading *reading, Tile *tile) {
    KgKernel *kernel = reading->stager->kernel;
    const TileAxis *first = &tile->axes[0];
    if (first->dimension &&
        (reading->by_element ? reading->by_element == first->index : is_contiguous(kernel, first)))
        swap_axes(tile);
    tile->transposed = is_contiguous(kernel, first) && !is_contiguous(kernel, &tile->axes[1]);
    if (tile->transposed && can_read_transposed(reading->stager, tile)) {
        swap_axes(tile);
        tile->transposed = false;
    }
}

static bool pays(const Reading *reading, const Tile *tile) {
    KgKernel *kernel = reading->stager->kernel;
    uint64_t reads =
        kg_workgroup_size(kernel) * reading->stager->copies * kg_access_count(kernel, tile->load);
    const TileAxis *contiguous = &tile->axes[!tile->transposed];
    return reads > (uint64_t)tile->axes[0].size * tile->axes[1].size ||
           (is_contiguous(kernel, contiguous) && reading->by_lane != contiguous->index);
}

// Returns why the tile cannot be staged, "" if the load names none, or NULL.
static const char *find_tile(Stager *stager, Tile *tile) {
    KgKernel *kernel = stager->kernel;
    Reading reading = {.stager = stager, .load = tile->load};
    KgExpr user = tile->load->access.memory;
    KgStep step = kg_step(&stager->together.routes, user, false);
    if (!is_given(&reading, user) && step.edge->kind == KG_EDGE_SPLIT)
        tile->dimensions = *step.inputs;
    KgIds dimensions = tile->dimensions.count ? tile->dimensions : (KgIds){&user, 1, 1};
    uint32_t rank = 0;
    bool uniform = true, whole = true;
    tile->axes[1].size = 1;
    KG_FOR_EACH (const KgExpr, dimension, &dimensions) {
        TileAxis axis = find_axis(&reading, *dimension);
        uniform &= kg_tensor_is_uniform(&stager->together, tile->load,
                                        axis.size ? axis.number : *dimension, &reading.uniform);
        if (!axis.size)
            continue;
        whole &= is_read_whole(&reading, axis.index, axis.index, true);
        tile->axes[0] = tile->axes[1];
        tile->axes[1] = axis;
        rank++;
    }
    if (!rank || rank > 2)
        return rank ? "it has more than two axes" : "";
    if (!kg_tensor_loads_constant(kernel, &stager->stored, tile->load) || tile->load->packed)
        return "only a plain load of a buffer that is never stored to can be";
    if (!uniform)
        return "not all work-items can be shown to read the same tile";
    if (!whole || kg_workgroup_extent(kernel, 0) != kg_workgroup_size(kernel) ||
        (!reading.ways[KG_DIM_WORKITEM] &&
         kg_workgroup_size(kernel) % kg_max(kg_wave_size(kernel), 1)))
        return "the workgroup cannot be shown to read all of it";
    orient(&reading, tile);
    if (tile->axes[1].size % kg_byte_group(tile->load->type))
        return "its rows are not whole bytes";
    return pays(&reading, tile) ? NULL : "each element is read once, by neighbouring lanes";
}

static void stage_load(Stager *stager, KgNode *load, KgRegion *fetch, KgRegion *commit) {
    const KgPassRun *run = stager->run;
    Tile tile = {.load = load};
    const char *obstacle = find_tile(stager, &tile);
    uint64_t elements = (uint64_t)tile.axes[0].size * tile.axes[1].size;
    uint64_t bytes = kg_round_up(kg_bytes_of(load->type, kg_min(elements, UINT32_MAX)), 16);
    if (!obstacle && stager->lds_bytes + bytes > run->chip->lds_size)
        obstacle = "LDS has no room for it";
    if (!obstacle &&
        elements > (uint64_t)run->chip->lane_registers * kg_workgroup_size(run->kernel))
        obstacle = "the registers have no room for it";
    if (obstacle) {
        if (*obstacle)
            kg_remark_missed(run->watch, load->location, "the tile of '%s' is not staged: %s",
                             kg_symbol_name(run->kernel, load->access.memory), obstacle);
        return;
    }
    kg_remark(run->watch, load->location, "staged %u x %u elements of '%s'%s", tile.axes[0].size,
              tile.axes[1].size, kg_symbol_name(run->kernel, load->access.memory),
              tile.transposed ? ", transposed" : "");
    kg_count(run->watch, "tiles staged", 1);
    stager->lds_bytes += bytes;
    kg_tensor_move_tile(run, &tile, fetch, commit);
}

static void stage_loads(Stager *stager, const KgRegion *region, KgRegion *fetch, KgRegion *commit) {
    KG_FOR_EACH (KgNode *const, item, region) {
        KgNode *node = *item;
        if (kg_node_is(node, KG_ROUTED) && !kg_node_is(node, KG_STORES) &&
            is_global(stager->kernel, node))
            stage_load(stager, node, fetch, commit);
        if (node->kind != KG_OP_UNROLL)
            continue;
        uint64_t copies = stager->copies;
        stager->copies *= kg_tensor_size(stager->kernel, node->group.dimension);
        KG_PUSH(stager->run->arena, &stager->together.unrolled, node->group.dimension);
        stage_loads(stager, &node->group.body, fetch, commit);
        stager->together.unrolled.count--;
        stager->copies = copies;
    }
}

static void stage_region(void *data, const KgNode *owner, KgRegion *region) {
    Stager *stager = data;
    KgArena *arena = stager->kernel->arena;
    KgRegion fetch = {0}, commit = {0};
    if (!owner || owner->kind != KG_OP_UNROLL)
        stage_loads(stager, region, &fetch, &commit);
    if (!fetch.count)
        return;
    KG_FOR_EACH (KgNode *const, node, &commit)
        KG_PUSH(arena, &fetch, *node);
    KG_FOR_EACH (KgNode *const, node, region)
        KG_PUSH(arena, &fetch, *node);
    *region = fetch;
    stager->changed = true;
}

static bool has_macro_tiles(const KgKernel *kernel) {
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if ((*node)->kind == KG_DIM_MACRO_TILE_INDEX)
            return true;
    return false;
}

static bool stage_lds(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    if (!has_macro_tiles(kernel))
        return false;
    if (!run->chip) {
        kg_remark_missed(run->watch, kernel->location, "the pass needs a target: give -mcpu");
        return false;
    }
    Stager stager = {.together = {run, kg_find_routes(kernel, run->arena), stage_region, &stager},
                     .run = run,
                     .kernel = kernel,
                     .stored = kg_tensor_stored_buffers(kernel, run->arena),
                     .copies = 1,
                     .lds_bytes = kg_tensor_lds_bytes(kernel)};
    if (run->options[OPTION_TRANSPOSED_READS] && run->chip->transposed_reads)
        stager.speller = kg_tensor_speller(run, &stager.together.routes);
    kg_tensor_visit_together(&stager.together);
    if (stager.changed)
        kg_remove_dead_coordinates(run);
    return stager.changed;
}

const KgPass kg_stage_lds_pass = {
    "stage-lds", "load each macro tile once, and read it from LDS", stage_lds, .needs_launch = true,
    .options = {[OPTION_TRANSPOSED_READS] = KG_TRANSPOSED_READS_OPTION}};
