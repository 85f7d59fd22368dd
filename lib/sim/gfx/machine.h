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

typedef struct Access {
    const Instruction *instruction;
    uint64_t ticket; // its place in its queue, from 1
} Access;

typedef struct Issued {
    const Instruction *instruction;
    uint64_t clock; // just after it
} Issued;

// An access that may yet be replayed, and so still needs the registers that it read.
typedef struct Hold {
    Access access;
    uint64_t translation; // its ticket in that queue
} Hold;

// Bit sets of scalar registers; see scalar_hazards.c.
typedef struct ScalarHazards {
    KgUnsigned128 watched, from_salu, from_valu;
    const Instruction *writers[SCC];
} ScalarHazards;

// What visibility.c knows of a wave, beyond its publications.
typedef struct Coherence {
    struct Publisher *publisher; // NULL until it stores
    Access write_back, coherent_load;
    const Instruction *stale_load; // the last that could not see a store
    uint64_t invalidated;          // when it last invalidated its unit's cache
} Coherence;

enum { MAX_REACH = 32, POLLED_ADDRESSES = 16 };

typedef struct Wave {
    uint32_t index, next;
    uint64_t all_lanes;
    const Instruction *stopped_at; // a barrier or s_endpgm; NULL while it can run
    const Instruction *signal;     // an s_barrier_signal that no s_barrier_wait has followed
    uint64_t polled[POLLED_ADDRESSES];
    uint32_t idle_reads; // of those addresses again, since the last of a new one
    uint32_t scalars[SCALAR_COUNT], unknown_scalars[SCALAR_COUNT];
    VectorRegister *vectors; // the VGPRs that the code names, then the AGPRs
    // For a register with unknown bits, the instruction that first took them from elsewhere.
    const Instruction *origins[REGISTER_COUNT];

    uint64_t issued[QUEUE_COUNT], completed[QUEUE_COUNT];
    Access loads[REGISTER_COUNT]; // the last into each register
    Access last_lds_access;
    uint64_t completed_at_barrier[QUEUE_COUNT];
    Hold *holds, last_translation, last_plain_translation; // the first for each register
    Coherence coherence;
    const Instruction *cached_store; // a scalar store that no s_dcache_wb has followed

    uint64_t clock;           // in wait states
    Issued recent[MAX_REACH]; // those that may still need wait states
    uint32_t recent_count;
    const Instruction *last_vector; // arithmetic, other than v_nop
    uint32_t clause_length;         // memory instructions of one kind, back to back
    ScalarHazards scalar_hazards;
} Wave;

typedef struct Workgroup {
    uint32_t position[3];
    uint64_t id, steps;
    Wave *waves;
    Bytes scratch; // the private segment of each work-item in turn
    KgSharedMemory lds;
    struct Transfer *transfers; // the last load straight into each byte of the LDS
    uint64_t invalidated;       // when a wave last made the device's stores visible
} Workgroup;

typedef struct Machine {
    Session *session;
    const Program *program;
    const KgDispatch *dispatch;
    Bytes arguments, packet; // the kernarg segment and the AQL dispatch packet
    uint32_t lanes, wave_count;
    struct Visibility *visibility; // NULL until it is needed, as is the next
    struct Factor *factors;        // A and B of the present matrix instruction

    Workgroup *workgroup;
    Wave *wave;
    const Instruction *instruction;
    uint64_t *executions; // of each instruction
    uint64_t bank_conflicts, misaligned_lds_accesses;
} Machine;

// No buffer lies below 4 GiB.
enum { ARGUMENTS_ADDRESS = 0x10000000, PACKET_ADDRESS = 0x20000000, SCRATCH_ADDRESS = 0x30000000 };

#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (uint64_t left_ = (mask), lane; left_ && (lane = kg_trailing_zeros(left_), true);          \
         left_ &= left_ - 1)

static inline uint64_t active_lanes(const Wave *wave) {
    return (wave->scalars[EXEC] | (uint64_t)wave->scalars[EXEC + 1] << 32) & wave->all_lanes;
}

static inline bool is_pending(const Wave *wave, Access access) {
    return access.instruction && access.ticket > wave->completed[access.instruction->queue];
}

// The present instruction's place in its queue, while it executes.
static inline Access present_access(const Machine *machine) {
    return (Access){machine->instruction, machine->wave->issued[machine->instruction->queue] + 1};
}

// From SCRATCH_ADDRESS, where the kernel has to add it. It is never 0, so that leaving it out
// shows.
static inline uint32_t scratch_offset(const Machine *machine, const Wave *wave) {
    return (wave->index + 1) * (uint32_t)kg_round_up(setting(machine->program, PRIVATE_SIZE), 16) *
           LANES;
}

static inline VectorRegister *vector_register(const Machine *machine, unsigned number) {
    unsigned index = number % FILE_SIZE + (number >= FIRST_AGPR ? machine->program->vgprs : 0);
    return &machine->wave->vectors[index];
}

// A field of one lane, at any bit of several vector registers.
static inline Value read_field(const Machine *machine, unsigned first, unsigned lane, unsigned bit,
                               unsigned width) {
    const VectorRegister *low = vector_register(machine, first + bit / 32);
    if (width == 32 && bit % 32 == 0)
        return (Value){low->bits[lane], low->unknown[lane]};
    const VectorRegister *high = low + (bit % 32 + width > 32);
    uint64_t mask = kg_low_mask(width);
    return (Value){(low->bits[lane] | (uint64_t)high->bits[lane] << 32) >> bit % 32 & mask,
                   (low->unknown[lane] | (uint64_t)high->unknown[lane] << 32) >> bit % 32 & mask};
}

static inline Note note_at(const Instruction *instruction, const char *text) {
    return instruction ? (Note){instruction->location, text} : (Note){0};
}

// Ends the run at the present instruction, naming the wave.
_Noreturn void kg_gfx_sim_fault(Machine *machine, Note note, const char *format, ...) KG_PRINTF(3);

// simulate.c. It stops at a barrier, at its end, or when it only polls memory.
void kg_gfx_sim_run_wave(Machine *machine);

// workgroups.c
void kg_gfx_sim_run_grid(Machine *machine);
void kg_gfx_sim_note_read(Machine *machine, uint64_t address);
enum { IDLE_READ_LIMIT = 32 };

// entry.c
void kg_gfx_sim_create_machine(Machine *machine);
Workgroup *kg_gfx_sim_create_workgroup(const Machine *machine);
void kg_gfx_sim_start_workgroup(Machine *machine);

// registers.c. These take the whole of one or two registers, or a constant.
Value kg_gfx_sim_read_scalar(const Machine *machine, const Operand *operand);
void kg_gfx_sim_write_scalar(Machine *machine, const Operand *operand, Value value);
void kg_gfx_sim_read_lanes(const Machine *machine, const Operand *operand, Lanes *lanes);
void kg_gfx_sim_write_lanes(Machine *machine, const Operand *operand, const Lanes *lanes,
                            uint64_t mask);
// Packs one lane of a result, from its shift on, and leaves the bits around.
void kg_gfx_sim_write_fields(Machine *machine, const Operand *result, unsigned lane,
                             const Value *fields, unsigned count, unsigned width);
void kg_gfx_sim_require_whole_wave(Machine *machine);
// Records where the unknown bits that the present instruction is about to write came from.
void kg_gfx_sim_blame(Machine *machine, const Operand *result);
// `use` ends the sentence "a never-written value reaches ...".
_Noreturn void kg_gfx_sim_fault_unknown(Machine *machine, unsigned number, const char *use);
void kg_gfx_sim_require_known(Machine *machine, const Operand *operand, const char *use);

// counters.c, hazards.c and scalar_hazards.c
void kg_gfx_sim_check_counters(Machine *machine);
void kg_gfx_sim_enqueue(Machine *machine);
void kg_gfx_sim_wait(Machine *machine);
void kg_gfx_sim_check_hazards(Machine *machine);
void kg_gfx_sim_check_scalar_hazards(Machine *machine);
const char *kg_gfx_sim_wait_for(const Machine *machine, const Wave *wave, Access access);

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
void kg_gfx_sim_execute_permutation(Machine *machine);
void kg_gfx_sim_execute_recoding(Machine *machine);
void kg_gfx_sim_execute_matrix(Machine *machine);
void kg_gfx_sim_execute_scalar_memory(Machine *machine);
void kg_gfx_sim_execute_vector_memory(Machine *machine);
void kg_gfx_sim_execute_lds(Machine *machine);
void kg_gfx_sim_execute_tensor(Machine *machine);
// Returns the lanes that take part.
uint64_t kg_gfx_sim_apply_lane_map(const LaneMap *map, uint64_t active, Lanes *lanes);

// What one lane loads or stores: memory's bytes, lowest first.
typedef struct Payload {
    uint8_t bits[16], unknown[16];
} Payload;

Payload kg_gfx_sim_take_payload(const Machine *machine, const Operand *data, unsigned lane);
void kg_gfx_sim_require_known_payload(Machine *machine, const Operand *data, const Payload *payload,
                                      unsigned offset, unsigned size);
void kg_gfx_sim_put_payload(Machine *machine, unsigned first, unsigned lane,
                            const Payload *payload);

// memory.c
typedef struct Resource {
    uint64_t base, size;
    bool is_scratch; // it interleaves the lanes
} Resource;

Resource kg_gfx_sim_read_resource(Machine *machine);
uint64_t kg_gfx_sim_read_address(Machine *machine, unsigned source);
uint8_t *kg_gfx_sim_locate(Machine *machine, uint64_t address, unsigned size);
// Leaves `unknown` alone for the bytes of a buffer that the wave can see.
void kg_gfx_sim_load(Machine *machine, uint64_t address, unsigned size, void *bits,
                     uint8_t *unknown);

// atomics.c. To work on 16 bits, an atomic takes the dword around them. The other half, which it
// cannot change, may be anyone's, or not exist. This has a bit for each half that it can.
unsigned kg_gfx_sim_halves_at_stake(Machine *machine, unsigned lane);
// What one lane's atomic makes of the old value.
uint64_t kg_gfx_sim_update(Machine *machine, unsigned lane, uint64_t old);

// banks.c
void kg_gfx_sim_count_conflicts(Machine *machine, const uint32_t *addresses);

// lds.c. Writes what a load straight to the LDS brings.
void kg_gfx_sim_transfer(Machine *machine, uint64_t address, unsigned size, const Payload *payload);

// visibility.c
void kg_gfx_sim_record_store(Machine *machine, uint64_t address, unsigned size);
void kg_gfx_sim_hide_stale(Machine *machine, uint64_t address, unsigned size, uint8_t *unknown);
void kg_gfx_sim_require_fresh(Machine *machine, uint64_t address, unsigned size);
void kg_gfx_sim_order_memory(Machine *machine); // after an instruction's accesses
void kg_gfx_sim_share_stores(Machine *machine, bool all);

// report.c
void kg_gfx_sim_trace(Machine *machine, KgText *out);
void kg_gfx_sim_write_statistics(const Machine *machine, KgText *out);

#endif
