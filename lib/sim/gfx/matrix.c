// MFMA and WMMA: D = A * B + C across the whole wave. Lane l has row l % M of A and column l % M of
// B, C and D; which part of it follows from its group, l / M.
#include "sim/gfx/machine.h"
#include "sim/gfx/numbers.h"

#include <math.h>

enum { MAX_SIZE = 32, MAX_FACTOR_ELEMENTS = 2048, MAX_SUMS = 16, SCALE_BLOCK = 32 };

typedef struct Factor {
    double elements[MAX_FACTOR_ELEMENTS]; // by row of A or column of B, then k
    bool unknown[MAX_SIZE];
} Factor;

// The groups take turns along k. The length of a turn matters only where A and B differ in it, or
// scales follow k: it is 16 elements of 8 bits, and 32 of fewer.
static void read_factor(const Machine *machine, unsigned index, Factor *factor) {
    const Instruction *instruction = machine->instruction;
    Type type = instruction->factors[index];
    unsigned size = instruction->opcode->detail, depth = instruction->opcode->depth;
    unsigned width = type_width(type), groups = machine->lanes / size, per_lane = depth / groups;
    unsigned turn = (unsigned)kg_min(per_lane, width < 8 ? 32 : 16);
    memset(factor->unknown, 0, sizeof factor->unknown);
    for (unsigned lane = 0; lane < machine->lanes; lane++) {
        double *next = &factor->elements[lane % size * depth + lane / size * turn];
        uint64_t unknown = 0;
        for (unsigned start = 0; start < per_lane; start += turn, next += (size_t)groups * turn) {
            for (unsigned i = 0; i < turn; i++) {
                Value value = read_field(machine, instruction->sources[index].first, lane,
                                         (start + i) * width, width);
                next[i] = kg_gfx_sim_element_value(machine->session->chip, value.bits, type);
                unknown |= value.unknown;
            }
        }
        factor->unknown[lane % size] |= unknown != 0;
    }
}

static void scale_factor(const Machine *machine, unsigned index, Factor *factor) {
    const Instruction *instruction = machine->instruction;
    const Operand *source = &instruction->sources[FIRST_SCALE + index];
    unsigned size = instruction->opcode->detail, depth = instruction->opcode->depth;
    bool mfma = is_on(machine->session, GFX9);
    Lanes scales;
    kg_gfx_sim_read_lanes(machine, source, &scales);
    for (unsigned row = 0; row < size; row++) {
        for (unsigned block = 0; block < depth / SCALE_BLOCK; block++) {
            unsigned lane = row + (mfma ? size * block : source->shift[0]);
            unsigned shift = mfma ? source->shift[0] : 8 * block;
            int code = (int)(scales.bits[lane] >> shift & 0xff);
            double scale = code == 0xff ? NAN : ldexp(1, code - 127);
            factor->unknown[row] |= (scales.unknown[lane] >> shift & 0xff) != 0;
            for (unsigned k = block * SCALE_BLOCK; k < (block + 1) * SCALE_BLOCK; k++)
                factor->elements[row * depth + k] *= scale;
        }
    }
}

static unsigned result_row(const Machine *machine, unsigned group, unsigned element) {
    if (is_on(machine->session, GFX12))
        return 8 * group + element;
    return machine->instruction->opcode->result == F64
               ? 4 * element + group
               : 8 * (element / 4) + 4 * group + element % 4;
}

// f32 and f64 inputs make a chain of fused steps. For narrower ones the hardware's order is not
// published, so the sum is rounded once.
static uint64_t accumulate(const Instruction *instruction, const double *a, const double *b,
                           uint64_t addend) {
    const Opcode *opcode = instruction->opcode;
    unsigned depth = opcode->depth;
    double sum =
        opcode->result == I32 ? (int32_t)addend : kg_gfx_sim_float_value(addend, opcode->result);
    if (opcode->sources[0] == F64)
        for (unsigned k = 0; k < depth; k++)
            sum = fma(a[k], b[k], sum);
    else if (opcode->sources[0] == F32)
        for (unsigned k = 0; k < depth; k++)
            sum = (float)kg_narrow_fma(a[k], b[k], sum);
    else
        for (unsigned k = 0; k < depth; k++)
            sum += a[k] * b[k];
    if (opcode->result != I32)
        return kg_gfx_sim_float_bits(sum, opcode->result);
    return (uint32_t)(int64_t)(instruction->clamp ? fmin(fmax(sum, INT32_MIN), INT32_MAX) : sum);
}

static void multiply_lane(Machine *machine, const Factor *a, const Factor *b, unsigned lane) {
    const Instruction *instruction = machine->instruction;
    const Operand *addend = &instruction->sources[2], *result = &instruction->results[0];
    unsigned size = instruction->opcode->detail, width = type_width(instruction->opcode->result);
    unsigned count = size * size / machine->lanes, column = lane % size;
    size_t depth = instruction->opcode->depth;
    Value sums[MAX_SUMS];
    for (unsigned i = 0; i < count; i++) {
        unsigned row = result_row(machine, lane / size, i);
        Value sum = addend->count ? read_field(machine, addend->first, lane, i * width, width)
                                  : (Value){addend->bits, 0};
        sums[i].bits = accumulate(instruction, &a->elements[row * depth],
                                  &b->elements[column * depth], sum.bits);
        sums[i].unknown = sum.unknown || a->unknown[row] || b->unknown[column] ? UINT64_MAX : 0;
    }
    kg_gfx_sim_write_fields(machine, result, lane, sums, count, width);
}

// An MFMA ignores exec. A WMMA is skipped if it is 0.
void kg_gfx_sim_execute_matrix(Machine *machine) {
    if (is_on(machine->session, GFX12)) {
        if (!active_lanes(machine->wave))
            return;
        kg_gfx_sim_require_whole_wave(machine);
    }
    if (!machine->factors)
        machine->factors = KG_NEW_ARRAY(machine->session->arena, Factor, 2);
    Factor *factors = machine->factors;
    for (unsigned i = 0; i < 2; i++) {
        read_factor(machine, i, &factors[i]);
        if (machine->instruction->opcode->flags & SCALED)
            scale_factor(machine, i, &factors[i]);
    }
    for (unsigned lane = 0; lane < machine->lanes; lane++)
        multiply_lane(machine, &factors[0], &factors[1], lane);
}
