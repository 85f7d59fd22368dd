// Buffers and shared memory, and where an element lies in them.
#include "interp/memory.h"

#include "launch/spans.h"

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
        return add_storage(
            machine,
            (Storage){.name = node->result, .size = kg_bytes_of(node->type, size), .local = true});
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

static bool note_side(void *data, const KgNode *side) {
    Machine *machine = data;
    Storage *storage = &machine->storages.items[memory_of(machine, side->access.memory)->storage];
    storage->stored |= storage->local || kg_node_is(side, KG_STORES);
    storage->cell_shift =
        (uint32_t)kg_min(storage->cell_shift, kg_trailing_zeros(kg_unit_bytes(side->type)));
    return true;
}

static void note_access(void *machine, KgNode *node) {
    if (kg_node_is(node, KG_LOADS | KG_STORES))
        kg_visit_sides(node, note_side, machine);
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
                     .start = offset,
                     .size = size,
                     .wide = node->kind == KG_DIM_USER && wide[kg_symbol_id(kernel, node->result)]};
    }
    kg_visit_nodes(&kernel->control, note_access, machine);
    KG_FOR_EACH (Storage, storage, &machine->storages)
        if (storage->stored && !storage->local)
            kg_interp_create_cells(machine, storage);
}

Target kg_interp_find_target(const Machine *machine) {
    const KgNode *node = machine->access;
    const Memory *memory = memory_of(machine, node->access.memory);
    return (Target){memory, &machine->wave->workgroup->storages[memory->storage], node->type,
                    node->packed || node->kind == KG_OP_SEND_LOAD ||
                        node->kind == KG_OP_SEND_STORE};
}

static _Noreturn void fault_beyond(Machine *machine, const Target *target, uint64_t first,
                                   uint64_t lane) {
    const Storage *storage = target->storage;
    uint64_t count = storage->size * 8 / kg_memory_bits(target->type);
    FAULT(machine, lane, "element %" PRIu64 " is outside %s'%s', which holds %" PRIu64 " of %s",
          kg_max(first, count), storage->local ? "" : "the buffer that was passed for ",
          name_of(machine, storage->name), count, kg_type_name(target->type));
}

static _Noreturn void fault_misaligned(Machine *machine, const Storage *storage, uint64_t first,
                                       uint64_t lane) {
    FAULT(machine, lane, "the address of element %" PRIu64 " of '%s' is not aligned to 4 bytes%s",
          first, name_of(machine, storage->name),
          storage->address % DWORD ? "; a buffer is only as aligned as 'align' promises" : "");
}

uint64_t kg_interp_locate(Machine *machine, const Target *target, uint64_t index, uint32_t count,
                          uint64_t lane) {
    const Storage *storage = target->storage;
    uint64_t first = kg_index_step(index, 1, target->memory->start);
    uint64_t bits = kg_memory_bits(target->type), start = kg_index_step(first, bits, 0);
    if (target->needs_dwords && start / 8 < storage->size && (storage->address * 8 + start) % 32)
        fault_misaligned(machine, storage, first, lane);
    if (kg_index_step(count, bits, start) > storage->size * 8)
        fault_beyond(machine, target, first, lane);
    return first;
}

uint64_t *kg_interp_stage_zeros(Machine *machine, uint32_t count, uint32_t width) {
    if (machine->tags)
        kg_interp_stage_tags(machine, 0, count);
    return memset(stage(machine, 0, count), 0, (size_t)count * width * sizeof(uint64_t));
}

uint64_t *kg_interp_stage_value(Machine *machine, KgExpr value, uint32_t count) {
    if (!value)
        return kg_interp_stage_zeros(machine, count, machine->width);
    if (machine->tags)
        kg_interp_stage_tags(machine, value, count);
    return kg_interp_read_staged(machine, 0, value, count);
}
