// What the files of the lowering share. It runs through the control graph once, keeping for each
// dword of each register the machine value that it holds at that point, and so builds SSA directly.
#ifndef KG_CODEGEN_LOWER_LOWERING_H
#define KG_CODEGEN_LOWER_LOWERING_H

#include "analysis/access.h"
#include "codegen/expand/expand.h"
#include "launch/layout.h"

// One dword of a register, or one element of a register of bools.
typedef struct Variable {
    KgValue value; // 0 while it is unwritten
    bool scalar, is_bool;
    uint32_t mark;
} Variable;

typedef struct Change {
    uint32_t variable;
    KgValue value;
} Change;

typedef KG_VECTOR(Change) Changes;
typedef KG_VECTOR(KgScalar) Scalars;

// What is known here of whether the chip's 2D messages can serve each `send_load_2d`.
typedef enum Surfaces { SURFACES_UNTESTED, SURFACES_FIT, SURFACES_UNFIT } Surfaces;

typedef struct Lowering {
    KgKernel *kernel;
    KgMachine *machine;
    KgArena *arena;
    KgEmitter emitter;
    KgSymbolic *symbolic;
    KgPlaces arguments, lds;
    KgMap stored;        // the pointers whose buffers may be written
    bool *orders_global; // by node id, for barriers
    const bool *awaited; // by node id, for transfers; NULL until one is met
    bool failed;

    KgValue mask;
    Surfaces surfaces;
    KgValue *given;           // by symbol id: what `unroll` or `set_coordinate` gives
    uint32_t *first_variable; // by symbol id; 0 until the register is met
    KG_VECTOR(Variable) variables;
    Changes journal; // the values that writes replaced, while some arm is open
    unsigned open_arms;
    uint32_t marks;

    KgWalk walk;
    bool steady; // no name changes its value, so `values` keeps what `walk` has met
    KgMap part_starts;
    Scalars values;   // by expression
    Scalars elements; // of the statement's operand or result
    KgIds dwords;     // for whoever lowers the statement
} Lowering;

void kg_lower_refuse(Lowering *lowering, const char *format, ...) KG_PRINTF(2);

// Says why the present operation becomes a sequence, where another chip has an instruction.
#define kg_lower_emulated(lowering, ...) kg_emit_emulated(&(lowering)->emitter, __VA_ARGS__)

// Fills `stored` and `orders_global`.
void kg_lower_survey_stores(Lowering *lowering);

// Whether to go on: false after an error, and one is reported if the code has grown too large.
bool kg_lower_has_room(Lowering *lowering);

// Registers. With `slots`, a part counts slots of a permuted register, not its elements.
KgScalar kg_lower_read(Lowering *lowering, KgExpr name, uint32_t element, bool slots);
void kg_lower_write(Lowering *lowering, KgExpr name_or_part, const KgScalar *elements, bool slots);
void kg_lower_forget(Lowering *lowering, KgExpr name);
uint32_t kg_lower_variables(Lowering *lowering, KgExpr name, uint32_t *count);
void kg_lower_set(Lowering *lowering, uint32_t variable, KgValue value);

// An operand or a result in dwords, as memory holds it. A register that lies so is not taken apart.
KgValue *kg_lower_dwords(Lowering *lowering, KgExpr expr, uint32_t count, bool slots);
void kg_lower_write_dwords(Lowering *lowering, KgExpr name_or_part, const KgValue *dwords,
                           bool slots);
bool kg_lower_keeps_dwords(const Lowering *lowering, KgExpr expr);

// For values of a variable, where 0 is unwritten: reading that is a fault, so anything will do.
KgValue kg_lower_or_anything(const Lowering *lowering, uint32_t variable, KgValue value);
KgValue kg_lower_choose(Lowering *lowering, KgValue truth, KgValue chosen, KgValue other);

// An arm's writes are taken back when it closes, and returned; those to scalars stay if asked.
uint32_t kg_lower_open_arm(Lowering *lowering);
Changes kg_lower_close_arm(Lowering *lowering, uint32_t start, bool keep_scalars);

// Elements in dwords, as memory holds them. A dword is 0 until some of it is written, and the bits
// that are not are arbitrary.
static inline uint32_t kg_dwords_of(KgType type, uint32_t count) {
    return (count * kg_memory_bits(type) + 31) / 32;
}

static inline KgValue *kg_lower_new_dwords(const Lowering *lowering, KgType type, uint32_t count) {
    return KG_NEW_ARRAY(lowering->arena, KgValue, kg_dwords_of(type, count));
}

void kg_lower_copy_bits(Lowering *lowering, KgValue *to, uint32_t to_bit, const KgValue *from,
                        uint32_t from_bit, uint32_t length);
void kg_lower_put_element(Lowering *lowering, KgType type, KgValue *dwords, uint32_t index,
                          KgScalar element);
KgScalar kg_lower_element_at(Lowering *lowering, KgType type, const KgValue *dwords,
                             uint32_t offset); // in bits

// Expressions. The first fills `lowering->elements`, broadcasting if need be.
const KgScalar *kg_lower_elements(Lowering *lowering, KgExpr expr, uint32_t count, bool slots);
KgScalar *kg_lower_own_elements(Lowering *lowering, KgExpr expr, uint32_t count); // a copy of them
KgScalar kg_lower_value(Lowering *lowering, KgExpr expr);
void kg_lower_assign(Lowering *lowering, const KgNode *node);
KgScalar kg_lower_first_lane(Lowering *lowering, KgScalar value);
KgScalar kg_lower_lane_zero(Lowering *lowering, KgScalar value); // whatever the mask
KgValue kg_lower_entry(Lowering *lowering, KgOpcode opcode, uint32_t immediate);
KgValue kg_lower_flat_index(Lowering *lowering); // of the work-item in its workgroup

// Of any combiner but the exchanges.
KgScalar kg_lower_combine(Lowering *lowering, KgCombiner combiner, KgType type, KgScalar a,
                          KgScalar b);

// Refuses a type that the chip can only move.
bool kg_lower_can_compute(Lowering *lowering, KgType type);

// Whether a bool holds in some active lane; for one on which they must agree, its value.
KgValue kg_lower_any(Lowering *lowering, KgValue truth);
KgValue kg_lower_agreed(Lowering *lowering, KgValue truth);

// A run's address, as the operands and attributes of an access.
typedef struct Address {
    KgValue operands[KG_ACCESS_DATA];
    KgValue in_bounds;
    uint32_t immediate;
    KgValue first_bit; // where the run starts in its first byte
} Address;

Address kg_lower_address(Lowering *lowering, const KgNode *node, const KgRun *run, bool wide,
                         bool once_a_wave);

uint8_t kg_lower_access_flags(const Lowering *lowering, const KgNode *node);

// One instruction. `dwords` are a store's data, or get a load's results.
void kg_lower_emit_access(Lowering *lowering, KgInstruction model, const Address *address,
                          KgValue *dwords);

// Stores the dwords of all the elements of an operation that has KG_STORES, or else loads them.
void kg_lower_runs(Lowering *lowering, const KgNode *node, const KgAccess *access, KgValue *dwords);

// Whether the chip would move a scoped element in halves, between which an atomic or another scoped
// access could come. The second function moves one such element whole.
bool kg_lower_would_tear(Lowering *lowering, const KgNode *node);
void kg_lower_whole_access(Lowering *lowering, const KgNode *node, const Address *address,
                           KgValue dwords[2]);

// At the kernel's start, if LDS has a lock.
void kg_lower_free_lock(Lowering *lowering);

// Lowers both ways of a uniform branch, or the one that a constant takes. `truth` is passed on.
typedef void LowerArm(Lowering *lowering, const KgNode *node, bool taken, KgValue truth);
void kg_lower_branch(Lowering *lowering, const KgNode *node, KgValue taken, LowerArm *lower_arm,
                     KgValue truth);

// For a `for_loop` after its `init`: the value of its counter before which 2D messages can serve
// all its `send_load_2d`s, and its condition holds. 0 if it has none, or each must be tested in
// place.
KgValue kg_lower_fitting_end(Lowering *lowering, const KgNode *loop);

void kg_lower_region(Lowering *lowering, const KgNode *owner, const KgRegion *region);
void kg_lower_conditional(Lowering *lowering, const KgNode *node);
void kg_lower_loop(Lowering *lowering, const KgNode *node);
void kg_lower_access(Lowering *lowering, const KgNode *node);
void kg_lower_transfer(Lowering *lowering, const KgNode *node);
void kg_lower_transposed_load(Lowering *lowering, const KgNode *node);
void kg_lower_block_2d(Lowering *lowering, const KgNode *node);
void kg_lower_atomic(Lowering *lowering, const KgNode *node);
void kg_lower_multiply(Lowering *lowering, const KgNode *node);
void kg_lower_dpas(Lowering *lowering, const KgNode *node);
void kg_lower_shuffle(Lowering *lowering, const KgNode *node);
void kg_lower_exchange(Lowering *lowering, const KgNode *node);
void kg_lower_reduce(Lowering *lowering, const KgNode *node);
void kg_lower_seed(Lowering *lowering, const KgNode *node);

#endif
