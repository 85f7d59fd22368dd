// Small questions about the control graph that the passes of this folder share.
#ifndef KG_PASSES_TENSOR_SURVEY_H
#define KG_PASSES_TENSOR_SURVEY_H

#include "passes/tensor/build.h"

// Copies out the accesses that an operation makes, each to one memory: none, itself, or the two
// sides of a transfer. Returns how many. One stores if it has KG_STORES.
unsigned kg_tensor_sides(const KgNode *node, KgNode sides[2]);

// A key for the memory that such an access touches. All pointers that may alias have one.
uint64_t kg_tensor_buffer(const KgKernel *kernel, const KgNode *access);

// The keys of the memories that the kernel stores to.
KgMap kg_tensor_stored_buffers(const KgKernel *kernel, KgArena *arena);

// Whether it is a plain load, into a whole register, of a `user` whose contents never change.
bool kg_tensor_loads_constant(const KgKernel *kernel, const KgMap *stored, const KgNode *node);

// Calls `visit` for each register, dimension or part that the node itself names, its result last.
typedef void NameVisitor(void *data, const KgNode *node, KgExpr name);
void kg_tensor_visit_names(KgWalk *walk, const KgNode *node, NameVisitor *visit, void *data);

// Adds to `counts`, by whole symbol, how often the operations name it, at any depth.
void kg_tensor_count_names(KgWalk *walk, const KgRegion *operations, KgMap *counts);

// Whether the operations, at any depth, hold one that the test accepts.
typedef bool NodeTest(const KgKernel *kernel, const KgNode *node);
bool kg_tensor_contains(const KgKernel *kernel, const KgRegion *operations, NodeTest *test);

// Whether `after=` or a label says more than the order of the text.
bool kg_tensor_is_ordered(const KgRegion *region);

// The dimension's size if that is a constant that fits a u32, else 0.
uint32_t kg_tensor_size(KgKernel *kernel, KgExpr dimension);

// The same for its stride.
uint32_t kg_tensor_stride(KgKernel *kernel, KgExpr dimension);

// The dimensions that the operation gives, borrowed.
KgIds kg_tensor_given_by(KgNode *node);

// How many elements a lane had best move at once: a power of two.
static inline uint32_t widest_run(const KgChip *chip, KgType type) {
    return chip->access_bytes * 8 >> (kg_bit_length(kg_memory_bits(type)) - 1);
}

static inline bool is_plain_barrier(const KgNode *node) {
    return node->kind == KG_OP_BARRIER && !node->names.count;
}

// Whether some lanes may be off in its regions.
static inline bool masks_lanes(const KgNode *node) {
    return node->kind == KG_OP_DO_WHILE ||
           (node->kind == KG_OP_CONDITIONAL && node->flow.mode != KG_MODE_BRANCH);
}

static inline bool is_access(const KgNode *node) {
    return kg_node_is(node, KG_LOADS | KG_STORES);
}

static inline bool is_global(const KgKernel *kernel, const KgNode *node) {
    return is_access(node) && kind_of(kernel, node->access.memory) == KG_DIM_USER;
}

static inline bool is_shared(const KgKernel *kernel, const KgNode *node) {
    return kg_is_transfer(node) || (is_access(node) && !is_global(kernel, node));
}

static inline bool lists(const KgIds *list, KgExpr expr) {
    KG_FOR_EACH (const KgExpr, item, list)
        if (*item == expr)
            return true;
    return false;
}

// The operations from `first` to before `end`, borrowed.
static inline KgRegion span_of(const KgRegion *region, uint32_t first, uint32_t end) {
    return (KgRegion){.items = end > first ? region->items + first : NULL, .count = end - first};
}

#endif
