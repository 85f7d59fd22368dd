// Everything that sends a message: the start and end of a thread, accesses, fences and barriers.
// Matrix instructions are here too, as their operands are whole registers likewise.
#include "target/xe/expander.h"

enum {
    INDIRECT_DATA_ALIGNMENT = 64,
    KEEP_SUBNORMALS = 0x4c0, // in cr0.0: of f16, f32 and f64
    THREAD_COUNT_BYTE = 11,  // of r0
    BARRIER_DESCRIPTOR = 0x02000004,
    END_DESCRIPTOR = 0x02000010,
    FLUSHING_FENCE = 0x0210651f,
};

static XeOperand registers_at(unsigned number, unsigned count) {
    return block(number * XE_REGISTER_BYTES, count);
}

static XeOperand registers_of(Expander *expander, KgValue first, Lanes lanes, unsigned count) {
    return block(kg_xe_operand(expander, first, XE_UD, lanes).bits, count);
}

static XeInstruction *emit_send(Expander *expander, XeUnit unit, uint32_t descriptor,
                                XeOperand result, unsigned header) {
    XeInstruction *send =
        kg_xe_emit(expander, XE_SEND, one_lane, result, registers_at(header, 1), (XeOperand){0});
    send->unit = unit;
    send->immediate = descriptor;
    return send;
}

// Leaves the address of the indirect data, plus `offset`, at the start of a register.
static XeOperand point_at_indirect_data(Expander *expander, unsigned number, uint32_t offset) {
    XeOperand address = region(number, 0, XE_UD, 0);
    kg_xe_emit(expander, XE_AND, one_lane, address, region(0, 4 * XE_INDIRECT_DATA, XE_UD, 0),
               immediate(XE_UD, -INDIRECT_DATA_ALIGNMENT));
    if (offset)
        kg_xe_emit(expander, XE_ADD, one_lane, address, address, immediate(XE_UD, offset));
    return address;
}

static void load_indirect_data(Expander *expander, unsigned first_register, XeOperand address,
                               unsigned bytes) {
    unsigned count = (bytes + XE_REGISTER_BYTES - 1) / XE_REGISTER_BYTES;
    XeInstruction *load =
        kg_xe_emit(expander, XE_LOAD, one_lane, registers_at(first_register, count),
                   block(address.bits, 1), (XeOperand){0});
    load->options |= XE_TRANSPOSED | XE_STATELESS;
    load->unit = XE_UGM;
    load->traffic = XE_CONSTANT_LOADS;
    load->bytes = (uint16_t)bytes;
}

static unsigned barrier_header(const Expander *expander) {
    return 1 + expander->kernel->argument_registers;
}

void kg_xe_emit_prologue(Expander *expander) {
    const XeKernel *kernel = expander->kernel;
    emit_bare(expander, XE_NOTHING, one_lane); // so that there always is a last instruction
    if (kernel->uses_floats)
        kg_xe_emit(expander, XE_OR, one_lane, special(XE_CONTROL, XE_UD),
                   special(XE_CONTROL, XE_UD), immediate(XE_UW, KEEP_SUBNORMALS));
    for (unsigned done = 0, count = XE_MAX_PAYLOAD; count; count /= 2) {
        if (done + count > kernel->argument_registers)
            continue;
        XeOperand address = point_at_indirect_data(expander, 1 + done, done * XE_REGISTER_BYTES);
        load_indirect_data(expander, 1 + done, address, count * XE_REGISTER_BYTES);
        done += count;
    }
    if (kernel->has_barrier) {
        // Barrier 0, and all threads as both its producers and its consumers.
        unsigned header = barrier_header(expander);
        emit_move(expander, one_lane, region(header, 8, XE_UD, 0), immediate(XE_UD, 0));
        emit_move(expander, (Lanes){0, 2}, region(header, 10, XE_UB, 1),
                  region(0, THREAD_COUNT_BYTE, XE_UB, 0))
            ->options |= XE_NO_MASK;
    }
}

static void emit_fence(Expander *expander, XeUnit unit, uint32_t descriptor) {
    XeOperand receipt = registers_at(XE_SCRATCH + (unit == XE_SLM), 1);
    XeInstruction *fence = emit_send(expander, unit, descriptor, receipt, 0);
    fence->traffic = XE_FENCES;
    fence->awaits = unit == XE_SLM ? XE_SHARED_LOADS : 0; // as a store to SLM does
}

// Intel's compiler ends with this fence after stores that go past the L1 cache.
void kg_xe_emit_epilogue(Expander *expander) {
    Lanes lanes = {0, XE_REGISTER_DWORDS};
    if (expander->kernel->stores_past_l1)
        emit_fence(expander, XE_UGM, FLUSHING_FENCE);
    emit_move(expander, lanes, region(XE_REGISTERS - 1, 0, XE_UD, 1), region(0, 0, XE_UD, 1))
        ->options |= XE_NO_MASK;
    XeInstruction *end =
        emit_send(expander, XE_GATEWAY, END_DESCRIPTOR, (XeOperand){0}, XE_REGISTERS - 1);
    end->lanes = lanes.count;
    end->options |= XE_END_OF_THREAD;
    end->awaits = XE_FENCES;
}

static void expand_fetch(Expander *expander) {
    XeOperand address = point_at_indirect_data(expander, XE_SCRATCH, expander->current->immediate);
    load_indirect_data(expander, XE_SCRATCH, address, 4);
    emit_move(expander, one_lane,
              kg_xe_operand(expander, expander->current->values[0], XE_UD, one_lane), address);
}

// The offsets add up to less than 2^32, so there is a carry just where the sum is below the base.
static void expand_address(Expander *expander) {
    const KgMachine *machine = expander->machine;
    bool has_second = !kg_value_is(machine, input(expander, 3), 0);
    bool has_offset = has_second || !kg_value_is(machine, input(expander, 2), 0);
    uint8_t flag = has_offset ? kg_xe_take_flag(expander) : 0;
    FOR_EACH_RUN(expander, lanes, expander->current->flags & XE_ONE_LANE, XE_REGISTER_DWORDS) {
        XeOperand low = kg_xe_operand(expander, expander->current->values[0], XE_UD, lanes);
        XeOperand high = low, terms[4];
        high.bits += 4;
        for (unsigned i = 0; i < KG_COUNT_OF(terms); i++)
            terms[i] = kg_xe_operand(expander, input(expander, i), XE_UD, lanes);
        if (!has_offset) {
            emit_move(expander, lanes, low, terms[0]);
            emit_move(expander, lanes, high, terms[1]);
            continue;
        }
        if (terms[3].kind == XE_IMMEDIATE)
            terms[3].type = XE_UW;
        kg_xe_emit(expander, has_second ? XE_ADD3 : XE_ADD, lanes, low, terms[0], terms[2])
            ->operands[3] = has_second ? terms[3] : (XeOperand){0};
        XeInstruction *carry = kg_xe_emit(expander, XE_CMP, lanes, high, low, terms[0]);
        carry->condition = XE_LT;
        carry->flag = flag;
        XeOperand one = high;
        one.type = XE_D;
        one.negated = true;
        kg_xe_emit(expander, XE_ADD, lanes, high, terms[1], one);
    }
}

static void zero_results(Expander *expander) {
    FOR_EACH_RUN(expander, lanes, false, XE_MAX_LANES)
    for (uint32_t i = 0; i < expander->current->result_count; i++)
        kg_xe_fill(expander, lanes,
                   kg_xe_operand(expander, expander->current->values[i], XE_UD, lanes),
                   immediate(XE_UD, 0));
}

static void describe_access(XeInstruction *message, unsigned flags) {
    bool shared = flags & KG_ACCESS_SHARED;
    message->unit = shared ? XE_SLM : XE_UGM;
    message->function = flags & KG_ACCESS_DEVICE_SCOPE ? XE_PAST_L1
                        : flags & KG_ACCESS_STREAMING  ? XE_STREAMED
                                                       : XE_CACHED;
    if (message->opcode == XE_LOAD)
        message->traffic = shared                        ? XE_SHARED_LOADS
                           : flags & KG_ACCESS_READ_ONLY ? XE_CONSTANT_LOADS
                                                         : XE_GLOBAL_LOADS;
    // A thread's messages to one memory keep their order, but for this: Intel's compiler lets no
    // store to SLM start while a load from it is under way.
    if (message->opcode == XE_STORE && shared)
        message->awaits = XE_SHARED_LOADS;
}

static void expand_access(Expander *expander) {
    const KgMachine *machine = expander->machine;
    const KgInstruction *access = expander->current;
    bool loads = access->opcode == XE_READ, is_block = access->flags & XE_IS_BLOCK;
    bool guarded = !kg_value_is(machine, input(expander, 0), true);
    KgValue first =
        loads ? access->values[0] : input(expander, 1 + xe_address_count(machine, access->flags));
    unsigned registers = (access->bytes + 3) / 4 * xe_bank_registers(machine);
    uint8_t flag = guarded ? kg_xe_flag_of(expander, input(expander, 0)) : 0;
    if (guarded && access->flags & KG_ACCESS_ZERO_FILL)
        zero_results(expander);
    FOR_EACH_RUN(expander, lanes, false, XE_MAX_LANES) {
        KgValue pointer = input(expander, is_block ? 1 + lanes.first / XE_MAX_LANES : 1);
        XeOperand data = registers_of(expander, first, lanes, registers), none = {0};
        XeOperand address =
            is_block ? registers_of(expander, pointer, one_lane, 1)
                     : registers_of(expander, pointer, lanes,
                                    kg_value(machine, pointer)->size * xe_bank_registers(machine));
        XeInstruction *message =
            kg_xe_emit(expander, loads ? XE_LOAD : XE_STORE, is_block ? one_lane : lanes,
                       loads ? data : none, address, loads ? none : data);
        message->bytes = is_block ? registers * XE_REGISTER_BYTES : access->bytes;
        message->options |= is_block ? XE_TRANSPOSED : 0;
        describe_access(message, access->flags);
        if (guarded)
            predicate(message, flag, false);
    }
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
    case XE_FETCH:
        expand_fetch(expander);
        break;
    case XE_ADDRESS:
        expand_address(expander);
        break;
    case XE_READ:
    case XE_WRITE:
        expand_access(expander);
        break;
    case XE_FENCE:
        emit_fence(expander, current->variant, current->immediate);
        break;
    case XE_AWAIT:
        emit_bare(expander, XE_NOTHING, one_lane)->awaits = current->variant;
        break;
    case XE_BARRIER:
        emit_send(expander, XE_GATEWAY, BARRIER_DESCRIPTOR, (XeOperand){0},
                  barrier_header(expander))
            ->awaits = current->variant;
        emit_bare(expander, XE_SYNC_BARRIER, one_lane);
        break;
    default:
        expand_matrix(expander);
    }
}
