// The reader's view of the text: cursors, and instructions as written, before they have a meaning.
#ifndef KG_SIM_GFX_SYNTAX_H
#define KG_SIM_GFX_SYNTAX_H

#include "sim/gfx/program.h"

// Part of a copy of the source in which comments are blanks.
typedef struct Cursor {
    Session *session;
    const char *at, *end;
    const char *text; // where the copy starts
} Cursor;

typedef struct Word {
    const char *text;
    uint32_t length;
    KgLocation location;
} Word;

// For "%.*s".
#define WORD_TEXT(word) (int)kg_min((word).length, 80), (word).text

static inline bool word_is(Word word, const char *text) {
    return word.length && word.text[0] == text[0] && !strncmp(word.text, text, word.length) &&
           !text[word.length];
}

// These skip blanks first.
KgLocation kg_gfx_sim_here(Cursor *cursor);
bool kg_gfx_sim_at_end(Cursor *cursor);
bool kg_gfx_sim_accept(Cursor *cursor, char character);
void kg_gfx_sim_expect(Cursor *cursor, char character);
void kg_gfx_sim_expect_end(Cursor *cursor);
Word kg_gfx_sim_word(Cursor *cursor);   // empty if there is none
Word kg_gfx_sim_symbol(Cursor *cursor); // a word, or what lies between quotes
int64_t kg_gfx_sim_integer(Cursor *cursor);

typedef enum Notation { NOT_A_NUMBER, DECIMAL, BIT_PATTERN, REAL } Notation;

// A constant's `bits` are those of an int64_t or a double until its type is known. `off` is ABSENT.
typedef struct WrittenOperand {
    Operand operand;
    Notation notation;
} WrittenOperand;

typedef enum ModifierName {
    MODIFIER_OFFSET,
    MODIFIER_OFFSET0,
    MODIFIER_OFFSET1,
    MODIFIER_OFFEN,
    MODIFIER_SC0,
    MODIFIER_SC1,
    MODIFIER_NT,
    MODIFIER_GLC,
    MODIFIER_CLAMP,
    MODIFIER_OP_SEL,
    MODIFIER_OP_SEL_HI,
    MODIFIER_NEG_LO,
    MODIFIER_NEG_HI,
    MODIFIER_VMCNT,
    MODIFIER_LGKMCNT,
    MODIFIER_EXPCNT,
    MODIFIER_DST_SEL,
    MODIFIER_DST_UNUSED,
    MODIFIER_SRC0_SEL,
    MODIFIER_SRC1_SEL,
    MODIFIER_QUAD_PERM,
    MODIFIER_ROW_SHL,
    MODIFIER_ROW_SHR,
    MODIFIER_ROW_ROR,
    MODIFIER_WAVE_SHL,
    MODIFIER_WAVE_SHR,
    MODIFIER_WAVE_ROL,
    MODIFIER_WAVE_ROR,
    MODIFIER_ROW_MIRROR,
    MODIFIER_ROW_HALF_MIRROR,
    MODIFIER_ROW_BCAST,
    MODIFIER_ROW_MASK,
    MODIFIER_BANK_MASK,
    MODIFIER_BOUND_CTRL,
    MODIFIER_COUNT,
} ModifierName;

// The values of dst_sel, src0_sel and src1_sel: four bytes, two words, the dword.
enum { SELECT_WORD_0 = 4, SELECT_DWORD = 6 };

typedef struct Modifier {
    int64_t value; // a list is packed, first item lowest
    KgLocation location;
    uint32_t items;
} Modifier;

typedef enum Suffix { NO_SUFFIX, SUFFIX_E32, SUFFIX_E64, SUFFIX_SDWA, SUFFIX_DPP } Suffix;

enum { MAX_OPERANDS = 5 };

// Decoding takes operands and modifiers from here; any that are left over are errors.
typedef struct Syntax {
    Session *session;
    Instruction *instruction;
    Suffix suffix;
    WrittenOperand operands[MAX_OPERANDS];
    uint32_t operand_count, operands_taken;
    uint64_t present; // a bit for each modifier not yet taken
    Modifier modifiers[MODIFIER_COUNT];
} Syntax;

static inline bool has_modifier(const Syntax *syntax, ModifierName name) {
    return syntax->present >> name & 1;
}

void kg_gfx_sim_parse_operands(Cursor *cursor, Syntax *syntax);
int64_t kg_gfx_sim_take_modifier(Syntax *syntax, ModifierName name, int64_t absent);
void kg_gfx_sim_refuse_leftovers(const Syntax *syntax);

enum Allowed {
    ALLOW_SGPR = 1,
    ALLOW_VGPR = 2,
    ALLOW_AGPR = 4,
    ALLOW_INLINE = 8,
    ALLOW_LITERAL = 16,
    ALLOW_OFF = 32,
    ALLOW_MODIFIERS = 64,
    ALLOW_CONSTANT = ALLOW_INLINE | ALLOW_LITERAL,
    ALLOW_ANY_VECTOR = ALLOW_VGPR | ALLOW_AGPR,
};

// The next operand: `count` registers, or a constant of the type.
Operand kg_gfx_sim_take_operand(Syntax *syntax, unsigned allowed, Type type, unsigned count);

// The next operand, which is a number that goes into a field of the instruction.
int64_t kg_gfx_sim_take_immediate(Syntax *syntax, int64_t low, int64_t high);

static inline unsigned registers_for(unsigned bits) {
    return (bits + 31) / 32;
}

static inline Operand implicit_operand(unsigned first) {
    return first == SCC ? (Operand){.kind = REGISTERS, .first = SCC, .count = 1, .width = 1}
                        : (Operand){.kind = REGISTERS, .first = first, .count = 2, .width = 64};
}

// Decodes the rest of a statement. A branch leaves its label in `target`.
Instruction kg_gfx_sim_decode(Cursor *cursor, const KgMap *opcodes, Word mnemonic, Word *target);
void kg_gfx_sim_decode_vector(Syntax *syntax);
const LaneMap *kg_gfx_sim_decode_lane_map(Syntax *syntax); // NULL without a DPP control

void kg_gfx_sim_start_descriptor(Program *program, KgLocation location);
void kg_gfx_sim_read_setting(Cursor *cursor, Word directive, Program *program);
void kg_gfx_sim_check_descriptor(Session *session, Program *program);
void kg_gfx_sim_check_registers(Session *session, Program *program, const Instruction *instruction);
void kg_gfx_sim_check_metadata(Cursor yaml, Program *program);

#endif
