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

WrittenOperand kg_gfx_sim_parse_operand(Cursor *cursor);

typedef enum ModifierName {
    MODIFIER_OFFSET,
    MODIFIER_OFFSET0,
    MODIFIER_OFFSET1,
    MODIFIER_OFFEN,
    MODIFIER_SC0,
    MODIFIER_SC1,
    MODIFIER_NT,
    MODIFIER_GLC,
    MODIFIER_SLC,
    MODIFIER_TH,
    MODIFIER_SCOPE,
    MODIFIER_NV,
    MODIFIER_SCALE_OFFSET,
    MODIFIER_LDS,
    MODIFIER_BITOP3,
    MODIFIER_BYTE_SEL,
    MODIFIER_SCALE_SEL,
    MODIFIER_CBSZ,
    MODIFIER_BLGP,
    MODIFIER_A_FORMAT,
    MODIFIER_B_FORMAT,
    MODIFIER_A_SCALE,
    MODIFIER_B_SCALE,
    MODIFIER_A_REUSE,
    MODIFIER_B_REUSE,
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
    MODIFIER_ROW_NEWBCAST,
    MODIFIER_ROW_SHARE,
    MODIFIER_ROW_XMASK,
    MODIFIER_DPP8,
    MODIFIER_ROW_BCAST,
    MODIFIER_ROW_MASK,
    MODIFIER_BANK_MASK,
    MODIFIER_BOUND_CTRL,
    MODIFIER_FI,
    MODIFIER_COUNT,
} ModifierName;

// The values of dst_sel, src0_sel and src1_sel: four bytes, two words, the dword.
enum { SELECT_WORD_0 = 4, SELECT_DWORD = 6 };

// The values of `th` come in this order of kinds.
enum { FIRST_STORE_HINT = 8, FIRST_ATOMIC_HINT = 16, FIRST_RETURNING_HINT = 20 };

typedef struct Modifier {
    int64_t value; // a list is packed, first item lowest
    KgLocation location;
    uint32_t items;
} Modifier;

typedef enum Suffix {
    NO_SUFFIX,
    SUFFIX_E32,
    SUFFIX_E64,
    SUFFIX_SDWA,
    SUFFIX_E64_DPP,
    SUFFIX_DPP
} Suffix;

enum { MAX_OPERANDS = 6 };

// Decoding takes operands and modifiers from here; any that are left over are errors.
typedef struct Syntax {
    Session *session;
    Instruction *instruction;
    Word mnemonic; // as written, but for its suffix
    Suffix suffix;
    WrittenOperand operands[MAX_OPERANDS];
    uint32_t operand_count, operands_taken;
    uint64_t present; // a bit for each modifier not yet taken
    Modifier modifiers[MODIFIER_COUNT];
} Syntax;

static inline bool has_modifier(const Syntax *syntax, ModifierName name) {
    return syntax->present >> name & 1;
}

int64_t kg_gfx_sim_parse_swizzle(Cursor *cursor); // after the word
void kg_gfx_sim_parse_operands(Cursor *cursor, Syntax *syntax);
int64_t kg_gfx_sim_take_modifier(Syntax *syntax, ModifierName name, int64_t absent);
// A list with at most `items` bits.
unsigned kg_gfx_sim_take_list(Syntax *syntax, ModifierName name, unsigned items, unsigned absent);
void kg_gfx_sim_refuse_leftovers(const Syntax *syntax);

enum Allowed {
    ALLOW_SGPR = 1,
    ALLOW_VGPR = 2,
    ALLOW_AGPR = 4,
    ALLOW_INLINE = 8,
    ALLOW_LITERAL = 16,
    ALLOW_OFF = 32,
    ALLOW_MODIFIERS = 64,
    ALLOW_ODD = 128, // vector registers need no alignment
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

static inline Operand take_registers(Syntax *syntax, unsigned allowed, unsigned count) {
    return kg_gfx_sim_take_operand(syntax, allowed, U32, count);
}

static inline unsigned same_file(const Operand *operand) {
    return operand->first >= FIRST_AGPR ? ALLOW_AGPR : ALLOW_VGPR;
}

static inline Operand implicit_operand(unsigned first, unsigned width) {
    return (Operand){.kind = REGISTERS,
                     .first = (uint16_t)first,
                     .count = (uint16_t)(first == NULL_REGISTER ? 0 : registers_for(width)),
                     .width = (uint8_t)width};
}

// The whole of vcc or exec, which is one register in a wave of 32.
static inline Operand implicit_mask(const Syntax *syntax, unsigned first) {
    return implicit_operand(first, syntax->session->chip->lanes);
}

// Decodes the rest of a statement. A branch leaves its label in `target`.
Instruction kg_gfx_sim_decode(Cursor *cursor, const KgMap *opcodes, Word mnemonic, Word *target);
void kg_gfx_sim_decode_control(Cursor *cursor, Syntax *syntax, Word *target); // parses too
void kg_gfx_sim_decode_vector(Syntax *syntax);
void kg_gfx_sim_decode_recoding(Syntax *syntax);
void kg_gfx_sim_decode_matrix(Syntax *syntax);
void kg_gfx_sim_decode_memory(Syntax *syntax);
void kg_gfx_sim_check_encoding(Syntax *syntax);
void kg_gfx_sim_check_constant_bus(Syntax *syntax);
void kg_gfx_sim_check_dual(Session *session, const Instruction *first);
const LaneMap *kg_gfx_sim_decode_lane_map(Syntax *syntax); // NULL without a DPP control
const LaneMap *kg_gfx_sim_decode_swizzle(Syntax *syntax);

void kg_gfx_sim_start_descriptor(const Session *session, Program *program, KgLocation location);
void kg_gfx_sim_read_setting(Cursor *cursor, Word directive, Program *program);
void kg_gfx_sim_check_descriptor(Session *session, Program *program);
void kg_gfx_sim_check_registers(Session *session, Program *program, const Instruction *instruction);
void kg_gfx_sim_check_metadata(Cursor yaml, Program *program);

#endif
