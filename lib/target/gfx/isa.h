// The instruction set as the passes of this back end see it: opcodes, registers and operands.
#ifndef KG_TARGET_GFX_ISA_H
#define KG_TARGET_GFX_ISA_H

#include "codegen/machine.h"

typedef enum Opcode {
    NONE = 0,
    BEFORE_FIRST_OPCODE = KG_M_FIRST_TARGET_OPCODE - 1,
#define OPCODE(name, ...) name,
#define ACCESS OPCODE
#include "target/gfx/opcodes.def"
#undef ACCESS
#undef OPCODE
    OPCODE_COUNT,
} Opcode;

typedef enum Unit { PSEUDO, CONTROL, SALU, SMEM, VALU, MATRIX, VMEM, LDS } Unit;

typedef enum Trait {
    EFFECT = 1 << 0, // of an access with data: it is a store
    BRANCH = 1 << 1,
    KEEPS_SCC = 1 << 2,
    SHORT = 1 << 3, // it has a 32-bit encoding too, which alone can take a literal
    COMPARES = 1 << 4,
    FLOAT = 1 << 5, // its sources are f32 or f64, and take modifiers
    HALF = 1 << 6,  // its sources are f16
    TRANSCENDENTAL = 1 << 7,
    READS_LANE = 1 << 8,
    NEEDS_VCC = 1 << 9,
    BUFFER = 1 << 10,
    TWO_OFFSETS = 1 << 11,
    READS_SCC = 1 << 12,
    UNCOUNTED = 1 << 13, // no wait relies on it to advance its counter
} Trait;

// `results` and `operands` have a letter for each operand of the assembly; a capital is 64 bits.
//     v V  vector registers         s S  scalar registers      M  a scalar pair that is one value
//     x X  either, or a constant    c C  scalars or a constant q  four scalars that are one value
//     d    vector data              e    scalar data           k  a 16-bit constant
//     o    a vector, or 0 for `off` n    a scalar or an inline constant
//     a    a matrix input           r    an MFMA's accumulators, or an inline constant
//     g    an accumulation register w    a vector, a scalar or an inline constant
//     i    VCC, not written         h    the result's old contents, not written
typedef struct OpcodeRow {
    const char *mnemonic, *results, *operands;
    uint8_t unit, dwords;
    uint16_t traits, swapped;
} OpcodeRow;

// The shared opcodes have empty rows.
extern const OpcodeRow kg_gfx_opcodes[OPCODE_COUNT];

static inline const OpcodeRow *row_of(const KgInstruction *instruction) {
    return &kg_gfx_opcodes[instruction->opcode];
}

static inline bool has_trait(const KgInstruction *instruction, unsigned traits) {
    return row_of(instruction)->traits & traits;
}

static inline bool writes_scc(const KgInstruction *instruction) {
    return row_of(instruction)->unit == SALU && !has_trait(instruction, KEEPS_SCC);
}

typedef enum File { SCALAR, VECTOR, ACCUMULATOR } File;

// Scalar registers by their number in the encodings.
enum { SCALAR_COUNT = 102, VCC = 106, M0 = 124, EXEC = 126, VECTOR_COUNT = 256 };

// The `flags` of a vector instruction; shift left by the number of the source.
enum { NEGATE = 1, ABSOLUTE = 8 };

// The `flags` of what holds a test, of the label that starts a loop, and of the branch back to it.
enum { INVERTED = 1, LOOP_HEAD = 1, LOOP_END = 1 };

enum {
    MAX_VMEM_OFFSET = (1 << 12) - 1, // a buffer's is unsigned, a global one signed with a bit more
    MAX_LDS_OFFSET = (1 << 16) - 1,
    MAX_SMEM_OFFSET = (1 << 20) - 1,
    MAX_PAIR_OFFSET = (1 << 8) - 1,
};

// The `immediate` of S_WAITCNT has a byte for each counter.
typedef enum Counter { VECTOR_MEMORY_COUNTER, LDS_AND_SCALAR_COUNTER, COUNTER_COUNT } Counter;
enum { NO_WAIT = 0xff };

static inline unsigned wait_count(const KgInstruction *wait, Counter counter) {
    return wait->immediate >> 8 * counter & NO_WAIT;
}

// One operand of the assembly. Until expansion it may be a tuple of several values.
typedef struct Slot {
    char letter;
    uint8_t first, count; // in the instruction's `values`
} Slot;

enum { MAX_SLOTS = 6 };

// How many registers an operand with this letter has.
unsigned kg_gfx_width(const KgInstruction *instruction, char letter);

// Results first; returns their number. An access with a `condition_count` has further values: the
// mask of its lanes, then what a load leaves in the others, if that matters.
unsigned kg_gfx_slots(const KgMachine *machine, const KgInstruction *instruction, Slot *slots);

static inline bool is_inline_integer(uint32_t bits) {
    return bits + 16 <= 64 + 16;
}

static inline bool is_short_integer(uint32_t bits) {
    return bits + 0x8000 <= UINT16_MAX;
}

// The spelling of these f32 bits if an inline constant has them, else NULL. As a 64-bit operand,
// such a constant stands for the f64 of the same value.
const char *kg_gfx_inline_float(uint32_t bits);

static inline bool is_constant(const KgMachine *machine, KgValue value) {
    return !kg_value(machine, value)->definition;
}

static inline bool is_literal(const KgMachine *machine, KgValue value) {
    uint32_t bits;
    return kg_value_is_constant(machine, value, &bits) && !is_inline_integer(bits) &&
           !kg_gfx_inline_float(bits);
}

static inline bool is_in(const KgMachine *machine, KgValue value, File file) {
    return !is_constant(machine, value) && kg_value(machine, value)->file == file;
}

// A constant as an operand: a true one has the bits of every lane.
static inline uint32_t operand_bits(const KgValueInfo *constant) {
    return constant->is_bool ? 0 - constant->maximum : constant->maximum;
}

// These three are for allocated code.
static inline bool overlap(const KgMachine *machine, KgValue first, KgValue second) {
    const KgValueInfo *a = kg_value(machine, first), *b = kg_value(machine, second);
    return a->definition && b->definition && a->file == b->file &&
           a->physical < b->physical + b->size && b->physical < a->physical + a->size;
}

static inline bool overlaps_any(const KgMachine *machine, KgValue value, const KgValue *others,
                                uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (overlap(machine, value, others[i]))
            return true;
    return false;
}

static inline bool is_vcc(const KgMachine *machine, KgValue value) {
    return is_in(machine, value, SCALAR) && kg_value(machine, value)->physical == VCC;
}

static inline uint32_t value_count(const KgInstruction *instruction) {
    return instruction->result_count + instruction->operand_count;
}

// In units, of a tuple or a value of this many.
static inline unsigned alignment_of(File file, unsigned count) {
    return count == 1 ? 1 : file == SCALAR && count > 2 ? 4 : 2;
}

// Whether an expanded instruction fits its 32-bit encoding.
bool kg_gfx_is_short(const KgMachine *machine, const KgInstruction *instruction);

KgValue kg_gfx_value(KgMachine *machine, KgInstruction *definition, File file, unsigned size);

// A KG_M_COPY to a new value, which is a bool if `from` is. It is in no list yet.
KgInstruction *kg_gfx_copy(KgMachine *machine, KgValue from, File file, unsigned size,
                           KgLocation location);

#endif
