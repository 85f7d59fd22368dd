// Turns the code into steps over nodes. Every operand of a tuple, a tie or a marker becomes a fresh
// copy made just for it, so the bonds that say what must lie where can never contradict each other.
#include "codegen/allocate/plan.h"

// A copy that is yet to be made. `*slot` holds its source, and then its result.
typedef struct Request {
    uint32_t *slot;
    RegisterClass class;
} Request;

typedef struct Isolation {
    Plan *plan;
    Sharing sharing;
    uint32_t next_use; // in `sharing`
    uint32_t *node_of; // by value: the node that its uses read
    const uint32_t *partners;
    uint32_t **presets; // by a marker's place and operand: a node that has its constant, or 0
    uint32_t place;
    uint16_t loop_depth;
    KgIds open; // the steps of the LOOP and ELSE markers that wait for their partners
    KG_VECTOR(Request) requests;
} Isolation;

static Node *node_at(const Isolation *isolation, uint32_t node) {
    return &isolation->plan->nodes.items[node];
}

static RegisterClass class_of_value(const Isolation *isolation, KgValue value) {
    const KgValueInfo *info = kg_value(isolation->plan->machine, value);
    return (RegisterClass){info->file, info->size};
}

static bool is_in_class(const Node *node, RegisterClass class) {
    return node->file == class.file && node->size == class.size;
}

// It belongs to the step that is added next.
static uint32_t add_node(Plan *plan, KgValue value, RegisterClass class) {
    uint32_t node = plan->nodes.count;
    KG_PUSH(plan->arena, &plan->nodes,
            (Node){.value = value,
                   .content = node,
                   .step = plan->steps.count,
                   .alignment = class.size,
                   .span = class.size,
                   .file = class.file,
                   .size = class.size});
    return node;
}

static void add_bond(Plan *plan, uint32_t node, uint32_t anchor, uint32_t offset) {
    KG_PUSH(plan->arena, &plan->bonds, (Bond){node, anchor, offset});
}

// Its results are the latest nodes.
static void add_step(Isolation *isolation, StepKind kind, uint32_t result_count, uint32_t *operands,
                     uint32_t operand_count) {
    Plan *plan = isolation->plan;
    KG_PUSH(plan->arena, &plan->steps,
            (Step){operands, plan->nodes.count - result_count, result_count, operand_count,
                   isolation->place, isolation->loop_depth, (uint8_t)kind});
}

static uint32_t *read_values(Isolation *isolation, const KgValue *values, uint32_t count) {
    uint32_t *nodes = KG_NEW_ARRAY(isolation->plan->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!isolation->node_of[values[i]])
            isolation->node_of[values[i]] =
                add_node(isolation->plan, values[i], (RegisterClass){0});
        nodes[i] = isolation->node_of[values[i]];
    }
    return nodes;
}

static uint32_t define_results(Isolation *isolation, const KgInstruction *instruction) {
    Plan *plan = isolation->plan;
    uint32_t first = plan->nodes.count;
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        KgValue value = instruction->values[i];
        const KgValueInfo *info = kg_value(plan->machine, value);
        isolation->node_of[value] = add_node(plan, value, class_of_value(isolation, value));
        if (!info->fixed)
            continue;
        KG_LAST(&plan->nodes).fixed = true;
        KG_LAST(&plan->nodes).physical = info->physical;
        add_bond(plan, first + i, info->file, info->physical);
    }
    return first;
}

static void request_copy(Isolation *isolation, uint32_t *slot, RegisterClass class) {
    KG_PUSH(isolation->plan->arena, &isolation->requests, (Request){slot, class});
}

static void reserve_registers(Isolation *isolation, uint8_t size) {
    RegisterClass class = {0, size};
    while (isolation->plan->model->files[class.file].refuge != KG_SCRATCH_FILE)
        class.file++;
    add_node(isolation->plan, 0, class);
    add_node(isolation->plan, 0, class);
    add_step(isolation, STEP_RESERVE, 2, NULL, 0);
}

// Makes, as one step, the requested copies from `first` on that stay within its class.
static void copy_class(Isolation *isolation, StepKind kind, Request *first) {
    Plan *plan = isolation->plan;
    const Request *end = isolation->requests.items + isolation->requests.count;
    uint32_t *sources = KG_NEW_ARRAY(plan->arena, uint32_t, (size_t)(end - first)), count = 0;
    if (first->class.file == KG_SCRATCH_FILE)
        reserve_registers(isolation, first->class.size);
    for (Request *request = first; request < end; request++) {
        if (!request->slot || !is_in_class(node_at(isolation, *request->slot), first->class) ||
            !is_in_class(node_at(isolation, *request->slot), request->class))
            continue;
        Node source = *node_at(isolation, *request->slot);
        sources[count++] = *request->slot;
        *request->slot = add_node(plan, source.value, first->class);
        KG_LAST(&plan->nodes).content = source.content;
        request->slot = NULL;
    }
    add_step(isolation, kind, count, sources, count);
}

// Only copies of one class are parallel, so that a cycle among them can be undone by swaps.
static void make_copies(Isolation *isolation, StepKind kind) {
    Plan *plan = isolation->plan;
    KG_FOR_EACH (Request, request, &isolation->requests)
        if (request->slot && is_in_class(node_at(isolation, *request->slot), request->class))
            copy_class(isolation, kind, request);
    KG_FOR_EACH (Request, request, &isolation->requests) {
        if (!request->slot)
            continue;
        uint32_t *source = kg_copy(plan->arena, request->slot, sizeof *source);
        *request->slot = add_node(plan, node_at(isolation, *source)->value, request->class);
        add_step(isolation, STEP_TRANSFER, 1, source, 1);
    }
    isolation->requests.count = 0;
}

// Lets later code read copies of these results, which are free of the results' bonds.
static void scatter(Isolation *isolation, const KgValue *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!kg_value(isolation->plan->machine, values[i])->fixed)
            request_copy(isolation, &isolation->node_of[values[i]],
                         class_of_value(isolation, values[i]));
    make_copies(isolation, STEP_SCATTER);
}

static void bind_tuple(Isolation *isolation, const uint32_t *nodes, const KgTuple *tuple) {
    Node *first = node_at(isolation, nodes[0]);
    uint32_t offset = first->size;
    for (uint32_t i = 1; i < tuple->count; i++) {
        add_bond(isolation->plan, nodes[i], nodes[0], offset);
        offset += node_at(isolation, nodes[i])->size;
    }
    first->alignment = (uint16_t)kg_max(first->alignment, tuple->alignment);
    first->span = (uint16_t)offset;
}

// Whether the target has laid the tuple out itself.
static bool is_fixed_tuple(const Isolation *isolation, const uint32_t *nodes,
                           const KgTuple *tuple) {
    const Node *first = node_at(isolation, nodes[0]);
    for (uint32_t i = 0, unit = first->physical; i < tuple->count; i++) {
        const Node *node = node_at(isolation, nodes[i]);
        if (!node->fixed || node->file != first->file || node->physical != unit)
            return false;
        unit += node->size;
    }
    return first->physical % kg_max(tuple->alignment, 1) == 0;
}

// Replaces `nodes`, the tuple's values, by copies that lie side by side.
static void gather(Isolation *isolation, const KgInstruction *instruction,
                   const KgConstraints *constraints, const KgTuple *tuple, uint32_t *nodes) {
    RegisterClass class = tuple_class(isolation->plan->machine, instruction, constraints, tuple);
    bool stays = is_fixed_tuple(isolation, nodes, tuple);
    for (uint32_t i = 0; i < tuple->count; i++) {
        const Node *node = node_at(isolation, nodes[i]);
        uint32_t operand = tuple->first + i - instruction->result_count;
        RegisterClass wanted = class;
        if (is_tied(constraints, operand)) {
            wanted =
                class_of_value(isolation, instruction->values[operand - constraints->tied_operand]);
            stays = false;
        } else if (node->size && node->file == class.file) {
            wanted.size = node->size;
        }
        request_copy(isolation, &nodes[i], wanted);
    }
    if (stays) {
        isolation->requests.count = 0;
        return;
    }
    make_copies(isolation, STEP_GATHER);
    bind_tuple(isolation, nodes, tuple);
}

static void build_shared_tuples(Isolation *isolation) {
    for (SharedTuple *shared = isolation->sharing.built_at[isolation->place]; shared;
         shared = shared->next) {
        const KgTuple *tuple = shared->tuple;
        uint32_t *nodes =
            read_values(isolation, shared->instruction->values + tuple->first, tuple->count);
        gather(isolation, shared->instruction, shared->constraints, tuple, nodes);
        shared->nodes = nodes;
    }
}

static void isolate_operands(Isolation *isolation, const KgInstruction *instruction,
                             const KgConstraints *constraints, uint32_t *operands) {
    for (uint32_t i = 0; i < constraints->tuple_count; i++) {
        const KgTuple *tuple = &constraints->tuples[i];
        if (tuple->first < instruction->result_count)
            continue;
        uint32_t *nodes = operands + (tuple->first - instruction->result_count);
        const SharedTuple *shared = isolation->sharing.uses.items[isolation->next_use++];
        if (shared)
            memcpy(nodes, shared->nodes, tuple->count * sizeof *nodes);
        else
            gather(isolation, instruction, constraints, tuple, nodes);
    }
    for (uint32_t i = 0; i < constraints->tied_count; i++) {
        uint32_t operand = constraints->tied_operand + i;
        if (operands[operand] == isolation->node_of[kg_operands(instruction)[operand]])
            request_copy(isolation, &operands[operand],
                         class_of_value(isolation, instruction->values[i]));
    }
    make_copies(isolation, constraints->tied_count > 1 ? STEP_GATHER : STEP_MOVE);
}

static void isolate_results(Isolation *isolation, const KgInstruction *instruction,
                            const KgConstraints *constraints, const uint32_t *operands) {
    Plan *plan = isolation->plan;
    uint32_t first = KG_LAST(&plan->steps).first_result;
    for (uint32_t i = 0; i < constraints->tuple_count; i++) {
        const KgTuple *tuple = &constraints->tuples[i];
        if (tuple->first >= instruction->result_count)
            continue;
        const KgValue *values = instruction->values + tuple->first;
        bind_tuple(isolation, read_values(isolation, values, tuple->count), tuple);
        if (plan->splitting[class_of_value(isolation, values[0]).file] != SPLIT_NOTHING)
            scatter(isolation, values, tuple->count);
    }
    for (uint32_t i = 0; i < constraints->tied_count; i++)
        add_bond(plan, first + i, operands[constraints->tied_operand + i], 0);
}

static void isolate_instruction(Isolation *isolation, const KgInstruction *instruction) {
    const KgConstraints *constraints = isolation->plan->constraints[isolation->place];
    uint32_t *operands =
        read_values(isolation, kg_operands(instruction), instruction->operand_count);
    if (constraints)
        isolate_operands(isolation, instruction, constraints, operands);
    uint32_t first = define_results(isolation, instruction);
    StepKind kind = STEP_INSTRUCTION;
    if (instruction->opcode == KG_M_COPY) {
        const Node *source = node_at(isolation, operands[0]);
        kind = is_in_class(source, class_of_value(isolation, instruction->values[0]))
                   ? STEP_MOVE
                   : STEP_TRANSFER;
        if (kind == STEP_MOVE)
            node_at(isolation, first)->content = source->content;
    }
    isolation->plan->step_at[isolation->place] = isolation->plan->steps.count;
    add_step(isolation, kind, instruction->result_count, operands, instruction->operand_count);
    if (constraints)
        isolate_results(isolation, instruction, constraints, operands);
}

// Binds what flows into a marker from both sides to its results.
static void bind_flow(Isolation *isolation, const Step *merge, const Step *partner) {
    const uint32_t *others = partner->operands + (partner->operand_count - merge->result_count);
    for (uint32_t i = 0; i < merge->result_count; i++) {
        add_bond(isolation->plan, merge->operands[i], merge->first_result + i, 0);
        add_bond(isolation->plan, others[i], merge->first_result + i, 0);
    }
}

// Where an `if` only guards a loop, a constant that both starts a loop's value and stands for it
// if the loop is skipped is set once, before the branch. That leaves the second arm empty.
static void preset_constants(Isolation *isolation) {
    Plan *plan = isolation->plan;
    KgInstruction *const *code = plan->machine->code.items;
    uint32_t middle = isolation->partners[isolation->place], head = isolation->partners[middle - 1];
    const KgInstruction *end_loop = code[middle - 1], *loop = code[head], *end = code[middle + 1];
    if (end_loop->opcode != KG_M_END_LOOP || end->opcode != KG_M_END_IF)
        return;
    KgMap slots = {0};
    for (uint32_t i = 0; i < loop->result_count; i++)
        kg_map_put(plan->arena, &slots, kg_operands(end_loop)[end_loop->condition_count + i],
                   i + 1);
    uint32_t *entering = KG_NEW_ARRAY(plan->arena, uint32_t, loop->operand_count);
    uint32_t *skipping = KG_NEW_ARRAY(plan->arena, uint32_t, end->operand_count);
    for (uint32_t i = 0; i < end->result_count; i++) {
        KgValue first = kg_operands(end)[i];
        uint32_t slot = kg_map_get(&slots, kg_operands(code[middle])[i]);
        RegisterClass class = class_of_value(isolation, end->values[i]);
        if (!slot || kg_operands(loop)[slot - 1] != first ||
            kg_value(plan->machine, first)->definition ||
            plan->splitting[class.file] != SPLIT_NOTHING)
            continue;
        skipping[i] = *read_values(isolation, &first, 1);
        request_copy(isolation, &skipping[i], class);
        make_copies(isolation, STEP_MOVE);
        entering[slot - 1] = skipping[i];
    }
    isolation->presets[head] = entering;
    isolation->presets[middle + 1] = skipping;
}

// Returns the nodes of a marker's operands, with copies of those that flow on.
static uint32_t *isolate_flow(Isolation *isolation, const KgInstruction *marker) {
    const KgValue *merged =
        merged_values(isolation->plan->machine, isolation->partners, isolation->place);
    const uint32_t *presets = isolation->presets[isolation->place];
    uint32_t *operands = read_values(isolation, kg_operands(marker), marker->operand_count);
    for (uint32_t i = marker->condition_count; i < marker->operand_count; i++) {
        if (presets && presets[i])
            operands[i] = presets[i];
        request_copy(isolation, &operands[i],
                     class_of_value(isolation, merged[i - marker->condition_count]));
    }
    make_copies(isolation, STEP_MOVE);
    return operands;
}

// After a loop, what it made for another trip is read where that trip would have found it. Else it
// would live in two places, and values that trade places would need room to spare.
static void leave_in_place(Isolation *isolation, const KgInstruction *end, const uint32_t *operands,
                           uint32_t loop_step) {
    for (uint32_t i = end->condition_count; i < end->operand_count; i++) {
        uint32_t *node = &isolation->node_of[kg_operands(end)[i]];
        const Node *made = node_at(isolation, *node);
        if (made->step >= loop_step && made->content == node_at(isolation, operands[i])->content)
            *node = operands[i];
    }
}

static void isolate_marker(Isolation *isolation, const KgInstruction *marker) {
    Plan *plan = isolation->plan;
    if (marker->opcode == KG_M_IF)
        preset_constants(isolation);
    uint32_t *operands = isolate_flow(isolation, marker);
    define_results(isolation, marker);
    uint32_t step = plan->step_at[isolation->place] = plan->steps.count;
    add_step(isolation, STEP_INSTRUCTION, marker->result_count, operands, marker->operand_count);
    const Step *steps = plan->steps.items;
    if (marker->opcode == KG_M_END_LOOP)
        leave_in_place(isolation, marker, operands, KG_LAST(&isolation->open));
    if (marker->opcode == KG_M_LOOP || marker->opcode == KG_M_ELSE)
        KG_PUSH(plan->arena, &isolation->open, step);
    else if (marker->opcode == KG_M_END_IF)
        bind_flow(isolation, &steps[step], &steps[KG_POP(&isolation->open)]);
    else if (marker->opcode == KG_M_END_LOOP)
        bind_flow(isolation, &steps[KG_POP(&isolation->open)], &steps[step]);
    isolation->loop_depth += (marker->opcode == KG_M_LOOP) - (marker->opcode == KG_M_END_LOOP);

    // A loop's result may still be needed when its next value moves in.
    for (uint32_t i = 0; i < marker->result_count; i++) {
        RegisterClass class = class_of_value(isolation, marker->values[i]);
        if (marker->opcode == KG_M_LOOP || plan->splitting[class.file] == SPLIT_EVERYTHING)
            request_copy(isolation, &isolation->node_of[marker->values[i]], class);
    }
    make_copies(isolation, STEP_MOVE);
}

void kg_allocator_isolate(Plan *plan) {
    const KgMachine *machine = plan->machine;
    KgInstruction *const *code = machine->code.items;
    Isolation isolation = {.plan = plan,
                           .partners = kg_match_markers(machine, plan->arena),
                           .presets = KG_NEW_ARRAY(plan->arena, uint32_t *, machine->code.count),
                           .sharing = kg_allocator_share_tuples(plan),
                           .node_of = KG_NEW_ARRAY(plan->arena, uint32_t, machine->values.count)};
    plan->step_at = KG_NEW_ARRAY(plan->arena, uint32_t, machine->code.count);
    // Growing costs more than a generous guess, whose unused part is never touched.
    KG_RESERVE(plan->arena, &plan->nodes, 4 * (size_t)machine->code.count);
    KG_RESERVE(plan->arena, &plan->steps, 2 * (size_t)machine->code.count);
    for (unsigned file = 0; file < KG_MAX_REGISTER_FILES; file++)
        add_node(plan, 0, (RegisterClass){.file = (uint8_t)file});
    for (uint32_t place = 0; place < machine->code.count; place++) {
        isolation.place = place;
        build_shared_tuples(&isolation);
        if (!kg_is_marker(code[place]))
            isolate_instruction(&isolation, code[place]);
        else
            isolate_marker(&isolation, code[place]);
    }
}
