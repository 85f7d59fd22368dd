// What the instructions ask of the register allocator.
#include "codegen/allocate/allocate.h"
#include "support/bits.h"
#include "target/gfx/passes.h"

enum {
    LINGER = 2,
    SCRATCH_DWORDS = 32764, // of a lane; a wave of 64 can have 8,191 KiB
};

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

// Ties the results to as many operands from `first` on.
static void tie(const KgInstruction *instruction, uint32_t first, KgConstraints *constraints) {
    constraints->tied_count = instruction->result_count;
    constraints->tied_operand = first;
}

static void constrain(const KgMachine *machine, const KgInstruction *instruction,
                      KgConstraints *constraints) {
    Unit unit = row_of(instruction)->unit;
    if (unit != PSEUDO)
        add_tuples(machine, instruction, constraints);
    if (unit == MATRIX && !is_constant(machine, kg_operands(instruction)[instruction->bytes]))
        tie(instruction, instruction->bytes, constraints);
    if (unit == VALU && row_of(instruction)->operands[0] == 'h')
        tie(instruction, 0, constraints);
    if ((unit == VMEM || unit == LDS) && instruction->condition_count &&
        instruction->flags & KG_ACCESS_ZERO_FILL)
        tie(instruction, instruction->operand_count - instruction->result_count, constraints);
    // Overwriting these too soon would take wait states, or end a run of loads.
    if (unit == VMEM || unit == SMEM)
        constraints->linger = LINGER;
    // A load that is replayed after a page fault must find its address as it was.
    constraints->early_clobber =
        unit == MATRIX || unit == VMEM || unit == SMEM || instruction->opcode == DESCRIPTOR ||
        instruction->opcode == TENSOR_SHAPE || instruction->opcode == V_CVT_F32_FP4S ||
        (has_trait(instruction, WIDE_SHIFT) && chip_has(machine, KG_GFX_SHIFT_COUNT_BUG));
}

bool kg_gfx_allocate(KgMachine *machine) {
    uint32_t scalars = SCALAR_COUNT - machine->uses_scratch; // one is for its page
    uint32_t vectors =
        kg_min(register_share(machine), VECTOR_COUNT) - target_of(machine)->has_accumulators;
    uint32_t granule = gfx_of(machine)->vector_granule;
    KgRegisterModel model = {
        .files = {[SCALAR] = {"scalar registers", 0, scalars, SCALAR_COUNT, VECTOR},
                  [VECTOR] = {"vector registers", 0, vectors, granule, KG_SCRATCH_FILE},
                  [ACCUMULATOR] = {"accumulation registers", 0, VECTOR_COUNT, granule, VECTOR},
                  [KG_SCRATCH_FILE] = {"scratch", 0, SCRATCH_DWORDS, 1, 0}},
        .constrain = constrain};
    return kg_allocate_registers(machine, &model);
}
