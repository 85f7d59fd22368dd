// Waits for address translation. In the replay mode that the kernel sets, an access that meets a
// page fault is run again from its registers, EXEC among them, however far the wave has gone on.
// So they must not change until xcnt says that it is translated, and no access that may be run
// again can come before one that must happen once (LLVM's SIInsertWaitcnts and SIMemoryLegalizer).
//
// It needs final code. The history holds the accesses that may be untranslated, and an age counts
// the later vector ones, which are translated in order. Set 0 has the counters, other than that of
// loads, on which vector accesses may be unfinished.
#include "support/bits.h"
#include "target/gfx/flow.h"

// With so many untranslated, half are waited for, which bounds the history.
enum { LONGEST_RUN = 62 };

static bool happens_once(const KgInstruction *instruction) {
    return row_of(instruction)->unit == VMEM && instruction->operand_count &&
           (has_trait(instruction, ATOMIC) ||
            (has_trait(instruction, EFFECT) && instruction->flags & KG_ACCESS_SCOPED));
}

static bool endangers(const KgMachine *machine, const KgInstruction *next,
                      const KgInstruction *access) {
    for (uint32_t i = 0; i < next->result_count; i++)
        if (overlaps_any(machine, next->values[i], kg_operands(access), access->operand_count))
            return true;
    return happens_once(next) || (row_of(access)->unit == VMEM && writes_exec(machine, next));
}

// Forgets the accesses of this unit from this age on.
static void retire(History *history, Unit unit, uint32_t age) {
    uint32_t kept = 0;
    KG_FOR_EACH (const Recent, access, history)
        if (row_of(access->instruction)->unit != unit || access->age < age)
            history->items[kept++] = *access;
    history->count = kept;
}

// An access that has finished was translated, and so were those before it.
static void see_wait(History *history, const KgInstruction *wait) {
    bool is_pair = wait->opcode >= S_WAIT_LOADCNT_DSCNT;
    Counter counter = wait->opcode - (is_pair ? S_WAIT_LOADCNT_DSCNT : S_WAIT_LOADCNT);
    uint32_t count = is_pair ? wait->immediate >> 8 : wait->immediate;
    if (!count)
        history->sets[0] &= ~(1U << counter);
    if (counter == SCALAR_COUNTER)
        retire(history, SMEM, 0);
    else if (counter == LOAD_COUNTER && !history->sets[0])
        retire(history, VMEM, count);
}

static void guard(Flow *flow, const KgInstruction *next) {
    uint32_t count = NO_WAIT;
    bool has_scalar = false;
    KG_FOR_EACH (const Recent, access, &flow->history) {
        has_scalar |= row_of(access->instruction)->unit == SMEM;
        if (endangers(flow->machine, next, access->instruction))
            count = kg_min(count, access->age);
    }
    if (flow->history.count >= LONGEST_RUN)
        count = kg_min(count, LONGEST_RUN / 2);
    if (count == NO_WAIT)
        return;
    count = has_scalar ? 0 : count;
    KG_PUSH(flow->arena, &flow->out, bare_instruction(flow->machine, S_WAIT_XCNT, count, 0));
    retire(&flow->history, VMEM, count);
    retire(&flow->history, SMEM, 0);
}

// The hardware waits by itself where scalar and vector accesses take turns. LLVM does not count a
// copy to LDS, so no wait relies on one, though its registers are guarded.
static void issue(Flow *flow, const KgInstruction *instruction) {
    History *history = &flow->history;
    Unit unit = row_of(instruction)->unit;
    bool is_counted = !has_trait(instruction, COPIES);
    if (is_counted)
        retire(history, unit == VMEM ? SMEM : VMEM, 0);
    uint32_t kept = 0;
    KG_FOR_EACH (Recent, access, history) {
        access->age += is_counted && unit == VMEM && access->age < LONGEST_RUN;
        if (access->instruction != instruction)
            history->items[kept++] = *access;
    }
    history->count = kept;
    KG_PUSH(flow->arena, history, (Recent){instruction, 0, 0});
}

static void step(Flow *flow, uint32_t place) {
    KgInstruction *next = flow->machine->code.items[place];
    Unit unit = row_of(next)->unit;
    if (has_trait(next, WAITS))
        see_wait(&flow->history, next);
    guard(flow, next);
    KG_PUSH(flow->arena, &flow->out, next);
    if (next->opcode == TENSOR_TO_LDS) // it reads its descriptor once
        return;
    if ((unit == VMEM || unit == SMEM) && next->operand_count)
        issue(flow, next);
    if (unit == VMEM && kg_gfx_counter(flow->machine, next) != LOAD_COUNTER)
        flow->history.sets[0] |= 1U << kg_gfx_counter(flow->machine, next);
}

void kg_gfx_guard_replay(KgMachine *machine) {
    kg_gfx_follow_flow(machine, step, NULL);
}
