// Register allocation: cuts the register file between scalars and vectors by how many scalars can
// live at once, and tells the shared allocator what each instruction asks of its registers.
#include "codegen/allocate/allocate.h"
#include "target/xe/xe.h"

enum {
    READING_TIME = 24, // instructions after a message or a `dpas` that had best leave its sources
    SPARE_SCALARS = 3, // for the allocator's own copies
    MAX_SCALAR_REGISTERS = 80, // so that some vectors remain
};

XePressure kg_xe_measure_pressure(const KgMachine *machine) {
    KgArena *arena = kg_arena_create(machine->context);
    const uint32_t *ends = kg_find_live_ends(machine, arena);
    XePressure *dying = KG_NEW_ARRAY(arena, XePressure, machine->code.count + 1);
    XePressure live = {0}, peak = {0};
    uint32_t widest_merge = 0; // its scalars may come from constants, which live nowhere before it
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        uint32_t scalars = 0;
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            const KgValueInfo *info = kg_value(machine, instruction->values[i]);
            unsigned units = info->fixed ? 0 : info->size;
            live.units[info->file] += units;
            dying[ends[instruction->values[i]]].units[info->file] += units;
            scalars += info->file == XE_SCALARS;
        }
        if (kg_is_marker(instruction))
            widest_merge = (uint32_t)kg_max(widest_merge, scalars);
        for (unsigned file = XE_SCALARS; file <= XE_VECTORS; file++) {
            live.units[file] -= dying[place].units[file];
            peak.units[file] = (uint32_t)kg_max(peak.units[file], live.units[file]);
        }
    }
    kg_arena_destroy(arena);
    peak.units[XE_SCALARS] += widest_merge;
    return peak;
}

void kg_xe_lay_out_registers(const KgMachine *machine, uint32_t scalars) {
    XeKernel *kernel = xe_kernel(machine);
    uint32_t registers = (scalars + SPARE_SCALARS + XE_REGISTER_DWORDS - 1) / XE_REGISTER_DWORDS;
    kernel->first_scalar = 1 + kernel->argument_registers + kernel->has_barrier;
    kernel->first_vector = kernel->first_scalar + (unsigned)kg_min(registers, MAX_SCALAR_REGISTERS);
    kernel->vector_count = (XE_SCRATCH - kernel->first_vector) * XE_REGISTER_DWORDS / machine->wave;
}

static void add_tuple(KgConstraints *constraints, uint32_t first, uint32_t count) {
    if (count)
        constraints->tuples[constraints->tuple_count++] = (KgTuple){first, count, 1};
    constraints->constant_file = XE_VECTORS;
    constraints->constant_size = 1;
}

static void constrain_matrix(const KgInstruction *matrix, KgConstraints *constraints) {
    uint32_t rows = matrix->result_count, c_first = matrix->bytes + XE_MATRIX_DEPTH;
    add_tuple(constraints, 0, rows);
    add_tuple(constraints, rows, matrix->bytes);
    add_tuple(constraints, rows + matrix->bytes, XE_MATRIX_DEPTH);
    add_tuple(constraints, rows + c_first, matrix->operand_count - c_first);
    constraints->tied_operand = c_first;
    constraints->tied_count = matrix->operand_count - c_first;
    constraints->early_clobber = true;
}

static void constrain(const KgMachine *machine, const KgInstruction *instruction,
                      KgConstraints *constraints) {
    if (kg_xe_opcodes[instruction->opcode].form == XE_FORM_MATRIX ||
        instruction->opcode == XE_READ || instruction->opcode == XE_WRITE)
        constraints->linger = READING_TIME;
    switch (instruction->opcode) {
    case XE_INSERT:
        constraints->tied_operand = constraints->tied_count = 1;
        break;
    case XE_ADDRESS:
        constraints->early_clobber = true;
        break;
    case XE_READ:
        // The zeros are written before the address is read, and at 32 lanes a block's second
        // address lies in the bank that its first message fills.
        add_tuple(constraints, 0, instruction->result_count);
        constraints->early_clobber = xe_address_count(machine, instruction->flags) > 1 ||
                                     (instruction->flags & KG_ACCESS_ZERO_FILL &&
                                      !kg_value_is(machine, kg_operands(instruction)[0], true));
        break;
    case XE_WRITE: {
        uint32_t first = 1 + xe_address_count(machine, instruction->flags);
        add_tuple(constraints, first, instruction->operand_count - first);
        break;
    }
    case XE_DPAS:
    case XE_DPASW:
        constrain_matrix(instruction, constraints);
        break;
    default:
        break;
    }
}

bool kg_xe_allocate(KgMachine *machine) {
    const XeKernel *kernel = xe_kernel(machine);
    kg_xe_lay_out_registers(machine, kg_xe_measure_pressure(machine).units[XE_SCALARS]);
    KgRegisterModel model = {
        .files = {[XE_SCALARS] = {"scalar dwords", kernel->first_scalar * XE_REGISTER_DWORDS,
                                  kernel->first_vector * XE_REGISTER_DWORDS},
                  [XE_VECTORS] = {"vector registers", 0, kernel->vector_count,
                                  kernel->vector_count}},
        .constrain = constrain};
    return kg_allocate_registers(machine, &model);
}
