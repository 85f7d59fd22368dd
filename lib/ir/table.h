// One row for each kind of statement. The builder, the printer, the verifier and the generic
// walkers all read it, so a new operation is a row here and a member in ir/node.h.
#ifndef KG_IR_TABLE_H
#define KG_IR_TABLE_H

#include "ir/node.h"

typedef enum KgShape {
    KG_SHAPE_VALUE,   // a KgExpr
    KG_SHAPE_VALUES,  // KgIds of them
    KG_SHAPE_NAME,    // a KgExpr that names something and is not evaluated
    KG_SHAPE_NAMES,   // KgIds of them
    KG_SHAPE_NUMBER,  // an unsigned constant
    KG_SHAPE_NUMBERS, // KgIds of them
    KG_SHAPE_WORD,    // an index into `words`
    KG_SHAPE_TYPE,    // a KgType
    KG_SHAPE_STRING,  // a KgName
    KG_SHAPE_REGION,  // a KgRegion
} KgShape;

typedef enum KgWant {
    KG_WANT_ANY,
    // Of a value.
    KG_WANT_NODE_TYPE,
    KG_WANT_ACCUMULATOR,
    KG_WANT_B_TYPE,
    KG_WANT_SCALE, // an e8m0
    KG_WANT_BOOL,
    KG_WANT_U32,
    KG_WANT_INDEX, // any integer; u32 for a bare literal
    // Of a name.
    KG_WANT_POINTER,
    KG_WANT_USER,
    KG_WANT_LDS, // or a view of one
    KG_WANT_MEMORY,
    KG_WANT_DIMENSION,
    KG_WANT_LIFETIME, // a register or a kernel argument
} KgWant;

typedef enum KgFieldFlag {
    KG_FIELD_POSITIONAL = 1, // an operand, written without its key
    KG_FIELD_REQUIRED = 2,
    KG_FIELD_VARIADIC = 4,    // a list written as all remaining operands
    KG_FIELD_LAUNCH_TIME = 8, // known before the kernel starts
    KG_FIELD_SINGLE = 16,     // of one element
    KG_FIELD_SCALAR = 32,     // evaluated once a wave, whatever the operation's other fields say
    KG_FIELD_LATE = 64,       // may name registers that the operation's regions define
    KG_FIELD_POSITIVE = 128,  // numbers from 1
    KG_FIELD_ONE_IF_ABSENT = 256,
} KgFieldFlag;

struct KgField {
    const char *key; // for a region, "" if it goes unnamed
    uint8_t shape, want;
    uint16_t flags;
    uint8_t offset, size;     // in KgNode
    const char *const *words; // NULL-terminated
};

typedef enum KgSection {
    KG_IN_KERNEL,
    KG_IN_COORDINATES,
    KG_IN_EDGES, // written in `coordinates`, with an arrow
    KG_IN_CONTROL,
} KgSection;

typedef enum KgTrait {
    KG_TYPED = 1,      // takes a type in angle brackets
    KG_PACKABLE = 2,   // which may be a packed one
    KG_HAS_RESULT = 4, // declares or writes something
    KG_LOADS = 8,
    KG_STORES = 16,
    KG_ROUTED = 32,         // finds its index through the coordinate graph
    KG_SCALAR = 64,         // happens once a wave, whatever the mask
    KG_SYNCHRONISES = 128,  // barrier, wait_zero, dpasw: never dead, and a meeting point
    KG_MAY_STOP = 256,      // assert
    KG_WHOLE_WAVE = 512,    // needs `wave=` and a full mask
    KG_TENSOR_ONLY = 1024,  // exists only in kernels without `launch`
    KG_EITHER_LEVEL = 2048, // exists there too
    KG_HARDWARE = 4096,     // a dimension that the hardware gives
    KG_MEMORY = 8192,       // a dimension that loads and stores name
    KG_LOOPS = 16384,
    KG_ACROSS_LANES = 32768,    // the result depends on other lanes, or on which lane this is
    KG_RESULT_OPTIONAL = 65536, // its result may be left out
} KgTrait;

typedef struct KgKindInfo {
    const char *name;
    uint8_t section;
    uint8_t size; // of the node
    uint8_t field_count;
    uint32_t traits;
    const KgField *fields; // operands, then keys, then regions
} KgKindInfo;

extern const KgKindInfo kg_kinds[KG_KIND_COUNT];

static inline const char *kg_node_name(const KgNode *node) {
    return kg_kinds[node->kind].name;
}

static inline bool kg_node_is(const KgNode *node, unsigned any_of_traits) {
    return kg_kinds[node->kind].traits & any_of_traits;
}

// Whether the operation writes its `access.memory`, and so finds its index there by following edges
// backwards. A transfer reads that one.
static inline bool kg_walks_backwards(const KgNode *node) {
    return kg_node_is(node, KG_STORES) && !kg_is_transfer(node);
}

static inline bool kg_needs_whole_wave(const KgNode *node) {
    return kg_node_is(node, KG_WHOLE_WAVE) ||
           (node->kind == KG_OP_LOAD_LDS_TILE && node->access.turn.transposed);
}

static inline bool kg_is_edge(const KgNode *node) {
    return kg_kinds[node->kind].section == KG_IN_EDGES;
}

static inline bool kg_has_regions(const KgNode *node) {
    const KgKindInfo *info = &kg_kinds[node->kind];
    return info->field_count && info->fields[info->field_count - 1].shape == KG_SHAPE_REGION;
}

#define KG_FOR_EACH_FIELD(field, node)                                                             \
    for (const KgField *field = kg_kinds[(node)->kind].fields,                                     \
                       *field##_end = field + kg_kinds[(node)->kind].field_count;                  \
         field < field##_end; field++)

static inline void *kg_field_address(const KgNode *node, const KgField *field) {
    return (char *)node + field->offset;
}

static inline bool kg_field_is_list(const KgField *field) {
    return field->shape == KG_SHAPE_VALUES || field->shape == KG_SHAPE_NAMES ||
           field->shape == KG_SHAPE_NUMBERS;
}

// For fields that are neither lists nor regions.
static inline uint32_t kg_field_get(const KgNode *node, const KgField *field) {
    const void *address = kg_field_address(node, field);
    if (field->size == sizeof(uint8_t))
        return *(const uint8_t *)address;
    return field->size == sizeof(uint16_t) ? *(const uint16_t *)address
                                           : *(const uint32_t *)address;
}

static inline void kg_field_set(KgNode *node, const KgField *field, uint32_t value) {
    void *address = kg_field_address(node, field);
    if (field->size == sizeof(uint8_t))
        *(uint8_t *)address = (uint8_t)value;
    else if (field->size == sizeof(uint16_t))
        *(uint16_t *)address = (uint16_t)value;
    else
        *(uint32_t *)address = value;
}

// Whether the text leaves it out. Not for regions.
static inline bool kg_field_is_default(const KgNode *node, const KgField *field) {
    if (field->flags & KG_FIELD_REQUIRED)
        return false;
    if (kg_field_is_list(field))
        return !((const KgIds *)kg_field_address(node, field))->count;
    return kg_field_get(node, field) <= !!(field->flags & KG_FIELD_ONE_IF_ABSENT);
}

// The expressions in a field of values or names, as a list that borrows from the node.
static inline KgIds kg_field_exprs(const KgNode *node, const KgField *field) {
    void *address = kg_field_address(node, field);
    if (field->shape == KG_SHAPE_VALUE || field->shape == KG_SHAPE_NAME)
        return (KgIds){.items = address, .count = *(KgExpr *)address != 0};
    if (field->shape == KG_SHAPE_VALUES || field->shape == KG_SHAPE_NAMES)
        return *(KgIds *)address;
    return (KgIds){0};
}

// The type that a bare literal takes in this field, or KG_NO_TYPE.
static inline KgType kg_field_type(const KgNode *node, const KgField *field) {
    switch (field->want) {
    case KG_WANT_NODE_TYPE:
        return node->type;
    case KG_WANT_ACCUMULATOR:
        return kg_accumulator_type(node->type);
    case KG_WANT_B_TYPE:
        return kg_b_type(node);
    case KG_WANT_SCALE:
        return KG_E8M0;
    case KG_WANT_BOOL:
        return KG_BOOL;
    case KG_WANT_U32:
    case KG_WANT_INDEX:
        return KG_U32;
    default:
        return KG_NO_TYPE;
    }
}

#endif
