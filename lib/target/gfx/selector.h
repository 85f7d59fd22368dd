// What the files of instruction selection share.
//
// Two sets of values are about: those of the shared instructions, here called inputs, and the new
// ones that `selected` maps them to. A constant is in both.
#ifndef KG_TARGET_GFX_SELECTOR_H
#define KG_TARGET_GFX_SELECTOR_H

#include "target/gfx/passes.h"

// A dword or a mask in `low` alone, or 64 bits in both.
typedef struct Operand {
    KgValue low, high;
    uint8_t modifiers; // NEGATE, ABSOLUTE
} Operand;

// The code of the kernel or of an open loop. What is added to an outer one runs before the loop.
typedef struct Level {
    KgCode code;
    uint32_t start;  // the place of its KG_M_LOOP
    uint32_t region; // where its code now ends: the kernel, or an arm of an `if`
} Level;

// A value that selection made for its own needs, and may use again.
typedef struct Derived {
    uint32_t opcode;
    KgValue sources[3], value;
    uint32_t region, last_use;
} Derived;

// A plain read of LDS that a later one may still join.
typedef struct OpenRead {
    KgInstruction *instruction;
    uint32_t index; // in its level's code
} OpenRead;

enum { MAX_OPEN_READS = 8 };

typedef struct Selector {
    KgMachine *machine;
    KgArena *arena;
    uint32_t place; // of the instruction in hand, from 1
    KgLocation location;

    // By input.
    KgValue *selected;
    const uint32_t *uses;
    bool *prefers_vector;
    KgIds births; // by any value: the place after which it exists

    KG_VECTOR(Level) levels;
    uint32_t level; // the one that takes new instructions
    KG_VECTOR(bool) open_regions;
    KG_VECTOR(Derived) derived;
    KgMap derived_numbers;
    KgCode postponed;      // inputs that wait for their first use
    KgValue second_result; // the mask or the carry of the last instruction that had one

    KgValue argument_pointer, workgroup_ids[3], workitem_ids;
    KgValue *arguments; // by dword, if they were loaded on entry
    KgMap base_weights; // from an input base to how much it is used
    OpenRead open_reads[MAX_OPEN_READS];
    uint32_t open_read_count;
    bool copies_to_lds; // anywhere in the kernel
} Selector;

// What sets SCC for a uniform condition: a comparison, or S_AND_MASK of a mask with EXEC.
typedef struct Test {
    Opcode opcode;
    KgValue left, right;
    bool inverted;
} Test;

static inline Operand single(KgValue value) {
    return (Operand){.low = value};
}

static inline KgValue number(const Selector *selector, uint32_t bits) {
    return kg_dword(selector->machine, bits);
}

static inline KgValue selected(const Selector *selector, KgValue input) {
    return is_constant(selector->machine, input) ? input : selector->selected[input];
}

static inline KgValue source(const Selector *selector, const KgInstruction *input, unsigned index) {
    return selected(selector, kg_operands(input)[index]);
}

static inline Operand wide_source(const Selector *selector, const KgInstruction *input,
                                  unsigned index) {
    return (Operand){source(selector, input, index), source(selector, input, index + 1), 0};
}

static inline void define(Selector *selector, const KgInstruction *input, Operand result) {
    selector->selected[input->values[0]] = result.low;
    if (input->result_count > 1)
        selector->selected[input->values[1]] = result.high;
}

static inline bool is_vector(const Selector *selector, KgValue value) {
    return is_in(selector->machine, value, VECTOR);
}

static inline bool has_vector(const Selector *selector, Operand operand) {
    return is_vector(selector, operand.low) || is_vector(selector, operand.high);
}

static inline uint32_t loop_depth(const Selector *selector) {
    return selector->levels.count - 1;
}

// emit.c

// Adds a copy of `model` with these operands, and results that are still to be made.
KgInstruction *kg_gfx_append(Selector *selector, KgInstruction model, const KgValue *operands);
KgValue kg_gfx_make_result(Selector *selector, KgInstruction *instruction, unsigned index,
                           File file, unsigned size);

// An instruction of either ALU, its sources moved to where it can read them. As many are read as
// the opcode has.
Operand kg_gfx_emit(Selector *selector, Opcode opcode, const Operand *sources);
#define EMIT(selector, opcode, ...) kg_gfx_emit((selector), (opcode), (Operand[4]){__VA_ARGS__})

Operand kg_gfx_emit_with(Selector *selector, Opcode opcode, uint32_t immediate, Operand first,
                         Operand second);

// The same on dwords and masks.
KgValue kg_gfx_emit_values(Selector *selector, Opcode opcode, const KgValue *sources);
#define OP(selector, opcode, ...)                                                                  \
    kg_gfx_emit_values((selector), (opcode), (KgValue[3]){__VA_ARGS__})

// Like OP, but before the loops that do not change the sources, and shared with uses nearby.
KgValue kg_gfx_derive(Selector *selector, Opcode opcode, const KgValue *sources);
#define DERIVE(selector, opcode, ...) kg_gfx_derive((selector), (opcode), (KgValue[3]){__VA_ARGS__})

// How many of the open loops change the value.
uint32_t kg_gfx_level_of(const Selector *selector, KgValue value);

// The value in a register of this file. Only a uniform one can go to the scalars.
KgValue kg_gfx_to_file(Selector *selector, KgValue value, File file);

// At most one of two sources of a scalar instruction can be a literal.
static inline KgValue beside(Selector *selector, KgValue value, KgValue other) {
    return is_literal(selector->machine, value) && is_literal(selector->machine, other)
               ? kg_gfx_to_file(selector, value, SCALAR)
               : value;
}

// Like kg_gfx_to_file, for a member of a tuple, which gets its own copy of a constant.
KgValue kg_gfx_to_tuple(Selector *selector, KgValue value, File file);
Operand kg_gfx_to_registers(Selector *selector, Operand operand, File file);

// select.c

// The input's definition, if it has this opcode and is worth folding into its only user.
const KgInstruction *kg_gfx_foldable(const Selector *selector, KgValue input, unsigned opcode);

// select_entry.c
void kg_gfx_select_entry(Selector *selector);
KgValue kg_gfx_select_given(Selector *selector, const KgInstruction *input);

// select_condition.c
Test kg_gfx_test(Selector *selector, KgValue input);
KgValue kg_gfx_select_condition(Selector *selector, const KgInstruction *input);

// The operands of the test go to the front of `operands`, which has room for them.
KgInstruction *kg_gfx_append_test(Selector *selector, KgInstruction model, Test test,
                                  KgValue *operands);

// select_integer.c
KgValue kg_gfx_select_integer(Selector *selector, const KgInstruction *input);
Operand kg_gfx_select_wide(Selector *selector, const KgInstruction *input);
Operand kg_gfx_add_wide(Selector *selector, Operand a, Operand b); // on the vector unit
KgValue kg_gfx_bit_field(Selector *selector, KgValue value, unsigned offset, unsigned width,
                         bool is_signed);

// select_float.c
Operand kg_gfx_select_float(Selector *selector, const KgInstruction *input);
Operand kg_gfx_typed_source(const Selector *selector, const KgInstruction *input, KgType type,
                            unsigned index);

// select_narrow.c. The opcode is NONE if the chip has none for this conversion or rounding.
Opcode kg_gfx_narrow_opcode(const KgMachine *machine, const KgInstruction *input);
KgValue kg_gfx_select_narrow(Selector *selector, const KgInstruction *input);
// An insertion that packs what two roundings give, as one of both; else 0.
KgValue kg_gfx_fuse_roundings(Selector *selector, const KgInstruction *insert);

// select_lanes.c
Operand kg_gfx_select_lanes(Selector *selector, const KgInstruction *input);

// select_matrix.c
void kg_gfx_select_matrix(Selector *selector, const KgInstruction *input);

// select_tensor.c
bool kg_gfx_takes_tensor(const KgMachine *machine, const KgInstruction *model,
                         const KgValue *operands);
void kg_gfx_select_tensor(Selector *selector, const KgInstruction *input);

// select_order.c: what comes before an access for its scope, and after it.
void kg_gfx_release(Selector *selector, const KgInstruction *input);
void kg_gfx_acquire(Selector *selector, const KgInstruction *input);
void kg_gfx_select_barrier(Selector *selector, const KgInstruction *input);

// select_memory.c
void kg_gfx_weigh_access(Selector *selector, const KgInstruction *input);
void kg_gfx_select_access(Selector *selector, const KgInstruction *input);
const KgInstruction *kg_gfx_scalar_load(Selector *selector, Operand base, KgValue offset,
                                        uint32_t immediate, unsigned dwords);

#endif
