#include "analysis/symbolic/path.h"

#include "ir/evaluate.h"

static uint64_t clamp(KgSigned128 value) {
    return value < 0 ? 0 : value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

static uint64_t limit_of(KgSymbolic *symbolic, const Sum *sum, uint64_t limit) {
    return kg_min(limit, clamp(kg_sum_facts(symbolic, sum).high));
}

static Index make_index(KgSymbolic *symbolic, const Sum *sum, uint64_t limit) {
    return (Index){*sum, limit_of(symbolic, sum, limit)};
}

static bool is_vast(KgSymbolic *symbolic, const Index *index) {
    return index->limit == UINT64_MAX && kg_sum_facts(symbolic, &index->sum).high > UINT64_MAX;
}

static KgExpr saturated(KgKernel *kernel, KgOperator op, KgExpr a, KgExpr b) {
    KgExpr result = kg_binary(kernel, op, a, b);
    KgExpr wraps = op == KG_ADD
                       ? kg_binary(kernel, KG_LESS, result, a)
                       : kg_binary(kernel, KG_NOT_EQUAL, kg_binary(kernel, KG_MUL_HI, a, b),
                                   kg_constant(kernel, KG_U64, 0));
    return kg_make(kernel, KG_SELECT, wraps, kg_constant(kernel, KG_U64, UINT64_MAX), result);
}

static KgExpr saturated_term(KgSymbolic *symbolic, const Product *term) {
    KgKernel *kernel = symbolic->kernel;
    if (kg_product_facts(symbolic, term).high <= UINT64_MAX)
        return kg_product_expr(symbolic, term, KG_U64);
    KgExpr expr =
        term->coefficient == 1 ? 0 : kg_constant(kernel, KG_U64, (uint64_t)term->coefficient);
    for (unsigned i = 0; i < MAX_FACTORS && term->factors[i]; i++) {
        KgExpr factor = kg_convert(kernel, KG_U64, term->factors[i]);
        expr = expr ? saturated(kernel, KG_MULTIPLY, factor, expr) : factor;
    }
    return expr;
}

KgExpr kg_index_expr(KgSymbolic *symbolic, const Index *index) {
    const Sum *sum = &index->sum;
    if (!is_vast(symbolic, index) || !kg_sum_only_adds(symbolic, sum))
        return kg_sum_expr(symbolic, sum, index->limit <= UINT32_MAX ? KG_U32 : KG_U64);
    KgKernel *kernel = symbolic->kernel;
    KgExpr expr = saturated_term(symbolic, &sum->terms[0]);
    for (uint32_t i = 1; i < sum->count; i++)
        expr = saturated(kernel, KG_ADD, expr, saturated_term(symbolic, &sum->terms[i]));
    return sum->constant ? saturated(kernel, KG_ADD, expr,
                                     kg_constant(kernel, KG_U64, (uint64_t)sum->constant))
                         : expr;
}

// The same value as a single atom, for when a sum has no room left.
static Sum collapse(KgSymbolic *symbolic, const Index *index) {
    return sum_of(kg_index_expr(symbolic, index));
}

// index * scale + addend, of which `limit` is known. The result may be either operand.
static void multiply_add(KgSymbolic *symbolic, const Index *index, KgExpr scale,
                         const Index *addend, uint64_t limit, Index *result) {
    Sum factor = kg_extent(symbolic, scale), sum;
    sum_copy(&sum, &addend->sum);
    KgUnsigned128 reach =
        (KgUnsigned128)index->limit * (uint64_t)kg_sum_facts(symbolic, &factor).high +
        addend->limit;
    limit = reach < limit ? (uint64_t)reach : limit;
    kg_sum_add_product(&sum, &index->sum, &factor);
    bool cancelled = kg_cancel_divisions(symbolic, &sum);
    if (sum.overflowed || (limit == UINT64_MAX && !kg_sum_only_adds(symbolic, &sum))) {
        Sum whole = collapse(symbolic, index);
        sum = collapse(symbolic, addend);
        kg_sum_add_product(&sum, &whole, &factor);
    }
    sum_copy(&result->sum, &sum);
    result->limit = cancelled ? limit_of(symbolic, &sum, limit) : limit;
}

// The size of a `workgroup` is in command arguments, which a kernel may no longer have.
static KgExpr size_of(KgSymbolic *symbolic, KgExpr dimension) {
    KgKernel *kernel = symbolic->kernel;
    KgExpr size = kg_dimension_size(kernel, dimension, symbolic->wave);
    if (kg_declaration(kernel, dimension)->kind == KG_DIM_WORKGROUP)
        KG_FOR_EACH (KgNode *const, argument, &kernel->arguments)
            if (kg_resolve_arguments(symbolic, (*argument)->result) == size)
                return (*argument)->result;
    return size;
}

static Stop *stop_of(const Path *path, KgExpr dimension) {
    uint32_t id = kg_symbol_id(path->symbolic->kernel, dimension);
    uint32_t place = id < path->places.count ? path->places.items[id] : UINT32_MAX;
    bool present = place < path->stops.count && path->stops.items[place].dimension == dimension;
    return present ? &path->stops.items[place] : NULL;
}

static void add_test(Path *path, const Stop *stop, KgExpr size, KgType type) {
    Tests *tests = stop->varies ? &path->tests : &path->shared_tests;
    KG_PUSH(path->symbolic->arena, tests, (Test){stop->dimension, size, type, stop->index});
}

// The index, as it is wherever the dimension is in bounds.
static Index in_bounds(const Path *path, const Stop *stop) {
    Index index = stop->index;
    KgExpr size = kg_declaration(path->symbolic->kernel, stop->dimension)->dimension.size;
    if (size)
        index.limit = kg_min(index.limit, clamp(kg_range_of(path->symbolic, size).high - 1));
    return index;
}

// The last index that a narrow `user` can span.
static uint64_t span_limit(const KgNode *access) {
    return ((uint64_t)1 << 32) / kg_unit_bytes(access->type) - 1;
}

static bool is_strided(const KgNode *edge) {
    return edge->kind == KG_EDGE_SPLIT || edge->kind == KG_EDGE_JOIN;
}

static void add_strides(Path *path, Stop *stop) {
    KgKernel *kernel = path->symbolic->kernel;
    Index *total = &stop->index;
    sum_set(&total->sum, 0);
    total->limit = 0;
    bool spanned = path->narrow && stop->dimension == path->access->access.memory &&
                   kg_declaration(kernel, stop->dimension)->kind == KG_DIM_USER;
    KG_FOR_EACH (const KgExpr, axis, stop->step.inputs)
        spanned &= kg_dimension_size(kernel, *axis, kg_wave_size(kernel)) != 0;
    KG_FOR_EACH (const KgExpr, axis, stop->step.inputs) {
        Index index = in_bounds(path, stop_of(path, *axis));
        multiply_add(path->symbolic, &index, kg_declaration(kernel, *axis)->dimension.stride, total,
                     spanned ? span_limit(path->access) : UINT64_MAX, total);
    }
}

static void pack_factors(Path *path, const KgIds *factors, Index *total) {
    const Index *first = &stop_of(path, factors->items[0])->index;
    sum_copy(&total->sum, &first->sum);
    total->limit = first->limit;
    for (uint32_t i = 1; i < factors->count; i++) {
        // Only the whole is below 2^32: a later size of 0 could hide what came before it.
        uint64_t limit = path->narrow && i + 1 == factors->count ? UINT32_MAX : UINT64_MAX;
        multiply_add(path->symbolic, total, size_of(path->symbolic, factors->items[i]),
                     &stop_of(path, factors->items[i])->index, limit, total);
    }
}

// Solves at once all the factors that the path takes from this edge.
static void unpack_factors(Path *path, const KgStep *step) {
    KgSymbolic *symbolic = path->symbolic;
    const KgNode *edge = step->edge;
    const KgIds *factors =
        edge->kind == KG_EDGE_TILE ? &edge->edge.destinations : &edge->edge.sources;
    Index rest = stop_of(path, step->inputs->items[0])->index;
    if (is_vast(symbolic, &rest) && kg_sum_only_adds(symbolic, &rest.sum))
        rest.sum = collapse(symbolic, &rest);
    for (uint32_t i = factors->count; i--;) {
        Index factor = rest;
        if (i) {
            Sum size = kg_extent(symbolic, size_of(symbolic, factors->items[i]));
            Divided divided;
            kg_divide(symbolic, &rest.sum, rest.limit, &size, &divided);
            uint64_t least = clamp(kg_sum_facts(symbolic, &size).low);
            factor = make_index(symbolic, &divided.remainder, rest.limit);
            rest = make_index(symbolic, &divided.quotient, rest.limit / kg_max(least, 1));
        }
        Stop *stop = stop_of(path, factors->items[i]);
        if (stop && stop->step.edge == edge) {
            stop->index = factor;
            stop->solved = true;
        }
    }
}

static KgExpr substitute_dimension(void *data, KgExpr expr) {
    const Path *path = data;
    KgKernel *kernel = path->symbolic->kernel;
    if (kg_term(kernel, expr).op != KG_SYMBOL || !kg_has(kernel, expr, KG_HAS_DIMENSION))
        return expr;
    const Index *index = &stop_of(path, expr)->index;
    return is_vast(path->symbolic, index)
               ? kg_convert(kernel, KG_U32, kg_index_expr(path->symbolic, index))
               : kg_sum_expr(path->symbolic, &index->sum, KG_U32);
}

static void apply_map(Path *path, Stop *stop) {
    KgSymbolic *symbolic = path->symbolic;
    kg_rewriter_forget(&path->substitution);
    KgExpr value = kg_rewrite(&path->substitution, stop->step.edge->edge.index);
    KgType type = kg_type_of(symbolic->kernel, value);
    Sum sum = kg_decompose(symbolic, value);
    stop->index = make_index(symbolic, &sum, (uint64_t)kg_type_facts(type).high);
    if (kg_is_signed(type))
        add_test(path, stop, 0, type);
}

static void solve_stop(Path *path, Stop *stop) {
    KgSymbolic *symbolic = path->symbolic;
    const KgNode *edge = stop->step.edge;
    KgKind packs = kg_node_is(path->access, KG_STORES) ? KG_EDGE_FLATTEN : KG_EDGE_TILE;
    if (!edge) {
        Sum sum = kg_decompose(symbolic, stop->dimension);
        stop->index = make_index(symbolic, &sum, UINT32_MAX);
    } else if (edge->kind == KG_EDGE_MAP) {
        apply_map(path, stop);
    } else if (is_strided(edge)) {
        add_strides(path, stop);
    } else if (edge->kind == packs || edge->kind == KG_EDGE_PASS_THROUGH) {
        pack_factors(path, stop->step.inputs, &stop->index);
    } else {
        unpack_factors(path, &stop->step);
    }
}

static void solve_stops(Path *path, bool varying) {
    KG_FOR_EACH (Stop, stop, &path->stops) {
        if (stop->varies != varying)
            continue;
        if (!stop->solved)
            solve_stop(path, stop);
        KgExpr size = kg_declaration(path->symbolic->kernel, stop->dimension)->dimension.size;
        if (stop->bounded && size)
            add_test(path, stop, size, KG_NO_TYPE);
    }
}

static Index solve_varying(Path *path) {
    path->tests.count = 0;
    path->symbolic->divisions.count = path->shared_divisions;
    solve_stops(path, true);
    const KgNode *memory = kg_declaration(path->symbolic->kernel, path->access->access.memory);
    Index index = in_bounds(path, &KG_LAST(&path->stops));
    if (memory->kind != KG_DIM_USER || (path->narrow && memory->dimension.size))
        index.limit = kg_min(index.limit, span_limit(path->access));
    return index;
}

static void give_element(const Path *path, Stop *stop, uint32_t element) {
    uint32_t value = element / stop->period % stop->size;
    sum_set(&stop->index.sum, value);
    stop->index.limit = value;
    if (!path->slice || stop->period * stop->size <= path->slice)
        return;
    KgKernel *kernel = path->symbolic->kernel;
    uint32_t inner = (uint32_t)kg_max(path->slice / stop->period, 1);
    Sum start = kg_decompose(path->symbolic, kg_binary(kernel, KG_DIVIDE, stop->dimension,
                                                       kg_constant(kernel, KG_U32, inner)));
    sum_add(&stop->index.sum, &start, inner);
    stop->index.limit += stop->size - inner;
}

Index kg_path_solve(Path *path, uint32_t element) {
    KG_FOR_EACH (Stop, stop, &path->stops) {
        stop->solved = stop->period != 0;
        if (stop->solved)
            give_element(path, stop, element);
    }
    return solve_varying(path);
}

bool kg_elements_are_given(KgSymbolic *symbolic, const KgNode *access) {
    KG_FOR_EACH (const KgExpr, dimension, &access->access.elements)
        if (kg_binding(&symbolic->bindings, *dimension))
            return true;
    return false;
}

void kg_enter_elements(KgSymbolic *symbolic, const KgNode *access) {
    KG_FOR_EACH (const KgExpr, dimension, &access->access.elements) {
        KgNode unroll = {.kind = KG_OP_UNROLL, .group.dimension = *dimension};
        kg_symbolic_enter(symbolic, &unroll, &unroll.group.body);
    }
}

void kg_leave_elements(KgSymbolic *symbolic, const KgNode *access) {
    for (uint32_t i = 0; i < access->access.elements.count; i++)
        kg_symbolic_leave(symbolic);
}

Index kg_path_solve_all(Path *path) {
    kg_enter_elements(path->symbolic, path->access);
    KG_FOR_EACH (Stop, stop, &path->stops) {
        stop->solved = stop->period != 0;
        if (stop->solved)
            stop->index = (Index){kg_sum_atom(path->symbolic, stop->dimension), stop->size - 1};
    }
    Index index = solve_varying(path);
    kg_leave_elements(path->symbolic, path->access);
    return index;
}

static bool is_element(const Path *path, Stop *stop) {
    KgKernel *kernel = path->symbolic->kernel;
    const KgIds *elements = &path->access->access.elements;
    uint32_t place = 0;
    while (place < elements->count && elements->items[place] != stop->dimension)
        place++;
    uint64_t size = 1, period = 1;
    for (uint32_t i = elements->count; i-- > place;) {
        period *= size;
        kg_known_size(kernel, kg_dimension_size(kernel, elements->items[i], kg_wave_size(kernel)),
                      &size);
        stop->period = (uint32_t)period;
        stop->size = (uint32_t)size;
    }
    return stop->period;
}

// The verifier bounds the depth. Returns whether the dimension varies with the element.
static bool add_stop(Path *path, KgExpr dimension) {
    KgSymbolic *symbolic = path->symbolic;
    const Stop *present = stop_of(path, dimension);
    if (present)
        return present->varies;
    Stop stop = {.dimension = dimension};
    stop.varies = is_element(path, &stop);
    if (!stop.varies && !kg_binding(&symbolic->bindings, dimension)) {
        stop.step =
            kg_step(kg_symbolic_routes(symbolic), dimension, kg_node_is(path->access, KG_STORES));
        KG_FOR_EACH (const KgExpr, input, stop.step.inputs) {
            stop.varies |= add_stop(path, *input);
            stop_of(path, *input)->bounded |= is_strided(stop.step.edge);
        }
    }
    uint32_t id = kg_symbol_id(symbolic->kernel, dimension);
    KG_EXTEND(symbolic->arena, &path->places, (size_t)id + 1);
    path->places.items[id] = path->stops.count;
    KG_PUSH(symbolic->arena, &path->stops, stop);
    return stop.varies;
}

static bool has_64_bits(const KgKernel *kernel, KgExpr dimension) {
    const KgNode *node = kg_declaration(kernel, dimension);
    return kg_type_bits(kg_type_of(kernel, node->dimension.size)) == 64 ||
           kg_type_bits(kg_type_of(kernel, node->dimension.stride)) == 64;
}

// A 64-bit axis lifts the limit for loads and stores alike.
static bool is_narrow(KgSymbolic *symbolic, KgExpr memory) {
    if (kg_declaration(symbolic->kernel, memory)->kind != KG_DIM_USER)
        return true;
    bool narrow = !has_64_bits(symbolic->kernel, memory);
    for (int store = 0; store < 2; store++) {
        KgStep step = kg_step(kg_symbolic_routes(symbolic), memory, store);
        narrow &= !step.rival;
        if (step.edge && is_strided(step.edge))
            KG_FOR_EACH (const KgExpr, axis, step.inputs)
                narrow &= !has_64_bits(symbolic->kernel, *axis);
    }
    return narrow;
}

void kg_path_start(Path *path, const KgNode *access) {
    KgSymbolic *symbolic = path->symbolic;
    path->access = access;
    path->narrow = is_narrow(symbolic, access->access.memory);
    path->stops.count = path->shared_tests.count = symbolic->divisions.count = 0;
    if (!path->substitution.rule)
        path->substitution = (KgRewriter){.kernel = symbolic->kernel,
                                          .arena = symbolic->arena,
                                          .rule = substitute_dimension,
                                          .data = path};
    add_stop(path, access->access.memory);
    KG_LAST(&path->stops).bounded = true;
    solve_stops(path, false);
    path->shared_divisions = symbolic->divisions.count;
}

Index kg_block_index(KgSymbolic *symbolic, const KgNode *send) {
    const KgNode *memory = kg_declaration(symbolic->kernel, send->access.memory);
    bool limited = memory->kind != KG_DIM_USER ||
                   (memory->dimension.size && is_narrow(symbolic, memory->result));
    symbolic->divisions.count = 0;
    Sum sum = kg_decompose(symbolic, send->access.offset);
    return make_index(symbolic, &sum, limited ? span_limit(send) : UINT64_MAX);
}
