// The loads and stores of spilled values. Each lane has scratch of its own, in which slot n is the
// dword at 4n. What an instruction's offset cannot reach takes one scalar more.
#include "codegen/allocate/allocate.h"
#include "support/bits.h"
#include "target/gfx/expander.h"

enum { DESCRIPTOR_SIZE = 4 };

// With a descriptor: that, aligned, and the offset.
uint32_t kg_gfx_scratch_scalars(const KgMachine *machine) {
    if (chip_has(machine, KG_GFX_BUFFER_SCRATCH))
        return SCALAR_COUNT % DESCRIPTOR_SIZE + DESCRIPTOR_SIZE;
    return chip_has(machine, KG_GFX_12) ? 0 : 1;
}

static KgValue scalar(Expander *expander, unsigned physical) {
    return kg_gfx_register(expander, SCALAR, physical, 1);
}

// The descriptor comes in s0 to s3, and the wave's offset into it after all else that is given
// (LLVM's AMDGPUUsage, "Private Segment Buffer"). The code was allocated without either.
static void take_descriptor(Expander *expander) {
    KgMachine *machine = expander->machine;
    uint32_t given = target_of(machine)->given_scalars, wave_offset = DESCRIPTOR_SIZE + given;
    uint32_t first = kg_round_up(kg_max(machine->used[SCALAR], wave_offset + 1), DESCRIPTOR_SIZE);
    machine->used[SCALAR] = first + DESCRIPTOR_SIZE;
    expander->scratch_descriptor = kg_gfx_register(expander, SCALAR, first, DESCRIPTOR_SIZE);
    PUT(expander, S_ADD_U32, scalar(expander, first), scalar(expander, 0),
        scalar(expander, wave_offset));
    PUT(expander, S_ADDC_U32, scalar(expander, first + 1), scalar(expander, 1),
        kg_dword(machine, 0));
    for (unsigned i = 2; i < DESCRIPTOR_SIZE; i++)
        kg_gfx_move(expander, scalar(expander, first + i), scalar(expander, i));
    for (unsigned i = 0; i < given; i++)
        kg_gfx_move(expander, scalar(expander, i), scalar(expander, DESCRIPTOR_SIZE + i));
}

void kg_gfx_open_scratch(Expander *expander) {
    KgMachine *machine = expander->machine;
    if (chip_has(machine, KG_GFX_BUFFER_SCRATCH))
        take_descriptor(expander);
    if (machine->scratch_size > max_vmem_offset(machine)) {
        uint32_t spare = kg_max(machine->used[SCALAR], target_of(machine)->given_scalars);
        expander->scratch_offset = scalar(expander, spare);
        machine->used[SCALAR] = spare + 1;
    }
}

// A descriptor's scalar offset is added after the lanes have been interleaved.
static KgValue reach(Expander *expander, uint32_t page) {
    KgMachine *machine = expander->machine;
    if (!page)
        return kg_dword(machine, 0);
    if (page != expander->scratch_page)
        kg_gfx_move(expander, expander->scratch_offset,
                    kg_dword(machine, expander->scratch_descriptor ? page * machine->wave : page));
    expander->scratch_page = page;
    return expander->scratch_offset;
}

void kg_gfx_move_through_scratch(Expander *expander, KgValue to, KgValue from) {
    KgMachine *machine = expander->machine;
    bool stores = kg_value(machine, to)->file == KG_SCRATCH_FILE;
    uint32_t offset = 4U * kg_value(machine, stores ? to : from)->physical;
    KgValue page = reach(expander, offset & ~max_vmem_offset(machine)), off = kg_dword(machine, 0);
    KgInstruction *access = expander->scratch_descriptor
                                ? PUT(expander, stores ? BUFFER_STORE_B32 : BUFFER_LOAD_B32,
                                      stores ? from : to, off, expander->scratch_descriptor, page)
                            : stores ? PUT(expander, SCRATCH_STORE, off, from, page)
                                     : PUT(expander, SCRATCH_LOAD, to, off, page);
    access->immediate = offset & max_vmem_offset(machine);
    access->flags = KG_ACCESS_READ_ONLY; // to other waves it is, so no barrier waits for it
}
