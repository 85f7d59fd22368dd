// LDS bank conflicts, for the statistics.
#include "sim/gfx/machine.h"

enum { MAX_BANKS = 64 };

static bool is_wide_read(const Opcode *opcode) {
    return opcode->detail >= 8 &&
           (opcode->operation == LOAD || opcode->operation == LOAD_TRANSPOSED);
}

// The lanes that share a cycle: as many as fill the banks once.
static uint64_t lane_group(const Machine *machine, unsigned banks, unsigned group) {
    const Opcode *opcode = machine->instruction->opcode;
    const uint32_t *scattered = machine->session->chip->wide_read_groups;
    unsigned size = banks / (opcode->detail <= 4 ? 1 : opcode->detail == 8 ? 2 : 4);
    if (group * size >= machine->lanes)
        return 0;
    if (opcode->detail > 8 && is_wide_read(opcode) && scattered[0])
        return (uint64_t)scattered[group * size % 32 / size] << group * size / 32 * 32;
    return kg_low_mask(size) << group * size;
}

// The cycles beyond the first. Lanes that ask for the same dword get it at once.
static unsigned extra_cycles(const Machine *machine, unsigned banks, const uint32_t *addresses,
                             uint64_t lanes) {
    uint32_t dwords[MAX_BANKS][LANES];
    unsigned counts[MAX_BANKS] = {0}, most = 1;
    FOR_EACH_LANE (lane, lanes) {
        uint32_t last = (addresses[lane] + machine->instruction->opcode->detail - 1) / 4;
        for (uint32_t dword = addresses[lane] / 4; dword <= last; dword++) {
            unsigned bank = dword % banks, i = 0;
            while (i < counts[bank] && dwords[bank][i] != dword)
                i++;
            if (i == counts[bank])
                dwords[bank][counts[bank]++] = dword;
            most = (unsigned)kg_max(most, counts[bank]);
        }
    }
    return most - 1;
}

void kg_gfx_sim_count_conflicts(Machine *machine, const uint32_t *addresses) {
    const Chip *chip = machine->session->chip;
    unsigned banks =
        is_wide_read(machine->instruction->opcode) ? chip->wide_read_banks : chip->lds_banks;
    uint64_t lanes;
    for (unsigned group = 0; (lanes = lane_group(machine, banks, group)); group++)
        machine->bank_conflicts +=
            extra_cycles(machine, banks, addresses, lanes & active_lanes(machine->wave));
}
