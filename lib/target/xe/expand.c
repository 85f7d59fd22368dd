// Expansion: from allocated machine instructions to finished ones, each of at most 16 lanes.
//
// Under nested divergence, Xe-HPG may run a `(W)` instruction on the disabled thread of a fused
// pair. Only whole threads are ever disabled here, and lane 0 is always launched, so there a scalar
// instruction simply goes without `(W)`: it then runs exactly when its thread does.
#include "target/xe/expander.h"

XeInstruction *kg_xe_emit(Expander *expander, XeOpcode opcode, Lanes lanes, XeOperand destination,
                          XeOperand first, XeOperand second) {
    XeCode *code = &expander->kernel->code;
    KG_PUSH(expander->machine->arena, code,
            (XeInstruction){.opcode = opcode,
                            .lanes = lanes.count,
                            .first_lane = lanes.first,
                            .options = lanes.count == 1 && !expander->join ? XE_NO_MASK : 0,
                            .location = expander->current ? expander->current->location : 0,
                            .operands = {destination, first, second}});
    return &KG_LAST(code);
}

XeOperand kg_xe_operand(Expander *expander, KgValue value, unsigned view, Lanes lanes) {
    const KgValueInfo *info = kg_value(expander->machine, value);
    XeType type = view & XE_VIEW_TYPE;
    unsigned bytes = kg_xe_types[type].bytes, byte = view / XE_VIEW_BYTE % 4;
    if (!info->definition)
        return immediate(type, (info->is_bool ? -info->maximum : info->maximum) &
                                   (uint32_t)kg_low_mask(8 * bytes));
    XeOperand operand = region(0, 4 * info->physical + byte, type, 0);
    if (info->file == XE_VECTORS) {
        const XeKernel *kernel = expander->kernel;
        unsigned unit = lanes.first / XE_MAX_LANES * kernel->vector_count + info->physical;
        operand = region(kernel->first_vector + unit * xe_bank_registers(expander->machine),
                         lanes.first % XE_MAX_LANES * 4 * info->size + byte, type,
                         lanes.count == 1 ? 0 : 4 * info->size / bytes);
    } else if (expander->mask_numbers[value]) {
        expander->masks.items[expander->mask_numbers[value] - 1].scalar_read = true;
    }
    operand.negated = view & XE_VIEW_NEGATED;
    return operand;
}

// At 8 lanes, one `(W)` instruction fills two neighbours.
void kg_xe_fill(Expander *expander, Lanes lanes, XeOperand destination, XeOperand source) {
    XeInstruction *last = &KG_LAST(&expander->kernel->code);
    const XeOperand *earlier = last->operands;
    if (lanes.count == XE_REGISTER_DWORDS && !expander->join && last->opcode == XE_MOV &&
        last->lanes == lanes.count && !last->options && earlier[0].kind == XE_REGION &&
        earlier[0].type == XE_UD && earlier[0].stride == 1 &&
        earlier[0].bits + XE_REGISTER_BYTES == destination.bits && source.kind == XE_IMMEDIATE &&
        !memcmp(&earlier[1], &source, sizeof source)) {
        last->lanes *= 2;
        last->options = XE_NO_MASK;
        return;
    }
    emit_move(expander, lanes, destination, source);
}

static XeOperand viewed(Expander *expander, unsigned position, Lanes lanes) {
    return kg_xe_operand(expander, expander->current->values[position],
                         xe_view(expander->current, position), lanes);
}

static bool is_one_lane(const Expander *expander) {
    return expander->current->flags & XE_ONE_LANE;
}

static void expand_arithmetic(Expander *expander, XeOpcode opcode) {
    const KgInstruction *current = expander->current;
    uint8_t flag = opcode == XE_CMP ? kg_xe_take_flag(expander) : 0;
    if (current->opcode == XE_CHOOSE)
        flag = kg_xe_flag_of(expander, input(expander, 2));
    FOR_EACH_RUN(expander, lanes, is_one_lane(expander), XE_MAX_LANES) {
        XeInstruction *instruction = emit_bare(expander, opcode, lanes);
        for (unsigned i = 0; i <= kg_xe_opcodes[opcode].sources; i++)
            instruction->operands[i] = viewed(expander, i, lanes);
        instruction->flag = flag;
        instruction->unit = xe_form(instruction) == XE_FORM_MATH ? XE_MATH : XE_NO_UNIT;
        if (current->opcode == XE_CHOOSE)
            predicate(instruction, flag, current->variant);
        else if (opcode == XE_BFN)
            instruction->function = current->variant;
        else
            instruction->condition = current->variant;
    }
}

// The accumulator has 8 lanes, which lie where the destination's do; so a scalar goes by way of
// the start of a register.
static void expand_product(Expander *expander) {
    FOR_EACH_RUN(expander, lanes, is_one_lane(expander), XE_REGISTER_DWORDS) {
        XeOperand result = viewed(expander, 0, lanes), a = viewed(expander, 1, lanes);
        XeOperand aligned =
            result.bits % XE_REGISTER_BYTES ? region(XE_SCRATCH, 0, result.type, 0) : result;
        kg_xe_emit(expander, XE_MUL, lanes, special(XE_ACCUMULATOR, a.type), a,
                   kg_xe_operand(expander, input(expander, 1), XE_UW, lanes));
        kg_xe_emit(expander, XE_MACH, lanes, aligned, a, viewed(expander, 2, lanes))->options |=
            expander->current->variant ? XE_WRITES_ACCUMULATOR : 0;
        if (aligned.bits != result.bits)
            emit_move(expander, lanes, result, aligned);
    }
}

static void expand_lane_id(Expander *expander) {
    XeOperand numbers = region(XE_SCRATCH, 0, XE_UW, 1);
    emit_move(expander, (Lanes){0, XE_REGISTER_DWORDS}, numbers, immediate(XE_UV, 0x76543210));
    FOR_EACH_RUN(expander, lanes, false, XE_REGISTER_DWORDS) {
        XeOperand result = kg_xe_operand(expander, expander->current->values[0], XE_UD, lanes);
        kg_xe_emit(expander, XE_ADD, lanes, result, numbers, immediate(XE_UW, lanes.first));
    }
}

static void expand_pick(Expander *expander) {
    KgValue value = input(expander, 0);
    XeOperand lane = kg_xe_operand(expander, input(expander, 1), XE_UD, one_lane);
    XeOperand offset = region(XE_SCRATCH, 0, XE_UD, 0), gap = region(XE_SCRATCH, 4, XE_UD, 0);
    XeOperand banks[2] = {0};
    FOR_EACH_RUN(expander, lanes, false, XE_MAX_LANES)
    banks[lanes.first / XE_MAX_LANES] = block(kg_xe_operand(expander, value, XE_UD, lanes).bits,
                                              xe_bank_registers(expander->machine));
    kg_xe_emit(expander, XE_SHL, one_lane, offset, lane, immediate(XE_UW, 2));
    if (banks[1].kind) {
        uint32_t skipped = banks[1].bits - banks[0].bits - 4 * XE_MAX_LANES;
        kg_xe_emit(expander, XE_SHR, one_lane, gap, lane, immediate(XE_UW, 4));
        kg_xe_emit(expander, XE_MAD, one_lane, offset, offset, gap)->operands[3] =
            immediate(XE_UW, skipped);
    }
    offset.type = XE_UW;
    kg_xe_emit(expander, XE_ADD, one_lane, special(XE_INDEX, XE_UW), offset,
               immediate(XE_UW, banks[0].bits));
    // The further operands only tell the scoreboard what may be read.
    XeOperand result = kg_xe_operand(expander, expander->current->values[0], XE_UD, one_lane);
    kg_xe_emit(expander, XE_MOV, one_lane, result, special(XE_INDEXED, XE_UD), banks[0])
        ->operands[3] = banks[1];
}

// A value moves lane by lane, so the two dwords of an address move apart.
static void expand_move(Expander *expander, KgValue to, KgValue from, bool swaps) {
    const KgValueInfo *info = kg_value(expander->machine, to);
    FOR_EACH_RUN(expander, lanes, info->file == XE_SCALARS, XE_MAX_LANES / info->size) {
        for (unsigned dword = 0; dword < info->size; dword++) {
            XeOperand destination = kg_xe_operand(expander, to, XE_UD, lanes);
            XeOperand source = kg_xe_operand(expander, from, XE_UD, lanes);
            XeOperand scratch = region(XE_SCRATCH, 0, XE_UD, lanes.count > 1);
            destination.bits += 4 * dword;
            source.bits += 4 * dword;
            if (swaps)
                emit_move(expander, lanes, scratch, destination);
            kg_xe_fill(expander, lanes, destination, source);
            if (swaps)
                emit_move(expander, lanes, source, scratch);
        }
    }
}

static void expand_instruction(Expander *expander) {
    const KgInstruction *current = expander->current;
    switch (current->opcode) {
    case KG_M_COPY:
        expand_move(expander, current->values[0], input(expander, 0), false);
        break;
    case KG_M_SWAP:
        expand_move(expander, input(expander, 0), input(expander, 1), true);
        break;
    case XE_PAYLOAD:
        break;
    case XE_LANE_ID:
        expand_lane_id(expander);
        break;
    case XE_PRODUCT:
        expand_product(expander);
        break;
    case XE_PICK:
        expand_pick(expander);
        break;
    case XE_INSERT:
        expand_arithmetic(expander, XE_MOV);
        break;
    case XE_CHOOSE:
        expand_arithmetic(expander, XE_SEL);
        break;
    case XE_LIVE_LANES:
    case XE_COMPARE:
    case XE_LOGIC:
    case XE_ANY:
        kg_xe_expand_bool(expander);
        break;
    default:
        if (current->opcode < KG_M_FIRST_TARGET_OPCODE)
            kg_xe_expand_branch(expander);
        else if (current->opcode <= XE_EXP)
            expand_arithmetic(expander, current->opcode);
        else
            kg_xe_expand_memory(expander);
    }
}

bool kg_xe_expand(KgMachine *machine) {
    KgArena *arena = kg_arena_create(machine->context);
    Expander expander = {.machine = machine,
                         .kernel = xe_kernel(machine),
                         .arena = arena,
                         .partners = kg_match_markers(machine, arena),
                         .uses_left = kg_count_uses(machine, arena),
                         .mask_numbers = KG_NEW_ARRAY(arena, uint32_t, machine->values.count)};
    KG_RESERVE(machine->arena, &expander.kernel->code, 2 * (size_t)machine->code.count);
    kg_xe_emit_prologue(&expander);
    for (; expander.place < machine->code.count; expander.place++) {
        expander.current = machine->code.items[expander.place];
        for (uint32_t i = 0; i < expander.current->operand_count; i++)
            expander.uses_left[input(&expander, i)]--;
        expand_instruction(&expander);
    }
    expander.current = NULL;
    kg_xe_emit_epilogue(&expander);
    kg_xe_drop_unread_masks(&expander);
    kg_arena_destroy(arena);
    return true;
}
