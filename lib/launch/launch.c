#include "launch/launch.h"

#include <inttypes.h>

#include "ir/evaluate.h"
#include "ir/literal.h"
#include "launch/spans.h"

static bool launch_time_leaf(void *data, KgExpr leaf, uint64_t *bits) {
    const KgLaunch *launch = data;
    *bits = launch->values[kg_symbol_id(launch->kernel, leaf)];
    return true;
}

uint64_t kg_launch_value(const KgLaunch *launch, KgExpr expr) {
    uint64_t bits = 0;
    if (expr)
        kg_evaluate(launch->kernel, expr, launch_time_leaf, (void *)launch, &bits);
    return bits;
}

uint64_t kg_launch_size(const KgLaunch *launch, KgExpr dimension) {
    KgExpr size = kg_dimension_size(launch->kernel, dimension, launch->wave);
    return size ? kg_launch_value(launch, size) : UINT64_MAX;
}

static const char *literal_text(const KgLaunch *launch, KgType type, uint64_t bits) {
    KgText text = {.arena = launch->arena};
    kg_print_literal(&text, type, bits);
    return kg_text_string(&text);
}

static void bind_parameter(KgLaunch *launch, uint32_t position) {
    const KgKernel *kernel = launch->kernel;
    const KgNode *node = kernel->parameters.items[position];
    const KgCommandArgument *argument = &launch->arguments->items[position];
    uint32_t multiple = node->parameter.multiple_of;
    bool pointer = argument->type == KG_POINTER;
    launch->values[kg_symbol_id(kernel, node->result)] = pointer ? position : argument->bits;
    if (!pointer && !argument->given)
        kg_error(kernel->context, node->location,
                 "'$%s' has no value: give it with --arg %s=VALUE, or in a 'sample'",
                 argument->name, argument->name);
    else if (multiple && kg_integer_value(argument->type, argument->bits) % multiple)
        kg_error(kernel->context, node->location,
                 "the launch is refused: '$%s' is %s, and was promised to be a multiple of %u",
                 argument->name, literal_text(launch, argument->type, argument->bits), multiple);
}

static void compute_grid(KgLaunch *launch) {
    const KgKernel *kernel = launch->kernel;
    for (uint32_t axis = 0; kernel->launch && axis < kernel->launch->launch.grid.count; axis++) {
        KgExpr extent = kernel->launch->launch.grid.items[axis];
        KgType type = kg_type_of(kernel, extent);
        uint64_t bits = kg_launch_value(launch, extent);
        launch->grid[axis] = (uint32_t)bits;
        if (kg_integer_value(type, bits) != launch->grid[axis])
            kg_error(kernel->context, kernel->launch->location,
                     "the launch is refused: axis %u of the grid is %s, not from 0 to %u", axis,
                     literal_text(launch, type, bits), UINT32_MAX);
    }
}

static void check_sign(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    const KgLaunch *launch = data;
    KgType type = kg_type_of(launch->kernel, *value);
    if (!kg_is_signed(type) || kg_is_edge(node))
        return;
    uint64_t bits = kg_launch_value(launch, *value);
    if (kg_integer_value(type, bits) < 0)
        kg_error(launch->kernel->context, node->location,
                 "the launch is refused: the %s of '%s' is %s, and must not be negative",
                 field->key, kg_symbol_name(launch->kernel, node->result),
                 literal_text(launch, type, bits));
}

static uint64_t span_elements(const KgLaunch *launch, const KgSpan *span) {
    uint64_t count = 1;
    KG_FOR_EACH (const KgSpanAxis, axis, &span->axes) {
        uint64_t size = kg_launch_value(launch, axis->size);
        if (!size)
            return 0;
        count = kg_index_step(size - 1, kg_launch_value(launch, axis->stride), count);
    }
    return count;
}

static void check_spans(const KgLaunch *launch) {
    KgSpans spans = kg_limited_spans(launch->kernel, launch->arena);
    KG_FOR_EACH (const KgSpan, span, &spans) {
        uint64_t count = span_elements(launch, span);
        if (count >= kg_span_limit(span->user->type))
            kg_error(launch->kernel->context, span->user->location,
                     "the launch is refused: '%s' spans %" PRIu64 " elements of %s, and 4 GiB or "
                     "more needs a 64-bit size or stride",
                     kg_symbol_name(launch->kernel, span->user->result), count,
                     kg_type_name(span->user->type));
    }
}

KgLaunch *kg_launch_create(KgArena *arena, KgKernel *kernel, KgArguments *arguments,
                           uint32_t wave) {
    const KgContext *context = kernel->context;
    uint32_t errors = context->error_count;
    wave = kg_wave_size(kernel) ? kg_wave_size(kernel) : wave;
    KgLaunch *launch = KG_NEW(arena, KgLaunch);
    *launch = (KgLaunch){.kernel = kernel,
                         .arguments = arguments,
                         .arena = arena,
                         .wave = wave ? wave : KG_DEFAULT_WAVE,
                         .grid = {1, 1, 1},
                         .values = KG_NEW_ARRAY(arena, uint64_t, kernel->symbols.count)};
    for (uint32_t position = 0; position < arguments->count; position++)
        bind_parameter(launch, position);
    if (context->error_count != errors)
        return NULL;
    KG_FOR_EACH (KgNode *const, node, &kernel->arguments)
        launch->values[kg_symbol_id(kernel, (*node)->result)] =
            kg_launch_value(launch, (*node)->argument.value);
    compute_grid(launch);
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        kg_visit_values(*node, check_sign, launch);
    if (context->error_count == errors)
        check_spans(launch);
    return context->error_count == errors ? launch : NULL;
}

KgArguments *kg_sample_arguments(KgArena *arena, KgKernel *kernel, uint32_t sample, uint32_t wave,
                                 uint64_t seed) {
    KgArguments *arguments = kg_arguments_create(arena, kernel);
    kg_arguments_take_sample(arguments, kernel, sample);
    const KgLaunch *launch = kg_launch_create(arena, kernel, arguments, wave);
    return launch && kg_launch_fill_buffers(launch, seed) ? arguments : NULL;
}
