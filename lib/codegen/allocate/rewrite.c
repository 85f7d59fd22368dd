// Writes a plan back into the machine. A copy whose two sides got one register disappears, and the
// rest of each parallel copy is put in an order that overwrites nothing too early.
#include "codegen/allocate/plan.h"

// What the parallel copy in hand does with the register that starts at a unit.
typedef struct Traffic {
    uint32_t writer;  // the node that it is yet to get, or 0
    uint32_t readers; // that have yet to read it
} Traffic;

typedef struct Rewriting {
    Plan *plan;
    KgMachine *machine;
    const Node *nodes;
    KgValue *names; // by node
    KgCode code;
    const Step *step;
    KG_VECTOR(Traffic) traffic; // by unit
} Rewriting;

static KgInstruction *served(const Rewriting *rewriting) {
    return rewriting->machine->code.items[rewriting->step->place];
}

static KgInstruction *emit(Rewriting *rewriting, KgOpcode opcode, uint32_t count) {
    KgInstruction model = {.opcode = (uint16_t)opcode,
                           .location = served(rewriting)->location,
                           .result_count = count,
                           .operand_count = count};
    KgInstruction *instruction = kg_instruction_create(rewriting->machine, &model);
    KG_PUSH(rewriting->machine->arena, &rewriting->code, instruction);
    return instruction;
}

// A new value with the bits of `like`, in the node's register.
static KgValue create_name(Rewriting *rewriting, KgInstruction *definition, KgValue like,
                           const Node *node) {
    KgValue value = kg_value_create(rewriting->machine, definition);
    KgValueInfo *info = kg_value(rewriting->machine, value);
    *info = *kg_value(rewriting->machine, like);
    info->definition = definition;
    info->file = node->file;
    info->size = node->size;
    info->fixed = false;
    info->physical = node->physical;
    return value;
}

static uint32_t source_of(const Rewriting *rewriting, uint32_t node) {
    return rewriting->step->operands[node - rewriting->step->first_result];
}

static Traffic *traffic_at(const Rewriting *rewriting, uint32_t node) {
    return &rewriting->traffic.items[rewriting->nodes[node].physical];
}

static KgValue copy_to(Rewriting *rewriting, uint32_t node, KgValue source) {
    KgInstruction *copy = emit(rewriting, KG_M_COPY, 1);
    copy->values[1] = source;
    return copy->values[0] = create_name(rewriting, copy, source, &rewriting->nodes[node]);
}

static bool is_in_scratch(const Rewriting *rewriting, uint32_t node) {
    return rewriting->nodes[node].file == KG_SCRATCH_FILE;
}

// One of the two registers that the step before has reserved.
static uint32_t reserved(const Rewriting *rewriting, uint32_t index) {
    return rewriting->step[-1].first_result + index;
}

static void emit_copy(Rewriting *rewriting, uint32_t node) {
    KgValue source = rewriting->names[source_of(rewriting, node)];
    if (is_in_scratch(rewriting, node))
        source = copy_to(rewriting, reserved(rewriting, 0), source);
    rewriting->names[node] = copy_to(rewriting, node, source);
}

// Makes the node's copy if its register is free to be written, and then those that this frees.
static void emit_chain(Rewriting *rewriting, uint32_t node) {
    while (node && !traffic_at(rewriting, node)->readers) {
        emit_copy(rewriting, node);
        traffic_at(rewriting, node)->writer = 0;
        Traffic *source = traffic_at(rewriting, source_of(rewriting, node));
        source->readers--;
        node = source->writer;
    }
}

// Settles the node, and returns the new name of what its register held.
static KgValue emit_swap(Rewriting *rewriting, uint32_t node, KgValue held) {
    uint32_t source = source_of(rewriting, node);
    KgInstruction *swap = emit(rewriting, KG_M_SWAP, 2);
    swap->values[2] = held;
    swap->values[3] = rewriting->names[source];
    swap->values[0] = rewriting->names[node] =
        create_name(rewriting, swap, swap->values[3], &rewriting->nodes[node]);
    return swap->values[1] = create_name(rewriting, swap, held, &rewriting->nodes[source]);
}

// What the first node's register held is carried round by swaps, or, as scratch has none, waits in
// a register.
static void emit_cycle(Rewriting *rewriting, uint32_t first) {
    uint32_t last = first;
    while (traffic_at(rewriting, source_of(rewriting, last))->writer != first)
        last = traffic_at(rewriting, source_of(rewriting, last))->writer;
    KgValue carried = rewriting->names[source_of(rewriting, last)];
    bool in_scratch = is_in_scratch(rewriting, first);
    if (in_scratch)
        carried = copy_to(rewriting, reserved(rewriting, 1), carried);
    for (uint32_t node = first; node != last;) {
        if (in_scratch)
            emit_copy(rewriting, node);
        else
            carried = emit_swap(rewriting, node, carried);
        *traffic_at(rewriting, node) = (Traffic){0};
        node = traffic_at(rewriting, source_of(rewriting, node))->writer;
    }
    rewriting->names[last] = in_scratch ? copy_to(rewriting, last, carried) : carried;
    *traffic_at(rewriting, last) = (Traffic){0};
}

// Copies of one value may share a register. One that stays where it is then serves the others, or
// else the first does.
static void emit_parallel_copy(Rewriting *rewriting, uint32_t first, uint32_t end) {
    KgValue *names = rewriting->names;
    Bonds twins = {0};
    for (uint32_t node = first; node < end; node++)
        if (names[node])
            traffic_at(rewriting, node)->writer = node;
    for (uint32_t node = first; node < end; node++) {
        Traffic *traffic = traffic_at(rewriting, node);
        if (!traffic->writer) {
            traffic->writer = node;
            traffic_at(rewriting, source_of(rewriting, node))->readers++;
        } else if (!names[node]) {
            KG_PUSH(rewriting->plan->arena, &twins, (Bond){node, traffic->writer, 0});
        }
    }
    for (uint32_t node = first; node < end; node++)
        if (names[node])
            traffic_at(rewriting, node)->writer = 0;
    for (uint32_t node = first; node < end; node++)
        if (traffic_at(rewriting, node)->writer == node)
            emit_chain(rewriting, node);
    for (uint32_t node = first; node < end; node++)
        if (traffic_at(rewriting, node)->writer == node)
            emit_cycle(rewriting, node);
    KG_FOR_EACH (const Bond, twin, &twins)
        names[twin->node] = names[twin->anchor];
}

static void rewrite_copies(Rewriting *rewriting) {
    uint32_t first = rewriting->step->first_result, end = first + rewriting->step->result_count;
    bool moves = false;
    for (uint32_t node = first; node < end; node++) {
        uint32_t source = source_of(rewriting, node);
        if (traffic_at(rewriting, node) == traffic_at(rewriting, source))
            rewriting->names[node] = rewriting->names[source];
        else
            moves = true;
    }
    if (moves)
        emit_parallel_copy(rewriting, first, end);
}

static void rewrite_instruction(Rewriting *rewriting) {
    const Step *step = rewriting->step;
    KgInstruction *instruction = served(rewriting);
    for (uint32_t i = 0; i < step->result_count; i++) {
        uint32_t node = step->first_result + i;
        rewriting->names[node] = instruction->values[i];
        kg_value(rewriting->machine, instruction->values[i])->physical =
            rewriting->nodes[node].physical;
    }
    for (uint32_t i = 0; i < step->operand_count; i++)
        kg_operands(instruction)[i] = rewriting->names[step->operands[i]];
    if (step->kind == STEP_MOVE &&
        traffic_at(rewriting, step->first_result) == traffic_at(rewriting, step->operands[0]))
        rewriting->names[step->first_result] = rewriting->names[step->operands[0]];
    else
        KG_PUSH(rewriting->machine->arena, &rewriting->code, instruction);
}

static void survey_nodes(Rewriting *rewriting) {
    const Plan *plan = rewriting->plan;
    uint32_t *used = rewriting->machine->used;
    memset(used, 0, sizeof rewriting->machine->used);
    for (uint32_t id = 0; id < plan->nodes.count; id++) {
        const Node *node = &rewriting->nodes[id];
        if (!node->size)
            rewriting->names[id] = node->value;
        else if (node->physical < plan->model->files[node->file].limit)
            used[node->file] = (uint32_t)kg_max(used[node->file], node->physical + node->size);
        KG_EXTEND(plan->arena, &rewriting->traffic, node->physical + 1U);
    }
}

void kg_allocator_rewrite(Plan *plan) {
    KgMachine *machine = plan->machine;
    Rewriting rewriting = {.plan = plan,
                           .machine = machine,
                           .nodes = plan->nodes.items,
                           .names = KG_NEW_ARRAY(plan->arena, KgValue, plan->nodes.count)};
    survey_nodes(&rewriting);
    KG_RESERVE(machine->arena, &rewriting.code, machine->code.count);
    for (uint32_t time = 0; time < plan->steps.count; time++) {
        const Step *step = rewriting.step = &plan->steps.items[time];
        if (time == plan->step_at[step->place])
            rewrite_instruction(&rewriting);
        else if (step->kind == STEP_TRANSFER)
            rewriting.names[step->first_result] =
                copy_to(&rewriting, step->first_result, rewriting.names[step->operands[0]]);
        else if (step->kind != STEP_RESERVE)
            rewrite_copies(&rewriting);
    }
    machine->code = rewriting.code;
    machine->scratch_size = 4 * machine->used[KG_SCRATCH_FILE];
    machine->allocated = true;
}
