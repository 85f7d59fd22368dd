// Moves between the lanes of vector registers: DPP and the permlane instructions.
#include "sim/gfx/machine.h"

uint64_t kg_gfx_sim_apply_lane_map(const LaneMap *map, uint64_t active, Lanes *lanes) {
    Lanes before = *lanes;
    uint64_t enabled = active & map->enabled, readable = map->reads_inactive ? UINT64_MAX : active;
    for (unsigned lane = 0; lane < LANES; lane++) {
        bool found = map->from[lane] >= 0 && readable >> map->from[lane] & 1;
        lanes->bits[lane] = found ? before.bits[map->from[lane]] : 0;
        lanes->unknown[lane] = found ? before.unknown[map->from[lane]] : 0;
        if (!found && !map->zero_fill)
            enabled &= ~((uint64_t)1 << lane);
    }
    return enabled;
}

// Each lane's choice within a row is in a VGPR, or a nibble of two scalars.
static void permute_rows(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    const Operand *sources = instruction->sources;
    Lanes choices[2], lanes;
    for (unsigned i = 0; i < 2; i++) {
        kg_gfx_sim_require_known(machine, &sources[1 + i], "a lane select");
        kg_gfx_sim_read_lanes(machine, &sources[1 + i], &choices[i]);
    }
    LaneMap map = {.enabled = UINT64_MAX,
                   .zero_fill = instruction->immediate & FILLS_ZERO,
                   .reads_inactive = instruction->immediate & READS_INACTIVE};
    for (unsigned lane = 0; lane < LANES; lane++) {
        uint64_t choice = sources[2].kind ? choices[lane / 8 % 2].bits[0] >> 4 * (lane % 8)
                                          : choices[0].bits[lane];
        map.from[lane] = (int8_t)(((lane & ~15U) ^ instruction->opcode->detail) | (choice & 15));
    }
    kg_gfx_sim_read_lanes(machine, &sources[0], &lanes);
    uint64_t enabled = kg_gfx_sim_apply_lane_map(&map, active_lanes(machine->wave), &lanes);
    kg_gfx_sim_write_lanes(machine, &instruction->results[0], &lanes, enabled);
}

// The odd rows of the first register change places with the even rows of the second. The guides do
// not say what comes from an inactive lane.
static void swap_rows(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    unsigned size = instruction->opcode->detail;
    uint64_t active = active_lanes(machine->wave);
    uint64_t readable = instruction->immediate & READS_INACTIVE ? UINT64_MAX : active;
    Lanes before[2], after;
    for (unsigned i = 0; i < 2; i++)
        kg_gfx_sim_read_lanes(machine, &instruction->sources[i], &before[i]);
    for (unsigned i = 0; i < 2; i++) {
        uint64_t changed = 0;
        FOR_EACH_LANE (lane, active) {
            uint64_t from = lane ^ size;
            after.bits[lane] = before[i].bits[from];
            after.unknown[lane] = readable >> from & 1 ? before[i].unknown[from] : UINT32_MAX;
            changed |= (uint64_t)(lane / size % 2 != i) << lane;
        }
        kg_gfx_sim_write_lanes(machine, &instruction->results[i], &after, changed);
    }
}

void kg_gfx_sim_execute_permutation(Machine *machine) {
    (machine->instruction->opcode->operation == SWAP_ROWS ? swap_rows : permute_rows)(machine);
}
