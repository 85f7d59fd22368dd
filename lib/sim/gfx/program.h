// A kernel as read from assembly text: its descriptor, and its instructions decoded and checked.
#ifndef KG_SIM_GFX_PROGRAM_H
#define KG_SIM_GFX_PROGRAM_H

#include "sim/gfx/opcodes.h"
#include "sim/gfx/session.h"

// Every register has a number in one space.
enum {
    LANES = 64,
    SGPR_COUNT = 102,
    VCC = 106,
    M0 = 124,
    EXEC = 126,
    SCC = 128,
    SCALAR_COUNT = 129,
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
    bool widen; // an f16 that a MIX instruction reads as f32
    uint8_t rest;
} Operand;

// Where a memory instruction keeps its sources.
enum { ADDRESS, DATA, BASE, SECOND_DATA = BASE, SCALAR_OFFSET };
enum { RESULT_COUNT = 3, SOURCE_COUNT = 4 };

// DPP: the lane from which each lane takes its first source.
typedef struct LaneMap {
    int8_t from[LANES]; // negative for none
    uint64_t enabled;
    bool zero_fill; // a lane without a source reads 0, instead of being disabled
} LaneMap;

enum { NO_WAIT = 255 };

typedef struct Instruction {
    const Opcode *opcode;
    KgLocation location;
    uint32_t length;                                      // of the text
    Operand results[RESULT_COUNT], sources[SOURCE_COUNT]; // the implicit ones too
    const LaneMap *lane_map;
    int32_t offsets[2]; // in bytes
    uint32_t immediate; // of SOPP; for a branch, the index of its target
    uint8_t vmcnt, lgkmcnt;
    bool clamp;
    // SDWA or op_sel puts the result into a part of its register. LLVM treats op_sel_hi[0] alike.
    bool places_result;
    uint8_t reach;   // the most wait states that any later instruction needs after it
    uint32_t traits; // for the hazard rules
} Instruction;

// The fields of `.amdhsa_kernel` that matter here. The user SGPRs are in the order they are loaded.
typedef enum Field {
    DISPATCH_POINTER,
    QUEUE_POINTER,
    KERNARG_POINTER,
    DISPATCH_ID,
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
    bool may_replay; // XNACK is not ruled out, so a clause of loads may be issued twice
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
    return operand->kind == REGISTERS && operand->first < FIRST_VGPR;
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

// Reads the dispatch's kernel, and checks it against itself and the dispatch.
const Program *kg_gfx_sim_read(Session *session);

// Sets an instruction's traits and reach.
void kg_gfx_sim_classify(const Chip *chip, Instruction *instruction);

void kg_gfx_sim_put_register_name(KgText *out, unsigned number);
const char *kg_gfx_sim_register_name(Session *session, unsigned number);

#endif
