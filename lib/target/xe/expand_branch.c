// Branches. `jmpi` moves both threads of a fused pair, so it serves only where they agree and
// neither is disabled. Anywhere else `goto` parks all of a thread's lanes until a `join`.
#include "target/xe/expander.h"

static uint32_t new_label(Expander *expander) {
    return ++expander->kernel->label_count;
}

static Lanes all_lanes(const Expander *expander) {
    return (Lanes){0, (uint8_t)expander->machine->wave};
}

// What the flags and a0 hold depends on the way here.
static void place_label(Expander *expander, uint32_t label) {
    emit_bare(expander, XE_LABEL, one_lane)->immediate = label;
    memset(expander->flags, 0, sizeof expander->flags);
    expander->indexes_scratch = false;
}

// The label of a `goto`. If no lane runs on from it, the thread goes to `next`.
static void place_join(Expander *expander, uint32_t label, uint32_t next) {
    uint32_t target = next ? next : new_label(expander);
    place_label(expander, label);
    emit_bare(expander, XE_JOIN, all_lanes(expander))->immediate = target;
    if (!next)
        place_label(expander, target);
}

static XeInstruction *emit_jump(Expander *expander, XeOpcode masked_opcode, bool masked,
                                uint32_t label) {
    XeInstruction *jump = masked ? emit_bare(expander, masked_opcode, all_lanes(expander))
                                 : emit_bare(expander, XE_JMPI, one_lane);
    jump->immediate = label;
    jump->join = expander->join;
    return jump;
}

static Construct *open_construct(Expander *expander, const KgInstruction *branch) {
    Construct construct = {.outer_join = expander->join,
                           .masked = expander->join || branch->flags & XE_DIVERGENT};
    construct.first_label = new_label(expander);
    construct.last_label = new_label(expander);
    KG_PUSH(expander->arena, &expander->constructs, construct);
    return &KG_LAST(&expander->constructs);
}

static void close_construct(Expander *expander) {
    Construct construct = KG_POP(&expander->constructs);
    expander->join = construct.outer_join;
    if (construct.masked)
        place_join(expander, construct.last_label, construct.outer_join);
    else
        place_label(expander, construct.last_label);
}

static void skip_unless(Expander *expander, KgValue condition, bool has_else) {
    uint8_t flag = kg_xe_flag_of(expander, condition);
    Construct *construct = open_construct(expander, expander->current);
    uint32_t label = has_else ? construct->first_label : construct->last_label;
    construct->has_else = has_else;
    if (construct->masked)
        expander->join = label;
    predicate(emit_jump(expander, XE_GOTO, construct->masked, label), flag, true);
}

static void expand_else(Expander *expander) {
    const Construct *construct = &KG_LAST(&expander->constructs);
    if (!construct->has_else)
        return;
    emit_jump(expander, XE_GOTO, construct->masked, construct->last_label);
    if (construct->masked) {
        expander->join = construct->last_label;
        place_join(expander, construct->first_label, construct->last_label);
    } else {
        place_label(expander, construct->first_label);
    }
}

static void expand_loop(Expander *expander, const KgInstruction *end) {
    const Construct *construct = open_construct(expander, end);
    if (construct->masked)
        expander->join = construct->last_label;
    place_label(expander, construct->first_label);
}

static void expand_end_loop(Expander *expander) {
    const Construct *construct = &KG_LAST(&expander->constructs);
    uint8_t flag = kg_xe_flag_of(expander, input(expander, 0));
    predicate(emit_jump(expander, XE_GOTO_BACK, construct->masked, construct->first_label), flag,
              false);
    close_construct(expander);
}

void kg_xe_expand_branch(Expander *expander) {
    const KgInstruction *current = expander->current;
    uint32_t partner = expander->partners[expander->place];
    // What flows through a marker does so in its register.
    for (uint32_t i = current->condition_count; kg_is_marker(current) && i < current->operand_count;
         i++)
        kg_xe_operand(expander, input(expander, i), XE_UD, one_lane);
    switch (current->opcode) {
    case KG_M_IF:
        skip_unless(expander, input(expander, 0), expander->partners[partner] > partner + 1);
        break;
    case KG_M_ELSE:
        expand_else(expander);
        break;
    case KG_M_END_IF:
        close_construct(expander);
        break;
    case KG_M_LOOP:
        expand_loop(expander, expander->machine->code.items[partner]);
        break;
    case KG_M_END_LOOP:
        expand_end_loop(expander);
        break;
    default:
        skip_unless(expander, input(expander, 0), false);
        emit_bare(expander, XE_ILLEGAL, one_lane);
        close_construct(expander);
    }
}
