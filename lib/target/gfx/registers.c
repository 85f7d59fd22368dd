// What the instructions ask of the register allocator.
#include "codegen/allocate/allocate.h"
#include "support/bits.h"
#include "target/gfx/passes.h"

enum { LINGER = 2 };

static void add_tuples(const KgMachine *machine, const KgInstruction *instruction,
                       KgConstraints *constraints) {
    Slot slots[MAX_SLOTS];
    unsigned count = kg_gfx_slots(machine, instruction, slots);
    for (const Slot *slot = slots; slot < slots + count; slot++) {
        File file = kg_value(machine, instruction->values[slot->first])->file;
        if (slot->count > 1)
            constraints->tuples[constraints->tuple_count++] =
                (KgTuple){slot->first, slot->count, alignment_of(file, slot->count)};
    }
}

// Ties the results to as many operands at the end.
static void tie(const KgInstruction *instruction, KgConstraints *constraints) {
    constraints->tied_count = instruction->result_count;
    constraints->tied_operand = instruction->operand_count - instruction->result_count;
}

static void constrain(const KgMachine *machine, const KgInstruction *instruction,
                      KgConstraints *constraints) {
    Unit unit = row_of(instruction)->unit;
    if (unit != PSEUDO)
        add_tuples(machine, instruction, constraints);
    if (unit == MATRIX && !is_constant(machine, instruction->values[value_count(instruction) - 1]))
        tie(instruction, constraints);
    if ((unit == VMEM || unit == LDS) && instruction->condition_count &&
        instruction->flags & KG_ACCESS_ZERO_FILL)
        tie(instruction, constraints);
    // Overwriting these too soon would take wait states, or end a run of loads.
    if (unit == VMEM || unit == SMEM)
        constraints->linger = LINGER;
    // A load that is replayed after a page fault must find its address as it was.
    constraints->early_clobber =
        unit == MATRIX || unit == VMEM || unit == SMEM || instruction->opcode == DESCRIPTOR;
}

bool kg_gfx_allocate(KgMachine *machine) {
    uint32_t vectors =
        kg_min(register_share(machine), VECTOR_COUNT) - target_of(machine)->has_accumulators;
    KgRegisterModel model = {
        .files = {[SCALAR] = {"scalar registers", 0, SCALAR_COUNT, SCALAR_COUNT},
                  [VECTOR] = {"vector registers", 0, vectors, VECTOR_GRANULE},
                  [ACCUMULATOR] = {"accumulation registers", 0, VECTOR_COUNT, VECTOR_GRANULE}},
        .constrain = constrain};
    return kg_allocate_registers(machine, &model);
}
