// Once a vector instruction has read a pair of scalar registers, gfx1201 may go on giving their old
// value after they are written, until s_wait_alu or something else drains the writes. The rules
// are those of LLVM's AMDGPUWaitSGPRHazards. m0, exec and scc are exempt.
#include "sim/gfx/machine.h"

static KgUnsigned128 set_of(unsigned first, unsigned count) {
    return first < M0 ? (KgUnsigned128)kg_low_mask(count) << first : 0;
}

static void drain(ScalarHazards *hazards, uint32_t fields) {
    KgUnsigned128 vcc = set_of(VCC, 2);
    if (!(fields & SALU_WRITES_FIELD))
        hazards->from_salu = 0;
    if (!(fields & VALU_VCC_FIELD))
        hazards->from_valu &= ~vcc;
    if (!(fields & VALU_WRITES_FIELD))
        hazards->from_valu &= vcc;
}

static _Noreturn void fault_stale(Machine *machine, const Operand *source, KgUnsigned128 stale) {
    const ScalarHazards *hazards = &machine->wave->scalar_hazards;
    unsigned number = source->first + kg_trailing_zeros((uint64_t)(stale >> source->first));
    kg_gfx_sim_fault(
        machine, note_at(hazards->writers[number], "the write is here"),
        "%s may still have the value that a VALU read before; it needs s_wait_alu depctr_%s(0)",
        kg_gfx_sim_register_name(machine->session, number),
        hazards->from_salu >> number & 1 ? "sa_sdst"
        : number / 2 == VCC / 2          ? "va_vcc"
                                         : "va_sdst");
}

// A scalar instruction waits by itself for what vector instructions write.
static void read_scalar(Machine *machine, const Operand *source, bool vector) {
    ScalarHazards *hazards = &machine->wave->scalar_hazards;
    KgUnsigned128 read = set_of(source->first, source->count);
    if (!read)
        return;
    if (!vector)
        drain(hazards, source->first / 2 == VCC / 2 ? ~VALU_VCC_FIELD : ~VALU_WRITES_FIELD);
    KgUnsigned128 stale = read & (hazards->from_salu | hazards->from_valu);
    if (stale)
        fault_stale(machine, source, stale);
    if (vector)
        hazards->watched |= set_of(source->first & ~1U, 2);
}

static void write_scalar(Machine *machine, const Operand *result, bool vector) {
    ScalarHazards *hazards = &machine->wave->scalar_hazards;
    KgUnsigned128 written = set_of(result->first, result->count) & hazards->watched;
    if (!written)
        return;
    *(vector ? &hazards->from_valu : &hazards->from_salu) |= written;
    if (result->first / 2 == VCC / 2) // only the last write to vcc counts
        *(vector ? &hazards->from_salu : &hazards->from_valu) &= ~set_of(VCC, 2);
    for (unsigned i = 0; i < result->count; i++)
        hazards->writers[result->first + i] = machine->instruction;
}

void kg_gfx_sim_check_scalar_hazards(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Format format = instruction->opcode->format;
    if (format == SMEM || format == MUBUF)
        drain(&machine->wave->scalar_hazards, 0);
    else if (instruction->opcode->operation == WAIT_ALU)
        drain(&machine->wave->scalar_hazards, instruction->immediate);
    if (is_memory(format))
        return;
    bool vector = format >= VOP1;
    for (const Instruction *half = instruction; half; half = half->partner)
        for (unsigned i = 0; i < SOURCE_COUNT; i++)
            read_scalar(machine, &half->sources[i], vector);
    for (unsigned i = 0; i < RESULT_COUNT; i++)
        write_scalar(machine, &instruction->results[i], vector);
}
