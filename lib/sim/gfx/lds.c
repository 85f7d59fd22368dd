// LDS reads and writes, and their bank conflicts.
#include "sim/gfx/machine.h"

static void check_outcome(Machine *machine, KgSharedOutcome outcome, uint32_t address) {
    const Opcode *opcode = machine->instruction->opcode;
    KgLocation declaration = machine->program->descriptor[LDS_SIZE].location;
    if (outcome.verdict == KG_SHARED_OUT_OF_BOUNDS)
        kg_gfx_sim_fault(machine,
                         (Note){declaration, declaration ? "the declaration is here" : NULL},
                         "an access at LDS byte %u goes beyond the %u that the kernel declares",
                         address, machine->lds.size);
    if (outcome.verdict != KG_SHARED_OK)
        kg_gfx_sim_fault(machine, (Note){outcome.earlier.location, "the other access is here"},
                         "LDS race: this %s byte %u, which wave %u %s with no barrier between",
                         opcode->operation == LOAD ? "reads" : "writes", outcome.address,
                         outcome.earlier.wave,
                         outcome.verdict == KG_SHARED_RACE_WITH_READ ? "reads" : "writes");
}

static void access_lane(Machine *machine, unsigned half, unsigned lane, uint32_t address) {
    const Instruction *instruction = machine->instruction;
    unsigned size = instruction->opcode->detail;
    KgSharedAccess access = {instruction->location, machine->wave->index};
    if (instruction->opcode->operation == STORE) {
        const Operand *data = &instruction->sources[DATA + half];
        Payload payload = kg_gfx_sim_take_payload(machine, data, lane);
        kg_gfx_sim_require_known_payload(machine, data, &payload, 0, size);
        check_outcome(machine, kg_shared_write(&machine->lds, access, address, size, payload.bits),
                      address);
        return;
    }
    Payload payload = {0};
    KgSharedOutcome outcome = kg_shared_read(&machine->lds, access, address, size, payload.bits);
    check_outcome(machine, outcome, address);
    for (unsigned i = 0; outcome.unwritten >> i; i++)
        payload.unknown[i] = outcome.unwritten >> i & 1 ? 0xff : 0;
    kg_gfx_sim_put_payload(machine, instruction->results[0].first + half * size / 4, lane,
                           &payload);
}

// The lanes that share a cycle: as many as fill the banks once.
static uint64_t lane_group(const Opcode *opcode, unsigned group) {
    static const uint32_t wide_reads[] = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
    unsigned size = opcode->detail <= 4 ? 32 : opcode->detail == 8 ? 16 : 8;
    if (group * size >= LANES)
        return 0;
    if (size == 8 && opcode->operation == LOAD)
        return (uint64_t)wide_reads[group % 4] << 32 * (group / 4);
    return kg_low_mask(size) << group * size;
}

// The cycles beyond the first. Lanes that ask for the same dword get it at once.
static unsigned extra_cycles(const Machine *machine, const uint32_t *addresses, uint64_t lanes) {
    enum { MAX_BANKS = 64 };
    uint32_t dwords[MAX_BANKS][LANES];
    unsigned counts[MAX_BANKS] = {0}, most = 1;
    FOR_EACH_LANE (lane, lanes) {
        uint32_t last = (addresses[lane] + machine->instruction->opcode->detail - 1) / 4;
        for (uint32_t dword = addresses[lane] / 4; dword <= last; dword++) {
            unsigned bank = dword % machine->session->chip->lds_banks, i = 0;
            while (i < counts[bank] && dwords[bank][i] != dword)
                i++;
            if (i == counts[bank])
                dwords[bank][counts[bank]++] = dword;
            most = (unsigned)kg_max(most, counts[bank]);
        }
    }
    return most - 1;
}

static void access_half(Machine *machine, const Lanes *bases, unsigned half) {
    const Opcode *opcode = machine->instruction->opcode;
    uint64_t active = active_lanes(machine->wave);
    uint32_t addresses[LANES], alignment = opcode->detail == 12 ? 16 : opcode->detail;
    bool misaligned = false;
    FOR_EACH_LANE (lane, active) {
        addresses[lane] =
            (uint32_t)bases->bits[lane] + (uint32_t)machine->instruction->offsets[half];
        misaligned |= addresses[lane] % alignment != 0;
        // The unaligned mode covers single accesses only.
        if (misaligned && opcode->flags & PAIR)
            kg_gfx_sim_fault(machine, (Note){0}, "LDS address %u is not a multiple of %u",
                             addresses[lane], alignment);
        access_lane(machine, half, lane, addresses[lane]);
    }
    machine->misaligned_lds_accesses += misaligned;
    for (unsigned group = 0; machine->session->simulation->statistics && lane_group(opcode, group);
         group++)
        machine->bank_conflicts +=
            extra_cycles(machine, addresses, lane_group(opcode, group) & active);
}

// ds_bpermute_b32 uses the crossbar of the LDS, but none of its memory.
static void gather_lanes(Machine *machine, const Lanes *addresses) {
    const Instruction *instruction = machine->instruction;
    uint64_t active = active_lanes(machine->wave);
    Lanes data, result = {0};
    kg_gfx_sim_read_lanes(machine, &instruction->sources[DATA], &data);
    FOR_EACH_LANE (lane, active) {
        uint64_t from = (addresses->bits[lane] + (uint64_t)instruction->offsets[0]) / 4 % LANES;
        if (active >> from & 1) {
            result.bits[lane] = data.bits[from];
            result.unknown[lane] = data.unknown[from];
        }
    }
    kg_gfx_sim_write_lanes(machine, &instruction->results[0], &result, active);
}

void kg_gfx_sim_execute_lds(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Lanes addresses;
    kg_gfx_sim_require_known(machine, &instruction->sources[ADDRESS], "an address");
    kg_gfx_sim_read_lanes(machine, &instruction->sources[ADDRESS], &addresses);
    if (instruction->opcode->operation == GATHER_LANES) {
        gather_lanes(machine, &addresses);
        return;
    }
    access_half(machine, &addresses, 0);
    if (instruction->opcode->flags & PAIR)
        access_half(machine, &addresses, 1);
}
