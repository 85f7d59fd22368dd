// Loads, stores and sends. Each run of neighbouring elements moves in the widest pieces that its
// proven alignment and the target allow.
#include "codegen/back_end.h"
#include "codegen/lower/lowering.h"

enum { MAX_PIECE_DWORDS = 8, MAX_ALIGNMENT = 128 };

uint8_t kg_lower_access_flags(const Lowering *lowering, const KgNode *node) {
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

void kg_lower_emit_access(Lowering *lowering, KgInstruction model, const Address *address,
                          KgValue *dwords) {
    uint32_t count = (model.bytes + 3U) / 4;
    bool stores = model.opcode == KG_M_STORE || model.opcode == KG_M_BLOCK_STORE;
    if (kg_value_is(lowering->machine, address->operands[KG_ACCESS_PREDICATE], false)) {
        for (uint32_t i = 0; !stores && i < count; i++)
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

// Moves the run between memory and the bits of `dwords` from `origin` on.
static void move_run(Lowering *lowering, KgInstruction model, const Address *address,
                     const KgRun *run, KgType type, KgValue *dwords, uint32_t origin) {
    uint32_t unit = kg_unit_bytes(type), length = run->count * kg_memory_bits(type),
             alignment = (uint32_t)kg_max(run->alignment, unit);
    for (; 8 * model.immediate < length; model.immediate += model.bytes) {
        model.variant =
            (uint8_t)(1U << kg_trailing_zeros(MAX_ALIGNMENT | alignment | model.immediate));
        model.bytes =
            (uint16_t)piece_size(lowering, &model, unit, (length + 7) / 8 - model.immediate);
        uint32_t done = 8 * model.immediate,
                 bits = (uint32_t)kg_min(8 * model.bytes, length - done);
        KgValue piece[MAX_PIECE_DWORDS] = {0};
        if (model.opcode == KG_M_STORE)
            kg_lower_copy_bits(lowering, piece, 0, dwords, origin + done, bits);
        kg_lower_emit_access(lowering, model, address, piece);
        if (model.opcode == KG_M_LOAD)
            kg_lower_copy_bits(lowering, dwords, origin + done, piece, 0, bits);
    }
}

// A run that starts inside a byte may end one byte later, and only then may that one be touched.
static KgValue *load_shifted_run(Lowering *lowering, KgInstruction model, Address address,
                                 const KgRun *run, KgType type) {
    KgEmitter *emitter = &lowering->emitter;
    KgRun bytes = {.count = (uint32_t)kg_bytes_of(type, run->count)};
    KgValue *dwords = KG_NEW_ARRAY(lowering->arena, KgValue, bytes.count / 4 + 2), last;
    move_run(lowering, model, &address, &bytes, KG_U8, dwords, 0);
    uint32_t spare = 8 * bytes.count - run->count * kg_type_bits(type);
    KgValue *predicate = &address.operands[KG_ACCESS_PREDICATE];
    *predicate = kg_emit_binary(emitter, KG_M_AND, *predicate,
                                kg_emit_compare(emitter, KG_GREATER, KG_U32, address.first_bit,
                                                kg_dword(lowering->machine, spare)));
    model.immediate = bytes.count;
    model.bytes = model.variant = 1;
    kg_lower_emit_access(lowering, model, &address, &last);
    if (!kg_value_is(lowering->machine, *predicate, false))
        kg_lower_copy_bits(lowering, dwords, 8 * bytes.count, &last, 0, 8);
    for (uint32_t i = 0; i < kg_dwords_of(type, run->count); i++)
        dwords[i] = kg_expand_binary(emitter, KG_LSHR, dwords[i + 1] ? KG_U64 : KG_U32,
                                     (KgScalar){dwords[i], dwords[i + 1]},
                                     (KgScalar){.low = address.first_bit})
                        .low;
    return dwords;
}

static bool has_fill(const Lowering *lowering, const KgNode *node) {
    uint64_t bits = 0;
    return node->access.fill &&
           (!kg_is_constant(lowering->kernel, node->access.fill, &bits) || bits);
}

static void lower_run(Lowering *lowering, const KgNode *node, const KgRun *run, bool wide,
                      KgValue *dwords) {
    Address address = kg_lower_address(lowering, node, run, wide, kg_node_is(node, KG_SCALAR));
    if (kg_lower_would_tear(lowering, node)) {
        for (uint32_t i = 0; i < run->count; i++, address.immediate += 8)
            kg_lower_whole_access(lowering, node, &address, dwords + (size_t)2 * (run->first + i));
        return;
    }
    KgInstruction model = {.opcode = kg_node_is(node, KG_STORES) ? KG_M_STORE : KG_M_LOAD,
                           .flags = kg_lower_access_flags(lowering, node)};
    uint32_t bits = kg_memory_bits(node->type);
    bool bounded =
             model.opcode == KG_M_LOAD && !kg_value_is(lowering->machine, address.in_bounds, true),
         fills = bounded && has_fill(lowering, node), shifted = bits < 8 && !run->alignment;
    model.flags |= bounded && !fills ? KG_ACCESS_ZERO_FILL : 0;
    if (!fills && !shifted) {
        move_run(lowering, model, &address, run, node->type, dwords, run->first * bits);
        return;
    }
    KgValue *loaded = shifted ? load_shifted_run(lowering, model, address, run, node->type)
                              : kg_lower_new_dwords(lowering, node->type, run->count);
    if (!shifted)
        move_run(lowering, model, &address, run, node->type, loaded, 0);
    const KgValue *fill =
        fills ? kg_lower_dwords(lowering, node->access.fill, run->count, false) : NULL;
    for (uint32_t i = 0; fill && i < kg_dwords_of(node->type, run->count); i++)
        loaded[i] = kg_emit_select(&lowering->emitter, address.in_bounds, loaded[i], fill[i]);
    kg_lower_copy_bits(lowering, dwords, run->first * bits, loaded, 0, run->count * bits);
}

void kg_lower_runs(Lowering *lowering, const KgNode *node, const KgAccess *access,
                   KgValue *dwords) {
    kg_walk_forget(&lowering->walk);
    lowering->steady = !lowering->machine->frugal && !has_fill(lowering, node);
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        if (lowering->machine->frugal) // it does not keep what one run computed for the next
            lowering->emitter.floor = lowering->machine->code.count;
        lower_run(lowering, node, run, access->wide, dwords);
    }
    lowering->steady = false;
}

static void lower_send(Lowering *lowering, const KgNode *node, const KgAccess *access,
                       KgValue *dwords, uint32_t count) {
    KgRun run = access->runs.items[0];
    run.conditions.count = 0; // a block that leaves its bounds is a fault
    Address address = kg_lower_address(lowering, node, &run, access->wide, true);
    KgInstruction model = {.opcode = node->result ? KG_M_BLOCK_LOAD : KG_M_BLOCK_STORE,
                           .variant = (uint8_t)kg_min(kg_max(run.alignment, 4), MAX_ALIGNMENT),
                           .flags = kg_lower_access_flags(lowering, node),
                           .bytes = (uint16_t)(4 * count)};
    if (node->access.mask) {
        address.operands[KG_ACCESS_PREDICATE] =
            kg_lower_agreed(lowering, kg_lower_value(lowering, node->access.mask).low);
        model.flags |= node->result ? KG_ACCESS_ZERO_FILL : 0;
    }
    if (lowering->machine->back_end->block_messages) {
        kg_lower_emit_access(lowering, model, &address, dwords);
        return;
    }
    kg_lower_emulated(lowering, "%s has no block messages, so each lane moves its own dwords",
                      lowering->machine->chip->name);
    address.operands[KG_ACCESS_LANE_OFFSET] = kg_emit_with(
        &lowering->emitter, KG_M_MULTIPLY, kg_lower_entry(lowering, KG_M_LANE_ID, 0), 4);
    model.opcode = node->result ? KG_M_LOAD : KG_M_STORE;
    model.bytes = model.variant = 4;
    for (uint32_t i = 0; i < count; i++, model.immediate += lowering->machine->wave * 4)
        kg_lower_emit_access(lowering, model, &address, dwords + i);
}

void kg_lower_access(Lowering *lowering, const KgNode *node) {
    KgKernel *kernel = lowering->kernel;
    bool routed = kg_node_is(node, KG_ROUTED);
    uint32_t count =
        routed ? (uint32_t)kg_access_count(kernel, node)
               : kg_element_count(kernel, node->result ? node->result : node->access.value);
    KgValue *dwords = node->result ? kg_lower_new_dwords(lowering, node->type, count)
                                   : kg_lower_dwords(lowering, node->access.value, count, false);
    uint32_t dword_count = kg_dwords_of(node->type, count);
    for (uint32_t i = 0; !node->result && kg_node_is(node, KG_SCALAR) && i < dword_count; i++)
        dwords[i] = kg_lower_first_lane(lowering, (KgScalar){.low = dwords[i]}).low;
    const KgAccess *access = kg_analyse_access(lowering->symbolic, node);
    if (routed)
        kg_lower_runs(lowering, node, access, dwords);
    else
        lower_send(lowering, node, access, dwords, dword_count);
    if (node->result)
        kg_lower_write_dwords(lowering, node->result, dwords, false);
}
