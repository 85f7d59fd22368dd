// The state of a running workgroup, and the units that execute its instructions.
//
// An instruction takes effect at once; the scoreboard separately proves that no timing could have
// given another result. Every bit of a register has a shadow bit that says it was never written.
// A function that returns bool has reported a fault when it returns false.
#ifndef KG_SIM_XE_MACHINE_H
#define KG_SIM_XE_MACHINE_H

#include "sim/shared_memory.h"
#include "sim/xe/payload.h"

// An instruction that hardware may not have finished.
typedef struct InFlight {
    const Instruction *instruction;
    Usage usage;
    int token;            // -1 while an {Atomic} chain has yet to name it
    uint32_t overwriters; // tokens of later instructions of its pipe that overwrite its sources
    uint64_t fences;      // of an SLM fence: how many of the thread's SLM accesses it commits
    uint64_t load;        // of an SLM load: its number among those accesses
} InFlight;

enum { MAX_PIPE_DEPTH = 19 };

typedef struct InOrderPipe {
    uint64_t issued, finished;
    InFlight recent[MAX_PIPE_DEPTH]; // by number, modulo the size
} InOrderPipe;

typedef struct Scoreboard {
    InOrderPipe pipes[IN_ORDER_PIPES];
    KG_VECTOR(InFlight) unordered;
    uint64_t slm_accesses, slm_committed, last_slm_store;
    const Instruction *last_slm_storer;
    const Instruction *control_writer; // the last instruction, if it wrote cr0
    bool emptied_pipes;                // by {A@1}, since the last instruction but for a `sync`
} Scoreboard;

typedef struct Thread {
    uint32_t index; // in the workgroup
    uint32_t next;  // the instruction it is at
    bool ended;
    const Instruction *signal; // of a barrier that it has yet to leave
    uint64_t signal_round;

    uint32_t active, parked;       // lanes
    uint32_t resume_at[MAX_LANES]; // for each parked lane
    KgLocation parked_by[MAX_LANES];

    uint8_t *bytes, *undefined;
    KgLocation *origins; // for each dword with undefined bits: who first read them, if anyone has
    KG_VECTOR(uint8_t) scratch, undefined_scratch; // as far as it has been used
    uint32_t accumulator_high[FILE_ADDRESS / 4];   // an integer channel holds a whole product
    double extended[8][MAX_LANES];                 // mme0 to mme7
    Scoreboard scoreboard;
} Thread;

typedef struct Statistics {
    uint64_t executed[OP_COUNT];
    uint64_t messages[2][ACTION_END + 1]; // all others, then those to SLM
    uint64_t bank_conflicts;
} Statistics;

typedef struct Machine {
    KgContext *context;
    KgArena *arena;
    const KgSimulation *simulation;
    const Program *program;
    const Payload *payload;
    KgSharedMemory slm;
    uint32_t group[3];
    Thread *threads;
    uint64_t steps;   // of this workgroup
    uint32_t signals; // at the barrier, in this round
    uint64_t barrier_round;
    Statistics statistics;

    // What is executing.
    Thread *thread;
    const Instruction *instruction;
} Machine;

// An operand's value in every lane, zero-extended.
typedef struct Lanes {
    uint64_t bits[MAX_LANES], undefined[MAX_LANES];
    uint32_t offsets[MAX_LANES]; // among the registers
    uint64_t any_undefined;
} Lanes;

// One bit a lane.
typedef struct Mask {
    uint32_t bits, undefined;
    KgLocation origin;
} Mask;

// Reports a fault of the executing instruction, and returns false.
bool kg_xe_sim_fault(const Machine *machine, const char *format, ...) KG_PRINTF(2);

// `what` is the role of the value, such as "an address".
bool kg_xe_sim_fault_undefined(const Machine *machine, const char *what, KgLocation origin);

// registers.c. Finds `lanes->offsets`, or those and the values too.
bool kg_xe_sim_locate(const Machine *machine, const Operand *operand, Lanes *lanes);
bool kg_xe_sim_fetch(const Machine *machine, const Operand *operand, Lanes *lanes);
// Copies bytes of the registers that must have been written; `what` is their role.
bool kg_xe_sim_read_defined(const Machine *machine, uint32_t offset, uint32_t size, void *value,
                            const char *what);
Mask kg_xe_sim_predicate(const Machine *machine);
void kg_xe_sim_set_flags(const Machine *machine, uint32_t enabled, Mask flags);

// usage.c. The first settles `usage`, or sets `varies`; the second serves those that vary.
void kg_xe_sim_prepare_usage(const Program *program, Instruction *instruction);
bool kg_xe_sim_current_usage(const Machine *machine, const Message *message, Usage *usage);

// scoreboard.c. Performs the instruction's waits, finds its hazards, and puts it in flight.
bool kg_xe_sim_issue(const Machine *machine, const Usage *usage, const Message *message);
bool kg_xe_sim_check_slm_settled(const Machine *machine);
void kg_xe_sim_drain_pipes(Scoreboard *scoreboard);
void kg_xe_sim_reset_scoreboard(Scoreboard *scoreboard);

bool kg_xe_sim_run_arithmetic(const Machine *machine);
void kg_xe_sim_run_dpas(const Machine *machine, const Thread *partner);
bool kg_xe_sim_run_branch(const Machine *machine);
bool kg_xe_sim_run_send(Machine *machine, const Message *message);
bool kg_xe_sim_run_block_2d(const Machine *machine, const Message *message);

// What an atomic leaves in memory.
uint64_t kg_xe_sim_atomic_result(const Message *message, uint64_t old, const uint64_t operands[2]);

// Wakes the lanes that wait at the thread's next instruction.
void kg_xe_sim_rejoin(Thread *thread);

// report.c
void kg_xe_sim_put_register_name(const Chip *chip, uint32_t offset, KgText *text);
void kg_xe_sim_trace(const Machine *machine, const Usage *usage);
void kg_xe_sim_print_statistics(const Statistics *statistics, KgText *text);

// Registers are little-endian, as is every host that the project builds on.
static inline uint32_t load_bits(const uint8_t *bytes, uint32_t size) {
    uint16_t word = 0;
    uint32_t dword = 0;
    if (size == 4)
        memcpy(&dword, bytes, 4);
    else if (size == 2)
        memcpy(&word, bytes, 2);
    return size == 1 ? *bytes : dword | word;
}

static inline uint64_t load_wide_bits(const uint8_t *bytes, uint32_t size) {
    uint64_t qword = 0;
    if (size < 8)
        return load_bits(bytes, size);
    memcpy(&qword, bytes, 8);
    return qword;
}

static inline void store_bits(uint8_t *bytes, uint32_t size, uint64_t bits) {
    if (size == 4)
        memcpy(bytes, &(uint32_t){(uint32_t)bits}, 4);
    else if (size == 8)
        memcpy(bytes, &bits, 8);
    else if (size == 2)
        memcpy(bytes, &(uint16_t){(uint16_t)bits}, 2);
    else
        *bytes = (uint8_t)bits;
}

static inline void write_register(Thread *thread, uint32_t offset, uint32_t size, uint64_t bits,
                                  uint64_t undefined, KgLocation origin) {
    store_bits(thread->bytes + offset, size, bits);
    store_bits(thread->undefined + offset, size, undefined);
    if (undefined)
        thread->origins[offset / 4] = thread->origins[(offset + size - 1) / 4] = origin;
}

// Who first read the undefined bits at this offset, given that the executing instruction does now.
static inline KgLocation origin_at(const Machine *machine, uint32_t offset) {
    KgLocation origin = machine->thread->origins[offset / 4];
    return origin ? origin : machine->instruction->location;
}

// The instruction's lanes that control flow leaves on, before any predicate.
static inline uint32_t enabled_lanes(const Machine *machine) {
    const Instruction *instruction = machine->instruction;
    uint32_t all = lane_mask(instruction->lanes);
    return instruction->no_mask ? all : machine->thread->active >> instruction->first_lane & all;
}

#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (uint32_t rest_ = (mask), lane = 0; rest_ && (lane = kg_trailing_zeros(rest_), true);      \
         rest_ &= rest_ - 1)

#endif
