// Runs scalar and vector arithmetic: gathers the sources' fields, computes each active lane,
// follows never-written bits through it, and places the results.
#include "sim/gfx/machine.h"

typedef struct Outcome {
    Value value, flag;
} Outcome;

static Computed compute(const Machine *machine, const uint64_t *sources) {
    const Instruction *instruction = machine->instruction;
    if (is_float(instruction->opcode->result) || is_float(instruction->opcode->sources[0]))
        return kg_gfx_sim_compute_float(machine->program, instruction, sources);
    return kg_gfx_sim_compute_integer(instruction, sources);
}

// Finds the bits that really depend on unknown ones, by trying each source's as all 0 and all 1.
// That is exact where a result bit has one bit from each source, and for sums gives the lowest.
static void spread_unknown(const Machine *machine, const uint64_t *bits, const uint64_t *unknown,
                           Outcome *outcome) {
    const Opcode *opcode = machine->instruction->opcode;
    uint64_t all = kg_low_mask(type_width(opcode->result));
    if (opcode->operation >= MULTIPLY_HIGH || is_float(opcode->result)) {
        outcome->value.unknown = all;
        outcome->flag.unknown = 1;
        return;
    }
    for (unsigned choice = 0; choice < 8; choice++) {
        uint64_t trial[SOURCE_COUNT] = {0};
        for (unsigned i = 0; i < 3; i++)
            trial[i] = choice >> i & 1 ? bits[i] | unknown[i] : bits[i] & ~unknown[i];
        Computed computed = compute(machine, trial);
        outcome->value.unknown |= computed.bits ^ outcome->value.bits;
        outcome->flag.unknown |= computed.flag ^ outcome->flag.bits;
    }
    if (opcode->operation >= ADD)
        outcome->value.unknown = (outcome->value.unknown | -outcome->value.unknown) & all;
}

static inline Outcome evaluate(const Machine *machine, const uint64_t *bits,
                               const uint64_t *unknown) {
    Computed computed = compute(machine, bits);
    Outcome outcome = {.value.bits = computed.bits, .flag.bits = computed.flag};
    if (unknown[0] | unknown[1] | unknown[2] | unknown[3])
        spread_unknown(machine, bits, unknown, &outcome);
    return outcome;
}

void kg_gfx_sim_execute_scalar(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    uint64_t bits[SOURCE_COUNT] = {0}, unknown[SOURCE_COUNT] = {0};
    for (unsigned i = 0; instruction->sources[i].kind; i++) {
        Value value = kg_gfx_sim_read_scalar(machine, &instruction->sources[i]);
        const Operand *source = &instruction->sources[i];
        bits[i] = value.bits >> source->shift[0];
        unknown[i] = value.unknown >> source->shift[0] & kg_low_mask(source->width);
    }
    Outcome outcome = evaluate(machine, bits, unknown);
    bool saves_exec = instruction->opcode->flags & WRITES_EXEC;
    kg_gfx_sim_write_scalar(machine, &instruction->results[1], outcome.flag);
    if (saves_exec)
        kg_gfx_sim_write_scalar(machine, &instruction->results[2], outcome.value);
    kg_gfx_sim_write_scalar(machine, &instruction->results[0],
                            saves_exec ? (Value){.bits = bits[1]} : outcome.value);
}

static void take_field(uint64_t *lanes, const Operand *operand, unsigned half) {
    uint64_t mask = kg_low_mask(operand->width);
    unsigned shift = operand->shift[half];
    if (operand->width == 1) {
        for (unsigned lane = 0; lane < LANES; lane++)
            lanes[lane] = lanes[lane] >> lane & 1;
        return;
    }
    uint64_t sign = operand->sign_extend ? (mask >> 1) + 1 : 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        lanes[lane] = ((lanes[lane] >> shift & mask) ^ sign) - sign;
}

static void gather(const Machine *machine, unsigned index, unsigned half, Lanes *lanes) {
    const Operand *source = &machine->instruction->sources[index];
    kg_gfx_sim_read_lanes(machine, source, lanes);
    if (source->width != 32 * source->count && source->kind) {
        take_field(lanes->bits, source, half);
        take_field(lanes->unknown, source, half);
    }
    if (!source->absolute && !source->negate[half])
        return;
    Type type = source->widen ? machine->instruction->opcode->variant
                              : machine->instruction->opcode->sources[index];
    uint64_t sign = (kg_low_mask(type_width(type)) >> 1) + 1;
    uint64_t cleared = source->absolute ? sign : 0, flipped = source->negate[half] ? sign : 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        lanes->bits[lane] = (lanes->bits[lane] & ~cleared) ^ flipped;
}

typedef struct Results {
    Lanes values;
    Value flags;
    uint64_t lanes;
} Results;

static void compute_half(const Machine *machine, unsigned half, Results *results) {
    const Instruction *instruction = machine->instruction;
    const Opcode *opcode = instruction->opcode;
    Lanes in[SOURCE_COUNT];
    unsigned count = 0;
    if (half && opcode->operation == MOVE) // v_pk_mov_b32 takes one half from each source
        gather(machine, 1, 0, &in[count++]);
    else
        for (; count < SOURCE_COUNT && instruction->sources[count].kind; count++)
            gather(machine, count, half, &in[count]);
    if (instruction->lane_map)
        results->lanes = kg_gfx_sim_apply_lane_map(instruction->lane_map, results->lanes,
                                                   &in[opcode->flags & REVERSED ? 1 : 0]);
    unsigned shift = half * instruction->results[0].width;
    uint64_t bits[SOURCE_COUNT] = {0}, unknown[SOURCE_COUNT] = {0};
    Outcome outcome = {0};
    uint64_t changed = 1; // neighbouring lanes often have the same sources
    FOR_EACH_LANE (lane, results->lanes) {
        for (unsigned i = 0; i < count; i++) {
            changed |= (bits[i] ^ in[i].bits[lane]) | (unknown[i] ^ in[i].unknown[lane]);
            bits[i] = in[i].bits[lane];
            unknown[i] = in[i].unknown[lane];
        }
        if (opcode->operation == COUNT_BELOW)
            bits[3] = lane;
        if (changed)
            outcome = evaluate(machine, bits, unknown);
        changed = opcode->operation == COUNT_BELOW;
        results->values.bits[lane] |= outcome.value.bits << shift;
        results->values.unknown[lane] |= outcome.value.unknown << shift;
        Value flag = opcode->result == MASK ? outcome.value : outcome.flag;
        results->flags.bits |= flag.bits << lane;
        results->flags.unknown |= flag.unknown << lane;
    }
}

static void place_field(uint64_t *lanes, const uint32_t *old, const Operand *result) {
    uint32_t field = (uint32_t)kg_low_mask(result->width) << result->shift[0];
    for (unsigned lane = 0; lane < LANES; lane++) {
        uint64_t value = result->rest == REST_SIGN
                             ? (uint64_t)kg_sign_extend(lanes[lane], result->width)
                                   << result->shift[0]
                             : lanes[lane] << result->shift[0] & field;
        lanes[lane] = (uint32_t)value | (result->rest == REST_KEPT ? old[lane] & ~field : 0);
    }
}

static void place_result(const Machine *machine, const Operand *result, Lanes *values) {
    const VectorRegister *old = vector_register(machine, result->first);
    place_field(values->bits, old->bits, result);
    place_field(values->unknown, old->unknown, result);
    if (result->rest == REST_UNKNOWN)
        for (unsigned lane = 0; lane < LANES; lane++)
            values->unknown[lane] |= ~0xffffU;
}

static void compute_results(const Machine *machine, Results *results) {
    const Instruction *instruction = machine->instruction;
    const Operand *result = &instruction->results[0];
    *results =
        (Results){.lanes = instruction->opcode->flags & TO_SGPR ? 1 : active_lanes(machine->wave)};
    compute_half(machine, 0, results);
    if (instruction->opcode->format == VOP3P)
        compute_half(machine, 1, results);
    else if (is_vector(result) && result->width < 32)
        place_result(machine, result, &results->values);
    else if (instruction->opcode->flags & TO_SGPR)
        results->flags = (Value){results->values.bits[0], results->values.unknown[0]};
}

static void write_results(Machine *machine, const Results *results) {
    for (unsigned i = 0; i < RESULT_COUNT; i++) {
        const Operand *result = &machine->instruction->results[i];
        if (is_vector(result))
            kg_gfx_sim_write_lanes(machine, result, &results->values, results->lanes);
        else if (result->count)
            kg_gfx_sim_write_scalar(machine, result, results->flags);
    }
}

// Both halves of a dual instruction read before either writes.
static void execute_arithmetic(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Results results;
    compute_results(machine, &results);
    if (instruction->partner) {
        machine->instruction = instruction->partner;
        execute_arithmetic(machine);
        machine->instruction = instruction;
    }
    write_results(machine, &results);
}

// These ignore exec, except to find the first lane.
static void move_lane(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Lanes lanes;
    kg_gfx_sim_read_lanes(machine, &instruction->sources[0], &lanes);
    kg_gfx_sim_require_known(machine, &instruction->sources[1], "a lane select");
    uint64_t lane = instruction->opcode->operation == READ_FIRST_LANE
                        ? kg_trailing_zeros(active_lanes(machine->wave))
                        : kg_gfx_sim_read_scalar(machine, &instruction->sources[1]).bits;
    lane %= machine->lanes;
    if (instruction->opcode->operation == WRITE_LANE)
        kg_gfx_sim_write_lanes(machine, &instruction->results[0], &lanes, (uint64_t)1 << lane);
    else
        kg_gfx_sim_write_scalar(machine, &instruction->results[0],
                                (Value){lanes.bits[lane], lanes.unknown[lane]});
}

static void swap_registers(Machine *machine) {
    Lanes lanes[2];
    for (unsigned i = 0; i < 2; i++)
        kg_gfx_sim_read_lanes(machine, &machine->instruction->sources[i], &lanes[i]);
    for (unsigned i = 0; i < 2; i++)
        kg_gfx_sim_write_lanes(machine, &machine->instruction->results[i], &lanes[i],
                               active_lanes(machine->wave));
}

void kg_gfx_sim_execute_vector(Machine *machine) {
    const Opcode *opcode = machine->instruction->opcode;
    if (opcode->format == LANE)
        move_lane(machine);
    else if (opcode->format == PERMLANE)
        kg_gfx_sim_execute_permutation(machine);
    else if (opcode->operation == RECODE)
        kg_gfx_sim_execute_recoding(machine);
    else if (opcode->operation == SWAP)
        swap_registers(machine);
    else if (opcode->operation != IDLE)
        execute_arithmetic(machine);
}
