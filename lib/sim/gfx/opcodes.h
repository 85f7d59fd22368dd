// What each mnemonic is: an encoding, an operation and the types it works on.
#ifndef KG_SIM_GFX_OPCODES_H
#define KG_SIM_GFX_OPCODES_H

#include "sim/gfx/chip.h"
#include "support/map.h"

typedef enum Format {
    SOP, // SOP1 and SOP2
    SOPC,
    SOPK,
    SOPP,
    SMEM,
    VOP1,
    VOP2,
    VOPC,
    VOP3,
    VOP3P, // two halves at once
    MIX,   // VOP3P whose sources are each f16 or f32
    PERMLANE,
    LANE, // moves one lane to or from a scalar register
    MFMA, // or WMMA
    MUBUF,
    GLOBAL,
    SCRATCH,
    DS,
    TENSOR,
} Format;

// A MASK is one bit a lane in scalar registers, or SCC in a scalar instruction.
typedef enum Type {
    NONE,
    MASK,
    U8,
    U16,
    U24,
    U32,
    U64,
    I8,
    I16,
    I24,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
    // In the order of the format codes of a matrix instruction.
    FP8,
    BF8,
    FP6,
    BF6,
    FP4,
} Type;

static inline unsigned type_width(Type type) {
    static const uint8_t widths[] = {0,  1,  8,  16, 24, 32, 64, 8, 16, 24, 32,
                                     64, 16, 16, 32, 64, 8,  8,  6, 6,  4};
    return widths[type];
}

static inline bool is_signed(Type type) {
    return type >= I8 && type <= I64;
}

static inline bool is_float(Type type) {
    return type >= F16;
}

// A source that a row does not have is 0, so ADD also serves for three operands and for a carry.
// The groups say how never-written bits spread.
typedef enum Operation {
    // Each bit of the result comes from single bits of the sources.
    MOVE,
    SELECT, // detail: the flag that chooses the first source
    NOT,
    AND,
    OR,
    XOR,
    NAND,
    NOR,
    XNOR,
    AND_NOT,
    OR_NOT,
    AND_OR,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_OR,
    EXTRACT,
    EXTRACT_PACKED, // the offset and the width share a source
    INSERT,
    ALIGN, // detail: the unit in bits
    PERMUTE,
    REVERSE,
    PACK,     // detail: bit i takes the high half of source i
    SET_BIT,  // detail: the value
    TEST_BIT, // detail: the value
    BIT_TABLE,
    // Each bit depends on lower bits only.
    ADD,
    SUBTRACT,
    MULTIPLY,
    SHIFT_ADD,
    SCALE_ADD, // detail: the shift
    ADD_SHIFT,
    XOR_ADD,
    // Any bit may depend on any other.
    MULTIPLY_HIGH,
    MINIMUM,
    MAXIMUM,
    MEDIAN,
    BOUND,     // variant: MINIMUM or MAXIMUM of the first two; then the other with the third
    ADD_BOUND, // variant: MINIMUM or MAXIMUM of the saturated sum and the third
    RANDOM,
    COMPARE, // detail: the Relations that give true
    ABSOLUTE,
    DISTANCE,
    FIELD_MASK,
    COUNT_BITS,  // detail: the value
    COUNT_BELOW, // detail: the first lane that the source covers
    FIND_LOW,    // detail: the value
    FIND_HIGH,
    PACK_SATURATED,
    DOT, // detail: the bits of an element
    FUSED,
    UNFUSED,
    CONVERT, // detail: the bits to skip in the source
    PACK_TRUNCATED,
    CLASSIFY,
    TRUNCATE,
    FLOOR,
    CEILING,
    ROUND,
    FRACTION,
    MANTISSA,
    EXPONENT,
    SCALE,
    RECIPROCAL,
    ROOT,
    RECIPROCAL_ROOT,
    EXP2,
    LOG2,
    SINE,
    COSINE,
    DIVIDE_SCALE,
    DIVIDE_FUSED,
    DIVIDE_FIXUP,
    // Not arithmetic.
    READ_LANE,
    READ_FIRST_LANE,
    WRITE_LANE,
    SWAP,
    PERMUTE_ROWS, // detail: the distance to the row that is read
    SWAP_ROWS,    // detail: the lanes of a row
    RECODE,       // between packed floating-point formats; detail: the elements
    MATRIX,       // detail: M, which is also N
    // Accesses; detail: bytes.
    LOAD,
    STORE,
    ATOMIC, // variant: the operation, with MOVE to exchange and SELECT to compare and exchange
    LOAD_TO_LDS,
    LOAD_TRANSPOSED,
    GATHER_LANES,
    SCATTER_LANES,
    SWIZZLE_LANES,
    WRITE_BACK, // variant: the Scope, if no modifier gives it
    INVALIDATE, // variant: likewise
    NOP,
    IDLE,  // a hint that changes no result
    DELAY, // likewise, with the fields of s_delay_alu
    SETTING,
    MESSAGE,
    WAIT,     // for the counters of gfx9
    WAIT_FOR, // detail: the Queue; variant: another, in the low byte of the operand
    WAIT_ALU,
    BARRIER, // both of the next two
    SIGNAL_BARRIER,
    AWAIT_BARRIER,
    BRANCH,
    BRANCH_IF_ZERO,    // detail: the register
    BRANCH_IF_NONZERO, // detail: the register
    TRAP,
    END,
} Operation;

// What a wait counter counts. Each completes in order, but for scalar memory.
typedef enum Queue {
    LOAD_QUEUE, // on gfx9, all vector memory
    STORE_QUEUE,
    LDS_QUEUE,
    SCALAR_QUEUE,
    ASYNC_QUEUE,
    TENSOR_QUEUE,
    TRANSLATION_QUEUE,
    QUEUE_COUNT,
} Queue;

// How far an access or a cache operation reaches.
typedef enum Scope { UNIT_SCOPE, ENGINE_SCOPE, DEVICE_SCOPE, SYSTEM_SCOPE } Scope;

enum Relation { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

enum OpcodeFlag {
    REVERSED = 1 << 0,    // the first two sources are written in the other order
    ACCUMULATES = 1 << 1, // the destination is also the next source
    READS_FLAG = 1 << 2,  // SCC, or VCC in a vector instruction, is the last source
    CARRY_OUT = 1 << 3,   // a lane mask is written after the destination
    SCC_NONZERO = 1 << 4,
    SCC_OVERFLOW = 1 << 5,
    SCC_CHOICE = 1 << 6,
    WRITES_EXEC = 1 << 7,
    SATURATES = 1 << 8, // an integer instruction that takes `clamp`
    TRANSCENDENTAL = 1 << 9,
    OP_SEL = 1 << 10,
    KEEPS_HALF = 1 << 11, // a 16-bit result leaves the other half; most clear it
    LOW_HALF = 1 << 12,
    HIGH_HALF = 1 << 13,
    LITERAL_1 = 1 << 14, // that source is always a literal
    LITERAL_2 = 1 << 15,
    TO_AGPR = 1 << 16,
    FROM_AGPR = 1 << 17,
    PAIR = 1 << 18, // two LDS accesses
    STRIDE_64 = 1 << 19,
    BUFFERED = 1 << 20,       // a scalar access through a buffer resource
    SIGN_MODIFIERS = 1 << 21, // neg and abs apply, though the type is not a float
    KEEPS_NAN = 1 << 22,      // a minimum or maximum
    TO_SGPR = 1 << 23,
    INTERLEAVED = 1 << 24,   // the elements come from two sources in turn
    STOCHASTIC = 1 << 25,    // the next source has the random bits
    SCALED = 1 << 26,        // the last source is a scale; a matrix instruction has two
    PICKS_FORMATS = 1 << 27, // modifiers give the types of A and B
    RETURNS = 1 << 28,       // an LDS atomic that gives the old value
    ASYNCHRONOUS = 1 << 29,
};

typedef struct Opcode {
    const char *name;
    uint8_t format, operation, result, sources[3];
    uint8_t detail, variant;
    uint8_t depth, passes; // of a matrix instruction: K, and its time
    uint8_t chips;         // 0 for all
    uint32_t flags;
} Opcode;

// Maps the hash of each of the chip's mnemonics to its row.
KgMap kg_gfx_sim_index_opcodes(KgArena *arena, const Chip *chip);
const Opcode *kg_gfx_sim_find_opcode(const KgMap *index, const char *name, size_t length);

// The chip's mnemonics in turn, from a position of 0; then NULL.
const char *kg_gfx_sim_next_mnemonic(const Chip *chip, uint32_t *position);

#endif
