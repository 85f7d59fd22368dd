// Runs an arithmetic instruction over its lanes: all sources are read before anything is written.
#include "sim/xe/compute.h"
#include "sim/xe/machine.h"

typedef struct Execution {
    const Machine *machine;
    const Instruction *instruction;
    Thread *thread;
    Lanes sources[4], destination; // the fourth source is the implicit accumulator
    uint32_t source_set;           // which of them the instruction reads
    uint64_t any_undefined;
    Mask predicate, flags;
} Execution;

static bool fetch_sources(Execution *execution) {
    const Machine *machine = execution->machine;
    const Instruction *instruction = execution->instruction;
    uint32_t count = opcode_info(instruction)->source_count;
    execution->source_set = lane_mask(count);
    execution->any_undefined = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!kg_xe_sim_fetch(machine, &instruction->sources[i], &execution->sources[i]))
            return false;
        execution->any_undefined |= execution->sources[i].any_undefined;
    }
    if (touches_accumulator(instruction)) {
        Operand accumulator = implicit_accumulator(machine->program->chip, instruction);
        kg_xe_sim_fetch(machine, &accumulator, &execution->sources[ACCUMULATOR]);
    }
    if (has_trait(instruction, READS_ACCUMULATOR)) {
        execution->source_set |= 1 << ACCUMULATOR;
        execution->any_undefined |= execution->sources[ACCUMULATOR].any_undefined;
    }
    return instruction->destination.file == FILE_NULL ||
           kg_xe_sim_locate(machine, &instruction->destination, &execution->destination);
}

// What the register beside an mme holds of its number.
static uint64_t visible_part(Type type, double extended) {
    return type == TYPE_DF ? kg_f64_bits(extended) : kg_f32_bits((float)extended);
}

// A register and its mme are two parts of one number, and mean nothing once they have parted.
static void fetch_extensions(Execution *execution, uint32_t lane, LaneInput *input) {
    for (uint32_t i = 0; i < opcode_info(execution->instruction)->source_count; i++) {
        const Operand *source = &execution->instruction->sources[i];
        if (!source->extension)
            continue;
        input->extended[i] = execution->thread->extended[source->extension - 1][lane];
        if (visible_part(source->type, input->extended[i]) != input->bits[i])
            execution->any_undefined = execution->sources[i].undefined[lane] = UINT64_MAX;
    }
}

static uint64_t undefined_result(const Execution *execution, uint32_t lane, const LaneInput *input,
                                 const LaneOutput *output, KgLocation *origin) {
    uint64_t undefined[4] = {0}, any = 0;
    FOR_EACH_LANE (i, execution->source_set) {
        undefined[i] = execution->sources[i].undefined[lane];
        if (undefined[i] && (!any || output->chosen == (int)i))
            *origin = origin_at(execution->machine, execution->sources[i].offsets[lane]);
        any |= undefined[i];
    }
    if (execution->predicate.undefined >> lane & 1) {
        *origin = execution->predicate.origin;
        return UINT64_MAX;
    }
    return any ? kg_xe_sim_undefined_bits(input, output, undefined) : 0;
}

static void write_result(Execution *execution, uint32_t lane, const LaneOutput *output,
                         uint64_t undefined, KgLocation origin) {
    const Operand *destination = &execution->instruction->destination;
    Thread *thread = execution->thread;
    uint32_t size = type_size(destination->type);
    uint64_t bits = output->bits;
    if (destination->extension) {
        thread->extended[destination->extension - 1][lane] = output->extended;
        bits = visible_part(destination->type, output->extended);
    }
    if (execution->instruction->writes_accumulator) {
        uint32_t offset = execution->sources[ACCUMULATOR].offsets[lane];
        write_register(thread, offset, size, output->accumulator, undefined, origin);
        thread->accumulator_high[offset / 4] = (uint32_t)(output->accumulator >> 32);
    }
    if (destination->file == FILE_NULL)
        return;
    uint32_t offset = execution->destination.offsets[lane];
    write_register(thread, offset, size, bits, undefined, origin);
    if (destination->file == FILE_ACCUMULATOR)
        thread->accumulator_high[offset / 4] = (uint32_t)(output->accumulator >> 32);
}

static void run_lane(Execution *execution, uint32_t lane, LaneInput *input) {
    const Instruction *instruction = execution->instruction;
    FOR_EACH_LANE (i, execution->source_set) {
        input->bits[i] = execution->sources[i].bits[lane];
    }
    if (has_trait(instruction, READS_ACCUMULATOR))
        input->accumulator_high =
            execution->thread->accumulator_high[execution->sources[ACCUMULATOR].offsets[lane] / 4];
    if (has_trait(instruction, IS_MACRO))
        fetch_extensions(execution, lane, input);
    input->predicate = execution->predicate.bits >> lane & 1;
    LaneOutput output = is_float(instruction->sources[0].type) ? kg_xe_sim_compute_float(input)
                                                               : kg_xe_sim_compute_integer(input);
    uint64_t undefined = 0;
    KgLocation origin = 0;
    if (execution->any_undefined | execution->predicate.undefined)
        undefined = undefined_result(execution, lane, input, &output, &origin) &
                    type_mask(instruction->destination.type);
    execution->flags.bits |= (uint32_t)output.flag << lane;
    if (undefined) {
        execution->flags.undefined |= 1U << lane;
        execution->flags.origin = origin;
    }
    write_result(execution, lane, &output, undefined, origin);
}

static bool check_modes(const Machine *machine) {
    uint32_t modes = load_bits(machine->thread->bytes + FILE_CONTROL, 4);
    if (load_bits(machine->thread->undefined + FILE_CONTROL, 4))
        return kg_xe_sim_fault_undefined(machine, "cr0", origin_at(machine, FILE_CONTROL));
    return !(modes & ~(uint32_t)MODES_SIMULATED) ||
           kg_xe_sim_fault(machine, "cr0 gets modes 0x%X, which the simulator does not have",
                           modes & ~(uint32_t)MODES_SIMULATED);
}

bool kg_xe_sim_run_arithmetic(const Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Execution execution; // too large to clear for every instruction
    execution.machine = machine;
    execution.instruction = instruction;
    execution.thread = machine->thread;
    execution.predicate = kg_xe_sim_predicate(machine);
    execution.flags = (Mask){0};
    if (!fetch_sources(&execution))
        return false;

    // The predicate of sel chooses. Under an undefined predicate, any other result is undefined.
    uint32_t enabled = enabled_lanes(machine);
    if (instruction->opcode != OP_SEL)
        enabled &= execution.predicate.bits | execution.predicate.undefined;
    LaneInput input = {instruction, .modes = load_bits(machine->thread->bytes + FILE_CONTROL, 4)};
    FOR_EACH_LANE (lane, enabled) {
        run_lane(&execution, lane, &input);
    }
    if (sets_flag(instruction))
        kg_xe_sim_set_flags(machine, enabled, execution.flags);
    return instruction->destination.file != FILE_CONTROL || check_modes(machine);
}
