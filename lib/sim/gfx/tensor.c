// tensor_load_to_lds copies a tile of up to five dimensions, once for the wave and whatever exec
// holds. Its descriptor is read as AMD's emulator reads it. Elements beyond the tensor are 0.
#include "sim/gfx/machine.h"

enum { MAX_RANK = 5 };

typedef struct Axis {
    uint64_t extent, tile, stride; // in elements
} Axis;

typedef struct Tile {
    uint64_t address, lds_address;
    unsigned element_size;
    uint64_t pad_interval, pad_amount; // in bytes
    Axis axes[MAX_RANK];               // the innermost first
} Tile;

// A group that is left out reads as 0.
static uint64_t field(const Machine *machine, unsigned group, unsigned bit, unsigned width) {
    const Operand *source = &machine->instruction->sources[group];
    KgUnsigned128 bits = 0;
    for (unsigned word = bit / 32; word <= (bit + width - 1) / 32 && word < source->count; word++)
        bits |= (KgUnsigned128)machine->wave->scalars[source->first + word]
                << 32 * (word - bit / 32);
    return (uint64_t)(bits >> bit % 32) & kg_low_mask(width);
}

static Tile read_tile(const Machine *machine) {
    return (Tile){
        .address = field(machine, 0, 64, 57),
        .lds_address = field(machine, 0, 32, 32),
        .element_size = 1U << field(machine, 1, 16, 2),
        .pad_interval = (uint64_t)8 << field(machine, 1, 22, 3),
        .pad_amount = field(machine, 1, 20, 1) * 4 * (field(machine, 1, 25, 7) + 1),
        .axes = {
            {field(machine, 1, 48, 32), field(machine, 1, 112, 16), 1},
            {field(machine, 1, 80, 32), field(machine, 1, 128, 16), field(machine, 1, 160, 48)},
            {field(machine, 2, 0, 32), field(machine, 1, 144, 16), field(machine, 1, 208, 48)},
            {field(machine, 2, 32, 32), field(machine, 2, 112, 16), field(machine, 2, 64, 48)},
            {field(machine, 3, 48, 32), field(machine, 3, 80, 16), field(machine, 3, 0, 48)}}};
}

// Fills the LDS from byte `*next` of the tile. Outside the tensor `address` is NULL. A tile too
// large ends at the first byte beyond the LDS.
static void copy_axis(Machine *machine, const Tile *tile, unsigned rank, const uint64_t *address,
                      uint64_t *next) {
    if (!rank) {
        Payload payload = {0};
        if (address)
            kg_gfx_sim_load(machine, *address, tile->element_size, payload.bits, payload.unknown);
        kg_gfx_sim_transfer(
            machine, tile->lds_address + *next + *next / tile->pad_interval * tile->pad_amount,
            tile->element_size, &payload);
        *next += tile->element_size;
        return;
    }
    const Axis *axis = &tile->axes[rank - 1];
    for (uint64_t i = 0; i < axis->tile; i++) {
        uint64_t inner = address ? *address + i * axis->stride * tile->element_size : 0;
        copy_axis(machine, tile, rank - 1, address && i < axis->extent ? &inner : NULL, next);
    }
}

void kg_gfx_sim_execute_tensor(Machine *machine) {
    for (unsigned group = 0; group < 4; group++)
        kg_gfx_sim_require_known(machine, &machine->instruction->sources[group], "an address");
    Tile tile = read_tile(machine);
    if (!field(machine, 0, 0, 2) || !tile.axes[0].tile)
        return;
    if (field(machine, 0, 126, 2) != 2)
        kg_gfx_sim_fault(machine, (Note){0}, "bits 127:126 of a tensor descriptor must be 2");
    if (field(machine, 0, 0, 32) != 1 || field(machine, 1, 0, 16) || field(machine, 1, 18, 2))
        kg_gfx_sim_fault(machine, (Note){0},
                         "the simulator has no gathering, multicast, iteration or barrier in a "
                         "tensor descriptor");
    unsigned rank = MAX_RANK;
    while (!tile.axes[rank - 1].tile)
        rank--;
    for (unsigned axis = 1; axis < rank; axis++)
        if (!tile.axes[axis].tile)
            kg_gfx_sim_fault(machine, (Note){0},
                             "dimension %u of the tile is 0, and a later one is not", axis);
    uint64_t next = 0;
    copy_axis(machine, &tile, rank, &tile.address, &next);
}
