// Wait states: the distances that software must keep, because the hardware does not interlock.
// An instruction supplies one state, and `s_nop n` supplies n + 1. On gfx12 only vector arithmetic
// supplies any.
#include "sim/gfx/machine.h"

enum Trait {
    VALU = 1 << 0,       // not MFMA
    PLAIN_VALU = 1 << 1, // nor a dot product
    DOT_PRODUCT = 1 << 2,
    TRANS = 1 << 3,
    NOT_TRANS = 1 << 4,
    WRITES_SCALAR = 1 << 5, // a VALU instruction that does
    WRITES_PART = 1 << 6,
    READS_LANE = 1 << 7,
    SELECTS_LANE = 1 << 8,
    DIV_FMAS = 1 << 9,
    FMA_F64 = 1 << 10,
    DPP = 1 << 11,
    VMEM = 1 << 12,
    LDS = 1 << 13,
    WIDE_STORE = 1 << 14,
    XDL = 1 << 15,       // MFMA or WMMA with inputs under 32 bits
    SGEMM = 1 << 16,     // with f32 inputs
    DGEMM = 1 << 17,     // with f64 inputs
    WRITES_M0 = 1 << 18, // a scalar instruction that does
    TO_LDS = 1 << 19,
    SWAPS_ROWS = 1 << 20,
    QUICK_VALU = 1 << 21, // not transcendental
    ANY_MFMA = XDL | SGEMM | DGEMM,
    MEMORY = VMEM | LDS,
};

// How the second instruction depends on the first.
typedef enum Dependence {
    ALWAYS,
    READS_VECTOR,
    READS_SCALAR,
    READS_LANE_SELECT,
    READS_MASK,
    READS_EXEC,
    READS_FACTOR,    // as A, B or a scale
    READS_MATRIX,    // as A or B
    OVERLAPS_ADDEND, // as a C that is not exactly the result
    USES_VECTOR,     // reads or overwrites
    USES_DOT,        // the same, except to continue a sum
    OVERWRITES_DATA,
    OVERWRITES_ADDEND,
    OVERWRITES_FACTOR, // LLVM exempts dual instructions from this and the next
    OVERWRITES_SOURCE,
} Dependence;

typedef struct HazardRule {
    unsigned chips;
    uint32_t first, second; // each needs one of these traits
    Dependence dependence;
    int states;
    bool plus_passes; // of the first
    const char *what;
} HazardRule;

static const char using_result[] = "using an MFMA result",
                  using_factor[] = "using an MFMA result as A or B",
                  using_addend[] = "using part of an MFMA result as C",
                  overwriting_addend[] = "overwriting the C of an MFMA";

// The figures are those of LLVM 22's hazard recogniser, and a test compares them with it.
static const HazardRule rules[] = {
    {GFX9, WRITES_SCALAR, VMEM, READS_SCALAR, 5, false,
     "reading a scalar register that a VALU wrote"},
    {GFX9, WRITES_SCALAR, VMEM, READS_EXEC, 5, false, "a memory access after a VALU wrote exec"},
    {GFX9, WRITES_SCALAR, DPP, READS_EXEC, 5, false, "DPP after a VALU wrote exec"},
    {GFX9, WRITES_SCALAR, SELECTS_LANE, READS_LANE_SELECT, 4, false,
     "a lane select that a VALU wrote"},
    {GFX9, WRITES_SCALAR, DIV_FMAS, READS_MASK, 4, false, "v_div_fmas after a VALU wrote vcc"},
    {GFX9, WRITES_SCALAR, ANY_MFMA | SWAPS_ROWS, READS_EXEC, 4, false,
     "this instruction, after a VALU wrote exec,"},
    {GFX94X, WRITES_SCALAR, READS_LANE | SELECTS_LANE, READS_EXEC, 4, false,
     "this instruction, after a VALU wrote exec,"},
    {GFX94X, WRITES_SCALAR, VALU, READS_SCALAR, 2, false,
     "reading a scalar register that a VALU wrote"},
    {GFX9, WRITES_M0, TO_LDS, ALWAYS, 1, false, "a load to the LDS after m0 is written"},
    {GFX9, PLAIN_VALU, ANY_MFMA, READS_VECTOR, 2, false, "an MFMA input that a VALU wrote"},
    {GFX9, VALU, DPP, USES_VECTOR, 2, false, "DPP on a register that a VALU wrote"},
    {GFX950, VALU, SWAPS_ROWS, READS_VECTOR, 2, false, "swapping lanes that a VALU wrote"},
    {GFX94X, VALU, READS_LANE, READS_VECTOR, 1, false, "reading a lane that a VALU wrote"},
    {GFX94X | GFX1250, TRANS, NOT_TRANS | TO_LDS, READS_VECTOR, 1, false,
     "reading a transcendental result"},
    {GFX94X, WRITES_PART, VALU | ANY_MFMA | TO_LDS, USES_VECTOR, 1, false,
     "using an SDWA, op_sel or packed result"},
    {GFX9, DOT_PRODUCT, VALU | MEMORY, USES_DOT, 3, false, "using a dot product"},
    {GFX90A, WIDE_STORE, VALU | ANY_MFMA, OVERWRITES_DATA, 1, false,
     "overwriting the data of a wide store"},
    {GFX94X, WIDE_STORE, VALU | ANY_MFMA, OVERWRITES_DATA, 2, false,
     "overwriting the data of a wide store"},

    {GFX90A, XDL | SGEMM, VALU | MEMORY, USES_VECTOR, 3, true, using_result},
    {GFX90A, XDL | SGEMM, ANY_MFMA, READS_FACTOR, 3, true, using_factor},
    {GFX90A, XDL | SGEMM, XDL | SGEMM, OVERLAPS_ADDEND, 0, true, using_addend},
    {GFX90A, XDL | SGEMM, DGEMM, OVERLAPS_ADDEND, 1, true, using_addend},
    {GFX90A, SGEMM, VALU | MEMORY, OVERWRITES_ADDEND, -1, true, overwriting_addend},
    {GFX942, XDL, VALU | MEMORY, USES_VECTOR, 3, true, using_result},
    {GFX942, XDL, ANY_MFMA, READS_FACTOR, 3, true, using_factor},
    {GFX942, XDL, ANY_MFMA, OVERLAPS_ADDEND, 1, true, using_addend},
    {GFX950, XDL, VALU | MEMORY, USES_VECTOR, 4, true, using_result},
    {GFX950, XDL, ANY_MFMA, READS_FACTOR, 4, true, using_factor},
    {GFX950, XDL, ANY_MFMA, OVERLAPS_ADDEND, 2, true, using_addend},
    {GFX9, XDL, VALU | MEMORY, OVERWRITES_ADDEND, -1, true, overwriting_addend},
    {GFX94X, SGEMM, VALU | MEMORY, USES_VECTOR, 2, true, using_result},
    {GFX94X, SGEMM, ANY_MFMA, READS_FACTOR, 2, true, using_factor},
    {GFX94X, SGEMM, SGEMM | DGEMM, OVERLAPS_ADDEND, 0, true, using_addend},
    {GFX9, DGEMM, MEMORY, READS_VECTOR, 18, false, using_result},
    {GFX9, DGEMM, VALU | MEMORY, USES_VECTOR, 11, false, using_result},
    {GFX9, DGEMM, ANY_MFMA, READS_FACTOR, 11, false, using_factor},
    {GFX90A, DGEMM, DGEMM, OVERLAPS_ADDEND, 9, false, using_addend},
    {GFX942, DGEMM, SGEMM | DGEMM, OVERLAPS_ADDEND, 9, false, using_addend},
    {GFX950, DGEMM, VALU, READS_VECTOR, 19, false, using_result},
    {GFX950, DGEMM, ANY_MFMA, READS_FACTOR, 19, false, using_factor},
    {GFX950, DGEMM, SGEMM | DGEMM, OVERLAPS_ADDEND, 17, false, using_addend},
    {GFX9, DGEMM, FMA_F64, ALWAYS, 2, false, "an f64 fma after an f64 MFMA"},

    {GFX1250, TRANS, NOT_TRANS, READS_SCALAR, 1, false, "reading a transcendental result"},
    {GFX1250, TRANS, NOT_TRANS, OVERWRITES_SOURCE, 1, false,
     "overwriting the source of a transcendental"},
    {GFX12, ANY_MFMA, ANY_MFMA, READS_MATRIX, 1, false, "using a WMMA result as A or B"},
    {GFX1250, XDL, XDL, READS_MATRIX, 1, true, "using a WMMA result as A or B"},
    {GFX1250, XDL, QUICK_VALU, USES_VECTOR, 0, true, "using a WMMA result"},
    {GFX1250, XDL, QUICK_VALU, OVERWRITES_FACTOR, 0, true, "overwriting the A or B of a WMMA"},
};

static uint32_t valu_traits(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    Operation operation = opcode->operation;
    uint32_t traits = VALU | (operation == DOT ? DOT_PRODUCT : PLAIN_VALU) |
                      (opcode->flags & TRANSCENDENTAL ? TRANS : NOT_TRANS | QUICK_VALU);
    if (is_scalar(&instruction->results[0]) || is_scalar(&instruction->results[1]))
        traits |= WRITES_SCALAR;
    if (instruction->places_result)
        traits |= WRITES_PART;
    if (instruction->lane_map)
        traits |= DPP;
    if (operation == READ_LANE || operation == READ_FIRST_LANE)
        traits |= READS_LANE;
    if (operation == READ_LANE || operation == WRITE_LANE)
        traits |= SELECTS_LANE;
    if (operation == DIVIDE_FUSED)
        traits |= DIV_FMAS;
    if (operation == FUSED && opcode->result == F64)
        traits |= FMA_F64;
    if (operation == SWAP_ROWS)
        traits |= SWAPS_ROWS;
    return traits;
}

static uint32_t traits_of(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    if (is_vector_alu(opcode->format))
        return valu_traits(instruction);
    if (opcode->format == MFMA)
        return NOT_TRANS | (opcode->sources[0] == F64   ? DGEMM
                            : opcode->sources[0] == F32 ? SGEMM
                                                        : XDL);
    if (is_scalar_alu(opcode->format))
        return instruction->results[0].first == M0 ? WRITES_M0 : 0;
    if (!is_vector_memory(opcode->format))
        return opcode->format == DS ? LDS : 0;
    bool wide = instruction->sources[DATA].count > 2 && !instruction->sources[SCALAR_OFFSET].count;
    return VMEM | (wide ? WIDE_STORE : 0) | (opcode->operation == LOAD_TO_LDS ? TO_LDS : 0);
}

static unsigned states_after(const HazardRule *rule, const Instruction *first) {
    return (unsigned)(rule->states + (rule->plus_passes ? first->passes : 0));
}

void kg_gfx_sim_classify(const Chip *chip, Instruction *instruction) {
    instruction->traits = traits_of(instruction);
    for (const HazardRule *rule = rules; rule < rules + KG_COUNT_OF(rules); rule++) {
        if (rule->chips & chip->member && rule->first & instruction->traits) {
            instruction->reach =
                (uint8_t)kg_max(instruction->reach, states_after(rule, instruction));
            instruction->threats |= rule->second;
        }
    }
}

static bool writes(const Instruction *instruction, const Operand *operand) {
    for (unsigned i = 0; i < RESULT_COUNT; i++)
        if (overlap(&instruction->results[i], operand))
            return true;
    return false;
}

// Whether `first` writes one of these operands that is of the given class.
static bool feeds(const Instruction *first, const Operand *operands, unsigned count, bool vector) {
    for (unsigned i = 0; i < count; i++)
        if (operands[i].count && is_vector(&operands[i]) == vector && writes(first, &operands[i]))
            return true;
    return false;
}

static bool uses_vector(const Instruction *first, const Instruction *second) {
    return feeds(first, second->sources, SOURCE_COUNT, true) ||
           feeds(first, second->results, RESULT_COUNT, true);
}

static bool merges_result(const Opcode *opcode) {
    return opcode->operation == WRITE_LANE || opcode->operation == PERMUTE_ROWS ||
           (opcode->format == MIX && opcode->result != F32) ||
           (opcode->operation == RECODE && opcode->detail * type_width(opcode->result) < 32);
}

static bool depends(Dependence dependence, const Instruction *first, const Instruction *second) {
    static const Operand exec = {.first = EXEC, .count = 2};
    const Operand *sources = second->sources;
    switch (dependence) {
    case READS_VECTOR:
        return merges_result(second->opcode) ? uses_vector(first, second)
                                             : feeds(first, sources, SOURCE_COUNT, true);
    case READS_SCALAR:
        return feeds(first, sources, SOURCE_COUNT, false);
    case READS_LANE_SELECT:
        return writes(first, &sources[1]);
    case READS_MASK:
        return writes(first, &sources[3]);
    case READS_EXEC:
        return writes(first, &exec);
    case READS_FACTOR:
        return feeds(first, sources, 2, true) || feeds(first, sources + FIRST_SCALE, 2, true);
    case READS_MATRIX:
        return feeds(first, sources, 2, true);
    case OVERLAPS_ADDEND:
        return writes(first, &sources[2]) && (first->results[0].first != sources[2].first ||
                                              first->results[0].count != sources[2].count);
    case USES_VECTOR:
        return uses_vector(first, second);
    case USES_DOT:
        return first->opcode == second->opcode ? feeds(first, sources, 2, true)
                                               : uses_vector(first, second);
    case OVERWRITES_DATA:
        return writes(second, &first->sources[DATA]);
    case OVERWRITES_ADDEND:
        return writes(second, &first->sources[2]);
    case OVERWRITES_FACTOR:
        return !second->is_dual && feeds(second, first->sources, 2, true);
    case OVERWRITES_SOURCE:
        return !second->is_dual && feeds(second, first->sources, SOURCE_COUNT, true);
    default:
        return true;
    }
}

static void check_pair(Machine *machine, const Instruction *first, const Instruction *second,
                       unsigned distance) {
    if (!(first->threats & second->traits))
        return;
    const char *what = NULL;
    unsigned needed = distance;
    for (const HazardRule *rule = rules; rule < rules + KG_COUNT_OF(rules); rule++)
        if (is_on(machine->session, rule->chips) && rule->first & first->traits &&
            rule->second & second->traits && needed < states_after(rule, first) &&
            depends(rule->dependence, first, second)) {
            needed = states_after(rule, first);
            what = rule->what;
        }
    if (what)
        kg_gfx_sim_fault(machine, note_at(first, "the earlier instruction is here"),
                         "%s needs %u %s%s, and has %u", what, needed,
                         is_on(machine->session, GFX12) ? "intervening vector instruction"
                                                        : "wait state",
                         needed == 1 ? "" : "s", distance);
}

static bool same_memory_unit(const Instruction *a, const Instruction *b) {
    Format first = a->opcode->format, second = b->opcode->format;
    return first == SMEM ? second == SMEM : is_vector_memory(first) && is_vector_memory(second);
}

static bool clobbers(const Instruction *load, const Instruction *other) {
    return feeds(load, other->sources, SOURCE_COUNT, is_vector(&load->results[0]));
}

// After a page fault the hardware may replay a run of memory instructions from its first load, so
// none of them may change what one of them reads. LLVM looks five instructions back.
static void check_clause(Machine *machine) {
    const Instruction *last = machine->instruction;
    Wave *wave = machine->wave;
    if (!wave->clause_length || !same_memory_unit(last - 1, last))
        wave->clause_length = 0;
    if (wave->clause_length &&
        (last->opcode->operation == STORE || last->opcode->operation == ATOMIC ||
         last->opcode->operation == LOAD_TO_LDS))
        kg_gfx_sim_fault(machine, note_at(last - 1, "the load is here"),
                         "a store after a load that XNACK may replay needs 1 wait state");
    for (const Instruction *other = last - kg_min(wave->clause_length, 5); other < last; other++)
        if (clobbers(last, other) || clobbers(last, last) || clobbers(other, other))
            kg_gfx_sim_fault(machine, note_at(other, "the earlier instruction is here"),
                             "a load overwrites an operand of a clause that XNACK may replay; it "
                             "needs 1 wait state");
    if (wave->clause_length ||
        (last->results[0].count && is_memory(last->opcode->format) && last->opcode->format != DS))
        wave->clause_length++;
}

// Here v_nop does not serve, since it never reaches the vector unit.
static void check_permlane(Machine *machine) {
    const Instruction *instruction = machine->instruction, *last = machine->wave->last_vector;
    if (instruction->opcode->format == PERMLANE && last && last->opcode->flags & WRITES_EXEC)
        kg_gfx_sim_fault(
            machine, note_at(last, "the earlier instruction is here"),
            "a permlane after v_cmpx needs a vector instruction between, other than v_nop");
    if (instruction->opcode->operation != IDLE)
        machine->wave->last_vector = instruction;
}

void kg_gfx_sim_check_hazards(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Wave *wave = machine->wave;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < wave->recent_count; i++) {
        Issued earlier = wave->recent[i];
        unsigned distance = (unsigned)(wave->clock - earlier.clock);
        if (distance >= earlier.instruction->reach)
            continue;
        wave->recent[kept++] = earlier;
        check_pair(machine, earlier.instruction, instruction, distance);
        if (instruction->partner)
            check_pair(machine, earlier.instruction, instruction->partner, distance);
    }
    if (is_on(machine->session, GFX9)) {
        wave->clock += 1 + (instruction->opcode->operation == NOP ? instruction->immediate : 0);
    } else if (instruction->traits & (VALU | ANY_MFMA)) {
        wave->clock++;
        check_permlane(machine);
    }
    for (const Instruction *half = instruction; half; half = half->partner)
        if (half->reach)
            wave->recent[kept++] = (Issued){half, wave->clock};
    wave->recent_count = kept;
    if (machine->program->may_replay)
        check_clause(machine);
}
