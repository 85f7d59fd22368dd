// Which bytes an instruction reads and writes, as far as software must keep them in order.
// Hardware itself orders the flags, and reads of a0 and the accumulators after their writes.
#include "sim/xe/machine.h"

static void add_span(const Chip *chip, Footprint *footprint, uint32_t start, uint32_t size,
                     uint64_t mask) {
    if (!size)
        return;
    footprint->spans[footprint->count++] = (Span){(uint16_t)start, (uint16_t)size, mask};
    uint32_t shift = kg_trailing_zeros(chip->register_size);
    for (uint32_t block = start >> shift; block <= (start + size - 1) >> shift; block++)
        footprint->filter |= (uint64_t)1 << block % 64;
}

static void add_lanes(const Chip *chip, Footprint *footprint, const uint32_t *offsets,
                      uint32_t lanes, uint32_t size) {
    uint32_t shift = chip->grain_log2, grains = (uint32_t)kg_max(size >> shift, 1);
    uint32_t start = UINT32_MAX, end = 0;
    FOR_EACH_LANE (lane, lanes) {
        start = (uint32_t)kg_min(start, offsets[lane] >> shift);
        end = (uint32_t)kg_max(end, (offsets[lane] >> shift) + grains);
    }
    uint64_t mask = 0;
    FOR_EACH_LANE (lane, lanes) {
        mask |= end - start > 64 ? UINT64_MAX
                                 : kg_low_mask(grains) << ((offsets[lane] >> shift) - start);
    }
    add_span(chip, footprint, start << shift, lanes ? (end - start) << shift : 0, mask);
}

// An indirect source may gather from registers that lie far apart, as the two halves of a value do.
// The lanes near the lowest get a span of their own, which leaves out what lies between.
static void add_gathered(const Chip *chip, Footprint *footprint, const uint32_t *offsets,
                         uint32_t lanes, uint32_t size) {
    uint32_t lowest = UINT32_MAX, near = 0;
    FOR_EACH_LANE (lane, lanes)
        lowest = (uint32_t)kg_min(lowest, offsets[lane]);
    FOR_EACH_LANE (lane, lanes)
        near |= (uint32_t)(offsets[lane] + size - lowest <= 64U << chip->grain_log2) << lane;
    add_lanes(chip, footprint, offsets, near, size);
    add_lanes(chip, footprint, offsets, lanes & ~near, size);
}

// Without a machine, the operand is direct.
static bool add_operand(const Machine *machine, const Chip *chip, const Instruction *instruction,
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
    (operand->indirect ? add_gathered : add_lanes)(chip, footprint, lanes.offsets, used,
                                                   type_size(operand->type));
    return true;
}

static bool arithmetic_usage(const Machine *machine, const Program *program,
                             const Instruction *instruction, Usage *usage) {
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++)
        if (!add_operand(machine, program->chip, instruction, &instruction->sources[i],
                         &usage->reads))
            return false;
    Operand accumulator = implicit_accumulator(program->chip, instruction);
    if (has_trait(instruction, READS_ACCUMULATOR))
        add_operand(NULL, program->chip, instruction, &accumulator, &usage->reads);
    if (instruction->writes_accumulator)
        add_operand(NULL, program->chip, instruction, &accumulator, &usage->writes);
    return add_operand(machine, program->chip, instruction, &instruction->destination,
                       &usage->writes);
}

static void add_bytes(const Chip *chip, Footprint *footprint, const Operand *operand,
                      uint32_t size) {
    if (operand->file == FILE_GENERAL)
        add_span(chip, footprint, operand->value, size, UINT64_MAX);
}

static void send_usage(const Chip *chip, const Instruction *send, const Message *message,
                       Usage *usage) {
    uint32_t size = chip->register_size;
    add_bytes(chip, &usage->reads, &send->sources[0], size * message->address_length);
    add_bytes(chip, &usage->reads, &send->sources[1], size * message->data_length);
    add_bytes(chip, &usage->writes, &send->destination, size * message->result_length);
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
        send_usage(program->chip, instruction, &instruction->message, usage);
    } else if (form == FORM_DPAS) {
        for (uint32_t i = 0; i < 3; i++)
            add_bytes(program->chip, &usage->reads, &instruction->sources[i],
                      dpas_size(instruction, i));
        add_bytes(program->chip, &usage->writes, &instruction->destination,
                  dpas_size(instruction, 3));
    }
}

bool kg_xe_sim_current_usage(const Machine *machine, const Message *message, Usage *usage) {
    *usage = (Usage){0};
    if (machine->instruction->opcode != OP_SEND)
        return arithmetic_usage(machine, machine->program, machine->instruction, usage);
    send_usage(machine->program->chip, machine->instruction, message, usage);
    return true;
}
