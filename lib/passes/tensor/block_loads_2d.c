// use-2d-loads: reads global memory with `send_load_2d` where a wave takes blocks of a matrix.
//
// The axis of stride 1 gives the columns, one other axis the rows, and the rest must be the same
// for the whole load. The pass finds the row and the column of every element in every lane, and
// cuts the register into the largest blocks that one message can load. Their bounds are those of
// the axes, so ragged edges stay free. The operands of `dpas` then need no LDS, which is why it
// runs before stage-lds. The mask must be full.
#include "analysis/surface.h"
#include "passes/tensor/block_loads.h"

enum { LONGEST_LINE = 32, FEWEST_DWORDS = 2 };

// One axis of the matrix: an element's index is shared + lanes[lane] + constants[element].
typedef struct Side {
    const KgNode *axis;
    KgExpr shared;
    uint64_t lanes[MAX_WAVE];
    const uint32_t *constants;
} Side;

typedef struct Matrix {
    Blocker *blocker;
    const KgNode *load;
    uint32_t packing, count;
    Side rows, columns;
    KgExpr offset, in_bounds; // of the other axes; the second is 0 if they always are
} Matrix;

typedef struct Block {
    KgArrangement arrangement;
    uint32_t first;         // element of the register
    uint32_t length, lines; // see kg_most_lines
} Block;

static bool stands_still(const Matrix *matrix, const Side *side) {
    for (uint32_t lane = 1; lane < matrix->blocker->wave; lane++)
        if (side->lanes[lane] != side->lanes[0])
            return false;
    for (uint32_t element = 1; element < matrix->count; element++)
        if (side->constants[element] != side->constants[0])
            return false;
    return true;
}

// Of the element in lane 0.
static KgExpr index_of(KgKernel *kernel, const Side *side, uint32_t element) {
    return plus(kernel, side->shared, (uint32_t)side->lanes[0] + side->constants[element]);
}

static void add_outer_axis(Matrix *matrix, const Side *side) {
    KgKernel *kernel = matrix->blocker->kernel;
    KgExpr index = index_of(kernel, side, 0), size = side->axis->dimension.size;
    KgExpr stride = kg_normal_form(matrix->blocker->symbolic,
                                   kg_convert(kernel, KG_U64, side->axis->dimension.stride));
    KgExpr step = kg_binary(kernel, KG_MULTIPLY, kg_convert(kernel, KG_U64, index), stride);
    matrix->offset = matrix->offset ? kg_binary(kernel, KG_ADD, matrix->offset, step) : step;
    if (!size)
        return;
    size = as_unsigned(kernel, size);
    KgExpr test =
        kg_binary(kernel, KG_LESS, kg_convert(kernel, kg_type_of(kernel, size), index), size);
    if (!kg_facts(matrix->blocker->symbolic, test).low)
        matrix->in_bounds = both(kernel, matrix->in_bounds, test);
}

static const char *find_sides(Matrix *matrix) {
    static const char no_matrix[] = "it does not span two axes, one of them of stride 1";
    KgKernel *kernel = matrix->blocker->kernel;
    KgAxes axes;
    const char *obstacle = kg_analyse_axes(matrix->blocker->symbolic, matrix->load, &axes);
    if (obstacle)
        return obstacle;
    KG_FOR_EACH (const KgAxis, axis, &axes) {
        Side side = {kg_declaration(kernel, axis->dimension), .constants = axis->constants};
        side.shared = kg_tensor_part_lanes(matrix->blocker, &axis->terms, side.lanes);
        if (!side.shared)
            return "an index differs between lanes by more than the lane";
        bool contiguous =
            !matrix->columns.axis && is_number(kernel, side.axis->dimension.stride, 1);
        if (stands_still(matrix, &side))
            add_outer_axis(matrix, &side);
        else if (!contiguous && matrix->rows.axis)
            return no_matrix;
        else
            *(contiguous ? &matrix->columns : &matrix->rows) = side;
    }
    return matrix->rows.axis && matrix->columns.axis ? NULL : no_matrix;
}

// Declines what is sure to fail the tests that the back end makes at run time.
static const char *check_surface(const Matrix *matrix) {
    KgSymbolic *symbolic = matrix->blocker->symbolic;
    KgExpr width = matrix->columns.axis->dimension.size, height = matrix->rows.axis->dimension.size;
    if (!width || !height)
        return "an axis has no size";
    KgFacts pitch = kg_facts(symbolic, matrix->rows.axis->dimension.stride);
    uint32_t bytes = kg_type_bytes(matrix->load->type);
    if (pitch.high > UINT32_MAX || kg_facts(symbolic, width).high > UINT32_MAX ||
        kg_facts(symbolic, height).high > UINT32_MAX)
        return "a size or a stride may not fit 32 bits";
    if (kg_facts(symbolic, width).high * bytes < KG_SURFACE_NARROWEST ||
        pitch.high * bytes < KG_SURFACE_NARROWEST)
        return "its rows are shorter than 64 bytes";
    uint64_t unit = kg_gcd(pitch.modulus, KG_SURFACE_PITCH_ALIGNMENT / bytes);
    return kg_facts_residue(pitch, unit) ? "its rows are no multiple of 8 bytes apart" : NULL;
}

static uint64_t distance(const Side *side, uint32_t first, uint32_t element, uint32_t lane) {
    return side->lanes[lane] + side->constants[element] - side->lanes[0] - side->constants[first];
}

// Whether the block has, as its `dword`th, what the load has there.
static bool matches(const Matrix *matrix, const Block *block, uint32_t dword) {
    uint32_t packing = matrix->packing, wave = matrix->blocker->wave;
    uint32_t line = dword / block->length, within = dword % block->length;
    for (uint32_t i = 0; i < packing; i++) {
        uint32_t element = block->first + dword / wave * packing + i, lane = dword % wave;
        uint32_t row = line, column = within * packing + i;
        if (block->arrangement != KG_ARRANGE_PLAIN) {
            row = block->arrangement == KG_ARRANGE_VNNI ? line * packing + i : within;
            column = block->arrangement == KG_ARRANGE_VNNI ? within : line * packing + i;
        }
        if (element >= matrix->count ||
            distance(&matrix->rows, block->first, element, lane) != row ||
            distance(&matrix->columns, block->first, element, lane) != column)
            return false;
    }
    return true;
}

static Block largest_block(const Matrix *matrix, uint32_t first) {
    Block best = {0};
    for (int arrangement = KG_ARRANGE_PLAIN; arrangement <= KG_ARRANGE_TRANSPOSED; arrangement++) {
        for (uint32_t length = 1; length <= LONGEST_LINE; length *= 2) {
            Block block = {(KgArrangement)arrangement, first, length, 0};
            uint32_t most = length * kg_most_lines(block.arrangement, matrix->packing, length),
                     dwords = 0;
            while (dwords < most && matches(matrix, &block, dwords))
                dwords++;
            block.lines =
                (dwords - dwords % (uint32_t)kg_max(length, matrix->blocker->wave)) / length;
            if (block.lines * length > best.lines * best.length)
                best = block;
        }
    }
    return best;
}

static void append_send(const Matrix *matrix, const Block *block, uint32_t count, KgRegion *sends) {
    KgKernel *kernel = matrix->blocker->kernel;
    const KgNode *load = matrix->load;
    KgNode *send =
        kg_tensor_append(&(Builder){kernel, load->location, 0}, sends, KG_OP_SEND_LOAD_2D);
    send->type = load->type;
    send->result = kg_constant_part(kernel, load->result, block->first, count);
    send->access.memory = load->access.memory;
    send->access.offset = matrix->offset ? matrix->offset : number(kernel, 0);
    send->access.cache = load->access.cache;
    send->access.surface.row = index_of(kernel, &matrix->rows, block->first);
    send->access.surface.column = index_of(kernel, &matrix->columns, block->first);
    send->access.surface.rows = kg_convert(kernel, KG_U32, matrix->rows.axis->dimension.size);
    if (matrix->in_bounds)
        send->access.surface.rows = kg_make(kernel, KG_SELECT, matrix->in_bounds,
                                            send->access.surface.rows, number(kernel, 0));
    send->access.surface.columns = kg_convert(kernel, KG_U32, matrix->columns.axis->dimension.size);
    send->access.surface.pitch = kg_convert(kernel, KG_U32, matrix->rows.axis->dimension.stride);
    send->access.surface.arrangement = (uint8_t)block->arrangement;
    uint32_t rows = block->arrangement == KG_ARRANGE_TRANSPOSED ? block->length
                    : block->arrangement == KG_ARRANGE_VNNI     ? block->lines * matrix->packing
                                                                : block->lines;
    KG_PUSH(kernel->arena, &send->access.surface.block, rows);
    KG_PUSH(kernel->arena, &send->access.surface.block, count * matrix->blocker->wave / rows);
}

static const char *cut_blocks(const Matrix *matrix, KgRegion *sends) {
    for (uint32_t first = 0, count; first < matrix->count; first += count) {
        Block block = largest_block(matrix, first);
        uint32_t dwords = block.lines * block.length / matrix->blocker->wave;
        if (dwords < FEWEST_DWORDS)
            return "its lanes do not hold it as a plain, vnni or transposed block";
        count = dwords * matrix->packing;
        append_send(matrix, &block, count, sends);
    }
    return NULL;
}

static bool make_sends(Blocker *blocker, const KgNode *load, KgRegion *sends) {
    Matrix matrix = {blocker, load, kg_type_packing(load->type),
                     .count = (uint32_t)kg_access_count(blocker->kernel, load)};
    const char *obstacle = find_sides(&matrix);
    if (!obstacle)
        obstacle = check_surface(&matrix);
    if (!obstacle)
        obstacle = cut_blocks(&matrix, sends);
    if (obstacle)
        kg_remark_missed(blocker->run->watch, load->location, "no 2D block message: %s", obstacle);
    return !obstacle;
}

static bool is_candidate(const KgKernel *kernel, const KgNode *node) {
    return node->kind == KG_OP_LOAD_TILED && !node->packed && loads_bytes(kernel, node) &&
           (!node->access.fill || is_number(kernel, node->access.fill, 0));
}

static bool use_2d_loads(const KgPassRun *run) {
    static const Messages messages = {"2D block messages",
                                      "loads made 2D block messages",
                                      "a target that has them",
                                      KG_FEATURE_BLOCK_2D,
                                      is_candidate,
                                      make_sends};
    return kg_tensor_use_messages(run, &messages);
}

const KgPass kg_use_2d_loads_pass = {"use-2d-loads", "read blocks of a matrix with send_load_2d",
                                     use_2d_loads, .needs_launch = true};
