// Counted waits. The accesses of one counter finish in order, so to wait for one is to wait until
// its counter is down to the number issued since. An instruction waits for the loads into its
// registers. A FENCE, which then goes, also waits for the accesses to the memories that its flags
// name; for those that nothing stores to, only with KG_ACCESS_READ_ONLY; and for copies to LDS
// with KG_ACCESS_UNTIL_BARRIER. A copy takes a way of its own through both memories, so it is
// ordered with the wave's other accesses by waits as well.
//
// It needs expanded code. The history holds the accesses that may be unfinished, and an age counts
// the later ones of the same counter.
#include "support/bits.h"
#include "target/gfx/flow.h"

typedef struct Wait {
    uint8_t counts[COUNTER_COUNT];
    bool any;
} Wait;

static const Wait no_wait = {{NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT}, false};

// An access's facts, a byte each: the flags that a fence needs to have, all of them, to wait for
// it; its Counter; the Counter that a wait names for it; and a copy's own flags.
static uint32_t facts_of(const KgMachine *machine, const KgInstruction *access) {
    Counter counter = kg_gfx_counter(machine, access);
    Counter named =
        counter == SCALAR_COUNTER && !chip_has(machine, KG_GFX_12) ? LDS_COUNTER : counter;
    uint32_t counters = counter << 8 | named << 16;
    if (has_trait(access, COPIES))
        return KG_ACCESS_UNTIL_BARRIER | counters | (uint32_t)access->flags << 24;
    if (counter == LDS_COUNTER)
        return KG_ACCESS_SHARED | counters;
    return KG_ACCESS_GLOBAL | (access->flags & KG_ACCESS_READ_ONLY) | counters;
}

static uint8_t fenced_by(const Recent *access) {
    return (uint8_t)access->facts;
}

static Counter counter_of(const Recent *access) {
    return (uint8_t)(access->facts >> 8);
}

static Counter named_counter(const Recent *access) {
    return (uint8_t)(access->facts >> 16);
}

// A counter's very top value would be no wait at all.
static uint32_t largest_count(const KgMachine *machine, Counter counter) {
    return counter == LDS_COUNTER && !chip_has(machine, KG_GFX_12) ? 14 : 62;
}

static void await(Wait *wait, const Recent *access) {
    uint8_t *count = &wait->counts[named_counter(access)];
    *count = kg_min(*count, access->age);
    wait->any = true;
}

static bool loads_into(const KgMachine *machine, const Recent *access, const KgValue *values,
                       uint32_t count) {
    return access->instruction->result_count &&
           overlaps_any(machine, access->instruction->values[0], values, count);
}

static bool stores_globally(const KgInstruction *access) {
    return row_of(access)->unit == VMEM && access->operand_count &&
           (row_of(access)->traits & (EFFECT | COPIES)) == EFFECT &&
           !(access->flags & KG_ACCESS_READ_ONLY);
}

// Whether a copy to LDS and an access of another counter may touch the same bytes.
static bool may_clash(const KgInstruction *copy, const KgInstruction *other, bool copy_is_first) {
    bool touches_lds = has_trait(other, COPIES) ||
                       (row_of(other)->unit == LDS && !has_trait(other, CROSSES_LANES));
    if (touches_lds)
        return !copy_is_first || !(copy->flags & KG_ACCESS_UNTIL_BARRIER);
    return stores_globally(other) && !(copy->flags & KG_ACCESS_READ_ONLY);
}

static bool must_follow(const KgMachine *machine, const Recent *access, const KgInstruction *next) {
    const KgInstruction *earlier = access->instruction;
    bool copy_is_first = has_trait(earlier, COPIES);
    if ((!copy_is_first && !has_trait(next, COPIES)) || !is_access(next) ||
        kg_gfx_counter(machine, next) == counter_of(access))
        return false;
    return copy_is_first ? may_clash(earlier, next, true) : may_clash(next, earlier, false);
}

static bool must_finish(const KgMachine *machine, const Recent *access, const KgInstruction *next) {
    if (next->opcode == FENCE && (next->flags & fenced_by(access)) == fenced_by(access))
        return true;
    return loads_into(machine, access, next->values, value_count(next)) ||
           must_follow(machine, access, next);
}

// A wait inside a loop for a load from before it would run on every trip, and hold up the loop's
// own accesses; so would a scalar load, which spoils every count of a counter that it shares.
static bool must_precede_loop(const KgMachine *machine, const Recent *access, uint32_t head) {
    KgInstruction *const *code = machine->code.items;
    Unit unit = row_of(access->instruction)->unit;
    bool used = false, spoils = named_counter(access) != counter_of(access);
    for (uint32_t place = head + 1;; place++) {
        const KgInstruction *inner = code[place];
        if (has_trait(inner, BRANCH) && inner->immediate == code[head]->immediate)
            return used;
        if (spoils && row_of(inner)->unit == LDS)
            return true;
        // The loop loads it anew, so it waits for it in any case.
        if (row_of(inner)->unit == unit && used &&
            loads_into(machine, access, inner->values, inner->result_count))
            return false;
        used |= loads_into(machine, access, inner->values, value_count(inner));
    }
}

// Adds to `wait` what the instruction at `place` needs, and forgets what has then finished.
static void wait_before(Flow *flow, uint32_t place, Wait *wait) {
    const KgMachine *machine = flow->machine;
    const KgInstruction *next = machine->code.items[place];
    bool starts_loop = next->opcode == LABEL && next->flags & LOOP_HEAD;
    KG_FOR_EACH (const Recent, access, &flow->history)
        if (starts_loop
                ? access->instruction->result_count && must_precede_loop(machine, access, place)
                : must_finish(machine, access, next))
            await(wait, access);
    if (!wait->any)
        return;
    KG_FOR_EACH (const Recent, access, &flow->history)
        if (counter_of(access) == SCALAR_COUNTER && wait->counts[named_counter(access)] != NO_WAIT)
            await(wait, access);
    uint32_t kept = 0;
    KG_FOR_EACH (const Recent, access, &flow->history)
        if (access->age < wait->counts[named_counter(access)])
            flow->history.items[kept++] = *access;
    flow->history.count = kept;
}

static void put(Flow *flow, Opcode opcode, uint32_t immediate) {
    KG_PUSH(flow->arena, &flow->out, bare_instruction(flow->machine, opcode, immediate, 0));
}

static void put_wait(Flow *flow, Wait wait) {
    uint8_t *counts = wait.counts;
    if (!chip_has(flow->machine, KG_GFX_12)) {
        put(flow, S_WAITCNT, counts[LOAD_COUNTER] << 8 | counts[LDS_COUNTER]);
        return;
    }
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counts[counter] == NO_WAIT)
            continue;
        if (counter < LDS_COUNTER && counts[LDS_COUNTER] != NO_WAIT) {
            put(flow, S_WAIT_LOADCNT_DSCNT + counter, counts[counter] << 8 | counts[LDS_COUNTER]);
            counts[LDS_COUNTER] = NO_WAIT;
        } else {
            put(flow, S_WAIT_LOADCNT + counter, counts[counter]);
        }
    }
}

// An earlier store is forgotten once a later access stands for it before every fence.
static void issue(Flow *flow, const KgInstruction *instruction) {
    Recent issued = {instruction, 0, facts_of(flow->machine, instruction)};
    Counter counter = counter_of(&issued);
    uint32_t kept = 0, largest = largest_count(flow->machine, counter);
    KG_FOR_EACH (Recent, access, &flow->history) {
        bool follows = counter != SCALAR_COUNTER && counter_of(access) == counter;
        if (follows && access->age < largest)
            access->age++;
        bool superseded = follows && !access->instruction->result_count &&
                          access->facts == issued.facts && !has_trait(instruction, CROSSES_LANES);
        if (access->instruction != instruction && !superseded)
            flow->history.items[kept++] = *access;
    }
    flow->history.count = kept;
    KG_PUSH(flow->arena, &flow->history, issued);
}

// The state is the wait that is still to be put, so that those of neighbouring fences become one.
static void step(Flow *flow, uint32_t place) {
    KgInstruction *instruction = flow->machine->code.items[place];
    Wait *owed = flow->state;
    wait_before(flow, place, owed);
    if (instruction->opcode == FENCE)
        return;
    if (owed->any)
        put_wait(flow, *owed);
    *owed = no_wait;
    KG_PUSH(flow->arena, &flow->out, instruction);
    // An invalidation may finish out of turn, so no count relies on it. On gfx12, later accesses
    // may pass one that reaches beyond the first level.
    if (instruction->opcode != INVALIDATE && is_access(instruction)) {
        issue(flow, instruction);
    } else if (instruction->opcode == INVALIDATE && chip_has(flow->machine, KG_GFX_12) &&
               instruction->flags & KG_ACCESS_DEVICE_SCOPE) {
        await(owed, &(Recent){instruction, 0, facts_of(flow->machine, instruction)});
    }
}

bool kg_gfx_insert_waits(KgMachine *machine) {
    Wait owed = no_wait;
    kg_gfx_follow_flow(machine, step, &owed);
    return true;
}
