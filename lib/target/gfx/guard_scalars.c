// Waits for writes of scalars. Once the vector unit has read one of a pair of scalars, a later
// write to that pair is not always seen by the next read, unless s_wait_alu comes between (LLVM's
// AMDGPUWaitSGPRHazards).
//
// It needs final code. It keeps no instructions, only the sets below.
#include "target/gfx/flow.h"

// The pairs that the vector unit has read; then the scalars that either unit has written since the
// last wait, in two words each.
enum { READ_PAIRS, SALU_WRITTEN, VALU_WRITTEN = SALU_WRITTEN + 2 };

#define VCC_BITS (UINT64_C(3) << VCC % 64)

// A value has two scalars at most, and they are a pair.
typedef struct Scalars {
    uint64_t pair, bits;
    unsigned word;
    bool is_vcc;
} Scalars;

static Scalars scalars_at(unsigned physical, unsigned size) {
    return (Scalars){UINT64_C(1) << physical / 2, (uint64_t)(size == 2 ? 3 : 1) << physical % 64,
                     physical / 64, physical / 2 == VCC / 2};
}

// None for what is no scalar, and for M0 and EXEC, which are safe.
static Scalars scalars_of(const KgMachine *machine, KgValue value) {
    const KgValueInfo *info = kg_value(machine, value);
    return is_in(machine, value, SCALAR) && info->physical < M0
               ? scalars_at(info->physical, info->size)
               : (Scalars){0};
}

static void settle(uint64_t *sets, unsigned waits) {
    if (waits & SALU_WRITES)
        sets[SALU_WRITTEN] = sets[SALU_WRITTEN + 1] = 0;
    if (waits & VALU_WRITES) {
        sets[VALU_WRITTEN] = 0;
        sets[VALU_WRITTEN + 1] &= VCC_BITS;
    }
    if (waits & VALU_WRITES_OF_VCC)
        sets[VALU_WRITTEN + 1] &= ~VCC_BITS;
}

// Returns the AluWait that the read needs. The scalar unit waits for the vector unit by itself.
static unsigned see_read(uint64_t *sets, Scalars read, bool by_vectors) {
    if (!(sets[READ_PAIRS] & read.pair)) {
        sets[READ_PAIRS] |= by_vectors ? read.pair : 0;
        return 0;
    }
    unsigned of_vectors = read.is_vcc ? VALU_WRITES_OF_VCC : VALU_WRITES;
    if (!by_vectors)
        settle(sets, of_vectors);
    return (sets[SALU_WRITTEN + read.word] & read.bits ? SALU_WRITES : 0) |
           (sets[VALU_WRITTEN + read.word] & read.bits ? of_vectors : 0);
}

static void see_write(uint64_t *sets, Scalars written, bool by_vectors) {
    if (!(sets[READ_PAIRS] & written.pair))
        return;
    if (written.is_vcc)
        sets[(by_vectors ? SALU_WRITTEN : VALU_WRITTEN) + 1] &= ~VCC_BITS;
    sets[(by_vectors ? VALU_WRITTEN : SALU_WRITTEN) + written.word] |= written.bits;
}

static void step(Flow *flow, uint32_t place) {
    KgMachine *machine = flow->machine;
    KgInstruction *next = machine->code.items[place];
    uint64_t *sets = flow->history.sets;
    Unit unit = row_of(next)->unit;
    bool computes = unit == SALU || unit == VALU;
    unsigned waits = 0;
    if (unit == SMEM || has_trait(next, BUFFER))
        settle(sets, SALU_WRITES | VALU_WRITES | VALU_WRITES_OF_VCC);
    if (next->opcode == S_CBRANCH_VCCZ || next->opcode == S_CBRANCH_VCCNZ)
        waits = see_read(sets, scalars_at(VCC, mask_size(machine)), false);
    for (uint32_t i = 0; computes && i < next->operand_count; i++)
        waits |= see_read(sets, scalars_of(machine, kg_operands(next)[i]), unit == VALU);
    if (waits)
        KG_PUSH(flow->arena, &flow->out, bare_instruction(machine, S_WAIT_ALU, waits, 0));
    settle(sets, waits);
    KG_PUSH(flow->arena, &flow->out, next);
    for (uint32_t i = 0; computes && i < next->result_count; i++)
        see_write(sets, scalars_of(machine, next->values[i]), unit == VALU);
}

void kg_gfx_guard_scalars(KgMachine *machine) {
    kg_gfx_follow_flow(machine, step, NULL);
}
