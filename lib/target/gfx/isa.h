// The instruction set as the passes of this back end see it: opcodes, registers and operands.
#ifndef KG_TARGET_GFX_ISA_H
#define KG_TARGET_GFX_ISA_H

#include "chip/gfx.h"
#include "codegen/machine.h"

static inline const KgGfxChip *gfx_of(const KgMachine *machine) {
    return machine->chip->gfx;
}

static inline bool chip_has(const KgMachine *machine, KgGfxFeature feature) {
    return gfx_of(machine)->features & feature;
}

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
    WAITS = 1 << 13,
    OF_MASKS = 1 << 14, // its mnemonic ends in the size of the wave
    WIDE_SHIFT = 1 << 15,
    CROSSES_LANES = 1 << 16, // on the LDS unit, it touches no memory
    MERGES = 1 << 17,        // the hardware reads the result too, to keep a part of it
    PICKS_BYTE = 1 << 18,
    ATOMIC = 1 << 19,
    COPIES = 1 << 20, // from global memory to LDS
} Trait;

// `results` and `operands` have a letter for each operand of the assembly.
//     v V  one vector or two           s S  one scalar or two     P  two scalars that are one value
//     x X  either, or a constant       c C  scalars or a constant q Q  four scalars, or eight
//     M    a mask                      K    a mask or a constant  k  a 16-bit constant
//     d    vector data                 e    scalar data           n  a scalar, or 0
//     o    a vector, or 0 for `off`    z    a scalar, or 0 for `off`
//     t    an atomic's element         u    that, and what it compares with
//     a b  a matrix's factors          r    its accumulators, or an inline constant
//     g    an accumulation register    w    a vector, a scalar or an inline constant
// These are not written:  i  VCC      m  M0      h  the result's old contents
typedef struct OpcodeRow {
    const char *mnemonic, *results, *operands;
    uint8_t unit, dwords;
    uint16_t swapped;
    uint32_t traits;
} OpcodeRow;

// The place of an opcode in a family of accesses. A load or a store adds that of its size.
typedef enum Member { LOAD = 0, STORE = 6, UPDATE = 12, FETCH_AND_UPDATE } Member;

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
enum {
    SCALAR_COUNT = 102,
    FLAT_SCRATCH = 102,
    VCC = 106,
    TTMP0 = 108,
    M0 = 124,
    EXEC = 126,
    VECTOR_COUNT = 256
};

// In scalar registers.
static inline unsigned mask_size(const KgMachine *machine) {
    return machine->wave / 32;
}

// How many scalars and literals a vector instruction can read, a mask included.
static inline unsigned bus_width(const KgMachine *machine, const OpcodeRow *row) {
    return chip_has(machine, KG_GFX_12) && !(row->traits & WIDE_SHIFT) ? 2 : 1;
}

// The `flags` of a vector instruction; shift left by the number of the source.
enum { NEGATE = 1, ABSOLUTE = 8 };

// The `flags` of what holds a test, of the label that starts a loop, and of the branch back to it.
enum { INVERTED = 1, LOOP_HEAD = 1, LOOP_END = 1 };

// A buffer's is unsigned, and a global one signed with a bit more.
static inline uint32_t max_vmem_offset(const KgMachine *machine) {
    return chip_has(machine, KG_GFX_12) ? (1 << 23) - 1 : (1 << 12) - 1;
}

enum {
    MAX_LDS_OFFSET = (1 << 16) - 1,
    MAX_SMEM_OFFSET = (1 << 20) - 1,
    MAX_PAIR_OFFSET = (1 << 8) - 1,
};

// The accesses of one counter finish in order, but for scalar loads. Before gfx12, stores count
// as loads, and a wait on LDS covers the scalar loads too.
typedef enum Counter {
    LOAD_COUNTER,
    STORE_COUNTER,
    LDS_COUNTER,
    SCALAR_COUNTER,
    ASYNC_COUNTER,
    TENSOR_COUNTER,
    COUNTER_COUNT,
} Counter;

enum { NO_WAIT = 0xff };

// The `immediate` of S_WAIT_ALU: whose writes of scalars it waits for.
typedef enum AluWait { SALU_WRITES = 1, VALU_WRITES = 2, VALU_WRITES_OF_VCC = 4 } AluWait;

static inline bool is_access(const KgInstruction *instruction) {
    Unit unit = row_of(instruction)->unit;
    return unit == VMEM || unit == LDS || unit == SMEM;
}

Counter kg_gfx_counter(const KgMachine *machine, const KgInstruction *access);

static inline const KgMatrixInstruction *matrix_row(const KgMachine *machine,
                                                    const KgInstruction *multiply) {
    return &machine->chip->matrix_instructions[multiply->immediate];
}

// Until expansion: how many operands follow the factors, and are no scales.
static inline uint32_t addend_count(const KgInstruction *multiply) {
    return multiply->operand_count - multiply->bytes -
           (multiply->opcode == V_MATRIX_SCALED ? 2 : 0);
}

static inline bool takes_any_narrow(const KgMatrixInstruction *row) {
    return strcmp(row->input, KG_ANY_NARROW) == 0;
}

// Of a factor of this type, in each lane.
static inline unsigned factor_dwords(const KgMachine *machine, const KgMatrixInstruction *row,
                                     KgType type) {
    return row->m * row->k * kg_type_bits(type) / (32 * machine->wave);
}

// One operand of the assembly. Until expansion it may be a tuple of several values.
typedef struct Slot {
    char letter;
    uint8_t first, count; // in the instruction's `values`
} Slot;

enum { MAX_SLOTS = 6 };

// How many registers an operand with this letter has.
unsigned kg_gfx_width(const KgMachine *machine, const KgInstruction *instruction, char letter);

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

// These four are for allocated code.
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

static inline bool writes_exec(const KgMachine *machine, const KgInstruction *instruction) {
    return instruction->opcode == S_AND_SAVEEXEC ||
           (instruction->opcode == S_MOV_MASK &&
            kg_value(machine, instruction->values[0])->physical == EXEC);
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

void kg_gfx_print_mnemonic(KgText *out, const KgMachine *machine, const KgInstruction *instruction);

KgValue kg_gfx_value(KgMachine *machine, KgInstruction *definition, File file, unsigned size);

// A KG_M_COPY to a new value, which is a bool if `from` is. It is in no list yet.
KgInstruction *kg_gfx_copy(KgMachine *machine, KgValue from, File file, unsigned size,
                           KgLocation location);

#endif
