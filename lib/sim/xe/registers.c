// Finds and reads the lanes of operands, predicates and flags.
#include "sim/xe/machine.h"

// A lane that is off may hold any address; it reads the start of r0 instead.
static bool locate_indirect(const Machine *machine, const Operand *operand, Lanes *lanes) {
    const Thread *thread = machine->thread;
    uint32_t size = type_size(operand->type), enabled = enabled_lanes(machine);
    if (machine->instruction->opcode != OP_SEL)
        enabled &= kg_xe_sim_predicate(machine).bits;
    for (uint32_t lane = 0; lane < machine->instruction->lanes; lane++)
        lanes->offsets[lane] = FILE_GENERAL;
    FOR_EACH_LANE (lane, enabled) {
        uint32_t address = operand->value;
        if (operand->address_per_row)
            address += 2 * (lane >> operand->width_log2);
        if (load_bits(thread->undefined + address, 2))
            return kg_xe_sim_fault_undefined(machine, "a register address",
                                             origin_at(machine, address));
        uint32_t byte =
            (uint16_t)(load_bits(thread->bytes + address, 2) + (uint32_t)operand->displacement) +
            lane_offset(operand, lane);
        if (byte % size || FILE_GENERAL + byte >= registers_end(machine->program))
            return kg_xe_sim_fault(machine, "register address %u is %s", byte,
                                   byte % size ? "misaligned" : "beyond the kernel's registers");
        lanes->offsets[lane] += byte;
    }
    return true;
}

bool kg_xe_sim_locate(const Machine *machine, const Operand *operand, Lanes *lanes) {
    if (operand->indirect)
        return locate_indirect(machine, operand, lanes);
    for (uint32_t lane = 0, count = machine->instruction->lanes; lane < count; lane++)
        lanes->offsets[lane] = operand->value + lane_offset(operand, lane);
    return true;
}

static uint64_t immediate_lane(const Operand *operand, uint32_t lane) {
    if (operand->type == TYPE_VF) { // a sign, 3 bits of exponent with a bias of 3, and 4 more
        uint32_t byte = operand->value >> lane % 4 * 8, magnitude = byte & 0x7f;
        return (byte & 0x80) << 24 | (magnitude ? (magnitude << 19) + (124U << 23) : 0);
    }
    uint32_t nibble = operand->value >> lane % 8 * 4 & 15;
    if (operand->type == TYPE_V)
        return (uint16_t)kg_sign_extend(nibble, 4);
    return operand->type == TYPE_UV ? nibble : (uint64_t)operand->high << 32 | operand->value;
}

// ce0 takes no account of the dispatch mask, so it says nothing of lanes that were not dispatched.
static void refresh_channel_enable(Thread *thread) {
    uint32_t absent = ~(thread->active | thread->parked);
    write_register(thread, FILE_CHANNEL_ENABLE, 4, thread->active | absent, absent, 0);
}

bool kg_xe_sim_fetch(const Machine *machine, const Operand *operand, Lanes *lanes) {
    uint32_t count = machine->instruction->lanes, size = type_size(operand->type);
    uint64_t any = 0;
    lanes->any_undefined = 0;
    if (operand->file == FILE_IMMEDIATE) {
        for (uint32_t lane = 0; lane < count; lane++) {
            lanes->bits[lane] = immediate_lane(operand, lane);
            lanes->undefined[lane] = 0;
        }
        return true;
    }
    if (operand->file == FILE_CHANNEL_ENABLE)
        refresh_channel_enable(machine->thread);
    if (!kg_xe_sim_locate(machine, operand, lanes))
        return false;
    const uint8_t *bytes = machine->thread->bytes, *undefined = machine->thread->undefined;
    for (uint32_t lane = 0; lane < count; lane++) {
        lanes->bits[lane] = load_wide_bits(bytes + lanes->offsets[lane], size);
        any |= lanes->undefined[lane] = load_wide_bits(undefined + lanes->offsets[lane], size);
    }
    lanes->any_undefined = any;
    return true;
}

bool kg_xe_sim_read_defined(const Machine *machine, uint32_t offset, uint32_t size, void *value,
                            const char *what) {
    const Thread *thread = machine->thread;
    for (uint32_t done = 0; done < size; done += 4)
        if (load_bits(thread->undefined + offset + done, (uint32_t)kg_min(size, 4)))
            return kg_xe_sim_fault_undefined(machine, what, origin_at(machine, offset + done));
    memcpy(value, thread->bytes + offset, size);
    return true;
}

static Mask read_flag_register(const Machine *machine, uint32_t number) {
    uint32_t offset = FILE_FLAG + 4 * number, shift = machine->instruction->flag % 2 * 16;
    return (Mask){load_bits(machine->thread->bytes + offset, 4) >> shift,
                  load_bits(machine->thread->undefined + offset, 4) >> shift,
                  origin_at(machine, offset)};
}

// One bit that is known to be set settles `any`, whatever the others hold.
static Mask any_in_groups(Mask flags, uint32_t group) {
    Mask result = {.origin = flags.origin};
    for (uint32_t first = 0; first < MAX_LANES; first += group) {
        uint32_t members = lane_mask(group) << first;
        if (flags.bits & ~flags.undefined & members)
            result.bits |= members;
        else if (flags.undefined & members)
            result.undefined |= members;
    }
    return result;
}

static Mask reduce(const Machine *machine, Mask flags) {
    const Predicate *predicate = &machine->instruction->predicate;
    uint32_t flip = predicate->reduction == REDUCE_ALL ? UINT32_MAX : 0; // all is not any not
    flags.bits ^= flip;
    if (predicate->group) {
        flags = any_in_groups(flags, predicate->group);
    } else {
        Mask other = read_flag_register(machine, machine->instruction->flag / 2 ^ 1);
        flags.bits = (flags.bits & ~flags.undefined) | ((other.bits ^ flip) & ~other.undefined);
        flags.undefined = (flags.undefined | other.undefined) & ~flags.bits;
    }
    flags.bits ^= flip;
    return flags;
}

Mask kg_xe_sim_predicate(const Machine *machine) {
    const Instruction *instruction = machine->instruction;
    uint32_t all = lane_mask(instruction->lanes);
    if (!instruction->predicate.present)
        return (Mask){.bits = all};
    Mask flags = read_flag_register(machine, instruction->flag / 2);
    if (instruction->predicate.reduction)
        flags = reduce(machine, flags);
    if (instruction->predicate.inverted)
        flags.bits = ~flags.bits;
    return (Mask){flags.bits >> instruction->first_lane & all,
                  flags.undefined >> instruction->first_lane & all, flags.origin};
}

void kg_xe_sim_set_flags(const Machine *machine, uint32_t enabled, Mask flags) {
    const Instruction *instruction = machine->instruction;
    Thread *thread = machine->thread;
    uint32_t offset = FILE_FLAG + instruction->flag / 2 * 4;
    uint32_t shift = instruction->flag % 2 * 16 + instruction->first_lane,
             kept = ~(enabled << shift);
    uint32_t undefined = (flags.undefined & enabled) << shift;
    write_register(thread, offset, 4,
                   (load_bits(thread->bytes + offset, 4) & kept) | (flags.bits & enabled) << shift,
                   (load_bits(thread->undefined + offset, 4) & kept) | undefined,
                   undefined ? flags.origin : thread->origins[offset / 4]);
}
