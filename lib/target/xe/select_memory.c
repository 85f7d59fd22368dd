// Selection for accesses, atomics, fences, barriers and matrix instructions.
#include "ir/node.h"
#include "target/xe/selector.h"

enum { MEMORIES = KG_ACCESS_GLOBAL | KG_ACCESS_SHARED };

// Fence descriptors: the scope in bits 11:9, and what becomes of the L1 cache in bits 14:12.
enum { GROUP_FENCE = 0x0210011f, SCOPE_SHIFT = 9, EVICT = 1 << 12, INVALIDATE = 2 << 12 };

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
            else if (opcode == KG_M_STORE || opcode == KG_M_BLOCK_STORE || opcode == KG_M_ATOMIC)
                state |= instruction->flags & MEMORIES;
            state &= ~fenced_by(instruction);
        }
    }
    return before;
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

static void fence_device(Selector *selector, uint32_t flush) {
    uint32_t scope = selector->machine->chip->xe->device_scope;
    append_effect(selector, XE_FENCE, XE_UGM, GROUP_FENCE | scope << SCOPE_SHIFT | flush);
}

static void release(Selector *selector) {
    bool to_device = selector->current->flags & KG_ACCESS_DEVICE_SCOPE;
    fence_stores(selector, to_device ? KG_ACCESS_SHARED : MEMORIES);
    if (to_device)
        fence_device(selector, EVICT);
    append_effect(selector, XE_AWAIT, MEMORIES | XE_FENCES, 0);
    xe_kernel(selector->machine)->stores_past_l1 |= to_device;
}

static void acquire(Selector *selector) {
    append_effect(selector, XE_AWAIT, selector->current->flags & MEMORIES, 0);
    if (selector->current->flags & KG_ACCESS_DEVICE_SCOPE) {
        fence_device(selector, INVALIDATE);
        append_effect(selector, XE_AWAIT, XE_FENCES, 0);
    }
}

// A tuple takes a constant as it is, and the allocator copies it in.
static KgValue in_tuple(Selector *selector, KgValue value) {
    return is_literal(selector, value) ? value : kg_xe_in_file(selector, value, XE_VECTORS);
}

static bool is_qword_aligned(const Selector *selector) {
    return xe_has(selector->machine, XE_HAS_QWORDS) &&
           (selector->current->variant | selector->current->immediate) % 8 == 0;
}

// Whether these values of the current access come from qwords, or go to them.
static bool moves_qwords(const Selector *selector, uint32_t first, uint32_t count) {
    const KgInstruction *access = selector->current;
    const KgValue *values =
        access->result_count ? access->values : kg_operands(access) + KG_ACCESS_DATA;
    if (count % 2 || !is_qword_aligned(selector))
        return false;
    for (uint32_t i = first; i < first + count; i += 2)
        if (kg_is_uniform(selector->machine, values[i]) ||
            (access->result_count ? selector->facts.items[values[i]].high != values[i + 1]
                                  : !kg_xe_find_whole(selector, values[i], values[i + 1])))
            return false;
    return true;
}

// A dword or a qword of the current access's data.
static KgValue datum(Selector *selector, uint32_t index, bool is_qword) {
    KgValue low = operand(selector, KG_ACCESS_DATA + index);
    return is_qword
               ? kg_xe_whole_vector(selector, low, operand(selector, KG_ACCESS_DATA + index + 1))
               : in_tuple(selector, low);
}

// Appends the message, whose results stand for the current instruction's from `first` on.
static void append_message(Selector *selector, Model model, const KgValue *operands,
                           uint32_t first) {
    model.type = model.gives_qwords ? KG_U64 : KG_U32;
    if (model.flags & KG_ACCESS_SCOPED)
        model.flags &= (uint8_t)~KG_ACCESS_READ_ONLY;
    selector->uniform = false;
    const KgInstruction *message = kg_xe_append(selector, model, operands);
    for (uint32_t i = 0; i < model.result_count; i++) {
        KgValue value = message->values[i];
        if (model.gives_qwords) {
            kg_xe_replace_halves(selector, first + 2 * i, value);
            continue;
        }
        selector->uniform = kg_is_uniform(selector->machine, selector->current->values[first + i]);
        kg_xe_replace(selector, first + i, selector->uniform ? half_of(selector, value, 0) : value);
    }
}

// A scoped dword of SLM may meet another thread's access, so it goes as an atomic, as in Intel's
// compiler.
static bool is_contended(const KgInstruction *access) {
    return access->opcode <= KG_M_STORE && access->bytes >= 4 && access->flags & KG_ACCESS_SHARED &&
           access->flags & KG_ACCESS_SCOPED;
}

// Selects `count` of the current access's values, from `first` on, as one message for each bank.
static void select_piece(Selector *selector, uint32_t first, uint32_t count, bool is_block) {
    const KgMachine *machine = selector->machine;
    const KgInstruction *access = selector->current;
    bool loads = access->result_count, qwords = !is_block && moves_qwords(selector, first, count);
    Model model = {.opcode = loads ? XE_READ : XE_WRITE,
                   .flags = access->flags | (is_block ? XE_IS_BLOCK : 0),
                   .gives_qwords = qwords,
                   .bytes = access->bytes < 4 && !is_block ? access->bytes : 4 * count,
                   .result_count = loads ? count >> qwords : 0};
    if (is_contended(access)) {
        model.opcode = XE_UPDATE;
        model.variant = loads ? XE_UPDATE_LOAD : XE_UPDATE_STORE;
    }
    KgValue operands[3 + XE_MAX_PAYLOAD] = {operand(selector, KG_ACCESS_PREDICATE)};
    model.operand_count = 1;
    uint32_t offset = 4 * first * (is_block ? machine->wave : 1);
    for (unsigned bank = 0; bank < xe_address_count(machine, model.flags); bank++)
        operands[model.operand_count++] =
            kg_xe_address(selector, offset + 4 * bank * xe_bank_lanes(machine), is_block);
    for (uint32_t i = 0; !loads && i < count; i += 1 + qwords)
        operands[model.operand_count++] = datum(selector, first + i, qwords);
    append_message(selector, model, operands, first);
}

// The most values of one message.
static uint32_t longest_piece(const Selector *selector, bool is_block) {
    const KgMachine *machine = selector->machine;
    if (!is_block)
        return is_contended(selector->current) ? 1 : XE_MAX_PAYLOAD / xe_bank_registers(machine);
    // A block's dwords are consecutive in the registers, which two banks' are only for a while.
    if (xe_bank_count(machine) > 1)
        return 1;
    return (is_qword_aligned(selector) ? 2U : 1U) * XE_MAX_VECTOR / machine->wave;
}

static void select_access(Selector *selector, bool is_block) {
    const KgInstruction *access = selector->current;
    bool loads = access->result_count;
    uint32_t count = loads ? access->result_count : access->operand_count - KG_ACCESS_DATA;
    if (!loads && access->flags & KG_ACCESS_SCOPED)
        release(selector);
    for (uint32_t first = 0, length = 0; first < count; first += length) {
        length = (uint32_t)kg_min(count - first, longest_piece(selector, is_block));
        if (is_block || length > 4)
            length = (1U << kg_bit_length(length)) / 2;
        select_piece(selector, first, length, is_block);
    }
    if (loads && access->flags & KG_ACCESS_SCOPED)
        acquire(selector);
}

// No source says how the messages for the least and greatest float order NaNs and the two zeros.
bool kg_xe_has_atomic(const KgChip *chip, const KgInstruction *atomic) {
    bool is_wide = kg_type_bits(atomic->type) == 64, shared = atomic->flags & KG_ACCESS_SHARED;
    bool has_wide = chip->xe->traits & XE_HAS_WIDE_ATOMICS;
    if (kg_type_bits(atomic->type) < 32)
        return false;
    if (is_wide && shared)
        return has_wide && atomic->variant == KG_COMBINE_COMPARE_EXCHANGE;
    if (!kg_is_float(atomic->type) || atomic->variant >= KG_COMBINE_EXCHANGE)
        return true;
    return atomic->variant == KG_COMBINE_ADD && !shared && (has_wide || !is_wide);
}

static XeUpdate update_of(const KgInstruction *atomic) {
    static const uint8_t updates[] = {
        [KG_COMBINE_ADD] = XE_UPDATE_IADD,       [KG_COMBINE_MIN] = XE_UPDATE_UMIN,
        [KG_COMBINE_MAX] = XE_UPDATE_UMAX,       [KG_COMBINE_AND] = XE_UPDATE_AND,
        [KG_COMBINE_OR] = XE_UPDATE_OR,          [KG_COMBINE_XOR] = XE_UPDATE_XOR,
        [KG_COMBINE_EXCHANGE] = XE_UPDATE_STORE, [KG_COMBINE_COMPARE_EXCHANGE] = XE_UPDATE_ICAS};
    XeUpdate update = updates[atomic->variant];
    if (update == XE_UPDATE_IADD && kg_is_float(atomic->type))
        return XE_UPDATE_FADD;
    if (kg_is_signed(atomic->type) && (update == XE_UPDATE_UMIN || update == XE_UPDATE_UMAX))
        return update == XE_UPDATE_UMIN ? XE_UPDATE_SMIN : XE_UPDATE_SMAX;
    return update;
}

static bool select_atomic(Selector *selector) {
    const KgInstruction *atomic = selector->current;
    if (!kg_xe_has_atomic(selector->machine->chip, atomic))
        return false;
    bool is_wide = kg_type_bits(atomic->type) == 64;
    Model model = {.opcode = XE_UPDATE,
                   .variant = update_of(atomic),
                   .flags = atomic->flags & ~KG_ACCESS_ZERO_FILL,
                   .gives_qwords = is_wide,
                   .bytes = is_wide ? 8 : 4,
                   .operand_count = 2};
    for (uint32_t i = 0; i < atomic->result_count; i++)
        model.result_count |= selector->facts.items[atomic->values[i]].uses > 0;
    if (atomic->flags & KG_ACCESS_SCOPED)
        release(selector);
    KgValue operands[4] = {operand(selector, KG_ACCESS_PREDICATE),
                           kg_xe_address(selector, 0, false)};
    if (model.variant == XE_UPDATE_ICAS)
        operands[model.operand_count++] = datum(selector, 1 + is_wide, is_wide);
    operands[model.operand_count++] = datum(selector, 0, is_wide);
    append_message(selector, model, operands, 0);
    xe_kernel(selector->machine)->stores_past_l1 |= atomic->flags & KG_ACCESS_GLOBAL;
    if (atomic->flags & KG_ACCESS_SCOPED)
        acquire(selector);
    return true;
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
    case KG_M_ATOMIC:
        return select_atomic(selector);
    case KG_M_LOAD_2D:
        kg_xe_select_load_2d(selector);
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
