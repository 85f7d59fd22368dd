#include "target/gfx/flow.h"

// Returns whether `into` changed.
static bool merge(KgArena *arena, History *into, const History *from) {
    uint32_t known = into->count;
    bool changed = false;
    for (unsigned i = 0; i < SET_COUNT; i++) {
        changed |= (from->sets[i] & ~into->sets[i]) != 0;
        into->sets[i] |= from->sets[i];
    }
    KG_FOR_EACH (const Recent, recent, from) {
        uint32_t i = 0;
        while (i < known && into->items[i].instruction != recent->instruction)
            i++;
        if (i < known && into->items[i].age <= recent->age)
            continue;
        if (i < known)
            into->items[i].age = recent->age;
        else
            KG_PUSH(arena, into, *recent);
        changed = true;
    }
    return changed;
}

static void forget(History *history) {
    history->count = 0;
    memset(history->sets, 0, sizeof history->sets);
}

// `arriving` is by label: what its branches bring. A loop's head keeps that from sweep to sweep,
// and it only grows, so the sweeps end. Returns whether a head has learnt something.
static bool sweep(Flow *flow, FlowStep *step, History *arriving) {
    bool changed = false;
    flow->out.count = 0;
    forget(&flow->history);
    for (uint32_t place = 0; place < flow->machine->code.count; place++) {
        const KgInstruction *instruction = flow->machine->code.items[place];
        uint32_t label = instruction->immediate;
        step(flow, place);
        if (instruction->opcode == LABEL) {
            merge(flow->arena, &flow->history, &arriving[label]);
            if (!(instruction->flags & LOOP_HEAD))
                forget(&arriving[label]);
        } else if (has_trait(instruction, BRANCH)) {
            changed |= merge(flow->arena, &arriving[label], &flow->history) &&
                       instruction->flags & LOOP_END;
            if (instruction->opcode == S_BRANCH)
                forget(&flow->history);
        }
    }
    return changed;
}

void kg_gfx_follow_flow(KgMachine *machine, FlowStep *step, void *state) {
    Flow flow = {.machine = machine, .state = state, .arena = kg_arena_create(machine->context)};
    History *arriving = KG_NEW_ARRAY(flow.arena, History, target_of(machine)->label_count);
    while (sweep(&flow, step, arriving))
        continue;
    replace_code(machine, &flow.out);
    kg_arena_destroy(flow.arena);
}
