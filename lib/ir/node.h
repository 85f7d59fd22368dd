// Statements: declarations, the coordinate graph's dimensions and edges, and the control graph's
// operations. They share one struct, and one table (ir/table.h) describes the fields of each.
#ifndef KG_IR_NODE_H
#define KG_IR_NODE_H

#include "ir/expr.h"

typedef enum KgKind {
    KG_DECLARE_PARAMETER,
    KG_DECLARE_ARGUMENT,
    KG_DECLARE_LAUNCH,
    KG_DECLARE_SAMPLE,

    KG_DIM_WORKGROUP,
    KG_DIM_WORKITEM,
    KG_DIM_WAVEFRONT,
    KG_DIM_LANE,
    KG_DIM_FOR_LOOP,
    KG_DIM_USER,
    KG_DIM_LDS,
    KG_DIM_LDS_VIEW,
    KG_DIM_SUBDIM,
    KG_DIM_UNROLL,
    KG_DIM_LINEAR,
    KG_DIM_ADHOC,
    KG_DIM_VGPR,
    KG_DIM_VGPR_BLOCK_NUMBER,
    KG_DIM_VGPR_BLOCK_INDEX,
    KG_DIM_ELEMENT_NUMBER,
    KG_DIM_MACRO_TILE_NUMBER,
    KG_DIM_MACRO_TILE_INDEX,
    KG_DIM_WAVE_TILE_NUMBER,
    KG_DIM_WAVE_TILE_INDEX,
    KG_DIM_THREAD_TILE_NUMBER,
    KG_DIM_THREAD_TILE_INDEX,
    KG_DIM_JAMMED_WAVE_TILE_NUMBER,
    KG_DIM_MACRO_TILE,

    KG_EDGE_TILE,
    KG_EDGE_FLATTEN,
    KG_EDGE_SPLIT,
    KG_EDGE_JOIN,
    KG_EDGE_PASS_THROUGH,
    KG_EDGE_MAP,

    KG_OP_ASSIGN,
    KG_OP_ALLOCATE,
    KG_OP_DEALLOCATE,
    KG_OP_SCOPE,
    KG_OP_BLOCK,
    KG_OP_NOP,
    KG_OP_SET_COORDINATE,
    KG_OP_UNROLL,
    KG_OP_FOR_LOOP,
    KG_OP_DO_WHILE,
    KG_OP_CONDITIONAL,
    KG_OP_ASSERT,
    KG_OP_BARRIER,
    KG_OP_WAIT_ZERO,
    KG_OP_LOAD_VGPR,
    KG_OP_STORE_VGPR,
    KG_OP_LOAD_SGPR,
    KG_OP_STORE_SGPR,
    KG_OP_LOAD_TILED,
    KG_OP_STORE_TILED,
    KG_OP_LOAD_LDS_TILE,
    KG_OP_STORE_LDS_TILE,
    KG_OP_DIRECT_TO_LDS,
    KG_OP_TDM_TO_LDS,
    KG_OP_ATOMIC,
    KG_OP_SEND_LOAD,
    KG_OP_SEND_STORE,
    KG_OP_SEND_LOAD_2D,
    KG_OP_SHUFFLE,
    KG_OP_EXCHANGE,
    KG_OP_REDUCE,
    KG_OP_SEED_PRNG,
    KG_OP_MULTIPLY,
    KG_OP_DPAS,
    KG_OP_DPASW,
    KG_OP_LOAD_LINEAR,
    KG_OP_STORE_LINEAR,
    KG_OP_TENSOR_CONTRACTION,
    KG_KIND_COUNT,
} KgKind;

// The words that keys take. The first of each is the default.
typedef enum KgRegisterClass { KG_VGPR, KG_SGPR, KG_AGPR } KgRegisterClass;
typedef enum KgMode { KG_MODE_BRANCH, KG_MODE_EXEC, KG_MODE_BRANCH_AND_EXEC } KgMode;
typedef enum KgCache { KG_CACHE_DEFAULT, KG_CACHE_STREAMING } KgCache;
typedef enum KgScope { KG_SCOPE_NONE, KG_SCOPE_WORKGROUP, KG_SCOPE_DEVICE } KgScope;
typedef enum KgLayout { KG_LAYOUT_MFMA, KG_LAYOUT_MFMA_SPLIT, KG_LAYOUT_WMMA } KgLayout;
typedef enum KgExtent { KG_OVER_ELEMENTS, KG_OVER_WAVE } KgExtent;
typedef enum KgArrangement {
    KG_ARRANGE_PLAIN,
    KG_ARRANGE_VNNI,
    KG_ARRANGE_TRANSPOSED
} KgArrangement;
typedef enum KgCombiner { // `reduce` has the first three
    KG_COMBINE_ADD,
    KG_COMBINE_MIN,
    KG_COMBINE_MAX,
    KG_COMBINE_AND,
    KG_COMBINE_OR,
    KG_COMBINE_XOR,
    KG_COMBINE_EXCHANGE,
    KG_COMBINE_COMPARE_EXCHANGE,
} KgCombiner;
typedef enum KgStaging { KG_STAGING_AUTO, KG_STAGING_VGPR, KG_STAGING_LDS } KgStaging;

typedef struct KgNode KgNode;

// Statements in the order of the text. For operations that is always one valid order to run in.
typedef KG_VECTOR(KgNode *) KgRegion;

typedef struct KgOrder {
    KgName label;   // with its sigil, and unique in its region; or 0
    bool has_after; // without it, the operation follows the one above
    KgIds after;    // labels
} KgOrder;

// The mixed and scaled inputs of `multiply` and `tensor_contraction`. Absent fields are 0.
typedef struct KgScaling {
    KgExpr a, b;
    uint16_t block;
    uint8_t b_type; // KgType
} KgScaling;

// A node is only as large as its kind needs: make one with kg_node_create or kg_node_clone, and
// change `kind` only to one that uses the same member. Absent fields are 0. Fields that name a
// dimension or register hold its symbol's expression.
struct KgNode {
    uint8_t kind; // KgKind
    uint8_t type; // the KgType in angle brackets; for a `user`, that of its elements
    bool packed;  // the brackets hold the packed form
    uint32_t id;  // below the kernel's node_count, for side arrays
    KgLocation location;
    KgExpr result;  // the symbol declared, or the symbol or part written
    KgOrder *order; // NULL without a label and without `after`
    union {
        struct {
            uint32_t align, multiple_of; // align is in bytes
            bool may_alias;
        } parameter;
        struct {
            KgExpr value;
        } argument;
        struct {
            KgIds workgroup; // numbers
            KgIds grid;      // expressions
            uint32_t wave;
        } launch;
        struct {
            KgIds parameters, values;
        } sample;
        struct {
            uint32_t axis;
            KgExpr base; // a user's pointer, or a view's lds
            KgExpr size, stride, offset;
        } dimension;
        struct {
            KgIds sizes;
            uint8_t staging;
        } macro_tile;
        struct {
            KgIds sources, destinations;
            KgExpr index;
        } edge;
        struct {
            KgExpr value;
            uint16_t count;
            uint8_t register_class;
        } assign;
        struct {
            uint16_t count;
            uint8_t register_class;
            KgIds permute;
        } allocate;
        KgIds names; // deallocate, barrier
        struct {     // scope, block, set_coordinate, unroll
            KgRegion body;
            KgExpr dimension, value;
        } group;
        struct { // for_loop, do_while, conditional, assert
            KgExpr condition;
            KgName name;
            uint8_t mode;
            KgRegion init, body, increment, otherwise;
        } flow;
        struct { // every load, store, atomic and send
            KgExpr value, memory;
            KgIds elements;
            KgExpr fill;
            KgExpr offset, mask;
            uint16_t count;
            uint8_t cache, scope;
            union {
                KgExpr destination; // the lds of a transfer
                struct {
                    KgExpr compare;
                    uint8_t op; // KgCombiner
                } atomic;
                struct { // load_lds_tile; see kg_transposition
                    bool transposed;
                    uint16_t rows, columns;
                } turn;
                struct { // send_load_2d
                    KgExpr row, column, rows, columns, pitch;
                    uint8_t arrangement;
                    KgIds block;
                } surface;
            };
        } access;
        struct { // shuffle, exchange, reduce
            KgExpr value, lane;
            uint32_t width;
            uint8_t op, over; // KgCombiner, KgExtent
        } across;
        struct {
            KgExpr value;
            bool add_tid;
        } seed;
        struct { // multiply, dpas, dpasw
            KgExpr a, b, c;
            KgIds shape;
            uint8_t layout;
            uint32_t repeat;
            KgScaling scaling;
        } matrix;
        struct {
            KgExpr a, b;
            KgIds a_dims, b_dims, a_batch, b_batch;
            KgScaling scaling;
            KgIds shuffled_a, shuffled_b;
        } contraction;
    };
};

KgNode *kg_node_create(KgKernel *kernel, KgKind kind, KgLocation location);

// A deep copy, regions included.
KgNode *kg_node_clone(KgKernel *kernel, const KgNode *node);

// `result = assign<its type>(value)`. kg_repair_definitions adds `count` and `reg` if need be.
KgNode *kg_assign_create(KgKernel *kernel, KgExpr result, KgExpr value, KgLocation location);

// Appends `replacement` (any number of new operations, and `original` itself if it stays) to a
// region that is being rebuilt, so that they run in turn where `original` ran. The first takes
// over its `after` and the last its label; a `nop` keeps them if nothing else is left.
void kg_region_replace(KgKernel *kernel, KgRegion *rebuilt, KgNode *original,
                       KgNode *const *replacement, uint32_t count);

// The `index`th region of a node, in the order of the text, or NULL past the last.
KgRegion *kg_node_region(const KgNode *node, unsigned index);

// Calls `visit` on every node of the region and of the regions inside, each before its contents.
typedef void KgNodeVisitor(void *data, KgNode *node);
void kg_visit_nodes(const KgRegion *region, KgNodeVisitor *visit, void *data);

// Calls `visit` on each expression that the node itself evaluates, which it may replace. That
// leaves out the result, fields that only name something (a user's pointer is one), and regions.
typedef struct KgField KgField;
typedef void KgValueVisitor(void *data, KgNode *node, const KgField *field, KgExpr *value);
void kg_visit_values(KgNode *node, KgValueVisitor *visit, void *data);

// The type and the number of elements that an operation produces; 0 elements if only the register
// it writes can say.
KgType kg_result_type(const KgNode *node);
uint32_t kg_result_count(KgKernel *kernel, const KgNode *node);
KgRegisterClass kg_result_class(const KgNode *node);

// The product of the sizes of a load's or store's `elements`; 0 if one is not a constant.
uint64_t kg_access_count(KgKernel *kernel, const KgNode *node);

// Whether it copies from a `user` to an `lds`.
static inline bool kg_is_transfer(const KgNode *node) {
    return node->kind == KG_OP_DIRECT_TO_LDS || node->kind == KG_OP_TDM_TO_LDS;
}

// The memory that an access writes, if it writes one; else the one that it reads.
static inline KgExpr kg_stored_memory(const KgNode *access) {
    return kg_is_transfer(access) ? access->access.destination : access->access.memory;
}

// A transfer as the `load_tiled` and the `store_lds_tile` that it joins, for analyses. They borrow
// its id and its list, and have neither result nor value.
typedef struct KgSides {
    KgNode load, store;
} KgSides;

KgSides kg_transfer_sides(const KgNode *transfer);

// Calls `visit` on both sides of a transfer, or on any other access itself, while it returns true.
typedef bool KgSideVisitor(void *data, const KgNode *side);
bool kg_visit_sides(const KgNode *access, KgSideVisitor *visit, void *data);

// The matrix that a transposing read turns, with the defaults filled in.
typedef struct KgTransposition {
    uint32_t rows, columns;
} KgTransposition;

KgTransposition kg_transposition(const KgNode *load);

// Of a `multiply`: the wave size that its layout is for, and the type of B.
static inline uint32_t kg_layout_wave(KgLayout layout) {
    return layout == KG_LAYOUT_WMMA ? 32 : 64;
}

static inline KgType kg_b_type(const KgNode *multiply) {
    return multiply->matrix.scaling.b_type ? multiply->matrix.scaling.b_type : multiply->type;
}

enum {
    KG_DEFAULT_SCALE_BLOCK = 32, // of a `tensor_contraction`
    KG_SEED_STRIDE = 65599,      // between a grid's axes, for `add_tid`, which knows no extents
};

#endif
