// An access while it is being selected: its address in parts, and the operands found so far.
#ifndef KG_TARGET_GFX_ACCESS_H
#define KG_TARGET_GFX_ACCESS_H

#include "target/gfx/selector.h"

enum { MAX_DWORDS = 4 };

typedef struct Access {
    const KgInstruction *input;
    KgValue mask; // 0 for all lanes
    Operand base;
    KgValue uniform, lane; // a scalar and a vector, or 0
    uint32_t immediate;
    unsigned member; // the place in a family of opcodes
    KgValue operands[2 * MAX_DWORDS + 4];
    uint32_t operand_count;
} Access;

static inline void add_operand(Access *access, Operand operand) {
    access->operands[access->operand_count++] = operand.low;
    if (operand.high)
        access->operands[access->operand_count++] = operand.high;
}

Access kg_gfx_describe_access(Selector *selector, const KgInstruction *input);

// Either may be 0, for none.
KgValue kg_gfx_add_offsets(Selector *selector, KgValue a, KgValue b);

// Leaves in the immediate only the bits of `kept`, and returns `offset` plus the others.
KgValue kg_gfx_spill_immediate(Selector *selector, Access *access, KgValue offset, uint32_t kept);

// The whole offset in one vector, but for what fits the immediate.
KgValue kg_gfx_vector_offset(Selector *selector, Access *access, uint32_t kept);

// These of the input's operands, as one operand of the assembly.
void kg_gfx_add_vectors(Selector *selector, Access *access, uint32_t first, uint32_t count);

// A copy's data is its address in LDS, which stands elsewhere.
void kg_gfx_add_data(Selector *selector, Access *access);

// Adds the instruction, under the mask if one is left, and gives the input its results.
KgInstruction *kg_gfx_finish_access(Selector *selector, Access *access, Opcode opcode);

void kg_gfx_select_shared(Selector *selector, Access *access);

#endif
