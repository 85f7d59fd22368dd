// Conversions between packed floating-point formats, with a scale or stochastic rounding. Each
// element goes through f32. A scale multiplies what is widened, and divides what is narrowed.
#include "sim/gfx/machine.h"
#include "sim/gfx/numbers.h"

#include <math.h>

enum { MAX_ELEMENTS = 32 };

static Value read_element(const Machine *machine, const Operand *source, unsigned lane,
                          unsigned index, unsigned width) {
    unsigned bit = source->shift[0] + index * width;
    Value value;
    if (is_vector(source)) {
        value = read_field(machine, source->first, lane, bit, width);
    } else {
        value = kg_gfx_sim_read_scalar(machine, source);
        value = (Value){value.bits >> bit & kg_low_mask(width),
                        value.unknown >> bit & kg_low_mask(width)};
    }
    uint64_t sign = (uint64_t)1 << (width - 1);
    value.bits = (value.bits & ~(source->absolute ? sign : 0)) ^ (source->negate[0] ? sign : 0);
    return value;
}

// The sources disagree on which byte of which lane scale_sel picks, so they must all be alike.
static void require_one_scale(Machine *machine, const Operand *scale) {
    uint64_t first = read_element(machine, scale, 0, 0, 8).bits * 0x01010101;
    for (unsigned lane = 0; lane < machine->lanes; lane++)
        if (read_element(machine, scale, lane, 0, 32).bits != first)
            kg_gfx_sim_fault(
                machine, (Note){0},
                "the simulator takes only a scale that is the same in every byte of every lane");
}

typedef struct Parameters {
    double factor;
    uint32_t random;
    bool unknown;
} Parameters;

// Only the exponent of an f32 scale counts.
static Parameters read_parameters(const Machine *machine, unsigned lane) {
    const Opcode *opcode = machine->instruction->opcode;
    const Operand *next = &machine->instruction->sources[opcode->flags & INTERLEAVED ? 2 : 1];
    Value random =
        opcode->flags & STOCHASTIC ? read_element(machine, next++, lane, 0, 32) : (Value){0};
    Parameters parameters = {1, (uint32_t)random.bits, random.unknown != 0};
    if (opcode->flags & SCALED) {
        Value scale = read_element(machine, next, lane, 0, 32);
        int code = (int)(scale.bits >> (opcode->variant ? 0 : 23) & 0xff);
        parameters.factor =
            code == 0xff ? NAN : ldexp(1, opcode->result >= FP8 ? 127 - code : code - 127);
        parameters.unknown |= scale.unknown != 0;
    }
    return parameters;
}

static void recode_lane(Machine *machine, unsigned lane) {
    const Instruction *instruction = machine->instruction;
    const Opcode *opcode = instruction->opcode;
    const Chip *chip = machine->session->chip;
    unsigned parts = opcode->flags & INTERLEAVED ? 2 : 1;
    Parameters parameters = read_parameters(machine, lane);
    Value elements[MAX_ELEMENTS];
    for (unsigned i = 0; i < opcode->detail; i++) {
        Value in = read_element(machine, &instruction->sources[i % parts], lane, i / parts,
                                type_width(opcode->sources[0]));
        double value =
            kg_gfx_sim_element_value(chip, in.bits, opcode->sources[0]) * parameters.factor;
        elements[i] =
            (Value){kg_gfx_sim_element_bits(chip, (float)value, opcode->result,
                                            opcode->flags & STOCHASTIC ? &parameters.random : NULL),
                    in.unknown || parameters.unknown ? UINT64_MAX : 0};
        parameters.random = kg_gfx_sim_next_random(parameters.random);
    }
    kg_gfx_sim_write_fields(machine, &instruction->results[0], lane, elements, opcode->detail,
                            type_width(opcode->result));
}

void kg_gfx_sim_execute_recoding(Machine *machine) {
    uint64_t active = active_lanes(machine->wave);
    if (active && machine->instruction->opcode->variant)
        require_one_scale(machine, &machine->instruction->sources[1]);
    FOR_EACH_LANE (lane, active)
        recode_lane(machine, (unsigned)lane);
}
