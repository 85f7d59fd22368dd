// The state of a running workgroup, and the units that act on it.
//
// An instruction takes effect as it issues. Whether hardware would have had its operands by then
// is a separate question, which counters.c and hazards.c answer first.
#ifndef KG_SIM_GFX_MACHINE_H
#define KG_SIM_GFX_MACHINE_H

#include "sim/gfx/program.h"
#include "sim/shared_memory.h"

// Each bit has a twin that says whether it depends on something never written. Compilers compute
// with such bits freely, so only a store, an address or a branch that gets one is a fault.
typedef struct Value {
    uint64_t bits, unknown;
} Value;

typedef struct Lanes {
    uint64_t bits[LANES], unknown[LANES];
} Lanes;

typedef struct VectorRegister {
    uint32_t bits[LANES], unknown[LANES];
} VectorRegister;

typedef struct Bytes {
    uint8_t *bits, *unknown;
    uint32_t size;
} Bytes;

// Vector memory and LDS each complete in order; scalar memory does not.
typedef enum Queue { VECTOR_QUEUE, LDS_QUEUE, SCALAR_QUEUE, QUEUE_COUNT } Queue;

typedef struct Access {
    const Instruction *instruction;
    uint64_t ticket; // its place in its queue, from 1
} Access;

typedef struct Issued {
    const Instruction *instruction;
    uint64_t clock; // just after it
} Issued;

enum { MAX_REACH = 32 };

typedef struct Wave {
    uint32_t index, next;
    const Instruction *stopped_at; // s_barrier or s_endpgm; NULL while it can run
    uint32_t scalars[SCALAR_COUNT], unknown_scalars[SCALAR_COUNT];
    VectorRegister *vectors; // the VGPRs that the code names, then the AGPRs
    // For a register with unknown bits, the instruction that first took them from elsewhere.
    const Instruction *origins[REGISTER_COUNT];

    uint64_t issued[QUEUE_COUNT], completed[QUEUE_COUNT];
    Access loads[REGISTER_COUNT]; // the last into each register
    Access last_lds_access;
    const Instruction *cached_store; // a scalar store that no s_dcache_wb has followed

    uint64_t clock;           // in wait states
    Issued recent[MAX_REACH]; // those that may still need wait states
    uint32_t recent_count;
    uint32_t clause_length; // memory instructions of one kind, back to back
} Wave;

typedef struct Machine {
    Session *session;
    const Program *program;
    const KgDispatch *dispatch;
    Bytes arguments, packet; // the kernarg segment and the AQL dispatch packet
    Bytes scratch;           // the private segment of each work-item in turn
    KgSharedMemory lds;
    uint32_t workgroup[3];
    Wave *waves;
    uint32_t wave_count;

    Wave *wave;
    const Instruction *instruction;
    uint64_t *executions; // of each instruction
    uint64_t bank_conflicts, misaligned_lds_accesses;
} Machine;

// No buffer lies below 4 GiB.
enum { ARGUMENTS_ADDRESS = 0x10000000, PACKET_ADDRESS = 0x20000000 };

#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (uint64_t left_ = (mask), lane; left_ && (lane = kg_trailing_zeros(left_), true);          \
         left_ &= left_ - 1)

static inline uint64_t active_lanes(const Wave *wave) {
    return wave->scalars[EXEC] | (uint64_t)wave->scalars[EXEC + 1] << 32;
}

static inline VectorRegister *vector_register(const Machine *machine, unsigned number) {
    unsigned index = number % FILE_SIZE + (number >= FIRST_AGPR ? machine->program->vgprs : 0);
    return &machine->wave->vectors[index];
}

static inline Note note_at(const Instruction *instruction, const char *text) {
    return instruction ? (Note){instruction->location, text} : (Note){0};
}

// Ends the run at the present instruction, naming the wave.
_Noreturn void kg_gfx_sim_fault(Machine *machine, Note note, const char *format, ...) KG_PRINTF(3);

// entry.c
void kg_gfx_sim_create_machine(Machine *machine);
void kg_gfx_sim_start_workgroup(Machine *machine);

// registers.c. These take the whole of one or two registers, or a constant.
Value kg_gfx_sim_read_scalar(const Machine *machine, const Operand *operand);
void kg_gfx_sim_write_scalar(Machine *machine, const Operand *operand, Value value);
void kg_gfx_sim_read_lanes(const Machine *machine, const Operand *operand, Lanes *lanes);
void kg_gfx_sim_write_lanes(Machine *machine, const Operand *operand, const Lanes *lanes,
                            uint64_t mask);
// Records where the unknown bits that the present instruction is about to write came from.
void kg_gfx_sim_blame(Machine *machine, const Operand *result);
// `use` ends the sentence "a never-written value reaches ...".
_Noreturn void kg_gfx_sim_fault_unknown(Machine *machine, unsigned number, const char *use);
void kg_gfx_sim_require_known(Machine *machine, const Operand *operand, const char *use);

// counters.c and hazards.c
void kg_gfx_sim_check_counters(Machine *machine);
void kg_gfx_sim_enqueue(Machine *machine);
void kg_gfx_sim_wait(Machine *machine);
void kg_gfx_sim_check_hazards(Machine *machine);
const Chip *kg_gfx_sim_find_chip(const char *name);

// One lane's arithmetic. The flag is a carry out, or SCC.
typedef struct Computed {
    uint64_t bits;
    bool flag;
} Computed;

Computed kg_gfx_sim_compute_integer(const Instruction *instruction, const uint64_t *sources);
Computed kg_gfx_sim_compute_float(const Program *program, const Instruction *instruction,
                                  const uint64_t *sources);

void kg_gfx_sim_execute_scalar(Machine *machine);
void kg_gfx_sim_execute_vector(Machine *machine);
void kg_gfx_sim_execute_matrix(Machine *machine);
void kg_gfx_sim_execute_scalar_memory(Machine *machine);
void kg_gfx_sim_execute_vector_memory(Machine *machine);
void kg_gfx_sim_execute_lds(Machine *machine);

// What one lane loads or stores: memory's bytes, lowest first.
typedef struct Payload {
    uint8_t bits[16], unknown[16];
} Payload;

Payload kg_gfx_sim_take_payload(const Machine *machine, const Operand *data, unsigned lane);
void kg_gfx_sim_require_known_payload(Machine *machine, const Operand *data, const Payload *payload,
                                      unsigned offset, unsigned size);
void kg_gfx_sim_put_payload(Machine *machine, unsigned first, unsigned lane,
                            const Payload *payload);

// report.c
void kg_gfx_sim_trace(Machine *machine, KgText *out);
void kg_gfx_sim_write_statistics(const Machine *machine, KgText *out);

#endif
