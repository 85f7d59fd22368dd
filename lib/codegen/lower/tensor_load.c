// load_tiled_tdm_to_lds. A rectangle on both sides is one instruction where the chip has it.
// Otherwise the lanes take the tile in slices, in as many rounds as that needs.
#include "codegen/back_end.h"
#include "codegen/lower/transfer.h"
#include "ir/evaluate.h"

// An element under a byte is no element to the chip, so such a tile is copied as bytes.
static bool is_whole_bytes(Lowering *lowering, KgType type, KgExpr count) {
    return kg_facts_multiple(kg_facts(lowering->symbolic, count)) % kg_byte_group(type) == 0;
}

static KgValue lower_count(Lowering *lowering, KgType type, KgExpr count) {
    KgEmitter *emitter = &lowering->emitter;
    uint32_t group = kg_byte_group(type);
    KgValue value = kg_lower_first_lane(lowering, kg_lower_value(lowering, count)).low;
    if (group == 1)
        return value;
    return kg_emit_with(emitter, KG_M_MULTIPLY,
                        kg_emit_with(emitter, KG_M_SHIFT_RIGHT, value, kg_trailing_zeros(group)),
                        (uint32_t)kg_bytes_of(type, group));
}

static Address lower_corner(Lowering *lowering, const KgNode *side, const KgTileAccess *tile) {
    return kg_lower_address(lowering, side, tile->corner->runs.items, tile->corner->wide, true);
}

static const char *describe_target(Lowering *lowering, const KgNode *store, KgValue *operands) {
    KgMachine *machine = lowering->machine;
    KgTileAccess tile;
    const char *obstacle = kg_analyse_tile(lowering->symbolic, store, &tile);
    uint64_t pitch;
    if (obstacle)
        return obstacle;
    if (!kg_is_constant(lowering->kernel, tile.pitch, &pitch) || pitch < tile.columns ||
        pitch > machine->chip->lds_size || (pitch | tile.columns) % kg_byte_group(store->type))
        return "its rows in LDS are not a constant number of bytes apart";
    Address corner = lower_corner(lowering, store, &tile);
    operands[KG_TENSOR_LDS_ADDRESS] = kg_lower_whole_offset(lowering, &corner, true);
    operands[KG_TENSOR_TILE_ROWS] = kg_dword(machine, tile.rows);
    operands[KG_TENSOR_TILE_COLUMNS] = kg_dword(
        machine, (uint32_t)kg_bytes_of(store->type, tile.columns) / kg_unit_bytes(store->type));
    operands[KG_TENSOR_ROW_PADDING] =
        kg_dword(machine, (uint32_t)kg_bytes_of(store->type, pitch - tile.columns));
    return NULL;
}

static const char *describe_source(Lowering *lowering, const KgNode *load, KgValue *operands) {
    KgEmitter *emitter = &lowering->emitter;
    KgTileAccess tile;
    const char *obstacle = kg_analyse_tile(lowering->symbolic, load, &tile);
    if (obstacle)
        return obstacle;
    if (!tile.corner->runs.items[0].alignment ||
        !is_whole_bytes(lowering, load->type, tile.pitch) ||
        !is_whole_bytes(lowering, load->type, tile.columns_within))
        return "its rows may start or end inside a byte";
    Address corner = lower_corner(lowering, load, &tile);
    KgValue zero = kg_dword(lowering->machine, 0);
    KgScalar base = kg_expand_binary(
        emitter, KG_ADD, KG_U64,
        (KgScalar){corner.operands[KG_ACCESS_BASE_LOW], corner.operands[KG_ACCESS_BASE_HIGH]},
        (KgScalar){kg_lower_whole_offset(lowering, &corner, true), zero});
    operands[KG_TENSOR_BASE_LOW] = base.low;
    operands[KG_TENSOR_BASE_HIGH] = base.high;
    operands[KG_TENSOR_ROWS] = kg_emit_select(emitter, corner.in_bounds,
                                              lower_count(lowering, KG_U8, tile.rows_within), zero);
    operands[KG_TENSOR_COLUMNS] = lower_count(lowering, load->type, tile.columns_within);
    operands[KG_TENSOR_PITCH] = lower_count(lowering, load->type, tile.pitch);
    return NULL;
}

// Returns why it could not, or NULL.
static const char *emit_tensor_load(Lowering *lowering, const KgSides *sides) {
    if (!kg_chip_has(lowering->machine->chip, KG_FEATURE_TDM))
        return "the chip has no TDM";
    KgValue operands[KG_TENSOR_OPERAND_COUNT];
    const char *obstacle = describe_target(lowering, &sides->store, operands);
    if (obstacle || (obstacle = describe_source(lowering, &sides->load, operands)))
        return obstacle;
    KgInstruction model = {.opcode = KG_M_TENSOR_LOAD,
                           .flags = kg_lower_transfer_flags(lowering, sides),
                           .bytes = (uint16_t)kg_unit_bytes(sides->load.type),
                           .operand_count = KG_TENSOR_OPERAND_COUNT};
    if (!kg_takes(lowering->machine, &model, operands))
        return "the chip does not take rows of this length or padding";
    kg_emit(&lowering->emitter, &model, operands, NULL);
    return NULL;
}

static uint32_t size_of(const Lowering *lowering, KgExpr dimension) {
    uint64_t size = 1;
    kg_known_size(lowering->kernel,
                  kg_dimension_size(lowering->kernel, dimension, lowering->machine->wave), &size);
    return (uint32_t)size;
}

// The longest up to `wanted`, or else the shortest, that kg_analyse_slice allows and that cuts
// through no pack and no byte.
static uint32_t choose_slice(const Lowering *lowering, const KgNode *load, uint32_t wanted) {
    const KgIds *elements = &load->access.elements;
    uint32_t unit = load->packed ? kg_type_packing(load->type) : kg_byte_group(load->type);
    uint32_t spanned = 1, best = 0;
    for (uint32_t i = elements->count; i--;) {
        uint32_t size = size_of(lowering, elements->items[i]);
        for (uint32_t part = 1; part <= size; part++) {
            if (best && spanned * part > wanted)
                return best;
            if (size % part == 0 && spanned * part % unit == 0)
                best = spanned * part;
        }
        spanned *= size;
    }
    return spanned;
}

// What differs between lanes is read in the first active one.
static void give_first_lane(Lowering *lowering) {
    const KgKernel *kernel = lowering->kernel;
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        if (kg_is_edge(*node))
            continue;
        KgValue *given = &lowering->given[kg_symbol_id(kernel, (*node)->result)];
        if (*given || (*node)->kind == KG_DIM_WORKITEM || (*node)->kind == KG_DIM_LANE)
            *given = kg_lower_first_lane(lowering, kg_lower_value(lowering, (*node)->result)).low;
    }
}

static void give_elements(Lowering *lowering, const KgIds *elements, KgScalar number) {
    KgEmitter *emitter = &lowering->emitter;
    for (uint32_t i = elements->count; i--;) {
        uint32_t size = size_of(lowering, elements->items[i]);
        lowering->given[kg_symbol_id(lowering->kernel, elements->items[i])] =
            kg_expand_with(emitter, KG_REMAINDER, KG_U32, number, size).low;
        number = kg_expand_with(emitter, KG_DIVIDE, KG_U32, number, size);
    }
}

static void spread_over_lanes(Lowering *lowering, const KgSides *sides) {
    KgEmitter *emitter = &lowering->emitter;
    KgMachine *machine = lowering->machine;
    // Only as many lanes work as the last wave has.
    uint32_t lanes = (kg_machine_workgroup_size(machine) - 1) % machine->wave + 1;
    uint32_t count = (uint32_t)kg_access_count(lowering->kernel, &sides->load);
    uint32_t widest = machine->chip->access_bytes * 8 / kg_memory_bits(sides->load.type);
    uint32_t slice = choose_slice(lowering, &sides->load, (uint32_t)kg_min(count / lanes, widest));
    KgValue lane = kg_lower_entry(lowering, KG_M_LANE_ID, 0);
    KgValue own = kg_emit_with(emitter, KG_M_MULTIPLY, lane, slice);
    for (uint32_t done = 0; done < count && kg_lower_has_room(lowering); done += lanes * slice) {
        KgValue taken = kg_dword(machine, (uint32_t)kg_min((uint64_t)lanes * slice, count - done));
        lowering->mask = kg_emit_compare(emitter, KG_LESS, KG_U32, own, taken);
        KgValue first = kg_emit_with(emitter, KG_M_ADD, own, done);
        give_elements(lowering, &sides->load.access.elements, (KgScalar){.low = first});
        kg_lower_through_registers(lowering, sides, slice);
    }
}

void kg_lower_tdm(Lowering *lowering, const KgSides *sides) {
    const char *obstacle = emit_tensor_load(lowering, sides);
    if (!obstacle)
        return;
    kg_lower_emulated(lowering, "the lanes copy the tile through registers: %s", obstacle);
    size_t size = lowering->kernel->symbols.count * sizeof *lowering->given;
    KgValue *outer = lowering->given, mask = lowering->mask;
    lowering->given = kg_copy(lowering->arena, outer, size);
    give_first_lane(lowering);
    spread_over_lanes(lowering, sides);
    kg_release(lowering->arena, lowering->given, size);
    lowering->given = outer;
    lowering->mask = mask;
}
