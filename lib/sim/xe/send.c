// Messages: loads, stores and atomics on buffers, SLM and scratch, and the gateway's barrier and
// end.
#include <inttypes.h>
#include <stddef.h>

#include "sim/xe/machine.h"

enum {
    LARGEST_ACCESS = 512, // in bytes
    SHARED_PIECE = 64,
    MAX_BANKS = 32,
};

// What one lane moves, as it lies in memory.
typedef struct Access {
    Machine *machine;
    const Message *message;
    uint32_t lane, size;
    uint64_t address;
    uint8_t bytes[LARGEST_ACCESS], undefined[LARGEST_ACCESS];
} Access;

// Memory

static uint8_t *find_global(const Access *access, bool writes) {
    const Payload *payload = access->machine->payload;
    int surface = access->message->surface;
    uint64_t address = access->address;
    if (access->message->address_size == 8)
        return kg_dispatch_memory(access->machine->simulation->dispatch, address, access->size);
    if (surface >= 0 && surface != STATELESS_SURFACE) {
        const KgBuffer *buffer = payload->surfaces[surface];
        return buffer && address + access->size <= buffer->size ? buffer->bytes + address : NULL;
    }
    // Every buffer lies above 4 GiB, so a stateless a32 address reaches only the indirect data.
    uint64_t offset = address - INDIRECT_DATA_ADDRESS + payload->inline_size;
    bool inside = address >= INDIRECT_DATA_ADDRESS && offset + access->size <= payload->size;
    return inside && !writes ? payload->bytes + offset : NULL;
}

static bool report_outside(const Access *access, bool writes) {
    const Message *message = access->message;
    const char *memory = "every buffer";
    if (access->machine->instruction->pipe == PIPE_SLM)
        memory = kg_format(access->machine->arena, "the kernel's %u bytes of SLM",
                           access->machine->slm.size);
    else if (message->scratch)
        memory = kg_format(access->machine->arena, "the thread's %u bytes of scratch",
                           access->machine->program->scratch_size);
    else if (message->surface >= 0 && message->surface != STATELESS_SURFACE)
        memory = kg_format(access->machine->arena, "surface %d", message->surface);
    else if (message->address_size == 4 && !writes)
        memory = "the thread payload";
    return kg_xe_sim_fault(access->machine, "lane %u %s %u bytes at 0x%" PRIx64 ", outside %s",
                           access->lane, writes ? "writes" : "reads", access->size, access->address,
                           memory);
}

static bool report_race(const Access *access, bool writes, KgSharedOutcome outcome) {
    const Machine *machine = access->machine;
    uint32_t other = outcome.earlier.wave;
    const char *deed = outcome.verdict == KG_SHARED_RACE_WITH_WRITE ? "wrote" : "read";
    kg_xe_sim_fault(machine,
                    "SLM race: this %s byte %u, which thread %u %s, with no barrier between",
                    writes ? "writes" : "reads", outcome.address, other, deed);
    kg_note(machine->context, outcome.earlier.location, "thread %u %s it here", other, deed);
    return false;
}

static KgSharedOutcome move_piece(Access *access, bool writes, uint32_t start) {
    KgSharedMemory *slm = &access->machine->slm;
    KgSharedAccess who = {access->machine->instruction->location, access->machine->thread->index};
    uint32_t size = (uint32_t)kg_min(access->size - start, SHARED_PIECE);
    bool atomic = access->message->action == ACTION_ATOMIC;
    if (writes)
        return (atomic ? kg_shared_atomic_write : kg_shared_write)(
            slm, who, access->address + start, size, access->bytes + start);
    return (atomic ? kg_shared_atomic_read : kg_shared_read)(slm, who, access->address + start,
                                                             size, access->bytes + start);
}

static bool move_shared(Access *access, bool writes) {
    for (uint32_t done = 0; done < access->size; done += SHARED_PIECE) {
        KgSharedOutcome outcome = move_piece(access, writes, done);
        if (outcome.verdict == KG_SHARED_OUT_OF_BOUNDS)
            return report_outside(access, writes);
        if (outcome.verdict != KG_SHARED_OK)
            return report_race(access, writes, outcome);
        for (uint64_t rest = outcome.unwritten; rest; rest &= rest - 1)
            access->undefined[done + kg_trailing_zeros(rest)] = UINT8_MAX;
    }
    return true;
}

// Scratch keeps never-written bits, because a spill saves a register whatever it holds.
static bool move_scratch(Access *access, bool writes) {
    Thread *thread = access->machine->thread;
    uint64_t end = access->address + access->size;
    uint32_t used = thread->scratch.count;
    if (end > access->machine->program->scratch_size)
        return report_outside(access, writes);
    if (end > used) {
        KG_EXTEND(access->machine->arena, &thread->scratch, (uint32_t)end);
        KG_EXTEND(access->machine->arena, &thread->undefined_scratch, (uint32_t)end);
        memset(thread->undefined_scratch.items + used, UINT8_MAX, end - used);
    }
    uint8_t *bytes = thread->scratch.items + access->address;
    uint8_t *undefined = thread->undefined_scratch.items + access->address;
    memcpy(writes ? bytes : access->bytes, writes ? access->bytes : bytes, access->size);
    memcpy(writes ? undefined : access->undefined, writes ? access->undefined : undefined,
           access->size);
    return true;
}

static bool move(Access *access, bool writes) {
    if (access->message->scratch)
        return move_scratch(access, writes);
    memset(access->undefined, 0, access->size);
    if (access->machine->instruction->pipe == PIPE_SLM)
        return move_shared(access, writes);
    uint8_t *memory = find_global(access, writes);
    if (!memory)
        return report_outside(access, writes);
    memcpy(writes ? memory : access->bytes, writes ? access->bytes : memory, access->size);
    return true;
}

// Registers

// A block's elements lie side by side. A gather has registers for each element of its vector.
static uint32_t element_offset(const Access *access, const Operand *operand, uint32_t length,
                               uint32_t count, uint32_t index) {
    const Message *message = access->message;
    if (message->transposed)
        return operand->value + index * message->element_size;
    return operand->value + access->lane * message->element_size +
           index * (length / count) * access->machine->program->chip->register_size;
}

static bool read_data(Access *access, uint32_t count, uint32_t index, void *value) {
    const Machine *machine = access->machine;
    uint32_t size = access->message->memory_size;
    uint32_t offset = element_offset(access, &machine->instruction->sources[1],
                                     access->message->data_length, count, index);
    if (!access->message->scratch)
        return kg_xe_sim_read_defined(machine, offset, size, value, "a store");
    memcpy(value, machine->thread->bytes + offset, size);
    memcpy(access->undefined + index * size, machine->thread->undefined + offset, size);
    return true;
}

static void write_results(Access *access) {
    const Message *message = access->message;
    const Instruction *send = access->machine->instruction;
    if (!message->result_length)
        return;
    for (uint32_t i = access->size; i < 4; i++)
        access->bytes[i] = access->undefined[i] = 0;
    for (uint32_t i = 0; i < message->vector; i++) {
        uint32_t offset =
            element_offset(access, &send->destination, message->result_length, message->vector, i);
        for (uint32_t done = 0; done < message->element_size; done += 4) {
            uint32_t from = i * message->element_size + done;
            write_register(access->machine->thread, offset + done, 4,
                           load_bits(access->bytes + from, 4),
                           load_bits(access->undefined + from, 4), send->location);
        }
    }
    // Nothing promises that a short block leaves the rest of its 32 bytes alone. Intel's compiler
    // does count on the other half of a wider register.
    uint32_t end = (uint32_t)kg_round_up(access->size, 32);
    for (uint32_t done = access->size; message->transposed && done < end; done += 4)
        write_register(access->machine->thread, send->destination.value + done, 4, 0, UINT32_MAX,
                       0);
}

// Accesses

// NULL outside the memory. It finds no race, and no never-written byte.
static const uint8_t *peek(const Access *access) {
    const KgSharedMemory *slm = &access->machine->slm;
    if (access->machine->instruction->pipe != PIPE_SLM)
        return find_global(access, true);
    return access->address + access->size <= slm->size ? slm->bytes + access->address : NULL;
}

static bool read_for_update(Access *access) {
    return move(access, false) && (access->message->operation == LSC_EXCHANGE ||
                                   !memchr(access->undefined, UINT8_MAX, access->size) ||
                                   kg_xe_sim_fault_undefined(access->machine, "an atomic", 0));
}

// A loop of these stands in for a 16-bit atomic. So a half that is to stay as it is may be another
// thread's, or never written, or even outside the memory.
static bool compare_and_exchange_dword(Access *access, const uint64_t operands[2]) {
    Access halves[2]; // too large to clear
    uint32_t inside = 0, changing = 0, old = 0;
    for (uint32_t i = 0; i < 2; i++) {
        Access *half = memcpy(&halves[i], access, offsetof(Access, bytes));
        half->size = 2;
        half->address += 2ULL * i;
        const uint8_t *bytes = peek(half);
        if ((uint16_t)((operands[0] ^ operands[1]) >> 16 * i)) {
            changing |= 1U << i;
            if (!read_for_update(half))
                return false;
        }
        inside += bytes != NULL;
        old |= (bytes ? load_bits(bytes, 2) : 0) << 16 * i;
    }
    if (!inside)
        return report_outside(access, true);
    store_bits(access->bytes, 4, old);
    store_bits(access->undefined, 4, 0);
    write_results(access);
    FOR_EACH_LANE (i, old == operands[0] ? changing : 0) {
        store_bits(halves[i].bytes, 2, operands[1] >> 16 * i);
        if (!move(&halves[i], true))
            return false;
    }
    return true;
}

// These stand in for 64-bit atomic loads and stores, in Intel's compiler too. So one may be the
// first write, and one that changes nothing is only a read.
static bool compare_and_exchange_shared_qword(Access *access, const uint64_t operands[2]) {
    if (!move(access, false))
        return false;
    bool is_first = memchr(access->undefined, UINT8_MAX, access->size);
    uint64_t old;
    memcpy(&old, access->bytes, sizeof old);
    memset(access->undefined, 0, access->size);
    write_results(access);
    memcpy(access->bytes, &operands[1], sizeof old);
    return old != operands[0] || (old == operands[1] && !is_first) || move(access, true);
}

static bool run_atomic(Access *access) {
    const Message *message = access->message;
    uint64_t old = 0, operands[2] = {0};
    for (uint32_t i = 0; i < message->data_operands; i++)
        if (!read_data(access, message->data_operands, i, &operands[i]))
            return false;
    if (message->operation == LSC_COMPARE_EXCHANGE && access->size == 4)
        return compare_and_exchange_dword(access, operands);
    if (message->operation == LSC_COMPARE_EXCHANGE && access->size == 8 &&
        access->machine->instruction->pipe == PIPE_SLM)
        return compare_and_exchange_shared_qword(access, operands);
    if (!read_for_update(access))
        return false;
    memcpy(&old, access->bytes, access->size);
    write_results(access);
    if (message->operation == LSC_ATOMIC_LOAD)
        return true;
    memcpy(access->bytes, &(uint64_t){kg_xe_sim_atomic_result(message, old, operands)},
           access->size);
    return move(access, true);
}

static bool run_access(Access *access) {
    const Message *message = access->message;
    bool aligned = message->transposed || message->vector > 1 || message->action == ACTION_ATOMIC;
    if (aligned && access->address % message->memory_size)
        return kg_xe_sim_fault(access->machine, "address 0x%" PRIx64 " is not aligned to %u bytes",
                               access->address, message->memory_size);
    if (message->action == ACTION_ATOMIC)
        return run_atomic(access);
    if (message->action == ACTION_STORE) {
        for (uint32_t i = 0; i < message->vector; i++)
            if (!read_data(access, message->vector, i, access->bytes + i * message->memory_size))
                return false;
        return move(access, true);
    }
    if (!message->result_length) // a prefetch, which may point anywhere
        return true;
    if (!move(access, false))
        return false;
    write_results(access);
    return true;
}

// The cycles that a gather loses to different dwords of one bank, for each element of its vector.
static uint32_t bank_conflicts(const Chip *chip, const uint64_t *addresses, uint32_t lanes) {
    uint32_t demand[MAX_BANKS] = {0}, worst = 1;
    FOR_EACH_LANE (lane, lanes) {
        bool repeated = false;
        for (uint32_t other = 0; other < lane; other++)
            repeated |= lanes >> other & 1 && addresses[other] / 4 == addresses[lane] / 4;
        if (!repeated)
            worst = (uint32_t)kg_max(worst, ++demand[addresses[lane] / 4 % chip->slm_banks]);
    }
    return worst - 1;
}

static bool run_accesses(Machine *machine, const Message *message, uint32_t lanes) {
    const Instruction *send = machine->instruction;
    bool shared = send->pipe == PIPE_SLM;
    if (shared && machine->thread->signal) {
        kg_xe_sim_fault(machine, "SLM is used between a barrier's signal and its wait");
        kg_note(machine->context, machine->thread->signal->location, "the signal is here");
        return false;
    }
    uint64_t addresses[MAX_LANES] = {0};
    FOR_EACH_LANE (lane, lanes) {
        uint32_t offset =
            send->sources[0].value + message->address_skip + lane * message->address_size;
        if (!kg_xe_sim_read_defined(machine, offset, message->address_size, &addresses[lane],
                                    "an address"))
            return false;
        addresses[lane] &= shared ? machine->payload->slm_address_mask : UINT64_MAX;
    }
    if (shared && machine->simulation->statistics)
        machine->statistics.bank_conflicts +=
            message->vector * bank_conflicts(machine->program->chip, addresses, lanes);

    Access access; // too large to clear for every message
    access.machine = machine;
    access.message = message;
    access.size = (uint32_t)message->vector * message->memory_size;
    FOR_EACH_LANE (lane, lanes) {
        access.lane = lane;
        access.address = addresses[lane];
        if (!run_access(&access))
            return false;
    }
    return true;
}

// The gateway

static bool signal_barrier(Machine *machine) {
    Thread *thread = machine->thread;
    uint32_t count = machine->payload->thread_count, header = 0;
    if (!kg_xe_sim_read_defined(machine, machine->instruction->sources[0].value + 8, 4, &header,
                                "a barrier's header"))
        return false;
    if (header != (count << 24 | count << 16))
        return kg_xe_sim_fault(machine,
                               "dword 2 of the barrier's header is 0x%08X, not 0x%08X: barrier 0, "
                               "with %u producers and consumers",
                               header, count << 24 | count << 16, count);
    if (thread->signal) {
        kg_xe_sim_fault(machine, "the barrier is signalled again with no sync.bar between");
        kg_note(machine->context, thread->signal->location, "it was signalled here");
        return false;
    }
    if (!kg_xe_sim_check_slm_settled(machine))
        return false;
    thread->signal = machine->instruction;
    thread->signal_round = machine->barrier_round;
    if (++machine->signals == count) {
        machine->signals = 0;
        machine->barrier_round++;
        kg_shared_barrier(&machine->slm);
    }
    return true;
}

static bool end_thread(const Machine *machine) {
    Thread *thread = machine->thread;
    thread->ended = true;
    if (thread->parked) {
        kg_xe_sim_fault(machine, "the thread ends while lanes 0x%X wait to rejoin it",
                        thread->parked);
        kg_note(machine->context, thread->parked_by[kg_trailing_zeros(thread->parked)],
                "they left it here");
    } else if (thread->signal) {
        kg_xe_sim_fault(machine, "the thread ends between a barrier's signal and its wait");
        kg_note(machine->context, thread->signal->location, "the signal is here");
    }
    return !thread->parked && !thread->signal;
}

bool kg_xe_sim_run_send(Machine *machine, const Message *message) {
    const Instruction *send = machine->instruction;
    Mask predicate = kg_xe_sim_predicate(machine);
    uint32_t lanes = enabled_lanes(machine);
    if (predicate.undefined & lanes)
        return kg_xe_sim_fault_undefined(machine, "the predicate of a message", predicate.origin);
    lanes &= predicate.bits;
    machine->statistics.messages[send->pipe == PIPE_SLM][message->action]++;
    if (message->action == ACTION_FENCE && !lanes)
        return kg_xe_sim_fault(machine, "this fence has no enabled lane, and would be dropped");
    // A fence and a later atomic are how one thread hands SLM to another without a barrier.
    if (message->action == ACTION_FENCE && send->pipe == PIPE_SLM)
        kg_shared_release(&machine->slm, machine->thread->index);
    if (message->action == ACTION_ATOMIC && message->result_length && lanes)
        kg_shared_acquire(&machine->slm, machine->thread->index);
    if (message->action == ACTION_FENCE || !lanes)
        return true;
    if (message->action == ACTION_SIGNAL)
        return signal_barrier(machine);
    if (message->action == ACTION_END)
        return end_thread(machine);
    if (message->is_2d)
        return kg_xe_sim_run_block_2d(machine, message);
    return run_accesses(machine, message, message->transposed ? 1 : lanes);
}
