#include "check/values.h"

#include <math.h>

enum {
    LARGEST_SIZE = 200,
    LARGEST_VOLUME_BITS = 18, // of the product of all drawn sizes
    SPECIAL_ELEMENTS = 2,
};

typedef struct SizeSearch {
    KgKernel *kernel;
    KgWalk walk;
    bool *marks; // by symbol id
} SizeSearch;

static void mark_names(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    SizeSearch *search = data;
    const KgIds *parts = kg_walk(&search->walk, *value);
    KG_FOR_EACH (const KgExpr, part, parts)
        if (kg_is_name(search->kernel, *part))
            search->marks[kg_symbol_id(search->kernel, *part)] = true;
}

static void mark_if_sizing(void *data, KgNode *node) {
    if (kg_kinds[node->kind].section != KG_IN_CONTROL || kg_node_is(node, KG_LOOPS))
        kg_visit_values(node, mark_names, data);
}

KgDrawer kg_drawer_create(KgArena *arena, KgKernel *kernel) {
    SizeSearch search = {kernel,
                         {.kernel = kernel, .arena = arena},
                         KG_NEW_ARRAY(arena, bool, kernel->symbols.count)};
    if (kernel->launch)
        mark_if_sizing(&search, kernel->launch);
    kg_visit_nodes(&kernel->coordinates, mark_if_sizing, &search);
    kg_visit_nodes(&kernel->control, mark_if_sizing, &search);
    for (uint32_t i = kernel->arguments.count; i--;) {
        KgNode *argument = kernel->arguments.items[i];
        if (search.marks[kg_symbol_id(kernel, argument->result)])
            mark_names(&search, argument, NULL, &argument->argument.value);
    }
    KgDrawer drawer = {.kernel = kernel,
                       .sizes = KG_NEW_ARRAY(arena, bool, kernel->parameters.count),
                       .exact_sums = kg_default_tolerance(kernel).unordered_sums};
    for (uint32_t i = 0; i < kernel->parameters.count; i++) {
        KgExpr parameter = kernel->parameters.items[i]->result;
        drawer.sizes[i] = search.marks[kg_symbol_id(kernel, parameter)];
        drawer.size_count += drawer.sizes[i] && kg_is_integer(kg_type_of(kernel, parameter));
    }
    return drawer;
}

static uint32_t below(KgDrawer *drawer, size_t limit) {
    return kg_random_below(&drawer->random, (uint32_t)limit);
}

static uint64_t promised_multiple(const KgDrawer *drawer, uint32_t position) {
    return kg_max(drawer->kernel->parameters.items[position]->parameter.multiple_of, 1);
}

// Rounds toward zero, which stays within the type.
static uint64_t keep_promise(const KgDrawer *drawer, uint32_t position, KgType type,
                             uint64_t bits) {
    KgSigned128 value = kg_integer_value(type, bits);
    return (uint64_t)(value - value % promised_multiple(drawer, position)) & kg_type_mask(type);
}

void kg_draw_scalars(KgDrawer *drawer, KgArguments *arguments, bool alike) {
    uint64_t largest =
        kg_min(LARGEST_SIZE, 1U << kg_max(LARGEST_VOLUME_BITS / kg_max(drawer->size_count, 1), 1));
    uint64_t shared = 1 + below(drawer, largest), multiple = 1;
    for (uint32_t i = 0; i < arguments->count; i++)
        multiple = kg_max(multiple, drawer->sizes[i] ? promised_multiple(drawer, i) : 1);
    for (uint32_t i = 0; i < arguments->count; i++) {
        KgCommandArgument *argument = &arguments->items[i];
        KgType type = argument->type;
        if (argument->given || type == KG_POINTER)
            continue;
        argument->given = true;
        bool same = alike && drawer->sizes[i];
        uint64_t value = same ? shared : 1 + below(drawer, largest);
        uint64_t step = same ? multiple : promised_multiple(drawer, i);
        uint64_t most = kg_type_mask(type) >> kg_is_signed(type);
        if (kg_is_float(type))
            argument->bits = kg_float_bits(type, (double)(1 + value % 4));
        else if (type == KG_BOOL)
            argument->bits = value & 1;
        else
            argument->bits =
                keep_promise(drawer, i, type, kg_min((value + step - 1) / step * step, most));
    }
}

static uint64_t edge_integer(KgDrawer *drawer, KgType type) {
    unsigned width = kg_type_bits(type);
    uint64_t nudge = (uint64_t)below(drawer, 3) - 1, power = (uint64_t)1 << below(drawer, width);
    uint64_t noise = kg_random_next(&drawer->random);
    const uint64_t choices[] = {nudge,
                                nudge,
                                ((uint64_t)1 << (width - 1)) + nudge,
                                power + nudge,
                                nudge - power,
                                noise % 131 - 65,
                                noise,
                                noise & (power - 1)};
    return choices[below(drawer, KG_COUNT_OF(choices))] & kg_type_mask(type);
}

static uint64_t edge_float(KgDrawer *drawer, KgType type) {
    static const double values[] = {0, 0, 1, 0.5, 1.5, 2.5, 0.1, 0x1p31, 0x1p32, INFINITY, NAN};
    uint64_t sign = (uint64_t)1 << (kg_type_bits(type) - 1),
             infinity = kg_float_bits(type, INFINITY);
    uint64_t noise = kg_random_next(&drawer->random), smallest_normal = infinity & -infinity;
    uint64_t listed = kg_float_bits(type, values[below(drawer, KG_COUNT_OF(values))]);
    uint64_t fraction = kg_float_bits(type, (double)(noise >> 11) * 0x1p-50);
    const uint64_t extremes[] = {1, smallest_normal - 1, smallest_normal, infinity - 1};
    const uint64_t choices[] = {listed, listed, extremes[noise % 4], fraction, noise % infinity};
    uint64_t bits = choices[below(drawer, KG_COUNT_OF(choices))];
    return bits <= infinity && below(drawer, 2) ? bits | sign : bits;
}

// Sums of their products are the same in any order.
static uint64_t exact_float(KgDrawer *drawer, KgType type) {
    static const double values[] = {0, -0.0, 1, -1, 2, -3, 0.5}, scales[] = {0.5, 1, 2};
    return kg_float_bits(type, type == KG_E8M0 ? scales[below(drawer, KG_COUNT_OF(scales))]
                                               : values[below(drawer, KG_COUNT_OF(values))]);
}

// In every storage type, the zeros, limits and NaNs are next to the lowest, middle or highest code.
static uint64_t edge_code(KgDrawer *drawer, KgType type) {
    uint64_t half = (uint64_t)below(drawer, 2) << (kg_type_bits(type) - 1);
    uint64_t near = half + below(drawer, 8) - 5;
    return (below(drawer, 2) ? near : kg_random_next(&drawer->random)) & kg_type_mask(type);
}

static uint64_t edge_value(KgDrawer *drawer, KgType type) {
    if (!kg_is_float(type))
        return type == KG_BOOL ? below(drawer, 2) : edge_integer(drawer, type);
    if (drawer->exact_sums)
        return exact_float(drawer, type);
    return kg_is_storage(type) ? edge_code(drawer, type) : edge_float(drawer, type);
}

void kg_draw_edge_scalars(KgDrawer *drawer, KgArguments *arguments) {
    for (uint32_t i = 0; i < arguments->count; i++) {
        KgCommandArgument *argument = &arguments->items[i];
        if (argument->type == KG_POINTER || drawer->sizes[i])
            continue;
        argument->bits = edge_value(drawer, argument->type);
        if (kg_is_integer(argument->type))
            argument->bits = keep_promise(drawer, i, argument->type, argument->bits);
    }
}

void kg_draw_edge_array(KgDrawer *drawer, KgArray *array) {
    uint64_t count = kg_array_count(array);
    for (uint64_t i = 0; i < count; i++)
        kg_array_set(array, i, edge_value(drawer, array->type));
    // These give the same sum in any order too, but many would leave no sum finite.
    if (drawer->exact_sums && kg_is_float(array->type) && count)
        for (unsigned i = 0; i < SPECIAL_ELEMENTS; i++)
            kg_array_set(array, below(drawer, count),
                         kg_float_bits(array->type, i ? NAN : INFINITY));
}

void kg_share_buffers(const KgKernel *kernel, KgArguments *arguments) {
    uint32_t owners[KG_TYPE_COUNT] = {0};
    for (uint32_t i = 0; i < arguments->count; i++) {
        KgCommandArgument *argument = &arguments->items[i];
        if (!kernel->parameters.items[i]->parameter.may_alias)
            continue;
        argument->same_as = owners[argument->pointee];
        if (!argument->same_as)
            owners[argument->pointee] = i + 1;
    }
}
