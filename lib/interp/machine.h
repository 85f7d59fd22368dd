// The state of a kernel with a launch while it runs: workgroups of waves, each with its registers
// and its place in the control graph.
#ifndef KG_INTERP_MACHINE_H
#define KG_INTERP_MACHINE_H

#include <inttypes.h>

#include "interp/interpreter.h"
#include "interp/lanes.h"
#include "interp/survey.h"

typedef struct Workgroup Workgroup;

// A buffer or an `lds`, as one workgroup sees it.
typedef struct Storage {
    KgExpr name;
    uint8_t *bytes;
    uint64_t size, address;
    struct Cell *cells;    // who touched what; NULL for a buffer that nothing stores to
    uint32_t cell_shift;   // a cell stands for as many bytes as the narrowest access moves
    uint32_t barrier_time; // of the latest barrier that covered it
    bool local, stored;
} Storage;

// A `user`, an `lds` or a view of one.
typedef struct Memory {
    uint32_t storage; // its index
    uint64_t start;   // in elements
    uint64_t size;    // in elements; UINT64_MAX if it has none
    bool wide;
} Memory;

// A region that a wave is in.
typedef struct Frame {
    const KgNode *node; // NULL for `control` itself
    const KgRegion *region;
    uint32_t next;
    uint64_t outer_mask, else_mask;
    // Of `unroll` and `set_coordinate`.
    const struct Frame *outer_giver;
    Lanes given;
    uint64_t values[MAX_LANES];
} Frame;

// What a wave needs only between its first and its last operation; the next wave takes it over.
typedef struct WaveState {
    Frame *frames;
    const Frame **givers; // by symbol id
    uint64_t **registers; // by symbol id: slot by slot, a value for each lane or just one
    uint64_t *written;    // a mask of lanes for each slot of each register
    bool *deallocated;    // by symbol id, for kernel arguments
} WaveState;

typedef enum WaveStatus { RUNNING, AT_BARRIER, AT_DPASW, FINISHED } WaveStatus;

typedef struct Wave {
    Workgroup *workgroup;
    uint64_t index; // in the workgroup
    uint32_t id;    // in the launch, from 1
    WaveStatus status;
    WaveState *state;
    uint32_t depth; // of its frames
    uint64_t mask;
    const KgNode *waits_at;
    bool polled;    // it has made a scoped load since it last let others run
    uint32_t heard; // an event, for races.c
} Wave;

struct Workgroup {
    uint64_t position[3];
    Wave *waves;
    Storage *storages;
    uint64_t steps;
};

// Elements of a value on their way: element by element, a value for each lane.
typedef KG_VECTOR(uint64_t) Staging;

typedef struct Machine {
    KgKernel *kernel;
    const KgLaunch *launch;
    KgArena *arena;
    KgRunOptions options;
    jmp_buf on_fault;

    // Fixed before the first wave starts.
    uint32_t width, wave_count; // lanes in a wave, waves in a workgroup
    Survey survey;
    uint32_t slot_count;
    uint32_t *first_slots;   // by symbol id, into a wave's `written`
    uint64_t *work_items[3]; // each one's position on an axis
    uint64_t lane_numbers[MAX_LANES];
    Memory *memories; // by symbol id
    KG_VECTOR(Storage) storages;

    // The operation at hand.
    Wave *wave;
    const KgNode *node;
    const KgNode *access; // the node, or the side of a transfer that has its turn
    uint64_t lanes;       // that take part; a scalar operation has one, even if none is active
    uint32_t element;
    bool by_slot; // it names the slots of registers, not their logical elements

    Evaluator evaluator;
    Staging staging[3];
    KG_VECTOR(double) numbers;
    KG_VECTOR(uint8_t) bytes;
    struct Paths *paths;
    struct Races *races;
    struct Tags *tags; // NULL unless holdings are asked for
    uint64_t counts[KG_KIND_COUNT];
} Machine;

// Which of `count` has this turn, where the language leaves the order open.
static inline uint64_t in_turn(const Machine *machine, uint64_t turn, uint64_t count) {
    return machine->options.backwards ? count - 1 - turn : turn;
}

static inline uint64_t first_lane(const Machine *machine) {
    return machine->lanes ? kg_trailing_zeros(machine->lanes) : 0;
}

// One past the last lane that takes part.
static inline uint32_t lanes_end(const Machine *machine) {
    return kg_bit_length(machine->lanes);
}

// From here on the operation happens once for the wave.
static inline void act_as_scalar(Machine *machine) {
    uint64_t mask = machine->wave->mask;
    machine->lanes = mask ? mask & -mask : 1;
}

static inline void turn_to(Machine *machine, Wave *wave, const KgNode *node) {
    machine->wave = wave;
    machine->node = machine->access = node;
    machine->lanes = wave->mask;
    machine->by_slot = node->kind == KG_OP_DPAS || node->kind == KG_OP_DPASW;
}

static inline const char *name_of(const Machine *machine, KgExpr name) {
    return kg_symbol_name(machine->kernel, name);
}

static inline uint64_t *stage(Machine *machine, unsigned which, uint32_t count) {
    KG_EXTEND(machine->arena, &machine->staging[which], (size_t)count * machine->width);
    return machine->staging[which].items;
}

// report.c. A fault is blamed on the operation at hand; kg_interp_stop then abandons the run.
void kg_interp_report(Machine *machine, uint64_t lane, const char *format, ...) KG_PRINTF(3);
_Noreturn void kg_interp_stop(Machine *machine);
#define FAULT(machine, ...) (kg_interp_report((machine), __VA_ARGS__), kg_interp_stop(machine))
const char *kg_interp_work_item(const Machine *machine, uint32_t wave_id, uint64_t lane);
void kg_interp_trace(Machine *machine);
void kg_interp_print_counts(KgText *out, const uint64_t counts[KG_KIND_COUNT]);
const char *kg_interp_assertion_text(const KgKernel *kernel, const KgNode *node);

// registers.c
void kg_interp_prepare_registers(Machine *machine);
uint32_t kg_interp_first_element(Machine *machine, KgExpr name_or_part);
// One element, which the lanes that take part must have.
Lanes kg_interp_read(Machine *machine, KgExpr expr, uint32_t element);
// The same, but lanes may lack a value.
Lanes kg_interp_peek(Machine *machine, KgExpr expr, uint32_t element);
void kg_interp_require(Machine *machine, Lanes value, KgExpr expr);
// The value that all lanes taking part agree on.
uint64_t kg_interp_read_uniform(Machine *machine, KgExpr expr, const char *what);
void kg_interp_read_all(Machine *machine, KgExpr expr, uint32_t count, uint64_t *staged);
// The same, into one of the machine's stagings.
uint64_t *kg_interp_read_staged(Machine *machine, unsigned which, KgExpr expr, uint32_t count);
// To the operation's result. A `count` of 1 broadcasts.
void kg_interp_write(Machine *machine, const uint64_t *staged, uint32_t count);
void kg_interp_forget(Machine *machine, KgExpr name);
void kg_interp_check_given(Machine *machine, KgExpr dimension, Lanes value);

// path.c
typedef struct Indices {
    const uint64_t *values;
    uint64_t outside; // the lanes that are out of bounds
    KgExpr exceeded;  // the dimension that puts the first of those out, and its index there
    uint64_t excess;
    bool negative;
} Indices;
void kg_interp_prepare_paths(Machine *machine);
// For the access at hand. Its elements must be asked for in order, from 0.
Indices kg_interp_find_indices(Machine *machine, uint32_t element);
// While a `map` is evaluated, gives the dimensions at its other end.
bool kg_interp_read_mapped(const Machine *machine, KgExpr dimension, Lanes *value);

// memory.c
void kg_interp_prepare_memories(Machine *machine);

// access.c
void kg_interp_access(Machine *machine);
void kg_interp_transfer(Machine *machine);
void kg_interp_atomic(Machine *machine);

// send.c
void kg_interp_send(Machine *machine);
void kg_interp_send_2d(Machine *machine);

// across.c
void kg_interp_shuffle(Machine *machine);
void kg_interp_exchange(Machine *machine);
void kg_interp_reduce(Machine *machine);
void kg_interp_seed(Machine *machine);
// Returns the transposition of what a load has staged.
const uint64_t *kg_interp_transpose(Machine *machine, const uint64_t *staged, uint32_t count);
uint64_t kg_interp_combine(KgCombiner op, KgType type, uint64_t first, uint64_t second);

// races.c
void kg_interp_prepare_races(Machine *machine);
void kg_interp_create_cells(Machine *machine, Storage *storage);
// Faults on a race, and on reading shared memory that was never written.
void kg_interp_touch(Machine *machine, Storage *storage, uint64_t offset, uint32_t size,
                     uint64_t lane, bool writes);
void kg_interp_finish_access(Machine *machine);
void kg_interp_pass_barrier(Machine *machine, Workgroup *workgroup, const KgNode *barrier);

// holdings.c. Call all but the first only if there are `tags`.
void kg_interp_prepare_tags(Machine *machine);
// Starts on a value of `count` elements, which has the tags of its operands; none for 0.
void kg_interp_stage_tags(Machine *machine, KgExpr value, uint32_t count);
// Between that value and an index of the memory at hand, or KG_OUT_OF_BOUNDS.
void kg_interp_move_tag(Machine *machine, uint32_t element, uint64_t lane, uint64_t index);
// Says that place `to` of the result comes from place `from` of that value, in another lane.
void kg_interp_carry_tag(Machine *machine, size_t to, size_t from);
void kg_interp_write_tags(Machine *machine);

// matrix.c
void kg_interp_multiply(Machine *machine);
void kg_interp_dpas(Machine *machine);
void kg_interp_dpasw(Machine *machine, Wave pair[2]);

// control.c
// Runs a wave until it ends, waits, or should let others run.
void kg_interp_run_wave(Machine *machine, Wave *wave);
bool kg_interp_at_same_place(const Wave *first, const Wave *second);

// schedule.c and tensor.c
KgStatus kg_interp_run_grid(const KgLaunch *launch, KgRunOptions options);
KgStatus kg_interp_run_tensors(const KgLaunch *launch, KgRunOptions options);

#endif
