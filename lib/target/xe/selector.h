// What the files of instruction selection share.
#ifndef KG_TARGET_XE_SELECTOR_H
#define KG_TARGET_XE_SELECTOR_H

#include "target/xe/xe.h"

// How many input instructions back an equal value is still worth its register.
enum { SHARING_REACH = 24 };

typedef struct Source {
    KgValue value;
    uint8_t view;
} Source;

// The attributes of an instruction that is yet to be made.
typedef struct Model {
    uint8_t opcode, type, variant, flags;
    bool gives_qwords;
    uint16_t bytes;
    uint32_t immediate, result_count, operand_count;
} Model;

typedef struct ValueFacts {
    KgValue replacement; // of a value of the input
    uint32_t place;      // of the input instruction that it was made for, from 1
    uint32_t uses;
    KgValue high; // the dword with which some instruction takes it as a qword
} ValueFacts;

typedef struct OpenLoop {
    uint32_t place, output_place;
    KgCode hoisted;
    uint32_t spare[2]; // units of each file that more hoisted values may take
} OpenLoop;

// Of a 2D block.
typedef struct Header {
    KgValue value, fields[XE_HEADER_DWORDS];
    uint32_t place;
} Header;

enum { RECENT_HEADERS = 8 };

typedef struct Selector {
    KgMachine *machine;
    KgArena *arena;
    KgCode entry, code;
    KG_VECTOR(ValueFacts) facts;
    KG_VECTOR(OpenLoop) loops;
    KgMap shared;                   // what kg_xe_share has made
    KgMap entry_values;             // what stands in `entry`
    Header headers[RECENT_HEADERS]; // a ring
    uint32_t header_count;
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

static inline bool xe_is_double(const KgInstruction *instruction) {
    return instruction->type == KG_F64 ||
           (instruction->opcode == KG_M_CONVERT && instruction->variant == KG_F64);
}

// Appends an instruction with these operands and new results.
KgInstruction *kg_xe_append(Selector *selector, Model model, const KgValue *operands);

// The same for one whose result is a bool.
KgValue kg_xe_append_bool(Selector *selector, Model model, const KgValue *operands);

// The same for a pure instruction with one result of `size` units in `file`, but it reuses an equal
// one nearby, and moves out of the innermost loop if it can and registers are to spare.
KgValue kg_xe_share(Selector *selector, Model model, const KgValue *operands, XeFile file,
                    unsigned size);

// Whether so many vectors made of this value and constants alone would leave the innermost loop.
bool kg_xe_would_hoist(const Selector *selector, KgValue value, unsigned vectors);

// Whether it is the same all through the innermost loop; false outside loops.
bool kg_xe_is_invariant(const Selector *selector, KgValue value);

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

// The qword that already holds these two dwords; 0 if there is none.
KgValue kg_xe_find_whole(const Selector *selector, KgValue low, KgValue high);

// That qword, or a new one: in any register, or in a vector.
KgValue kg_xe_whole(Selector *selector, KgValue low, KgValue high);
KgValue kg_xe_whole_vector(Selector *selector, KgValue low, KgValue high);

// The low (0) or high (1) dword of a qword.
static inline KgValue half_of(Selector *selector, KgValue whole, unsigned half) {
    return unary(selector, XE_MOV, XE_UD,
                 (Source){whole, (uint8_t)(XE_UD + 4 * half * XE_VIEW_BYTE)});
}

// The address of the current access, plus `extra` bytes. That of a block is in the first lane only.
KgValue kg_xe_address(Selector *selector, uint32_t extra, bool is_block);

// The dword of `value` in the lane of that number, which is below the wave's size.
KgValue kg_xe_pick(Selector *selector, KgValue value, KgValue lane);

// The definition of a value that only the current instruction uses, and that is near enough to be
// merged into it; else NULL.
const KgInstruction *kg_xe_absorbable(const Selector *selector, KgValue value);

// Makes `value` stand for a result of the current instruction.
void kg_xe_replace(Selector *selector, unsigned result, KgValue value);

// The same for that result and the next, and the halves of a qword.
void kg_xe_replace_halves(Selector *selector, unsigned result, KgValue whole);

// Each returns false if the current instruction is not of its kind.
bool kg_xe_select_wide(Selector *selector);
bool kg_xe_select_shuffle(Selector *selector);
bool kg_xe_select_integer(Selector *selector);
bool kg_xe_select_float(Selector *selector);
bool kg_xe_select_memory(Selector *selector);

void kg_xe_select_load_2d(Selector *selector);

// Notes the operands that an instruction of the input will take as qwords.
void kg_xe_note_qwords(Selector *selector, const KgInstruction *instruction);

const uint8_t *kg_xe_find_unfenced_stores(const KgMachine *machine, KgArena *arena);

#endif
