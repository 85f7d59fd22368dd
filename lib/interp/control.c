// One wave's way through the control graph. Its place is a stack of frames, not the C stack, so it
// can stop at a barrier and go on later. The order of the text is always a valid one to run in.
#include "interp/machine.h"

static void count_step(Machine *machine) {
    if (++machine->wave->workgroup->steps > machine->options.step_limit)
        FAULT(machine, first_lane(machine),
              "the workgroup has passed the step limit of %" PRIu64 " operations; if it does end, "
              "raise --step-limit",
              machine->options.step_limit);
}

static bool go_to(Frame *frame, const KgRegion *region) {
    frame->region = region;
    frame->next = 0;
    return true;
}

static Frame *enter(Machine *machine, const KgRegion *region) {
    Frame *frame = &machine->wave->state->frames[machine->wave->depth++];
    frame->node = machine->node;
    frame->outer_mask = machine->wave->mask;
    go_to(frame, region);
    return frame;
}

static const Frame **giver_of(const Machine *machine) {
    return &machine->wave->state
                ->givers[kg_symbol_id(machine->kernel, machine->node->group.dimension)];
}

static void give(Machine *machine, Lanes value) {
    Frame *frame = enter(machine, &machine->node->group.body);
    memcpy(frame->values, value.values, (value.scalar ? 1 : machine->width) * sizeof(uint64_t));
    frame->given = value;
    frame->given.values = frame->values;
    frame->outer_giver = *giver_of(machine);
    *giver_of(machine) = frame;
}

static void set_coordinate(Machine *machine) {
    const KgNode *node = machine->node;
    KgKind kind = kg_declaration(machine->kernel, node->group.dimension)->kind;
    Lanes value = kg_interp_read(machine, node->group.value, 0);
    kg_interp_check_given(machine, node->group.dimension, value);
    // With no lane active, a value out of range harms nothing until a scalar operation uses it.
    if (!machine->lanes && kind != KG_DIM_USER && kind != KG_DIM_SUBDIM &&
        *value.values >= kg_launch_size(machine->launch, node->group.dimension))
        value.written = 0;
    give(machine, value);
}

static uint64_t true_lanes(Machine *machine) {
    Lanes condition = kg_interp_read(machine, machine->node->flow.condition, 0);
    uint64_t lanes = 0;
    FOR_EACH_LANE (lane, machine->lanes)
        lanes |= lane_value(condition, lane) << lane;
    return lanes;
}

static void conditional(Machine *machine) {
    const KgNode *node = machine->node;
    if (node->flow.mode == KG_MODE_BRANCH) {
        bool taken = kg_interp_read_uniform(machine, node->flow.condition, "condition");
        enter(machine, taken ? &node->flow.body : &node->flow.otherwise);
        return;
    }
    uint64_t lanes = true_lanes(machine);
    if (!lanes && node->flow.mode == KG_MODE_BRANCH_AND_EXEC) {
        enter(machine, &node->flow.otherwise);
        return;
    }
    enter(machine, &node->flow.body)->else_mask = machine->wave->mask & ~lanes;
    machine->wave->mask = lanes;
}

static void check_assertion(Machine *machine) {
    uint64_t failing = machine->wave->mask & ~true_lanes(machine);
    if (failing)
        FAULT(machine, kg_trailing_zeros(failing), "%s",
              kg_interp_assertion_text(machine->kernel, machine->node));
}

static void assign(Machine *machine) {
    uint32_t count = kg_element_count(machine->kernel, machine->node->assign.value);
    kg_interp_write(machine, kg_interp_read_staged(machine, 0, machine->node->assign.value, count),
                    count);
}

static void forget_all(Machine *machine, const KgIds *names) {
    KG_FOR_EACH (const KgExpr, name, names)
        kg_interp_forget(machine, *name);
}

// Copies of an unrolled operation are different places, as they are once a pass has unrolled them.
bool kg_interp_at_same_place(const Wave *first, const Wave *second) {
    if (first->status != second->status || first->waits_at != second->waits_at)
        return false;
    for (uint32_t depth = 1; depth < first->depth; depth++) {
        const Frame *frame = &first->state->frames[depth];
        if (frame->node->kind == KG_OP_UNROLL &&
            frame->values[0] != second->state->frames[depth].values[0])
            return false;
    }
    return true;
}

static void wait_here(Machine *machine, WaveStatus status) {
    machine->wave->status = status;
    machine->wave->waits_at = machine->node;
}

static void meet_partner(Machine *machine) {
    Wave *pair = machine->wave - machine->wave->index % 2;
    wait_here(machine, AT_DPASW);
    if (!kg_interp_at_same_place(&pair[0], &pair[1]))
        return;
    kg_interp_dpasw(machine, pair);
    pair[0].status = pair[1].status = RUNNING;
}

static void choose_lanes(Machine *machine) {
    const KgNode *node = machine->node;
    uint64_t inactive = kg_low_mask(machine->width) & ~machine->wave->mask;
    if (inactive && kg_needs_whole_wave(node))
        FAULT(machine, first_lane(machine), "it needs a full mask, and lane %u is not active",
              kg_trailing_zeros(inactive));
    if (kg_node_is(node, KG_SCALAR) ||
        (node->result && kg_symbol(machine->kernel, node->result)->register_class == KG_SGPR))
        act_as_scalar(machine);
}

static void (*const computations[KG_KIND_COUNT])(Machine *machine) = {
    [KG_OP_ASSIGN] = assign,
    [KG_OP_DIRECT_TO_LDS] = kg_interp_transfer,
    [KG_OP_TDM_TO_LDS] = kg_interp_transfer,
    [KG_OP_ATOMIC] = kg_interp_atomic,
    [KG_OP_SEND_LOAD] = kg_interp_send,
    [KG_OP_SEND_STORE] = kg_interp_send,
    [KG_OP_SEND_LOAD_2D] = kg_interp_send_2d,
    [KG_OP_SHUFFLE] = kg_interp_shuffle,
    [KG_OP_EXCHANGE] = kg_interp_exchange,
    [KG_OP_REDUCE] = kg_interp_reduce,
    [KG_OP_SEED_PRNG] = kg_interp_seed,
    [KG_OP_MULTIPLY] = kg_interp_multiply,
    [KG_OP_DPAS] = kg_interp_dpas,
};

static void execute(Machine *machine) {
    static const uint64_t zero = 0;
    const KgNode *node = machine->node;
    switch (node->kind) {
    case KG_OP_ALLOCATE:
        kg_interp_forget(machine, node->result);
        break;
    case KG_OP_DEALLOCATE:
        forget_all(machine, &node->names);
        break;
    case KG_OP_SCOPE:
    case KG_OP_BLOCK:
        enter(machine, &node->group.body);
        break;
    case KG_OP_SET_COORDINATE:
        set_coordinate(machine);
        break;
    case KG_OP_UNROLL:
        give(machine, scalar_lanes(&zero));
        break;
    case KG_OP_FOR_LOOP:
        enter(machine, &node->flow.init);
        break;
    case KG_OP_DO_WHILE:
        enter(machine, &node->flow.body);
        break;
    case KG_OP_CONDITIONAL:
        conditional(machine);
        break;
    case KG_OP_ASSERT:
        check_assertion(machine);
        break;
    case KG_OP_BARRIER:
        wait_here(machine, AT_BARRIER);
        break;
    case KG_OP_DPASW:
        meet_partner(machine);
        return;
    default:
        if (computations[node->kind])
            computations[node->kind](machine);
        else if (kg_node_is(node, KG_ROUTED))
            kg_interp_access(machine);
    }
    kg_interp_trace(machine);
}

static bool continue_for_loop(Machine *machine, Frame *frame) {
    const KgNode *node = frame->node;
    if (frame->region == &node->flow.body)
        return go_to(frame, &node->flow.increment);
    if (!kg_interp_read_uniform(machine, node->flow.condition, "condition"))
        return false;
    KG_FOR_EACH (const KgExpr, counter, &machine->survey.owned[node->id]) {
        Lanes value = kg_interp_peek(machine, *counter, 0);
        if (value.written)
            kg_interp_check_given(machine, *counter, value);
    }
    return go_to(frame, &node->flow.body);
}

// At the end of a region: returns whether the operation has another to run.
static bool go_on(Machine *machine, Frame *frame) {
    const KgNode *node = frame->node;
    switch (node->kind) {
    case KG_OP_SCOPE:
        forget_all(machine, &machine->survey.owned[node->id]);
        return false;
    case KG_OP_UNROLL:
        if (++frame->values[0] < kg_launch_size(machine->launch, node->group.dimension))
            return go_to(frame, &node->group.body);
        // fall through
    case KG_OP_SET_COORDINATE:
        *giver_of(machine) = frame->outer_giver;
        return false;
    case KG_OP_FOR_LOOP:
        return continue_for_loop(machine, frame);
    case KG_OP_DO_WHILE:
        machine->wave->mask = true_lanes(machine);
        return machine->wave->mask && go_to(frame, &node->flow.body);
    case KG_OP_CONDITIONAL:
        if (node->flow.mode != KG_MODE_EXEC || frame->region != &node->flow.body)
            return false;
        machine->wave->mask = frame->else_mask;
        return go_to(frame, &node->flow.otherwise);
    default:
        return false;
    }
}

// Returns false if the wave may be spinning on a store that another has yet to make.
static bool end_region(Machine *machine, Wave *wave, Frame *frame) {
    turn_to(machine, wave, frame->node);
    if (!go_on(machine, frame)) {
        wave->mask = frame->outer_mask;
        wave->depth--;
        return true;
    }
    if (!kg_node_is(frame->node, KG_LOOPS) || frame->region != &frame->node->flow.body)
        return true;
    count_step(machine);
    bool polled = wave->polled;
    wave->polled = false;
    return !polled;
}

void kg_interp_run_wave(Machine *machine, Wave *wave) {
    while (wave->status == RUNNING) {
        Frame *frame = &wave->state->frames[wave->depth - 1];
        if (frame->next < frame->region->count) {
            turn_to(machine, wave, frame->region->items[frame->next++]);
            machine->counts[machine->node->kind]++;
            count_step(machine);
            choose_lanes(machine);
            execute(machine);
        } else if (!frame->node) {
            wave->status = FINISHED;
        } else if (!end_region(machine, wave, frame)) {
            return;
        }
    }
}
