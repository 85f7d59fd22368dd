// The Xe instruction set as the simulator sees it: chips, types, opcodes and decoded instructions.
#ifndef KG_SIM_XE_ISA_H
#define KG_SIM_XE_ISA_H

#include "support/bits.h"
#include "support/context.h"

// The first four are in order, and counted by distances; the others are tracked by tokens.
typedef enum Pipe {
    PIPE_INTEGER,
    PIPE_FLOAT,
    PIPE_LONG,
    PIPE_MATH,
    PIPE_SHARED_MATH,
    PIPE_SYSTOLIC,
    PIPE_GLOBAL,
    PIPE_SLM,
    PIPE_GATEWAY,
    PIPE_DATA_CACHE,
    PIPE_NONE,
} Pipe;

enum { IN_ORDER_PIPES = PIPE_MATH + 1, ALL_PIPES = (1 << IN_ORDER_PIPES) - 1 };

typedef enum Feature {
    HAS_FUSED_PAIRS = 1, // and dpasw
    HAS_64_BITS = 2,     // :q, :uq and :df, with their atomics
    HAS_MATH_PIPE = 4,   // math is in order
    HAS_MACL = 8,        // and no {AccWrEn}: addc, subb and mach write the accumulator unasked
    HAS_BLOCKS_2D = 16,
    HAS_MORE_PAIRINGS = 32, // of a distance with a token
} Feature;

typedef struct Chip {
    const char *name;
    uint32_t features;
    uint32_t register_size; // in bytes
    uint32_t grain_log2;    // of the bytes that the register file reads and writes as one
    uint32_t flag_count, token_count;
    uint32_t message_lanes; // the widest gather
    uint32_t thread_limit;  // of a workgroup, with the usual number of registers
    uint32_t slm_limit, slm_banks;
} Chip;

enum {
    MAX_LANES = 32,
    USUAL_REGISTERS = 128, // unless the kernel asks for more
    MAX_REGISTERS = 256,
    REGISTERS_AN_ACCUMULATOR = 32,
    MAX_SCRATCH = 1 << 21, // bytes of a thread
};

// All of a thread's registers lie in one array of bytes; each file starts at its enumerator.
typedef enum File {
    FILE_ACCUMULATOR = 0,
    FILE_ADDRESS = 512,
    FILE_FLAG = 576,
    FILE_CONTROL = 640,
    FILE_STATE = 704,
    FILE_CHANNEL_ENABLE = 768,
    FILE_GENERAL = 1024,
    FILE_NULL,
    FILE_IMMEDIATE,
} File;

typedef enum Type {
    TYPE_UB,
    TYPE_B,
    TYPE_UW,
    TYPE_W,
    TYPE_UD,
    TYPE_D,
    TYPE_UQ,
    TYPE_Q,
    TYPE_HF,
    TYPE_BF,
    TYPE_F,
    TYPE_DF,
    TYPE_UV,
    TYPE_V,
    TYPE_VF,
    TYPE_COUNT
} Type;

typedef struct TypeInfo {
    const char *name;
    uint8_t size; // of one lane's value
    bool is_signed, is_float;
} TypeInfo;

// What is written after the mnemonic, and which part of the simulator runs it.
typedef enum Form { FORM_ALU, FORM_DPAS, FORM_SEND, FORM_BRANCH, FORM_SYNC, FORM_BARE } Form;

enum {
    ON_INTEGERS = 1,
    ON_FLOATS = 2,
    ON_QWORDS = 1024, // an integer of 64 bits needs this too
    ON_DOUBLES = 2048,
    ON_NUMBERS = ON_INTEGERS | ON_FLOATS,
    IS_LOGIC = 4 | ON_INTEGERS,             // a negated source is complemented
    ON_DWORDS = 8 | ON_INTEGERS,            // and on nothing narrower
    IS_MATH = 16 | ON_FLOATS,               // has a unit of its own
    IS_MACRO = 32 | ON_FLOATS | ON_DOUBLES, // its operands name extended accumulators
    READS_ACCUMULATOR = 64,                 // without naming it
    CARRIES = 128 | ON_DWORDS,              // leaves a carry in the accumulator
    LOW_BITS_FIRST = 256,                   // no bit of an integer result depends on a higher one
    IS_SHIFT = 512 | ON_INTEGERS,           // moves the bits of its first source
};

// Identifier, mnemonic, form, number of sources or labels, traits.
#define XE_OPCODES(X)                                                                              \
    X(MOV, "mov", ALU, 1, ON_NUMBERS | ON_QWORDS | ON_DOUBLES)                                     \
    X(SEL, "sel", ALU, 2, ON_NUMBERS | ON_DOUBLES)                                                 \
    X(CSEL, "csel", ALU, 3, ON_NUMBERS)                                                            \
    X(CMP, "cmp", ALU, 2, ON_NUMBERS | ON_DOUBLES)                                                 \
    X(ADD, "add", ALU, 2, ON_NUMBERS | ON_QWORDS | ON_DOUBLES | LOW_BITS_FIRST)                    \
    X(ADD3, "add3", ALU, 3, ON_INTEGERS | LOW_BITS_FIRST)                                          \
    X(ADDC, "addc", ALU, 2, CARRIES)                                                               \
    X(SUBB, "subb", ALU, 2, CARRIES)                                                               \
    X(MUL, "mul", ALU, 2, ON_NUMBERS | ON_DOUBLES | LOW_BITS_FIRST)                                \
    X(MAC, "mac", ALU, 2, ON_NUMBERS | ON_DOUBLES | READS_ACCUMULATOR)                             \
    X(MACH, "mach", ALU, 2, ON_DWORDS | READS_ACCUMULATOR)                                         \
    X(MACL, "macl", ALU, 2, ON_DWORDS | READS_ACCUMULATOR)                                         \
    X(MAD, "mad", ALU, 3, ON_NUMBERS | ON_DOUBLES | LOW_BITS_FIRST)                                \
    X(MADM, "madm", ALU, 3, IS_MACRO)                                                              \
    X(DP4A, "dp4a", ALU, 3, ON_DWORDS)                                                             \
    X(AVG, "avg", ALU, 2, ON_INTEGERS)                                                             \
    X(AND, "and", ALU, 2, IS_LOGIC)                                                                \
    X(OR, "or", ALU, 2, IS_LOGIC)                                                                  \
    X(XOR, "xor", ALU, 2, IS_LOGIC)                                                                \
    X(NOT, "not", ALU, 1, IS_LOGIC)                                                                \
    X(BFN, "bfn", ALU, 3, IS_LOGIC)                                                                \
    X(SHL, "shl", ALU, 2, IS_SHIFT | ON_QWORDS)                                                    \
    X(SHR, "shr", ALU, 2, IS_SHIFT | ON_QWORDS)                                                    \
    X(ASR, "asr", ALU, 2, IS_SHIFT | ON_QWORDS)                                                    \
    X(ROL, "rol", ALU, 2, IS_SHIFT)                                                                \
    X(ROR, "ror", ALU, 2, IS_SHIFT)                                                                \
    X(BFE, "bfe", ALU, 3, ON_DWORDS)                                                               \
    X(BFI1, "bfi1", ALU, 2, ON_INTEGERS)                                                           \
    X(BFI2, "bfi2", ALU, 3, ON_DWORDS)                                                             \
    X(BFREV, "bfrev", ALU, 1, ON_DWORDS)                                                           \
    X(CBIT, "cbit", ALU, 1, ON_INTEGERS)                                                           \
    X(FBL, "fbl", ALU, 1, ON_DWORDS)                                                               \
    X(FBH, "fbh", ALU, 1, ON_DWORDS)                                                               \
    X(LZD, "lzd", ALU, 1, ON_INTEGERS)                                                             \
    X(RNDD, "rndd", ALU, 1, ON_FLOATS)                                                             \
    X(RNDE, "rnde", ALU, 1, ON_FLOATS)                                                             \
    X(RNDU, "rndu", ALU, 1, ON_FLOATS)                                                             \
    X(RNDZ, "rndz", ALU, 1, ON_FLOATS)                                                             \
    X(FRC, "frc", ALU, 1, ON_FLOATS)                                                               \
    X(INV, "math.inv", ALU, 1, IS_MATH)                                                            \
    X(LOG, "math.log", ALU, 1, IS_MATH)                                                            \
    X(EXP, "math.exp", ALU, 1, IS_MATH)                                                            \
    X(SQT, "math.sqt", ALU, 1, IS_MATH)                                                            \
    X(RSQT, "math.rsqt", ALU, 1, IS_MATH)                                                          \
    X(SIN, "math.sin", ALU, 1, IS_MATH)                                                            \
    X(COS, "math.cos", ALU, 1, IS_MATH)                                                            \
    X(INVM, "math.invm", ALU, 2, IS_MATH | IS_MACRO)                                               \
    X(RSQTM, "math.rsqtm", ALU, 1, IS_MATH | IS_MACRO)                                             \
    X(DPAS, "dpas", DPAS, 3, 0)                                                                    \
    X(DPASW, "dpasw", DPAS, 3, 0)                                                                  \
    X(SEND, "send", SEND, 2, 0)                                                                    \
    X(JMPI, "jmpi", BRANCH, 1, 0)                                                                  \
    X(IF, "if", BRANCH, 2, 0)                                                                      \
    X(ELSE, "else", BRANCH, 2, 0)                                                                  \
    X(ENDIF, "endif", BRANCH, 1, 0)                                                                \
    X(WHILE, "while", BRANCH, 1, 0)                                                                \
    X(BREAK, "break", BRANCH, 2, 0)                                                                \
    X(CONT, "cont", BRANCH, 2, 0)                                                                  \
    X(GOTO, "goto", BRANCH, 2, 0)                                                                  \
    X(GOTO_BACK, "goto.b", BRANCH, 2, 0)                                                           \
    X(JOIN, "join", BRANCH, 1, 0)                                                                  \
    X(SYNC_NOP, "sync.nop", SYNC, 0, 0)                                                            \
    X(SYNC_READS, "sync.allrd", SYNC, 0, 0)                                                        \
    X(SYNC_WRITES, "sync.allwr", SYNC, 0, 0)                                                       \
    X(SYNC_BARRIER, "sync.bar", SYNC, 0, 0)                                                        \
    X(NOP, "nop", BARE, 0, 0)                                                                      \
    X(ILLEGAL, "illegal", BARE, 0, 0)

typedef enum Opcode {
#define X(identifier, ...) OP_##identifier,
    XE_OPCODES(X)
#undef X
        OP_COUNT
} Opcode;

typedef struct OpcodeInfo {
    const char *name;
    Form form;
    uint8_t source_count;
    uint16_t traits;
} OpcodeInfo;

typedef enum Condition {
    CONDITION_NONE,
    CONDITION_EQUAL,
    CONDITION_NOT_EQUAL,
    CONDITION_GREATER,
    CONDITION_GREATER_EQUAL,
    CONDITION_LESS,
    CONDITION_LESS_EQUAL,
    CONDITION_OVERFLOW,
    CONDITION_UNORDERED,
    CONDITION_EARLY_OUT,
} Condition;

// Lane i is element (i / width) * vertical + (i % width) * horizontal.
typedef struct Operand {
    KgLocation location;
    File file;
    Type type;
    uint32_t value; // an immediate's bits, or where the first element lies among the registers
    uint32_t high;  // the upper half of a 64-bit immediate
    uint8_t vertical, width_log2, horizontal;
    bool negated, absolute;
    bool indirect, address_per_row; // `value` is then where the address lies
    int16_t displacement;           // added to an indirect address
    uint8_t extension;              // of a macro's operand: n + 1 for mme<n>, 0 for nomme
    int16_t length;                 // of a message's operand, in registers; -1 if not written
} Operand;

// Bytes of the registers. Bit i of the mask stands for the chip's ith grain from the start; a
// longer span is solid.
typedef struct Span {
    uint16_t start, size;
    uint64_t mask;
} Span;

// All that an instruction reads, or writes. The filter has a bit for each register, modulo 64.
typedef struct Footprint {
    uint64_t filter;
    uint32_t count;
    Span spans[7]; // two for each source, and the accumulator
} Footprint;

typedef struct Usage {
    Footprint reads, writes;
} Usage;

typedef enum Action {
    ACTION_LOAD,
    ACTION_STORE,
    ACTION_ATOMIC,
    ACTION_FENCE,
    ACTION_SIGNAL,
    ACTION_END,
} Action;

// What a send's descriptors ask for.
typedef struct Message {
    Action action;
    uint8_t operation;     // the descriptor's opcode
    uint8_t address_size;  // in bytes
    uint8_t address_skip;  // bytes before the first address
    uint8_t memory_size;   // of an element in memory
    uint8_t element_size;  // of an element in a register
    uint8_t vector;        // elements an address
    uint8_t data_operands; // values a lane that go with a store or an atomic
    bool transposed;       // a block: one address, and the elements side by side
    bool is_2d, vnni;      // a block whose header gives its surface and its shape
    bool scratch;          // in the thread's own memory
    int16_t surface;       // a binding table index; -1 for none
    uint8_t address_length, data_length, result_length; // in registers
} Message;

typedef enum Reduction { REDUCE_NONE, REDUCE_ANY, REDUCE_ALL } Reduction;

typedef struct Predicate {
    bool present, inverted;
    Reduction reduction;
    uint8_t group; // flag bits that a reduction takes together; 0 for one bit of f0 and one of f1
} Predicate;

typedef struct Instruction {
    KgLocation location, end;
    Opcode opcode;
    Pipe pipe;
    uint8_t lanes, first_lane;
    bool no_mask, saturate, writes_accumulator, atomic, ends_thread;
    bool whole_surface_offset; // {ExBSO}
    Predicate predicate;
    Condition condition;
    uint8_t flag; // 2 * register + subregister, for the predicate and the condition alike
    uint8_t truth_table, depth, repeat;
    Operand destination, sources[3];
    Operand descriptor, extended_descriptor;
    uint32_t targets[2]; // JIP and UIP, as indices of instructions

    uint8_t distance, distance_pipes;   // a set of in-order pipes
    int token;                          // the one it sets, or -1
    uint32_t await_reads, await_writes; // sets of tokens

    bool varies; // `usage` and `message` depend on a0, and are worked out at every execution
    Usage usage;
    Message message;
} Instruction;

typedef struct Program {
    const Chip *chip;
    uint32_t register_count, scratch_size;
    KG_VECTOR(Instruction) instructions;
    uint32_t entry;
} Program;

extern const TypeInfo kg_xe_sim_types[TYPE_COUNT];
extern const OpcodeInfo kg_xe_sim_opcodes[OP_COUNT];

// NULL if there is no simulator for it.
const Chip *kg_xe_sim_find_chip(const char *name);

// Fills in the instructions, the entry and what the kernel declares, of a program with a chip.
KgStatus kg_xe_sim_read(KgContext *context, KgArena *arena, const KgSource *source,
                        uint32_t kernel_index, Program *program);

// Reports what an assembler would encode but the hardware does not run, and decodes messages.
KgStatus kg_xe_sim_check(KgContext *context, KgArena *arena, Program *program);

// Returns NULL, or why the message cannot be sent; `*known` tells a wrong one from an unknown one.
const char *kg_xe_sim_decode_message(KgArena *arena, const Program *program,
                                     const Instruction *send, uint32_t descriptor,
                                     uint32_t extended, Message *message, bool *known);

// Opcodes of the load/store cache's descriptors.
enum {
    LSC_LOAD = 0x00,
    LSC_LOAD_2D = 0x03,
    LSC_STORE,
    LSC_STORE_2D = 0x07,
    LSC_INCREMENT = 0x08,
    LSC_DECREMENT,
    LSC_ATOMIC_LOAD,
    LSC_EXCHANGE,
    LSC_ADD,
    LSC_SUBTRACT,
    LSC_SIGNED_MIN,
    LSC_SIGNED_MAX,
    LSC_UNSIGNED_MIN,
    LSC_UNSIGNED_MAX,
    LSC_COMPARE_EXCHANGE,
    LSC_FLOAT_ADD,
    LSC_FLOAT_SUBTRACT,
    LSC_FLOAT_MIN,
    LSC_FLOAT_MAX,
    LSC_FLOAT_COMPARE_EXCHANGE,
    LSC_AND,
    LSC_OR,
    LSC_XOR,
    LSC_FENCE = 0x1f,
};

// Bits 10 and up of r0.5 locate the state of the thread's scratch surface.
enum { SCRATCH_STATE = 0x2c400 };

static inline bool chip_has(const Chip *chip, Feature feature) {
    return (chip->features & feature) == feature;
}

static inline const OpcodeInfo *opcode_info(const Instruction *instruction) {
    return &kg_xe_sim_opcodes[instruction->opcode];
}

static inline bool runs_in_order(const Instruction *instruction) {
    return instruction->pipe <= PIPE_MATH;
}

static inline bool has_trait(const Instruction *instruction, unsigned trait) {
    return (opcode_info(instruction)->traits & trait) == trait;
}

static inline uint32_t type_size(Type type) {
    return kg_xe_sim_types[type].size;
}

static inline bool is_float(Type type) {
    return kg_xe_sim_types[type].is_float;
}

static inline bool is_register(const Operand *operand) {
    return operand->file <= FILE_GENERAL;
}

static inline uint32_t lane_mask(uint32_t lanes) {
    return (uint32_t)kg_low_mask(lanes);
}

// In bytes, from the operand's first element.
static inline uint32_t lane_offset(const Operand *operand, uint32_t lane) {
    uint32_t row = lane >> operand->width_log2, column = lane - (row << operand->width_log2);
    return (row * operand->vertical + column * operand->horizontal) * type_size(operand->type);
}

static inline uint32_t registers_end(const Program *program) {
    return FILE_GENERAL + program->register_count * program->chip->register_size;
}

// Whether the bits of the chosen source pass through unchanged, subnormals and NaNs too.
static inline bool copies_bits(const Instruction *instruction, const Operand *source) {
    return source->type == instruction->destination.type && !source->negated && !source->absolute &&
           !instruction->saturate;
}

static inline bool sets_flag(const Instruction *instruction) {
    return instruction->condition && instruction->opcode != OP_SEL &&
           instruction->opcode != OP_CSEL;
}

static inline bool touches_accumulator(const Instruction *instruction) {
    return instruction->writes_accumulator || has_trait(instruction, READS_ACCUMULATOR);
}

// The accumulator that an instruction uses without naming it lies as its destination does.
static inline Operand implicit_accumulator(const Chip *chip, const Instruction *instruction) {
    Operand operand = instruction->destination;
    operand.value = operand.file == FILE_NULL ? 0 : operand.value % chip->register_size;
    operand.file = FILE_ACCUMULATOR;
    operand.indirect = false;
    return operand;
}

enum { DPAS_ROW_SIZE = 32 }; // bytes of a row of A

// The rows of A that a thread holds.
static inline uint32_t dpas_own_rows(const Instruction *dpas) {
    return dpas->opcode == OP_DPASW ? (dpas->repeat + 1U) / 2 : dpas->repeat;
}

// How many bytes operand `index` of a dpas takes: its three sources, then the destination.
static inline uint32_t dpas_size(const Instruction *dpas, uint32_t index) {
    if (index == 2)
        return dpas_own_rows(dpas) * DPAS_ROW_SIZE;
    return 4U * dpas->lanes * (index == 1 ? dpas->depth : dpas->repeat);
}

#endif
