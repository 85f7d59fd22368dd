// MFMA: D = A * B + C across the whole wave, whatever exec holds. Lane l has row l % M of A and
// column l % M of B, C and D; which part of it follows from its group, l / M.
#include "sim/gfx/machine.h"

#include <math.h>

enum { MAX_SIZE = 32, MAX_DEPTH = 32 };

typedef struct Factor {
    double elements[MAX_SIZE][MAX_DEPTH]; // by row of A or column of B, then k
    bool unknown[MAX_SIZE];
} Factor;

static double element_value(uint64_t bits, Type type) {
    switch (type) {
    case F16:
        return kg_f16_value((uint16_t)bits);
    case BF16:
        return kg_bf16_value((uint16_t)bits);
    case F32:
        return kg_f32_value((uint32_t)bits);
    case F64:
        return kg_f64_value(bits);
    default:
        return (double)kg_sign_extend(bits, type_width(type));
    }
}

// Returns K.
static unsigned read_factor(const Machine *machine, unsigned index, Factor *factor) {
    const Opcode *opcode = machine->instruction->opcode;
    const Operand *source = &machine->instruction->sources[index];
    unsigned size = opcode->detail, width = type_width(opcode->sources[index]);
    unsigned per_lane = source->count * 32U / width;
    Lanes lanes;
    kg_gfx_sim_read_lanes(machine, source, &lanes);
    memset(factor->unknown, 0, sizeof factor->unknown);
    for (unsigned lane = 0; lane < LANES; lane++) {
        factor->unknown[lane % size] |= lanes.unknown[lane] != 0;
        for (unsigned i = 0; i < per_lane; i++)
            factor->elements[lane % size][lane / size * per_lane + i] =
                element_value(lanes.bits[lane] >> i * width, opcode->sources[index]);
    }
    return per_lane * LANES / size;
}

static unsigned result_row(const Opcode *opcode, unsigned group, unsigned element) {
    return opcode->result == F64 ? 4 * element + group
                                 : 8 * (element / 4) + 4 * group + element % 4;
}

// f32 and f64 inputs make a chain of fused steps. For narrower ones the hardware's order is not
// published, so the sum is rounded once.
static uint64_t accumulate(const Opcode *opcode, const double *a, const double *b, unsigned depth,
                           uint64_t addend) {
    double sum = element_value(addend, opcode->result);
    if (opcode->sources[0] == F64)
        for (unsigned k = 0; k < depth; k++)
            sum = fma(a[k], b[k], sum);
    else if (opcode->sources[0] == F32)
        for (unsigned k = 0; k < depth; k++)
            sum = (float)kg_narrow_fma(a[k], b[k], sum);
    else
        for (unsigned k = 0; k < depth; k++)
            sum += a[k] * b[k];
    return opcode->result == F64   ? kg_f64_bits(sum)
           : opcode->result == F32 ? kg_f32_bits((float)sum)
                                   : (uint32_t)(int64_t)sum;
}

static Operand element_of(const Operand *operand, unsigned element, unsigned registers) {
    Operand part = *operand;
    if (part.count) {
        part.first += (uint16_t)(element * registers);
        part.count = (uint16_t)registers;
    }
    return part;
}

void kg_gfx_sim_execute_matrix(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    const Opcode *opcode = instruction->opcode;
    unsigned size = opcode->detail, elements = size * size / LANES;
    unsigned registers = type_width(opcode->result) / 32;
    Factor a, b;
    unsigned depth = read_factor(machine, 0, &a);
    read_factor(machine, 1, &b);
    Lanes sums[MAX_SIZE * MAX_SIZE / LANES];
    for (unsigned element = 0; element < elements; element++) {
        Lanes *sum = &sums[element];
        Operand addend = element_of(&instruction->sources[2], element, registers);
        kg_gfx_sim_read_lanes(machine, &addend, sum);
        for (unsigned lane = 0; lane < LANES; lane++) {
            unsigned row = result_row(opcode, lane / size, element), column = lane % size;
            sum->bits[lane] =
                accumulate(opcode, a.elements[row], b.elements[column], depth, sum->bits[lane]);
            if (sum->unknown[lane] || a.unknown[row] || b.unknown[column])
                sum->unknown[lane] = UINT64_MAX;
        }
    }
    for (unsigned element = 0; element < elements; element++) {
        Operand result = element_of(&instruction->results[0], element, registers);
        kg_gfx_sim_write_lanes(machine, &result, &sums[element], UINT64_MAX);
    }
}
