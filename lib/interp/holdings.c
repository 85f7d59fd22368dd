// Every value of the first workgroup, in a register or in shared memory, carries a tag.
#include "interp/holdings.h"

#include "interp/machine.h"

typedef struct Tag {
    KgTensorElement origin;
    uint32_t holder; // where in the watched register it has been: an index of `stored`, plus 1
} Tag;

typedef struct Tags {
    Tag **registers; // by wave, then symbol id: slot by slot, a tag for each lane
    KgMap places;    // from a storage and a byte in it to an index of `shared`, plus 1
    KG_VECTOR(Tag) shared;
    KG_VECTOR(Tag) staged; // of the value at hand: element by element, a tag for each lane
    KG_VECTOR(Tag) source; // what `staged` was, once its tags begin to change lanes
    KgWalk walk;
} Tags;

void kg_interp_prepare_tags(Machine *machine) {
    KgHoldings *holdings = machine->options.holdings;
    KgKernel *kernel = machine->kernel;
    if (!holdings)
        return;
    size_t count = (size_t)kg_symbol(kernel, holdings->name)->count * machine->width;
    holdings->width = machine->width;
    holdings->loaded = KG_NEW_ARRAY(kernel->arena, KgTensorElement, count);
    holdings->stored = KG_NEW_ARRAY(kernel->arena, KgTensorElement, count);
    machine->tags = KG_NEW(machine->arena, Tags);
    machine->tags->walk = (KgWalk){.kernel = kernel, .arena = machine->arena};
    machine->tags->registers =
        KG_NEW_ARRAY(machine->arena, Tag *, (size_t)machine->wave_count * kernel->symbols.count);
}

static bool is_followed(const Machine *machine) {
    return machine->wave->id <= machine->wave_count;
}

// The register's own number for an element of a part, even where the operation names slots.
static uint32_t element_of(Machine *machine, KgExpr name_or_part, uint32_t element) {
    KgIds slots = kg_register_permutation(machine->kernel, name_or_part);
    element += kg_interp_first_element(machine, name_or_part);
    for (uint32_t i = 0; machine->by_slot && i < slots.count; i++)
        if (slots.items[i] == element)
            return i;
    return element;
}

static Tag *tags_of(Machine *machine, KgExpr name_or_part, uint32_t element) {
    const KgKernel *kernel = machine->kernel;
    Tag **tags = &machine->tags->registers[machine->wave->index * kernel->symbols.count +
                                           kg_symbol_id(kernel, name_or_part)];
    if (!*tags)
        *tags = KG_NEW_ARRAY(machine->arena, Tag,
                             (size_t)kg_symbol(kernel, name_or_part)->count * machine->width);
    return *tags + (size_t)element_of(machine, name_or_part, element) * machine->width;
}

static Tag *staged_tags(const Machine *machine, uint32_t element) {
    return machine->tags->staged.items + (size_t)element * machine->width;
}

static void inherit(const Machine *machine, Tag *tags, const Tag *operand) {
    for (uint32_t lane = 0; lane < machine->width; lane++) {
        if (!tags[lane].origin.user)
            tags[lane].origin = operand[lane].origin;
        if (!tags[lane].holder)
            tags[lane].holder = operand[lane].holder;
    }
}

// An operand that is broadcast says nothing of where an element belongs.
void kg_interp_stage_tags(Machine *machine, KgExpr value, uint32_t count) {
    KgKernel *kernel = machine->kernel;
    Tags *tags = machine->tags;
    if (!is_followed(machine))
        return;
    tags->staged.count = tags->source.count = 0;
    KG_EXTEND(machine->arena, &tags->staged, (size_t)count * machine->width);
    const KgIds *order = value ? kg_walk_afresh(&tags->walk, value) : &(KgIds){0};
    KG_FOR_EACH (const KgExpr, expr, order)
        if (kg_is_name(kernel, *expr) && kg_symbol(kernel, *expr)->kind == KG_REGISTER &&
            kg_element_count(kernel, *expr) == count)
            for (uint32_t element = 0; element < count; element++)
                inherit(machine, staged_tags(machine, element), tags_of(machine, *expr, element));
}

static void move_shared_tag(Machine *machine, Tag *tag, uint64_t index) {
    Tags *tags = machine->tags;
    const KgNode *node = machine->access;
    const Memory *memory = &machine->memories[kg_symbol_id(machine->kernel, node->access.memory)];
    uint64_t place = kg_map_pair(memory->storage,
                                 (uint32_t)((memory->start + index) * kg_memory_bits(node->type)));
    uint32_t number = kg_map_get(&tags->places, place);
    if (!number) {
        KG_PUSH(machine->arena, &tags->shared, (Tag){0});
        kg_map_put(machine->arena, &tags->places, place, number = tags->shared.count);
    }
    if (kg_node_is(node, KG_STORES))
        tags->shared.items[number - 1] = *tag;
    else
        *tag = tags->shared.items[number - 1];
}

static void note_first(KgTensorElement *known, KgTensorElement found) {
    if (!known->user)
        *known = found;
}

// An atomic both stores and loads.
static void move_global_tag(const Machine *machine, Tag *tag, KgTensorElement moved) {
    if (kg_node_is(machine->access, KG_STORES) && tag->holder)
        note_first(&machine->options.holdings->stored[tag->holder - 1], moved);
    if (kg_node_is(machine->access, KG_LOADS))
        *tag = (Tag){.origin = moved};
}

void kg_interp_move_tag(Machine *machine, uint32_t element, uint64_t lane, uint64_t index) {
    if (!is_followed(machine))
        return;
    const KgNode *node = machine->access;
    Tag *tag = &staged_tags(machine, element)[lane];
    KgTensorElement moved = {node->access.memory, index};
    if (kg_declaration(machine->kernel, moved.user)->kind != KG_DIM_USER)
        move_shared_tag(machine, tag, index);
    else
        move_global_tag(machine, tag, moved);
}

void kg_interp_carry_tag(Machine *machine, size_t to, size_t from) {
    Tags *tags = machine->tags;
    if (!is_followed(machine))
        return;
    while (tags->source.count < tags->staged.count) {
        Tag next = tags->staged.items[tags->source.count];
        KG_PUSH(machine->arena, &tags->source, next);
    }
    tags->staged.items[to] = tags->source.items[from];
}

void kg_interp_write_tags(Machine *machine) {
    const KgNode *node = machine->node;
    const KgHoldings *holdings = machine->options.holdings;
    if (!is_followed(machine))
        return;
    const KgSymbol *symbol = kg_symbol(machine->kernel, node->result);
    uint32_t count = kg_element_count(machine->kernel, node->result);
    bool scalar = symbol->register_class == KG_SGPR;
    if (node->kind == KG_OP_REDUCE || node->kind == KG_OP_SEED_PRNG)
        kg_interp_stage_tags(machine, 0, count);
    else if (!kg_node_is(node, KG_LOADS | KG_ACROSS_LANES))
        kg_interp_stage_tags(
            machine, node->kind == KG_OP_ASSIGN ? node->assign.value : node->matrix.c, count);
    uint32_t staged = machine->tags->staged.count / machine->width;
    for (uint32_t element = 0; element < count; element++) {
        Tag *tags = tags_of(machine, node->result, element);
        uint32_t first = element_of(machine, node->result, element) * machine->width;
        FOR_EACH_LANE (lane, scalar ? kg_low_mask(machine->width) : machine->wave->mask) {
            bool once = scalar || kg_node_is(node, KG_SCALAR);
            tags[lane] = staged_tags(machine, element % staged)[once ? first_lane(machine) : lane];
            if (symbol->expr != holdings->name || machine->wave->index != holdings->wave)
                continue;
            tags[lane].holder = first + (uint32_t)lane + 1;
            note_first(&holdings->loaded[first + lane], tags[lane].origin);
        }
    }
}
