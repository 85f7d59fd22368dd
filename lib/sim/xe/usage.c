// Which bytes an instruction reads and writes, as far as software must keep them in order.
// Hardware itself orders the flags, and reads of a0 and the accumulators after their writes.
#include "sim/xe/machine.h"

static void add_span(Footprint *footprint, uint32_t start, uint32_t size, uint64_t mask) {
    if (!size)
        return;
    footprint->spans[footprint->count++] = (Span){(uint16_t)start, (uint16_t)size, mask};
    for (uint32_t block = start / 32; block <= (start + size - 1) / 32; block++)
        footprint->filter |= (uint64_t)1 << block % 64;
}

static void add_lanes(Footprint *footprint, const uint32_t *offsets, uint32_t lanes,
                      uint32_t size) {
    uint32_t start = UINT32_MAX, end = 0;
    FOR_EACH_LANE (lane, lanes) {
        start = (uint32_t)kg_min(start, offsets[lane]);
        end = (uint32_t)kg_max(end, offsets[lane] + size);
    }
    uint64_t mask = 0;
    FOR_EACH_LANE (lane, lanes) {
        mask |= end - start > 64 ? UINT64_MAX : kg_low_mask(size) << (offsets[lane] - start);
    }
    add_span(footprint, start, lanes ? end - start : 0, mask);
}

// Without a machine, the operand is direct.
static bool add_operand(const Machine *machine, const Instruction *instruction,
                        const Operand *operand, Footprint *footprint) {
    if (!is_register(operand) || operand->file == FILE_FLAG)
        return true;
    Lanes lanes;
    uint32_t used = lane_mask(instruction->lanes);
    if (!machine || !operand->indirect) {
        for (uint32_t lane = 0; lane < instruction->lanes; lane++)
            lanes.offsets[lane] = operand->value + lane_offset(operand, lane);
    } else if (kg_xe_sim_locate(machine, operand, &lanes)) {
        used = enabled_lanes(machine);
        used &= instruction->opcode == OP_SEL ? used : kg_xe_sim_predicate(machine).bits;
    } else {
        return false;
    }
    add_lanes(footprint, lanes.offsets, used, type_size(operand->type));
    return true;
}

static bool arithmetic_usage(const Machine *machine, const Program *program,
                             const Instruction *instruction, Usage *usage) {
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++)
        if (!add_operand(machine, instruction, &instruction->sources[i], &usage->reads))
            return false;
    Operand accumulator = implicit_accumulator(program->chip, instruction);
    if (has_trait(instruction, READS_ACCUMULATOR))
        add_operand(NULL, instruction, &accumulator, &usage->reads);
    if (instruction->writes_accumulator)
        add_operand(NULL, instruction, &accumulator, &usage->writes);
    return add_operand(machine, instruction, &instruction->destination, &usage->writes);
}

static void add_registers(const Program *program, Footprint *footprint, const Operand *operand,
                          uint32_t count) {
    if (operand->file == FILE_GENERAL)
        add_span(footprint, operand->value, count * program->chip->register_size, UINT64_MAX);
}

static void send_usage(const Program *program, const Instruction *send, const Message *message,
                       Usage *usage) {
    add_registers(program, &usage->reads, &send->sources[0], message->address_length);
    add_registers(program, &usage->reads, &send->sources[1], message->data_length);
    add_registers(program, &usage->writes, &send->destination, message->result_length);
}

static bool depends_on_address_register(const Instruction *instruction) {
    if (instruction->opcode == OP_SEND)
        return is_register(&instruction->descriptor) ||
               is_register(&instruction->extended_descriptor);
    return instruction->destination.indirect || instruction->sources[0].indirect ||
           instruction->sources[1].indirect || instruction->sources[2].indirect;
}

void kg_xe_sim_prepare_usage(const Program *program, Instruction *instruction) {
    Form form = opcode_info(instruction)->form;
    Usage *usage = &instruction->usage;
    instruction->varies = depends_on_address_register(instruction);
    if (instruction->varies)
        return;
    if (form == FORM_ALU) {
        arithmetic_usage(NULL, program, instruction, usage);
    } else if (form == FORM_SEND) {
        send_usage(program, instruction, &instruction->message, usage);
    } else if (form == FORM_DPAS) {
        for (uint32_t i = 0; i < 3; i++)
            add_registers(program, &usage->reads, &instruction->sources[i],
                          dpas_length(instruction, i));
        add_registers(program, &usage->writes, &instruction->destination, instruction->repeat);
    }
}

bool kg_xe_sim_current_usage(const Machine *machine, const Message *message, Usage *usage) {
    *usage = (Usage){0};
    if (machine->instruction->opcode != OP_SEND)
        return arithmetic_usage(machine, machine->program, machine->instruction, usage);
    send_usage(machine->program, machine->instruction, message, usage);
    return true;
}
