// use-direct-loads: copies a tile from global memory to LDS without registers.
//
// The chip writes a wave's pieces one behind the other, so work-items take the tile's pieces in the
// order of LDS, which may have no padding. Where it is swizzled, each loads the piece that belongs
// in its place. Pieces must be aligned, and in or out of bounds as a whole.
#include "passes/tensor/copies.h"
#include "passes/tensor/survey.h"

enum { OPTION_BYTES, NARROW_BYTES = 4, WIDE_BYTES = 16 };

static uint32_t widest_piece(const KgChip *chip) {
    if (kg_chip_has(chip, KG_FEATURE_WIDE_DIRECT_LDS | KG_FEATURE_ASYNC_LDS))
        return WIDE_BYTES;
    return kg_chip_has(chip, KG_FEATURE_DIRECT_LDS) ? NARROW_BYTES : 0;
}

static const char *piece_obstacle(const Copy *copy, uint32_t bytes) {
    const KgKernel *kernel = copy->builder.kernel;
    uint32_t bits = kg_memory_bits(copy->load->type), piece = bytes * 8 / bits;
    uint32_t items = kg_workgroup_size(kernel), columns = copy->sizes[COLUMNS];
    if (!piece || bytes * 8 % bits)
        return "a piece would hold part of an element";
    uint32_t pieces = columns / piece;
    if (!pieces || columns % piece ||
        (pieces % items && (items % pieces || copy->sizes[ROWS] % (items / pieces))))
        return "its pieces do not divide evenly among the work-items";
    if (copy->run % piece || copy->alignment < bytes || copy->swizzle.unit % piece)
        return "its pieces are not known to be aligned, and in or out of bounds as a whole";
    return NULL;
}

static void fuse(const Copy *copy, uint32_t bytes) {
    const Builder *builder = &copy->builder;
    uint32_t piece = bytes * 8 / kg_memory_bits(copy->load->type),
             pieces = copy->sizes[COLUMNS] / piece;
    uint32_t items = kg_workgroup_size(builder->kernel), along = (uint32_t)kg_min(pieces, items);
    Digit owners[2];
    kg_tensor_spread(
        builder, kg_tensor_hardware(builder, KG_DIM_WORKITEM, 0), KG_DIM_THREAD_TILE_NUMBER,
        (DigitModel[]){{"row", ROWS, items / along}, {"column", COLUMNS, along}}, owners, 2);
    Share shares[2] = {{.owner = owners[ROWS]}, {.owner = owners[COLUMNS]}};
    shares[ROWS].round =
        kg_tensor_digit(builder, KG_DIM_ELEMENT_NUMBER,
                        (DigitModel){"rows", ROWS, copy->sizes[ROWS] / (items / along)});
    shares[COLUMNS].round = kg_tensor_digit(builder, KG_DIM_ELEMENT_NUMBER,
                                            (DigitModel){"columns", COLUMNS, pieces / along});
    // Even if it is one element, as the operation needs a dimension.
    KgExpr run =
        kg_tensor_dimension(builder, KG_DIM_ELEMENT_NUMBER, (DigitModel){"along", COLUMNS, piece});
    shares[COLUMNS].run = (Digit){run, run, run, piece};
    kg_tensor_fuse_copy(copy, KG_OP_DIRECT_TO_LDS, shares);
}

static const char *load_directly(const KgPassRun *run, const Copy *copy) {
    KgKernel *kernel = run->kernel;
    if (copy->pitch != copy->sizes[COLUMNS])
        return "its rows in LDS are padded";
    if (kg_workgroup_extent(kernel, 0) != kg_workgroup_size(kernel))
        return "the workgroup has more than one axis";
    if (copy->may_be_ragged && !kg_chip_has(run->chip, KG_FEATURE_DIRECT_LDS))
        return "the chip would not fill a ragged edge with zeros";
    uint32_t bytes = widest_piece(run->chip);
    const char *obstacle = piece_obstacle(copy, bytes);
    if (obstacle && run->options[OPTION_BYTES] <= NARROW_BYTES)
        obstacle = piece_obstacle(copy, bytes = NARROW_BYTES);
    if (!obstacle)
        fuse(copy, bytes);
    return obstacle;
}

static bool use_direct_loads(const KgPassRun *run) {
    uint32_t fewest = run->options[OPTION_BYTES];
    if (!fewest || !kg_tensor_lds_bytes(run->kernel))
        return false;
    if (widest_piece(run->chip) < fewest) {
        kg_remark_missed(run->watch, run->kernel->location,
                         "the pass needs a target with direct loads of %u bytes", fewest);
        return false;
    }
    return kg_tensor_rewrite_copies(run, "loaded directly", load_directly);
}

const KgPass kg_use_direct_loads_pass = {
    "use-direct-loads", "copy tiles to LDS without registers", use_direct_loads,
    .needs_launch = true,
    .options = {[OPTION_BYTES] = {"direct-bytes",
                                  "the fewest that a lane may load directly; 0 turns it off",
                                  NARROW_BYTES, WIDE_BYTES}}};
