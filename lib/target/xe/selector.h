// What the files of instruction selection share.
#ifndef KG_TARGET_XE_SELECTOR_H
#define KG_TARGET_XE_SELECTOR_H

#include "target/xe/xe.h"

typedef struct Source {
    KgValue value;
    uint8_t view;
} Source;

// The attributes of an instruction that is yet to be made.
typedef struct Model {
    uint8_t opcode, type, variant, flags;
    uint16_t bytes;
    uint32_t immediate, result_count, operand_count;
} Model;

typedef struct ValueFacts {
    KgValue replacement; // of a value of the input
    uint32_t place;      // of the input instruction that it was made for, from 1
    uint32_t uses;
} ValueFacts;

typedef struct OpenLoop {
    uint32_t place, output_place;
    KgCode hoisted;
    uint32_t spare[2]; // units of each file that more hoisted values may take
} OpenLoop;

typedef struct Selector {
    KgMachine *machine;
    KgArena *arena;
    KgCode entry, code;
    KG_VECTOR(ValueFacts) facts;
    KG_VECTOR(OpenLoop) loops;
    KgMap shared;       // what kg_xe_share has made
    KgMap entry_values; // what stands in `entry`
    uint32_t spare_vectors;
    const uint8_t *unfenced; // by place: the memories with a store since their last fence

    const KgInstruction *current;
    uint32_t place, block_place; // its own, and that of the last marker
    bool uniform;                // whether new values are scalars
} Selector;

static inline Source as(XeType type, KgValue value) {
    return (Source){value, type};
}

static inline Source negated(Source source) {
    return (Source){source.value, source.view ^ XE_VIEW_NEGATED};
}

static inline KgValue literal(Selector *selector, uint32_t bits) {
    return kg_dword(selector->machine, bits);
}

static inline bool is_literal(const Selector *selector, KgValue value) {
    return !kg_value(selector->machine, value)->definition;
}

static inline KgValue operand(const Selector *selector, unsigned index) {
    return kg_operands(selector->current)[index];
}

// Appends an instruction with these operands and new results.
KgInstruction *kg_xe_append(Selector *selector, Model model, const KgValue *operands);

// The same for one whose result is a bool.
KgValue kg_xe_append_bool(Selector *selector, Model model, const KgValue *operands);

// The same for a pure instruction with one result of `size` units in `file`, but it reuses an equal
// one nearby, and moves out of the innermost loop if it can and registers are to spare.
KgValue kg_xe_share(Selector *selector, Model model, const KgValue *operands, XeFile file,
                    unsigned size);

// Whether a vector made of this value and constants alone would leave the innermost loop.
bool kg_xe_would_hoist(const Selector *selector, KgValue value);

// A model for `opcode`, whose constants are made legal: `sources` may change.
Model kg_xe_prepare(Selector *selector, XeOpcode opcode, unsigned view, Source *sources,
                    KgValue *operands);

// An instruction with as many sources as its opcode takes, the result seen through `view`.
KgValue kg_xe_compute(Selector *selector, XeOpcode opcode, unsigned variant, unsigned view,
                      Source *sources);

static inline KgValue unary(Selector *selector, XeOpcode opcode, XeType type, Source source) {
    return kg_xe_compute(selector, opcode, 0, type, &source);
}

static inline KgValue binary(Selector *selector, XeOpcode opcode, XeType type, KgValue a,
                             KgValue b) {
    return kg_xe_compute(selector, opcode, 0, type, (Source[]){as(type, a), as(type, b)});
}

static inline KgValue with_literal(Selector *selector, XeOpcode opcode, XeType type, KgValue a,
                                   uint32_t bits) {
    return binary(selector, opcode, type, a, literal(selector, bits));
}

// The minimum for XE_LT, the maximum for XE_GE.
static inline KgValue extreme(Selector *selector, XeCondition condition, XeType type, KgValue a,
                              KgValue b) {
    return kg_xe_compute(selector, XE_SEL, condition, type, (Source[]){as(type, a), as(type, b)});
}

static inline KgValue subtract(Selector *selector, XeType type, KgValue a, KgValue b) {
    return kg_xe_compute(selector, XE_ADD, 0, type, (Source[]){as(type, a), negated(as(type, b))});
}

// With XE_COMPARE a bool; with XE_CMP a dword, -1 where the condition holds and else 0.
KgValue kg_xe_compare(Selector *selector, XeOpcode opcode, XeCondition condition, XeType type,
                      KgValue a, KgValue b);
KgValue kg_xe_choose(Selector *selector, KgValue condition, KgValue a, KgValue b);
KgValue kg_xe_add3(Selector *selector, Source a, Source b, Source c);

// The value, or a copy of it, in a register: any, or one of this file.
KgValue kg_xe_in_register(Selector *selector, KgValue value);
KgValue kg_xe_in_file(Selector *selector, KgValue value, XeFile file);

// The definition of a value that only the current instruction uses, and that is near enough to be
// merged into it; else NULL.
const KgInstruction *kg_xe_absorbable(const Selector *selector, KgValue value);

// Makes `value` stand for a result of the current instruction.
void kg_xe_replace(Selector *selector, unsigned result, KgValue value);

// Each returns false if the current instruction is not of its kind.
bool kg_xe_select_integer(Selector *selector);
bool kg_xe_select_float(Selector *selector);
bool kg_xe_select_memory(Selector *selector);

const uint8_t *kg_xe_find_unfenced_stores(const KgMachine *machine, KgArena *arena);

#endif
