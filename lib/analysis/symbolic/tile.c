// An access as a rectangle. Its index must rise evenly with the row and by one with the column, and
// each test that can fail must rise by one with just one of the two, so that it cuts off an edge.
#include "analysis/symbolic/path.h"
#include "ir/evaluate.h"

enum { ROW, COLUMN, NEITHER, RISING, UNEVEN };

typedef struct Tiler {
    KgSymbolic *symbolic;
    Path *path;
    KgExpr axes[2]; // 0 for one of size 1
    uint32_t sizes[2];
} Tiler;

static bool find_axes(Tiler *tiler, const KgNode *node) {
    KgKernel *kernel = tiler->symbolic->kernel;
    KG_FOR_EACH (const KgExpr, dimension, &node->access.elements) {
        uint64_t size = 1;
        kg_known_size(kernel, kg_dimension_size(kernel, *dimension, tiler->symbolic->wave), &size);
        if (size == 1)
            continue;
        if (tiler->axes[ROW])
            return false;
        tiler->axes[ROW] = tiler->axes[COLUMN];
        tiler->sizes[ROW] = tiler->sizes[COLUMN];
        tiler->axes[COLUMN] = *dimension;
        tiler->sizes[COLUMN] = (uint32_t)size;
    }
    return !kg_elements_are_given(tiler->symbolic, node);
}

// Finds what a step along each axis adds to the sum. Returns false unless that is the same all over
// the tile, and not negative.
static bool find_steps(const Tiler *tiler, const Sum *sum, Sum steps[2]) {
    Sum rest = {.overflowed = sum->overflowed};
    steps[ROW] = steps[COLUMN] = sum_constant(0);
    for (const Product *term = sum->terms; term < sum->terms + sum->count; term++) {
        Product step = *term;
        unsigned axis = ROW;
        while (axis < NEITHER &&
               (!tiler->axes[axis] ||
                !kg_product_without(*term, &(Product){1, {tiler->axes[axis]}}, &step)))
            axis++;
        kg_sum_add_term(axis < NEITHER ? &steps[axis] : &rest, axis < NEITHER ? step : *term);
    }
    const Sum *parts[] = {&steps[ROW], &steps[COLUMN], &rest};
    for (unsigned axis = ROW; axis < NEITHER; axis++) {
        for (unsigned i = 0; tiler->axes[axis] && i < KG_COUNT_OF(parts); i++)
            if (kg_sum_slope(tiler->symbolic, parts[i], tiler->axes[axis]))
                return false;
        if (!kg_sum_only_adds(tiler->symbolic, &steps[axis]))
            return false;
    }
    return true;
}

static bool is_step(const Sum *step, int64_t value) {
    return sum_is_constant(step) && step->constant == value;
}

static unsigned direction_of(const Tiler *tiler, const Test *test) {
    Sum steps[2];
    if (!find_steps(tiler, &test->index.sum, steps))
        return UNEVEN;
    if (is_step(&steps[ROW], 0) && is_step(&steps[COLUMN], 0))
        return NEITHER;
    if (!test->size) // it would cut off the first rows or columns
        return UNEVEN;
    for (unsigned axis = ROW; axis < NEITHER; axis++)
        if (is_step(&steps[axis], 1) && is_step(&steps[!axis], 0))
            return axis;
    return RISING;
}

// Where the corner passes the test, `within` or as many steps as do, if they are fewer.
static KgExpr cut_off(KgSymbolic *symbolic, const Test *corner, KgExpr within) {
    KgKernel *kernel = symbolic->kernel;
    Sum room = kg_test_margin(symbolic, corner), size = kg_extent(symbolic, corner->size);
    kg_sum_add_constant(&room, 1);
    if (room.overflowed)
        return 0;
    KgType type = kg_sum_facts(symbolic, &size).high > UINT32_MAX ? KG_U64 : KG_U32;
    return kg_convert(kernel, KG_U32,
                      kg_binary(kernel, KG_MIN, kg_sum_expr(symbolic, &room, type),
                                kg_convert(kernel, type, within)));
}

// The path has just been solved for all elements.
static bool find_edges(const Tiler *tiler, KgExpr within[2]) {
    KgSymbolic *symbolic = tiler->symbolic;
    const Tests *tests = &tiler->path->tests;
    uint8_t *directions = KG_NEW_ARRAY(symbolic->arena, uint8_t, tests->count);
    for (uint32_t i = 0; i < tests->count; i++)
        directions[i] = (uint8_t)direction_of(tiler, &tests->items[i]);
    kg_path_solve(tiler->path, tiler->sizes[ROW] * tiler->sizes[COLUMN] - 1);
    for (uint32_t i = 0; i < tests->count; i++)
        if (directions[i] != UNEVEN && kg_test_always_passes(symbolic, &tests->items[i]))
            directions[i] = NEITHER;
    kg_path_solve(tiler->path, 0);
    for (uint32_t i = 0; i < tests->count; i++) {
        unsigned axis = directions[i];
        if (axis < NEITHER)
            within[axis] = cut_off(symbolic, &tests->items[i], within[axis]);
        if (axis > NEITHER || !within[ROW] || !within[COLUMN])
            return false;
    }
    return true;
}

// Only the first element of a pack is tested, and the rest come with it.
static KgExpr in_whole_packs(KgSymbolic *symbolic, KgExpr columns, uint32_t pack) {
    KgKernel *kernel = symbolic->kernel;
    if (kg_facts_multiple(kg_range_of(symbolic, columns)) % pack == 0)
        return columns;
    return kg_binary(kernel, KG_AND,
                     kg_binary(kernel, KG_ADD, columns, kg_constant(kernel, KG_U32, pack - 1)),
                     kg_constant(kernel, KG_U32, ~(pack - 1)));
}

const char *kg_analyse_tile(KgSymbolic *symbolic, const KgNode *node, KgTileAccess *tile) {
    KgKernel *kernel = symbolic->kernel;
    Tiler tiler = {symbolic, kg_shared_path(symbolic), .sizes = {1, 1}};
    if (!find_axes(&tiler, node))
        return "its elements are not one or two dimensions of its own";
    uint32_t pack = node->packed ? kg_type_packing(node->type) : 1;
    if (tiler.sizes[COLUMN] % pack)
        return "its rows are not whole packs";
    kg_path_start(tiler.path, node);
    Index index = kg_path_solve_all(tiler.path);
    Sum steps[2];
    if (!find_steps(&tiler, &index.sum, steps) ||
        (tiler.axes[COLUMN] && !is_step(&steps[COLUMN], 1)))
        return "its elements are not evenly spaced rows of neighbours";
    if (kg_sum_facts(symbolic, &steps[ROW]).high > UINT32_MAX)
        return "its rows may lie 2^32 elements apart";
    KgExpr within[] = {kg_constant(kernel, KG_U32, tiler.sizes[ROW]),
                       kg_constant(kernel, KG_U32, tiler.sizes[COLUMN])};
    if (kg_declaration(kernel, node->access.memory)->kind == KG_DIM_USER &&
        !find_edges(&tiler, within))
        return "its bounds may cut off more than its last rows and columns";
    *tile =
        (KgTileAccess){.rows = tiler.sizes[ROW],
                       .columns = tiler.sizes[COLUMN],
                       .pitch = tiler.axes[ROW] ? kg_sum_expr(symbolic, &steps[ROW], KG_U32)
                                                : kg_constant(kernel, KG_U32, tiler.sizes[COLUMN]),
                       .rows_within = within[ROW],
                       .columns_within = in_whole_packs(symbolic, within[COLUMN], pack)};
    tile->corner = kg_analyse_first(symbolic, node, 1);
    return NULL;
}
