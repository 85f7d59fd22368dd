// What the parts of lower-tensors share.
#ifndef KG_PASSES_TENSOR_LOWER_LOWERING_H
#define KG_PASSES_TENSOR_LOWER_LOWERING_H

#include "analysis/route.h"
#include "analysis/symbolic.h"
#include "passes/tensor/build.h"

enum { MAX_RANK = 64, MAX_DIGITS = 6 };

enum {
    NATIVE_BLOCK = 32,  // the elements with one scale in an instruction that takes scales
    WIDE_BYTES = 16,    // of an access to global memory or LDS
    SHUFFLED_WAVE = 64, // the lanes that pre-shuffled scales are laid out for
};

enum {
    OPTION_TILE_M,
    OPTION_TILE_N,
    OPTION_TILE_K,
    OPTION_WAVES_M,
    OPTION_WAVES_N,
    OPTION_INSTRUCTION,
};

// One operation of the tensor-level kernel. Its operands name values, which nothing overwrites.
typedef struct Value Value;
typedef KG_VECTOR(Value *) Values;

struct Value {
    KgNode *node;
    uint32_t place; // in the program
    KgName name;    // of the register that it was written to
    KgExpr guard;   // the condition under which it ran, or 0 for always
    KgIds extents;
    KgExpr shaped; // if not 0, it is a scalar unless this holds
    KgIds axes;    // of a load or store: its subdims in order, or the `user` alone
    // The tensors that it reads element by element. A contraction has its two sides instead.
    Values operands;
    Value *sides[2];
    Value *scales[2];     // of blocks; a single scale is an expression in the node
    const Value *source;  // a load that it comes from element by element, if there is one
    const KgNode *tiling; // its macro_tile, or that of an operand
    uint32_t nesting;     // of the contractions that it comes from
    uint32_t space;       // of a store
    uint32_t mark;
};

// Who holds which index of an axis: the tile's number, then the digits within the tile.
typedef struct Axis {
    Digit digits[MAX_DIGITS + 1];
    uint32_t count;
    KgExpr index; // if no digits spell it: an expression over the digits of other axes
} Axis;

// How a matrix instruction's result lies in the workgroup's tile. Rows are, from the slowest digit,
// wave, jam, block, lane and run; columns are wave, jam and lane.
enum { ROWS, COLUMNS };
typedef struct Matrix {
    const KgMatrixInstruction *instruction;
    uint32_t axes[2];
    Digit waves[2], jams[2], lanes[2], block, run;
} Matrix;

// Where the elements of tensors of one shape are: in which work-item, and in which element of its
// registers. A value is computed once in each layout that needs it.
typedef struct Layout {
    Axis *axes;
    uint32_t rank;
    KG_VECTOR(Digit) elements;
    const Matrix *matrix;
    bool of_operand; // of a contraction
    bool staged;     // loads that do not say otherwise are marked for LDS
    KgExpr limit; // if not 0, loads have one more axis of this size and no stride, only to test it
    KgMap registers; // by a value's result
} Layout;

// So many neighbours along the axis fill whole bytes, and must be in one work-item.
typedef struct ByteGroup {
    uint32_t axis, size;
} ByteGroup;

// Stores of one shape, with all that they need.
typedef struct Space {
    Values stores, values;
    ByteGroup group;
    Layout layout;
    KgExpr grid[3];
} Space;

typedef struct Lowering {
    const KgPassRun *run;
    KgKernel *kernel;
    KgArena *arena;
    KgSymbolic *symbolic;
    KgRoutes routes;
    Values values;
    KgMap value_of; // by its result: a value's place plus one
    KgMap taken;    // the names and dimensions of the old kernel that the new one has
    KgMap stores;   // by pointer: the place plus one of the first store
    KgWalk walk;
    KgRewriter renamer;
    const KgMap *renaming;
    uint32_t marks;
    uint32_t workgroup_size, wave;
    bool failed;
} Lowering;

// Reports the first error, and returns false.
bool kg_tensor_refuse(Lowering *lowering, const KgNode *node, const char *format, ...) KG_PRINTF(3);

// values.c
void kg_tensor_find_values(Lowering *lowering);
KgName kg_tensor_take_name(Lowering *lowering, KgName name);
KgExpr kg_tensor_rename(Lowering *lowering, const KgMap *names, KgExpr expr);

// These and the tensors that they read element by element, in the order of the program.
Values kg_tensor_needed(Lowering *lowering, const Values *roots);

// For each axis of a contraction's operand, its place in the result, or SUMMED plus its place among
// the summed axes.
enum { SUMMED = MAX_RANK };
void kg_tensor_map_axes(const Value *contraction, unsigned side, uint32_t places[MAX_RANK]);

// MAX_RANK if the operand has no axis at that place.
uint32_t kg_tensor_axis_at(const Value *contraction, unsigned side, uint32_t place);

// The axis of an operand that pre-shuffled scales cut into tiles of rows: its last free one.
uint32_t kg_tensor_row_axis(const Value *contraction, unsigned side);

// views.c. These ask about the load that the value comes from, if it is not an access itself.
bool kg_tensor_is_contiguous(const Lowering *lowering, const Value *value, uint32_t axis);

// Whether the axis is contiguous too, and the promises make it start on a dword.
bool kg_tensor_is_aligned(const Lowering *lowering, const Value *value, uint32_t axis);

// Whether they also let `length` neighbours along it move as one.
bool kg_tensor_moves_wide(const Lowering *lowering, const Value *value, uint32_t axis,
                          uint32_t length);

// Refuses a store that cannot be shown to cover whole bytes.
ByteGroup kg_tensor_byte_group(Lowering *lowering, const Value *store);

// plan.c
void kg_tensor_plan(Lowering *lowering, Space *space);

// tiles.c. The size that the macro_tiles of a contraction give to the axis at a place, or 0.
uint32_t kg_tensor_declared_size(Lowering *lowering, const Value *contraction, uint32_t place);

// That size, else the option's, else 0.
uint32_t kg_tensor_tile_size(Lowering *lowering, const Value *contraction, uint32_t place,
                             unsigned option);

// Among the places from `first` to before `end`, the axis that is best cut into tiles.
uint32_t kg_tensor_pick_axis(Lowering *lowering, const Value *contraction, uint32_t first,
                             uint32_t end);

// The place of the summed axis that is.
uint32_t kg_tensor_pick_depth_axis(Lowering *lowering, const Value *contraction);

// How the worse operand comes from memory, which decides how many registers it takes on its way.
typedef enum Supply {
    SUPPLY_NARROW, // in small pieces, which each need registers for data and address
    SUPPLY_WIDE,
    SUPPLY_READY, // in wide pieces that need not be turned or widened
} Supply;
Supply kg_tensor_supply(Lowering *lowering, const Value *contraction);

// instructions.c
KgType kg_tensor_sum_type(const Value *contraction);
bool kg_tensor_takes_as_they_are(const KgMatrixInstruction *row, const Value *contraction);

// The chip's deepest instruction for the contraction that has `rows` rows and divides `depth`, else
// its shallowest with those rows, else NULL. Either number may be 0, for any.
const KgMatrixInstruction *kg_tensor_instruction(const Lowering *lowering, const Value *contraction,
                                                 uint32_t rows, uint32_t depth);

// A macro_tile is written for no one chip, so a depth that is a part of one instruction is raised.
uint32_t kg_tensor_deepen(const Lowering *lowering, const Value *contraction, uint32_t declared);

// layout.c. The axes are in the order of the grid's; the tile's number is left to the grid.
void kg_tensor_lay_out_matrix(Lowering *lowering, Space *space, Matrix model,
                              const uint32_t tiles[2], const uint32_t waves[2]);

typedef struct Share {
    uint32_t axis;
    uint32_t rounds, items, run; // their product is the tile's size
} Share;
void kg_tensor_lay_out_items(Lowering *lowering, Space *space, const Share *shares, uint32_t count);

// emit.c
void kg_tensor_emit(Lowering *lowering, Layout *layout, const Values *values, KgRegion *region);
KgExpr kg_tensor_define(Lowering *lowering, Layout *layout, const Value *value);

// contraction.c
void kg_tensor_contract(Lowering *lowering, Layout *layout, const Value *value, KgRegion *region);

static inline bool is_contraction(const Value *value) {
    return value->node->kind == KG_OP_TENSOR_CONTRACTION;
}

static inline bool has_block_scales(const Value *contraction) {
    return contraction->scales[0] || contraction->scales[1];
}

static inline uint32_t scale_block(const Value *contraction) {
    uint32_t block = contraction->node->contraction.scaling.block;
    return block ? block : KG_DEFAULT_SCALE_BLOCK;
}

// Pre-shuffled scales lie in tiles of `rows` by `blocks`, for `groups` groups of lanes. Else zeros.
typedef struct Shuffle {
    uint32_t rows, blocks, groups;
} Shuffle;

static inline Shuffle shuffle_of(const Value *contraction, unsigned side) {
    const KgNode *node = contraction->node;
    const KgIds *list = side ? &node->contraction.shuffled_b : &node->contraction.shuffled_a;
    return list->count ? (Shuffle){list->items[0], list->items[1], list->items[2]} : (Shuffle){0};
}

// The axis of an operand that its scales cut into blocks.
static inline uint32_t block_axis(const Value *contraction, unsigned side) {
    const KgNode *node = contraction->node;
    return KG_LAST(side ? &node->contraction.b_dims : &node->contraction.a_dims);
}

static inline bool takes_scales(const KgMatrixInstruction *instruction) {
    return instruction && strcmp(instruction->input, KG_ANY_NARROW) == 0;
}

static inline uint32_t size_in(const KgNode *tiling, uint32_t axis) {
    return tiling && axis < tiling->macro_tile.sizes.count ? tiling->macro_tile.sizes.items[axis]
                                                           : 0;
}

// How many elements fill that many bytes. Those of six bits count as bytes.
static inline uint32_t elements_in(uint32_t bytes, KgType type) {
    return kg_type_bits(type) == 4 ? 2 * bytes : bytes / kg_unit_bytes(type);
}

static inline bool is_multiple(const Lowering *lowering, KgExpr expr, uint32_t divisor) {
    return !expr || kg_facts_multiple(kg_facts(lowering->symbolic, expr)) % divisor == 0;
}

static inline Builder builder_at(const Lowering *lowering, const Value *value) {
    return (Builder){lowering->kernel, value->node->location, 0};
}

static inline uint32_t element_count(const Layout *layout) {
    uint32_t count = 1;
    KG_FOR_EACH (const Digit, digit, &layout->elements)
        count *= digit->size;
    return count;
}

static inline uint32_t tile_size(const Axis *axis) {
    uint32_t size = 1;
    for (uint32_t i = 1; i < axis->count; i++)
        size *= axis->digits[i].size;
    return size;
}

// Sets what follows the tile's number.
static inline void set_digits(Axis *axis, const Digit *digits, uint32_t count) {
    memcpy(axis->digits + 1, digits, count * sizeof *digits);
    axis->count = count + 1;
}

static inline void add_elements(KgArena *arena, Layout *layout, const Digit *digits,
                                uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (digits[i].load)
            KG_PUSH(arena, &layout->elements, digits[i]);
}

// An operator on two sizes, in the wider of their types.
static inline KgExpr on_sizes(KgKernel *kernel, KgOperator op, KgExpr a, KgExpr b) {
    a = as_unsigned(kernel, a);
    b = as_unsigned(kernel, b);
    KgType type = kg_type_of(kernel, a) == kg_type_of(kernel, b) ? kg_type_of(kernel, a) : KG_U64;
    return kg_binary(kernel, op, kg_convert(kernel, type, a), kg_convert(kernel, type, b));
}

#define LIST(type, ...) (const type[]){__VA_ARGS__}, KG_COUNT_OF(((const type[]){__VA_ARGS__}))

#endif
