// Relief for the scalar registers, of which there are few, and which hold every bool. Where too
// many values are live, those that live longest move to vector registers for good, and are read
// back before each use; a constant is just made again.
//
// It needs selected code, and leaves code that fits alone.
#include "support/bits.h"
#include "target/gfx/passes.h"

// Room for what is read back for one instruction, and for the gaps that alignment leaves.
enum { MARGIN = 14, FRUGAL_MARGIN = 40 };

typedef struct Relief {
    KgMachine *machine;
    KgArena *arena;
    uint32_t *births, *deaths; // by value: places
    bool *evicted;             // by value
    KgValue *homes;            // by evicted value: a vector, or a constant
    KgCode out;
    KgLocation location;
} Relief;

// A value lives to the end of the outermost loop that uses it and does not define it.
static void find_lifetimes(Relief *relief, const uint32_t *partners) {
    const KgCode *code = &relief->machine->code;
    KgIds loops = {0};
    for (uint32_t place = 0; place < code->count; place++) {
        const KgInstruction *instruction = code->items[place];
        for (uint32_t i = 0; i < value_count(instruction); i++) {
            KgValue value = instruction->values[i];
            if (!is_in(relief->machine, value, SCALAR))
                continue;
            if (i < instruction->result_count)
                relief->births[value] = place;
            uint32_t death = place;
            for (uint32_t j = loops.count; j && loops.items[j - 1] > relief->births[value]; j--)
                death = partners[loops.items[j - 1]];
            relief->deaths[value] = kg_max(relief->deaths[value], death);
        }
        if (instruction->opcode == KG_M_LOOP)
            KG_PUSH(relief->arena, &loops, place);
        else if (instruction->opcode == KG_M_END_LOOP)
            loops.count--;
    }
}

// Drops the values that died before `place`; if the rest are too many, evicts the last to die.
static bool make_room(Relief *relief, KgIds *live, uint32_t place, uint32_t limit) {
    uint32_t kept = 0, units = 0, last = 0;
    KG_FOR_EACH (const KgValue, value, live) {
        if (relief->deaths[*value] <= place)
            continue;
        if (kept && relief->deaths[*value] > relief->deaths[live->items[last]])
            last = kept;
        units += kg_value(relief->machine, *value)->size;
        live->items[kept++] = *value;
    }
    live->count = kept;
    if (units <= limit)
        return false;
    relief->evicted[live->items[last]] = true;
    live->items[last] = live->items[--live->count];
    return true;
}

static bool choose_evictions(Relief *relief) {
    const KgMachine *machine = relief->machine;
    uint32_t limit = SCALAR_COUNT - (machine->frugal ? FRUGAL_MARGIN : MARGIN);
    KgIds live = {0};
    bool any = false;
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            if (!is_in(machine, instruction->values[i], SCALAR))
                continue;
            KG_PUSH(relief->arena, &live, instruction->values[i]);
            while (make_room(relief, &live, place, limit))
                any = true;
        }
    }
    return any;
}

// What an evicted value flows to goes as well, or a marker would want them all back at once.
static bool evict_merges(Relief *relief, const uint32_t *partners) {
    const KgMachine *machine = relief->machine;
    bool any = false;
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *marker = machine->code.items[place];
        const KgInstruction *merge = merge_of(machine, partners, place);
        for (uint32_t i = 0; merge && i < flow_count(marker); i++) {
            bool spreads =
                relief->evicted[flowing(marker)[i]] && !relief->evicted[merge->values[i]];
            relief->evicted[merge->values[i]] |= spreads;
            any |= spreads;
        }
    }
    return any;
}

// In a vector, a bool takes one register.
static unsigned size_in(const KgMachine *machine, KgValue value, File file) {
    const KgValueInfo *info = kg_value(machine, value);
    return !info->is_bool ? info->size : file == SCALAR ? 2 : 1;
}

static KgValue add_copy(Relief *relief, KgValue from, KgValue like, File file) {
    KG_PUSH(relief->arena, &relief->out,
            kg_gfx_copy(relief->machine, from, file, size_in(relief->machine, like, file),
                        relief->location));
    return KG_LAST(&relief->out)->values[0];
}

// An instruction that names a value twice gets one copy, as it may read only one scalar.
static KgValue read_back(Relief *relief, KgValue value, uint32_t first_copy) {
    for (uint32_t place = first_copy; place < relief->out.count; place++)
        if (relief->out.items[place]->values[1] == relief->homes[value])
            return relief->out.items[place]->values[0];
    return add_copy(relief, relief->homes[value], value, SCALAR);
}

// Whether the value at `index` would do as well in a vector, with no copy back.
static bool reads_vectors(const KgMachine *machine, const KgInstruction *instruction,
                          uint32_t index) {
    Slot slots[MAX_SLOTS];
    if (row_of(instruction)->unit != VALU)
        return false;
    unsigned count = kg_gfx_slots(machine, instruction, slots);
    for (const Slot *slot = slots; slot < slots + count; slot++)
        if (slot->first == index)
            return slot->letter == 'x';
    return false;
}

static void rewrite_operands(Relief *relief, KgInstruction *instruction) {
    const KgMachine *machine = relief->machine;
    uint32_t first_copy = relief->out.count;
    uint32_t count =
        kg_is_marker(instruction) ? instruction->condition_count : instruction->operand_count;
    for (uint32_t i = 0; i < count; i++) {
        KgValue *operand = &kg_operands(instruction)[i], home = relief->homes[*operand];
        if (home)
            *operand = !is_constant(machine, home) &&
                               reads_vectors(machine, instruction, instruction->result_count + i)
                           ? home
                           : read_back(relief, *operand, first_copy);
    }
}

static void rewrite_flow(Relief *relief, KgInstruction *marker, const KgInstruction *merge) {
    for (uint32_t i = 0; i < flow_count(marker); i++) {
        KgValue *value = &flowing(marker)[i];
        if (relief->evicted[*value])
            *value = relief->homes[*value];
        else if (relief->evicted[merge->values[i]] && !is_constant(relief->machine, *value))
            *value = add_copy(relief, *value, *value, VECTOR);
    }
}

static void rewrite_results(Relief *relief, KgInstruction *instruction) {
    KgMachine *machine = relief->machine;
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        KgValue value = instruction->values[i];
        if (!relief->evicted[value])
            continue;
        if (kg_is_marker(instruction)) {
            kg_value(machine, value)->size = size_in(machine, value, VECTOR);
            kg_value(machine, value)->file = VECTOR;
            relief->homes[value] = value;
        } else if (instruction->opcode == KG_M_COPY &&
                   is_constant(machine, instruction->values[1])) {
            relief->homes[value] = instruction->values[1];
        } else {
            relief->homes[value] = add_copy(relief, value, value, VECTOR);
        }
    }
}

static void rewrite(Relief *relief, const uint32_t *partners) {
    KgCode *code = &relief->machine->code;
    while (evict_merges(relief, partners))
        continue;
    relief->homes = KG_NEW_ARRAY(relief->arena, KgValue, relief->machine->values.count);
    for (uint32_t place = 0; place < code->count; place++) {
        KgInstruction *instruction = code->items[place];
        relief->location = instruction->location;
        rewrite_operands(relief, instruction);
        if (kg_is_marker(instruction))
            rewrite_flow(relief, instruction, merge_of(relief->machine, partners, place));
        KG_PUSH(relief->arena, &relief->out, instruction);
        rewrite_results(relief, instruction);
    }
    replace_code(relief->machine, &relief->out);
    kg_remove_dead_values(relief->machine);
}

bool kg_gfx_relieve_scalars(KgMachine *machine) {
    KgArena *arena = kg_arena_create(machine->context);
    Relief relief = {.machine = machine,
                     .arena = arena,
                     .births = KG_NEW_ARRAY(arena, uint32_t, machine->values.count),
                     .deaths = KG_NEW_ARRAY(arena, uint32_t, machine->values.count),
                     .evicted = KG_NEW_ARRAY(arena, bool, machine->values.count)};
    const uint32_t *partners = kg_match_markers(machine, arena);
    find_lifetimes(&relief, partners);
    if (choose_evictions(&relief))
        rewrite(&relief, partners);
    kg_arena_destroy(arena);
    return true;
}
