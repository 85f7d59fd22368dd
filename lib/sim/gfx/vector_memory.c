// Buffer, global and scratch accesses. ROCm runs the hardware in its unaligned mode, so only an
// atomic needs alignment.
#include "sim/gfx/machine.h"

#include <inttypes.h>

static void update_global(Machine *machine, unsigned lane, uint64_t address, Payload *payload) {
    unsigned size = machine->instruction->opcode->detail, half = size / 2;
    if (address % size)
        kg_gfx_sim_fault(machine, (Note){0},
                         "the address 0x%" PRIx64 " of an atomic is not a multiple of %u", address,
                         size);
    unsigned at_stake = kg_gfx_sim_halves_at_stake(machine, lane);
    uint8_t *halves[2];
    for (size_t i = 0; i < 2; i++) {
        halves[i] = kg_dispatch_memory(machine->dispatch, address + i * half, half);
        if (halves[i])
            memcpy(payload->bits + i * half, halves[i], half);
        else if (at_stake >> i & 1 || (i && !halves[0]))
            kg_gfx_sim_locate(machine, address, size);
    }
    uint64_t old;
    memcpy(&old, payload->bits, sizeof old);
    uint64_t new = kg_gfx_sim_update(machine, lane, old);
    for (size_t i = 0; i < 2; i++) {
        if (!halves[i] || !(at_stake >> i & 1))
            continue;
        kg_gfx_sim_require_fresh(machine, address + i * half, half);
        memcpy(halves[i], &(uint64_t){new >> 8 * i *half}, half);
        kg_gfx_sim_record_store(machine, address + i * half, half);
    }
}

static void access_global(Machine *machine, unsigned lane, uint64_t address, unsigned size,
                          Payload *payload) {
    Operation operation = machine->instruction->opcode->operation;
    if (operation == ATOMIC) {
        update_global(machine, lane, address, payload);
    } else if (operation == STORE) {
        kg_gfx_sim_require_known_payload(machine, &machine->instruction->sources[DATA], payload, 0,
                                         size);
        memcpy(kg_gfx_sim_locate(machine, address, size), payload->bits, size);
        if (machine->program->synchronises)
            kg_gfx_sim_record_store(machine, address, size);
    } else {
        kg_gfx_sim_load(machine, address, size, payload->bits, payload->unknown);
    }
}

// The range check goes dword by dword, but for atomics. Beyond the range, loads give 0 and stores
// are dropped. AMD's emulator has gfx1250 lose one dword more than its guide says.
static void access_buffer(Machine *machine, unsigned lane, Resource resource, uint64_t offset,
                          Payload *payload) {
    const Opcode *opcode = machine->instruction->opcode;
    uint64_t size = opcode->detail;
    if (offset + size > resource.size) {
        size = offset < resource.size && size > 4 && opcode->operation != ATOMIC
                   ? (resource.size - offset) / 4 * 4
                   : 0;
        if (size && is_on(machine->session, GFX1250) && opcode->operation == STORE)
            kg_gfx_sim_fault(machine, (Note){0},
                             "a store crosses the end of the range, where gfx1250 may drop a dword "
                             "that is within it");
        if (size && is_on(machine->session, GFX1250))
            memset(payload->unknown + size - 4, 0xff, 4);
    }
    if (size)
        access_global(machine, lane, resource.base + offset, (unsigned)size, payload);
}

// Spills may carry never-written bits, so scratch keeps track of them instead of refusing them.
static void access_scratch(Machine *machine, unsigned lane, uint64_t offset, Payload *payload) {
    const Opcode *opcode = machine->instruction->opcode;
    uint32_t limit = setting(machine->program, PRIVATE_SIZE);
    unsigned size = opcode->detail;
    if (offset + size > limit)
        kg_gfx_sim_fault(machine, (Note){0},
                         "scratch byte %" PRIu64 " is beyond the %u that the kernel declares",
                         offset + size - 1, limit);
    offset += (uint64_t)(machine->wave->index * machine->lanes + lane) * limit;
    const Bytes *scratch = &machine->workgroup->scratch;
    if (opcode->operation == STORE) {
        memcpy(scratch->bits + offset, payload->bits, size);
        memcpy(scratch->unknown + offset, payload->unknown, size);
    } else {
        memcpy(payload->bits, scratch->bits + offset, size);
        memcpy(payload->unknown, scratch->unknown + offset, size);
    }
}

// On gfx90a the kernel adds up the address of its wave's scratch. Each byte beyond that is one byte
// of one lane.
static uint64_t private_offset(Machine *machine, uint64_t address) {
    uint64_t offset = address - SCRATCH_ADDRESS - scratch_offset(machine, machine->wave);
    Operation operation = machine->instruction->opcode->operation;
    if (offset > UINT32_MAX || offset % (4 * (uint64_t)LANES))
        kg_gfx_sim_fault(machine, (Note){0},
                         "0x%" PRIx64 " is not the address of a dword of this wave's scratch",
                         address);
    if (operation != LOAD && operation != STORE)
        kg_gfx_sim_fault(machine, (Note){0}, "the simulator only loads and stores scratch");
    return offset / LANES;
}

// What the addresses of all lanes have in common.
typedef struct Target {
    Resource resource;
    uint64_t scalar_offset;
} Target;

static Target read_target(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Format format = instruction->opcode->format;
    Target target = {format == MUBUF ? kg_gfx_sim_read_resource(machine)
                                     : (Resource){.base = kg_gfx_sim_read_address(machine, BASE),
                                                  .is_scratch = format == SCRATCH},
                     kg_gfx_sim_read_address(machine, SCALAR_OFFSET)};
    if (format == MUBUF && target.resource.is_scratch)
        target.resource.base = private_offset(machine, target.resource.base + target.scalar_offset);
    else if (format == SCRATCH && instruction->sources[SCALAR_OFFSET].count)
        target.resource.base += private_offset(machine, target.scalar_offset);
    return target;
}

// gfx1250 takes the offset from a global base as signed, and does not wrap one into a buffer.
static uint64_t lane_offset(const Machine *machine, uint64_t address) {
    const Instruction *instruction = machine->instruction;
    const Opcode *opcode = instruction->opcode;
    bool gfx1250 = is_on(machine->session, GFX1250);
    if (gfx1250 && opcode->format != MUBUF && instruction->sources[ADDRESS].count == 1)
        address = (uint64_t)kg_sign_extend(address, 32) *
                  (instruction->scales_offset ? opcode->detail : 1);
    address += (uint64_t)instruction->offsets[0];
    return opcode->format == MUBUF && !gfx1250 ? (uint32_t)address : address;
}

// On gfx9 the lanes' data lie one after another from m0, each in a dword or in four.
static void put_in_lds(Machine *machine, unsigned lane, uint64_t address, const Payload *payload) {
    const Instruction *instruction = machine->instruction;
    unsigned size = instruction->opcode->detail;
    if (!(instruction->opcode->flags & ASYNCHRONOUS)) {
        size = (unsigned)kg_max(size, 4);
        address += lane * kg_round_up(size, size > 4 ? 16 : 4);
    }
    kg_gfx_sim_transfer(machine, (uint32_t)(address + (uint64_t)instruction->offsets[0]), size,
                        payload);
}

static void access_lane(Machine *machine, const Target *target, unsigned lane, uint64_t offset,
                        Payload *payload) {
    const Opcode *opcode = machine->instruction->opcode;
    if (target->resource.is_scratch)
        access_scratch(machine, lane, (uint32_t)(target->resource.base + offset), payload);
    else if (opcode->format == MUBUF)
        access_buffer(machine, lane, target->resource, offset + target->scalar_offset, payload);
    else
        access_global(machine, lane, target->resource.base + offset, opcode->detail, payload);
}

void kg_gfx_sim_execute_vector_memory(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Operation operation = instruction->opcode->operation;
    uint64_t active = active_lanes(machine->wave);
    if (!is_access(instruction->opcode) || !active)
        return;
    Lanes addresses[2]; // in memory, and in the LDS
    for (unsigned i = ADDRESS; i <= (operation == LOAD_TO_LDS ? LDS_ADDRESS : ADDRESS); i++) {
        kg_gfx_sim_require_known(machine, &instruction->sources[i], "an address");
        kg_gfx_sim_read_lanes(machine, &instruction->sources[i], &addresses[i]);
    }
    Target target = read_target(machine);
    if (instruction->results[0].count && !target.resource.is_scratch)
        kg_gfx_sim_note_read(machine, target.resource.base + target.scalar_offset +
                                          addresses[ADDRESS].bits[kg_trailing_zeros(active)]);
    FOR_EACH_LANE (lane, active) {
        Payload payload = {0};
        if (operation == STORE)
            payload = kg_gfx_sim_take_payload(machine, &instruction->sources[DATA], lane);
        access_lane(machine, &target, lane, lane_offset(machine, addresses[ADDRESS].bits[lane]),
                    &payload);
        if (operation == LOAD_TO_LDS)
            put_in_lds(machine, lane, addresses[LDS_ADDRESS].bits[lane], &payload);
        else if (instruction->results[0].count)
            kg_gfx_sim_put_payload(machine, instruction->results[0].first, lane, &payload);
    }
}
