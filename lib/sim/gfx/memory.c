// The address space, buffer resources, and scalar accesses.
#include "sim/gfx/machine.h"

#include <inttypes.h>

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

uint8_t *kg_gfx_sim_locate(Machine *machine, uint64_t address, unsigned size) {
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

void kg_gfx_sim_load(Machine *machine, uint64_t address, unsigned size, void *bits,
                     uint8_t *unknown) {
    if (read_segment(&machine->arguments, address - ARGUMENTS_ADDRESS, size, bits, unknown) ||
        read_segment(&machine->packet, address - PACKET_ADDRESS, size, bits, unknown))
        return;
    memcpy(bits, kg_gfx_sim_locate(machine, address, size), size);
    if (machine->visibility && machine->instruction->opcode->format != SMEM)
        kg_gfx_sim_hide_stale(machine, address, size, unknown);
}

static void require_raw(Machine *machine, bool has_other_fields) {
    if (has_other_fields)
        kg_gfx_sim_fault(machine, (Note){0},
                         "the resource is not a raw buffer: it has a stride, a swizzle or a type");
}

// gfx1250 has 57 bits of base and 45 of size, and no format.
static Resource read_wide_resource(Machine *machine, const uint32_t *words) {
    require_raw(machine, words[3] >> 12);
    return (Resource){.base = words[0] | (uint64_t)(words[1] & 0x1ffffff) << 32,
                      .size = words[1] >> 25 | (words[2] | (uint64_t)(words[3] & 63) << 32) << 7};
}

Resource kg_gfx_sim_read_resource(Machine *machine) {
    enum { ADD_THREAD_ID = 1 << 23, INDEX_STRIDE_64 = 3 << 21, RANGE_SHIFT = 28, TYPE_SHIFT = 30 };
    const Operand *operand = &machine->instruction->sources[BASE];
    kg_gfx_sim_require_known(machine, operand, "an address");
    const uint32_t *words = &machine->wave->scalars[operand->first];
    if (is_on(machine->session, GFX1250))
        return read_wide_resource(machine, words);
    bool gfx12 = is_on(machine->session, GFX12),
         vector = machine->instruction->opcode->format == MUBUF;
    Resource resource = {words[0] | (uint64_t)(words[1] & 0xffff) << 32, words[2],
                         vector && words[1] >> 16 == 0x8000 &&
                             words[3] == (ADD_THREAD_ID | INDEX_STRIDE_64)};
    if (resource.is_scratch)
        return resource;
    require_raw(machine, words[1] >> 16 || words[3] & ADD_THREAD_ID || words[3] >> TYPE_SHIFT);
    if (vector && !(words[3] & (gfx12 ? 63 << 12 : 15 << 15)))
        kg_gfx_sim_fault(machine, (Note){0},
                         "the resource has the invalid data format 0, which disables it");
    if (vector && gfx12 && words[3] >> RANGE_SHIFT != 3)
        kg_gfx_sim_fault(
            machine, (Note){0},
            "the resource's range check is not that of a raw buffer: bits 125:124 must be 3");
    return resource;
}

uint64_t kg_gfx_sim_read_address(Machine *machine, unsigned source) {
    const Operand *operand = &machine->instruction->sources[source];
    kg_gfx_sim_require_known(machine, operand, "an address");
    return kg_gfx_sim_read_scalar(machine, operand).bits;
}

static void load_scalar(Machine *machine, unsigned number, const uint64_t *address, unsigned size) {
    Type type = machine->instruction->opcode->result;
    Wave *wave = machine->wave;
    uint32_t bits = 0, unknown = 0;
    if (address)
        kg_gfx_sim_load(machine, *address, size, &bits, (uint8_t *)&unknown);
    wave->scalars[number] = is_signed(type) ? (uint32_t)kg_sign_extend(bits, 8 * size) : bits;
    wave->unknown_scalars[number] =
        is_signed(type) ? (uint32_t)kg_sign_extend(unknown, 8 * size) : unknown;
    wave->origins[number] = machine->instruction;
}

// ROCm runs the hardware in its unaligned mode, but that does not cover the scalar unit.
static void access_scalars(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    const Opcode *opcode = instruction->opcode;
    const Operand *result = &instruction->results[0], *data = &instruction->sources[DATA];
    Resource resource =
        opcode->flags & BUFFERED
            ? kg_gfx_sim_read_resource(machine)
            : (Resource){.base = kg_gfx_sim_read_address(machine, BASE), .size = UINT64_MAX};
    uint64_t offset = kg_gfx_sim_read_address(machine, SCALAR_OFFSET) *
                          (instruction->scales_offset ? opcode->detail : 1) +
                      (uint64_t)instruction->offsets[0];
    unsigned unit = (unsigned)kg_min(opcode->detail, 4);
    if ((resource.base | offset) % unit)
        kg_gfx_sim_fault(machine, (Note){0},
                         "a scalar access would lose the low bits of 0x%" PRIx64 " + %" PRId64,
                         resource.base, (int64_t)offset);
    kg_gfx_sim_require_known(machine, data, "a store");
    for (unsigned i = 0; i < result->count + data->count; i++, offset += unit) {
        uint64_t address = resource.base + offset;
        bool in_range = offset + unit <= resource.size;
        if (opcode->operation == LOAD) {
            load_scalar(machine, result->first + i, in_range ? &address : NULL, unit);
        } else if (in_range) {
            memcpy(kg_gfx_sim_locate(machine, address, unit),
                   &machine->wave->scalars[data->first + i], unit);
            machine->wave->cached_store = instruction;
        }
    }
}

void kg_gfx_sim_execute_scalar_memory(Machine *machine) {
    if (machine->instruction->opcode->operation == WRITE_BACK)
        machine->wave->cached_store = NULL;
    else if (machine->instruction->opcode->operation != IDLE)
        access_scalars(machine);
}
