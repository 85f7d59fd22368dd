// Follows never-written bits through arithmetic. Copies, logic and shifts are followed bit by bit,
// because compilers do move half-written dwords and mask the rest away; all else spoils its lane.
#include "sim/xe/compute.h"

// As the instruction widens the source, so its undefined sign bit spreads.
static uint64_t widened(const LaneInput *input, const uint64_t undefined[4], uint32_t index) {
    const Operand *source = &input->instruction->sources[index];
    if (!undefined[index])
        return 0;
    if (source->absolute || (source->negated && !has_trait(input->instruction, IS_LOGIC)))
        return UINT64_MAX;
    return (uint64_t)integer_value(source->type, undefined[index]);
}

// A bit of a logic instruction is undefined if any choice of the undefined inputs changes it.
static uint64_t through_logic(const LaneInput *input, uint64_t result,
                              const uint64_t undefined[4]) {
    uint64_t changed = 0;
    for (uint32_t choice = 1; choice < 8; choice++) {
        LaneInput other = *input;
        for (uint32_t i = 0; i < 3; i++)
            other.bits[i] ^= choice >> i & 1 ? undefined[i] : 0;
        changed |= kg_xe_sim_compute_integer(&other).bits ^ result;
    }
    return changed;
}

// Where an instruction that only moves the bits of one source puts its undefined ones.
static uint64_t moved_bits(const LaneInput *input, uint64_t result, const uint64_t undefined[4],
                           uint32_t index) {
    LaneInput other = *input;
    other.bits[index] ^= undefined[index];
    return kg_xe_sim_compute_integer(&other).bits ^ result;
}

// Comparing an integer with itself is how code finds its active lanes, and xor clears a register.
static bool cancels_out(const Instruction *instruction) {
    const Operand *a = &instruction->sources[0], *b = &instruction->sources[1];
    if ((instruction->opcode != OP_CMP && instruction->opcode != OP_XOR) || is_float(a->type) ||
        a->indirect || b->indirect || a->file != b->file || a->type != b->type ||
        a->negated != b->negated || a->absolute != b->absolute)
        return false;
    for (uint32_t lane = 0; lane < instruction->lanes; lane++)
        if (a->value + lane_offset(a, lane) != b->value + lane_offset(b, lane))
            return false;
    return true;
}

static uint64_t through_copy(const LaneInput *input, const uint64_t undefined[4], uint32_t index) {
    const Instruction *instruction = input->instruction;
    const Operand *source = &instruction->sources[index];
    if (!undefined[index] || copies_bits(instruction, source))
        return undefined[index];
    bool converts = is_float(source->type) || is_float(instruction->destination.type);
    return converts || instruction->saturate ? UINT64_MAX : widened(input, undefined, index);
}

static uint64_t through_integers(const LaneInput *input, uint64_t result,
                                 const uint64_t undefined[4]) {
    const Instruction *instruction = input->instruction;
    uint64_t first = widened(input, undefined, 0);
    uint64_t any = first | widened(input, undefined, 1) | widened(input, undefined, 2);
    if (has_trait(instruction, IS_LOGIC))
        return through_logic(input, result, undefined);
    if (has_trait(instruction, LOW_BITS_FIRST))
        return any | (0 - any);
    if (has_trait(instruction, IS_SHIFT) && !(undefined[1] & shift_mask(instruction)) &&
        first != UINT64_MAX)
        return moved_bits(input, result, undefined, 0);
    if (instruction->opcode == OP_BFE && !((undefined[0] | undefined[1]) & 31))
        return moved_bits(input, result, undefined, 2);
    if (instruction->opcode == OP_FBL &&
        kg_trailing_zeros(input->bits[0]) < kg_trailing_zeros(first))
        return 0;
    return UINT64_MAX;
}

uint64_t kg_xe_sim_undefined_bits(const LaneInput *input, const LaneOutput *output,
                                  const uint64_t undefined[4]) {
    const Instruction *instruction = input->instruction;
    Opcode opcode = instruction->opcode;
    if (cancels_out(instruction))
        return 0;
    if (opcode == OP_MOV)
        return through_copy(input, undefined, 0);
    if ((opcode == OP_SEL && !instruction->condition) || (opcode == OP_CSEL && !undefined[2]))
        return through_copy(input, undefined, (uint32_t)output->chosen);
    if (instruction->saturate || is_float(instruction->sources[0].type) ||
        is_float(instruction->destination.type))
        return UINT64_MAX;
    return through_integers(input, output->bits, undefined);
}
