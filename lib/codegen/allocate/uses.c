// Lists, for spilling, the uses of each value in the order of the code.
#include "codegen/allocate/spill.h"

typedef struct Listing {
    Spilling *spilling;
    uint32_t *latest; // by value: the place that defines it, or that of the last loop it entered
    Use **entered;    // by value: its ENTER of the innermost open loop
    KgIds loops;      // the places of those that are open
} Listing;

static Use *add_use(Spilling *spilling, Use model) {
    Fate *fate = &spilling->fates[model.value];
    Use *use = kg_copy(spilling->arena, &model, sizeof model);
    *(fate->last_use ? &fate->last_use->next : &fate->next_use) = use;
    return fate->last_use = use;
}

static void enter_loops(Listing *listing, KgValue value) {
    Spilling *spilling = listing->spilling;
    for (uint32_t depth = outermost_loop_after(&listing->loops, listing->latest[value]);
         depth < listing->loops.count; depth++) {
        uint32_t place = listing->latest[value] = listing->loops.items[depth];
        listing->entered[value] = add_use(spilling, (Use){.outer = listing->entered[value],
                                                          .value = value,
                                                          .place = place,
                                                          .kind = USE_ENTER});
        KG_PUSH(spilling->arena, &spilling->entering[place], listing->entered[value]);
    }
}

static void leave_loop(Listing *listing, uint32_t place) {
    const Uses *entering = &listing->spilling->entering[KG_POP(&listing->loops)];
    KG_FOR_EACH (Use *const, enter, entering) {
        KgValue value = (*enter)->value;
        add_use(listing->spilling,
                (Use){.outer = *enter, .value = value, .place = place, .kind = USE_LEAVE});
        listing->entered[value] = (*enter)->outer;
    }
}

static void list_operands(Listing *listing, uint32_t place) {
    Spilling *spilling = listing->spilling;
    const KgInstruction *instruction = spilling->machine->code.items[place];
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        Use use = {.value = kg_operands(instruction)[i], .place = place, .kind = USE_READ};
        if (!competes(spilling, use.value))
            continue;
        if (i >= read_count(instruction)) {
            use.kind = USE_FLOW;
            use.merge = merged_values(spilling->machine, spilling->partners,
                                      place)[i - instruction->condition_count];
        }
        enter_loops(listing, use.value);
        add_use(spilling, use);
    }
}

void kg_spiller_list_uses(Spilling *spilling) {
    const KgMachine *machine = spilling->machine;
    Listing listing = {.spilling = spilling,
                       .latest = KG_NEW_ARRAY(spilling->arena, uint32_t, machine->values.count),
                       .entered = KG_NEW_ARRAY(spilling->arena, Use *, machine->values.count)};
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        list_operands(&listing, place);
        for (uint32_t i = 0; i < instruction->result_count; i++)
            listing.latest[instruction->values[i]] = place;
        if (instruction->opcode == KG_M_LOOP)
            KG_PUSH(spilling->arena, &listing.loops, place);
        else if (instruction->opcode == KG_M_END_LOOP && listing.loops.count)
            leave_loop(&listing, place);
    }
}
