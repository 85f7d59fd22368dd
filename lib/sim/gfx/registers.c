// Register values, and the record of where their never-written bits came from.
#include "sim/gfx/machine.h"

static uint32_t unknown_bits(const Machine *machine, unsigned number) {
    if (number < FIRST_VGPR)
        return machine->wave->unknown_scalars[number];
    const VectorRegister *vector = vector_register(machine, number);
    uint32_t unknown = 0;
    FOR_EACH_LANE (lane, active_lanes(machine->wave))
        unknown |= vector->unknown[lane];
    return unknown;
}

static const Instruction *origin_of_unknown_bits(const Machine *machine) {
    for (unsigned i = 0; i < SOURCE_COUNT; i++) {
        const Operand *source = &machine->instruction->sources[i];
        for (unsigned number = source->first; number < source->first + source->count; number++)
            if (machine->wave->origins[number] && unknown_bits(machine, number))
                return machine->wave->origins[number];
    }
    return machine->instruction;
}

void kg_gfx_sim_blame(Machine *machine, const Operand *result) {
    const Instruction *origin = origin_of_unknown_bits(machine);
    for (unsigned i = 0; i < result->count; i++)
        machine->wave->origins[result->first + i] = origin;
}

void kg_gfx_sim_fault_unknown(Machine *machine, unsigned number, const char *use) {
    const Instruction *origin = machine->wave->origins[number];
    bool stale = origin && origin == machine->wave->coherence.stale_load;
    kg_gfx_sim_fault(
        machine,
        note_at(origin,
                stale ? "no fence or scope makes sure that this load sees another wave's store"
                      : "it came in through this instruction"),
        "a %s value in %s reaches %s", stale ? "stale" : "never-written",
        kg_gfx_sim_register_name(machine->session, number), use);
}

void kg_gfx_sim_require_known(Machine *machine, const Operand *operand, const char *use) {
    for (unsigned number = operand->first; number < operand->first + operand->count; number++)
        if (unknown_bits(machine, number))
            kg_gfx_sim_fault_unknown(machine, number, use);
}

Value kg_gfx_sim_read_scalar(const Machine *machine, const Operand *operand) {
    Value value = {.bits = operand->bits};
    for (unsigned i = 0; i < operand->count && i < 2; i++) {
        value.bits |= (uint64_t)machine->wave->scalars[operand->first + i] << 32 * i;
        value.unknown |= (uint64_t)machine->wave->unknown_scalars[operand->first + i] << 32 * i;
    }
    return value;
}

void kg_gfx_sim_write_scalar(Machine *machine, const Operand *operand, Value value) {
    if (value.unknown)
        kg_gfx_sim_blame(machine, operand);
    for (unsigned i = 0; i < operand->count && i < 2; i++) {
        machine->wave->scalars[operand->first + i] = (uint32_t)(value.bits >> 32 * i);
        machine->wave->unknown_scalars[operand->first + i] = (uint32_t)(value.unknown >> 32 * i);
    }
    if (value.unknown && (operand->first == EXEC || operand->first == EXEC + 1))
        kg_gfx_sim_fault_unknown(machine, operand->first, "the choice of active lanes");
}

static void widen_into(uint64_t *restrict wide, const uint32_t *restrict low,
                       const uint32_t *restrict high) {
    for (unsigned lane = 0; lane < LANES; lane++)
        wide[lane] = low[lane] | (uint64_t)high[lane] << 32;
}

void kg_gfx_sim_read_lanes(const Machine *machine, const Operand *operand, Lanes *lanes) {
    static const VectorRegister zero;
    if (is_vector(operand)) {
        const VectorRegister *low = vector_register(machine, operand->first);
        const VectorRegister *high = operand->count > 1 ? low + 1 : &zero;
        widen_into(lanes->bits, low->bits, high->bits);
        widen_into(lanes->unknown, low->unknown, high->unknown);
        return;
    }
    Value value = kg_gfx_sim_read_scalar(machine, operand);
    for (unsigned lane = 0; lane < LANES; lane++) {
        lanes->bits[lane] = value.bits;
        lanes->unknown[lane] = value.unknown;
    }
}

void kg_gfx_sim_write_lanes(Machine *machine, const Operand *operand, const Lanes *lanes,
                            uint64_t mask) {
    uint64_t unknown = 0;
    FOR_EACH_LANE (lane, mask)
        unknown |= lanes->unknown[lane];
    if (unknown)
        kg_gfx_sim_blame(machine, operand);
    for (unsigned i = 0; i < operand->count && i < 2; i++) {
        VectorRegister *vector = vector_register(machine, operand->first + i);
        FOR_EACH_LANE (lane, mask) {
            vector->bits[lane] = (uint32_t)(lanes->bits[lane] >> 32 * i);
            vector->unknown[lane] = (uint32_t)(lanes->unknown[lane] >> 32 * i);
        }
    }
}

void kg_gfx_sim_write_fields(Machine *machine, const Operand *result, unsigned lane,
                             const Value *fields, unsigned count, unsigned width) {
    VectorRegister *first = vector_register(machine, result->first);
    for (unsigned i = 0, bit = result->shift[0]; i < count; i++, bit += width) {
        if (fields[i].unknown)
            kg_gfx_sim_blame(machine, result);
        if (width == 32) {
            first[i].bits[lane] = (uint32_t)fields[i].bits;
            first[i].unknown[lane] = (uint32_t)fields[i].unknown;
            continue;
        }
        uint64_t mask = kg_low_mask(width) << bit % 32;
        Value value = {fields[i].bits << bit % 32 & mask, fields[i].unknown << bit % 32 & mask};
        for (VectorRegister *vector = first + bit / 32; mask; vector++) {
            vector->bits[lane] = (uint32_t)((vector->bits[lane] & ~mask) | value.bits);
            vector->unknown[lane] = (uint32_t)((vector->unknown[lane] & ~mask) | value.unknown);
            mask >>= 32;
            value = (Value){value.bits >> 32, value.unknown >> 32};
        }
    }
}

void kg_gfx_sim_require_whole_wave(Machine *machine) {
    if (active_lanes(machine->wave) != machine->wave->all_lanes)
        kg_gfx_sim_fault(machine, (Note){0},
                         "this instruction is defined only with all lanes active");
}

// The device is little-endian, and so is every host that the library is built for.
Payload kg_gfx_sim_take_payload(const Machine *machine, const Operand *data, unsigned lane) {
    unsigned shift = machine->instruction->opcode->flags & HIGH_HALF ? 16 : 0;
    const VectorRegister *vector = vector_register(machine, data->first);
    Payload payload = {0};
    for (size_t i = 0; i < data->count; i++) {
        uint32_t bits = vector[i].bits[lane] >> shift, unknown = vector[i].unknown[lane] >> shift;
        memcpy(payload.bits + 4 * i, &bits, 4);
        memcpy(payload.unknown + 4 * i, &unknown, 4);
    }
    return payload;
}

void kg_gfx_sim_require_known_payload(Machine *machine, const Operand *data, const Payload *payload,
                                      unsigned offset, unsigned size) {
    for (unsigned i = offset; i < offset + size; i++)
        if (payload->unknown[i])
            kg_gfx_sim_fault_unknown(machine, data->first + i / 4, "a store");
}

static uint32_t place_narrow(const Opcode *opcode, uint32_t bits) {
    if (is_signed(opcode->result))
        bits = (uint32_t)kg_sign_extend(bits, type_width(opcode->result));
    return opcode->flags & HIGH_HALF ? bits << 16 : opcode->flags & LOW_HALF ? bits & 0xffff : bits;
}

void kg_gfx_sim_put_payload(Machine *machine, unsigned first, unsigned lane,
                            const Payload *payload) {
    const Opcode *opcode = machine->instruction->opcode;
    VectorRegister *vector = vector_register(machine, first);
    for (size_t i = 0; 4 * i < opcode->detail; i++) {
        uint32_t bits, unknown;
        memcpy(&bits, payload->bits + 4 * i, 4);
        memcpy(&unknown, payload->unknown + 4 * i, 4);
        if (opcode->detail < 4) {
            bits = place_narrow(opcode, bits);
            unknown = place_narrow(opcode, unknown);
        }
        // With ECC, a d16 load does not keep the other half.
        uint32_t other = opcode->flags & HIGH_HALF  ? 0xffff
                         : opcode->flags & LOW_HALF ? ~0xffffU
                                                    : 0;
        if (other) {
            bits |= vector[i].bits[lane] & other;
            unknown |= is_on(machine->session, WITH_ECC) ? other : vector[i].unknown[lane] & other;
        }
        vector[i].bits[lane] = bits;
        vector[i].unknown[lane] = unknown;
        if (unknown)
            machine->wave->origins[first + i] = machine->instruction;
    }
}
