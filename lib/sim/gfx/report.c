// The trace and the statistics.
#include "sim/gfx/machine.h"

#include <inttypes.h>

static void trace_dword(KgText *out, uint32_t bits, uint32_t unknown) {
    char digits[8];
    for (unsigned i = 0; i < sizeof digits; i++, bits <<= 4, unknown <<= 4)
        digits[i] = "0123456789abcdef?"[unknown >> 28 ? 16 : bits >> 28];
    kg_text_character(out, ' ');
    kg_text_append(out, digits, sizeof digits);
}

// A run of equal lanes is written once, with its length.
static void trace_vector(KgText *out, const VectorRegister *vector, unsigned lanes) {
    for (unsigned lane = 0, end; lane < lanes; lane = end) {
        end = lane + 1;
        while (end < lanes && vector->bits[end] == vector->bits[lane] &&
               vector->unknown[end] == vector->unknown[lane])
            end++;
        trace_dword(out, vector->bits[lane], vector->unknown[lane]);
        if (end - lane > 1)
            kg_text_format(out, "*%u", end - lane);
    }
}

static void trace_register(const Machine *machine, KgText *out, unsigned number) {
    kg_text_put(out, "    ");
    kg_gfx_sim_put_register_name(out, number);
    kg_text_put(out, " =");
    if (number >= FIRST_VGPR)
        trace_vector(out, vector_register(machine, number), machine->lanes);
    else
        trace_dword(out, machine->wave->scalars[number], machine->wave->unknown_scalars[number]);
    kg_text_character(out, '\n');
}

void kg_gfx_sim_trace(Machine *machine, KgText *out) {
    const Instruction *instruction = machine->instruction;
    const KgSource *source = machine->session->simulation->assembly;
    kg_text_format(out, "workgroup (%u, %u, %u) wave %u line %u: ", machine->workgroup->position[0],
                   machine->workgroup->position[1], machine->workgroup->position[2],
                   machine->wave->index,
                   kg_line_of(machine->session->context, instruction->location));
    kg_text_append(out, source->text + (instruction->location - source->start),
                   instruction->length);
    kg_text_character(out, '\n');
    for (; instruction; instruction = instruction->partner)
        for (unsigned i = 0; i < RESULT_COUNT; i++)
            for (unsigned j = 0; j < instruction->results[i].count; j++)
                trace_register(machine, out, instruction->results[i].first + j);
}

typedef enum Kind {
    KIND_SCALAR,
    KIND_VECTOR,
    KIND_MATRIX,
    KIND_SCALAR_MEMORY,
    KIND_VECTOR_MEMORY,
    KIND_LDS,
    KIND_BRANCH,
    KIND_WAIT,
    KIND_NOP,
    KIND_BARRIER,
    KIND_OTHER,
    KIND_COUNT,
} Kind;

static Kind kind_of(const Opcode *opcode) {
    if (is_scalar_alu(opcode->format))
        return KIND_SCALAR;
    if (is_vector_alu(opcode->format))
        return KIND_VECTOR;
    if (is_branch(opcode))
        return KIND_BRANCH;
    if (opcode->format == SOPP)
        return opcode->operation >= WAIT && opcode->operation <= WAIT_ALU           ? KIND_WAIT
               : opcode->operation == NOP                                           ? KIND_NOP
               : opcode->operation >= BARRIER && opcode->operation <= AWAIT_BARRIER ? KIND_BARRIER
                                                                                    : KIND_OTHER;
    return opcode->format == MFMA   ? KIND_MATRIX
           : opcode->format == SMEM ? KIND_SCALAR_MEMORY
           : opcode->format == DS   ? KIND_LDS
                                    : KIND_VECTOR_MEMORY;
}

static void write_count(KgText *out, uint64_t count, const char *name) {
    kg_text_format(out, "%12" PRIu64 " %s\n", count, name);
}

void kg_gfx_sim_write_statistics(const Machine *machine, KgText *out) {
    static const char *const names[KIND_COUNT] = {
        "scalar ALU", "vector ALU", "matrix", "scalar memory", "vector memory", "LDS",
        "branch",     "wait",       "nop",    "barrier",       "other"};
    uint64_t counts[KIND_COUNT] = {0}, total = 0;
    for (uint32_t i = 0; i < machine->program->instructions.count; i++) {
        counts[kind_of(machine->program->instructions.items[i].opcode)] += machine->executions[i];
        total += machine->executions[i];
    }
    write_count(out, total, "instructions");
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        write_count(out, counts[kind], names[kind]);
    write_count(out, machine->bank_conflicts, "LDS bank conflicts (extra cycles)");
    write_count(out, machine->misaligned_lds_accesses, "misaligned LDS accesses");
}
