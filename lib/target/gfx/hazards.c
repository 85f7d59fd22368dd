// Wait states: some pairs of instructions need others between them, which the hardware does not
// check. Where there are too few, independent arithmetic from just after moves up, or else s_nop
// makes up the rest.
//
// It needs expanded code with its waits. The history holds the instructions that a rule may still
// apply to, and an age counts the wait states since.
#include "support/bits.h"
#include "target/gfx/flow.h"

typedef enum Kind {
    PLAIN = 1 << 0, // the vector unit, but for these two:
    TRANSCENDENT = 1 << 1,
    MFMA = 1 << 2,
    DENSE_MFMA = 1 << 3, // "XDL": with inputs narrower than f32
    SINGLE_MFMA = 1 << 4,
    LANE_READ = 1 << 5,
    SCALED_FMA = 1 << 6,
    GLOBAL_ACCESS = 1 << 7,
    SHARED_ACCESS = 1 << 8,
    WIDE_STORE = 1 << 9, // of more than 8 bytes, without a register for a scalar offset
    ARITHMETIC = PLAIN | TRANSCENDENT,
    ALL_BUT_MFMA = ARITHMETIC | GLOBAL_ACCESS | SHARED_ACCESS,
} Kind;

// Which values of an instruction a rule speaks of.
typedef enum Part { WRITTEN, READ, TOUCHED, FACTORS, ADDEND, STORED } Part;

typedef struct Rule {
    unsigned first_kind;
    Part first_part;
    unsigned second_kind;
    Part second_part;
    File file;      // VECTOR covers the accumulation registers too
    int states;     // and, after an MFMA, its passes as well
    unsigned needs; // features of the chip
} Rule;

enum { FORWARDING = 0 };

// The evidence is LLVM's GCNHazardRecognizer, whose function each row names.
// clang-format off
static const Rule rules[] = {
    // checkVMEMHazards, checkRWLaneHazards, checkDivFMasHazards
    {ARITHMETIC,   WRITTEN, GLOBAL_ACCESS,     READ,    SCALAR,  5, 0},
    {ARITHMETIC,   WRITTEN, LANE_READ,         READ,    SCALAR,  4, 0},
    {ARITHMETIC,   WRITTEN, SCALED_FMA,        READ,    SCALAR,  4, 0},
    // checkVALUHazards
    {ARITHMETIC,   WRITTEN, ARITHMETIC,        READ,    SCALAR,  2, FORWARDING},
    {ARITHMETIC,   WRITTEN, LANE_READ,         READ,    VECTOR,  1, FORWARDING},
    {TRANSCENDENT, WRITTEN, PLAIN,             READ,    VECTOR,  1, FORWARDING},
    {WIDE_STORE,   STORED,  ARITHMETIC | MFMA, WRITTEN, VECTOR,  2, FORWARDING},
    {WIDE_STORE,   STORED,  ARITHMETIC | MFMA, WRITTEN, VECTOR,  1, 0},
    // checkMAIHazards90A; an accumulator that the same instruction passes on whole needs none
    {ARITHMETIC,   WRITTEN, MFMA,              READ,    VECTOR,  2, KG_FEATURE_MFMA},
    {DENSE_MFMA,   WRITTEN, MFMA,              FACTORS, VECTOR,  3, KG_FEATURE_MFMA},
    {SINGLE_MFMA,  WRITTEN, MFMA,              FACTORS, VECTOR,  2, KG_FEATURE_MFMA},
    {DENSE_MFMA,   WRITTEN, MFMA,              ADDEND,  VECTOR,  1, KG_FEATURE_MFMA},
    {SINGLE_MFMA,  WRITTEN, SINGLE_MFMA,       ADDEND,  VECTOR,  0, KG_FEATURE_MFMA},
    // checkMAIVALUHazards
    {DENSE_MFMA,   WRITTEN, ALL_BUT_MFMA,      TOUCHED, VECTOR,  3, KG_FEATURE_MFMA},
    {SINGLE_MFMA,  WRITTEN, ALL_BUT_MFMA,      TOUCHED, VECTOR,  2, KG_FEATURE_MFMA},
    {DENSE_MFMA,   ADDEND,  ALL_BUT_MFMA,      WRITTEN, VECTOR, -1, KG_FEATURE_MFMA},
};
// clang-format on

enum { LONGEST_NOP = 16, LONGEST_CLAUSE = 64, FILLER_REACH = 12 };

static unsigned kind_of(const KgMachine *machine, const KgInstruction *instruction) {
    const OpcodeRow *row = row_of(instruction);
    switch (row->unit) {
    case VALU:
        return (row->traits & TRANSCENDENTAL ? TRANSCENDENT : PLAIN) |
               (row->traits & READS_LANE ? LANE_READ : 0) |
               (row->traits & NEEDS_VCC ? SCALED_FMA : 0);
    case MATRIX:
        return MFMA | (instruction->type == KG_F32 ? SINGLE_MFMA : DENSE_MFMA);
    case VMEM:
        if (row->traits & EFFECT && row->dwords > 2 &&
            !(row->traits & BUFFER && !is_constant(machine, instruction->values[3])))
            return GLOBAL_ACCESS | WIDE_STORE;
        return GLOBAL_ACCESS;
    case LDS:
        return SHARED_ACCESS;
    default:
        return 0;
    }
}

typedef struct Values {
    const KgValue *items;
    uint32_t count;
} Values;

static Values part_of(const KgInstruction *instruction, Part part) {
    const KgValue *operands = kg_operands(instruction);
    switch (part) {
    case WRITTEN:
        return (Values){instruction->values, instruction->result_count};
    case READ:
        return (Values){operands, instruction->operand_count};
    case TOUCHED:
        return (Values){instruction->values, value_count(instruction)};
    case FACTORS:
        return (Values){operands, 2};
    case ADDEND:
        return (Values){operands + 2, 1};
    default:
        return (Values){operands + !has_trait(instruction, BUFFER), 1};
    }
}

static bool applies(const KgMachine *machine, const Rule *rule, const KgInstruction *first,
                    const KgInstruction *second) {
    if (rule->second_part == ADDEND && first->immediate == second->immediate &&
        first->values[0] == kg_operands(second)[2])
        return false;
    Values earlier = part_of(first, rule->first_part), later = part_of(second, rule->second_part);
    for (uint32_t i = 0; i < earlier.count; i++)
        if (is_in(machine, earlier.items[i], SCALAR) == (rule->file == SCALAR) &&
            overlaps_any(machine, earlier.items[i], later.items, later.count))
            return true;
    return false;
}

static int states_after(const KgMachine *machine, const Rule *rule, const KgInstruction *first) {
    bool multiplies = row_of(first)->unit == MATRIX;
    return rule->states +
           (multiplies ? machine->chip->matrix_instructions[first->immediate].passes : 0);
}

// What the history keeps of an instruction: the rules that it can start, one bit each, and above
// those the most wait states that any of them asks.
enum { STATES_SHIFT = 24 };
_Static_assert(KG_COUNT_OF(rules) <= STATES_SHIFT, "a rule needs a bit");

static uint32_t facts_of(const KgMachine *machine, const KgInstruction *instruction,
                         unsigned kind) {
    uint32_t started = 0, most = 0;
    // Only the last result can be a scalar, and only the first a vector.
    bool writes_scalar = instruction->result_count &&
                         is_in(machine, instruction->values[instruction->result_count - 1], SCALAR);
    for (const Rule *rule = rules; kind && rule < rules + KG_COUNT_OF(rules); rule++) {
        if (!(rule->first_kind & kind) || rule->needs & ~machine->chip->features ||
            (rule->file == SCALAR && !writes_scalar))
            continue;
        started |= 1U << (rule - rules);
        most = kg_max(most, states_after(machine, rule, instruction));
    }
    return started | most << STATES_SHIFT;
}

static uint32_t missing_states(const Flow *flow, const KgInstruction *next, unsigned kind) {
    int missing = 0;
    KG_FOR_EACH (const Recent, recent, &flow->history) {
        for (uint32_t left = recent->facts & kg_low_mask(STATES_SHIFT); left; left &= left - 1) {
            const Rule *rule = &rules[kg_trailing_zeros(left)];
            if (!(rule->second_kind & kind))
                continue;
            int wanted = states_after(flow->machine, rule, recent->instruction) - (int)recent->age;
            if (wanted > missing && applies(flow->machine, rule, recent->instruction, next))
                missing = wanted;
        }
    }
    return missing;
}

static bool overwrites_source(const KgMachine *machine, const KgInstruction *load,
                              const KgInstruction *other) {
    return load->result_count &&
           overlaps_any(machine, load->values[0], kg_operands(other), other->operand_count);
}

// After a page fault (XNACK), a run of accesses of one unit is replayed as a whole. Once it has a
// load, no load may overwrite what the run reads, and a store must start a new run
// (checkSoftClauseHazards). Very long runs are cut, to bound this search.
static bool must_end_clause(const Flow *flow, const KgInstruction *next) {
    const KgMachine *machine = flow->machine;
    Unit unit = row_of(next)->unit;
    if (unit != VMEM && unit != SMEM)
        return false;
    bool loads = false, clashes = has_trait(next, EFFECT) || overwrites_source(machine, next, next);
    for (uint32_t place = flow->out.count, length = 0; place--;) {
        const KgInstruction *earlier = flow->out.items[place];
        if (earlier->opcode == LABEL)
            continue;
        if (row_of(earlier)->unit != unit)
            break;
        if (++length == LONGEST_CLAUSE)
            return true;
        loads |= earlier->result_count != 0;
        clashes |= overwrites_source(machine, next, earlier) ||
                   overwrites_source(machine, earlier, next) ||
                   overwrites_source(machine, earlier, earlier);
    }
    return loads && clashes;
}

static bool writes_what_is_touched(const KgMachine *machine, const KgInstruction *writer,
                                   const KgInstruction *other) {
    for (uint32_t i = 0; i < writer->result_count; i++)
        if (overlaps_any(machine, writer->values[i], other->values, value_count(other)))
            return true;
    return writes_scc(writer) && (writes_scc(other) || has_trait(other, READS_SCC));
}

// Nothing passes a label, a branch, a wait or a change of EXEC.
static bool can_be_passed(const KgMachine *machine, const KgInstruction *instruction) {
    Unit unit = row_of(instruction)->unit;
    return unit != PSEUDO && unit != CONTROL && instruction->opcode != S_AND_SAVEEXEC_B64 &&
           !(instruction->opcode == S_MOV_B64 &&
             kg_value(machine, instruction->values[0])->physical == EXEC);
}

// Brings to `place` some later arithmetic that can run there at once, to do a nop's job.
static bool advance_filler(Flow *flow, uint32_t place) {
    const KgMachine *machine = flow->machine;
    KgInstruction **code = machine->code.items + place;
    for (uint32_t ahead = 1; ahead <= FILLER_REACH && can_be_passed(machine, code[ahead]);
         ahead++) {
        KgInstruction *filler = code[ahead];
        bool fits = row_of(filler)->unit == SALU || row_of(filler)->unit == VALU;
        for (uint32_t i = 0; fits && i < ahead; i++)
            fits = !writes_what_is_touched(machine, filler, code[i]) &&
                   !writes_what_is_touched(machine, code[i], filler);
        if (fits && !missing_states(flow, filler, kind_of(machine, filler))) {
            memmove(code + 1, code, ahead * sizeof filler);
            code[0] = filler;
            return true;
        }
    }
    return false;
}

static void pass_time(History *history, uint32_t states) {
    uint32_t kept = 0;
    KG_FOR_EACH (Recent, recent, history) {
        recent->age += states;
        if (recent->age < recent->facts >> STATES_SHIFT)
            history->items[kept++] = *recent;
    }
    history->count = kept;
}

static void step(Flow *flow, uint32_t place) {
    KgMachine *machine = flow->machine;
    KgInstruction *next = machine->code.items[place];
    unsigned kind = kind_of(machine, next);
    uint32_t missing = kg_max(missing_states(flow, next, kind), must_end_clause(flow, next));
    if (missing && machine->level && advance_filler(flow, place)) {
        next = machine->code.items[place];
        kind = kind_of(machine, next);
        missing = 0;
    }
    pass_time(&flow->history, missing + (next->opcode != LABEL));
    for (uint32_t states; missing; missing -= states) {
        states = kg_min(missing, LONGEST_NOP);
        KG_PUSH(flow->arena, &flow->out, bare_instruction(machine, S_NOP, states - 1, 0));
    }
    KG_PUSH(flow->arena, &flow->out, next);
    uint32_t facts = facts_of(machine, next, kind);
    if (facts)
        KG_PUSH(flow->arena, &flow->history, (Recent){next, 0, facts});
}

bool kg_gfx_resolve_hazards(KgMachine *machine) {
    kg_gfx_follow_flow(machine, step);
    return true;
}
