// Counted waits. The accesses of one unit finish in order, so to wait for one is to wait until its
// counter is down to the number issued since. An instruction waits for the loads into its
// registers. A FENCE, which then goes, also waits for the accesses to the memories that its flags
// name; for those that nothing stores to, only with KG_ACCESS_READ_ONLY.
//
// It needs expanded code. The history holds the accesses that may be unfinished, and an age counts
// the later ones of the same unit.
#include "support/bits.h"
#include "target/gfx/flow.h"

// As LLVM's SIInsertWaitcnts has them for gfx9: stores count too, and scalar loads, which share a
// counter with LDS, finish in any order.
static const struct {
    Counter counter;
    bool in_order;
} units[] = {
    [VMEM] = {VECTOR_MEMORY_COUNTER, true},
    [LDS] = {LDS_AND_SCALAR_COUNTER, true},
    [SMEM] = {LDS_AND_SCALAR_COUNTER, false},
};

// A counter's very top value would be no wait at all.
static const uint32_t largest_counts[COUNTER_COUNT] = {62, 14};

typedef struct Wait {
    uint32_t counts[COUNTER_COUNT];
} Wait;

static Counter counter_of(const Recent *access) {
    return units[row_of(access->instruction)->unit].counter;
}

static void await(Wait *wait, const Recent *access) {
    Counter counter = counter_of(access);
    wait->counts[counter] = kg_min(wait->counts[counter], access->age);
}

// The flags that a fence needs to have, all of them, to wait for this access.
static uint32_t fenced_by(const KgInstruction *access) {
    return row_of(access)->unit == LDS ? KG_ACCESS_SHARED
                                       : KG_ACCESS_GLOBAL | (access->flags & KG_ACCESS_READ_ONLY);
}

static bool loads_into(const KgMachine *machine, const Recent *access, const KgValue *values,
                       uint32_t count) {
    return access->instruction->result_count &&
           overlaps_any(machine, access->instruction->values[0], values, count);
}

static bool must_finish(const KgMachine *machine, const Recent *access, const KgInstruction *next) {
    if (next->opcode == FENCE && (next->flags & access->facts) == access->facts)
        return true;
    return loads_into(machine, access, next->values, value_count(next));
}

// A wait inside a loop for a load from before it would run on every trip, and hold up the loop's
// own accesses; so would a scalar load, which spoils every count of its counter.
static bool must_precede_loop(const KgMachine *machine, const Recent *access, uint32_t head) {
    KgInstruction *const *code = machine->code.items;
    Unit unit = row_of(access->instruction)->unit;
    bool used = false;
    for (uint32_t place = head + 1;; place++) {
        const KgInstruction *inner = code[place];
        if (has_trait(inner, BRANCH) && inner->immediate == code[head]->immediate)
            return used;
        if (unit == SMEM && row_of(inner)->unit == LDS)
            return true;
        // The loop loads it anew, so it waits for it in any case.
        if (row_of(inner)->unit == unit && used &&
            loads_into(machine, access, inner->values, inner->result_count))
            return false;
        used |= loads_into(machine, access, inner->values, value_count(inner));
    }
}

static Wait wait_before(const Flow *flow, uint32_t place) {
    const KgMachine *machine = flow->machine;
    const KgInstruction *next = machine->code.items[place];
    bool starts_loop = next->opcode == LABEL && next->flags & LOOP_HEAD;
    Wait wait = {{NO_WAIT, NO_WAIT}};
    KG_FOR_EACH (const Recent, access, &flow->history)
        if (starts_loop
                ? access->instruction->result_count && must_precede_loop(machine, access, place)
                : must_finish(machine, access, next))
            await(&wait, access);
    KG_FOR_EACH (const Recent, access, &flow->history)
        if (!units[row_of(access->instruction)->unit].in_order &&
            wait.counts[counter_of(access)] != NO_WAIT)
            await(&wait, access);
    return wait;
}

static void add_wait(Flow *flow, Wait wait) {
    if (!flow->out.count || KG_LAST(&flow->out)->opcode != S_WAITCNT)
        KG_PUSH(flow->arena, &flow->out,
                bare_instruction(flow->machine, S_WAITCNT, NO_WAIT << 8 | NO_WAIT, 0));
    KgInstruction *instruction = KG_LAST(&flow->out);
    uint32_t immediate = 0, kept = 0;
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        immediate |= kg_min(wait.counts[counter], wait_count(instruction, counter)) << 8 * counter;
    instruction->immediate = immediate;
    KG_FOR_EACH (const Recent, access, &flow->history)
        if (access->age < wait.counts[counter_of(access)])
            flow->history.items[kept++] = *access;
    flow->history.count = kept;
}

// An earlier store is forgotten once a later access stands for it before every fence.
static void issue(Flow *flow, const KgInstruction *instruction) {
    Unit unit = row_of(instruction)->unit;
    Recent issued = {instruction, 0, fenced_by(instruction)};
    uint32_t kept = 0;
    KG_FOR_EACH (Recent, access, &flow->history) {
        bool follows = units[unit].in_order && row_of(access->instruction)->unit == unit;
        if (follows && access->age < largest_counts[units[unit].counter])
            access->age++;
        bool superseded =
            follows && !access->instruction->result_count && access->facts == issued.facts;
        if (access->instruction != instruction && !superseded)
            flow->history.items[kept++] = *access;
    }
    flow->history.count = kept;
    KG_PUSH(flow->arena, &flow->history, issued);
}

static void step(Flow *flow, uint32_t place) {
    KgInstruction *instruction = flow->machine->code.items[place];
    Unit unit = row_of(instruction)->unit;
    Wait wait = wait_before(flow, place);
    if (wait.counts[0] != NO_WAIT || wait.counts[1] != NO_WAIT)
        add_wait(flow, wait);
    if (instruction->opcode != FENCE)
        KG_PUSH(flow->arena, &flow->out, instruction);
    if ((unit == VMEM || unit == LDS || unit == SMEM) && !has_trait(instruction, UNCOUNTED))
        issue(flow, instruction);
}

bool kg_gfx_insert_waits(KgMachine *machine) {
    kg_gfx_follow_flow(machine, step);
    return true;
}
