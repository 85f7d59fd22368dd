// The index of a load or a store. Its walk through the coordinate graph is made once and kept as a
// list of steps, each of which finds one dimension from earlier ones, in all lanes.
#include "interp/machine.h"
#include "launch/spans.h"

typedef enum StepKind {
    GIVEN,
    ELEMENT,   // given by the operation's `elements`
    ROW_MAJOR, // the whole of a `tile` or `flatten`, or the other end of a `pass_through`
    STRIDED,   // the whole of a `split` or `join`
    FACTOR,    // one factor of a `tile` or `flatten`, from the whole
    MAPPED,
} StepKind;

typedef struct Input {
    uint32_t step;
    uint64_t scale, size;
} Input;

typedef struct Step {
    KgExpr dimension;
    StepKind kind;
    bool moves; // from one element to the next
    KG_VECTOR(Input) inputs;
    uint64_t divisor, modulus; // of a FACTOR or an ELEMENT; a first factor has no modulus
    KgExpr index;              // of a `map`
} Step;

typedef struct Path {
    KG_VECTOR(Step) steps; // the memory's is the last
    KgIds arguments;       // the kernel arguments that they depend on
} Path;

typedef struct Paths {
    const KgNode **edges[2]; // by symbol id: the one that solves for it, for a load and for a store
    Path *by_node;           // by twice the id, plus one for a store
    uint32_t *step_numbers;  // by symbol id, plus 1, in the path that is being walked
    KgWalk walk;

    Path *path;
    KG_VECTOR(uint64_t) values; // step by step, a value for each lane
    const Step *mapping;
    KG_VECTOR(uint64_t) map_inputs;
    Indices fixed; // what the steps that do not move have found
    uint64_t fixed_overflow;
} Paths;

void kg_interp_prepare_paths(Machine *machine) {
    KgKernel *kernel = machine->kernel;
    Paths *paths = machine->paths = KG_NEW(machine->arena, Paths);
    paths->by_node = KG_NEW_ARRAY(machine->arena, Path, (size_t)kernel->node_count * 2);
    paths->step_numbers = KG_NEW_ARRAY(machine->arena, uint32_t, kernel->symbols.count);
    paths->walk = (KgWalk){.kernel = kernel, .arena = machine->arena};
    for (int store = 0; store < 2; store++) {
        paths->edges[store] = KG_NEW_ARRAY(machine->arena, const KgNode *, kernel->symbols.count);
        KG_FOR_EACH (KgNode *const, item, &kernel->coordinates) {
            const KgNode *edge = *item;
            if (!kg_is_edge(edge) || !kg_edge_inputs(kernel, edge, store))
                continue;
            KG_FOR_EACH (const KgExpr, end, store ? &edge->edge.destinations : &edge->edge.sources)
                paths->edges[store][kg_symbol_id(kernel, *end)] = edge;
        }
    }
}

static void note_arguments(Machine *machine, KgExpr root) {
    if (!kg_has(machine->kernel, root, KG_HAS_ARGUMENT))
        return;
    const KgIds *order = kg_walk(&machine->paths->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order)
        if (kg_is_name(machine->kernel, *expr))
            KG_PUSH(machine->arena, &machine->paths->path->arguments, *expr);
}

static uint64_t size_of(Machine *machine, KgExpr dimension) {
    note_arguments(machine, kg_declaration(machine->kernel, dimension)->dimension.size);
    return kg_launch_size(machine->launch, dimension);
}

// Makes the step pick its dimension out of a row-major number, if it is among the factors.
static bool pick_factor(Machine *machine, Step *step, const KgIds *factors) {
    uint32_t position = 0;
    while (position < factors->count && factors->items[position] != step->dimension)
        position++;
    if (position == factors->count)
        return false;
    step->divisor = 1;
    step->modulus = position ? size_of(machine, step->dimension) : 0;
    while (++position < factors->count)
        step->divisor = kg_index_step(step->divisor, size_of(machine, factors->items[position]), 0);
    return true;
}

static void weigh_inputs(Machine *machine, Step *step, const KgIds *dimensions) {
    uint64_t scale = 1;
    for (uint32_t i = dimensions->count; i--;) {
        KgExpr dimension = dimensions->items[i];
        Input *input = &step->inputs.items[i];
        if (step->kind == STRIDED) {
            KgExpr stride = kg_declaration(machine->kernel, dimension)->dimension.stride;
            note_arguments(machine, stride);
            input->scale = kg_launch_value(machine->launch, stride);
            input->size = size_of(machine, dimension);
        } else {
            input->scale = scale;
            scale = i ? kg_index_step(scale, size_of(machine, dimension), 0) : 0;
        }
    }
}

static uint32_t walk_to(Machine *machine, KgExpr dimension);

static void follow_edge(Machine *machine, Step *step) {
    bool store = kg_node_is(machine->access, KG_STORES);
    const KgNode *edge =
        machine->paths->edges[store][kg_symbol_id(machine->kernel, step->dimension)];
    const KgIds *known = store ? &edge->edge.sources : &edge->edge.destinations;
    const KgIds *unknown = store ? &edge->edge.destinations : &edge->edge.sources;
    KG_FOR_EACH (const KgExpr, dimension, known) {
        Input input = {.step = walk_to(machine, *dimension)};
        step->moves |= machine->paths->path->steps.items[input.step].moves;
        KG_PUSH(machine->arena, &step->inputs, input);
    }
    if (edge->kind == KG_EDGE_MAP) {
        step->kind = MAPPED;
        step->index = edge->edge.index;
    } else if (unknown->count > 1) {
        step->kind = FACTOR;
        pick_factor(machine, step, unknown);
    } else {
        step->kind =
            edge->kind == KG_EDGE_SPLIT || edge->kind == KG_EDGE_JOIN ? STRIDED : ROW_MAJOR;
        weigh_inputs(machine, step, known);
    }
}

static uint32_t walk_to(Machine *machine, KgExpr dimension) {
    Paths *paths = machine->paths;
    uint32_t id = kg_symbol_id(machine->kernel, dimension);
    if (paths->step_numbers[id])
        return paths->step_numbers[id] - 1;
    const KgNode *node = kg_declaration(machine->kernel, dimension);
    Step step = {.dimension = dimension, .kind = GIVEN};
    if (pick_factor(machine, &step, &machine->access->access.elements)) {
        step.kind = ELEMENT;
        step.moves = true;
    } else if (!machine->wave->state->givers[id] && !kg_node_is(node, KG_HARDWARE) &&
               node->kind != KG_DIM_FOR_LOOP) {
        follow_edge(machine, &step);
    }
    KG_PUSH(machine->arena, &paths->path->steps, step);
    paths->step_numbers[id] = paths->path->steps.count;
    return paths->path->steps.count - 1;
}

static void start_path(Machine *machine) {
    Paths *paths = machine->paths;
    Path *path = paths->path =
        &paths->by_node[(size_t)machine->node->id * 2 + kg_node_is(machine->access, KG_STORES)];
    if (!path->steps.count) {
        const KgNode *memory = kg_declaration(machine->kernel, machine->access->access.memory);
        kg_walk_forget(&paths->walk);
        note_arguments(machine, memory->dimension.base);
        note_arguments(machine, memory->dimension.size);
        note_arguments(machine, memory->dimension.offset);
        walk_to(machine, memory->result);
        KG_FOR_EACH (const Step, step, &path->steps)
            paths->step_numbers[kg_symbol_id(machine->kernel, step->dimension)] = 0;
    }
    KG_FOR_EACH (const KgExpr, argument, &path->arguments)
        kg_interp_read(machine, *argument, 0);
    KG_EXTEND(machine->arena, &paths->values, (size_t)path->steps.count * machine->width);
    paths->fixed = (Indices){0};
    paths->fixed_overflow = 0;
}

static uint64_t *values_of(const Machine *machine, uint32_t step) {
    return machine->paths->values.items + (size_t)step * machine->width;
}

static uint64_t lanes_from(const Machine *machine, const uint64_t *values, uint64_t limit) {
    uint64_t lanes = 0;
    for (uint32_t lane = 0, end = lanes_end(machine); lane < end; lane++)
        lanes |= (uint64_t)(values[lane] >= limit) << lane;
    return lanes & machine->lanes;
}

static void put_outside(Indices *indices, uint64_t lanes, KgExpr dimension, const uint64_t *values,
                        bool negative) {
    if (kg_trailing_zeros(lanes) < kg_trailing_zeros(indices->outside)) {
        indices->exceeded = dimension;
        indices->excess = values[kg_trailing_zeros(lanes)];
        indices->negative = negative;
    }
    indices->outside |= lanes;
}

static void combine(Machine *machine, const Step *step, uint64_t *out, Indices *indices) {
    const Step *steps = machine->paths->path->steps.items;
    memset(out, 0, lanes_end(machine) * sizeof *out);
    KG_FOR_EACH (const Input, input, &step->inputs) {
        const uint64_t *values = values_of(machine, input->step);
        uint64_t scale = input->scale;
        for (uint32_t lane = 0, end = lanes_end(machine); lane < end; lane++)
            out[lane] = kg_index_step(values[lane], scale, out[lane]);
        if (step->kind == STRIDED && input->size != UINT64_MAX)
            put_outside(indices, lanes_from(machine, values, input->size),
                        steps[input->step].dimension, values, false);
    }
}

// A size of 0 divides as it does in an expression.
static uint64_t factor_of(const Step *step, uint64_t whole) {
    uint64_t quotient = step->divisor > 1 ? whole / step->divisor : step->divisor * whole;
    return step->modulus ? quotient % step->modulus : quotient;
}

bool kg_interp_read_mapped(const Machine *machine, KgExpr dimension, Lanes *value) {
    const Paths *paths = machine->paths;
    for (uint32_t i = 0; paths->mapping && i < paths->mapping->inputs.count; i++) {
        if (paths->path->steps.items[paths->mapping->inputs.items[i].step].dimension != dimension)
            continue;
        value->values = paths->map_inputs.items + (size_t)i * machine->width;
        return true;
    }
    return false;
}

static void map(Machine *machine, const Step *step, uint64_t *out, Indices *indices) {
    Paths *paths = machine->paths;
    KgType type = kg_type_of(machine->kernel, step->index);
    KG_EXTEND(machine->arena, &paths->map_inputs, (size_t)step->inputs.count * machine->width);
    uint64_t *copy = paths->map_inputs.items, negative = 0;
    KG_FOR_EACH (const Input, input, &step->inputs) {
        for (uint32_t lane = 0, end = lanes_end(machine); lane < end; lane++)
            copy[lane] = (uint32_t)values_of(machine, input->step)[lane];
        copy += machine->width;
    }
    paths->mapping = step;
    machine->evaluator.width = lanes_end(machine);
    Lanes index = kg_interp_peek(machine, step->index, 0);
    machine->evaluator.width = machine->width;
    paths->mapping = NULL;
    if (index.lacking)
        kg_interp_read(machine, index.lacking, 0);
    for (uint32_t lane = 0, end = lanes_end(machine); lane < end; lane++) {
        bool below = kg_integer_value(type, lane_value(index, lane)) < 0;
        out[lane] = below ? 0 : lane_value(index, lane);
        negative |= (uint64_t)below << lane;
    }
    put_outside(indices, negative & machine->lanes, step->dimension, out, true);
}

static void take_step(Machine *machine, const Step *step, uint32_t element, uint64_t *out,
                      Indices *indices) {
    switch (step->kind) {
    case GIVEN:
        kg_interp_read_all(machine, step->dimension, 1, out);
        break;
    case ELEMENT:
        out[0] = factor_of(step, element);
        for (uint32_t lane = 1, end = lanes_end(machine); lane < end; lane++)
            out[lane] = out[0];
        break;
    case FACTOR:
        for (uint32_t lane = 0, end = lanes_end(machine); lane < end; lane++)
            out[lane] = factor_of(step, values_of(machine, step->inputs.items[0].step)[lane]);
        break;
    case MAPPED:
        map(machine, step, out, indices);
        break;
    default:
        combine(machine, step, out, indices);
    }
}

static _Noreturn void fault_overflow(Machine *machine, uint64_t lanes) {
    const Path *path = machine->paths->path;
    uint64_t lane = kg_trailing_zeros(lanes);
    uint32_t step = 0;
    while (values_of(machine, step)[lane] <= UINT32_MAX)
        step++;
    FAULT(machine, lane,
          "the index of '%s' reaches 2^32, which only the path of a 'user' with a 64-bit size or "
          "stride may",
          name_of(machine, path->steps.items[step].dimension));
}

// Returns the lanes in which a `split` or `join` needs over 32 bits: that matters only in bounds.
static uint64_t take_steps(Machine *machine, bool moving, uint32_t element, Indices *indices) {
    const Path *path = machine->paths->path;
    bool wide =
        machine->memories[kg_symbol_id(machine->kernel, machine->access->access.memory)].wide;
    uint64_t overflow = 0;
    for (uint32_t i = 0; i < path->steps.count; i++) {
        const Step *step = &path->steps.items[i];
        if (step->moves != moving)
            continue;
        take_step(machine, step, element, values_of(machine, i), indices);
        if (wide || !(step->kind == STRIDED || (step->kind == ROW_MAJOR && step->inputs.count > 1)))
            continue;
        uint64_t lanes = lanes_from(machine, values_of(machine, i), (uint64_t)1 << 32);
        if (lanes && step->kind == ROW_MAJOR)
            fault_overflow(machine, lanes);
        overflow |= lanes;
    }
    return overflow;
}

Indices kg_interp_find_indices(Machine *machine, uint32_t element) {
    Paths *paths = machine->paths;
    if (!element) {
        start_path(machine);
        paths->fixed_overflow = take_steps(machine, false, 0, &paths->fixed);
    }
    Indices indices = paths->fixed;
    uint64_t overflow = paths->fixed_overflow | take_steps(machine, true, element, &indices);
    if (overflow & ~indices.outside)
        fault_overflow(machine, overflow & ~indices.outside);
    KgExpr memory = machine->access->access.memory;
    uint64_t size = machine->memories[kg_symbol_id(machine->kernel, memory)].size;
    indices.values = values_of(machine, paths->path->steps.count - 1);
    if (size != UINT64_MAX)
        put_outside(&indices, lanes_from(machine, indices.values, size), memory, indices.values,
                    false);
    return indices;
}
