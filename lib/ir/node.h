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
    KG_OP_SEND_LOAD,
    KG_OP_SEND_STORE,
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
typedef enum KgLayout { KG_LAYOUT_MFMA } KgLayout;
typedef enum KgStaging { KG_STAGING_AUTO, KG_STAGING_VGPR, KG_STAGING_LDS } KgStaging;

typedef struct KgNode KgNode;

// Statements in the order of the text. For operations that is always one valid order to run in.
typedef KG_VECTOR(KgNode *) KgRegion;

typedef struct KgOrder {
    KgName label;   // with its sigil, and unique in its region; or 0
    bool has_after; // without it, the operation follows the one above
    KgIds after;    // labels
} KgOrder;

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
        struct { // every load, store and send
            KgExpr value, memory;
            KgIds elements;
            KgExpr fill;
            KgExpr offset, mask;
            uint16_t count;
            uint8_t cache, scope;
        } access;
        struct { // multiply, dpas, dpasw
            KgExpr a, b, c;
            KgIds shape;
            uint8_t layout;
            uint32_t repeat;
        } matrix;
        struct {
            KgExpr a, b;
            KgIds a_dims, b_dims, a_batch, b_batch;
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

#endif
