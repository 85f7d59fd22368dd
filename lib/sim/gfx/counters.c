// The wait counters. An access is complete only once a wait proves it, however long ago it was
// issued.
//
// gfx1250 replays an access whose address fails to translate, and reads its registers again. So
// they may not change until xcnt, or the access's own counter, says that it is past that stage.
#include "sim/gfx/machine.h"

#include <inttypes.h>

static const char *wait_text(const Session *session, Queue queue, uint64_t later) {
    static const char *const names[QUEUE_COUNT] = {"load",  "store",  "ds", "km",
                                                   "async", "tensor", "x"};
    if (is_on(session, GFX12))
        return kg_format(session->arena, "s_wait_%scnt %" PRIu64, names[queue], kg_min(later, 62));
    return kg_format(session->arena, "s_waitcnt %s(%" PRIu64 ")",
                     queue == LOAD_QUEUE ? "vmcnt" : "lgkmcnt",
                     kg_min(later, queue == LOAD_QUEUE ? 62 : 14));
}

const char *kg_gfx_sim_wait_for(const Machine *machine, const Wave *wave, Access access) {
    Queue queue = access.instruction->queue;
    return wait_text(machine->session, queue,
                     queue == SCALAR_QUEUE ? 0 : wave->issued[queue] - access.ticket);
}

// On gfx9, two vector loads may share a destination, since the later arrives later. LLVM grants no
// others that.
static bool arrives_after(const Machine *machine, Access earlier) {
    return is_on(machine->session, GFX9) &&
           is_vector_memory(machine->instruction->opcode->format) &&
           earlier.instruction->queue == LOAD_QUEUE;
}

static void check_operand(Machine *machine, const Operand *operand, bool written) {
    for (unsigned number = operand->first; number < operand->first + operand->count; number++) {
        Access load = machine->wave->loads[number];
        if (is_pending(machine->wave, load) && !(written && arrives_after(machine, load)))
            kg_gfx_sim_fault(machine, note_at(load.instruction, "the load is here"),
                             "%s is %s before its load is complete; it needs %s",
                             kg_gfx_sim_register_name(machine->session, number),
                             written ? "overwritten" : "read",
                             kg_gfx_sim_wait_for(machine, machine->wave, load));
    }
}

// LLVM leaves asynchronous loads out.
static bool is_translated(const Opcode *opcode) {
    return is_access(opcode) && !(opcode->flags & ASYNCHRONOUS) &&
           (opcode->format == SMEM || is_vector_memory(opcode->format));
}

static bool is_held(const Wave *wave, const Hold *hold) {
    return hold->translation > wave->completed[TRANSLATION_QUEUE] && is_pending(wave, hold->access);
}

static _Noreturn void fault_held(Machine *machine, const Hold *hold, const char *what) {
    const Instruction *access = hold->access.instruction;
    uint64_t later = machine->wave->issued[TRANSLATION_QUEUE] - hold->translation;
    kg_gfx_sim_fault(
        machine, note_at(access, "the access is here"),
        "%s while an access may yet be replayed; it needs %s", what,
        wait_text(machine->session, TRANSLATION_QUEUE, access->queue == SCALAR_QUEUE ? 0 : later));
}

// Vector accesses are translated in order, so one may overwrite what an earlier one read.
static void check_holds(Machine *machine, const Operand *result) {
    Wave *wave = machine->wave;
    for (unsigned number = result->first; number < result->first + result->count; number++) {
        const Hold *hold = &wave->holds[number];
        if (!is_held(wave, hold))
            continue;
        if (!is_vector_memory(machine->instruction->opcode->format))
            fault_held(machine, hold,
                       kg_format(machine->session->arena, "%s is overwritten",
                                 kg_gfx_sim_register_name(machine->session, number)));
        wave->completed[TRANSLATION_QUEUE] = hold->translation;
    }
}

// The hardware finishes the translations of one unit before it starts those of the other.
static void start_translation(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Wave *wave = machine->wave;
    const Instruction *last = wave->last_translation.access.instruction;
    if (last && (last->queue == SCALAR_QUEUE) != (instruction->queue == SCALAR_QUEUE))
        wave->completed[TRANSLATION_QUEUE] = wave->issued[TRANSLATION_QUEUE];
    if (instruction->opcode->operation == ATOMIC && is_held(wave, &wave->last_plain_translation))
        fault_held(machine, &wave->last_plain_translation, "an atomic is issued");
}

static void check_operands(Machine *machine, const Instruction *half) {
    for (unsigned i = 0; i < SOURCE_COUNT; i++)
        check_operand(machine, &half->sources[i], false);
    for (unsigned i = 0; i < RESULT_COUNT; i++)
        check_operand(machine, &half->results[i], true);
    for (unsigned i = 0; machine->wave->holds && i < RESULT_COUNT; i++)
        check_holds(machine, &half->results[i]);
}

void kg_gfx_sim_check_counters(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Wave *wave = machine->wave;
    check_operands(machine, instruction);
    if (instruction->partner)
        check_operands(machine, instruction->partner);
    if (wave->holds && is_translated(instruction->opcode))
        start_translation(machine);
    Operation operation = instruction->opcode->operation;
    if ((operation == BARRIER || operation == SIGNAL_BARRIER) && machine->wave_count > 1 &&
        is_pending(wave, wave->last_lds_access))
        kg_gfx_sim_fault(machine, note_at(wave->last_lds_access.instruction, "the access is here"),
                         "a barrier is passed with an LDS access pending; it needs %s",
                         kg_gfx_sim_wait_for(machine, wave, wave->last_lds_access));
}

static void hold_sources(Wave *wave, Access access) {
    const Instruction *instruction = access.instruction;
    Hold hold = wave->last_translation = (Hold){access, ++wave->issued[TRANSLATION_QUEUE]};
    if (instruction->opcode->operation != ATOMIC)
        wave->last_plain_translation = hold;
    if (instruction->queue != SCALAR_QUEUE)
        wave->holds[EXEC] = hold;
    for (const Operand *source = instruction->sources; source < instruction->sources + SOURCE_COUNT;
         source++)
        for (unsigned i = 0; i < source->count; i++)
            wave->holds[source->first + i] = hold;
}

void kg_gfx_sim_enqueue(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Wave *wave = machine->wave;
    Access access = {instruction, ++wave->issued[instruction->queue]};
    for (unsigned i = 0; i < instruction->results[0].count; i++)
        wave->loads[instruction->results[0].first + i] = access;
    if (instruction->opcode->format == DS && is_access(instruction->opcode))
        wave->last_lds_access = access;
    if (wave->holds && is_translated(instruction->opcode))
        hold_sources(wave, access);
}

// Scalar accesses are translated in any order.
static bool counts_in_order(const Wave *wave, Queue queue) {
    const Instruction *last = wave->last_translation.access.instruction;
    return queue != TRANSLATION_QUEUE || !last || last->queue != SCALAR_QUEUE;
}

void kg_gfx_sim_wait(Machine *machine) {
    Wave *wave = machine->wave;
    for (Queue queue = 0; queue < QUEUE_COUNT; queue++) {
        unsigned count = machine->instruction->waits[queue];
        if (count != NO_WAIT && wave->issued[queue] - wave->completed[queue] > count &&
            (!count || counts_in_order(wave, queue)))
            wave->completed[queue] = wave->issued[queue] - count;
    }
}
