// use-transposed-reads: where lanes read LDS down its columns, has them read along its rows, and
// the chip turn what they get.
//
// A group of lanes must take neighbouring columns, and each of them the same few rows. The lane
// that had column c and row r of that matrix then reads its share of it in row-major order, so the
// same elements are read, and the register holds what it did. It needs whole waves, a full mask,
// and shares that are aligned. The load must be the only one that follows the memory's edge.
#include "passes/tensor/transposed_reads.h"

#include "passes/dead_coordinates.h"
#include "passes/tensor/crossings.h"
#include "passes/tensor/survey.h"

enum { OPTION_ENABLED };

typedef struct Turner {
    const KgPassRun *run;
    KgKernel *kernel;
    KgRoutes routes;
    Speller speller;
    KgMap crossed;
    KgMap loads; // how many there are, by memory dimension
    bool changed;
} Turner;

static const KgTransposedRead *read_for(const KgChip *chip, KgType type) {
    for (const KgTransposedRead *read = chip->transposed_reads; read && read->bits; read++)
        if (read->bits == kg_type_bits(type))
            return read;
    return NULL;
}

static bool counts_lanes(const KgKernel *kernel, const KgNode *load, const Place *place) {
    if (!place->source || lists(&load->access.elements, place->source))
        return false;
    const KgNode *node = kg_declaration(kernel, place->source);
    return node->kind == KG_DIM_LANE || (node->kind == KG_DIM_WORKITEM && !node->dimension.axis);
}

static bool is_column(const KgKernel *kernel, const KgNode *load, const Place *place) {
    return counts_lanes(kernel, load, place) && place->below == 1 && place->weight == 1;
}

static bool is_row(const KgNode *load, const Place *place) {
    return place->dimension == KG_LAST(&load->access.elements);
}

static bool reads_down_columns(const KgKernel *kernel, const KgNode *load, const Places *places) {
    uint32_t columns = 0, rows = 0;
    KG_FOR_EACH (const Place, place, places) {
        columns += is_column(kernel, load, place);
        rows += load->access.elements.count && is_row(load, place);
    }
    return columns == 1 && rows == 1;
}

static const char *place_obstacle(const KgKernel *kernel, const KgNode *load,
                                  const KgTransposedRead *read, const Place *place) {
    if (is_column(kernel, load, place))
        return place->size % read->columns ? "too few lanes take neighbouring columns" : NULL;
    if (is_row(load, place) && place->size % read->rows)
        return "a lane takes too few rows";
    if (!place->source || (counts_lanes(kernel, load, place) && place->below % read->columns) ||
        (place->source == KG_LAST(&load->access.elements) && !is_row(load, place)))
        return "a group of lanes cannot be shown to read one matrix";
    if (!place->weight || (uint64_t)place->weight * read->bits / 8 % read->alignment ||
        (uint64_t)place->weight * read->bits % 8)
        return "its rows are not aligned";
    return NULL;
}

const char *kg_tensor_turning_obstacle(const KgPassRun *run, const KgNode *load,
                                       const Places *places) {
    const KgKernel *kernel = run->kernel;
    const KgTransposedRead *read = read_for(run->chip, load->type);
    if (!reads_down_columns(kernel, load, places))
        return "lanes do not read down neighbouring columns";
    // The shares of a row lie side by side, which leaves those of 6 bits unaligned.
    if (!read || read->rows * read->bits / 8 % read->alignment)
        return "the chip has no such read for dense rows of this type";
    if (!kg_wave_size(kernel) || kg_workgroup_size(kernel) % kg_wave_size(kernel) ||
        kg_wave_size(kernel) % read->columns || kg_workgroup_extent(kernel, 0) % read->columns)
        return "the kernel needs a 'wave', and only whole waves";
    const char *obstacle = NULL;
    for (uint32_t i = 0; i < places->count && !obstacle; i++)
        obstacle = place_obstacle(kernel, load, read, &places->items[i]);
    return obstacle;
}

// What stands in for the two places, slowest first.
typedef struct Turn {
    Digit column[3], row[2];
} Turn;

static Turn make_digits(const Builder *builder, const KgNode *load, const KgTransposedRead *read,
                        const Place *column) {
    KgKernel *kernel = builder->kernel;
    Digit lanes[4];
    kg_tensor_spread(
        builder, column->source, KG_DIM_WAVE_TILE_INDEX,
        (DigitModel[]){{"rest", 0, kg_tensor_size(kernel, column->source) / column->size},
                       {"group", 1, column->size / read->columns},
                       {"line", 0, read->rows},
                       {"share", 1, read->columns / read->rows}},
        lanes, 4);
    uint32_t matrices = kg_tensor_size(kernel, KG_LAST(&load->access.elements)) / read->rows;
    Digit matrix =
        kg_tensor_digit(builder, KG_DIM_VGPR_BLOCK_NUMBER, (DigitModel){"matrix", 0, matrices});
    Digit along =
        kg_tensor_digit(builder, KG_DIM_VGPR_BLOCK_INDEX, (DigitModel){"within", 0, read->rows});
    return (Turn){{lanes[1], lanes[3], along}, {matrix, lanes[2]}};
}

static void respell(const Turner *turner, const Builder *builder, const KgNode *load, KgExpr whole,
                    const Places *places, const Turn *turn) {
    KgIds parts = {0};
    KG_FOR_EACH (const Place, place, places) {
        KgIds digits = is_column(turner->kernel, load, place)
                           ? kg_tensor_elements(turner->kernel, turn->column, 3)
                       : is_row(load, place) ? kg_tensor_elements(turner->kernel, turn->row, 2)
                                             : (KgIds){(KgExpr *)&place->dimension, 1, 1};
        KG_FOR_EACH (const KgExpr, digit, &digits)
            KG_PUSH(turner->run->arena, &parts, *digit);
    }
    kg_tensor_edge(builder, KG_EDGE_TILE, whole, parts.items, parts.count);
}

static KgExpr like_axis(const Builder *builder, KgExpr axis, uint32_t position) {
    KgKernel *kernel = builder->kernel;
    KgExpr subdim = kg_tensor_dimension(
        builder, KG_DIM_SUBDIM, (DigitModel){"axis", position, kg_tensor_size(kernel, axis)});
    kg_declaration(kernel, subdim)->dimension.stride =
        kg_declaration(kernel, axis)->dimension.stride;
    return subdim;
}

// The axes of the memory; the places of each end at its entry of `ends`.
typedef struct Reading {
    const KgNode *edge;
    KgIds axes, ends;
    Places places;
} Reading;

static void turn_load(const Turner *turner, KgNode *load, const Reading *reading) {
    KgKernel *kernel = turner->kernel;
    Builder builder = {kernel, load->location, kg_symbol(kernel, load->result)->name};
    const KgTransposedRead *read = read_for(turner->run->chip, load->type);
    const Place *column = reading->places.items;
    while (!is_column(kernel, load, column))
        column++;
    Turn turn = make_digits(&builder, load, read, column);
    bool split = reading->edge->kind == KG_EDGE_SPLIT;
    KgIds axes = {0};
    for (uint32_t i = 0, first = 0; i < reading->axes.count; first = reading->ends.items[i++]) {
        KgExpr axis = reading->axes.items[i];
        KG_PUSH(turner->run->arena, &axes, split ? like_axis(&builder, axis, i) : axis);
        respell(turner, &builder, load, KG_LAST(&axes),
                &(Places){reading->places.items + first, reading->ends.items[i] - first, 0}, &turn);
    }
    kg_tensor_remove_edge(kernel, reading->edge);
    if (split)
        kg_tensor_edge(&builder, KG_EDGE_SPLIT, load->access.memory, axes.items, axes.count);
    load->access.elements.count--;
    if (turn.row[0].load)
        KG_PUSH(kernel->arena, &load->access.elements, turn.row[0].load);
    KG_PUSH(kernel->arena, &load->access.elements, turn.column[2].load);
    load->access.turn.transposed = true;
    KgTransposition usual = kg_transposition(load);
    load->access.turn.rows = usual.rows == read->rows ? 0 : read->rows;
    load->access.turn.columns = usual.columns == read->columns ? 0 : read->columns;
}

static Reading find_reading(const Turner *turner, KgNode *load) {
    KgStep step = kg_step(&turner->routes, load->access.memory, false);
    bool split = step.edge->kind == KG_EDGE_SPLIT;
    Reading reading = {
        step.edge, split ? *step.inputs : (KgIds){&load->access.memory, 1, 1}, {0}, {0}};
    KG_FOR_EACH (const KgExpr, axis, &reading.axes) {
        kg_tensor_find_places(&turner->speller, load, *axis,
                              split ? kg_tensor_stride(turner->kernel, *axis) : 1, &reading.places);
        KG_PUSH(turner->run->arena, &reading.ends, reading.places.count);
    }
    return reading;
}

static bool is_candidate(const KgKernel *kernel, const KgNode *node) {
    return node->kind == KG_OP_LOAD_LDS_TILE && !node->access.turn.transposed && !node->packed &&
           !node->access.scope && kind_of(kernel, node->access.memory) == KG_DIM_LDS;
}

static void offer(Turner *turner, KgNode *load) {
    const KgPassRun *run = turner->run;
    KgExpr memory = load->access.memory;
    if (kg_map_get(&turner->speller.given, memory))
        return;
    Reading reading = find_reading(turner, load);
    if (!reads_down_columns(turner->kernel, load, &reading.places))
        return;
    const char *obstacle = kg_tensor_turning_obstacle(run, load, &reading.places);
    if (!obstacle && kg_map_get(&turner->loads, memory) > 1)
        obstacle = "another load takes the same edge";
    if (!obstacle && kg_map_get(&turner->crossed, memory))
        obstacle = "the path of another access crosses it";
    if (obstacle) {
        kg_remark_missed(run->watch, load->location, "the read of '%s' does not transpose: %s",
                         kg_symbol_name(turner->kernel, memory), obstacle);
        return;
    }
    turn_load(turner, load, &reading);
    kg_remark(run->watch, load->location, "the read of '%s' now transposes",
              kg_symbol_name(turner->kernel, memory));
    kg_count(run->watch, "reads that transpose", 1);
    turner->changed = true;
}

static void offer_region(Turner *turner, const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, node, region) {
        if (is_candidate(turner->kernel, *node))
            offer(turner, *node);
        const KgRegion *inner;
        for (unsigned index = 0; !masks_lanes(*node) && (inner = kg_node_region(*node, index));
             index++)
            offer_region(turner, inner);
    }
}

static void count_load(void *data, KgNode *node) {
    Turner *turner = data;
    if (kg_node_is(node, KG_ROUTED) && !kg_walks_backwards(node))
        kg_map_put(turner->run->arena, &turner->loads, node->access.memory,
                   kg_map_get(&turner->loads, node->access.memory) + 1);
}

static bool use_transposed_reads(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    if (!run->options[OPTION_ENABLED] || !kg_tensor_lds_bytes(kernel))
        return false;
    if (!run->chip || !run->chip->transposed_reads) {
        kg_remark_missed(run->watch, kernel->location,
                         "the pass needs a target with transposing reads");
        return false;
    }
    Turner turner = {.run = run,
                     .kernel = kernel,
                     .routes = kg_find_routes(kernel, run->arena),
                     .speller = kg_tensor_speller(run, &turner.routes)};
    turner.crossed = kg_tensor_crossed_memories(kernel, &turner.routes, run->arena);
    kg_visit_nodes(&kernel->control, count_load, &turner);
    offer_region(&turner, &kernel->control);
    if (turner.changed)
        kg_remove_dead_coordinates(run);
    return turner.changed;
}

const KgPass kg_use_transposed_reads_pass = {
    "use-transposed-reads", "read the columns of an LDS tile with the transposing read",
    use_transposed_reads, .needs_launch = true,
    .options = {[OPTION_ENABLED] = KG_TRANSPOSED_READS_OPTION}};
