// Loads, stores and sends. Each run of neighbouring elements moves in the widest pieces that its
// proven alignment and the target allow.
#include "codegen/back_end.h"
#include "codegen/lower/lowering.h"

enum { MAX_PIECE_DWORDS = 8, MAX_ALIGNMENT = 128 };

static uint8_t flags_of(const Lowering *lowering, const KgNode *node) {
    static const uint8_t scopes[] = {[KG_SCOPE_WORKGROUP] = KG_ACCESS_WORKGROUP_SCOPE,
                                     [KG_SCOPE_DEVICE] = KG_ACCESS_DEVICE_SCOPE};
    const KgKernel *kernel = lowering->kernel;
    unsigned flags = scopes[node->access.scope] |
                     (node->access.cache == KG_CACHE_STREAMING ? KG_ACCESS_STREAMING : 0);
    if (kg_declaration(kernel, node->access.memory)->kind != KG_DIM_USER)
        return flags | KG_ACCESS_SHARED;
    bool constant = !node->access.scope &&
                    !kg_map_get(&lowering->stored, kg_memory_root(kernel, node->access.memory));
    return flags | KG_ACCESS_GLOBAL | (constant ? KG_ACCESS_READ_ONLY : 0);
}

// `dwords` are a store's data, or get a load's results.
static void emit_access(Lowering *lowering, KgInstruction model, const Address *address,
                        KgValue *dwords) {
    uint32_t count = (model.bytes + 3U) / 4;
    bool stores = model.opcode == KG_M_STORE || model.opcode == KG_M_BLOCK_STORE;
    if (kg_value_is(lowering->machine, address->operands[KG_ACCESS_PREDICATE], false)) {
        for (uint32_t i = 0; i < count; i++)
            dwords[i] = kg_dword(lowering->machine, 0);
        return;
    }
    model.immediate += address->immediate;
    model.result_count = stores ? 0 : count;
    model.operand_count = KG_ACCESS_DATA + (stores ? count : 0);
    KgValue *operands = KG_NEW_ARRAY(lowering->arena, KgValue, model.operand_count);
    memcpy(operands, address->operands, sizeof address->operands);
    memcpy(operands + KG_ACCESS_DATA, dwords,
           (model.operand_count - KG_ACCESS_DATA) * sizeof *dwords);
    kg_emit(&lowering->emitter, &model, operands, dwords);
}

// Moves the elements from `first` on that fill `model.bytes`. With a stride, each dword moves
// alone.
static void move_piece(Lowering *lowering, const KgNode *node, KgInstruction model,
                       const Address *address, uint32_t first, uint32_t stride) {
    uint32_t count = model.bytes / kg_type_bytes(node->type);
    KgIds *dwords = &lowering->dwords;
    dwords->count = 0;
    if (node->result)
        KG_EXTEND(lowering->arena, dwords, (model.bytes + 3U) / 4);
    else
        kg_lower_pack(lowering, node->type, lowering->elements.items + first, count, dwords);
    if (stride)
        model.bytes = model.variant = 4;
    for (uint32_t i = 0; i < (stride ? dwords->count : 1); i++, model.immediate += stride)
        emit_access(lowering, model, address, dwords->items + i);
    if (node->result)
        kg_lower_unpack(lowering, node->type, dwords->items, count, &lowering->elements);
}

static uint32_t piece_size(const Lowering *lowering, const KgInstruction *model, uint32_t element,
                           uint32_t remaining) {
    const KgMachine *machine = lowering->machine;
    unsigned alignment = model->variant;
    if (model->flags & KG_ACCESS_SCOPED)
        return element;
    if (alignment < 4 || remaining < 4)
        return alignment >= 2 && remaining >= 2 ? 2 : 1;
    for (uint32_t dwords = (uint32_t)kg_min(remaining / 4, MAX_PIECE_DWORDS); dwords > 1; dwords--)
        if (dwords * 4 % element == 0 &&
            machine->back_end->can_access(machine, model->flags, dwords, alignment))
            return dwords * 4;
    return (uint32_t)kg_max(element, 4);
}

// Narrow elements take a register each until they are packed. When registers are short, a load
// writes each dword of its result as soon as it has the elements.
static bool writes_early(const Lowering *lowering, const KgNode *node) {
    return lowering->machine->frugal && node->result && !node->access.fill &&
           kg_node_is(node, KG_ROUTED) && kg_term(lowering->kernel, node->result).op == KG_SYMBOL;
}

static void write_dwords(Lowering *lowering, const KgNode *node, uint32_t before) {
    uint32_t packing = kg_type_packing(node->type), first = before / packing * packing,
             end = lowering->elements.count;
    if (end < kg_symbol(lowering->kernel, node->result)->count)
        end -= end % packing;
    if (end > first)
        kg_lower_write(lowering,
                       kg_constant_part(lowering->kernel, node->result, first, end - first),
                       lowering->elements.items + first, false);
}

static void lower_run(Lowering *lowering, const KgNode *node, const KgRun *run, bool wide) {
    if (lowering->machine->frugal) // nor does it keep what one run computed for the next
        lowering->emitter.floor = lowering->machine->code.count;
    Address address = kg_lower_address(lowering, node, run, wide, kg_node_is(node, KG_SCALAR));
    KgInstruction model = {.opcode = kg_node_is(node, KG_STORES) ? KG_M_STORE : KG_M_LOAD,
                           .flags = flags_of(lowering, node)};
    uint32_t element = kg_type_bytes(node->type),
             alignment = (uint32_t)kg_min(kg_max(run->alignment, element), MAX_ALIGNMENT);
    uint64_t fill_bits = 0;
    bool fills = node->access.fill &&
                 (!kg_is_constant(lowering->kernel, node->access.fill, &fill_bits) || fill_bits);
    if (model.opcode == KG_M_LOAD && !fills &&
        !kg_value_is(lowering->machine, address.in_bounds, true))
        model.flags |= KG_ACCESS_ZERO_FILL;
    for (; model.immediate < run->count * element; model.immediate += model.bytes) {
        model.variant = (uint8_t)(1U << kg_trailing_zeros(alignment | model.immediate));
        model.bytes =
            (uint16_t)piece_size(lowering, &model, element, run->count * element - model.immediate);
        uint32_t first = run->first + model.immediate / element;
        move_piece(lowering, node, model, &address, first, 0);
        if (writes_early(lowering, node))
            write_dwords(lowering, node, first);
    }
    if (!fills)
        return;
    KgScalar fill = kg_lower_value(lowering, node->access.fill),
             *loaded = lowering->elements.items + run->first;
    for (uint32_t i = 0; i < run->count; i++)
        loaded[i] = kg_expand_select(&lowering->emitter, address.in_bounds, loaded[i], fill);
}

static void lower_send(Lowering *lowering, const KgNode *node, const KgAccess *access,
                       uint32_t count) {
    KgRun run = access->runs.items[0];
    run.conditions.count = 0; // a block that leaves its bounds is a fault
    Address address = kg_lower_address(lowering, node, &run, access->wide, true);
    KgInstruction model = {.opcode =
                               kg_node_is(node, KG_STORES) ? KG_M_BLOCK_STORE : KG_M_BLOCK_LOAD,
                           .variant = (uint8_t)kg_min(kg_max(run.alignment, 4), MAX_ALIGNMENT),
                           .flags = flags_of(lowering, node),
                           .bytes = (uint16_t)(count * kg_type_bytes(node->type))};
    if (node->access.mask) {
        address.operands[KG_ACCESS_PREDICATE] =
            kg_lower_agreed(lowering, kg_lower_value(lowering, node->access.mask).low);
        model.flags |= node->result ? KG_ACCESS_ZERO_FILL : 0;
    }
    if (lowering->machine->back_end->block_messages) {
        move_piece(lowering, node, model, &address, 0, 0);
        return;
    }
    // Each lane moves its own dword of every GRF.
    address.operands[KG_ACCESS_LANE_OFFSET] = kg_emit_with(
        &lowering->emitter, KG_M_MULTIPLY, kg_lower_entry(lowering, KG_M_LANE_ID, 0), 4);
    model.opcode = node->result ? KG_M_LOAD : KG_M_STORE;
    move_piece(lowering, node, model, &address, 0, lowering->machine->wave * 4);
}

void kg_lower_access(Lowering *lowering, const KgNode *node) {
    KgKernel *kernel = lowering->kernel;
    bool routed = kg_node_is(node, KG_ROUTED);
    uint32_t count =
        routed ? (uint32_t)kg_access_count(kernel, node)
               : kg_element_count(kernel, node->result ? node->result : node->access.value);
    lowering->elements.count = 0;
    if (node->access.value)
        kg_lower_elements(lowering, node->access.value, count, false);
    if (node->access.value && kg_node_is(node, KG_SCALAR))
        lowering->elements.items[0] = kg_lower_first_lane(lowering, lowering->elements.items[0]);
    const KgAccess *access = kg_analyse_access(lowering->symbolic, node);
    if (routed)
        KG_FOR_EACH (const KgRun, run, &access->runs)
            lower_run(lowering, node, run, access->wide);
    else
        lower_send(lowering, node, access, count);
    if (node->result && !writes_early(lowering, node))
        kg_lower_write(lowering, node->result, lowering->elements.items, false);
}
