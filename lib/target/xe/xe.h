// What the passes of the Xe back end share.
//
// The one register file is cut in two for the allocator. A scalar is a dword; it holds a uniform
// value, or a bool as one bit for each lane. A vector is a dword for each lane. Where that is more
// than two registers, its upper half lies in a second bank, so that consecutive vectors are a
// message's payload in each. A qword takes two units of either, with each lane's dwords together.
//
//     r0 | arguments | barrier header | scalars | vectors | their upper halves | temporaries
#ifndef KG_TARGET_XE_XE_H
#define KG_TARGET_XE_XE_H

#include "chip/xe.h"
#include "codegen/back_end.h"
#include "target/xe/isa.h"

typedef enum XeFile { XE_SCALARS, XE_VECTORS } XeFile;

// The dwords of r0.
enum {
    XE_INDIRECT_DATA = 0,
    XE_GROUP_X = 1,
    XE_THREAD = 2,
    XE_SCRATCH_SURFACE = 5,
    XE_GROUP_Y = 6,
    XE_GROUP_Z = 7,
};

typedef struct XeKernel {
    unsigned registers;
    unsigned argument_bytes; // from r1 on, filled by the prologue; whole granules
    bool has_barrier;        // then the header follows them
    bool uses_floats, stores_past_l1, indexes_by_lane;
    unsigned first_scalar, first_vector; // registers
    unsigned vector_count;
    XeCode code; // once expanded
    uint32_t label_count;
} XeKernel;

// How a selected instruction sees one of its values. `immediate` holds four, a byte
// each: the result's, then the operands'.
typedef enum XeViewField {
    XE_VIEW_TYPE = 15,
    XE_VIEW_BYTE = 16,
    XE_VIEW_NEGATED = 128
} XeViewField;

static inline unsigned xe_view(const KgInstruction *instruction, unsigned position) {
    return instruction->immediate >> 8 * position & 0xff;
}

static inline unsigned xe_view_bytes(unsigned view) {
    return kg_xe_types[view & XE_VIEW_TYPE].bytes;
}

// The `flags` of selected instructions.
enum {
    XE_ONE_LANE = 1,  // of arithmetic: the result is uniform, or the address of a block
    XE_DIVERGENT = 1, // of IF, END_LOOP and TRAP: the two threads of a pair may disagree
    XE_IS_BLOCK = 128 // of an access, beside its KgAccessFlag
};

static inline XeKernel *xe_kernel(const KgMachine *machine) {
    return machine->target;
}

static inline unsigned xe_thread_count(const KgMachine *machine) {
    return (kg_machine_workgroup_size(machine) + machine->wave - 1) / machine->wave;
}

static inline bool xe_has(const KgMachine *machine, XeTrait trait) {
    return machine->chip->xe->traits & trait;
}

static inline unsigned xe_register_dwords(const KgMachine *machine) {
    return machine->chip->matrix_wave;
}

static inline unsigned xe_register_bytes(const KgMachine *machine) {
    return 4 * xe_register_dwords(machine);
}

static inline unsigned xe_registers_for(const KgMachine *machine, unsigned bytes) {
    return (bytes + xe_register_bytes(machine) - 1) / xe_register_bytes(machine);
}

// Of one instruction on dwords, and of one message: an operand spans two registers at most.
static inline unsigned xe_max_lanes(const KgMachine *machine) {
    return 2 * xe_register_dwords(machine);
}

static inline unsigned xe_bank_lanes(const KgMachine *machine) {
    return (unsigned)kg_min(machine->wave, xe_max_lanes(machine));
}

// Those of one vector.
static inline unsigned xe_bank_registers(const KgMachine *machine) {
    return machine->wave > xe_register_dwords(machine) ? 2 : 1;
}

static inline unsigned xe_bank_count(const KgMachine *machine) {
    return machine->wave > xe_max_lanes(machine) ? 2 : 1;
}

// A bool is a word up to 16 lanes.
static inline XeType xe_mask_type(const KgMachine *machine) {
    return machine->wave > 16 ? XE_UD : XE_UW;
}

// The register after the arguments.
static inline unsigned xe_barrier_header(const KgMachine *machine) {
    return 1 + xe_registers_for(machine, xe_kernel(machine)->argument_bytes);
}

// Of a thread, as the driver gives it out.
static inline uint32_t xe_scratch_bytes(const KgMachine *machine) {
    uint32_t bytes = machine->scratch_size * machine->wave;
    return bytes ? 1U << kg_bit_length(kg_max(bytes, 1024) - 1) : 0;
}

// A block has an address for each bank; any other access has one.
static inline unsigned xe_address_count(const KgMachine *machine, unsigned flags) {
    return flags & XE_IS_BLOCK ? xe_bank_count(machine) : 1;
}

// The most units of each file that live at once; every value must have its file.
typedef struct XePressure {
    uint32_t units[2];
} XePressure;

XePressure kg_xe_measure_pressure(const KgMachine *machine);

// The largest register file with which a workgroup still fits an Xe core.
unsigned kg_xe_most_registers(const KgMachine *machine);

// Chooses the size of the register file, and cuts it.
void kg_xe_lay_out_registers(const KgMachine *machine, XePressure pressure);

// The back end's `takes`, for KG_M_ATOMIC.
bool kg_xe_has_atomic(const KgChip *chip, const KgInstruction *atomic);

bool kg_xe_select(KgMachine *machine);
bool kg_xe_allocate(KgMachine *machine);
bool kg_xe_expand(KgMachine *machine);
bool kg_xe_check_operands(KgMachine *machine);
bool kg_xe_assign_tokens(KgMachine *machine);
bool kg_xe_annotate(KgMachine *machine);

void kg_xe_print_code(KgText *out, const KgMachine *machine);
void kg_xe_print_summary(KgText *out, const KgMachine *machine);

#endif
