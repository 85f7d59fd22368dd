// Selection for accesses, fences, barriers and matrix instructions.
#include "target/xe/selector.h"

enum { MEMORIES = KG_ACCESS_GLOBAL | KG_ACCESS_SHARED };

// Fence descriptors: the scope in bits 11:9, and what becomes of the L1 cache in bits 14:12.
enum {
    GROUP_FENCE = 0x0210011f,
    RELEASING_FENCE = GROUP_FENCE | 2 << 9 | 1 << 12, // the tile; evict
    ACQUIRING_FENCE = GROUP_FENCE | 2 << 9 | 2 << 12, // the tile; invalidate
};

// The memories that an instruction leaves with nothing to fence. No barrier is passed with an
// access to SLM under way, whatever it lists.
static unsigned fenced_by(const KgInstruction *instruction) {
    if (instruction->opcode == KG_M_BARRIER)
        return (instruction->flags & MEMORIES) | KG_ACCESS_SHARED;
    return instruction->opcode == KG_M_WAIT_ALL ? MEMORIES : 0;
}

// A loop runs at least once, so one sweep finds what reaches its end, and a second takes that
// round.
const uint8_t *kg_xe_find_unfenced_stores(const KgMachine *machine, KgArena *arena) {
    const uint32_t *partners = kg_match_markers(machine, arena);
    uint8_t *before = KG_NEW_ARRAY(arena, uint8_t, machine->code.count);
    uint8_t *at_if = KG_NEW_ARRAY(arena, uint8_t, machine->code.count); // by the place of its ELSE
    for (unsigned sweep = 0; sweep < 2; sweep++) {
        unsigned state = 0;
        for (uint32_t place = 0; place < machine->code.count; place++) {
            const KgInstruction *instruction = machine->code.items[place];
            unsigned opcode = instruction->opcode;
            before[place] = (uint8_t)state;
            if (opcode == KG_M_IF)
                at_if[partners[place]] = (uint8_t)state;
            else if (opcode == KG_M_ELSE)
                state = at_if[place];
            else if (opcode == KG_M_LOOP || opcode == KG_M_END_IF)
                state |= before[partners[place]];
            else if (opcode == KG_M_STORE || opcode == KG_M_BLOCK_STORE)
                state |= instruction->flags & MEMORIES;
            state &= ~fenced_by(instruction);
        }
    }
    return before;
}

// Adds up to three dwords with one shared instruction, whose result is in `file`.
static KgValue sum(Selector *selector, const KgValue *terms, unsigned count, XeFile file,
                   bool one_lane) {
    static const XeOpcode opcodes[] = {XE_MOV, XE_MOV, XE_ADD, XE_ADD3};
    Source sources[3] = {as(XE_D, literal(selector, 0))};
    KgValue operands[3];
    uint32_t constant = 0, bits = 0;
    unsigned used = 0;
    for (unsigned i = 0; i < count; i++) {
        if (kg_value_is_constant(selector->machine, terms[i], &bits))
            constant += bits;
        else
            sources[used++] = as(XE_D, terms[i]);
    }
    if (constant)
        sources[used++] = as(XE_D, literal(selector, constant));
    KgValue first = sources[0].value;
    if (used <= 1 && (file == XE_SCALARS || (!is_literal(selector, first) &&
                                             kg_value(selector->machine, first)->file == file)))
        return first;
    Model model = kg_xe_prepare(selector, opcodes[used], XE_D, sources, operands);
    model.flags = one_lane ? XE_ONE_LANE : 0;
    return kg_xe_share(selector, model, operands, file, 1);
}

// Brings a lane offset, a uniform one and a constant down to the two that an A64 address adds for
// nothing. The first is then a constant only if the second is 0.
static void pair_offsets(Selector *selector, KgValue *terms) {
    KgValue zero = literal(selector, 0);
    if (is_literal(selector, terms[0])) {
        KgValue constant = terms[0];
        terms[0] = terms[1];
        terms[1] = constant;
    }
    if (is_literal(selector, terms[0])) {
        terms[0] = sum(selector, terms, 3, XE_SCALARS, true);
        terms[1] = zero;
    } else if (terms[2] != zero && !kg_is_uniform(selector->machine, terms[0]) &&
               kg_xe_would_hoist(selector, terms[0]) && !kg_xe_would_hoist(selector, terms[1])) {
        terms[0] = sum(selector, (KgValue[]){terms[0], terms[2]}, 2, XE_VECTORS, false);
    } else {
        terms[1] = sum(selector, terms + 1, 2, XE_SCALARS, true);
    }
    if (kg_value(selector->machine, terms[1])->maximum > UINT16_MAX)
        terms[1] = kg_xe_in_register(selector, terms[1]);
}

// The address of the current access, plus `extra` bytes. That of a block is in the first lane only.
static KgValue address(Selector *selector, uint32_t extra, bool is_block) {
    KgValue terms[] = {operand(selector, KG_ACCESS_LANE_OFFSET),
                       operand(selector, KG_ACCESS_UNIFORM_OFFSET),
                       literal(selector, selector->current->immediate + extra)};
    if (selector->current->flags & KG_ACCESS_SHARED)
        return sum(selector, terms, 3, XE_VECTORS, is_block);
    pair_offsets(selector, terms);
    KgValue low = kg_xe_in_register(selector, operand(selector, KG_ACCESS_BASE_LOW));
    KgValue high = kg_xe_in_register(selector, operand(selector, KG_ACCESS_BASE_HIGH));
    Model model = {.opcode = XE_ADDRESS, .flags = is_block ? XE_ONE_LANE : 0, .operand_count = 4};
    return kg_xe_share(selector, model, (KgValue[]){low, high, terms[0], terms[1]}, XE_VECTORS,
                       is_block ? 1 : 2);
}

static void append_effect(Selector *selector, XeOpcode opcode, unsigned variant,
                          uint32_t immediate) {
    Model model = {.opcode = opcode, .variant = (uint8_t)variant, .immediate = immediate};
    kg_xe_append(selector, model, NULL);
}

static void fence_stores(Selector *selector, unsigned memories) {
    memories &= selector->unfenced[selector->place - 1];
    if (memories & KG_ACCESS_SHARED)
        append_effect(selector, XE_FENCE, XE_SLM, GROUP_FENCE);
    if (memories & KG_ACCESS_GLOBAL)
        append_effect(selector, XE_FENCE, XE_UGM, GROUP_FENCE);
}

static void release(Selector *selector) {
    bool to_device = selector->current->flags & KG_ACCESS_DEVICE_SCOPE;
    fence_stores(selector, to_device ? KG_ACCESS_SHARED : MEMORIES);
    if (to_device)
        append_effect(selector, XE_FENCE, XE_UGM, RELEASING_FENCE);
    append_effect(selector, XE_AWAIT, MEMORIES | XE_FENCES, 0);
    xe_kernel(selector->machine)->stores_past_l1 |= to_device;
}

static void acquire(Selector *selector) {
    append_effect(selector, XE_AWAIT, selector->current->flags & MEMORIES, 0);
    if (selector->current->flags & KG_ACCESS_DEVICE_SCOPE) {
        append_effect(selector, XE_FENCE, XE_UGM, ACQUIRING_FENCE);
        append_effect(selector, XE_AWAIT, XE_FENCES, 0);
    }
}

// A tuple takes a constant as it is, and the allocator copies it in.
static KgValue in_tuple(Selector *selector, KgValue value) {
    return is_literal(selector, value) ? value : kg_xe_in_file(selector, value, XE_VECTORS);
}

// Selects `count` of the current access's values, from `first` on, as one message for each bank.
static void select_piece(Selector *selector, uint32_t first, uint32_t count, bool is_block) {
    const KgMachine *machine = selector->machine;
    const KgInstruction *access = selector->current;
    bool loads = access->result_count;
    Model model = {.opcode = loads ? XE_READ : XE_WRITE,
                   .flags = access->flags | (is_block ? XE_IS_BLOCK : 0),
                   .bytes = access->bytes < 4 && !is_block ? access->bytes : 4 * count,
                   .result_count = loads ? count : 0};
    if (access->flags & KG_ACCESS_SCOPED)
        model.flags &= (uint8_t)~KG_ACCESS_READ_ONLY;
    KgValue operands[3 + XE_MAX_PAYLOAD] = {operand(selector, KG_ACCESS_PREDICATE)};
    model.operand_count = 1;
    uint32_t offset = 4 * first * (is_block ? machine->wave : 1);
    for (unsigned bank = 0; bank < xe_address_count(machine, model.flags); bank++)
        operands[model.operand_count++] =
            address(selector, offset + 4 * bank * XE_MAX_LANES, is_block);
    for (uint32_t i = 0; !loads && i < count; i++)
        operands[model.operand_count++] =
            in_tuple(selector, operand(selector, KG_ACCESS_DATA + first + i));
    selector->uniform = false;
    const KgInstruction *message = kg_xe_append(selector, model, operands);
    for (uint32_t i = 0; i < model.result_count; i++) {
        KgValue value = message->values[i];
        selector->uniform = kg_is_uniform(machine, access->values[first + i]);
        if (selector->uniform)
            value = unary(selector, XE_MOV, XE_UD, as(XE_UD, value));
        kg_xe_replace(selector, first + i, value);
    }
}

static void select_access(Selector *selector, bool is_block) {
    const KgMachine *machine = selector->machine;
    const KgInstruction *access = selector->current;
    bool loads = access->result_count;
    uint32_t count = loads ? access->result_count : access->operand_count - KG_ACCESS_DATA;
    // A block's dwords are consecutive in the registers, which two banks' are only for a while.
    uint32_t most =
        is_block && xe_bank_count(machine) > 1 ? 1 : XE_MAX_PAYLOAD / xe_bank_registers(machine);
    if (!loads && access->flags & KG_ACCESS_SCOPED)
        release(selector);
    for (uint32_t first = 0, length = 0; first < count; first += length) {
        length = (uint32_t)kg_min(count - first, most);
        if (is_block || length > 4)
            length = 1U << (kg_bit_length(length) - 1);
        select_piece(selector, first, length, is_block);
    }
    if (loads && access->flags & KG_ACCESS_SCOPED)
        acquire(selector);
}

// A C of zeros is left out.
static bool select_matrix(Selector *selector) {
    const KgInstruction *matrix = selector->current;
    uint32_t a_count = matrix->bytes, c_first = a_count + XE_MATRIX_DEPTH;
    if (selector->machine->wave != selector->machine->chip->matrix_wave ||
        matrix->result_count > XE_MATRIX_ROWS || a_count > XE_MATRIX_ROWS)
        return false;
    Model model = {.opcode = matrix->opcode == KG_M_DPAS ? XE_DPAS : XE_DPASW,
                   .type = matrix->type,
                   .bytes = matrix->bytes,
                   .result_count = matrix->result_count,
                   .operand_count = c_first};
    for (uint32_t i = c_first; i < matrix->operand_count; i++)
        if (!kg_value_is(selector->machine, operand(selector, i), 0))
            model.operand_count = matrix->operand_count;
    KgValue operands[XE_MATRIX_DEPTH + 2 * XE_MATRIX_ROWS];
    for (uint32_t i = 0; i < model.operand_count; i++)
        operands[i] = in_tuple(selector, operand(selector, i));
    selector->uniform = false;
    xe_kernel(selector->machine)->uses_floats |= kg_is_float(matrix->type);
    const KgInstruction *selected = kg_xe_append(selector, model, operands);
    for (uint32_t i = 0; i < model.result_count; i++)
        kg_xe_replace(selector, i, selected->values[i]);
    return true;
}

bool kg_xe_select_memory(Selector *selector) {
    switch (selector->current->opcode) {
    case KG_M_LOAD:
    case KG_M_STORE:
        select_access(selector, false);
        return true;
    case KG_M_BLOCK_LOAD:
    case KG_M_BLOCK_STORE:
        select_access(selector, true);
        return true;
    case KG_M_BARRIER:
        // A lone thread's messages to one memory already keep their order.
        if (xe_kernel(selector->machine)->has_barrier) {
            fence_stores(selector, fenced_by(selector->current));
            append_effect(selector, XE_BARRIER, fenced_by(selector->current) | XE_FENCES, 0);
        }
        return true;
    case KG_M_WAIT_ALL:
        fence_stores(selector, MEMORIES);
        append_effect(selector, XE_AWAIT, XE_ALL_TRAFFIC, 0);
        return true;
    case KG_M_DPAS:
    case KG_M_DPASW:
        return select_matrix(selector);
    default:
        return false;
    }
}
