// A kernel as read from assembly text: its descriptor, and its instructions decoded and checked.
#ifndef KG_SIM_GFX_PROGRAM_H
#define KG_SIM_GFX_PROGRAM_H

#include "sim/gfx/opcodes.h"
#include "sim/gfx/session.h"

// Every register has a number in one space.
enum {
    LANES = 64, // at most
    VCC = 106,
    FIRST_TTMP = 108,
    M0 = 124,
    NULL_REGISTER = 125, // an operand that names it has no registers
    EXEC = 126,
    SCC = 128,
    FLAT_SCRATCH = 130,
    SCALAR_COUNT = 132,
    FILE_SIZE = 256,
    FIRST_VGPR = 256,
    FIRST_AGPR = FIRST_VGPR + FILE_SIZE,
    REGISTER_COUNT = FIRST_AGPR + FILE_SIZE,
};

typedef enum OperandKind { ABSENT, REGISTERS, INLINE, LITERAL } OperandKind;

// What becomes of the bits of a destination register that lie outside the result.
typedef enum Rest { REST_ZERO, REST_SIGN, REST_KEPT, REST_UNKNOWN } Rest;

typedef struct Operand {
    uint64_t bits; // of a constant, as a register would hold it
    KgLocation location;
    uint16_t first, count; // the registers, if any
    uint8_t kind;
    // The field that is used. A packed instruction has a shift and a negation for each half.
    uint8_t width, shift[2];
    bool negate[2], absolute, sign_extend;
    bool half;    // written as v0.l or v0.h
    bool is_long; // a literal of 64 bits
    bool widen;   // a 16-bit float that a MIX instruction reads as f32
    uint8_t rest;
} Operand;

// Where a memory instruction keeps its sources, and a matrix instruction its scales.
enum { ADDRESS, DATA, LDS_ADDRESS = DATA, BASE, SECOND_DATA = BASE, SCALAR_OFFSET };
enum { FIRST_SCALE = 3, RESULT_COUNT = 3, SOURCE_COUNT = 5 };

// DPP and ds_swizzle: the lane from which each lane takes its first source.
typedef struct LaneMap {
    int8_t from[LANES]; // negative for none
    uint64_t enabled;
    bool zero_fill; // a lane without a source reads 0, instead of being disabled
    bool reads_inactive;
} LaneMap;

// The immediate of a PERMLANE, and those of s_wait_alu's fields that must be 0 to wait.
enum { READS_INACTIVE = 1, FILLS_ZERO = 2 };
enum { SALU_WRITES_FIELD = 1 << 0, VALU_VCC_FIELD = 1 << 1, VALU_WRITES_FIELD = 7 << 9 };

enum { NO_WAIT = 255 };

typedef struct Instruction {
    const Opcode *opcode;
    KgLocation location;
    uint32_t length;                                      // of the text
    Operand results[RESULT_COUNT], sources[SOURCE_COUNT]; // the implicit ones too
    const LaneMap *lane_map;
    const struct Instruction *partner; // the second half of a dual instruction
    int32_t offsets[2];                // in bytes
    uint32_t immediate; // of SOPP; for a branch, the index of its target; the table of a BIT_TABLE
    uint8_t waits[QUEUE_COUNT]; // how many of each may stay pending
    uint8_t queue, scope;       // of an access
    bool scales_offset;         // by the size of the access
    bool scoped;                // an LDS access that its comment marks as synchronising
    uint8_t factors[2], passes; // of a matrix instruction: the types of A and B, and its time
    bool clamp, is_dual;
    // SDWA or op_sel puts the result into a part of its register. LLVM treats op_sel_hi[0] alike.
    bool places_result;
    uint8_t reach;            // the most wait states that any later instruction needs after it
    uint32_t traits, threats; // for the hazard rules: its own, and those of instructions at risk
} Instruction;

// The fields of `.amdhsa_kernel` that matter here. The user SGPRs are in the order they are loaded.
typedef enum Field {
    PRIVATE_BUFFER,
    DISPATCH_POINTER,
    QUEUE_POINTER,
    KERNARG_POINTER,
    DISPATCH_ID,
    FLAT_SCRATCH_INIT,
    PRIVATE_SIZE_SGPR,
    PRELOAD_LENGTH,
    PRELOAD_OFFSET,
    USER_SGPR_COUNT,
    WORKGROUP_ID_X,
    WORKGROUP_ID_Y,
    WORKGROUP_ID_Z,
    WORKITEM_ID,
    LDS_SIZE,
    PRIVATE_SIZE,
    PRIVATE_ENABLED,
    KERNARG_SIZE,
    NEXT_FREE_VGPR,
    NEXT_FREE_SGPR,
    ACCUM_OFFSET,
    RESERVE_VCC,
    RESERVE_FLAT_SCRATCH,
    WAVE_32,
    SPANS_UNITS, // a workgroup may run on two compute units, each with its own cache
    DENORMALS_32,
    DENORMALS_16_64,
    DX10_CLAMP,
    IEEE_MODE,
    FIELD_COUNT,
} Field;

typedef struct Setting {
    uint32_t value;
    KgLocation location; // 0 for a default
} Setting;

// An argument that the runtime fills in.
typedef struct HiddenArgument {
    const char *kind;
    uint32_t offset, size;
} HiddenArgument;

typedef struct Program {
    KgLocation location; // of the descriptor
    Setting descriptor[FIELD_COUNT];
    bool may_replay;   // XNACK is not ruled out, so a clause of loads may be issued twice
    bool synchronises; // it has something that orders global memory between waves
    KG_VECTOR(Instruction) instructions;
    uint32_t sgprs, vgprs, agprs; // one more than the highest that the code names
    KG_VECTOR(HiddenArgument) hidden_arguments;
} Program;

static inline uint32_t setting(const Program *program, Field field) {
    return program->descriptor[field].value;
}

static inline bool is_vector(const Operand *operand) {
    return operand->first >= FIRST_VGPR;
}

static inline bool is_scalar(const Operand *operand) {
    return operand->count && operand->first < FIRST_VGPR;
}

static inline bool overlap(const Operand *a, const Operand *b) {
    return a->count && b->count && a->first < b->first + b->count && b->first < a->first + a->count;
}

static inline bool is_scalar_alu(Format format) {
    return format <= SOPK;
}

static inline bool is_vector_alu(Format format) {
    return format >= VOP1 && format <= LANE;
}

static inline bool is_vector_memory(Format format) {
    return format >= MUBUF && format <= SCRATCH;
}

static inline bool is_branch(const Opcode *opcode) {
    return opcode->operation >= BRANCH && opcode->operation <= BRANCH_IF_NONZERO;
}

static inline bool is_memory(Format format) {
    return format == SMEM || format >= MUBUF;
}

static inline bool is_wide_shift(const Opcode *opcode) {
    return (opcode->operation == SHIFT_LEFT || opcode->operation == SHIFT_RIGHT) &&
           is_vector_alu(opcode->format) && type_width(opcode->result) == 64;
}

static inline bool is_access(const Opcode *opcode) {
    return opcode->operation >= LOAD && opcode->operation <= LOAD_TRANSPOSED;
}

// Reads the dispatch's kernel, and checks it against itself and the dispatch.
const Program *kg_gfx_sim_read(Session *session);

// Sets an instruction's traits, threats and reach.
void kg_gfx_sim_classify(const Chip *chip, Instruction *instruction);

void kg_gfx_sim_put_register_name(KgText *out, unsigned number);
const char *kg_gfx_sim_register_name(Session *session, unsigned number);

#endif
