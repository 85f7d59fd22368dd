// Accesses, fences and barriers. Matrix instructions are here too, as their operands are whole
// registers likewise.
#include "target/xe/expander.h"

enum { BARRIER_DESCRIPTOR = 0x02000004 };

static XeOperand registers_of(Expander *expander, KgValue first, Lanes lanes, unsigned count) {
    return block(expander, kg_xe_operand(expander, first, XE_UD, lanes), count);
}

XeInstruction *kg_xe_emit_send(Expander *expander, XeUnit unit, uint32_t descriptor,
                               XeOperand result, unsigned header) {
    XeInstruction *send =
        kg_xe_emit(expander, XE_SEND, one_lane, result,
                   block(expander, region(expander, header, 0, XE_UD, 0), 1), (XeOperand){0});
    send->unit = unit;
    send->immediate = descriptor;
    return send;
}

void kg_xe_emit_fence(Expander *expander, XeUnit unit, uint32_t descriptor) {
    XeOperand receipt = region(expander, temporary(expander, unit == XE_SLM), 0, XE_UD, 0);
    XeInstruction *fence =
        kg_xe_emit_send(expander, unit, descriptor, block(expander, receipt, 1), 0);
    fence->traffic = XE_FENCES;
    fence->awaits = unit == XE_SLM ? XE_SHARED_LOADS : 0; // as a store to SLM does
}

static void zero_results(Expander *expander) {
    const KgInstruction *load = expander->current;
    FOR_EACH_RUN(expander, lanes, false, kg_xe_longest_run(expander, 0, 1))
    for (uint32_t i = 0; i < load->result_count; i++)
        kg_xe_fill(expander, lanes,
                   kg_xe_operand(expander, load->values[i], kg_xe_type(load->type), lanes),
                   immediate(XE_UD, 0));
}

static XeCaching caching_of(unsigned flags) {
    if (flags & KG_ACCESS_DEVICE_SCOPE)
        return XE_PAST_L1;
    return flags & KG_ACCESS_STREAMING ? XE_STREAMED : XE_CACHED;
}

static void describe_access(XeInstruction *message, const KgInstruction *access) {
    bool shared = access->flags & KG_ACCESS_SHARED, is_atomic = message->opcode == XE_MODIFY;
    message->unit = shared ? XE_SLM : XE_UGM;
    message->function = shared || is_atomic ? XE_DEFAULT_CACHING : caching_of(access->flags);
    message->immediate = access->variant;
    if (access->result_count || (is_atomic && access->flags & KG_ACCESS_SCOPED))
        message->traffic = shared                                ? XE_SHARED_LOADS
                           : access->flags & KG_ACCESS_READ_ONLY ? XE_CONSTANT_LOADS
                                                                 : XE_GLOBAL_LOADS;
    // A thread's messages to one memory keep their order, but for this: Intel's compiler lets no
    // store to SLM start while a load from it is under way.
    if (message->opcode != XE_LOAD && shared)
        message->awaits = XE_SHARED_LOADS;
}

// The registers of `count` of the current instruction's values, in one bank.
static XeOperand payload(Expander *expander, uint32_t first, uint32_t count, Lanes lanes) {
    if (!count)
        return (XeOperand){0};
    KgValue value = expander->current->values[first];
    return registers_of(expander, value, lanes,
                        count * kg_value(expander->machine, value)->size *
                            xe_bank_registers(expander->machine));
}

static void expand_access(Expander *expander, XeOpcode opcode) {
    const KgMachine *machine = expander->machine;
    const KgInstruction *access = expander->current;
    bool is_block = access->flags & XE_IS_BLOCK,
         guarded = !kg_value_is(machine, input(expander, 0), true);
    uint32_t results = access->result_count, data = 1 + xe_address_count(machine, access->flags);
    uint8_t flag = guarded ? kg_xe_flag_of(expander, input(expander, 0)) : 0;
    if (guarded && results && access->flags & KG_ACCESS_ZERO_FILL)
        zero_results(expander);
    FOR_EACH_RUN(expander, lanes, false, xe_max_lanes(machine)) {
        XeOperand address =
            is_block ? registers_of(expander, input(expander, 1 + (lanes.first > 0)), one_lane, 1)
                     : payload(expander, results + 1, 1, lanes);
        XeInstruction *message = kg_xe_emit(
            expander, opcode, is_block ? one_lane : lanes, payload(expander, 0, results, lanes),
            address, payload(expander, results + data, access->operand_count - data, lanes));
        message->bytes = (uint16_t)(access->bytes * (is_block ? lanes.count : 1));
        message->options |= is_block ? XE_TRANSPOSED : 0;
        if (access->type == KG_U64 || message->bytes > 4 * XE_MAX_VECTOR)
            message->options |= XE_QWORDS;
        describe_access(message, access);
        if (guarded)
            predicate(message, flag, false);
    }
}

static void expand_read_2d(Expander *expander) {
    const KgInstruction *read = expander->current;
    XeOperand header = kg_xe_operand(expander, input(expander, 0), XE_D, one_lane);
    if (read->operand_count > 1) {
        static const XeOpcode opcodes[] = {XE_MOV, XE_ADD, XE_MAD};
        XeInstruction *update = emit_bare(expander, opcodes[read->operand_count - 2], one_lane);
        update->operands[0] = header;
        update->operands[0].bits += 4 * xe_view(read, 0);
        for (unsigned i = 1; i < read->operand_count; i++)
            update->operands[i] =
                kg_xe_operand(expander, input(expander, i), xe_view(read, i), one_lane);
    }
    XeInstruction *message = kg_xe_emit(expander, XE_LOAD_2D, one_lane,
                                        payload(expander, 0, read->result_count, one_lane),
                                        block(expander, header, 1), (XeOperand){0});
    message->bytes = read->bytes;
    describe_access(message, read);
}

static void expand_matrix(Expander *expander) {
    const KgInstruction *matrix = expander->current;
    Lanes lanes = {0, (uint8_t)expander->machine->wave};
    XeType type = kg_xe_type(matrix->type);
    XeOperand result = registers_of(expander, matrix->values[0], lanes, matrix->result_count);
    XeOperand a = registers_of(expander, input(expander, 0), lanes, matrix->bytes);
    XeOperand b = registers_of(expander, input(expander, matrix->bytes), lanes, XE_MATRIX_DEPTH);
    result.type = kg_xe_types[type].is_float ? XE_F : XE_D;
    a.type = b.type = type;
    bool adds = matrix->operand_count > matrix->bytes + (unsigned)XE_MATRIX_DEPTH;
    XeInstruction *instruction = kg_xe_emit(expander, matrix->opcode, lanes, result,
                                            adds ? result : special(XE_NULL, result.type), b);
    instruction->operands[3] = a;
    instruction->function = (uint8_t)matrix->result_count;
    instruction->unit = XE_SYSTOLIC;
}

void kg_xe_expand_memory(Expander *expander) {
    const KgInstruction *current = expander->current;
    switch (current->opcode) {
    case XE_READ:
        expand_access(expander, XE_LOAD);
        break;
    case XE_WRITE:
        expand_access(expander, XE_STORE);
        break;
    case XE_UPDATE:
        expand_access(expander, XE_MODIFY);
        break;
    case XE_READ_2D:
        expand_read_2d(expander);
        break;
    case XE_FENCE:
        kg_xe_emit_fence(expander, current->variant, current->immediate);
        break;
    case XE_AWAIT:
        emit_bare(expander, XE_NOTHING, one_lane)->awaits = current->variant;
        break;
    case XE_BARRIER:
        kg_xe_emit_send(expander, XE_GATEWAY, BARRIER_DESCRIPTOR, (XeOperand){0},
                        xe_barrier_header(expander->machine))
            ->awaits = current->variant;
        emit_bare(expander, XE_SYNC_BARRIER, one_lane);
        break;
    default:
        expand_matrix(expander);
    }
}
