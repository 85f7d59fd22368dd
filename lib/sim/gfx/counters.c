// The wait counters. An access is complete only once an s_waitcnt proves it, however long ago it
// was issued.
#include "sim/gfx/machine.h"

#include <inttypes.h>

static Queue queue_of(const Instruction *instruction) {
    Format format = instruction->opcode->format;
    return format == SMEM ? SCALAR_QUEUE : format == DS ? LDS_QUEUE : VECTOR_QUEUE;
}

static bool is_pending(const Wave *wave, Access access) {
    return access.instruction && access.ticket > wave->completed[queue_of(access.instruction)];
}

static const char *wait_for(const Machine *machine, Access access) {
    Queue queue = queue_of(access.instruction);
    uint64_t later = queue == SCALAR_QUEUE ? 0 : machine->wave->issued[queue] - access.ticket;
    return kg_format(machine->session->arena, "s_waitcnt %s(%" PRIu64 ")",
                     queue == VECTOR_QUEUE ? "vmcnt" : "lgkmcnt",
                     kg_min(later, queue == VECTOR_QUEUE ? 62 : 14));
}

// Two vector loads may share a destination, since the later arrives later. LLVM grants no others
// that.
static bool arrives_after(const Instruction *instruction, Access earlier) {
    return is_vector_memory(instruction->opcode->format) &&
           queue_of(earlier.instruction) == VECTOR_QUEUE;
}

static void check_operand(Machine *machine, const Operand *operand, bool written) {
    for (unsigned number = operand->first; number < operand->first + operand->count; number++) {
        Access load = machine->wave->loads[number];
        if (is_pending(machine->wave, load) &&
            !(written && arrives_after(machine->instruction, load)))
            kg_gfx_sim_fault(machine, note_at(load.instruction, "the load is here"),
                             "%s is %s before its load is complete; it needs %s",
                             kg_gfx_sim_register_name(machine->session, number),
                             written ? "overwritten" : "read", wait_for(machine, load));
    }
}

void kg_gfx_sim_check_counters(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    for (unsigned i = 0; i < SOURCE_COUNT; i++)
        check_operand(machine, &instruction->sources[i], false);
    for (unsigned i = 0; i < RESULT_COUNT; i++)
        check_operand(machine, &instruction->results[i], true);
    Access last = machine->wave->last_lds_access;
    if (instruction->opcode->operation == BARRIER && machine->wave_count > 1 &&
        is_pending(machine->wave, last))
        kg_gfx_sim_fault(machine, note_at(last.instruction, "the access is here"),
                         "a barrier is passed with an LDS access pending; it needs %s",
                         wait_for(machine, last));
}

void kg_gfx_sim_enqueue(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Wave *wave = machine->wave;
    Access access = {instruction, ++wave->issued[queue_of(instruction)]};
    for (unsigned i = 0; i < instruction->results[0].count; i++)
        wave->loads[instruction->results[0].first + i] = access;
    if (instruction->opcode->format == DS && instruction->opcode->operation != GATHER_LANES)
        wave->last_lds_access = access;
}

static void leave_at_most(Wave *wave, Queue queue, unsigned count) {
    if (count != NO_WAIT && wave->issued[queue] - wave->completed[queue] > count)
        wave->completed[queue] = wave->issued[queue] - count;
}

// LDS and scalar memory share lgkmcnt. A bound on their sum bounds each, but only 0 says which
// scalar accesses are done.
void kg_gfx_sim_wait(Machine *machine) {
    leave_at_most(machine->wave, VECTOR_QUEUE, machine->instruction->vmcnt);
    leave_at_most(machine->wave, LDS_QUEUE, machine->instruction->lgkmcnt);
    if (!machine->instruction->lgkmcnt)
        leave_at_most(machine->wave, SCALAR_QUEUE, 0);
}
