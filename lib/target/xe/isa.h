// The Xe instruction set as far as the back end uses it, and the form of a finished instruction.
#ifndef KG_TARGET_XE_ISA_H
#define KG_TARGET_XE_ISA_H

#include "codegen/machine.h"
#include "ir/expr.h"

enum {
    XE_REGISTERS = 128, // unless the thread asks for more
    XE_MAX_REGISTERS = 256,
    XE_GRANULE = 32,    // bytes; the smallest register
    XE_MAX_PAYLOAD = 8, // registers of data in one message, but for a 2D block
    XE_MAX_2D_PAYLOAD = 32,
    XE_MAX_VECTOR = 64, // elements that a message moves for one address
    XE_MAX_FLAGS = 8,
    XE_INDICES = 16,     // the words of a0
    XE_MATRIX_DEPTH = 8, // of the systolic array: the registers of B
    XE_MATRIX_ROWS = 8,  // at most
    XE_TOKENS = 16,
    XE_TEMPORARIES = 2, // the last registers, which hold nothing from one expansion to the next
};

// Selection leaves the pseudo-instructions, and those from XE_MOV to XE_EXP with virtual registers.
typedef enum XeOpcode {
    XE_MOV = KG_M_FIRST_TARGET_OPCODE,
    XE_LZD,
    XE_FBL,
    XE_ADD,
    XE_MUL,  // of integers, the second is a word
    XE_MACH, // ends a product that `mul` began in the accumulator
    XE_MACL, // the same, for its low half
    XE_AND,
    XE_OR,
    XE_XOR,
    XE_SHL,
    XE_SHR,
    XE_ASR,
    XE_SEL, // with a condition, the minimum or maximum
    XE_CMP, // all ones where the condition holds
    XE_ADD3,
    XE_MAD, // first + second * third
    XE_BFN,
    XE_INV,
    XE_RSQT,
    XE_EXP,
    XE_INVM, // these three work on numbers with the further bits that `immediate` names
    XE_RSQTM,
    XE_MADM,
    XE_DPAS,
    XE_DPASW,
    XE_LOAD,
    XE_STORE,
    XE_MODIFY, // an atomic
    XE_LOAD_2D,
    XE_SEND,
    XE_JMPI,
    XE_GOTO,
    XE_GOTO_BACK,
    XE_JOIN,
    XE_ILLEGAL,
    XE_SYNC_NOP,
    XE_SYNC_SOURCES,
    XE_SYNC_RESULTS,
    XE_SYNC_BARRIER,
    XE_LABEL,
    XE_NOTHING, // only waits for what it `awaits`

    // Pseudo-instructions.
    XE_PAYLOAD, // names a register that the prologue filled
    XE_FETCH,   // the dword `immediate` bytes into the indirect data
    XE_LANE_ID,
    XE_LIVE_LANES, // the bool that holds in the lanes that were launched, and in no others
    XE_PRODUCT,    // of two dwords; the high half if `variant`
    XE_INSERT,     // (field, base): a `mov` into part of the base
    XE_COMPARE,    // (a, b) or (a, b, bool that must hold too): a bool
    XE_CHOOSE,     // (a, b, bool); `variant` inverts the bool
    XE_LOGIC,      // on two bools; `variant` is XE_AND, XE_OR or XE_XOR
    XE_ANY,        // (bool, the live lanes)
    XE_PICK,       // (dword, the number of a lane)
    XE_TRADE,      // (dword): that of the lane whose number differs in the one bit `immediate`
    XE_PAIR,       // (low, high): a qword
    XE_MACRO,      // (dividend, divisor) or (square): an f64, then registers to work in
    // (base low, base high, lane offset, uniform offset): an A64 address. With XE_HAS_QWORDS, the
    // first operand is the whole base.
    XE_ADDRESS,
    // (a header to copy or 0, then the fields that the low bits of `immediate` name): a 2D header
    XE_HEADER,
    // (header, then perhaps the sources of a `mov`, `add` or `mad`). That sets the field whose
    // number stands for the result's view, and which nothing else relies on. Other attributes as
    // for KG_M_LOAD_2D.
    XE_READ_2D,
    XE_READ,    // (predicate, an address for each message); attributes as for KG_M_LOAD
    XE_WRITE,   // (predicate, an address for each message, data)
    XE_UPDATE,  // the same for an atomic, whose XeUpdate is in `variant`
    XE_FENCE,   // `immediate` is the descriptor, and `variant` the XeUnit
    XE_AWAIT,   // `variant` is a set of XeTraffic
    XE_BARRIER, // the same
    XE_OPCODE_END,
} XeOpcode;

typedef enum XeForm {
    XE_FORM_PSEUDO,
    XE_FORM_ALU, // in order, in the pipe of its destination's type
    XE_FORM_MATH,
    XE_FORM_MATRIX,
    XE_FORM_MESSAGE,
    XE_FORM_BRANCH,
    XE_FORM_SYNC,
    XE_FORM_MARK, // takes no room in the code
} XeForm;

typedef struct XeOpcodeInfo {
    const char *name;
    uint8_t form, sources, traits;
} XeOpcodeInfo;

extern const XeOpcodeInfo kg_xe_opcodes[XE_OPCODE_END];

typedef enum XeType {
    XE_UD,
    XE_D,
    XE_UW,
    XE_W,
    XE_UB,
    XE_B,
    XE_F,
    XE_HF,
    XE_BF,
    XE_UQ,
    XE_Q,
    XE_DF, // an immediate gives the high dword, and the low one is 0
    XE_UV, // an immediate of eight nibbles, one for each lane
    XE_TYPE_COUNT,
} XeType;

typedef struct XeTypeInfo {
    const char *name;
    uint8_t bytes;
    bool is_float, is_signed;
} XeTypeInfo;

extern const XeTypeInfo kg_xe_types[XE_TYPE_COUNT];

XeType kg_xe_type(KgType type);

typedef enum XeCondition {
    XE_ALWAYS,
    XE_LT,
    XE_LE,
    XE_GT,
    XE_GE,
    XE_EQ,
    XE_NE,
    XE_EARLY_OUT, // the first step of a macro already has the result
} XeCondition;

XeCondition kg_xe_condition(KgOperator comparison);

typedef enum XeUpdate {
    XE_UPDATE_IADD,
    XE_UPDATE_FADD,
    XE_UPDATE_SMIN,
    XE_UPDATE_SMAX,
    XE_UPDATE_UMIN,
    XE_UPDATE_UMAX,
    XE_UPDATE_AND,
    XE_UPDATE_OR,
    XE_UPDATE_XOR,
    XE_UPDATE_LOAD,
    XE_UPDATE_STORE,
    XE_UPDATE_ICAS, // its data is what it expects, then what it stores
} XeUpdate;

// The dwords of a 2D header are in the order of KgSurfaceOperand, and end with the block's shape.
enum { XE_HEADER_DWORDS = 8 };

typedef enum XeOperandKind {
    XE_NULL,
    XE_REGION, // `bits` is the byte address in the register file
    XE_BLOCK,  // the same, of whole registers that are `stride` granules long
    XE_IMMEDIATE,
    XE_FLAG, // `bits` counts half registers
    XE_ACCUMULATOR,
    XE_CONTROL, // cr0.0
    XE_INDEX,   // a0, from element `bits` on
    XE_INDEXED, // the element that a0.0 points at; with a stride, each lane has its own word of a0
} XeOperandKind;

typedef struct XeOperand {
    uint32_t bits;
    uint8_t kind, type;
    uint8_t stride; // in elements; 0 gives every lane the same one
    bool negated;
} XeOperand;

// Where an instruction that runs out of order goes.
typedef enum XeUnit { XE_NO_UNIT, XE_UGM, XE_SLM, XE_GATEWAY, XE_SYSTOLIC, XE_MATH } XeUnit;

// Messages that something may have to wait for although it does not touch their registers.
typedef enum XeTraffic {
    XE_GLOBAL_LOADS = KG_ACCESS_GLOBAL, // of buffers that may change
    XE_SHARED_LOADS = KG_ACCESS_SHARED,
    XE_CONSTANT_LOADS = 4,
    XE_FENCES = 8,
    XE_ALL_TRAFFIC = 15,
} XeTraffic;

typedef enum XeOption {
    XE_NO_MASK = 1,
    XE_PREDICATED = 2,
    XE_INVERTED = 4,
    XE_WRITES_ACCUMULATOR = 8,
    XE_ATOMIC = 16,
    XE_END_OF_THREAD = 32,
    XE_TRANSPOSED = 64,  // a block: one address, and consecutive dwords across the registers
    XE_STATELESS = 128,  // a 32-bit address in the indirect data
    XE_IN_SCRATCH = 256, // one in the thread's scratch memory, whose surface is in a0.2
    XE_QWORDS = 512,     // the elements of an access are 64 bits wide
} XeOption;

typedef enum XeCaching { XE_DEFAULT_CACHING, XE_CACHED, XE_STREAMED, XE_PAST_L1 } XeCaching;

typedef enum XePipe {
    XE_INTEGER_PIPE,
    XE_FLOAT_PIPE,
    XE_LONG_PIPE,
    XE_MATH_PIPE,
    XE_ALL_PIPES,
    XE_OWN_PIPE,
} XePipe;
typedef enum XeTokenUse { XE_NO_TOKEN, XE_SETS, XE_AWAITS_SOURCES, XE_AWAITS_RESULT } XeTokenUse;

enum { XE_NO_MME = 8 };

typedef struct XeInstruction {
    uint8_t opcode, lanes, first_lane;
    uint8_t flag, condition;
    uint8_t function; // the table of a `bfn`, the rows of a `dpas`, the XeCaching of an access
    uint8_t unit, traffic, awaits;
    uint8_t pipe, distance, token, token_use; // its scoreboard annotation
    // The tokens whose results and sources it needs; in the end only a `sync` has any.
    uint16_t results, sources;
    uint16_t options;
    uint16_t bytes; // that an access moves for each address; of a 2D block, an element's
    // A label's own number or the one that a branch goes to; a descriptor; an XeUpdate; a
    // KgArrangement; or in a macro, a nibble for each operand: its `mme`, or XE_NO_MME.
    uint32_t immediate;
    uint32_t join; // the next label at which lanes may be waiting
    KgLocation location;
    XeOperand operands[4]; // the destination, then the sources
} XeInstruction;

typedef KG_VECTOR(XeInstruction) XeCode;

static inline XeForm xe_form(const XeInstruction *instruction) {
    return kg_xe_opcodes[instruction->opcode].form;
}

static inline bool xe_is_macro(const XeInstruction *instruction) {
    return instruction->opcode >= XE_INVM && instruction->opcode <= XE_MADM;
}

// The bytes from an operand's first to its last.
static inline unsigned xe_span(const XeOperand *operand, unsigned lanes) {
    if (operand->kind == XE_BLOCK)
        return operand->stride * XE_GRANULE;
    return ((lanes - 1) * operand->stride + 1) * kg_xe_types[operand->type].bytes;
}

static inline bool xe_in_registers(const XeOperand *operand) {
    return operand->kind == XE_REGION || operand->kind == XE_BLOCK;
}

#endif
