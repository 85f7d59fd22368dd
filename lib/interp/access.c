// The accesses that find their index through the coordinate graph.
#include "interp/holdings.h"
#include "interp/memory.h"

static Indices find_indices(Machine *machine, const Target *target, uint32_t element) {
    Indices indices = kg_interp_find_indices(machine, element);
    if (!indices.outside || !target->storage->local)
        return indices;
    uint64_t lane = kg_trailing_zeros(indices.outside);
    const char *name = name_of(machine, indices.exceeded);
    if (indices.negative)
        FAULT(machine, lane, "it is out of bounds in shared memory: '%s' is negative", name);
    FAULT(machine, lane,
          "it is out of bounds in shared memory: '%s' is %" PRIu64 ", and its size is %" PRIu64,
          name, indices.excess, kg_launch_size(machine->launch, indices.exceeded));
}

// `places` carries each lane's place from one element to the next.
static void check_whole_bytes(Machine *machine, const Target *target, const Indices *indices,
                              uint32_t element, uint64_t *places) {
    uint32_t group = kg_byte_group(target->type), position = element % group;
    FOR_EACH_LANE (lane, machine->lanes) {
        bool outside = indices->outside >> lane & 1;
        uint64_t place =
            outside ? UINT64_MAX : target->memory->start + indices->values[lane] - position;
        if (position ? place != places[lane] : !outside && place % group)
            FAULT(
                machine, lane,
                "a store covers whole bytes: elements %u to %u must be neighbours that start on a "
                "byte, and be in bounds together",
                element - position, element - position + group - 1);
        places[lane] = place;
    }
}

static void move_pack(Machine *machine, const Target *target, const Indices *indices, uint32_t pack,
                      uint64_t *staged, uint32_t width) {
    bool store = kg_node_is(machine->access, KG_STORES);
    uint8_t *bytes = target->storage->bytes;
    FOR_EACH_LANE (lane, machine->lanes & ~indices->outside) {
        uint64_t first = kg_interp_locate(machine, target, indices->values[lane], pack, lane);
        touch_elements(machine, target, first, pack, lane, store);
        for (uint32_t i = 0; i < pack; i++)
            if (store)
                kg_store_element(target->type, bytes, first + i, staged[i * width + lane]);
            else
                staged[i * width + lane] = kg_load_element(target->type, bytes, first + i);
    }
}

static void move_pack_tags(Machine *machine, const Indices *indices, uint32_t element,
                           uint32_t pack) {
    FOR_EACH_LANE (lane, machine->lanes)
        for (uint32_t i = 0; i < pack; i++)
            kg_interp_move_tag(machine, element + i, lane,
                               indices->outside >> lane & 1 ? KG_OUT_OF_BOUNDS
                                                            : indices->values[lane] + i);
}

// `staged` has `width` lanes of each element.
static void move_elements(Machine *machine, uint64_t *staged, uint32_t count, uint32_t width) {
    const KgNode *node = machine->access;
    Target target = kg_interp_find_target(machine);
    uint32_t pack = node->packed ? kg_type_packing(node->type) : 1;
    bool shares_bytes = kg_node_is(node, KG_STORES) && pack < kg_byte_group(node->type);
    uint64_t places[MAX_LANES];
    for (uint32_t element = 0; element < count; element += pack) {
        Indices indices = find_indices(machine, &target, element);
        if (shares_bytes)
            check_whole_bytes(machine, &target, &indices, element, places);
        move_pack(machine, &target, &indices, pack, staged + (size_t)element * width, width);
        if (machine->tags)
            move_pack_tags(machine, &indices, element, pack);
    }
    kg_interp_finish_access(machine);
}

void kg_interp_access(Machine *machine) {
    const KgNode *node = machine->node;
    uint32_t count = (uint32_t)kg_access_count(machine->kernel, node);
    uint64_t *staged = kg_interp_stage_value(
        machine, node->result ? node->access.fill : node->access.value, count);
    move_elements(machine, staged, count, machine->width);
    for (uint32_t lane = 0; kg_node_is(node, KG_SCALAR) && lane < machine->width; lane++)
        staged[lane] = staged[first_lane(machine)];
    if (node->result)
        kg_interp_write(machine,
                        kg_needs_whole_wave(node) ? kg_interp_transpose(machine, staged, count)
                                                  : staged,
                        count);
}

void kg_interp_transfer(Machine *machine) {
    KgSides sides = kg_transfer_sides(machine->node);
    uint32_t count = (uint32_t)kg_access_count(machine->kernel, machine->node);
    KgExpr fill = sides.load.access.fill;
    uint32_t width = fill ? machine->width : lanes_end(machine); // a wave's tile is long and thin
    uint64_t *staged = fill ? kg_interp_stage_value(machine, fill, count)
                            : kg_interp_stage_zeros(machine, count, width);
    machine->access = &sides.load;
    move_elements(machine, staged, count, width);
    machine->access = &sides.store;
    move_elements(machine, staged, count, width);
    machine->access = machine->node;
}

// Replaces each lane's value by the old one. All lanes acquire before any releases.
static void update(Machine *machine, const Target *target, const Indices *indices, uint64_t *values,
                   const uint64_t *expected) {
    KgCombiner op = machine->node->access.atomic.op;
    uint64_t places[MAX_LANES], inside = machine->lanes & ~indices->outside;
    FOR_EACH_LANE (lane, inside) {
        places[lane] = kg_interp_locate(machine, target, indices->values[lane], 1, lane);
        touch_elements(machine, target, places[lane], 1, lane, false);
    }
    for (uint32_t turn = 0; turn < machine->width; turn++) {
        uint64_t lane = in_turn(machine, turn, machine->width);
        if (!(inside >> lane & 1))
            continue;
        touch_elements(machine, target, places[lane], 1, lane, true);
        uint64_t old = kg_load_element(target->type, target->storage->bytes, places[lane]);
        if (!expected || expected[lane] == old)
            kg_store_element(target->type, target->storage->bytes, places[lane],
                             kg_interp_combine(op, target->type, old, values[lane]));
        values[lane] = old;
    }
    FOR_EACH_LANE (lane, indices->outside)
        values[lane] = 0;
    kg_interp_finish_access(machine);
}

void kg_interp_atomic(Machine *machine) {
    const KgNode *node = machine->node;
    Target target = kg_interp_find_target(machine);
    uint32_t count = (uint32_t)kg_access_count(machine->kernel, node);
    KgExpr compare = node->access.atomic.compare;
    uint64_t *staged = kg_interp_stage_value(machine, node->access.value, count);
    const uint64_t *expected = compare ? kg_interp_read_staged(machine, 1, compare, count) : NULL;
    for (uint32_t element = 0; element < count; element++) {
        Indices indices = find_indices(machine, &target, element);
        size_t first = (size_t)element * machine->width;
        update(machine, &target, &indices, staged + first, expected ? expected + first : NULL);
        if (machine->tags)
            move_pack_tags(machine, &indices, element, 1);
    }
    if (node->result)
        kg_interp_write(machine, staged, count);
}
