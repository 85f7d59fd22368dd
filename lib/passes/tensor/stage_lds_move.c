// How a workgroup moves a tile into LDS. Each work-item takes blocks that are wide in global
// memory. If LDS has the other axis contiguous, the blocks are wide both ways, and turned in
// registers.
#include "passes/tensor/copies.h"
#include "passes/tensor/stage_lds.h"
#include "passes/tensor/survey.h"

// By axis of the tile.
typedef struct Mover {
    Builder builder;
    KgKernel *kernel;
    const Tile *tile;
    Digit rounds[2], items[2], runs[2];
    KgExpr takes_part; // if some work-items do not
} Mover;

static uint32_t power_within(uint32_t size, uint32_t most) {
    uint32_t power = 1;
    while (power * 2 <= most && size % (power * 2) == 0)
        power *= 2;
    return power;
}

static void choose_runs(const KgPassRun *run, const Tile *tile, uint32_t runs[2]) {
    uint32_t widest = widest_run(run->chip, tile->load->type);
    uint32_t each = tile->axes[0].size * tile->axes[1].size / kg_workgroup_size(run->kernel);
    runs[0] = 1;
    // About square, and no narrower in global memory than in LDS.
    while (tile->transposed && runs[0] * runs[0] < each && runs[0] < widest)
        runs[0] *= 2;
    runs[0] = power_within(tile->axes[0].size, runs[0]);
    // A store covers whole bytes.
    runs[1] = (uint32_t)kg_max(kg_min(widest, each / runs[0]), kg_byte_group(tile->load->type));
    runs[1] = power_within(tile->axes[1].size, runs[1]);
}

// As many work-items as divide the blocks evenly, and of those as many as can be along a row.
static void choose_items(const uint32_t blocks[2], uint32_t size, uint32_t items[2]) {
    items[0] = items[1] = 1;
    for (uint32_t along = (uint32_t)kg_min(blocks[1], size); along; along--) {
        uint32_t down = blocks[1] % along ? 0 : largest_divisor(blocks[0], size / along);
        if (down * along > items[0] * items[1]) {
            items[0] = down;
            items[1] = along;
        }
    }
}

static void share_tile(const KgPassRun *run, Mover *mover) {
    static const char *const names[][2] = {
        {"rows", "columns"}, {"row", "column"}, {"down", "along"}};
    const Builder *builder = &mover->builder;
    const TileAxis *axes = mover->tile->axes;
    uint32_t runs[2], items[2], size = kg_workgroup_size(run->kernel);
    choose_runs(run, mover->tile, runs);
    uint32_t blocks[] = {axes[0].size / runs[0], axes[1].size / runs[1]};
    choose_items(blocks, size, items);
    for (unsigned axis = 0; axis < 2; axis++) {
        mover->rounds[axis] =
            kg_tensor_digit(builder, KG_DIM_ELEMENT_NUMBER,
                            (DigitModel){names[0][axis], axis, blocks[axis] / items[axis]});
        mover->runs[axis] = kg_tensor_digit(builder, KG_DIM_ELEMENT_NUMBER,
                                            (DigitModel){names[2][axis], axis, runs[axis]});
    }
    // The others load what these do, and store nothing.
    uint32_t active = items[0] * items[1];
    KgExpr item = kg_tensor_hardware(builder, KG_DIM_WORKITEM, 0);
    Digit digits[3];
    kg_tensor_spread(builder, item, KG_DIM_THREAD_TILE_NUMBER,
                     (DigitModel[]){{"spare", 0, (size + active - 1) / active},
                                    {names[1][0], 0, items[0]},
                                    {names[1][1], 1, items[1]}},
                     digits, 3);
    memcpy(mover->items, digits + 1, sizeof mover->items);
    mover->takes_part = active < size ? with(run->kernel, KG_LESS, item, active) : 0;
}

// The same tensor, with edges that lead to each work-item's own part of the tile.
static KgExpr make_user(const Mover *mover) {
    const Tile *tile = mover->tile;
    KgIds parts[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        Digit digits[] = {{.load = tile->axes[axis].number},
                          mover->rounds[axis],
                          mover->items[axis],
                          mover->runs[axis]};
        parts[axis] = kg_tensor_elements(mover->kernel, digits, KG_COUNT_OF(digits));
    }
    return kg_tensor_retile(&mover->builder, tile->load->access.memory, &tile->dimensions,
                            (KgExpr[]){tile->axes[0].dimension, tile->axes[1].dimension}, parts,
                            "tile");
}

static KgExpr make_lds(const Mover *mover) {
    KgKernel *kernel = mover->kernel;
    const TileAxis *axes = mover->tile->axes;
    KgExpr lds = kg_tensor_dimension(&mover->builder, KG_DIM_LDS,
                                     (DigitModel){"lds", 0, axes[0].size * axes[1].size});
    kg_declaration(kernel, lds)->type = mover->tile->load->type;
    Builder builder = {kernel, mover->builder.location, kg_symbol(kernel, lds)->name};
    KgExpr subdims[2];
    unsigned first = !axes[0].dimension;
    for (unsigned axis = first; axis < 2; axis++) {
        subdims[axis] = kg_tensor_dimension(
            &builder, KG_DIM_SUBDIM, (DigitModel){axis ? "column" : "row", axis, axes[axis].size});
        kg_declaration(kernel, subdims[axis])->dimension.stride =
            number(kernel, axis ? 1 : axes[1].size);
        kg_tensor_compose(&mover->builder, subdims[axis],
                          (Digit[]){mover->rounds[axis], mover->items[axis], mover->runs[axis]}, 3,
                          true);
        kg_tensor_edge(&builder, KG_EDGE_TILE, subdims[axis], &axes[axis].index, 1);
    }
    kg_tensor_edge(&builder, KG_EDGE_JOIN, lds, subdims + first, 2 - first);
    kg_tensor_edge(&builder, KG_EDGE_SPLIT, lds, subdims + first, 2 - first);
    return lds;
}

// The digits of a work-item's elements, with this axis fastest.
static void order_elements(const Mover *mover, unsigned fastest, Digit digits[4]) {
    memcpy(digits, mover->rounds, sizeof mover->rounds);
    digits[2] = mover->runs[!fastest];
    digits[3] = mover->runs[fastest];
}

static KgExpr turn(const Mover *mover, KgExpr loaded, const Digit from[4], const Digit to[4],
                   KgRegion *region) {
    KgKernel *kernel = mover->kernel;
    KgExpr turned =
        kg_tensor_register(kernel, kg_fresh_name(kernel, mover->builder.stem, "turned"),
                           kg_type_of(kernel, loaded), kg_symbol(kernel, loaded)->count);
    for (unsigned i = 0; i < 4; i++)
        region = kg_tensor_unroll(&mover->builder, region, to[i].load);
    kg_tensor_assign(&mover->builder, region,
                     kg_tensor_slice(kernel, turned, kg_tensor_spell(kernel, to, 4), 1),
                     kg_tensor_slice(kernel, loaded, kg_tensor_spell(kernel, from, 4), 1));
    return turned;
}

static void read_lds(KgNode *load, KgExpr lds) {
    load->kind = load->kind == KG_OP_LOAD_TILED ? KG_OP_LOAD_LDS_TILE : load->kind;
    load->access.memory = lds;
    load->access.fill = 0;
    load->access.cache = KG_CACHE_DEFAULT;
}

void kg_tensor_move_tile(const KgPassRun *run, const Tile *tile, KgRegion *fetch,
                         KgRegion *commit) {
    KgKernel *kernel = run->kernel;
    KgNode *load = tile->load;
    Mover mover = {.builder = {kernel, load->location, kg_symbol(kernel, load->result)->name},
                   .kernel = kernel,
                   .tile = tile};
    const Builder *builder = &mover.builder;
    share_tile(run, &mover);
    Digit loaded[4], stored[4];
    order_elements(&mover, !tile->transposed, loaded);
    order_elements(&mover, 1, stored);
    KgNode *global = kg_tensor_access(builder, fetch, make_user(&mover),
                                      kg_tensor_elements(kernel, loaded, 4), 0);
    global->access.fill = load->access.fill;
    global->access.cache = load->access.cache;
    KgExpr value = global->result =
        kg_tensor_register(kernel, kg_fresh_name(kernel, builder->stem, "tile"), load->type,
                           (uint32_t)kg_access_count(kernel, global));
    KgExpr lds = make_lds(&mover);
    kg_tensor_append(builder, commit, KG_OP_BARRIER);
    if (tile->transposed && mover.runs[0].load && mover.runs[1].load)
        value = turn(&mover, value, loaded, stored, commit);
    KgRegion *region = kg_tensor_branch(builder, commit, mover.takes_part);
    if (mover.takes_part)
        KG_LAST(commit)->flow.mode = KG_MODE_EXEC;
    kg_tensor_access(builder, region, lds, kg_tensor_elements(kernel, stored, 4), value);
    kg_tensor_append(builder, commit, KG_OP_BARRIER);
    read_lds(load, lds);
}
