// Block messages. Dword i of a block is dword i / width of lane i % width.
#include "interp/holdings.h"
#include "interp/memory.h"
#include "launch/spans.h"

static uint64_t find_block(Machine *machine, const Target *target, uint64_t index, uint32_t count,
                           uint64_t offset) {
    const KgNode *node = machine->node;
    const char *name = name_of(machine, node->access.memory);
    if (kg_integer_value(kg_type_of(machine->kernel, node->access.offset), offset) < 0)
        FAULT(machine, 0, "its offset in '%s' is negative", name);
    if (kg_index_step(index, 1, count) > target->memory->size)
        FAULT(machine, 0,
              "its %u elements from %" PRIu64
              " on are out of bounds in '%s', whose size is %" PRIu64,
              count, index, name, target->memory->size);
    return kg_interp_locate(machine, target, index, count, 0);
}

// Between one lane's dwords, which lie in a row in `own`, and the block that starts at `offset`.
static void move_dwords(Machine *machine, Storage *storage, uint64_t offset, uint32_t lane,
                        uint8_t *own, uint64_t size) {
    bool store = kg_node_is(machine->node, KG_STORES);
    for (uint64_t byte = 0; byte < size; byte += DWORD) {
        uint64_t at = offset + byte * machine->width + (uint64_t)lane * DWORD;
        if (storage->cells)
            kg_interp_touch(machine, storage, at, DWORD, lane, store);
        memcpy(store ? storage->bytes + at : own + byte, store ? own + byte : storage->bytes + at,
               DWORD);
    }
}

static void move_block(Machine *machine, const Target *target, uint64_t index, uint32_t count,
                       uint64_t *staged) {
    KgType type = target->type;
    bool store = kg_node_is(machine->node, KG_STORES);
    uint64_t width = machine->width, bits = kg_type_bits(type), size = kg_bytes_of(type, count);
    uint64_t first = find_block(machine, target, index, count * machine->width, index);
    KG_EXTEND(machine->arena, &machine->bytes, size);
    uint8_t *own = machine->bytes.items;
    for (uint32_t lane = 0; lane < width; lane++) {
        for (uint32_t i = 0; store && i < count; i++)
            kg_store_element(type, own, i, staged[i * width + lane]);
        move_dwords(machine, target->storage, first * bits / 8, lane, own, size);
        for (uint32_t i = 0; !store && i < count; i++)
            staged[i * width + lane] = kg_load_element(type, own, i);
        for (uint32_t i = 0; machine->tags && i < count; i++)
            kg_interp_move_tag(machine, i, lane,
                               index +
                                   ((i * bits / 32 * width + lane) * 32 + i * bits % 32) / bits);
    }
}

void kg_interp_send(Machine *machine) {
    const KgNode *node = machine->node;
    Target target = kg_interp_find_target(machine);
    uint32_t count =
        kg_element_count(machine->kernel, node->result ? node->result : node->access.value);
    uint64_t index = kg_interp_read_uniform(machine, node->access.offset, "offset");
    uint64_t *staged = kg_interp_stage_value(machine, node->access.value, count);
    if (!node->access.mask || kg_interp_read_uniform(machine, node->access.mask, "mask"))
        move_block(machine, &target, index, count, staged);
    kg_interp_finish_access(machine);
    if (node->result)
        kg_interp_write(machine, staged, count);
}

// Where element (y, x) comes in the sequence that the register holds.
static uint32_t arranged_position(const KgNode *node, uint32_t y, uint32_t x) {
    const uint32_t *block = node->access.surface.block.items;
    uint32_t packing = kg_type_packing(node->type);
    switch (node->access.surface.arrangement) {
    case KG_ARRANGE_VNNI:
        return (y / packing * block[1] + x) * packing + y % packing;
    case KG_ARRANGE_TRANSPOSED:
        return (x / packing * block[0] + y) * packing + x % packing;
    default:
        return y * block[1] + x;
    }
}

static void load_arranged(Machine *machine, const Target *target, uint64_t first, uint32_t position,
                          uint64_t *staged) {
    uint32_t packing = kg_type_packing(target->type), dword = position / packing;
    uint32_t lane = dword % machine->width,
             element = dword / machine->width * packing + position % packing;
    touch_elements(machine, target, first, 1, lane, false);
    staged[element * machine->width + lane] =
        kg_load_element(target->type, target->storage->bytes, first);
    if (machine->tags)
        kg_interp_move_tag(machine, element, lane, first - target->memory->start);
}

void kg_interp_send_2d(Machine *machine) {
    const KgNode *node = machine->node;
    const uint32_t *block = node->access.surface.block.items;
    Target target = kg_interp_find_target(machine);
    uint64_t offset = kg_interp_read_uniform(machine, node->access.offset, "offset");
    uint64_t row = kg_interp_read_uniform(machine, node->access.surface.row, "row");
    uint64_t column = kg_interp_read_uniform(machine, node->access.surface.column, "column");
    uint64_t rows = kg_interp_read_uniform(machine, node->access.surface.rows, "rows");
    uint64_t columns = kg_interp_read_uniform(machine, node->access.surface.columns, "columns");
    uint64_t pitch = kg_interp_read_uniform(machine, node->access.surface.pitch, "pitch");
    uint32_t count = kg_result_count(machine->kernel, node);
    uint32_t width = column < columns ? (uint32_t)kg_min(block[1], columns - column) : 0;
    uint64_t *staged = kg_interp_stage_value(machine, 0, count);
    for (uint32_t y = 0; width && y < block[0] && row + y < rows; y++) {
        uint64_t index = kg_index_step(row + y, pitch, kg_index_step(offset, 1, column));
        uint64_t first = find_block(machine, &target, index, width, offset);
        for (uint32_t x = 0; x < width; x++)
            load_arranged(machine, &target, first + x, arranged_position(node, y, x), staged);
    }
    kg_interp_finish_access(machine);
    kg_interp_write(machine, staged, count);
}
