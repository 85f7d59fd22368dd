// Kernels without a launch. They run as one work-item whose registers are whole tensors.
#include "interp/tensor.h"

#include "launch/spans.h"

enum { MAX_ELEMENTS = 1 << 27 };

static _Noreturn void stop(TensorMachine *machine, KgStatus status) {
    machine->status = status;
    longjmp(machine->on_stop, 1);
}

void kg_interp_tensor_fault(TensorMachine *machine, const char *format, ...) {
    KgText text = {.arena = machine->arena};
    va_list arguments;
    va_start(arguments, format);
    kg_text_format_list(&text, format, arguments);
    va_end(arguments);
    kg_error(machine->kernel->context, machine->node->location, "'%s' faults: %s",
             kg_node_name(machine->node), kg_text_string(&text));
    stop(machine, KG_FAULTED);
}

const char *kg_interp_tuple_text(const TensorMachine *machine, uint32_t rank,
                                 const uint64_t *numbers) {
    KgText text = {.arena = machine->arena};
    for (uint32_t axis = 0; axis < rank; axis++)
        kg_text_format(&text, "%s%" PRIu64, axis ? ", " : "", numbers[axis]);
    return kg_format(machine->arena, "[%s]", kg_text_string(&text));
}

static uint64_t count_elements(TensorMachine *machine, uint32_t rank, const uint64_t *extents) {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        count = kg_index_step(count, extents[axis], 0);
    if (count <= MAX_ELEMENTS)
        return count;
    kg_error(machine->kernel->context, machine->node->location,
             "the interpreter holds tensors of up to %d elements, and this one has the shape %s",
             MAX_ELEMENTS, kg_interp_tuple_text(machine, rank, extents));
    stop(machine, KG_FAILED);
}

Tensor kg_interp_create_tensor(TensorMachine *machine, uint32_t rank, const uint64_t *extents) {
    uint64_t count = count_elements(machine, rank, extents);
    return (Tensor){KG_NEW_ARRAY(machine->arena, uint64_t, count), count, rank,
                    kg_copy(machine->arena, extents, rank * sizeof *extents)};
}

void kg_interp_release_tensor(TensorMachine *machine, Tensor *tensor) {
    kg_release(machine->arena, tensor->values, tensor->count * sizeof *tensor->values);
    *tensor = (Tensor){0};
}

static Tensor *tensor_of(const TensorMachine *machine, KgExpr name) {
    return &machine->tensors[kg_symbol_id(machine->kernel, name)];
}

static Lanes read_elements(void *data, KgExpr name) {
    const TensorMachine *machine = data;
    const Tensor *tensor = tensor_of(machine, name);
    return tensor->rank ? (Lanes){.values = tensor->values + machine->position}
                        : scalar_lanes(tensor->values);
}

static void check_shapes(TensorMachine *machine, const Tensor *first, const Tensor *second) {
    if (first->rank && second->rank &&
        (first->rank != second->rank ||
         memcmp(first->extents, second->extents, first->rank * sizeof(uint64_t)) != 0))
        kg_interp_tensor_fault(machine, "the shapes %s and %s differ",
                               kg_interp_tuple_text(machine, first->rank, first->extents),
                               kg_interp_tuple_text(machine, second->rank, second->extents));
}

static Tensor find_shape(TensorMachine *machine, KgExpr root) {
    Tensor shape = {0};
    const KgIds *order = kg_walk_afresh(&machine->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        if (!kg_is_name(machine->kernel, *expr))
            continue;
        const Tensor *tensor = tensor_of(machine, *expr);
        if (!tensor->values)
            kg_interp_tensor_fault(machine,
                                   "it reads '%s', which was never written in this lifetime",
                                   kg_symbol_name(machine->kernel, *expr));
        check_shapes(machine, &shape, tensor);
        shape = tensor->rank ? *tensor : shape;
    }
    return shape;
}

static Tensor evaluate(TensorMachine *machine, KgExpr expr) {
    Tensor shape = find_shape(machine, expr);
    Tensor result = kg_interp_create_tensor(machine, shape.rank, shape.extents);
    for (machine->position = 0; machine->position < result.count; machine->position += MAX_LANES) {
        machine->evaluator.width = (uint32_t)kg_min(result.count - machine->position, MAX_LANES);
        Lanes lanes = kg_interp_evaluate(&machine->evaluator, expr);
        memcpy(result.values + machine->position, lanes.values,
               machine->evaluator.width * sizeof(uint64_t));
    }
    return result;
}

static uint64_t evaluate_scalar(TensorMachine *machine, KgExpr expr) {
    return expr ? *evaluate(machine, expr).values : 0;
}

// Subdims are ordered by their axes; among equals the edge's order holds.
static Odometer find_axes(const TensorMachine *machine) {
    const KgKernel *kernel = machine->kernel;
    KgExpr user = machine->node->access.memory, sorted[KG_MAX_RANK];
    const KgNode *edge = machine->axes[!machine->node->result][kg_symbol_id(kernel, user)];
    Odometer axes = {0};
    if (!edge) {
        add_axis(&axes, kg_launch_size(machine->launch, user), 1);
        return axes;
    }
    const KgIds *listed = machine->node->result ? &edge->edge.destinations : &edge->edge.sources;
    for (uint32_t i = 0; i < listed->count; i++) {
        uint32_t at = i, axis = kg_declaration(kernel, listed->items[i])->dimension.axis;
        for (; at && kg_declaration(kernel, sorted[at - 1])->dimension.axis > axis; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = listed->items[i];
    }
    for (uint32_t i = 0; i < listed->count; i++)
        add_axis(
            &axes, kg_launch_size(machine->launch, sorted[i]),
            kg_launch_value(machine->launch, kg_declaration(kernel, sorted[i])->dimension.stride));
    return axes;
}

// A `user`, and a position in the tensor that it holds.
typedef struct View {
    const KgCommandArgument *pointer;
    uint64_t offset, size;
    Odometer axes;
} View;

static View open_view(const TensorMachine *machine) {
    const KgNode *user = kg_declaration(machine->kernel, machine->node->access.memory);
    return (View){kg_launch_pointer(machine->launch, user->dimension.base),
                  kg_launch_value(machine->launch, user->dimension.offset),
                  kg_launch_size(machine->launch, user->result), find_axes(machine)};
}

// Returns false if the position is out of bounds.
static bool find_element(TensorMachine *machine, const View *view, uint64_t *element) {
    if (view->size != UINT64_MAX && view->axes.index >= view->size)
        return false;
    uint64_t count = kg_array_count(view->pointer->array);
    if (view->axes.index + view->offset >= count)
        kg_interp_tensor_fault(machine,
                               "element %s of the tensor is outside the buffer that was passed for "
                               "'$%s', which holds %" PRIu64 " of %s",
                               kg_interp_tuple_text(machine, view->axes.rank, view->axes.position),
                               view->pointer->name, count, kg_type_name(machine->node->type));
    *element = (uint64_t)view->axes.index + view->offset;
    return true;
}

static Tensor load(TensorMachine *machine) {
    View view = open_view(machine);
    uint64_t fill = evaluate_scalar(machine, machine->node->access.fill), element;
    Tensor result = kg_interp_create_tensor(machine, view.axes.rank, view.axes.extents);
    for (uint64_t i = 0; i < result.count; i++, advance(&view.axes))
        result.values[i] = find_element(machine, &view, &element)
                               ? kg_array_get(view.pointer->array, element)
                               : fill;
    return result;
}

static void check_whole_bytes(TensorMachine *machine, const View *view, const bool *stored) {
    uint64_t group = kg_byte_group(machine->node->type),
             count = kg_array_count(view->pointer->array);
    for (uint64_t i = 0; group > 1 && i < kg_round_up(count, group); i++)
        if (i % group && (i < count && stored[i]) != (i - 1 < count && stored[i - 1]))
            kg_interp_tensor_fault(machine,
                                   "a store covers whole bytes, and this one has just one of the "
                                   "elements %" PRIu64 " and %" PRIu64 " of '$%s'",
                                   i - 1, i, view->pointer->name);
}

// No lowering could say which of two stores to one element wins, so that is a race.
static void store(TensorMachine *machine) {
    View view = open_view(machine);
    Tensor value = evaluate(machine, machine->node->access.value);
    check_shapes(machine, &value, &(Tensor){.rank = view.axes.rank, .extents = view.axes.extents});
    uint64_t count = count_elements(machine, view.axes.rank, view.axes.extents), element;
    bool *stored = KG_NEW_ARRAY(machine->arena, bool, kg_array_count(view.pointer->array));
    for (uint64_t i = 0; i < count; i++, advance(&view.axes)) {
        if (!find_element(machine, &view, &element))
            continue;
        if (stored[element])
            kg_interp_tensor_fault(
                machine,
                "a race on element %" PRIu64 " of '$%s': element %s of the "
                "tensor is the second to be stored there",
                element, view.pointer->name,
                kg_interp_tuple_text(machine, view.axes.rank, view.axes.position));
        stored[element] = true;
        kg_array_set(view.pointer->array, element, value.values[value.rank ? i : 0]);
    }
    check_whole_bytes(machine, &view, stored);
    kg_release(machine->arena, stored, kg_array_count(view.pointer->array) * sizeof *stored);
    kg_interp_release_tensor(machine, &value);
}

static Factor evaluate_factor(TensorMachine *machine, KgExpr operand, KgExpr scale) {
    return (Factor){evaluate(machine, operand), scale ? evaluate(machine, scale) : (Tensor){0},
                    kg_type_of(machine->kernel, operand), kg_type_of(machine->kernel, scale)};
}

static Tensor contract(TensorMachine *machine) {
    const KgNode *node = machine->node;
    Factor factors[2];
    factors[0] = evaluate_factor(machine, node->contraction.a, node->contraction.scaling.a);
    factors[1] = evaluate_factor(machine, node->contraction.b, node->contraction.scaling.b);
    Tensor result = kg_interp_contract(machine, &factors[0], &factors[1]);
    for (size_t i = 0; i < KG_COUNT_OF(factors); i++) {
        kg_interp_release_tensor(machine, &factors[i].values);
        kg_interp_release_tensor(machine, &factors[i].scale);
    }
    return result;
}

// A scalar that is written over a tensor takes its shape.
static void define(TensorMachine *machine, Tensor value) {
    Tensor *tensor = tensor_of(machine, machine->node->result);
    if (!value.rank && tensor->rank) {
        for (uint64_t i = 0; i < tensor->count; i++)
            tensor->values[i] = *value.values;
        return;
    }
    kg_interp_release_tensor(machine, tensor);
    *tensor = value;
}

static void compute(TensorMachine *machine, const KgNode *node) {
    if (node->kind == KG_OP_ASSIGN)
        define(machine, evaluate(machine, node->assign.value));
    else if (node->kind == KG_OP_TENSOR_CONTRACTION)
        define(machine, contract(machine));
    else if (kg_node_is(node, KG_LOADS))
        define(machine, load(machine));
    else if (kg_node_is(node, KG_STORES))
        store(machine);
    else if (node->kind == KG_OP_ASSERT && !evaluate_scalar(machine, node->flow.condition))
        kg_interp_tensor_fault(machine, "%s", kg_interp_assertion_text(machine->kernel, node));
}

static void trace(const TensorMachine *machine, const KgNode *node) {
    KgText *out = machine->options.trace;
    kg_text_format(out, "line %u: %s", kg_line_of(machine->kernel->context, node->location),
                   kg_node_name(node));
    const Tensor *result = node->result ? tensor_of(machine, node->result) : NULL;
    if (result && result->values)
        kg_text_format(out, " %s of shape %s", kg_symbol_name(machine->kernel, node->result),
                       kg_interp_tuple_text(machine, result->rank, result->extents));
    kg_text_character(out, '\n');
}

static void run_region(TensorMachine *machine, const KgRegion *region, bool active);

static void run_conditional(TensorMachine *machine, const KgNode *node, bool active) {
    bool branch = node->flow.mode == KG_MODE_BRANCH, both = node->flow.mode == KG_MODE_EXEC;
    bool taken = (active || branch) && evaluate_scalar(machine, node->flow.condition);
    if (taken || both)
        run_region(machine, &node->flow.body, active && taken);
    if (!taken || both)
        run_region(machine, &node->flow.otherwise, active && !taken);
}

static void run_operation(TensorMachine *machine, const KgNode *node, bool active) {
    if (node->kind == KG_OP_ALLOCATE)
        kg_interp_release_tensor(machine, tensor_of(machine, node->result));
    else if (node->kind == KG_OP_DEALLOCATE)
        KG_FOR_EACH (const KgExpr, name, &node->names)
            kg_interp_release_tensor(machine, tensor_of(machine, *name));
    else if (active ||
             (node->result && kg_symbol(machine->kernel, node->result)->register_class == KG_SGPR))
        compute(machine, node);
    if (machine->options.trace)
        trace(machine, node);
    if (node->kind == KG_OP_CONDITIONAL)
        run_conditional(machine, node, active);
    else if (kg_node_region(node, 0))
        run_region(machine, &node->group.body, active);
    KG_FOR_EACH (const KgExpr, name, &machine->owned[node->id])
        kg_interp_release_tensor(machine, tensor_of(machine, *name));
}

// Where the one work-item is masked off, only scalar operations run.
static void run_region(TensorMachine *machine, const KgRegion *region, bool active) {
    KG_FOR_EACH (KgNode *const, node, region) {
        machine->node = *node;
        machine->counts[(*node)->kind]++;
        run_operation(machine, *node, active);
    }
}

static void prepare(TensorMachine *machine) {
    const KgKernel *kernel = machine->kernel;
    uint32_t count = kernel->symbols.count;
    machine->tensors = KG_NEW_ARRAY(machine->arena, Tensor, count);
    for (uint32_t id = 0; id < count; id++)
        if (!kg_has(kernel, kernel->symbols.items[id], KG_HAS_RUN_TIME))
            machine->tensors[id] = (Tensor){.values = &machine->launch->values[id], .count = 1};
    machine->axes[0] = KG_NEW_ARRAY(machine->arena, const KgNode *, count);
    machine->axes[1] = KG_NEW_ARRAY(machine->arena, const KgNode *, count);
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        if ((*node)->kind == KG_EDGE_SPLIT)
            machine->axes[0][kg_symbol_id(kernel, (*node)->edge.sources.items[0])] = *node;
        if ((*node)->kind == KG_EDGE_JOIN)
            machine->axes[1][kg_symbol_id(kernel, (*node)->edge.destinations.items[0])] = *node;
    }
    machine->owned = kg_interp_survey(kernel, machine->arena).owned;
    machine->walk = (KgWalk){.kernel = kernel, .arena = machine->arena};
    machine->evaluator = (Evaluator){
        .kernel = kernel, .arena = machine->arena, .read = read_elements, .data = machine};
}

KgStatus kg_interp_run_tensors(const KgLaunch *launch, KgRunOptions options) {
    TensorMachine *machine = KG_NEW(launch->arena, TensorMachine);
    machine->kernel = launch->kernel;
    machine->launch = launch;
    machine->arena = launch->arena;
    machine->options = options;
    prepare(machine);
    if (setjmp(machine->on_stop))
        return machine->status;
    run_region(machine, &machine->kernel->control, true);
    if (machine->options.statistics)
        kg_interp_print_counts(machine->options.statistics, machine->counts);
    return KG_OK;
}
