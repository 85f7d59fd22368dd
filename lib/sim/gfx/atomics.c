// The arithmetic of atomics, which is that of the vector unit.
#include "sim/gfx/machine.h"

static uint64_t read_data(Machine *machine, const Operand *data, unsigned lane, unsigned index) {
    unsigned width = 8U * machine->instruction->opcode->detail;
    Value value = read_field(machine, data->first, lane, index * width, width);
    if (value.unknown)
        kg_gfx_sim_fault_unknown(machine, data->first + index * width / 32, "an atomic");
    return value.bits;
}

static uint64_t read_comparand(Machine *machine, unsigned lane) {
    bool apart = machine->instruction->opcode->format == DS;
    return read_data(machine, &machine->instruction->sources[DATA + apart], lane, !apart);
}

unsigned kg_gfx_sim_halves_at_stake(Machine *machine, unsigned lane) {
    const Opcode *opcode = machine->instruction->opcode;
    bool packed = type_width(opcode->result) == 16;
    if (opcode->detail != 4 || (opcode->variant != SELECT && !packed))
        return 3;
    uint64_t data = read_data(machine, &machine->instruction->sources[DATA], lane, 0);
    uint64_t change = data ^ (packed ? 0x80008000 : read_comparand(machine, lane)); // x + -0 is x
    return (change & 0xffff ? 1 : 0) | (change >> 16 ? 2 : 0);
}

static uint64_t flush_f32(uint64_t bits) {
    return bits & 0x7f800000 ? bits : bits & 0x80000000;
}

// gfx90a's memory adds f32 without denormals, whatever the mode.
static uint64_t combine(const Machine *machine, uint64_t old, uint64_t data) {
    const Opcode *atomic = machine->instruction->opcode;
    Type type = atomic->result;
    Opcode opcode = {
        .format = VOP3, .operation = atomic->variant, .result = type, .sources = {type, type}};
    Instruction instruction = {.opcode = &opcode, .sources = {{.kind = INLINE}, {.kind = INLINE}}};
    bool flushes = type == F32 && atomic->format != DS && is_on(machine->session, GFX90A);
    uint64_t sources[SOURCE_COUNT] = {flushes ? flush_f32(old) : old,
                                      flushes ? flush_f32(data) : data};
    uint64_t bits = is_float(type)
                        ? kg_gfx_sim_compute_float(machine->program, &instruction, sources).bits
                        : kg_gfx_sim_compute_integer(&instruction, sources).bits;
    return flushes ? flush_f32(bits) : bits;
}

static uint64_t apply(Machine *machine, unsigned lane, uint64_t old) {
    const Instruction *instruction = machine->instruction;
    const Opcode *opcode = instruction->opcode;
    uint64_t data = read_data(machine, &instruction->sources[DATA], lane, 0);
    if (opcode->variant == MOVE)
        return data;
    if (opcode->variant == SELECT)
        return old == read_comparand(machine, lane) ? data : old;
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 8U * opcode->detail; shift += type_width(opcode->result))
        result |= combine(machine, old >> shift, data >> shift) << shift;
    return result;
}

uint64_t kg_gfx_sim_update(Machine *machine, unsigned lane, uint64_t old) {
    uint64_t result = apply(machine, lane, old);
    if (result != old) // the wave is not just polling
        machine->wave->idle_reads = 0;
    return result;
}
