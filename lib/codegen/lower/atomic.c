// Atomics. What the chip has no instruction for becomes a loop of compare-exchanges, which each
// lane leaves when its own has succeeded. A 16-bit element is updated within the dword that holds
// it. Where LDS has not even a 64-bit compare-exchange, the lanes take turns under one lock.
// That is never held across a branch, so lanes or waves that run in step cannot starve its holder.
#include "codegen/back_end.h"
#include "codegen/lower/lowering.h"

// One element's update.
typedef struct Update {
    KgType type;
    KgCombiner combiner;
    Address address;
    uint8_t flags;
    KgScalar value, compare;
    KgValue shift; // of a 16-bit element in its dword; else 0
    bool has_result;
    bool only_reads; // it stands for a load
} Update;

static KgType word_type(KgType type) {
    return kg_type_bits(type) == 64 ? KG_U64 : KG_U32;
}

// The instruction, not yet emitted. `expected` is empty unless it compares.
static const KgInstruction *make_request(Lowering *lowering, const Update *update,
                                         KgCombiner combiner, KgScalar value, KgScalar expected,
                                         bool has_result) {
    bool by_bits =
        combiner > KG_COMBINE_MAX || (combiner == KG_COMBINE_ADD && kg_is_integer(update->type));
    uint32_t dwords = value.high ? 2 : 1;
    KgInstruction model = {.opcode = KG_M_ATOMIC,
                           .type = by_bits ? word_type(update->type) : update->type,
                           .variant = combiner,
                           .flags = update->flags,
                           .bytes = (uint16_t)(4 * dwords),
                           .immediate = update->address.immediate,
                           .result_count = has_result ? dwords : 0,
                           .operand_count = KG_ACCESS_DATA + (expected.low ? 2 : 1) * dwords};
    KgInstruction *request = kg_instruction_create(lowering->machine, &model);
    memcpy(kg_operands(request), update->address.operands, sizeof update->address.operands);
    KgValue *next = kg_operands(request) + KG_ACCESS_DATA;
    const KgValue data[] = {value.low, value.high, expected.low, expected.high};
    for (size_t i = 0; i < KG_COUNT_OF(data); i++)
        if (data[i])
            *next++ = data[i];
    return request;
}

static bool takes(const Lowering *lowering, const KgInstruction *request) {
    return kg_takes(lowering->machine, request, kg_operands(request));
}

static KgScalar send_request(Lowering *lowering, const KgInstruction *request) {
    KgValue old[2] = {0};
    kg_emit(&lowering->emitter, request, kg_operands(request), old);
    return (KgScalar){old[0], old[1]};
}

// An offset cannot step back from its base, so the whole address is summed.
static void address_dword(Lowering *lowering, Update *update) {
    KgEmitter *emitter = &lowering->emitter;
    KgValue *operands = update->address.operands, zero = kg_dword(lowering->machine, 0);
    KgValue offset = kg_emit_binary(emitter, KG_M_ADD, operands[KG_ACCESS_UNIFORM_OFFSET],
                                    operands[KG_ACCESS_LANE_OFFSET]);
    offset = kg_emit_with(emitter, KG_M_ADD, offset, update->address.immediate);
    KgScalar whole =
        kg_expand_binary(emitter, KG_ADD, KG_U64, (KgScalar){offset, zero},
                         (KgScalar){operands[KG_ACCESS_BASE_LOW], operands[KG_ACCESS_BASE_HIGH]});
    update->address.immediate = 0;
    update->shift =
        kg_emit_with(emitter, KG_M_SHIFT_LEFT, kg_emit_with(emitter, KG_M_AND, whole.low, 2), 3);
    operands[KG_ACCESS_UNIFORM_OFFSET] = operands[KG_ACCESS_LANE_OFFSET] = zero;
    operands[KG_ACCESS_BASE_HIGH] = whole.high;
    operands[update->flags & KG_ACCESS_SHARED ? KG_ACCESS_LANE_OFFSET : KG_ACCESS_BASE_LOW] =
        kg_emit_with(emitter, KG_M_AND, whole.low, ~3U);
}

static KgScalar element_of(Lowering *lowering, const Update *update, KgScalar word) {
    return update->shift ? kg_expand_binary(&lowering->emitter, KG_LSHR, KG_U32, word,
                                            (KgScalar){.low = update->shift})
                         : word;
}

static KgScalar updated_element(Lowering *lowering, const Update *update, KgScalar old) {
    KgEmitter *emitter = &lowering->emitter;
    if (update->combiner == KG_COMBINE_EXCHANGE)
        return update->value;
    if (update->combiner != KG_COMBINE_COMPARE_EXCHANGE)
        return kg_lower_combine(lowering, update->combiner, update->type, old, update->value);
    KgType bits = kg_type_with(KG_UNSIGNED, kg_type_bits(update->type));
    KgScalar equal = kg_expand_binary(
        emitter, KG_EQUAL, bits,
        kg_expand(emitter, KG_BITCAST, bits, update->type, (KgScalar[3]){old}),
        kg_expand(emitter, KG_BITCAST, bits, update->type, (KgScalar[3]){update->compare}));
    return kg_expand_select(emitter, equal.low, update->value, old);
}

static KgScalar updated_word(Lowering *lowering, const Update *update, KgScalar word) {
    KgEmitter *emitter = &lowering->emitter;
    KgScalar old = element_of(lowering, update, word),
             element = updated_element(lowering, update, old);
    if (!update->shift)
        return element;
    KgValue change = kg_emit_extract(emitter, KG_U16,
                                     kg_emit_binary(emitter, KG_M_XOR, old.low, element.low), 0);
    change = kg_emit_binary(emitter, KG_M_SHIFT_LEFT, change, update->shift);
    return (KgScalar){.low = kg_emit_binary(emitter, KG_M_XOR, word.low, change)};
}

// A loop of tries carries the lanes that have yet to succeed, as the predicate, and the last word
// that each has seen. That starts as zero, which a lane that never tries is left with.
static KgScalar open_tries(Lowering *lowering, Update *update) {
    KgScalar zero = kg_expand_constant(&lowering->emitter, word_type(update->type), 0);
    KgValue *pending = &update->address.operands[KG_ACCESS_PREDICATE],
            carried[] = {*pending, zero.low, zero.high};
    uint32_t count = zero.high ? 3 : 2;
    kg_emit(&lowering->emitter,
            &(KgInstruction){.opcode = KG_M_LOOP, .result_count = count, .operand_count = count},
            carried, carried);
    *pending = carried[0];
    return (KgScalar){carried[1], carried[2]};
}

static void close_tries(Lowering *lowering, KgValue failed, KgScalar seen) {
    KgInstruction model = {
        .opcode = KG_M_END_LOOP, .condition_count = 1, .operand_count = seen.high ? 4 : 3};
    KgValue again = kg_emit_binary(&lowering->emitter, KG_M_ANY, failed, 0);
    kg_emit(&lowering->emitter, &model, (KgValue[]){again, failed, seen.low, seen.high}, NULL);
}

// The first try does the work of a load, which would itself have to be atomic.
static KgScalar update_by_guessing(Lowering *lowering, Update *update) {
    KgEmitter *emitter = &lowering->emitter;
    if (kg_type_bits(update->type) == 16)
        address_dword(lowering, update);
    KgScalar guess = open_tries(lowering, update);
    const KgInstruction *request = make_request(lowering, update, KG_COMBINE_COMPARE_EXCHANGE,
                                                updated_word(lowering, update, guess), guess, true);
    KgScalar seen = kg_expand_select(emitter, kg_operands(request)[KG_ACCESS_PREDICATE],
                                     send_request(lowering, request), guess);
    close_tries(lowering,
                kg_expand_binary(emitter, KG_NOT_EQUAL, word_type(update->type), seen, guess).low,
                seen);
    return element_of(lowering, update, seen);
}

static Update lock_of(Lowering *lowering, KgValue predicate) {
    KgValue zero = kg_dword(lowering->machine, 0);
    return (Update){.type = KG_U32,
                    .address = {.operands = {predicate, zero, zero, zero, zero},
                                .immediate = lowering->lds.lock},
                    .flags = KG_ACCESS_SHARED | KG_ACCESS_WORKGROUP_SCOPE};
}

static KgValue exchange_lock(Lowering *lowering, KgValue predicate, bool taken) {
    Update lock = lock_of(lowering, predicate);
    const KgInstruction *request =
        make_request(lowering, &lock, KG_COMBINE_EXCHANGE,
                     kg_expand_constant(&lowering->emitter, KG_U32, taken), (KgScalar){0}, taken);
    return send_request(lowering, request).low;
}

static KgScalar update_under_lock(Lowering *lowering, Update *update) {
    KgEmitter *emitter = &lowering->emitter;
    KgScalar seen = open_tries(lowering, update);
    KgValue *predicate = &update->address.operands[KG_ACCESS_PREDICATE], pending = *predicate,
            word[] = {seen.low, seen.high};
    KgValue was_free =
        kg_emit_compare(emitter, KG_EQUAL, KG_U32, exchange_lock(lowering, pending, true),
                        kg_dword(lowering->machine, 0));
    *predicate = kg_emit_binary(emitter, KG_M_AND, pending, was_free);
    KgInstruction model = {.opcode = KG_M_LOAD, .variant = 8, .flags = update->flags, .bytes = 8};
    if (update->has_result || update->combiner != KG_COMBINE_EXCHANGE)
        kg_lower_emit_access(lowering, model, &update->address, word);
    KgScalar old = {word[0], word[1]};
    if (!update->only_reads) {
        KgScalar element = updated_element(lowering, update, old);
        model.opcode = KG_M_STORE;
        kg_lower_emit_access(lowering, model, &update->address,
                             (KgValue[]){element.low, element.high});
    }
    exchange_lock(lowering, *predicate, false);
    seen = kg_expand_select(emitter, *predicate, old, seen);
    close_tries(lowering, kg_emit_binary(emitter, KG_M_XOR, pending, *predicate), seen);
    return seen;
}

static bool lds_has_wide(Lowering *lowering, KgCombiner combiner) {
    Update sample = lock_of(lowering, kg_truth(lowering->machine, true));
    sample.type = KG_U64;
    KgScalar zero = kg_expand_constant(&lowering->emitter, KG_U64, 0);
    KgScalar expected = combiner == KG_COMBINE_COMPARE_EXCHANGE ? zero : (KgScalar){0};
    return takes(lowering, make_request(lowering, &sample, combiner, zero, expected, true));
}

void kg_lower_free_lock(Lowering *lowering) {
    if (lds_has_wide(lowering, KG_COMBINE_COMPARE_EXCHANGE))
        return;
    KgValue zero = kg_dword(lowering->machine, 0);
    Update lock = lock_of(lowering, kg_emit_compare(&lowering->emitter, KG_EQUAL, KG_U32,
                                                    kg_lower_flat_index(lowering), zero));
    kg_lower_emit_access(
        lowering,
        (KgInstruction){.opcode = KG_M_STORE, .variant = 4, .flags = KG_ACCESS_SHARED, .bytes = 4},
        &lock.address, &zero);
    kg_emit(&lowering->emitter, &(KgInstruction){.opcode = KG_M_BARRIER, .flags = KG_ACCESS_SHARED},
            NULL, NULL);
}

static KgScalar lower_update(Lowering *lowering, Update *update) {
    KgScalar zero = kg_expand_constant(&lowering->emitter, update->type, 0);
    if (kg_value_is(lowering->machine, update->address.operands[KG_ACCESS_PREDICATE], false))
        return zero;
    const KgInstruction *request = make_request(lowering, update, update->combiner, update->value,
                                                update->compare, update->has_result);
    if (kg_type_bits(update->type) > 16 && takes(lowering, request)) {
        KgScalar old = send_request(lowering, request);
        return update->has_result
                   ? kg_expand_select(&lowering->emitter, update->address.in_bounds, old, zero)
                   : zero;
    }
    if (update->combiner <= KG_COMBINE_MAX && !kg_lower_can_compute(lowering, update->type))
        return zero;
    bool shared = update->flags & KG_ACCESS_SHARED,
         locks = shared && zero.high && !lds_has_wide(lowering, KG_COMBINE_COMPARE_EXCHANGE);
    kg_lower_emulated(lowering, "%s lacks this atomic on %s in %s, so it %s",
                      lowering->machine->chip->name, kg_type_name(update->type),
                      shared ? "LDS" : "global memory",
                      locks ? "takes a lock" : "loops on compare-exchange");
    return (locks ? update_under_lock : update_by_guessing)(lowering, update);
}

bool kg_lower_would_tear(Lowering *lowering, const KgNode *node) {
    return node->access.scope && kg_type_bits(node->type) == 64 &&
           kg_lower_access_flags(lowering, node) & KG_ACCESS_SHARED &&
           !lds_has_wide(lowering, KG_COMBINE_EXCHANGE);
}

// A store is an exchange, and a load exchanges zero for zero. One lane acts for a scalar one.
void kg_lower_whole_access(Lowering *lowering, const KgNode *node, const Address *address,
                           KgValue dwords[2]) {
    KgEmitter *emitter = &lowering->emitter;
    bool loads = kg_node_is(node, KG_LOADS), scalar = kg_node_is(node, KG_SCALAR);
    KgScalar zero = kg_expand_constant(emitter, KG_U64, 0);
    Update update = {.type = KG_U64,
                     .combiner = loads ? KG_COMBINE_COMPARE_EXCHANGE : KG_COMBINE_EXCHANGE,
                     .address = *address,
                     .flags = kg_lower_access_flags(lowering, node),
                     .value = loads ? zero : (KgScalar){dwords[0], dwords[1]},
                     .compare = loads ? zero : (KgScalar){0},
                     .has_result = loads,
                     .only_reads = loads};
    KgValue *predicate = &update.address.operands[KG_ACCESS_PREDICATE];
    if (scalar)
        *predicate =
            kg_emit_binary(emitter, KG_M_AND, *predicate,
                           kg_emit_compare(emitter, KG_EQUAL, KG_U32,
                                           kg_lower_entry(lowering, KG_M_LANE_ID, 0), zero.low));
    KgScalar old = lower_update(lowering, &update);
    if (!loads)
        return;
    old = scalar ? kg_lower_lane_zero(lowering, old) : old;
    dwords[0] = old.low;
    dwords[1] = old.high;
}

void kg_lower_atomic(Lowering *lowering, const KgNode *node) {
    uint32_t count = (uint32_t)kg_access_count(lowering->kernel, node);
    KgExpr compare = node->access.atomic.compare;
    KgScalar *elements = kg_lower_own_elements(lowering, node->access.value, count);
    const KgScalar *compares = compare ? kg_lower_own_elements(lowering, compare, count) : NULL;
    const KgAccess *access = kg_analyse_access(lowering->symbolic, node);
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        Update update = {.type = node->type,
                         .combiner = node->access.atomic.op,
                         .address = kg_lower_address(lowering, node, run, access->wide, false),
                         .flags = kg_lower_access_flags(lowering, node),
                         .value = elements[run->first],
                         .compare = compares ? compares[run->first] : (KgScalar){0},
                         .has_result = node->result};
        elements[run->first] = lower_update(lowering, &update);
        if (lowering->machine->frugal)
            lowering->emitter.floor = lowering->machine->code.count;
    }
    if (node->result)
        kg_lower_write(lowering, node->result, elements, false);
}
