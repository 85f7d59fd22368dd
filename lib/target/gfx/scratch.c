// The loads and stores of spilled values. Each lane has scratch of its own, in which slot n is the
// dword at 4n. What an instruction's offset cannot reach takes a scalar that holds the page.
#include "codegen/allocate/allocate.h"
#include "support/bits.h"
#include "target/gfx/expander.h"

static KgValue scalar(Expander *expander, unsigned physical) {
    return kg_gfx_register(expander, SCALAR, physical, 1);
}

// The base follows the address of the arguments, and the wave's offset from it all that is given
// (LLVM's AMDGPUUsage, "Flat Scratch"). The code was allocated without either.
static void set_base(Expander *expander) {
    KgMachine *machine = expander->machine;
    const Target *target = target_of(machine);
    uint32_t base = 2 * target->has_argument_pointer, wave_offset = target->given_scalars + 2;
    PUT(expander, S_ADD_U32, scalar(expander, FLAT_SCRATCH), scalar(expander, base),
        scalar(expander, wave_offset));
    PUT(expander, S_ADDC_U32, scalar(expander, FLAT_SCRATCH + 1), scalar(expander, base + 1),
        kg_dword(machine, 0));
    for (unsigned id = base; id < target->given_scalars; id++)
        kg_gfx_move(expander, scalar(expander, id), scalar(expander, id + 2));
    machine->used[SCALAR] = kg_max(machine->used[SCALAR], wave_offset + 1);
}

void kg_gfx_open_scratch(Expander *expander) {
    KgMachine *machine = expander->machine;
    if (chip_has(machine, KG_GFX_SCRATCH_BY_HAND))
        set_base(expander);
    if (chip_has(machine, KG_GFX_SCRATCH_BY_HAND) ||
        machine->scratch_size > max_vmem_offset(machine)) {
        uint32_t spare = kg_max(machine->used[SCALAR], target_of(machine)->given_scalars);
        expander->page_register = scalar(expander, spare);
        machine->used[SCALAR] = spare + 1;
    }
}

static KgValue reach(Expander *expander, uint32_t first_byte) {
    KgValue page = kg_dword(expander->machine, first_byte);
    if (!first_byte && !chip_has(expander->machine, KG_GFX_SCRATCH_BY_HAND))
        return page;
    if (page != expander->page)
        kg_gfx_move(expander, expander->page_register, page);
    expander->page = page;
    return expander->page_register;
}

void kg_gfx_move_through_scratch(Expander *expander, KgValue to, KgValue from) {
    KgMachine *machine = expander->machine;
    bool stores = kg_value(machine, to)->file == KG_SCRATCH_FILE;
    uint32_t offset = 4U * kg_value(machine, stores ? to : from)->physical;
    KgValue page = reach(expander, offset & ~max_vmem_offset(machine)), off = kg_dword(machine, 0);
    KgInstruction *access = stores ? PUT(expander, SCRATCH_STORE, off, from, page)
                                   : PUT(expander, SCRATCH_LOAD, to, off, page);
    access->immediate = offset & max_vmem_offset(machine);
    access->flags = KG_ACCESS_READ_ONLY; // to other waves it is, so no barrier waits for it
}
