// Expansion: from allocated machine instructions to finished ones, whose operands span two
// registers at most.
//
// Under nested divergence, Xe-HPG may run a `(W)` instruction on the disabled thread of a fused
// pair. Only whole threads are ever disabled here, and lane 0 is always launched, so there a scalar
// instruction simply goes without `(W)`: it then runs exactly when its thread does.
#include "codegen/allocate/allocate.h"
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
    unsigned bytes = kg_xe_types[type].bytes, byte = view / XE_VIEW_BYTE % 8;
    if (!info->definition)
        return immediate(type, (info->is_bool ? -info->maximum : info->maximum) &
                                   (uint32_t)kg_low_mask(8 * bytes));
    XeOperand operand = region(expander, 0, 4 * info->physical + byte, type, 0);
    if (info->file == XE_VECTORS) {
        const XeKernel *kernel = expander->kernel;
        bool is_upper = lanes.first >= xe_max_lanes(expander->machine);
        unsigned unit = (is_upper ? kernel->vector_count : 0) + info->physical;
        unsigned lane = lanes.first - (is_upper ? xe_max_lanes(expander->machine) : 0);
        operand = region(
            expander, kernel->first_vector + unit * xe_bank_registers(expander->machine),
            lane * 4 * info->size + byte, type, lanes.count == 1 ? 0 : 4 * info->size / bytes);
    } else if (expander->mask_numbers[value]) {
        expander->masks.items[expander->mask_numbers[value] - 1].scalar_read = true;
    }
    operand.negated = view & XE_VIEW_NEGATED;
    return operand;
}

unsigned kg_xe_longest_run(const Expander *expander, uint32_t first, uint32_t count) {
    const KgInstruction *current = expander->current;
    for (uint32_t i = first; i < first + count; i++)
        if (kg_value(expander->machine, current->values[i])->size == 2 ||
            xe_view_bytes(xe_view(current, i)) == 8)
            return xe_register_dwords(expander->machine);
    return xe_max_lanes(expander->machine);
}

// Where a vector is one register, one `(W)` instruction fills two neighbours.
void kg_xe_fill(Expander *expander, Lanes lanes, XeOperand destination, XeOperand source) {
    XeInstruction *last = &KG_LAST(&expander->kernel->code);
    const XeOperand *earlier = last->operands;
    if (lanes.count == xe_register_dwords(expander->machine) && !expander->join &&
        last->opcode == XE_MOV && last->lanes == lanes.count && !last->options &&
        earlier[0].kind == XE_REGION && earlier[0].type == XE_UD && earlier[0].stride == 1 &&
        destination.type == XE_UD && destination.stride == 1 &&
        earlier[0].bits + xe_register_bytes(expander->machine) == destination.bits &&
        source.kind == XE_IMMEDIATE && !memcmp(&earlier[1], &source, sizeof source)) {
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

// An instruction on qwords keeps each lane in its place, so its dwords go by way of a temporary.
// `operands` are the destination and `count` sources.
static void spread_dwords(Expander *expander, Lanes lanes, XeOperand *operands, unsigned count) {
    XeOperand spread = region(expander, temporary(expander, 0), 0, XE_UD, lanes.count == 1 ? 0 : 2);
    if (kg_xe_types[operands[0].type].bytes < 8) {
        // Xe-HPC may confuse the source of a conversion to f32 with an equal one of the float
        // instruction next to it, which a copy cannot be.
        if (operands[0].type == XE_F) {
            XeOperand copy = region(expander, temporary(expander, 0), 0, XE_UQ, lanes.count > 1);
            operands[1].type = XE_UQ;
            emit_move(expander, lanes, copy, operands[1]);
            operands[1] = copy;
            operands[1].type = XE_DF;
        }
        operands[0] = region(expander, temporary(expander, 0), 0, operands[0].type, 2);
        return;
    }
    for (XeOperand *source = operands + 1; source <= operands + count; source++) {
        if (!source->stride || kg_xe_types[source->type].bytes == 8)
            continue;
        XeOperand dwords = *source;
        dwords.type = XE_UD;
        emit_move(expander, lanes, spread, dwords);
        source->bits = spread.bits;
        source->stride = spread.stride;
    }
}

static void expand_arithmetic(Expander *expander, XeOpcode opcode) {
    const KgInstruction *current = expander->current;
    unsigned sources = kg_xe_opcodes[opcode].sources;
    bool on_qwords =
        xe_view_bytes(xe_view(current, 0)) == 8 || xe_view_bytes(xe_view(current, 1)) == 8;
    uint8_t flag = opcode == XE_CMP ? kg_xe_take_flag(expander) : 0;
    if (current->opcode == XE_CHOOSE)
        flag = kg_xe_flag_of(expander, input(expander, 2));
    FOR_EACH_RUN(expander, lanes, is_one_lane(expander),
                 kg_xe_longest_run(expander, 0, 1 + sources)) {
        XeOperand operands[4] = {0};
        for (unsigned i = 0; i <= sources; i++)
            operands[i] = viewed(expander, i, lanes);
        XeOperand result = operands[0];
        if (on_qwords)
            spread_dwords(expander, lanes, operands, sources);
        XeInstruction *instruction = emit_bare(expander, opcode, lanes);
        memcpy(instruction->operands, operands, sizeof operands);
        instruction->flag = flag;
        if (xe_form(instruction) == XE_FORM_MATH && !xe_has(expander->machine, XE_HAS_MATH_PIPE))
            instruction->unit = XE_MATH;
        if (current->opcode == XE_CHOOSE)
            predicate(instruction, flag, current->variant);
        else if (opcode == XE_BFN)
            instruction->function = current->variant;
        else
            instruction->condition = current->variant;
        if (operands[0].bits != result.bits) {
            result.type = XE_UD;
            emit_move(expander, lanes, result,
                      region(expander, temporary(expander, 0), 0, XE_UD, 2 * result.stride));
        }
    }
}

// The accumulator is one register, whose lanes lie where the destination's do; so a scalar goes by
// way of the start of a register.
static void expand_product(Expander *expander) {
    const KgMachine *machine = expander->machine;
    bool is_high = expander->current->variant, has_macl = xe_has(machine, XE_HAS_MACL);
    FOR_EACH_RUN(expander, lanes, is_one_lane(expander), xe_register_dwords(machine)) {
        XeOperand result = viewed(expander, 0, lanes), a = viewed(expander, 1, lanes);
        XeOperand aligned = result.bits % xe_register_bytes(machine)
                                ? region(expander, temporary(expander, 0), 0, result.type, 0)
                                : result;
        kg_xe_emit(expander, XE_MUL, lanes, special(XE_ACCUMULATOR, a.type), a,
                   kg_xe_operand(expander, input(expander, 1), XE_UW, lanes));
        kg_xe_emit(expander, has_macl && !is_high ? XE_MACL : XE_MACH, lanes, aligned, a,
                   viewed(expander, 2, lanes))
            ->options |= is_high && !has_macl ? XE_WRITES_ACCUMULATOR : 0;
        if (aligned.bits != result.bits)
            emit_move(expander, lanes, result, aligned);
    }
}

static void expand_pair(Expander *expander) {
    FOR_EACH_RUN(expander, lanes, is_one_lane(expander), xe_register_dwords(expander->machine))
    for (unsigned half = 0; half < 2; half++)
        emit_move(expander, lanes,
                  kg_xe_operand(expander, expander->current->values[0],
                                XE_UD + 4 * half * XE_VIEW_BYTE, lanes),
                  kg_xe_operand(expander, input(expander, half), XE_UD, lanes));
}

// A value moves lane by lane, so the two dwords of a qword move apart unless the chip has qwords.
static void expand_move(Expander *expander, KgValue to, KgValue from, bool swaps) {
    const KgMachine *machine = expander->machine;
    const KgValueInfo *info = kg_value(machine, to);
    XeType type = info->size == 2 && xe_has(machine, XE_HAS_QWORDS) ? XE_UQ : XE_UD;
    FOR_EACH_RUN(expander, lanes, info->file == XE_SCALARS, xe_max_lanes(machine) / info->size) {
        for (unsigned byte = 0; byte < 4U * info->size; byte += kg_xe_types[type].bytes) {
            XeOperand destination = kg_xe_operand(expander, to, type + byte * XE_VIEW_BYTE, lanes);
            XeOperand source = kg_xe_operand(expander, from, type + byte * XE_VIEW_BYTE, lanes);
            XeOperand saved = region(expander, temporary(expander, 0), 0, type, lanes.count > 1);
            if (swaps)
                emit_move(expander, lanes, saved, destination);
            kg_xe_fill(expander, lanes, destination, source);
            if (swaps)
                emit_move(expander, lanes, source, saved);
        }
    }
}

static void expand_copy(Expander *expander, KgValue to, KgValue from) {
    if (kg_value(expander->machine, to)->file == KG_SCRATCH_FILE)
        kg_xe_expand_spill(expander, from, to, true);
    else if (kg_value(expander->machine, from)->file == KG_SCRATCH_FILE)
        kg_xe_expand_spill(expander, to, from, false);
    else
        expand_move(expander, to, from, false);
}

static void expand_instruction(Expander *expander) {
    const KgInstruction *current = expander->current;
    switch (current->opcode) {
    case KG_M_COPY:
        expand_copy(expander, current->values[0], input(expander, 0));
        break;
    case KG_M_SWAP:
        expand_move(expander, input(expander, 0), input(expander, 1), true);
        break;
    case XE_PAYLOAD:
        break;
    case XE_FETCH:
        kg_xe_expand_fetch(expander);
        break;
    case XE_LANE_ID:
    case XE_PICK:
    case XE_TRADE:
        kg_xe_expand_lanes(expander);
        break;
    case XE_PRODUCT:
        expand_product(expander);
        break;
    case XE_PAIR:
        expand_pair(expander);
        break;
    case XE_MACRO:
        kg_xe_expand_macro(expander);
        break;
    case XE_ADDRESS:
    case XE_HEADER:
        kg_xe_expand_address(expander);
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
