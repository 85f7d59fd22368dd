// Wait states: some pairs of instructions need others between them, which the hardware does not
// check. Where there are too few, independent arithmetic from just after moves up, or else s_nop
// makes up the rest. On gfx12 only vector instructions count, and v_nop does.
//
// It needs expanded code with its waits. The history holds the instructions that a rule may still
// apply to, and an age counts the wait states since.
#include "support/bits.h"
#include "target/gfx/flow.h"

typedef enum Kind {
    PLAIN = 1 << 0, // the vector unit, but for these two:
    TRANSCENDENT = 1 << 1,
    MFMA = 1 << 2,       // or WMMA
    DENSE_MFMA = 1 << 3, // "XDL": with inputs narrower than f32
    SINGLE_MFMA = 1 << 4,
    LANE_READ = 1 << 5,
    SCALED_FMA = 1 << 6,
    GLOBAL_ACCESS = 1 << 7,
    SHARED_ACCESS = 1 << 8,
    WIDE_STORE = 1 << 9, // of more than 8 bytes, without a register for a scalar offset
    LANE_CROSSING = 1 << 10,
    NIBBLE_WRITE = 1 << 11,
    M0_WRITE = 1 << 12,
    COPY_TO_LDS = 1 << 13,
    ARITHMETIC = PLAIN | TRANSCENDENT,
    COMPUTING = ARITHMETIC | MFMA,
    ALL_BUT_MFMA = ARITHMETIC | GLOBAL_ACCESS | SHARED_ACCESS,
} Kind;

// Which values of an instruction a rule speaks of.
typedef enum Part { WRITTEN, READ, TOUCHED, FACTORS, ADDEND, SCALES, STORED } Part;

typedef struct Rule {
    unsigned first_kind;
    Part first_part;
    unsigned second_kind;
    Part second_part;
    File file; // VECTOR covers the accumulation registers too
    // By KgGfxHazards, or NO. After an MFMA, its passes are added.
    int states[KG_HAZARDS_COUNT];
} Rule;

enum { NO = -99 };

// The evidence is LLVM's GCNHazardRecognizer, whose function each row names.
// clang-format off
static const Rule rules[] = {
    // checkVMEMHazards, checkRWLaneHazards, checkDivFMasHazards, checkReadM0Hazards
    {ARITHMETIC,   WRITTEN, GLOBAL_ACCESS, READ,    SCALAR, { 5,  5,  5, NO, NO}},
    {ARITHMETIC,   WRITTEN, LANE_READ,     READ,    SCALAR, { 4,  4,  4, NO, NO}},
    {ARITHMETIC,   WRITTEN, SCALED_FMA,    READ,    SCALAR, { 4,  4,  4, NO, NO}},
    {M0_WRITE,     WRITTEN, COPY_TO_LDS,   READ,    SCALAR, { 1,  1,  1, NO, NO}},
    // checkVALUHazards, checkDPPHazards, checkPermlaneHazards
    {ARITHMETIC,   WRITTEN, ARITHMETIC,    READ,    SCALAR, {NO,  2,  2, NO, NO}},
    {ARITHMETIC,   WRITTEN, LANE_READ,     READ,    VECTOR, {NO,  1,  1, NO, NO}},
    {TRANSCENDENT, WRITTEN, PLAIN,         READ,    VECTOR, {NO,  1,  1, NO, NO}},
    {NIBBLE_WRITE, WRITTEN, ARITHMETIC,    TOUCHED, VECTOR, {NO, NO,  1, NO, NO}},
    {WIDE_STORE,   STORED,  COMPUTING,     WRITTEN, VECTOR, { 1,  2,  2, NO, NO}},
    {ALL_BUT_MFMA, WRITTEN, LANE_CROSSING, READ,    VECTOR, { 2,  2,  2, NO, NO}},
    // checkMAIHazards90A, fixWMMAHazards; an accumulator that is passed on whole needs none
    {ARITHMETIC,   WRITTEN, MFMA,          READ,    VECTOR, { 2,  2,  2, NO, NO}},
    {DENSE_MFMA,   WRITTEN, MFMA,          FACTORS, VECTOR, { 3,  3,  4,  1,  1}},
    {SINGLE_MFMA,  WRITTEN, MFMA,          FACTORS, VECTOR, { 3,  2,  2,  1,  1}},
    {MFMA,         WRITTEN, MFMA,          SCALES,  VECTOR, {NO, NO,  4, NO, NO}},
    {DENSE_MFMA,   WRITTEN, MFMA,          ADDEND,  VECTOR, { 0,  1,  2, NO, NO}},
    {SINGLE_MFMA,  WRITTEN, SINGLE_MFMA,   ADDEND,  VECTOR, { 0,  0,  0, NO, NO}},
    {SINGLE_MFMA,  WRITTEN, DENSE_MFMA,    ADDEND,  VECTOR, { 0, NO, NO, NO, NO}},
    // checkMAIVALUHazards
    {DENSE_MFMA,   WRITTEN, ALL_BUT_MFMA,  TOUCHED, VECTOR, { 3,  3,  4, NO, NO}},
    {SINGLE_MFMA,  WRITTEN, ALL_BUT_MFMA,  TOUCHED, VECTOR, { 3,  2,  2, NO, NO}},
    {DENSE_MFMA,   ADDEND,  ALL_BUT_MFMA,  WRITTEN, VECTOR, {-1, -1, -1, NO, NO}},
    {SINGLE_MFMA,  ADDEND,  ALL_BUT_MFMA,  WRITTEN, VECTOR, {-1, NO, NO, NO, NO}},
    // checkWMMACoexecutionHazards, fixVALUTransCoexecutionHazards
    {DENSE_MFMA,   WRITTEN, ARITHMETIC,    TOUCHED, VECTOR, {NO, NO, NO, NO,  0}},
    {DENSE_MFMA,   FACTORS, ARITHMETIC,    WRITTEN, VECTOR, {NO, NO, NO, NO,  0}},
    {TRANSCENDENT, WRITTEN, COMPUTING,     READ,    VECTOR, {NO, NO, NO, NO,  1}},
    {TRANSCENDENT, READ,    COMPUTING,     WRITTEN, VECTOR, {NO, NO, NO, NO,  1}},
};
// clang-format on

// The pass's state: by each bit of a Kind, the chip's rules that it can start, one bit each.
enum { KIND_BITS = 14 };
typedef struct Starters {
    uint32_t rules[KIND_BITS];
    uint32_t of_scalars;
} Starters;

enum { LONGEST_NOP = 16, LONGEST_CLAUSE = 64, FILLER_REACH = 12 };

static const KgValue *stored_by(const KgInstruction *store) {
    return kg_operands(store) + !has_trait(store, BUFFER);
}

static unsigned global_kind(const KgMachine *machine, const KgInstruction *access) {
    if (has_trait(access, COPIES))
        return GLOBAL_ACCESS | COPY_TO_LDS;
    bool is_wide = has_trait(access, EFFECT) && access->operand_count &&
                   kg_value(machine, *stored_by(access))->size > 2;
    if (is_wide && !(has_trait(access, BUFFER) && !is_constant(machine, access->values[3])))
        return GLOBAL_ACCESS | WIDE_STORE;
    return GLOBAL_ACCESS;
}

static unsigned kind_of(const KgMachine *machine, const KgInstruction *instruction) {
    const OpcodeRow *row = row_of(instruction);
    switch (row->unit) {
    case VALU:
        return (row->traits & TRANSCENDENTAL ? TRANSCENDENT : PLAIN) |
               (row->traits & READS_LANE ? LANE_READ : 0) |
               (row->traits & NEEDS_VCC ? SCALED_FMA : 0) |
               (row->traits & CROSSES_LANES ? LANE_CROSSING : 0) |
               (instruction->opcode == V_CVT_FP4_F32 ? NIBBLE_WRITE : 0);
    case MATRIX:
        return MFMA | (instruction->type == KG_F32 ? SINGLE_MFMA : DENSE_MFMA);
    case VMEM:
        return global_kind(machine, instruction);
    case LDS:
        return SHARED_ACCESS;
    case SALU:
        return instruction->result_count &&
                       kg_value(machine, instruction->values[0])->physical == M0
                   ? M0_WRITE
                   : 0;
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
        return has_trait(instruction, MERGES)
                   ? (Values){instruction->values, value_count(instruction)}
                   : (Values){operands, instruction->operand_count};
    case TOUCHED:
        return (Values){instruction->values, value_count(instruction)};
    case FACTORS:
        return (Values){operands, 2};
    case ADDEND:
        return (Values){operands + 2, 1};
    case SCALES:
        return (Values){operands + 3, instruction->operand_count - 3};
    default:
        return (Values){stored_by(instruction), 1};
    }
}

// With no factor of 8 bits, an instruction that takes any narrow types runs twice as fast.
static int passes_of(const KgMachine *machine, const KgInstruction *multiply) {
    int passes = matrix_row(machine, multiply)->passes;
    return kg_type_bits(multiply->type) < 8 && kg_type_bits(multiply->variant) < 8 ? passes / 2
                                                                                   : passes;
}

static bool applies(const KgMachine *machine, const Rule *rule, const KgInstruction *first,
                    const KgInstruction *second) {
    if (rule->second_part == ADDEND && first->immediate == second->immediate &&
        first->values[0] == kg_operands(second)[2] &&
        passes_of(machine, first) == passes_of(machine, second))
        return false;
    Values earlier = part_of(first, rule->first_part), later = part_of(second, rule->second_part);
    for (uint32_t i = 0; i < earlier.count; i++)
        if (is_in(machine, earlier.items[i], SCALAR) == (rule->file == SCALAR) &&
            overlaps_any(machine, earlier.items[i], later.items, later.count))
            return true;
    return false;
}

static int states_after(const KgMachine *machine, const Rule *rule, const KgInstruction *first) {
    return rule->states[gfx_of(machine)->hazards] +
           (row_of(first)->unit == MATRIX ? passes_of(machine, first) : 0);
}

// What the history keeps of an instruction: the rules that it can start, one bit each, and above
// those the most wait states that any of them asks.
enum { STATES_SHIFT = 27 };
_Static_assert(KG_COUNT_OF(rules) <= STATES_SHIFT, "a rule needs a bit");

static uint32_t facts_of(const Flow *flow, const KgInstruction *instruction, unsigned kind) {
    const KgMachine *machine = flow->machine;
    const Starters *starters = flow->state;
    uint32_t started = 0, most = 0;
    for (; kind; kind &= kind - 1)
        started |= starters->rules[kg_trailing_zeros(kind)];
    // Only the last result can be a scalar.
    if (!instruction->result_count ||
        !is_in(machine, instruction->values[instruction->result_count - 1], SCALAR))
        started &= ~starters->of_scalars;
    for (uint32_t left = started; left; left &= left - 1)
        most = kg_max(most, states_after(machine, &rules[kg_trailing_zeros(left)], instruction));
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
    if ((unit != VMEM && unit != SMEM) || chip_has(machine, KG_GFX_12))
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
        loads |= earlier->result_count || next->result_count;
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
    return unit != PSEUDO && unit != CONTROL && !writes_exec(machine, instruction);
}

static bool is_wait_state(const KgMachine *machine, const KgInstruction *instruction) {
    Unit unit = row_of(instruction)->unit;
    return chip_has(machine, KG_GFX_12) ? unit == VALU || unit == MATRIX : unit != PSEUDO;
}

// Brings to `place` some later arithmetic that can run there at once, to do a nop's job.
static bool advance_filler(Flow *flow, uint32_t place) {
    const KgMachine *machine = flow->machine;
    KgInstruction **code = machine->code.items + place;
    for (uint32_t ahead = 1; ahead <= FILLER_REACH && can_be_passed(machine, code[ahead]);
         ahead++) {
        KgInstruction *filler = code[ahead];
        bool fits = (row_of(filler)->unit == SALU || row_of(filler)->unit == VALU) &&
                    is_wait_state(machine, filler);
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
    pass_time(&flow->history, missing + is_wait_state(machine, next));
    for (uint32_t states; missing; missing -= states) {
        bool gfx12 = chip_has(machine, KG_GFX_12);
        states = gfx12 ? 1 : kg_min(missing, LONGEST_NOP);
        KG_PUSH(flow->arena, &flow->out,
                bare_instruction(machine, gfx12 ? V_NOP : S_NOP, states - 1, 0));
    }
    KG_PUSH(flow->arena, &flow->out, next);
    uint32_t facts = facts_of(flow, next, kind);
    if (facts)
        KG_PUSH(flow->arena, &flow->history, (Recent){next, 0, facts});
}

bool kg_gfx_resolve_hazards(KgMachine *machine) {
    Starters starters = {0};
    for (unsigned i = 0; i < KG_COUNT_OF(rules); i++) {
        unsigned kinds = rules[i].states[gfx_of(machine)->hazards] == NO ? 0 : rules[i].first_kind;
        for (; kinds; kinds &= kinds - 1)
            starters.rules[kg_trailing_zeros(kinds)] |= 1U << i;
        starters.of_scalars |= (uint32_t)(rules[i].file == SCALAR) << i;
    }
    kg_gfx_follow_flow(machine, step, &starters);
    if (chip_has(machine, KG_GFX_SCALAR_HAZARDS))
        kg_gfx_guard_scalars(machine);
    if (chip_has(machine, KG_GFX_REPLAY_COUNTER))
        kg_gfx_guard_replay(machine);
    return true;
}
