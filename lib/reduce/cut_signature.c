// Cuts of what a kernel is launched with.
#include "ir/evaluate.h"
#include "reduce/cut.h"

// The last sample stays while it has values, so that kg-run can run the result.
void kg_cut_samples(KgCut *cut) {
    KgRegion *samples = &cut->kernel->samples;
    uint32_t count = samples->count;
    kg_cut_statements(cut, samples);
    if (count && !samples->count && samples->items[0]->sample.parameters.count)
        samples->count = 1;
}

// To one step, to half, or by one step, where a step is the promised multiple.
static KgExpr shrink_value(KgCut *cut, KgExpr parameter, KgExpr value) {
    KgKernel *kernel = cut->kernel;
    KgType type = kg_type_of(kernel, parameter);
    uint64_t bits;
    if (!kg_is_integer(type) || !kg_evaluate(kernel, value, NULL, NULL, &bits))
        return kg_cut_number(kernel, type, 1);
    KgSigned128 step = kg_max(kg_declaration(kernel, parameter)->parameter.multiple_of, 1);
    KgSigned128 steps = kg_integer_value(type, bits) / step;
    if (steps >= -1 && steps <= 1)
        return value;
    const KgSigned128 choices[] = {1, steps / 2,
                                   steps - (steps > 0 ? kg_max((uint64_t)steps / 8, 1) : 0)};
    return kg_constant(kernel, type, (uint64_t)(choices[cut->variant] * step));
}

void kg_cut_sample_values(KgCut *cut) {
    KG_FOR_EACH (KgNode *const, node, &cut->kernel->samples) {
        const KgIds *parameters = &(*node)->sample.parameters, *values = &(*node)->sample.values;
        for (uint32_t i = 0; i < values->count; i++)
            if (kg_cut_here(cut))
                values->items[i] = shrink_value(cut, parameters->items[i], values->items[i]);
    }
}

// The grid only ever becomes 1 or 2: a piece of its expression could be far larger than the whole.
void kg_cut_launch(KgCut *cut) {
    KgNode *node = cut->kernel->launch;
    if (!node)
        return;
    KgIds *lists[] = {&node->launch.grid, &node->launch.workgroup};
    if (cut->variant < 2) {
        KG_FOR_EACH (KgExpr, extent, &node->launch.grid)
            if (kg_cut_here(cut))
                *extent = kg_constant(cut->kernel, KG_U32, cut->variant + 1);
        return;
    }
    KG_FOR_EACH (uint32_t, extent, &node->launch.workgroup)
        if (kg_cut_here(cut))
            *extent = (*extent + 1) / 2;
    for (size_t i = 0; i < KG_COUNT_OF(lists); i++)
        if (lists[i]->count > 1 && kg_cut_here(cut))
            lists[i]->count--;
}

void kg_cut_arguments(KgCut *cut) {
    KgRegion *arguments = &cut->kernel->arguments;
    KgMap values = {0};
    uint32_t kept = 0;
    KG_FOR_EACH (KgNode *const, node, arguments)
        if (kg_cut_here(cut))
            kg_map_put(cut->arena, &values, (*node)->result, (*node)->argument.value);
        else
            arguments->items[kept++] = *node;
    arguments->count = kept;
    kg_cut_substitute(cut, &values);
}

// Returns the value that the sample gave it, or 0.
static KgExpr remove_from_sample(KgNode *sample, KgExpr parameter) {
    KgIds *parameters = &sample->sample.parameters, *values = &sample->sample.values;
    KgExpr value = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < parameters->count; i++) {
        if (parameters->items[i] == parameter) {
            value = values->items[i];
            continue;
        }
        parameters->items[kept] = parameters->items[i];
        values->items[kept++] = values->items[i];
    }
    parameters->count = values->count = kept;
    return value;
}

// A scalar gives way to its value in a sample. The second variant only drops promises.
void kg_cut_parameters(KgCut *cut) {
    KgKernel *kernel = cut->kernel;
    KgMap values = {0};
    uint32_t kept = 0;
    KG_FOR_EACH (KgNode *const, node, &kernel->parameters) {
        bool here = kg_cut_here(cut);
        if (here)
            memset(&(*node)->parameter, 0, sizeof(*node)->parameter);
        if (!here || cut->variant) {
            kernel->parameters.items[kept++] = *node;
            continue;
        }
        KG_FOR_EACH (KgNode *const, sample, &kernel->samples)
            kg_map_put(cut->arena, &values, (*node)->result,
                       remove_from_sample(*sample, (*node)->result));
    }
    kernel->parameters.count = kept;
    kg_cut_substitute(cut, &values);
}
