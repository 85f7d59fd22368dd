// Choosing the tile of each space, and how the workgroup shares it.
#include "ir/evaluate.h"
#include "passes/tensor/lower/lowering.h"

enum {
    MATRIX_TILE = 128,
    ITEM_TILE = 64, // of a contraction by multiply-adds
    ITEMS_ACROSS = 16,
    WORKGROUP_SIZE = 256,
    ROW_ITEMS = 64,      // along the contiguous axis, if there are others
    LEAST_WAVES = 4,     // one for each SIMD of a compute unit
    WANTED_SUMS = 64,    // dwords a lane; leaves room for operands and a prefetch
    WAVE_SUMS = 64 * 64, // of one wave, where the operands need little room
    MAX_SUMS = 1024,     // bounds the code that spills them
    MAX_ELEMENTS = 256,  // of one tensor in one lane
    WIDE_STORE = 4,      // elements: the neighbours that every matrix layout has in one lane
};

// A contraction's two tiled axes: by operand at first, and then as rows and columns.
typedef struct Product {
    const Value *contraction;
    uint32_t axes[2], tiles[2], waves[2];
    uint32_t wanted_sums;
    uint32_t sums; // contractions in the space, which all keep their results at once
} Product;

static uint32_t wanted_sums(const KgChip *chip, Supply supply) {
    return (uint32_t)kg_min(supply == SUPPLY_READY ? WAVE_SUMS / chip->matrix_wave : WANTED_SUMS,
                            chip->lane_registers / (supply == SUPPLY_NARROW ? 4 : 2));
}

static void swap(uint32_t pair[2]) {
    uint32_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

static void turn_to(Product *product, unsigned role, uint32_t axis) {
    if (product->axes[!role] != axis)
        return;
    swap(product->axes);
    swap(product->tiles);
    swap(product->waves);
}

// A 2D block load can turn the operand that brings the columns, but not the other.
static void orient_for_blocks(Lowering *lowering, Product *product) {
    const Value *contraction = product->contraction;
    uint32_t deep = kg_tensor_pick_depth_axis(lowering, contraction);
    unsigned rows_side = kg_tensor_axis_at(contraction, 1, product->axes[ROWS]) < MAX_RANK;
    bool contiguous[2];
    for (unsigned side = 0; side < 2; side++)
        contiguous[side] = kg_tensor_is_contiguous(lowering, contraction->sides[side],
                                                   kg_tensor_axis_at(contraction, side, deep));
    if (!contiguous[rows_side] && contiguous[!rows_side])
        turn_to(product, ROWS, product->axes[COLUMNS]);
}

// Neighbouring lanes hold neighbouring columns. With a matrix instruction, a lane holds
// neighbouring rows, and those are better for the output's contiguous axis if it is stored wide.
static void orient(Lowering *lowering, const Space *space, Product *product, bool matrix) {
    const Value *store = space->stores.items[0];
    uint32_t axes[] = {product->axes[COLUMNS], product->axes[ROWS]};
    for (unsigned i = 0; i < 2; i++)
        if (kg_tensor_is_contiguous(lowering, store, axes[i]))
            turn_to(product, COLUMNS, axes[i]);
    for (unsigned i = 0; i < 2 && matrix; i++)
        if (kg_tensor_moves_wide(lowering, store, axes[i], WIDE_STORE))
            turn_to(product, ROWS, axes[i]);
    if (matrix && kg_chip_has(lowering->run->chip, KG_FEATURE_BLOCK_2D))
        orient_for_blocks(lowering, product);
    turn_to(product, matrix ? ROWS : COLUMNS, space->group.axis);
}

static bool covers(const Product *product, const KgMatrixInstruction *row, uint32_t depth) {
    return product->tiles[ROWS] % (row->m * kg_max(product->waves[ROWS], 1)) == 0 &&
           product->tiles[COLUMNS] % (row->n * kg_max(product->waves[COLUMNS], 1)) == 0 &&
           depth % row->k == 0;
}

// The one that pre-shuffled scales are laid out for, if it fits the tile.
static const KgMatrixInstruction *find_shuffled(const Lowering *lowering, const Product *product,
                                                uint32_t depth) {
    for (unsigned side = 0; side < 2; side++) {
        uint32_t groups = shuffle_of(product->contraction, side).groups;
        const KgMatrixInstruction *row = groups
                                             ? kg_tensor_instruction(lowering, product->contraction,
                                                                     SHUFFLED_WAVE / groups, depth)
                                             : NULL;
        if (takes_scales(row) && covers(product, row, depth))
            return row;
    }
    return NULL;
}

// Else the largest that fits the tile, unless the option names one.
static const KgMatrixInstruction *choose_instruction(Lowering *lowering, const Product *product) {
    const Value *contraction = product->contraction;
    uint32_t wanted = lowering->run->options[OPTION_INSTRUCTION];
    uint32_t depth = kg_tensor_declared_size(lowering, contraction,
                                             kg_tensor_pick_depth_axis(lowering, contraction));
    depth = depth ? kg_tensor_deepen(lowering, contraction, depth)
                  : lowering->run->options[OPTION_TILE_K];
    const KgMatrixInstruction *tried = wanted ? NULL : find_shuffled(lowering, product, depth);
    if (tried)
        return tried;
    for (uint32_t rows = wanted ? wanted : MATRIX_TILE; rows; rows = wanted ? 0 : rows / 2) {
        const KgMatrixInstruction *row = kg_tensor_instruction(lowering, contraction, rows, depth);
        if (row && covers(product, row, depth))
            return row;
        tried = row ? row : tried;
    }
    if (!tried)
        kg_tensor_refuse(
            lowering, contraction->node, "%s has no matrix instruction of %u rows for %s",
            lowering->run->chip->name, wanted, kg_type_name(contraction->sides[0]->node->type));
    else if (depth % tried->k)
        kg_tensor_refuse(lowering, contraction->node,
                         "the tile is %u deep, which is no multiple of the %u of %s", depth,
                         tried->k, tried->mnemonic);
    else
        kg_tensor_refuse(lowering, contraction->node,
                         "a tile of %u x %u does not divide among %u x %u waves in the %u x %u "
                         "blocks of %s",
                         product->tiles[ROWS], product->tiles[COLUMNS],
                         (unsigned)kg_max(product->waves[ROWS], 1),
                         (unsigned)kg_max(product->waves[COLUMNS], 1), tried->m, tried->n,
                         tried->mnemonic);
    return NULL;
}

// First the sums should fit, then every SIMD should have a wave, and then the waves together
// should read as little as they can.
static uint64_t cost_of_waves(const KgChip *chip, const Product *product, uint32_t down,
                              uint32_t across) {
    uint64_t rows = product->tiles[ROWS] / down, columns = product->tiles[COLUMNS] / across;
    uint64_t waves = (uint64_t)down * across,
             sums = rows * columns * product->sums / chip->matrix_wave;
    bool shares_rows = kg_chip_has(chip, KG_FEATURE_DPASW) && across % 2 == 0;
    return (uint64_t)(waves > chip->max_waves) << 60 | kg_max(sums, product->wanted_sums) << 32 |
           (LEAST_WAVES - kg_min(waves, LEAST_WAVES)) << 28 |
           waves * (rows / (shares_rows ? 2 : 1) + columns);
}

static void choose_waves(const KgChip *chip, Product *product, const KgMatrixInstruction *row) {
    uint32_t blocks[2] = {product->tiles[ROWS] / row->m, product->tiles[COLUMNS] / row->n};
    uint32_t wanted[2] = {product->waves[ROWS], product->waves[COLUMNS]};
    uint64_t best = UINT64_MAX;
    for (uint32_t down = 1; down <= blocks[ROWS]; down++) {
        if (blocks[ROWS] % down || (wanted[ROWS] && down != wanted[ROWS]))
            continue;
        for (uint32_t across = 1; across <= blocks[COLUMNS]; across++) {
            if (blocks[COLUMNS] % across || (wanted[COLUMNS] && across != wanted[COLUMNS]) ||
                cost_of_waves(chip, product, down, across) >= best)
                continue;
            best = cost_of_waves(chip, product, down, across);
            product->waves[ROWS] = down;
            product->waves[COLUMNS] = across;
        }
    }
}

static bool check_sums(Lowering *lowering, const Product *product, uint32_t items) {
    const KgChip *chip = lowering->run->chip;
    KgType type = kg_tensor_sum_type(product->contraction);
    uint64_t sums = (uint64_t)product->tiles[ROWS] * product->tiles[COLUMNS] / kg_max(items, 1) *
                    product->sums * kg_type_bytes(type) / 4;
    if (sums >= chip->lane_registers)
        kg_remark_missed(lowering->run->watch, product->contraction->node->location,
                         "the sums alone take %u registers, and %s has %u: some will be spilled",
                         (unsigned)sums, chip->name, chip->lane_registers);
    return sums <= MAX_SUMS ||
           kg_tensor_refuse(lowering, product->contraction->node,
                            "a tile of %u x %u among %u work-items needs %u registers for its sums "
                            "alone, and the limit is %d",
                            product->tiles[ROWS], product->tiles[COLUMNS], items, (unsigned)sums,
                            MAX_SUMS);
}

// The first space sets the size of the workgroup, and the others must suit it.
static bool take_workgroup(Lowering *lowering, uint32_t size) {
    if (!lowering->workgroup_size)
        lowering->workgroup_size = size;
    return lowering->workgroup_size == size;
}

static bool plan_matrix(Lowering *lowering, Space *space, Product *product) {
    const KgChip *chip = lowering->run->chip;
    const KgMatrixInstruction *row = choose_instruction(lowering, product);
    if (!row)
        return false;
    choose_waves(chip, product, row);
    uint32_t waves = product->waves[ROWS] * product->waves[COLUMNS];
    if (waves > chip->max_waves)
        return kg_tensor_refuse(lowering, product->contraction->node,
                                "a workgroup on %s has at most %u waves, not %u x %u", chip->name,
                                chip->max_waves, product->waves[ROWS], product->waves[COLUMNS]);
    if (!check_sums(lowering, product, waves * chip->matrix_wave) ||
        !take_workgroup(lowering, waves * chip->matrix_wave))
        return false;
    lowering->wave = chip->matrix_wave;
    kg_remark(lowering->run->watch, product->contraction->node->location,
              "%u x %u waves compute a tile of %u x %u with %s", product->waves[ROWS],
              product->waves[COLUMNS], product->tiles[ROWS], product->tiles[COLUMNS],
              row->mnemonic);
    Matrix model = {.instruction = row, .axes = {product->axes[ROWS], product->axes[COLUMNS]}};
    kg_tensor_lay_out_matrix(lowering, space, model, product->tiles, product->waves);
    return true;
}

static Share share_of(uint32_t axis, uint32_t tile, uint32_t most_items, uint32_t longest_run) {
    uint32_t items = largest_divisor(tile, most_items),
             run = largest_divisor(tile / items, longest_run);
    return (Share){axis, tile / items / run, items, run};
}

static bool check_group(Lowering *lowering, const Space *space, const KgNode *at, uint32_t tile) {
    return tile % space->group.size == 0 ||
           kg_tensor_refuse(lowering, at,
                            "a store covers whole bytes, so the tile's size along the contiguous "
                            "axis must be a multiple of %u, not %u",
                            space->group.size, tile);
}

static bool plan_multiply_adds(Lowering *lowering, Space *space, const Product *product) {
    uint32_t group = space->group.size;
    if (!check_group(lowering, space, product->contraction->node, product->tiles[COLUMNS]))
        return false;
    Share shares[] = {
        share_of(product->axes[COLUMNS], product->tiles[COLUMNS] / group, ITEMS_ACROSS,
                 WIDE_STORE / group),
        share_of(product->axes[ROWS], product->tiles[ROWS], ITEMS_ACROSS, WIDE_STORE)};
    shares[0].run *= group;
    uint32_t items = shares[0].items * shares[1].items;
    if (!check_sums(lowering, product, items) || !take_workgroup(lowering, items))
        return false;
    kg_remark_missed(lowering->run->watch, product->contraction->node->location,
                     "%s has no matrix instruction for these types, so multiply-adds do the work",
                     lowering->run->chip->name);
    kg_tensor_lay_out_items(lowering, space, shares, 2);
    return true;
}

// For a space with a contraction to which both operands bring an axis of their own.
static bool plan_product(Lowering *lowering, Space *space, const Value *contraction,
                         uint32_t sums) {
    uint32_t summed = contraction->node->contraction.a_dims.count;
    uint32_t ends[] = {contraction->node->contraction.a_batch.count,
                       contraction->sides[0]->extents.count - summed, contraction->extents.count};
    if (!summed || ends[0] == ends[1] || ends[1] == ends[2] || contraction->nesting > 1 ||
        space->group.axis < ends[0])
        return false;
    bool matrix = lowering->run->options[OPTION_INSTRUCTION] ||
                  kg_tensor_instruction(lowering, contraction, 0, 0);
    Product product = {.contraction = contraction, .sums = sums};
    product.wanted_sums = wanted_sums(lowering->run->chip, kg_tensor_supply(lowering, contraction));
    for (unsigned side = 0; side < 2; side++) {
        uint32_t bytes = space->group.axis;
        product.axes[side] =
            bytes >= ends[side] && bytes < ends[side + 1]
                ? bytes
                : kg_tensor_pick_axis(lowering, contraction, ends[side], ends[side + 1]);
        uint32_t tile =
            kg_tensor_tile_size(lowering, contraction, product.axes[side], OPTION_TILE_M + side);
        product.tiles[side] = tile ? tile : matrix && sums <= 2 ? MATRIX_TILE : ITEM_TILE;
        product.waves[side] = lowering->run->options[OPTION_WAVES_M + side];
    }
    if (lowering->failed)
        return false;
    orient(lowering, space, &product, matrix);
    return matrix ? plan_matrix(lowering, space, &product)
                  : plan_multiply_adds(lowering, space, &product);
}

// The neighbours that each work-item moves at once: a wide access of the widest type, but whole
// dwords of the narrowest.
static uint32_t run_length(const Lowering *lowering, const Space *space, uint32_t axis) {
    uint32_t length = UINT32_MAX, packing = 1;
    KG_FOR_EACH (Value *const, value, &space->values) {
        if (is_contraction(*value))
            return space->group.size;
        if (!(*value)->axes.count)
            continue;
        length = (uint32_t)kg_min(length, elements_in(WIDE_BYTES, (*value)->node->type));
        packing = (uint32_t)kg_max(packing, kg_type_packing((*value)->node->type));
    }
    length = (uint32_t)kg_max(length, packing);
    while (length > space->group.size &&
           !kg_tensor_moves_wide(lowering, space->stores.items[0], axis, length))
        length /= 2;
    return length;
}

// The axes in the order in which they get work-items: the output's contiguous one, then from the
// last to the first.
static void order_axes(const Lowering *lowering, const Space *space, uint32_t order[MAX_RANK]) {
    const Value *store = space->stores.items[0];
    uint32_t rank = store->extents.count, inner = rank - 1, count = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        inner = kg_tensor_is_contiguous(lowering, store, axis) ? axis : inner;
    order[0] = inner = space->group.size > 1 ? space->group.axis : inner;
    for (uint32_t axis = rank; axis--;)
        if (axis != inner)
            order[count++] = axis;
}

static bool plan_declared(Lowering *lowering, Space *space, const uint32_t *order, uint32_t run) {
    const KgNode *tiling = space->stores.items[0]->tiling;
    uint32_t rank = space->layout.rank, items = 1, group = space->group.size;
    uint64_t elements = 1;
    if (!size_in(tiling, rank - 1) ||
        !check_group(lowering, space, tiling, size_in(tiling, order[0])))
        return false;
    Share shares[MAX_RANK];
    for (uint32_t i = 0; i < rank; i++) {
        uint32_t tile = size_in(tiling, order[i]);
        uint32_t length = i ? 1 : group * largest_divisor(tile / group, run / group);
        shares[i] = share_of(order[i], tile / length, WORKGROUP_SIZE / items, 1);
        shares[i].run = length;
        items *= shares[i].items;
        elements = kg_min(elements * (tile / shares[i].items), UINT32_MAX);
    }
    if (elements > MAX_ELEMENTS)
        return kg_tensor_refuse(
            lowering, tiling, "each of %u work-items would hold more than %d elements of this tile",
            items, MAX_ELEMENTS);
    if (!take_workgroup(lowering, items))
        return false;
    kg_tensor_lay_out_items(lowering, space, shares, rank);
    return true;
}

static void plan_elements(Lowering *lowering, Space *space, bool contracts) {
    const Value *store = space->stores.items[0];
    uint32_t order[MAX_RANK] = {0}, rank = space->layout.rank;
    order_axes(lowering, space, order);
    uint32_t run = run_length(lowering, space, order[0]);
    if (!contracts && plan_declared(lowering, space, order, run))
        return;
    take_workgroup(lowering, WORKGROUP_SIZE);
    uint32_t size = lowering->workgroup_size, along = rank > 1 ? ROW_ITEMS : size;
    uint64_t extent;
    if (rank > 1 && kg_known_size(lowering->kernel, store->extents.items[order[0]], &extent))
        while (along > 1 && (uint64_t)along / 2 * run >= extent)
            along /= 2;
    along = largest_divisor(size, along);
    Share shares[] = {{order[0], 1, along, run}, {order[1], 1, size / along, 1}};
    kg_tensor_lay_out_items(lowering, space, shares, (uint32_t)kg_min(rank, 2));
}

void kg_tensor_plan(Lowering *lowering, Space *space) {
    uint32_t sums = 0;
    KG_FOR_EACH (Value *const, value, &space->values)
        sums += is_contraction(*value);
    KG_FOR_EACH (Value *const, value, &space->values)
        if (is_contraction(*value) &&
            (plan_product(lowering, space, *value, sums) || lowering->failed))
            return;
    plan_elements(lowering, space, sums > 0);
}
