// Chooses what to spill, in one walk with the set of values that are in registers. When that set is
// full, the value whose next use is furthest leaves it, as in Belady's algorithm; so those that a
// loop does not use go before those that it does. Constants go first of all.
//
// A choice may reach back: a value that is evicted in a loop cannot come round in its register, and
// a marker's result that is evicted before its first use is better merged in the refuge. Either
// only frees registers, so what was decided since still holds.
#include "codegen/allocate/spill.h"

typedef struct Residence {
    Use *entered;   // the ENTER of the innermost open loop that uses the value
    uint32_t index; // in `residents`, plus 1; 0 if it is in no register
    uint32_t since; // the place at which it got its register
    uint32_t busy;  // one past the place of the latest instruction that needs it in a register
    bool was_used;
} Residence;

// An `if` whose first arm is open.
typedef struct Branch {
    uint32_t start, middle, end; // the places of its markers
    KgIds sleepers;              // which only the second arm needs
} Branch;

typedef struct Eviction {
    Spilling *spilling;
    const KgMachine *machine;
    Residence *residences; // by value
    KgIds residents;
    uint32_t taken; // units
    uint32_t place;
    KG_VECTOR(Branch) branches;
} Eviction;

static uint32_t size_of(const Eviction *eviction, KgValue value) {
    return kg_value(eviction->machine, value)->size;
}

static bool is_resident(const Eviction *eviction, KgValue value) {
    return eviction->residences[value].index;
}

static void add_resident(Eviction *eviction, KgValue value) {
    KG_PUSH(eviction->spilling->arena, &eviction->residents, value);
    eviction->residences[value].index = eviction->residents.count;
    eviction->taken += size_of(eviction, value);
}

static void admit(Eviction *eviction, KgValue value) {
    if (is_resident(eviction, value))
        return;
    add_resident(eviction, value);
    eviction->residences[value].since = eviction->place;
}

// The last resident takes its index, so a loop that drops goes backwards.
static void drop(Eviction *eviction, KgValue value) {
    uint32_t index = eviction->residences[value].index;
    KgValue last = eviction->residents.items[index - 1] = KG_LAST(&eviction->residents);
    eviction->residents.count--;
    eviction->residences[last].index = index;
    eviction->residences[value].index = 0;
    eviction->taken -= size_of(eviction, value);
    note_leaving(&eviction->spilling->fates[value], eviction->place);
}

static bool needs_register(const Spilling *spilling, const Use *use) {
    if (use->kind == USE_LEAVE)
        return !use->outer->cancelled;
    return use->kind != USE_FLOW || !spilling->fates[use->merge].demoted;
}

// NULL if the value has no more need of a register.
static const Use *next_use(const Eviction *eviction, KgValue value) {
    Use **use = &eviction->spilling->fates[value].next_use;
    while (*use && !needs_register(eviction->spilling, *use))
        *use = (*use)->next;
    return *use;
}

// Those of one place are in the order of their kinds.
static void pass_uses(const Eviction *eviction, KgValue value, UseKind last) {
    Use **use = &eviction->spilling->fates[value].next_use;
    while (*use && (*use)->place <= eviction->place && (*use)->kind <= last)
        *use = (*use)->next;
}

// The open `if` whose second arm has all the uses that are left, or NULL.
static Branch *branch_that_needs(const Eviction *eviction, const Use *use) {
    uint32_t last = eviction->spilling->fates[use->value].last_use->place;
    for (uint32_t depth = eviction->branches.count; depth--;) {
        Branch *branch = &eviction->branches.items[depth];
        if (use->place <= branch->end)
            return use->place > branch->middle && last <= branch->end ? branch : NULL;
    }
    return NULL;
}

// Frees a register that nothing will read on any path from here.
static bool drop_if_idle(Eviction *eviction, KgValue value) {
    const Use *use = next_use(eviction, value);
    Branch *branch = use ? branch_that_needs(eviction, use) : NULL;
    if (use && !branch)
        return false;
    if (branch && eviction->residences[value].since <= branch->start)
        KG_PUSH(eviction->spilling->arena, &branch->sleepers, value);
    drop(eviction, value);
    return true;
}

static void evict(Eviction *eviction, KgValue value) {
    Spilling *spilling = eviction->spilling;
    const Residence *residence = &eviction->residences[value];
    Fate *fate = &spilling->fates[value];
    fate->stored = true;
    fate->demoted |=
        !residence->was_used && kg_is_marker(kg_value(eviction->machine, value)->definition);
    for (Use *enter = residence->entered; enter && !enter->cancelled; enter = enter->outer)
        enter->cancelled = true;
    // What a marker reads, it reads before its results need any room.
    bool after = kg_is_marker(eviction->machine->code.items[eviction->place]);
    KG_PUSH(spilling->arena, &spilling->evicted[eviction->place + after], value);
    drop(eviction, value);
}

static bool is_busy(const Eviction *eviction, KgValue value) {
    return eviction->residences[value].busy > eviction->place;
}

// At the end of a loop, what it only reads goes before what it would have to store on every trip.
static uint64_t distance_of(const Eviction *eviction, KgValue value) {
    const Use *use = next_use(eviction, value);
    return (uint64_t)(constant_of(eviction->machine, value) != 0) << 34 |
           (uint64_t)use->place << 1 | (use->kind == USE_LEAVE);
}

// Values that are made together and used together are likely a tuple, of which a part is no use.
static void evict_with_siblings(Eviction *eviction, KgValue victim) {
    const KgInstruction *definition = kg_value(eviction->machine, victim)->definition;
    uint32_t place = next_use(eviction, victim)->place;
    evict(eviction, victim);
    if (definition->result_count == 1 ||
        (kg_is_marker(definition) && kg_is_marker(eviction->machine->code.items[place])))
        return;
    for (uint32_t i = eviction->residents.count; i--;) {
        KgValue value = eviction->residents.items[i];
        if (kg_value(eviction->machine, value)->definition != definition ||
            is_busy(eviction, value))
            continue;
        const Use *use = next_use(eviction, value);
        if (use && use->place == place)
            evict(eviction, value);
    }
}

// As far as the instruction in hand allows.
static void make_room(Eviction *eviction, uint32_t units) {
    uint32_t room = eviction->spilling->room;
    while (eviction->taken + units > room) {
        KgValue victim = 0;
        uint64_t furthest = 0;
        for (uint32_t i = eviction->residents.count; i--;) {
            KgValue value = eviction->residents.items[i];
            if (is_busy(eviction, value) || drop_if_idle(eviction, value))
                continue;
            uint64_t distance = distance_of(eviction, value);
            if (distance >= furthest) {
                furthest = distance;
                victim = value;
            }
        }
        if (!victim || eviction->taken + units <= room)
            return;
        evict_with_siblings(eviction, victim);
    }
}

static void read_operands(Eviction *eviction, const KgInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        KgValue value = kg_operands(instruction)[i];
        if (!competes(eviction->spilling, value))
            continue;
        eviction->residences[value].was_used = true;
        pass_uses(eviction, value, USE_FLOW);
        if (i < read_count(instruction)) {
            admit(eviction, value);
            eviction->residences[value].busy = eviction->place + 1;
        }
    }
}

// The room for what is copied into operand tuples: constants, values of other files, and repeats.
static uint32_t gathered_units(const Eviction *eviction, const KgInstruction *instruction,
                               const KgConstraints *constraints) {
    uint32_t units = 0;
    for (const KgTuple *tuple = constraints->tuples;
         tuple < constraints->tuples + constraints->tuple_count; tuple++) {
        RegisterClass class = tuple_class(eviction->machine, instruction, constraints, tuple);
        if (tuple->first < instruction->result_count || class.file != eviction->spilling->file)
            continue;
        const KgValue *values = instruction->values + tuple->first;
        for (uint32_t i = 0; i < tuple->count; i++)
            if (!is_tied(constraints, tuple->first + i - instruction->result_count) &&
                (!competes(eviction->spilling, values[i]) || (i && values[i] == values[i - 1])))
                units += class.size;
    }
    return units;
}

static void visit_instruction(Eviction *eviction, const KgInstruction *instruction) {
    const Spilling *spilling = eviction->spilling;
    KgConstraints constraints = {0};
    if (instruction->opcode != KG_M_COPY)
        spilling->model->constrain(eviction->machine, instruction, &constraints);
    uint32_t gathered = gathered_units(eviction, instruction, &constraints);
    read_operands(eviction, instruction);
    make_room(eviction, gathered);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (is_resident(eviction, kg_operands(instruction)[i]) &&
            (!constraints.early_clobber || is_tied(&constraints, i)))
            drop_if_idle(eviction, kg_operands(instruction)[i]);
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        if (!competes(spilling, instruction->values[i]))
            continue;
        admit(eviction, instruction->values[i]);
        eviction->residences[instruction->values[i]].busy = eviction->place + 1;
    }
    make_room(eviction, constraints.early_clobber ? gathered : 0);
}

// Room for the copies that go from slot to slot of scratch, and for constants on their way there.
static uint32_t spare_units(const Eviction *eviction, const KgInstruction *marker) {
    const KgValue *merged =
        merged_values(eviction->machine, eviction->spilling->partners, eviction->place);
    uint32_t widest = 0;
    for (uint32_t i = 0; i < flow_count_of(marker); i++)
        widest = (uint32_t)kg_max(widest, size_of(eviction, merged[i]));
    return 2 * widest;
}

// Makes room for what flows out of the arm or the loop that began at `start`. A value that was made
// there will be in its result's register already, and one that is in the refuge had best stay.
static void hand_over(Eviction *eviction, const KgInstruction *marker, uint32_t start,
                      uint32_t spare) {
    const Spilling *spilling = eviction->spilling;
    const KgValue *merged = merged_values(eviction->machine, spilling->partners, eviction->place);
    uint32_t units = spare, in_place = 0;
    for (uint32_t i = 0; i < flow_count_of(marker); i++) {
        KgValue value = kg_operands(marker)[marker->condition_count + i];
        Residence *residence = &eviction->residences[value];
        Fate *fate = &spilling->fates[merged[i]];
        uint32_t size = size_of(eviction, merged[i]);
        if (!competes(spilling, merged[i]))
            continue;
        fate->demoted |= units + size > spilling->room ||
                         (competes(spilling, value) && !is_resident(eviction, value) &&
                          !constant_of(eviction->machine, value));
        if (fate->demoted)
            continue;
        units += size;
        if (is_resident(eviction, value) && residence->since > start && !is_busy(eviction, value)) {
            residence->busy = eviction->place + 1;
            in_place += size;
        }
    }
    make_room(eviction, units - in_place);
}

// What an arm made or reloaded is not there on the other path.
static void close_arm(Eviction *eviction, uint32_t start) {
    for (uint32_t i = eviction->residents.count; i--;)
        if (eviction->residences[eviction->residents.items[i]].since > start)
            drop(eviction, eviction->residents.items[i]);
}

static void take_results(Eviction *eviction, const KgInstruction *marker, uint32_t spare) {
    for (uint32_t i = 0; i < marker->result_count; i++) {
        KgValue value = marker->values[i];
        if (competes(eviction->spilling, value) && !eviction->spilling->fates[value].demoted)
            admit(eviction, value);
        make_room(eviction, spare);
    }
}

// All that the loop uses is reloaded before it, unless it is evicted again.
static void enter_loop(Eviction *eviction, const KgInstruction *loop, uint32_t spare) {
    const Uses *entering = &eviction->spilling->entering[eviction->place];
    KG_FOR_EACH (Use *const, enter, entering) {
        eviction->residences[(*enter)->value].entered = *enter;
        pass_uses(eviction, (*enter)->value, USE_ENTER);
    }
    take_results(eviction, loop, spare);
    KG_FOR_EACH (Use *const, enter, entering) {
        if (!(*enter)->cancelled)
            admit(eviction, (*enter)->value);
        make_room(eviction, spare);
    }
}

static void leave_loop(Eviction *eviction, const KgInstruction *end, uint32_t spare) {
    const Spilling *spilling = eviction->spilling;
    uint32_t start = spilling->partners[eviction->place];
    hand_over(eviction, end, start, spare);
    KG_FOR_EACH (Use *const, enter, &spilling->entering[start]) {
        eviction->residences[(*enter)->value].entered = (*enter)->outer;
        pass_uses(eviction, (*enter)->value, USE_LEAVE);
    }
}

static void switch_arms(Eviction *eviction, const KgInstruction *marker, uint32_t spare) {
    hand_over(eviction, marker, KG_LAST(&eviction->branches).start, spare);
    Branch branch = KG_POP(&eviction->branches);
    close_arm(eviction, branch.start);
    KG_FOR_EACH (const KgValue, value, &branch.sleepers)
        add_resident(eviction, *value);
}

static void visit_marker(Eviction *eviction, const KgInstruction *marker) {
    const uint32_t *partners = eviction->spilling->partners;
    uint32_t partner = partners[eviction->place], spare = spare_units(eviction, marker);
    read_operands(eviction, marker);
    if (marker->opcode == KG_M_IF) {
        make_room(eviction, 0);
        KG_PUSH(eviction->spilling->arena, &eviction->branches,
                (Branch){.start = eviction->place, .middle = partner, .end = partners[partner]});
    } else if (marker->opcode == KG_M_ELSE && eviction->branches.count) {
        switch_arms(eviction, marker, spare);
    } else if (marker->opcode == KG_M_END_IF) {
        close_arm(eviction, partner);
        take_results(eviction, marker, spare);
    } else if (marker->opcode == KG_M_LOOP) {
        enter_loop(eviction, marker, spare);
    } else {
        leave_loop(eviction, marker, spare);
    }
}

void kg_spiller_evict(Spilling *spilling) {
    const KgMachine *machine = spilling->machine;
    Eviction eviction = {.spilling = spilling,
                         .machine = machine,
                         .residences =
                             KG_NEW_ARRAY(spilling->arena, Residence, machine->values.count)};
    KG_RESERVE(spilling->arena, &eviction.residents, (size_t)spilling->room + 1);
    for (; eviction.place < machine->code.count; eviction.place++) {
        const KgInstruction *instruction = machine->code.items[eviction.place];
        (kg_is_marker(instruction) ? visit_marker : visit_instruction)(&eviction, instruction);
    }
}
