// What the stages of register allocation share. In order, they
//  - isolate every demand on registers behind copies, so that all demands can be met at once;
//  - find exactly where each value is live;
//  - coalesce: join the two sides of as many copies as can be into rigid bundles;
//  - assign each bundle its registers;
//  - rewrite the code, with the copies that are left.
// Only the last changes the machine, so a plan that does not fit is simply made again, if need be
// after codegen/allocate/spill.h has changed the code.
#ifndef KG_CODEGEN_ALLOCATE_PLAN_H
#define KG_CODEGEN_ALLOCATE_PLAN_H

#include "codegen/allocate/allocate.h"
#include "codegen/allocate/ranges.h"
#include "support/bits.h"

// How much a file gives up in order to fit. Each level includes those before it.
typedef enum Splitting {
    SPLIT_NOTHING,
    SPLIT_UNEVEN_TUPLES, // whose values live for very different times; and none is built ahead
    SPLIT_TUPLES,
    SPLIT_EVERYTHING,
} Splitting;

// A value or a copy of one, which stays in one register all its life. The first
// KG_MAX_REGISTER_FILES nodes stand for unit 0 of each file.
typedef struct Node {
    Range *ranges;
    KgValue value;
    uint32_t content; // the node that it is a plain copy of, or itself
    uint32_t step;    // that defines it
    uint16_t physical;
    uint16_t alignment, span; // of the tuple that it starts, or else its size
    uint8_t file, size;       // a constant has no size
    bool fixed;
} Node;

typedef enum StepKind {
    STEP_INSTRUCTION,
    // Parallel copies within one file and size.
    STEP_GATHER,  // into a tuple
    STEP_SCATTER, // out of one
    STEP_MOVE,
    STEP_TRANSFER, // one copy from a constant, another file or another size
    STEP_RESERVE,  // of two registers, through which the next step copies within scratch
} StepKind;

typedef struct Step {
    uint32_t *operands;    // nodes
    uint32_t first_result; // the nodes of results are consecutive
    uint32_t result_count, operand_count;
    uint32_t place; // of the instruction that it is or serves
    uint16_t loop_depth;
    uint8_t kind;
} Step;

// `node` must lie `offset` units after `anchor`.
typedef struct Bond {
    uint32_t node, anchor, offset;
} Bond;

typedef KG_VECTOR(Bond) Bonds;

// Nodes at fixed distances from each other, as a tree whose root describes the whole. Positions
// count units from the root's node.
typedef struct Bundle {
    Range **lanes; // when each of its units is taken
    uint32_t parent;
    int32_t offset; // from the parent
    int32_t low;    // the position of lane 0
    uint32_t width;
    uint32_t weight;           // about what it costs to merge it into another
    uint32_t modulus, residue; // which units the root may have
    uint32_t span;             // of its widest tuple
} Bundle;

typedef struct Plan {
    KgMachine *machine;
    const KgRegisterModel *model;
    const KgConstraints *const *constraints; // by place; NULL where there are none
    const Splitting *splitting;              // by file
    KgArena *arena;

    KG_VECTOR(Node) nodes;
    KG_VECTOR(Step) steps;
    Bonds bonds;
    uint32_t *step_at; // by place
    Bundle *bundles;   // by node

    // Set by a stage that returns false.
    uint32_t full_file, full_step;
    bool overfull; // more is live at once than the file holds, so only spilling can help
} Plan;

// An operand tuple that is only read, and so can be built once for all who name the same values.
typedef struct SharedTuple {
    const KgInstruction *instruction; // the first to use it
    const KgConstraints *constraints;
    const KgTuple *tuple;
    uint32_t place;           // it is built just before this
    struct SharedTuple *next; // built at the same place
    const uint32_t *nodes;    // once built
} SharedTuple;

typedef struct Sharing {
    SharedTuple **built_at;        // by place
    KG_VECTOR(SharedTuple *) uses; // for each operand tuple in order; NULL if it is not shared
} Sharing;

Sharing kg_allocator_share_tuples(const Plan *plan);
void kg_allocator_isolate(Plan *plan);
bool kg_allocator_find_ranges(Plan *plan);
void kg_allocator_coalesce(Plan *plan);
bool kg_allocator_assign(Plan *plan);
void kg_allocator_rewrite(Plan *plan);

typedef struct RegisterClass {
    uint8_t file, size;
} RegisterClass;

// The tuple's file, and the size of what is copied into it from outside that file.
static inline RegisterClass tuple_class(const KgMachine *machine, const KgInstruction *instruction,
                                        const KgConstraints *constraints, const KgTuple *tuple) {
    for (uint32_t i = 0; i < tuple->count; i++) {
        const KgValueInfo *info = kg_value(machine, instruction->values[tuple->first + i]);
        if (info->definition)
            return (RegisterClass){info->file, info->size};
    }
    return (RegisterClass){constraints->constant_file, constraints->constant_size};
}

static inline bool is_tied(const KgConstraints *constraints, uint32_t operand) {
    return operand - constraints->tied_operand < constraints->tied_count;
}

// The results that a marker's values flow to.
static inline const KgValue *merged_values(const KgMachine *machine, const uint32_t *partners,
                                           uint32_t place) {
    const KgInstruction *marker = machine->code.items[place];
    return (marker->result_count ? marker : machine->code.items[partners[place]])->values;
}

// The first of the open loops, given by where they start, that starts after `time`.
static inline uint32_t outermost_loop_after(const KgIds *starts, uint32_t time) {
    uint32_t low = 0, high = starts->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (starts->items[middle] > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// The root of a node's bundle, and the node's position in it.
static inline uint32_t find_bundle(const Plan *plan, uint32_t node, int32_t *position) {
    for (*position = 0; plan->bundles[node].parent != node; node = plan->bundles[node].parent)
        *position += plan->bundles[node].offset;
    return node;
}

#endif
