// The scoreboard's tokens. Each instruction that runs out of order sets one, and whatever later
// touches its registers waits for it. The first sweep over the code chooses the tokens; sweeps go
// on until what may be under way at the head of each loop stops growing.
//
// Matrix instructions that are independent and share B, or whose As all fit the unit's buffer, form
// an {Atomic} chain, which counts as one instruction: the first does all the waiting, and the last
// sets the token.
#include "target/xe/xe.h"

enum { WORDS = XE_MAX_REGISTERS / 64 };

// What the instructions behind one token may still do.
typedef struct Pending {
    uint64_t reads[WORDS], writes[WORDS];
    uint64_t folded; // all those words in one, for a quick test
    uint8_t units;   // a bit for each XeUnit
    uint8_t traffic;
} Pending;

typedef struct State {
    Pending tokens[XE_TOKENS];
    uint16_t busy;
} State;

typedef struct Sweep {
    KgArena *arena;
    unsigned register_shift; // from the address of a byte
    unsigned kept_a_bytes;
    bool reads_late, ends_with_token;
    State state;
    State **at_label; // what jumps bring there
    bool *passed;     // by label
    bool grew;
    // For the choice of tokens: when each was last set, and by what kind of instruction.
    uint32_t clock, set_at[XE_TOKENS];
    uint8_t kinds[XE_TOKENS];
} Sweep;

static void add_registers(const Sweep *sweep, uint64_t *set, const XeOperand *operand,
                          unsigned lanes) {
    if (!xe_in_registers(operand))
        return;
    unsigned last = (operand->bits + xe_span(operand, lanes) - 1) >> sweep->register_shift;
    for (unsigned number = operand->bits >> sweep->register_shift; number <= last; number++)
        set[number / 64] |= (uint64_t)1 << number % 64;
}

static bool overlap(const uint64_t *a, const uint64_t *b) {
    uint64_t common = 0;
    for (unsigned i = 0; i < WORDS; i++)
        common |= a[i] & b[i];
    return common;
}

static Pending footprint(const Sweep *sweep, const XeInstruction *first,
                         const XeInstruction *last) {
    Pending pending = {.units = (uint8_t)(1 << first->unit), .traffic = first->traffic};
    for (const XeInstruction *instruction = first; instruction <= last; instruction++)
        for (unsigned i = 0; i < KG_COUNT_OF(instruction->operands); i++)
            add_registers(sweep, i ? pending.reads : pending.writes, &instruction->operands[i],
                          instruction->lanes);
    for (unsigned i = 0; i < WORDS; i++)
        pending.folded |= pending.reads[i] | pending.writes[i];
    return pending;
}

static bool saves_reads(const Sweep *sweep, const XeInstruction *first, const XeInstruction *last) {
    bool shares_b = true;
    unsigned a_bytes = 0;
    for (const XeInstruction *member = first; member <= last; member++) {
        const XeInstruction *reader = first;
        while (reader->operands[3].bits != member->operands[3].bits)
            reader++;
        a_bytes += reader == member ? xe_span(&member->operands[3], 0) : 0;
        shares_b &= member->operands[2].bits == first->operands[2].bits;
    }
    return shares_b || a_bytes <= sweep->kept_a_bytes;
}

static bool continues_chain(const Sweep *sweep, const XeInstruction *first,
                            const XeInstruction *next) {
    if (next->opcode != first->opcode || next->function != XE_MATRIX_ROWS ||
        first->function != XE_MATRIX_ROWS || next->operands[2].type != first->operands[2].type ||
        !saves_reads(sweep, first, next))
        return false;
    Pending chain = footprint(sweep, first, next - 1), own = footprint(sweep, next, next);
    return !overlap(chain.writes, own.reads) && !overlap(chain.writes, own.writes) &&
           !overlap(chain.reads, own.writes);
}

static void form_chains(const Sweep *sweep, XeCode *code) {
    for (XeInstruction *first = code->items; first < code->items + code->count; first++) {
        XeInstruction *last = first;
        while (xe_form(first) == XE_FORM_MATRIX && continues_chain(sweep, first, last + 1))
            last++->options |= XE_ATOMIC;
        first = last;
    }
}

// These two return whether `into` grew.
static bool add_pending(Pending *into, const Pending *from) {
    bool grew = (from->units & ~into->units) || (from->traffic & ~into->traffic);
    for (unsigned i = 0; i < KG_COUNT_OF(into->reads); i++) {
        grew |= (from->reads[i] & ~into->reads[i]) || (from->writes[i] & ~into->writes[i]);
        into->reads[i] |= from->reads[i];
        into->writes[i] |= from->writes[i];
    }
    into->folded |= from->folded;
    into->units |= from->units;
    into->traffic |= from->traffic;
    return grew;
}

static bool merge(State *into, const State *from) {
    bool grew = false;
    for (unsigned rest = from->busy; rest; rest &= rest - 1)
        grew |= add_pending(&into->tokens[kg_trailing_zeros(rest)],
                            &from->tokens[kg_trailing_zeros(rest)]);
    into->busy |= from->busy;
    return grew;
}

// A unit reads the sources of its instructions in order, so it may overwrite them unasked. Where
// `.src` cannot be trusted of a message, its end is awaited instead, as nGEN does at worst.
static void find_waits(Sweep *sweep, XeInstruction *instruction, const Pending *own) {
    State *state = &sweep->state;
    instruction->results = instruction->sources = 0;
    for (unsigned rest = state->busy; rest; rest &= rest - 1) {
        unsigned token = kg_trailing_zeros(rest);
        Pending *pending = &state->tokens[token];
        if (!(pending->folded & own->folded) && !instruction->awaits)
            continue;
        bool in_order = pending->units == own->units && instruction->unit != XE_MATH;
        bool overwrites = overlap(pending->reads, own->writes) && !in_order;
        if ((overwrites && sweep->reads_late && pending->units != 1 << XE_SYSTOLIC) ||
            overlap(pending->writes, own->reads) || overlap(pending->writes, own->writes) ||
            pending->traffic & instruction->awaits) {
            instruction->results |= 1U << token;
            state->busy &= ~(1U << token);
            *pending = (Pending){0};
        } else if (overwrites) {
            instruction->sources |= 1U << token;
            memset(pending->reads, 0, sizeof pending->reads);
        }
    }
}

static bool may_be_dropped(const XeInstruction *instruction) {
    return instruction->options & XE_PREDICATED || instruction->first_lane;
}

static uint8_t kind_of(const XeInstruction *instruction) {
    return (uint8_t)(2 * instruction->unit + (instruction->traffic != 0));
}

// Setting a busy token waits for it, and in a loop that may be a use still to come. So loads from
// global memory, which take longest, each get a token of their own while there are any; the others
// go round in as few as they can. A message that ends soon takes over a token that it must await,
// which saves a `sync`. A higher rank is better.
static uint64_t rank(const Sweep *sweep, const XeInstruction *instruction, unsigned token) {
    uint8_t slow = 2 * XE_UGM + 1, kind = kind_of(instruction);
    uint32_t time = sweep->set_at[token];
    bool ends_soon = instruction->unit == XE_GATEWAY ||
                     (instruction->unit == XE_SLM && instruction->opcode == XE_STORE);
    if (instruction->results >> token & 1 && ends_soon && !may_be_dropped(instruction))
        return kg_map_pair(4, time);
    if (sweep->state.busy >> token & 1)
        return kg_map_pair(!sweep->state.tokens[token].traffic, ~time);
    if (kind != slow && sweep->kinds[token] == kind)
        return kg_map_pair(3, time);
    return kg_map_pair(2, ~time);
}

static void choose_token(Sweep *sweep, XeInstruction *instruction) {
    unsigned best = 0;
    for (unsigned token = 1; token < XE_TOKENS; token++)
        if (rank(sweep, instruction, token) > rank(sweep, instruction, best))
            best = token;
    instruction->token = (uint8_t)best;
    instruction->token_use = XE_SETS;
    sweep->set_at[best] = ++sweep->clock;
    sweep->kinds[best] = kind_of(instruction);
}

// Setting a token waits for its last owner. But a chain must not stall half way, and an instruction
// that finds none of its lanes enabled may be dropped before it waits.
static void claim_token(State *state, XeInstruction *first, const XeInstruction *last,
                        const Pending *own) {
    uint16_t token = (uint16_t)(1U << last->token);
    if (first != last) {
        first->results |= state->busy & token;
        first->sources &= ~token;
    } else if (!may_be_dropped(first)) {
        first->results &= ~token;
        first->sources &= ~token;
    }
    if (!may_be_dropped(first))
        state->tokens[last->token] = (Pending){0};
    add_pending(&state->tokens[last->token], own);
    state->busy |= token;
}

static void issue(Sweep *sweep, XeInstruction *first, XeInstruction *last) {
    if (!sweep->state.busy && !first->unit) {
        first->results = first->sources = 0;
        return;
    }
    Pending own = footprint(sweep, first, last);
    find_waits(sweep, first, &own);
    if (!first->unit || (first->options & XE_END_OF_THREAD && !sweep->ends_with_token))
        return;
    if (!last->token_use)
        choose_token(sweep, last);
    claim_token(&sweep->state, first, last, &own);
}

// Only the thread's own way matters: while it is disabled, it starts nothing.
static void follow_branch(Sweep *sweep, const XeInstruction *branch) {
    State **there = &sweep->at_label[branch->immediate];
    if (!*there)
        *there = KG_NEW(sweep->arena, State);
    sweep->grew |= merge(*there, &sweep->state) && sweep->passed[branch->immediate];
    if (!(branch->options & XE_PREDICATED))
        sweep->state = (State){0};
}

static void run_sweep(Sweep *sweep, XeCode *code) {
    sweep->state = (State){0};
    for (XeInstruction *first = code->items; first < code->items + code->count; first++) {
        XeInstruction *last = first;
        while (last->options & XE_ATOMIC)
            last++;
        if (first->opcode == XE_LABEL) {
            sweep->passed[first->immediate] = true;
            if (sweep->at_label[first->immediate])
                merge(&sweep->state, sweep->at_label[first->immediate]);
        } else if (first->opcode >= XE_JMPI && first->opcode <= XE_GOTO_BACK) {
            follow_branch(sweep, first);
        } else {
            issue(sweep, first, last);
        }
        first = last;
    }
}

bool kg_xe_assign_tokens(KgMachine *machine) {
    XeKernel *kernel = xe_kernel(machine);
    KgArena *arena = kg_arena_create(machine->context);
    Sweep sweep = {.arena = arena,
                   .register_shift = kg_trailing_zeros(xe_register_bytes(machine)),
                   .kept_a_bytes = machine->chip->xe->kept_a_bytes,
                   .ends_with_token = xe_has(machine, XE_ENDS_WITH_TOKEN),
                   .reads_late = xe_has(machine, XE_READS_SOURCES_LATE),
                   .at_label = KG_NEW_ARRAY(arena, State *, kernel->label_count + 1),
                   .passed = KG_NEW_ARRAY(arena, bool, kernel->label_count + 1)};
    form_chains(&sweep, &kernel->code);
    do {
        sweep.grew = false;
        memset(sweep.passed, 0, kernel->label_count + 1);
        run_sweep(&sweep, &kernel->code);
    } while (sweep.grew);
    kg_arena_destroy(arena);
    return true;
}
