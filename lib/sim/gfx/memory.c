// Scalar, buffer, global and scratch accesses. ROCm runs the hardware in its unaligned mode, so
// only a scalar access needs alignment.
#include "sim/gfx/machine.h"

#include <inttypes.h>

typedef struct Resource {
    uint64_t base;
    uint32_t size;
} Resource;

static Note nearest_buffer(const Machine *machine, uint64_t address) {
    KG_FOR_EACH (KgBuffer *, buffer, &machine->dispatch->buffers) {
        int64_t offset = (int64_t)(address - (*buffer)->address);
        if (offset > -(1 << 24) && offset < (int64_t)(*buffer)->size + (1 << 24))
            return note_at(machine->instruction,
                           kg_format(machine->session->arena,
                                     "that is byte %" PRId64 " of '%s', which has %" PRIu64, offset,
                                     (*buffer)->name, (*buffer)->size));
    }
    return (Note){0};
}

static uint8_t *locate(Machine *machine, uint64_t address, unsigned size) {
    uint8_t *bytes = kg_dispatch_memory(machine->dispatch, address, size);
    if (!bytes)
        kg_gfx_sim_fault(machine, nearest_buffer(machine, address),
                         "an access of %u byte%s at 0x%" PRIx64 " is outside the buffers", size,
                         size == 1 ? "" : "s", address);
    return bytes;
}

static bool read_segment(const Bytes *segment, uint64_t offset, unsigned size, void *bits,
                         void *unknown) {
    if (offset > segment->size || size > segment->size - offset)
        return false;
    memcpy(bits, segment->bits + offset, size);
    memcpy(unknown, segment->unknown + offset, size);
    return true;
}

// Leaves `unknown` alone for a buffer, whose bytes are all known.
static void load(Machine *machine, uint64_t address, unsigned size, void *bits, void *unknown) {
    if (!read_segment(&machine->arguments, address - ARGUMENTS_ADDRESS, size, bits, unknown) &&
        !read_segment(&machine->packet, address - PACKET_ADDRESS, size, bits, unknown))
        memcpy(bits, locate(machine, address, size), size);
}

static Resource read_resource(Machine *machine) {
    enum { DATA_FORMAT = 15 << 15, ADD_THREAD_ID = 1 << 23, TYPE_SHIFT = 30 };
    const uint32_t *words = &machine->wave->scalars[machine->instruction->sources[BASE].first];
    if (words[1] >> 16 || words[3] & ADD_THREAD_ID || words[3] >> TYPE_SHIFT)
        kg_gfx_sim_fault(machine, (Note){0},
                         "the resource is not a raw buffer: it has a stride, a swizzle or a type");
    if (!(words[3] & DATA_FORMAT) && machine->instruction->opcode->format == MUBUF)
        kg_gfx_sim_fault(machine, (Note){0},
                         "the resource has the invalid data format 0, which disables it");
    return (Resource){words[0] | (uint64_t)words[1] << 32, words[2]};
}

static uint64_t scalar_source(Machine *machine, unsigned index) {
    const Operand *source = &machine->instruction->sources[index];
    kg_gfx_sim_require_known(machine, source, "an address");
    return kg_gfx_sim_read_scalar(machine, source).bits;
}

static void access_scalars(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Wave *wave = machine->wave;
    bool buffered = instruction->opcode->flags & BUFFERED;
    Resource resource = {.base = scalar_source(machine, BASE)};
    if (buffered)
        resource = read_resource(machine);
    uint64_t offset = scalar_source(machine, SCALAR_OFFSET) + (uint64_t)instruction->offsets[0];
    if ((resource.base | offset) % 4)
        kg_gfx_sim_fault(machine, (Note){0},
                         "a scalar access would lose the low bits of 0x%" PRIx64 " + %" PRId64,
                         resource.base, (int64_t)offset);
    kg_gfx_sim_require_known(machine, &instruction->sources[DATA], "a store");
    for (unsigned i = 0; i < instruction->opcode->detail / 4U; i++, offset += 4) {
        bool in_range = !buffered || offset + 4 <= resource.size;
        if (instruction->opcode->operation == LOAD) {
            unsigned number = instruction->results[0].first + i;
            wave->scalars[number] = wave->unknown_scalars[number] = 0;
            wave->origins[number] = instruction;
            if (in_range)
                load(machine, resource.base + offset, 4, &wave->scalars[number],
                     &wave->unknown_scalars[number]);
        } else if (in_range) {
            memcpy(locate(machine, resource.base + offset, 4),
                   &wave->scalars[instruction->sources[DATA].first + i], 4);
            wave->cached_store = instruction;
        }
    }
}

void kg_gfx_sim_execute_scalar_memory(Machine *machine) {
    if (machine->instruction->opcode->operation == WRITE_BACK)
        machine->wave->cached_store = NULL;
    else if (machine->instruction->opcode->operation != IDLE)
        access_scalars(machine);
}

static void access_global(Machine *machine, uint64_t address, unsigned size, Payload *payload) {
    if (machine->instruction->opcode->operation == LOAD) {
        load(machine, address, size, payload->bits, payload->unknown);
        return;
    }
    kg_gfx_sim_require_known_payload(machine, &machine->instruction->sources[DATA], payload, 0,
                                     size);
    memcpy(locate(machine, address, size), payload->bits, size);
}

// The range check goes dword by dword. Beyond the range, loads give 0 and stores are dropped.
static void access_buffer(Machine *machine, Resource resource, uint64_t offset, Payload *payload) {
    uint64_t size = machine->instruction->opcode->detail;
    if (offset + size > resource.size)
        size = offset < resource.size && size > 4 ? (resource.size - offset) / 4 * 4 : 0;
    if (size)
        access_global(machine, resource.base + offset, (unsigned)size, payload);
}

// Spills may carry never-written bits, so scratch keeps track of them instead of refusing them.
static void access_scratch(Machine *machine, unsigned lane, uint64_t offset, Payload *payload) {
    uint32_t limit = setting(machine->program, PRIVATE_SIZE);
    unsigned size = machine->instruction->opcode->detail;
    if (offset + size > limit)
        kg_gfx_sim_fault(machine, (Note){0},
                         "scratch byte %" PRIu64 " is beyond the %u that the kernel declares",
                         offset + size - 1, limit);
    offset += (uint64_t)(machine->wave->index * LANES + lane) * limit;
    if (machine->instruction->opcode->operation == LOAD) {
        read_segment(&machine->scratch, offset, size, payload->bits, payload->unknown);
        return;
    }
    memcpy(machine->scratch.bits + offset, payload->bits, size);
    memcpy(machine->scratch.unknown + offset, payload->unknown, size);
}

void kg_gfx_sim_execute_vector_memory(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    const Opcode *opcode = instruction->opcode;
    if (opcode->operation == IDLE || !active_lanes(machine->wave))
        return;
    Lanes addresses;
    kg_gfx_sim_require_known(machine, &instruction->sources[ADDRESS], "an address");
    kg_gfx_sim_read_lanes(machine, &instruction->sources[ADDRESS], &addresses);
    uint64_t base = scalar_source(machine, BASE);
    uint64_t scalar_offset = scalar_source(machine, SCALAR_OFFSET);
    Resource resource = opcode->format == MUBUF ? read_resource(machine) : (Resource){0};
    FOR_EACH_LANE (lane, active_lanes(machine->wave)) {
        uint64_t offset = addresses.bits[lane] + (uint64_t)instruction->offsets[0];
        Payload payload = {0};
        if (opcode->operation == STORE)
            payload = kg_gfx_sim_take_payload(machine, &instruction->sources[DATA], lane);
        if (opcode->format == MUBUF)
            access_buffer(machine, resource, (uint32_t)offset + scalar_offset, &payload);
        else if (opcode->format == GLOBAL)
            access_global(machine, base + offset, opcode->detail, &payload);
        else
            access_scratch(machine, lane, (uint32_t)(base + offset), &payload);
        if (opcode->operation == LOAD)
            kg_gfx_sim_put_payload(machine, instruction->results[0].first, lane, &payload);
    }
}
