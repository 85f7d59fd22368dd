// Loads, stores and sends.
#include "interp/holdings.h"
#include "interp/machine.h"
#include "launch/spans.h"

enum { DWORD = 4 };

static Memory *memory_of(const Machine *machine, KgExpr dimension) {
    return &machine->memories[kg_symbol_id(machine->kernel, dimension)];
}

static uint32_t add_storage(Machine *machine, Storage storage) {
    storage.cell_shift = 3;
    KG_PUSH(machine->arena, &machine->storages, storage);
    return machine->storages.count - 1;
}

// Pointers that share a buffer share its storage.
static uint32_t find_storage(Machine *machine, KgMap *buffers, const KgNode *node, uint64_t size) {
    if (node->kind == KG_DIM_LDS_VIEW)
        return memory_of(machine, node->dimension.base)->storage;
    if (node->kind == KG_DIM_LDS)
        return add_storage(machine,
                           (Storage){.name = node->result,
                                     .size = kg_index_step(size, kg_type_bytes(node->type), 0),
                                     .local = true});
    const KgBuffer *buffer =
        &kg_launch_pointer(machine->launch, node->dimension.base)->array->buffer;
    if (!kg_map_get(buffers, buffer->address))
        kg_map_put(machine->arena, buffers, buffer->address,
                   1 + add_storage(machine,
                                   (Storage){.name = kg_memory_root(machine->kernel, node->result),
                                             .bytes = buffer->bytes,
                                             .size = buffer->size,
                                             .address = buffer->address}));
    return kg_map_get(buffers, buffer->address) - 1;
}

static void note_access(void *data, KgNode *node) {
    Machine *machine = data;
    if (!kg_node_is(node, KG_LOADS | KG_STORES))
        return;
    Storage *storage = &machine->storages.items[memory_of(machine, node->access.memory)->storage];
    storage->stored |= storage->local || kg_node_is(node, KG_STORES);
    storage->cell_shift =
        (uint32_t)kg_min(storage->cell_shift, kg_trailing_zeros(kg_type_bytes(node->type)));
}

void kg_interp_prepare_memories(Machine *machine) {
    KgKernel *kernel = machine->kernel;
    const bool *wide = kg_find_wide_dimensions(kernel, machine->arena);
    KgMap buffers = {0};
    machine->memories = KG_NEW_ARRAY(machine->arena, Memory, kernel->symbols.count);
    KG_FOR_EACH (KgNode *const, item, &kernel->coordinates) {
        const KgNode *node = *item;
        if (!kg_node_is(node, KG_MEMORY))
            continue;
        uint64_t size = kg_launch_size(machine->launch, node->result);
        uint64_t offset = kg_launch_value(machine->launch, node->dimension.offset);
        *memory_of(machine, node->result) =
            (Memory){.storage = find_storage(machine, &buffers, node, size),
                     .start = kg_index_step(offset, kg_type_bytes(node->type), 0),
                     .size = size,
                     .wide = node->kind == KG_DIM_USER && wide[kg_symbol_id(kernel, node->result)]};
    }
    kg_visit_nodes(&kernel->control, note_access, machine);
    KG_FOR_EACH (Storage, storage, &machine->storages)
        if (storage->stored && !storage->local)
            kg_interp_create_cells(machine, storage);
}

// The memory that the operation at hand names.
typedef struct Target {
    const Memory *memory;
    Storage *storage;
    uint32_t element_size;
    bool needs_dwords;
} Target;

static Target find_target(const Machine *machine) {
    const KgNode *node = machine->node;
    const Memory *memory = memory_of(machine, node->access.memory);
    return (Target){memory, &machine->wave->workgroup->storages[memory->storage],
                    kg_type_bytes(node->type), node->packed || !kg_node_is(node, KG_ROUTED)};
}

static _Noreturn void fault_beyond(Machine *machine, const Target *target, uint64_t offset,
                                   uint64_t lane) {
    const Storage *storage = target->storage;
    uint64_t count = storage->size / target->element_size;
    FAULT(machine, lane, "element %" PRIu64 " is outside %s'%s', which holds %" PRIu64 " of %s",
          kg_max(offset / target->element_size, count),
          storage->local ? "" : "the buffer that was passed for ", name_of(machine, storage->name),
          count, kg_type_name(machine->node->type));
}

static _Noreturn void fault_misaligned(Machine *machine, const Target *target, uint64_t offset,
                                       uint64_t lane) {
    const Storage *storage = target->storage;
    FAULT(machine, lane, "the address of element %" PRIu64 " of '%s' is not aligned to 4 bytes%s",
          offset / target->element_size, name_of(machine, storage->name),
          storage->address % DWORD ? "; a buffer is only as aligned as 'align' promises" : "");
}

static uint64_t find_offset(Machine *machine, const Target *target, uint64_t index, uint32_t size,
                            uint64_t lane) {
    const Storage *storage = target->storage;
    uint64_t offset = kg_index_step(index, target->element_size, target->memory->start);
    if (target->needs_dwords && offset < storage->size && (storage->address + offset) % DWORD)
        fault_misaligned(machine, target, offset, lane);
    if (offset > storage->size || size > storage->size - offset)
        fault_beyond(machine, target, offset, lane);
    return offset;
}

static _Noreturn void fault_out_of_bounds(Machine *machine, const Indices *indices) {
    uint64_t lane = kg_trailing_zeros(indices->outside);
    const char *name = name_of(machine, indices->exceeded);
    if (indices->negative)
        FAULT(machine, lane, "it is out of bounds in shared memory: '%s' is negative", name);
    FAULT(machine, lane,
          "it is out of bounds in shared memory: '%s' is %" PRIu64 ", and its size is %" PRIu64,
          name, indices->excess, kg_launch_size(machine->launch, indices->exceeded));
}

static void move_pack(Machine *machine, const Target *target, const Indices *indices, uint32_t pack,
                      uint64_t *staged) {
    KgType type = machine->node->type;
    bool store = kg_node_is(machine->node, KG_STORES);
    uint32_t size = pack * target->element_size, width = machine->width;
    FOR_EACH_LANE (lane, machine->lanes & ~indices->outside) {
        uint64_t offset = find_offset(machine, target, indices->values[lane], size, lane);
        uint8_t *bytes = target->storage->bytes + offset;
        if (target->storage->cells)
            kg_interp_touch(machine, target->storage, offset, size, lane);
        for (uint32_t i = 0; i < pack; i++, bytes += target->element_size)
            if (store)
                kg_store_bits(type, bytes, staged[i * width + lane]);
            else
                staged[i * width + lane] = kg_load_bits(type, bytes);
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

static void stage_value(Machine *machine, KgExpr value, uint32_t count, uint64_t *staged) {
    if (machine->tags)
        kg_interp_stage_tags(machine, value, count);
    if (value)
        kg_interp_read_all(machine, value, count, staged);
    else
        memset(staged, 0, (size_t)count * machine->width * sizeof *staged);
}

void kg_interp_access(Machine *machine) {
    const KgNode *node = machine->node;
    Target target = find_target(machine);
    uint32_t count = (uint32_t)kg_access_count(machine->kernel, node);
    uint32_t pack = node->packed ? kg_type_packing(node->type) : 1;
    uint64_t *staged = stage(machine, 0, count);
    stage_value(machine, node->result ? node->access.fill : node->access.value, count, staged);
    for (uint32_t element = 0; element < count; element += pack) {
        Indices indices = kg_interp_find_indices(machine, element);
        if (indices.outside && target.storage->local)
            fault_out_of_bounds(machine, &indices);
        move_pack(machine, &target, &indices, pack, staged + (size_t)element * machine->width);
        if (machine->tags)
            move_pack_tags(machine, &indices, element, pack);
    }
    kg_interp_finish_access(machine);
    for (uint32_t lane = 0; kg_node_is(node, KG_SCALAR) && lane < machine->width; lane++)
        staged[lane] = staged[first_lane(machine)];
    if (node->result)
        kg_interp_write(machine, staged, count);
}

static uint64_t find_block(Machine *machine, const Target *target, uint64_t index, uint32_t count) {
    const KgNode *node = machine->node;
    const char *name = name_of(machine, node->access.memory);
    if (kg_integer_value(kg_type_of(machine->kernel, node->access.offset), index) < 0)
        FAULT(machine, 0, "its offset in '%s' is negative", name);
    if (kg_index_step(index, 1, count) > target->memory->size)
        FAULT(machine, 0,
              "its %u elements from %" PRIu64
              " on are out of bounds in '%s', whose size is %" PRIu64,
              count, index, name, target->memory->size);
    return find_offset(machine, target, index, count * target->element_size, 0);
}

// Dword i of the block is dword i / width of lane i % width, so a 64-bit element lies in two
// pieces.
static void move_block(Machine *machine, const Target *target, uint64_t offset, uint32_t count,
                       uint64_t *staged) {
    bool store = kg_node_is(machine->node, KG_STORES);
    uint32_t size = target->element_size, piece = (uint32_t)kg_min(size, DWORD);
    KgType piece_type = kg_type_with(KG_UNSIGNED, piece * 8);
    for (uint32_t byte = 0; byte < count * size; byte += piece) {
        uint64_t *values = staged + (size_t)(byte / size) * machine->width;
        uint64_t at = offset + (uint64_t)(byte / DWORD) * DWORD * machine->width + byte % DWORD;
        uint32_t shift = byte % size * 8;
        for (uint32_t lane = 0; lane < machine->width; lane++, at += DWORD) {
            if (target->storage->cells)
                kg_interp_touch(machine, target->storage, at, piece, lane);
            if (machine->tags && !shift)
                kg_interp_move_tag(machine, byte / size, lane, (at - target->memory->start) / size);
            if (store)
                kg_store_bits(piece_type, target->storage->bytes + at, values[lane] >> shift);
            else
                values[lane] |= kg_load_bits(piece_type, target->storage->bytes + at) << shift;
        }
    }
}

void kg_interp_send(Machine *machine) {
    const KgNode *node = machine->node;
    Target target = find_target(machine);
    uint32_t count =
        kg_element_count(machine->kernel, node->result ? node->result : node->access.value);
    uint64_t *staged = stage(machine, 0, count);
    uint64_t index = kg_interp_read_uniform(machine, node->access.offset, "offset");
    stage_value(machine, node->access.value, count, staged);
    if (!node->access.mask || kg_interp_read_uniform(machine, node->access.mask, "mask"))
        move_block(machine, &target, find_block(machine, &target, index, count * machine->width),
                   count, staged);
    kg_interp_finish_access(machine);
    if (node->result)
        kg_interp_write(machine, staged, count);
}
