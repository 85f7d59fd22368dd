// What the passes of the Xe back end share.
//
// The one register file is cut in two for the allocator. A scalar is a dword; it holds a uniform
// value, or a bool as one bit for each lane. A vector is a dword for each lane, and at 32 lanes its
// upper half lies in a second bank, so that consecutive vectors are a message's payload in each.
//
//     r0 | arguments | barrier header | scalars | vectors | their upper halves | scratch
#ifndef KG_TARGET_XE_XE_H
#define KG_TARGET_XE_XE_H

#include "codegen/back_end.h"
#include "target/xe/isa.h"

typedef enum XeFile { XE_SCALARS, XE_VECTORS } XeFile;

// The dwords of r0.
enum { XE_INDIRECT_DATA = 0, XE_GROUP_X = 1, XE_THREAD = 2, XE_GROUP_Y = 6, XE_GROUP_Z = 7 };

typedef struct XeKernel {
    unsigned argument_registers; // from r1 on, filled by the prologue
    bool has_barrier;            // then the header follows them
    bool uses_floats, stores_past_l1;
    unsigned first_scalar, first_vector; // registers
    unsigned vector_count;
    XeCode code; // once expanded
    uint32_t label_count;
} XeKernel;

// How a selected instruction sees the dword of one of its values. `immediate` holds four, a byte
// each: the result's, then the operands'.
typedef enum XeViewField { XE_VIEW_TYPE = 7, XE_VIEW_BYTE = 8, XE_VIEW_NEGATED = 32 } XeViewField;

static inline unsigned xe_view(const KgInstruction *instruction, unsigned position) {
    return instruction->immediate >> 8 * position & 0xff;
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

// Lanes of one instruction, and the registers that a vector has for them.
static inline unsigned xe_bank_lanes(const KgMachine *machine) {
    return (unsigned)kg_min(machine->wave, XE_MAX_LANES);
}

static inline unsigned xe_bank_registers(const KgMachine *machine) {
    return xe_bank_lanes(machine) / XE_REGISTER_DWORDS;
}

static inline unsigned xe_bank_count(const KgMachine *machine) {
    return (machine->wave + XE_MAX_LANES - 1) / XE_MAX_LANES;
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

// Cuts the register file for this many scalars.
void kg_xe_lay_out_registers(const KgMachine *machine, uint32_t scalars);

bool kg_xe_select(KgMachine *machine);
bool kg_xe_allocate(KgMachine *machine);
bool kg_xe_expand(KgMachine *machine);
bool kg_xe_check_operands(KgMachine *machine);
bool kg_xe_assign_tokens(KgMachine *machine);
bool kg_xe_annotate(KgMachine *machine);

void kg_xe_print_code(KgText *out, const KgMachine *machine);
void kg_xe_print_summary(KgText *out, const KgMachine *machine);

#endif
