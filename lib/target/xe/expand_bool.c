// Bools. Each has a scalar, with a bit for each lane, and the few flags are a cache of those. A
// bool is computed in a flag and copied to its scalar; the copy goes again if nothing read it.
// The bits of lanes that were not launched mean nothing.
#include "target/xe/expander.h"

// A flag is half a register up to 16 lanes, and is numbered in halves.
static unsigned flag_halves(const Expander *expander) {
    return xe_mask_type(expander->machine) == XE_UD ? 2 : 1;
}

static XeType mask_type(const Expander *expander) {
    return xe_mask_type(expander->machine);
}

static XeOperand flag_operand(const Expander *expander, uint8_t flag) {
    return (XeOperand){.kind = XE_FLAG, .type = mask_type(expander), .bits = flag};
}

static XeOperand scalar_of(Expander *expander, KgValue value) {
    return kg_xe_operand(expander, value, mask_type(expander), one_lane);
}

static void hold(Expander *expander, uint8_t flag, KgValue value) {
    expander->flags[flag] = (Flag){value, ++expander->clock};
}

// Returns XE_MAX_FLAGS if no flag holds it.
static uint8_t find_flag(Expander *expander, KgValue value) {
    uint8_t flag = 0;
    while (flag < XE_MAX_FLAGS && expander->flags[flag].value != value)
        flag++;
    if (flag < XE_MAX_FLAGS) {
        hold(expander, flag, value);
        if (expander->mask_numbers[value])
            expander->masks.items[expander->mask_numbers[value] - 1].flag_read = true;
    }
    return flag;
}

static uint32_t worth(const Expander *expander, unsigned flag) {
    const Flag *held = &expander->flags[flag];
    return held->value && expander->uses_left[held->value] ? held->last_use : 0;
}

uint8_t kg_xe_take_flag(Expander *expander) {
    unsigned best = 0;
    for (unsigned flag = 0; flag < expander->machine->chip->xe->flags;
         flag += flag_halves(expander))
        if (worth(expander, flag) < worth(expander, best))
            best = flag;
    expander->flags[best].value = 0;
    return (uint8_t)best;
}

uint8_t kg_xe_flag_of(Expander *expander, KgValue value) {
    uint8_t flag = find_flag(expander, value);
    if (flag < XE_MAX_FLAGS)
        return flag;
    flag = kg_xe_take_flag(expander);
    emit_move(expander, one_lane, flag_operand(expander, flag), scalar_of(expander, value));
    hold(expander, flag, value);
    return flag;
}

static void define(Expander *expander, uint8_t flag, bool movable) {
    KgValue value = expander->current->values[0];
    Mask mask = {.store = expander->kernel->code.count, .movable = movable};
    emit_move(expander, one_lane, scalar_of(expander, value), flag_operand(expander, flag));
    KG_PUSH(expander->arena, &expander->masks, mask);
    expander->mask_numbers[value] = expander->masks.count;
    hold(expander, flag, value);
}

static XeInstruction *emit_test(Expander *expander, XeOpcode opcode, Lanes lanes,
                                XeCondition condition, uint8_t flag, XeOperand a, XeOperand b) {
    XeInstruction *test = kg_xe_emit(expander, opcode, lanes, special(XE_NULL, a.type), a, b);
    test->condition = condition;
    test->flag = flag;
    return test;
}

static void expand_compare(Expander *expander) {
    const KgInstruction *compare = expander->current;
    bool guarded = compare->operand_count > 2;
    uint8_t flag =
        guarded ? kg_xe_flag_of(expander, input(expander, 2)) : kg_xe_take_flag(expander);
    FOR_EACH_RUN(expander, lanes, false, kg_xe_longest_run(expander, 1, 2)) {
        XeOperand a = kg_xe_operand(expander, input(expander, 0), xe_view(compare, 1), lanes);
        XeOperand b = kg_xe_operand(expander, input(expander, 1), xe_view(compare, 2), lanes);
        XeInstruction *test = emit_test(expander, XE_CMP, lanes, compare->variant, flag, a, b);
        if (guarded)
            predicate(test, flag, false);
    }
    define(expander, flag, false);
}

// Only the first source may be a flag, and only the second a constant.
static void expand_logic(Expander *expander) {
    KgValue first = input(expander, 0), second = input(expander, 1);
    uint8_t source = find_flag(expander, first);
    if (source == XE_MAX_FLAGS && kg_value(expander->machine, second)->definition &&
        (source = find_flag(expander, second)) < XE_MAX_FLAGS)
        second = first;
    if (source == XE_MAX_FLAGS && !kg_value(expander->machine, first)->definition)
        source = kg_xe_flag_of(expander, first);
    XeOperand a =
        source < XE_MAX_FLAGS ? flag_operand(expander, source) : scalar_of(expander, first);
    uint8_t flag = kg_xe_take_flag(expander);
    kg_xe_emit(expander, expander->current->variant, one_lane, flag_operand(expander, flag), a,
               scalar_of(expander, second));
    define(expander, flag, true);
}

static void expand_any(Expander *expander) {
    XeOperand live = scalar_of(expander, input(expander, 1));
    if (live.kind == XE_IMMEDIATE)
        live.bits = (uint32_t)kg_low_mask(expander->machine->wave);
    uint8_t flag = kg_xe_take_flag(expander);
    FOR_EACH_RUN(expander, lanes, false, xe_max_lanes(expander->machine))
    emit_test(expander, XE_AND, lanes, XE_NE, flag, scalar_of(expander, input(expander, 0)), live);
    define(expander, flag, false);
}

// A comparison that always holds sets the bits of just the lanes that run it.
static void expand_live_lanes(Expander *expander) {
    uint8_t flag = kg_xe_take_flag(expander);
    XeOperand any = thread_dword(expander, XE_GROUP_X);
    emit_move(expander, one_lane, flag_operand(expander, flag), immediate(mask_type(expander), 0));
    FOR_EACH_RUN(expander, lanes, false, xe_max_lanes(expander->machine))
    emit_test(expander, XE_CMP, lanes, XE_EQ, flag, any, any);
    define(expander, flag, false);
}

void kg_xe_expand_bool(Expander *expander) {
    if (expander->current->opcode == XE_COMPARE)
        expand_compare(expander);
    else if (expander->current->opcode == XE_LOGIC)
        expand_logic(expander);
    else if (expander->current->opcode == XE_ANY)
        expand_any(expander);
    else
        expand_live_lanes(expander);
}

void kg_xe_drop_unread_masks(Expander *expander) {
    KG_FOR_EACH (const Mask, mask, &expander->masks) {
        XeInstruction *store = &expander->kernel->code.items[mask->store];
        bool direct = mask->movable && !mask->flag_read;
        if (direct)
            store[-1].operands[0] = store->operands[0];
        if (direct || !mask->scalar_read)
            *store = (XeInstruction){.opcode = XE_NOTHING};
    }
}
