// Accesses to the LDS, and the instructions that use only its crossbar.
#include "sim/gfx/machine.h"

#include <inttypes.h>

// A load straight to the LDS may stay in flight across barriers. Its own wave may use the bytes
// after a wait, and the others after a barrier that follows the wait.
typedef struct Transfer {
    Access access;
    uint32_t wave, start; // the latter tells the workgroups that have used this LDS apart
} Transfer;

static void check_outcome(Machine *machine, KgSharedOutcome outcome, uint64_t address,
                          const char *verb) {
    KgLocation declaration = machine->program->descriptor[LDS_SIZE].location;
    if (outcome.verdict == KG_SHARED_OUT_OF_BOUNDS)
        kg_gfx_sim_fault(
            machine, (Note){declaration, declaration ? "the declaration is here" : NULL},
            "an access at LDS byte %" PRIu64 " goes beyond the %u that the kernel declares",
            address, machine->workgroup->lds.size);
    if (outcome.verdict != KG_SHARED_OK)
        kg_gfx_sim_fault(machine, (Note){outcome.earlier.location, "the other access is here"},
                         "LDS race: this %s byte %u, which wave %u %s with no barrier between",
                         verb, outcome.address, outcome.earlier.wave,
                         outcome.verdict == KG_SHARED_RACE_WITH_READ ? "reads" : "writes");
}

// A wave's loads of one kind arrive in order.
static void check_transfers(Machine *machine, uint64_t address, unsigned size) {
    const Workgroup *workgroup = machine->workgroup;
    for (uint64_t byte = address; workgroup->transfers && byte < address + size; byte++) {
        const Transfer *transfer = &workgroup->transfers[byte];
        if (transfer->start != workgroup->lds.start)
            continue;
        const Wave *wave = &workgroup->waves[transfer->wave];
        Queue queue = transfer->access.instruction->queue;
        bool own = wave == machine->wave;
        if (own ? is_pending(wave, transfer->access) && queue != machine->instruction->queue
                : transfer->access.ticket > wave->completed_at_barrier[queue])
            kg_gfx_sim_fault(
                machine, note_at(transfer->access.instruction, "the load is here"),
                "LDS byte %" PRIu64 " is used before the load into it is complete; %s", byte,
                own ? kg_format(machine->session->arena, "it needs %s",
                                kg_gfx_sim_wait_for(machine, wave, transfer->access))
                    : kg_format(machine->session->arena,
                                "wave %u must wait for it before a barrier", wave->index));
    }
}

static bool is_atomic(const Instruction *instruction) {
    return instruction->scoped || instruction->opcode->operation == ATOMIC;
}

static KgSharedAccess start_access(const Machine *machine) {
    machine->workgroup->lds.lagging = machine->wave->signal;
    return (KgSharedAccess){machine->instruction->location, machine->wave->index};
}

static Payload read_lds(Machine *machine, uint64_t address, unsigned size) {
    Payload payload = {0};
    KgSharedOutcome outcome =
        (is_atomic(machine->instruction) ? kg_shared_atomic_read : kg_shared_read)(
            &machine->workgroup->lds, start_access(machine), address, size, payload.bits);
    check_outcome(machine, outcome, address, "reads");
    check_transfers(machine, address, size);
    for (unsigned i = 0; outcome.unwritten >> i; i++)
        payload.unknown[i] = outcome.unwritten >> i & 1 ? 0xff : 0;
    return payload;
}

static void write_lds(Machine *machine, uint64_t address, unsigned size, const void *bytes) {
    KgSharedOutcome outcome =
        (is_atomic(machine->instruction) ? kg_shared_atomic_write : kg_shared_write)(
            &machine->workgroup->lds, start_access(machine), address, size, bytes);
    check_outcome(machine, outcome, address, "writes");
    check_transfers(machine, address, size);
}

void kg_gfx_sim_transfer(Machine *machine, uint64_t address, unsigned size,
                         const Payload *payload) {
    Workgroup *workgroup = machine->workgroup;
    if (memchr(payload->unknown, 0xff, size))
        kg_gfx_sim_fault(machine, (Note){0}, "a never-written or stale value reaches the LDS");
    write_lds(machine, address, size, payload->bits);
    if (!workgroup->transfers)
        workgroup->transfers = KG_NEW_ARRAY(machine->session->arena, Transfer, workgroup->lds.size);
    for (unsigned i = 0; i < size; i++)
        workgroup->transfers[address + i] =
            (Transfer){present_access(machine), machine->wave->index, workgroup->lds.start};
}

static Payload update_lds(Machine *machine, unsigned lane, uint64_t address) {
    const Opcode *opcode = machine->instruction->opcode;
    const KgSharedMemory *lds = &machine->workgroup->lds;
    unsigned half = opcode->detail / 2U, at_stake = kg_gfx_sim_halves_at_stake(machine, lane);
    Payload payload = {0};
    for (size_t i = 0; i < 2; i++) {
        if (at_stake >> i & 1 || address >= lds->size) {
            Payload part = read_lds(machine, address + i * half, half);
            memcpy(payload.unknown + i * half, part.unknown, half);
        }
        if (address + (i + 1) * half <= lds->size)
            memcpy(payload.bits + i * half, lds->bytes + address + i * half, half);
    }
    if (opcode->variant != MOVE && memchr(payload.unknown, 0xff, opcode->detail))
        kg_gfx_sim_fault(machine, (Note){0},
                         "a never-written value at LDS byte %" PRIu64 " reaches an atomic",
                         address);
    uint64_t old;
    memcpy(&old, payload.bits, sizeof old);
    uint64_t new = kg_gfx_sim_update(machine, lane, old);
    for (size_t i = 0; i < 2; i++)
        if (at_stake >> i & 1)
            write_lds(machine, address + i * half, half, &(uint64_t){new >> 8 * i *half});
    return payload;
}

static void access_lane(Machine *machine, unsigned half, unsigned lane, uint32_t address) {
    const Instruction *instruction = machine->instruction;
    unsigned size = instruction->opcode->detail;
    if (instruction->opcode->operation == STORE) {
        const Operand *data = &instruction->sources[DATA + half];
        Payload payload = kg_gfx_sim_take_payload(machine, data, lane);
        kg_gfx_sim_require_known_payload(machine, data, &payload, 0, size);
        write_lds(machine, address, size, payload.bits);
        return;
    }
    Payload payload = instruction->opcode->operation == ATOMIC ? update_lds(machine, lane, address)
                                                               : read_lds(machine, address, size);
    if (instruction->results[0].count)
        kg_gfx_sim_put_payload(machine, instruction->results[0].first + half * size / 4, lane,
                               &payload);
}

// The unaligned mode covers single loads and stores only.
static void access_half(Machine *machine, const Lanes *bases, unsigned half) {
    const Opcode *opcode = machine->instruction->opcode;
    uint32_t addresses[LANES], alignment = opcode->detail != 12                   ? opcode->detail
                                           : opcode->operation == LOAD_TRANSPOSED ? 4
                                                                                  : 16;
    bool misaligned = false;
    FOR_EACH_LANE (lane, active_lanes(machine->wave)) {
        addresses[lane] =
            (uint32_t)bases->bits[lane] + (uint32_t)machine->instruction->offsets[half];
        misaligned |= addresses[lane] % alignment != 0;
        if (misaligned && (opcode->flags & PAIR || opcode->operation > STORE))
            kg_gfx_sim_fault(machine, (Note){0}, "LDS address %u is not a multiple of %u",
                             addresses[lane], alignment);
        access_lane(machine, half, lane, addresses[lane]);
    }
    machine->misaligned_lds_accesses += misaligned;
    if (machine->session->simulation->statistics)
        kg_gfx_sim_count_conflicts(machine, addresses);
}

// The lane that read element `index` of a lane's result, by AMD's emulator. On gfx950, what 16
// lanes read is a matrix with rows of 16, and each gets a column.
static unsigned transposed_from(const Machine *machine, unsigned lane, unsigned index,
                                unsigned count) {
    if (is_on(machine->session, GFX950))
        return (lane & ~15U) + (16 * index + lane % 16) / count;
    switch (type_width(machine->instruction->opcode->result)) {
    case 16:
        return (lane & ~7U) + index;
    case 8:
        return (lane & ~15U) + (lane & 8) / 2 + index % 4 + index / 4 * 8;
    case 6:
        return lane / 16 * 4 + index % 4 + index / 4 * 8;
    default:
        return lane / 16 * 8 + index % 8 + index / 8 * 16;
    }
}

static void transpose(Machine *machine) {
    const Operand *result = &machine->instruction->results[0];
    unsigned width = type_width(machine->instruction->opcode->result),
             count = 32U * result->count / width;
    Value elements[LANES][16];
    for (unsigned lane = 0; lane < machine->lanes; lane++)
        for (unsigned i = 0; i < count; i++)
            elements[lane][i] =
                read_field(machine, result->first, transposed_from(machine, lane, i, count),
                           lane % count * width, width);
    for (unsigned lane = 0; lane < machine->lanes; lane++)
        kg_gfx_sim_write_fields(machine, result, lane, elements[lane], count, width);
}

// The LDS serves each wave in order, so an atomic both releases and, if it gives a value, acquires.
static void access_lds(Machine *machine, const Lanes *addresses) {
    const Instruction *instruction = machine->instruction;
    KgSharedMemory *lds = &machine->workgroup->lds;
    bool transposes = instruction->opcode->operation == LOAD_TRANSPOSED;
    if (transposes)
        kg_gfx_sim_require_whole_wave(machine);
    if (is_atomic(instruction) && instruction->results[0].count) {
        kg_gfx_sim_note_read(machine,
                             addresses->bits[kg_trailing_zeros(active_lanes(machine->wave))]);
        kg_shared_acquire(lds, machine->wave->index);
    }
    for (unsigned half = 0; half < (instruction->opcode->flags & PAIR ? 2 : 1); half++)
        access_half(machine, addresses, half);
    if (transposes)
        transpose(machine);
    if (is_atomic(instruction) && instruction->opcode->operation != LOAD)
        kg_shared_release(lds, machine->wave->index);
}

// A lane that gets nothing gets 0; of those that send to one lane, the highest wins.
static void cross_lanes(Machine *machine, const Lanes *addresses) {
    const Instruction *instruction = machine->instruction;
    uint64_t active = active_lanes(machine->wave);
    LaneMap map = {.enabled = UINT64_MAX, .zero_fill = true};
    memset(map.from, -1, sizeof map.from);
    FOR_EACH_LANE (lane, active) {
        uint64_t other =
            (addresses->bits[lane] + (uint64_t)instruction->offsets[0]) / 4 % machine->lanes;
        bool gathers = instruction->opcode->operation == GATHER_LANES;
        map.from[gathers ? lane : other] = (int8_t)(gathers ? other : lane);
    }
    Lanes data;
    kg_gfx_sim_read_lanes(machine, &instruction->sources[DATA], &data);
    kg_gfx_sim_apply_lane_map(instruction->lane_map ? instruction->lane_map : &map, active, &data);
    kg_gfx_sim_write_lanes(machine, &instruction->results[0], &data, active);
}

void kg_gfx_sim_execute_lds(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    if (!active_lanes(machine->wave))
        return;
    Lanes addresses;
    kg_gfx_sim_require_known(machine, &instruction->sources[ADDRESS], "an address");
    kg_gfx_sim_read_lanes(machine, &instruction->sources[ADDRESS], &addresses);
    (is_access(instruction->opcode) ? access_lds : cross_lanes)(machine, &addresses);
}
