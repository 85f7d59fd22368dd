#include "draw/holdings.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PAGE_WIDTH = 104, MAX_SPARSENESS = 4 };

// The first row and the first column are headings; an empty cell is NULL.
typedef struct Table {
    uint32_t rows, columns;
    const char **cells;
} Table;

static Table create_table(KgArena *arena, uint32_t rows, uint32_t columns) {
    return (Table){rows + 1, columns + 1,
                   KG_NEW_ARRAY(arena, const char *, (size_t)(rows + 1) * (columns + 1))};
}

static const char **cell(const Table *table, uint32_t row, uint32_t column) {
    return &table->cells[(size_t)row * table->columns + column];
}

static int widest(const Table *table, uint32_t first, uint32_t end) {
    size_t width = 1;
    for (uint32_t row = 0; row < table->rows; row++)
        for (uint32_t column = first; column < end; column++)
            if (*cell(table, row, column))
                width = kg_max(width, strlen(*cell(table, row, column)));
    return (int)width;
}

// A wide table is cut into bands of 2^n columns, which is where layouts repeat.
static void print_table(KgText *out, const Table *table) {
    int margin = widest(table, 0, 1), width = widest(table, 1, table->columns);
    uint32_t band = 1;
    while (margin + 2 + 2 * (int)band * (width + 1) <= PAGE_WIDTH)
        band *= 2;
    for (uint32_t first = 1; first < table->columns; first += band)
        for (uint32_t row = 0; row < table->rows; row++) {
            kg_text_format(out, "%s%*s |", row ? "" : "\n", margin, *cell(table, row, 0));
            for (uint32_t column = first; column < kg_min(first + band, table->columns); column++)
                kg_text_format(out, " %*s", width,
                               *cell(table, row, column) ? *cell(table, row, column) : ".");
            kg_text_character(out, '\n');
        }
}

typedef struct Axis {
    const KgNode *node;
    uint64_t size, stride;
} Axis;

// One tensor's share of what the register loaded, or of what it stored.
typedef struct Picture {
    const KgLaunch *launch;
    KgExpr user;
    const KgTensorElement *held;
    uint32_t width, count; // lanes, and elements of the register
    KG_VECTOR(Axis) axes;
    uint64_t **positions; // for each of `held`: its place on each axis, or NULL if it has none
} Picture;

static void find_axes(Picture *picture, bool store) {
    const KgLaunch *launch = picture->launch;
    const KgIds *found = &(KgIds){0};
    KG_FOR_EACH (KgNode *const, item, &launch->kernel->coordinates) {
        const KgNode *edge = *item;
        bool joins = edge->kind == KG_EDGE_JOIN;
        if ((joins || edge->kind == KG_EDGE_SPLIT) && (!found->count || joins == store) &&
            (joins ? edge->edge.destinations : edge->edge.sources).items[0] == picture->user)
            found = joins ? &edge->edge.sources : &edge->edge.destinations;
    }
    KG_FOR_EACH (const KgExpr, dimension, found) {
        const KgNode *node = kg_declaration(launch->kernel, *dimension);
        KG_PUSH(launch->arena, &picture->axes,
                (Axis){node, kg_launch_size(launch, *dimension),
                       kg_launch_value(launch, node->dimension.stride)});
    }
}

// Takes the longest strides first. NULL for an index that the axes do not reach that way.
static uint64_t *find_position(const Picture *picture, uint64_t index) {
    const Axis *axes = picture->axes.items;
    uint64_t *position = KG_NEW_ARRAY(picture->launch->arena, uint64_t, picture->axes.count);
    while (index) {
        const Axis *best = NULL;
        KG_FOR_EACH (const Axis, axis, &picture->axes)
            if (!position[axis - axes] && axis->size > 1 && axis->stride && axis->stride <= index &&
                (!best || axis->stride > best->stride))
                best = axis;
        if (!best)
            return NULL;
        position[best - axes] = kg_min(index / best->stride, best->size - 1);
        index -= position[best - axes] * best->stride;
    }
    return position;
}

static const char *describe(const Picture *picture, uint32_t at) {
    KgText text = {.arena = picture->launch->arena};
    if (picture->held[at].user != picture->user)
        return NULL;
    if (picture->held[at].index == KG_OUT_OF_BOUNDS)
        return "-";
    if (!picture->positions[at])
        return kg_format(text.arena, "%s%" PRIu64, picture->axes.count ? "+" : "",
                         picture->held[at].index);
    for (uint32_t axis = 0; axis < picture->axes.count; axis++)
        kg_text_format(&text, "%s%" PRIu64, axis ? "," : "", picture->positions[at][axis]);
    return kg_text_string(&text);
}

static void draw_lanes(KgText *out, const Picture *picture) {
    KgArena *arena = picture->launch->arena;
    Table table = create_table(arena, picture->width, picture->count);
    *cell(&table, 0, 0) = "lane";
    for (uint32_t element = 0; element < picture->count; element++)
        *cell(&table, 0, element + 1) = kg_format(arena, "[%u]", element);
    for (uint32_t lane = 0; lane < picture->width; lane++) {
        *cell(&table, lane + 1, 0) = kg_format(arena, "%u", lane);
        for (uint32_t element = 0; element < picture->count; element++)
            *cell(&table, lane + 1, element + 1) =
                describe(picture, element * picture->width + lane);
    }
    print_table(out, &table);
}

// The places on one axis that are held, in order, and the number of each from 1.
typedef struct Ticks {
    KG_VECTOR(uint64_t) places;
    KgMap numbers;
} Ticks;

static int compare_places(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static Ticks find_ticks(const Picture *picture, uint32_t axis) {
    KgArena *arena = picture->launch->arena;
    Ticks ticks = {0};
    for (uint32_t at = 0; at < picture->count * picture->width; at++)
        if (picture->positions[at] && !kg_map_get(&ticks.numbers, picture->positions[at][axis])) {
            kg_map_put(arena, &ticks.numbers, picture->positions[at][axis], 1);
            KG_PUSH(arena, &ticks.places, picture->positions[at][axis]);
        }
    if (ticks.places.count)
        qsort(ticks.places.items, ticks.places.count, sizeof(uint64_t), compare_places);
    for (uint32_t i = 0; i < ticks.places.count; i++)
        kg_map_put(arena, &ticks.numbers, ticks.places.items[i], i + 1);
    return ticks;
}

static const char *axis_name(const Picture *picture, uint32_t axis) {
    return kg_symbol_name(picture->launch->kernel, picture->axes.items[axis].node->result);
}

static void draw_matrix(KgText *out, const Picture *picture) {
    KgArena *arena = picture->launch->arena;
    Ticks rows = find_ticks(picture, 0), columns = find_ticks(picture, 1);
    uint64_t area = (uint64_t)rows.places.count * columns.places.count;
    if (!area || area > (uint64_t)MAX_SPARSENESS * picture->count * picture->width)
        return;
    Table table = create_table(arena, rows.places.count, columns.places.count);
    *cell(&table, 0, 0) = "";
    for (uint32_t i = 0; i < rows.places.count; i++)
        *cell(&table, i + 1, 0) = kg_format(arena, "%" PRIu64, rows.places.items[i]);
    for (uint32_t i = 0; i < columns.places.count; i++)
        *cell(&table, 0, i + 1) = kg_format(arena, "%" PRIu64, columns.places.items[i]);
    for (uint32_t at = 0; at < picture->count * picture->width; at++) {
        const uint64_t *position = picture->positions[at];
        if (!position)
            continue;
        const char **text = cell(&table, kg_map_get(&rows.numbers, position[0]),
                                 kg_map_get(&columns.numbers, position[1]));
        if (!*text)
            *text = kg_format(arena, "%u.%u", at % picture->width, at / picture->width);
        else if (!strchr(*text, '*'))
            *text = kg_format(arena, "%s*", *text);
    }
    kg_text_format(out, "\nThe same as lane.element, with %s down and %s across:\n",
                   axis_name(picture, 0), axis_name(picture, 1));
    print_table(out, &table);
}

static void draw_picture(KgText *out, Picture *picture, const KgHoldings *holdings) {
    const KgKernel *kernel = picture->launch->kernel;
    bool store = picture->held == holdings->stored;
    uint32_t total = picture->count * picture->width;
    find_axes(picture, store);
    picture->positions = KG_NEW_ARRAY(picture->launch->arena, uint64_t *, total);
    for (uint32_t at = 0; picture->axes.count && at < total; at++)
        if (picture->held[at].user == picture->user && picture->held[at].index != KG_OUT_OF_BOUNDS)
            picture->positions[at] = find_position(picture, picture->held[at].index);
    kg_text_format(out, "%s in wave %u of the first workgroup %s %s",
                   kg_symbol_name(kernel, holdings->name), holdings->wave,
                   store ? "goes to" : "comes from", kg_symbol_name(kernel, picture->user));
    for (uint32_t axis = 0; axis < picture->axes.count; axis++)
        kg_text_format(out, "%s%s", axis ? ", " : "[", axis_name(picture, axis));
    kg_text_put(out, picture->axes.count ? "]:\n" : ":\n");
    draw_lanes(out, picture);
    if (picture->axes.count == 2)
        draw_matrix(out, picture);
}

bool kg_draw_holdings(KgText *out, const KgLaunch *launch, const KgHoldings *holdings) {
    uint32_t count = kg_symbol(launch->kernel, holdings->name)->count;
    KgMap drawn = {0};
    for (uint32_t store = 0; holdings->width && store < 2; store++) {
        const KgTensorElement *held = store ? holdings->stored : holdings->loaded;
        for (uint32_t at = 0; at < count * holdings->width; at++) {
            uint64_t key = kg_map_pair(store, held[at].user);
            if (!held[at].user || kg_map_get(&drawn, key))
                continue;
            kg_text_put(out, drawn.count ? "\n" : "");
            kg_map_put(launch->arena, &drawn, key, 1);
            Picture picture = {launch, held[at].user, held, holdings->width, .count = count};
            draw_picture(out, &picture, holdings);
        }
    }
    return drawn.count;
}
