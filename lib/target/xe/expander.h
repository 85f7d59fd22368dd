// What the files of the expansion into finished instructions share.
#ifndef KG_TARGET_XE_EXPANDER_H
#define KG_TARGET_XE_EXPANDER_H

#include "target/xe/xe.h"

// A bool that was computed in a flag. What has been read of it decides which copies remain.
typedef struct Mask {
    uint32_t store; // the `mov` to its scalar
    bool movable;   // whether the instruction before that could write the scalar itself
    bool flag_read, scalar_read;
} Mask;

typedef struct Flag {
    KgValue value; // that it holds, or 0
    uint32_t last_use;
} Flag;

// An `if` or a loop that is open.
typedef struct Construct {
    uint32_t first_label; // of the second arm, or of the loop's head
    uint32_t last_label, outer_join;
    bool masked; // it branches with `goto`
    bool has_else;
} Construct;

typedef struct Expander {
    KgMachine *machine;
    XeKernel *kernel;
    KgArena *arena;
    const KgInstruction *current;
    uint32_t place;
    const uint32_t *partners;

    Flag flags[XE_MAX_FLAGS];
    uint32_t clock;
    uint32_t *uses_left, *mask_numbers; // by value; the second is an index into `masks`, plus 1
    KG_VECTOR(Mask) masks;

    bool indexes_scratch; // a0.2 holds the surface of scratch memory
    unsigned spills;

    KG_VECTOR(Construct) constructs;
    uint32_t join; // where disabled threads wait next; 0 while none can be disabled
} Expander;

// Some lanes of the thread. One lane alone stands for the thread as a whole.
typedef struct Lanes {
    uint8_t first, count;
} Lanes;

static const Lanes one_lane = {0, 1};

// The lanes of the current instruction, in runs of at most `most`.
#define FOR_EACH_RUN(expander, lanes, is_one, most)                                                \
    for (Lanes lanes = {0, (is_one) ? 1 : (uint8_t)kg_min((most), (expander)->machine->wave)};     \
         lanes.first < ((is_one) ? 1 : (expander)->machine->wave); lanes.first += lanes.count)

static inline XeOperand immediate(XeType type, uint32_t bits) {
    return (XeOperand){.kind = XE_IMMEDIATE, .type = type, .bits = bits};
}

static inline XeOperand region(const Expander *expander, unsigned number, unsigned byte,
                               XeType type, unsigned stride) {
    return (XeOperand){.kind = XE_REGION,
                       .type = type,
                       .stride = (uint8_t)stride,
                       .bits = number * xe_register_bytes(expander->machine) + byte};
}

// A dword of r0.
static inline XeOperand thread_dword(const Expander *expander, unsigned index) {
    return region(expander, 0, 4 * index, XE_UD, 0);
}

// The number of the first or the second.
static inline unsigned temporary(const Expander *expander, unsigned index) {
    return expander->kernel->registers - XE_TEMPORARIES + index;
}

// Whole registers, from the one that an operand starts.
static inline XeOperand block(const Expander *expander, XeOperand start, unsigned registers) {
    unsigned granules = registers * xe_register_bytes(expander->machine) / XE_GRANULE;
    return (XeOperand){.kind = XE_BLOCK, .stride = (uint8_t)granules, .bits = start.bits};
}

static inline XeOperand special(XeOperandKind kind, XeType type) {
    return (XeOperand){.kind = kind, .type = type};
}

static inline KgValue input(const Expander *expander, unsigned index) {
    return kg_operands(expander->current)[index];
}

// The pointer lasts until the next instruction is emitted.
XeInstruction *kg_xe_emit(Expander *expander, XeOpcode opcode, Lanes lanes, XeOperand destination,
                          XeOperand first, XeOperand second);

static inline XeInstruction *emit_move(Expander *expander, Lanes lanes, XeOperand destination,
                                       XeOperand source) {
    return kg_xe_emit(expander, XE_MOV, lanes, destination, source, (XeOperand){0});
}

static inline XeInstruction *emit_bare(Expander *expander, XeOpcode opcode, Lanes lanes) {
    return kg_xe_emit(expander, opcode, lanes, (XeOperand){0}, (XeOperand){0}, (XeOperand){0});
}

// These lanes of a value; of a qword that is seen as dwords, the low ones.
XeOperand kg_xe_operand(Expander *expander, KgValue value, unsigned view, Lanes lanes);

// The most lanes of a run, for an instruction on these values of the current one.
unsigned kg_xe_longest_run(const Expander *expander, uint32_t first, uint32_t count);

// A `mov` that may merge with the one before it, and then also sets lanes that were not launched.
void kg_xe_fill(Expander *expander, Lanes lanes, XeOperand destination, XeOperand source);

// A flag that holds the bool, and one that may be overwritten.
uint8_t kg_xe_flag_of(Expander *expander, KgValue value);
uint8_t kg_xe_take_flag(Expander *expander);

// Makes the instruction depend on the flag.
static inline void predicate(XeInstruction *instruction, uint8_t flag, bool inverted) {
    instruction->flag = flag;
    instruction->options |= XE_PREDICATED | (inverted ? XE_INVERTED : 0);
}

void kg_xe_expand_bool(Expander *expander);
void kg_xe_drop_unread_masks(Expander *expander);

void kg_xe_expand_lanes(Expander *expander);
void kg_xe_expand_macro(Expander *expander);
void kg_xe_expand_address(Expander *expander);
void kg_xe_expand_branch(Expander *expander);
void kg_xe_expand_memory(Expander *expander);

// A copy between a vector and scratch memory.
void kg_xe_expand_spill(Expander *expander, KgValue vector, KgValue slot, bool stores);

XeInstruction *kg_xe_emit_send(Expander *expander, XeUnit unit, uint32_t descriptor,
                               XeOperand result, unsigned header);
void kg_xe_emit_fence(Expander *expander, XeUnit unit, uint32_t descriptor);

void kg_xe_expand_fetch(Expander *expander);
void kg_xe_emit_prologue(Expander *expander);
void kg_xe_emit_epilogue(Expander *expander);

#endif
