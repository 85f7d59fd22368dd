// The lowering's driver, and the operations that need no file of their own.
#include "codegen/lower/lower.h"

#include "codegen/lower/lowering.h"
#include "ir/evaluate.h"

enum { MAX_MACHINE_VALUES = 1 << 23 };

void kg_lower_refuse(Lowering *lowering, const char *format, ...) {
    if (lowering->failed)
        return;
    lowering->failed = true;
    va_list arguments;
    va_start(arguments, format);
    kg_report_list(lowering->kernel->context, KG_ERROR, lowering->emitter.location, format,
                   arguments);
    va_end(arguments);
}

bool kg_lower_has_room(Lowering *lowering) {
    if (lowering->machine->values.count > MAX_MACHINE_VALUES ||
        lowering->variables.count > MAX_MACHINE_VALUES)
        kg_lower_refuse(lowering, "the kernel is too large: it computes more than %d dwords",
                        MAX_MACHINE_VALUES);
    return !lowering->failed;
}

static void lower_binding(Lowering *lowering, const KgNode *node) {
    KgKernel *kernel = lowering->kernel;
    KgValue *given = &lowering->given[kg_symbol_id(kernel, node->group.dimension)], outer = *given;
    uint64_t size = 0;
    if (node->kind == KG_OP_SET_COORDINATE) {
        *given = kg_lower_value(lowering, node->group.value).low;
        kg_lower_region(lowering, node, &node->group.body);
    } else {
        kg_known_size(kernel,
                      kg_dimension_size(kernel, node->group.dimension, lowering->machine->wave),
                      &size);
    }
    for (uint32_t value = 0; value < size; value++) {
        *given = kg_dword(lowering->machine, value);
        kg_lower_region(lowering, node, &node->group.body);
    }
    *given = outer;
}

static void lower_barrier(Lowering *lowering, const KgNode *node) {
    unsigned flags = node->names.count ? 0 : KG_ACCESS_GLOBAL | KG_ACCESS_SHARED;
    KG_FOR_EACH (const KgExpr, memory, &node->names)
        flags |= kg_declaration(lowering->kernel, *memory)->kind == KG_DIM_USER ? KG_ACCESS_GLOBAL
                                                                                : KG_ACCESS_SHARED;
    if (!lowering->lds.size)
        flags &= ~(unsigned)KG_ACCESS_SHARED;
    if (!lowering->orders_global[node->id])
        flags &= ~(unsigned)KG_ACCESS_GLOBAL;
    kg_emit(&lowering->emitter, &(KgInstruction){.opcode = KG_M_BARRIER, .flags = (uint8_t)flags},
            NULL, NULL);
}

static void lower_assert(Lowering *lowering, const KgNode *node) {
    KgValue truth = kg_lower_value(lowering, node->flow.condition).low;
    KgValue fails = kg_lower_any(lowering, kg_emit_not(&lowering->emitter, truth));
    if (!kg_value_is(lowering->machine, fails, false))
        kg_emit(&lowering->emitter, &(KgInstruction){.opcode = KG_M_TRAP, .operand_count = 1},
                &fails, NULL);
}

static void (*const lowerings[KG_KIND_COUNT])(Lowering *lowering, const KgNode *node) = {
    [KG_OP_ASSIGN] = kg_lower_assign,
    [KG_OP_SET_COORDINATE] = lower_binding,
    [KG_OP_UNROLL] = lower_binding,
    [KG_OP_FOR_LOOP] = kg_lower_loop,
    [KG_OP_DO_WHILE] = kg_lower_loop,
    [KG_OP_CONDITIONAL] = kg_lower_conditional,
    [KG_OP_ASSERT] = lower_assert,
    [KG_OP_BARRIER] = lower_barrier,
    [KG_OP_DIRECT_TO_LDS] = kg_lower_transfer,
    [KG_OP_TDM_TO_LDS] = kg_lower_transfer,
    [KG_OP_ATOMIC] = kg_lower_atomic,
    [KG_OP_SEND_LOAD_2D] = kg_lower_block_2d,
    [KG_OP_SHUFFLE] = kg_lower_shuffle,
    [KG_OP_EXCHANGE] = kg_lower_exchange,
    [KG_OP_REDUCE] = kg_lower_reduce,
    [KG_OP_SEED_PRNG] = kg_lower_seed,
    [KG_OP_MULTIPLY] = kg_lower_multiply,
    [KG_OP_DPAS] = kg_lower_dpas,
    [KG_OP_DPASW] = kg_lower_dpas,
};

static void lower_node(Lowering *lowering, const KgNode *node) {
    switch (node->kind) {
    case KG_OP_ALLOCATE:
        kg_lower_forget(lowering, node->result);
        break;
    case KG_OP_DEALLOCATE:
        KG_FOR_EACH (const KgExpr, name, &node->names)
            kg_lower_forget(lowering, *name);
        break;
    case KG_OP_SCOPE:
    case KG_OP_BLOCK:
        kg_lower_region(lowering, node, &node->group.body);
        break;
    case KG_OP_NOP:
        break;
    case KG_OP_WAIT_ZERO:
        kg_emit(&lowering->emitter, &(KgInstruction){.opcode = KG_M_WAIT_ALL}, NULL, NULL);
        break;
    default:
        if (node->kind == KG_OP_LOAD_LDS_TILE && node->access.turn.transposed)
            kg_lower_transposed_load(lowering, node);
        else if (lowerings[node->kind])
            lowerings[node->kind](lowering, node);
        else if (kg_node_is(node, KG_LOADS | KG_STORES))
            kg_lower_access(lowering, node);
        else
            kg_lower_refuse(lowering, "'%s' has no lowering", kg_node_name(node));
    }
}

void kg_lower_region(Lowering *lowering, const KgNode *owner, const KgRegion *region) {
    KgEmitter *emitter = &lowering->emitter;
    KgLocation outer = emitter->location;
    if (owner)
        kg_symbolic_enter(lowering->symbolic, owner, region);
    if (owner && owner->kind == KG_OP_UNROLL)
        kg_symbolic_fix(
            lowering->symbolic,
            kg_value(lowering->machine,
                     lowering->given[kg_symbol_id(lowering->kernel, owner->group.dimension)])
                ->maximum);
    for (uint32_t i = 0; i < region->count && kg_lower_has_room(lowering); i++) {
        emitter->location = region->items[i]->location;
        if (lowering->machine->frugal)
            emitter->floor = lowering->machine->code.count;
        lower_node(lowering, region->items[i]);
    }
    if (owner)
        kg_symbolic_leave(lowering->symbolic);
    emitter->location = outer;
}

static bool choose_wave(Lowering *lowering) {
    const KgKernel *kernel = lowering->kernel;
    KgMachine *machine = lowering->machine;
    const KgChip *chip = machine->chip;
    uint32_t declared = kg_wave_size(kernel), size = kg_workgroup_size(kernel);
    lowering->emitter.location = kernel->launch->location;
    machine->wave = kg_chip_wave(chip, declared, size);
    if (declared && !(chip->wave_sizes & declared))
        kg_lower_refuse(lowering, "%s has no waves of %u lanes", chip->name, declared);
    else if (!machine->wave)
        kg_lower_refuse(lowering,
                        "on %s a workgroup has at most %u waves, too few for %u work-items",
                        chip->name, chip->max_waves, size);
    for (uint32_t axis = 0; axis < 3; axis++)
        machine->workgroup[axis] = kg_workgroup_extent(kernel, axis);
    return !lowering->failed;
}

static bool lay_out_lds(Lowering *lowering) {
    KgMachine *machine = lowering->machine;
    if (!kg_lds_layout(lowering->kernel, lowering->arena, &lowering->lds))
        return false;
    machine->lds_size = lowering->lds.size;
    KG_FOR_EACH (const KgPlace, place, &lowering->lds.places) {
        lowering->emitter.location = kg_declaration(lowering->kernel, place->symbol)->location;
        bool last = place == &KG_LAST(&lowering->lds.places); // a lock may follow it
        if ((last ? machine->lds_size : place->offset + place->size) > machine->chip->lds_size)
            kg_lower_refuse(lowering, "the kernel needs %u bytes of LDS, and %s has %u",
                            machine->lds_size, machine->chip->name, machine->chip->lds_size);
    }
    return !lowering->failed;
}

// Emitted here, what the wave starts with is in reach of all later code; what is not used goes.
static void emit_entry(Lowering *lowering) {
    KgMachine *machine = lowering->machine;
    lowering->arguments = kg_argument_layout(lowering->kernel, lowering->arena);
    lowering->emitter.location = lowering->kernel->location;
    machine->argument_size = lowering->arguments.size;
    KG_FOR_EACH (const KgPlace, place, &lowering->arguments.places) {
        const char *name =
            kg_format(machine->arena, "%s", kg_symbol_name(lowering->kernel, place->symbol) + 1);
        bool is_pointer = kg_type_of(lowering->kernel, place->symbol) == KG_POINTER;
        KG_PUSH(machine->arena, &machine->arguments,
                (KgMachineArgument){name, place->offset, place->size, is_pointer});
        for (uint32_t offset = 0; offset < place->size; offset += 4)
            kg_lower_entry(lowering, KG_M_ARGUMENT, place->offset + offset);
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        kg_lower_entry(lowering, KG_M_WORKGROUP_ID, axis);
        kg_lower_entry(lowering, KG_M_WORKITEM_ID, axis);
    }
    kg_lower_entry(lowering, KG_M_WAVE_ID, 0);
    kg_lower_entry(lowering, KG_M_LANE_ID, 0);
}

static void lower_kernel(Lowering *lowering) {
    KgKernel *kernel = lowering->kernel;
    if (!kernel->launch) {
        kg_lower_refuse(lowering, "the kernel has no 'launch': run lower-tensors first");
        return;
    }
    if (!choose_wave(lowering) || !lay_out_lds(lowering)) {
        lowering->failed = true;
        return;
    }
    lowering->symbolic = kg_symbolic_create(kernel, lowering->arena, lowering->machine->wave);
    kg_lower_survey_stores(lowering);
    emit_entry(lowering);
    if (lowering->lds.lock)
        kg_lower_free_lock(lowering);
    kg_lower_region(lowering, NULL, &kernel->control);
}

bool kg_lower(KgMachine *machine, KgKernel *kernel) {
    KgArena *arena = kg_arena_create(kernel->context);
    Lowering lowering = {
        .kernel = kernel,
        .machine = machine,
        .arena = arena,
        .emitter = {.machine = machine, .arena = arena, .location = kernel->location},
        .mask = kg_truth(machine, true),
        .given = KG_NEW_ARRAY(arena, KgValue, kernel->symbols.count),
        .first_variable = KG_NEW_ARRAY(arena, uint32_t, kernel->symbols.count),
        .walk = {.kernel = kernel, .arena = arena}};
    KG_EXTEND(arena, &lowering.variables, 1);
    lower_kernel(&lowering);
    kg_arena_destroy(arena);
    return !lowering.failed;
}
