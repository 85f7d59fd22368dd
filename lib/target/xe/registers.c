// Register allocation: cuts the register file between scalars and vectors by how many scalars can
// live at once, and tells the shared allocator what each instruction asks of its registers.
#include "codegen/allocate/allocate.h"
#include "target/xe/xe.h"

enum {
    READING_TIME = 24, // instructions after a message or a `dpas` that had best leave its sources
    SPARE_SCALARS = 3, // for the allocator's own copies
    MAX_SCALAR_REGISTERS = 80,  // so that some vectors remain
    SAFE_SCALAR_REGISTERS = 32, // so that the widest instruction has its vectors, whatever spills
    MAX_SCRATCH_BYTES = 256 * 1024, // of a thread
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

unsigned kg_xe_most_registers(const KgMachine *machine) {
    unsigned most = machine->chip->xe->most_registers;
    return xe_thread_count(machine) * most <= machine->chip->max_waves * XE_REGISTERS
               ? most
               : XE_REGISTERS;
}

void kg_xe_lay_out_registers(const KgMachine *machine, XePressure pressure) {
    XeKernel *kernel = xe_kernel(machine);
    unsigned scalars = xe_registers_for(machine, 4 * (pressure.units[XE_SCALARS] + SPARE_SCALARS));
    unsigned vectors = xe_registers_for(machine, 4 * machine->wave * pressure.units[XE_VECTORS]);
    kernel->first_scalar = xe_barrier_header(machine) + kernel->has_barrier;
    unsigned others = kernel->first_scalar + vectors + XE_TEMPORARIES;
    // The larger file halves the occupancy, so it is taken only where the smaller will not do.
    bool is_short = others + scalars > XE_REGISTERS || machine->frugal || machine->uses_scratch;
    kernel->registers = is_short ? kg_xe_most_registers(machine) : XE_REGISTERS;
    scalars = (unsigned)kg_min(scalars, MAX_SCALAR_REGISTERS);
    if (machine->uses_scratch && others + scalars > kernel->registers)
        scalars = (unsigned)kg_min(scalars, SAFE_SCALAR_REGISTERS);
    kernel->first_vector = kernel->first_scalar + scalars;
    kernel->vector_count = (kernel->registers - XE_TEMPORARIES - kernel->first_vector) *
                           xe_register_dwords(machine) / machine->wave;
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

static void constrain_access(const KgMachine *machine, const KgInstruction *access,
                             KgConstraints *constraints) {
    uint32_t addresses = xe_address_count(machine, access->flags);
    add_tuple(constraints, 0, access->result_count);
    add_tuple(constraints, access->result_count + 1 + addresses,
              access->operand_count - 1 - addresses);
    // The zeros are written before the address is read, and with two banks a block's second
    // address lies in the bank that its first message fills.
    constraints->early_clobber =
        addresses > 1 || (access->flags & KG_ACCESS_ZERO_FILL &&
                          !kg_value_is(machine, kg_operands(access)[0], true));
}

// An instruction that takes several runs of lanes would overwrite what a later one reads.
static bool changes_width(const KgMachine *machine, const KgInstruction *instruction) {
    unsigned sizes = 0;
    for (uint32_t i = 0; i < instruction->result_count + instruction->operand_count; i++) {
        const KgValueInfo *info = kg_value(machine, instruction->values[i]);
        if (info->definition && info->file == XE_VECTORS)
            sizes |= info->size;
    }
    return sizes == 3;
}

static void constrain(const KgMachine *machine, const KgInstruction *instruction,
                      KgConstraints *constraints) {
    if (kg_xe_opcodes[instruction->opcode].form == XE_FORM_MATRIX ||
        (instruction->opcode >= XE_READ_2D && instruction->opcode <= XE_UPDATE))
        constraints->linger = READING_TIME;
    switch (instruction->opcode) {
    case XE_INSERT:
        constraints->tied_operand = constraints->tied_count = 1;
        break;
    case XE_PICK:
        constraints->early_clobber = !(instruction->flags & XE_ONE_LANE);
        break;
    case XE_TRADE:
    case XE_PAIR:
    case XE_MACRO:
    case XE_ADDRESS:
    case XE_HEADER:
        constraints->early_clobber = true;
        break;
    case XE_READ_2D:
        add_tuple(constraints, 0, instruction->result_count);
        break;
    case XE_READ:
    case XE_WRITE:
    case XE_UPDATE:
        constrain_access(machine, instruction, constraints);
        break;
    case XE_DPAS:
    case XE_DPASW:
        constrain_matrix(instruction, constraints);
        break;
    default:
        constraints->early_clobber = changes_width(machine, instruction);
    }
}

bool kg_xe_allocate(KgMachine *machine) {
    const XeKernel *kernel = xe_kernel(machine);
    kg_xe_lay_out_registers(machine, kg_xe_measure_pressure(machine));
    unsigned dwords = xe_register_dwords(machine);
    KgRegisterModel model = {
        .files = {[XE_SCALARS] = {"scalar dwords", kernel->first_scalar * dwords,
                                  kernel->first_vector * dwords, .refuge = XE_VECTORS},
                  [XE_VECTORS] = {"vector registers", 0, kernel->vector_count, kernel->vector_count,
                                  KG_SCRATCH_FILE},
                  [KG_SCRATCH_FILE] = {"scratch", 0, MAX_SCRATCH_BYTES / 4 / machine->wave}},
        .constrain = constrain};
    return kg_allocate_registers(machine, &model);
}
