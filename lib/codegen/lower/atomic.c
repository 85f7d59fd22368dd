// Atomics. What the chip has no instruction for becomes a loop of compare-exchanges, which each
// lane leaves when its own has succeeded. A 16-bit element is updated within the dword that holds
// it.
#include "codegen/back_end.h"
#include "codegen/lower/lowering.h"

// One element's update.
typedef struct Update {
    const KgNode *node;
    Address address;
    uint8_t flags;
    KgScalar value, compare;
    KgValue shift; // of a 16-bit element in its dword; else 0
} Update;

typedef struct Request {
    KgInstruction model;
    KgValue operands[KG_ACCESS_DATA + 4];
} Request;

static KgType word_type(KgType type) {
    return kg_type_bits(type) == 64 ? KG_U64 : KG_U32;
}

static Request make_request(const Update *update, KgCombiner combiner, KgScalar value,
                            KgScalar expected, bool has_result) {
    KgType type = update->node->type;
    bool by_bits = combiner > KG_COMBINE_MAX || (combiner == KG_COMBINE_ADD && kg_is_integer(type));
    uint32_t dwords = value.high ? 2 : 1;
    Request request = {.model = {.opcode = KG_M_ATOMIC,
                                 .type = by_bits ? word_type(type) : type,
                                 .variant = combiner,
                                 .flags = update->flags,
                                 .bytes = (uint16_t)(4 * dwords),
                                 .immediate = update->address.immediate,
                                 .result_count = has_result ? dwords : 0,
                                 .operand_count = KG_ACCESS_DATA}};
    memcpy(request.operands, update->address.operands, sizeof update->address.operands);
    const KgValue data[] = {value.low, value.high, expected.low, expected.high};
    for (size_t i = 0; i < KG_COUNT_OF(data); i++)
        if (data[i])
            request.operands[request.model.operand_count++] = data[i];
    return request;
}

static KgScalar send_request(Lowering *lowering, const Request *request) {
    KgValue old[2] = {0};
    kg_emit(&lowering->emitter, &request->model, request->operands, old);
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
    KgCombiner combiner = update->node->access.atomic.op;
    if (combiner == KG_COMBINE_EXCHANGE)
        return update->value;
    if (combiner != KG_COMBINE_COMPARE_EXCHANGE)
        return kg_lower_combine(lowering, combiner, update->node->type, old, update->value);
    // The chip compares wider ones itself.
    KgValue equal =
        kg_emit_compare(emitter, KG_EQUAL, KG_U32, kg_emit_extract(emitter, KG_U16, old.low, 0),
                        kg_emit_extract(emitter, KG_U16, update->compare.low, 0));
    return kg_expand_select(emitter, equal, update->value, old);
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

// The first try guesses zero, and so does the work of a load that would itself have to be atomic.
// A lane that never tries is left with that zero.
static KgScalar update_in_loop(Lowering *lowering, Update *update) {
    KgEmitter *emitter = &lowering->emitter;
    KgType type = word_type(update->node->type);
    KgScalar guess = kg_expand_constant(emitter, type, 0);
    KgValue *pending = &update->address.operands[KG_ACCESS_PREDICATE],
            carried[] = {*pending, guess.low, guess.high};
    uint32_t count = guess.high ? 3 : 2;
    kg_emit(emitter,
            &(KgInstruction){.opcode = KG_M_LOOP, .result_count = count, .operand_count = count},
            carried, carried);
    *pending = carried[0];
    guess = (KgScalar){carried[1], carried[2]};
    Request request = make_request(update, KG_COMBINE_COMPARE_EXCHANGE,
                                   updated_word(lowering, update, guess), guess, true);
    KgScalar seen = kg_expand_select(emitter, *pending, send_request(lowering, &request), guess);
    KgValue failed = kg_expand_binary(emitter, KG_NOT_EQUAL, type, seen, guess).low;
    kg_emit(
        emitter,
        &(KgInstruction){.opcode = KG_M_END_LOOP, .condition_count = 1, .operand_count = count + 1},
        (KgValue[]){kg_emit_binary(emitter, KG_M_ANY, failed, 0), failed, seen.low, seen.high},
        NULL);
    return element_of(lowering, update, seen);
}

static bool takes(const Lowering *lowering, const Request *request) {
    return kg_takes(lowering->machine, &request->model, request->operands);
}

static KgScalar lower_update(Lowering *lowering, Update *update) {
    const KgNode *node = update->node;
    KgCombiner combiner = node->access.atomic.op;
    KgScalar zero = kg_expand_constant(&lowering->emitter, node->type, 0);
    if (kg_value_is(lowering->machine, update->address.operands[KG_ACCESS_PREDICATE], false))
        return zero;
    Request request = make_request(update, combiner, update->value, update->compare, node->result);
    if (kg_type_bits(node->type) > 16 && takes(lowering, &request)) {
        KgScalar old = send_request(lowering, &request);
        return node->result
                   ? kg_expand_select(&lowering->emitter, update->address.in_bounds, old, zero)
                   : zero;
    }
    const char *chip = lowering->machine->chip->name,
               *memory = update->flags & KG_ACCESS_SHARED ? "LDS" : "global memory";
    request = make_request(update, KG_COMBINE_COMPARE_EXCHANGE, zero, zero, true);
    if (!takes(lowering, &request))
        kg_lower_refuse(lowering, "%s has no %u-bit atomics in %s", chip, 8U * request.model.bytes,
                        memory);
    if (lowering->failed ||
        (combiner <= KG_COMBINE_MAX && !kg_lower_can_compute(lowering, node->type)))
        return zero;
    kg_lower_emulated(lowering, "%s lacks this atomic on %s in %s, so it loops on compare-exchange",
                      chip, kg_type_name(node->type), memory);
    if (kg_type_bits(node->type) == 16)
        address_dword(lowering, update);
    return update_in_loop(lowering, update);
}

static KgScalar *copy_elements(Lowering *lowering, KgExpr expr, uint32_t count) {
    return expr ? kg_copy(lowering->arena, kg_lower_elements(lowering, expr, count, false),
                          count * sizeof(KgScalar))
                : KG_NEW_ARRAY(lowering->arena, KgScalar, count);
}

void kg_lower_atomic(Lowering *lowering, const KgNode *node) {
    uint32_t count = (uint32_t)kg_access_count(lowering->kernel, node);
    KgScalar *elements = copy_elements(lowering, node->access.value, count);
    const KgScalar *compares = copy_elements(lowering, node->access.atomic.compare, count);
    const KgAccess *access = kg_analyse_access(lowering->symbolic, node);
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        Update update = {.node = node,
                         .address = kg_lower_address(lowering, node, run, access->wide, false),
                         .flags = kg_lower_access_flags(lowering, node),
                         .value = elements[run->first],
                         .compare = compares[run->first]};
        elements[run->first] = lower_update(lowering, &update);
        if (lowering->machine->frugal)
            lowering->emitter.floor = lowering->machine->code.count;
    }
    if (node->result)
        kg_lower_write(lowering, node->result, elements, false);
}
