// Far branches. A branch reaches 2^15 dwords either way, so long code is cut into stretches, and a
// branch over a whole stretch is relayed by a plain one at each cut. That takes no register, and
// only adds wait states, so it can come last.
#include "target/gfx/passes.h"

// Two stretches leave room for over 8,000 relays between them, and there are at most two for each
// level of nesting.
enum { STRETCH_DWORDS = 12000 };

typedef struct Relay {
    uint32_t label, onward;
} Relay;

typedef KG_VECTOR(Relay) Cut;

// `cuts[n]` lies before stretch n.
static void relay(KgMachine *machine, KgArena *arena, Cut *cuts, KgInstruction *branch,
                  uint32_t from, uint32_t to) {
    if (from + 1 >= to && to + 1 >= from)
        return;
    for (uint32_t stretch = to; stretch != from;) {
        Cut *cut = &cuts[stretch > from ? stretch-- : ++stretch];
        Relay hop = {target_of(machine)->label_count++, branch->immediate};
        KG_PUSH(arena, cut, hop);
        branch->immediate = hop.label;
    }
}

static void add_cut(KgMachine *machine, KgArena *arena, KgCode *out, const Cut *cut) {
    uint32_t beyond = target_of(machine)->label_count++;
    KG_PUSH(arena, out, bare_instruction(machine, S_BRANCH, beyond, 0));
    KG_FOR_EACH (const Relay, hop, cut) {
        KG_PUSH(arena, out, bare_instruction(machine, LABEL, hop->label, 0));
        KG_PUSH(arena, out, bare_instruction(machine, S_BRANCH, hop->onward, 0));
    }
    KG_PUSH(arena, out, bare_instruction(machine, LABEL, beyond, 0));
}

bool kg_gfx_relay_branches(KgMachine *machine) {
    const KgCode *code = &machine->code;
    uint32_t stretch = STRETCH_DWORDS / gfx_of(machine)->longest_instruction;
    if (code->count <= 2 * stretch)
        return true;
    KgArena *arena = kg_arena_create(machine->context);
    uint32_t *stretches = KG_NEW_ARRAY(arena, uint32_t, target_of(machine)->label_count);
    Cut *cuts = KG_NEW_ARRAY(arena, Cut, code->count / stretch + 1);
    KgCode out = {0};
    for (uint32_t place = 0; place < code->count; place++)
        if (code->items[place]->opcode == LABEL)
            stretches[code->items[place]->immediate] = place / stretch;
    for (uint32_t place = 0; place < code->count; place++)
        if (has_trait(code->items[place], BRANCH))
            relay(machine, arena, cuts, code->items[place], place / stretch,
                  stretches[code->items[place]->immediate]);
    for (uint32_t place = 0; place < code->count; place++) {
        if (place % stretch == 0 && cuts[place / stretch].count)
            add_cut(machine, arena, &out, &cuts[place / stretch]);
        KG_PUSH(arena, &out, code->items[place]);
    }
    replace_code(machine, &out);
    kg_arena_destroy(arena);
    return true;
}
