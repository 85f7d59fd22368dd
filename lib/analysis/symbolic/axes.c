// The index of each element of a load on each axis of its `user`.
#include "analysis/surface.h"
#include "analysis/symbolic/path.h"

static bool tests_only_axes(const Tests *tests, const KgIds *axes) {
    KG_FOR_EACH (const Test, test, tests) {
        bool found = false;
        KG_FOR_EACH (const KgExpr, axis, axes)
            found |= test->dimension == *axis && test->size;
        if (!found)
            return false;
    }
    return true;
}

static const Index *index_on(const Path *path, KgExpr axis) {
    return &path->stops.items[path->places.items[kg_symbol_id(path->symbolic->kernel, axis)]].index;
}

static KgAxis start_axis(KgSymbolic *symbolic, KgExpr dimension, Sum *sum, uint32_t count) {
    KgAxis axis = {dimension, .constants = KG_NEW_ARRAY(symbolic->arena, uint32_t, count)};
    kg_sum_sort(symbolic->kernel, sum);
    for (uint32_t i = 0; i < sum->count; i++)
        KG_PUSH(symbolic->arena, &axis.terms, kg_product_expr(symbolic, &sum->terms[i], KG_U32));
    return axis;
}

const char *kg_analyse_axes(KgSymbolic *symbolic, const KgNode *load, KgAxes *axes) {
    KgStep step = kg_step(kg_symbolic_routes(symbolic), load->access.memory, false);
    if (!step.edge || step.edge->kind != KG_EDGE_SPLIT ||
        kg_binding(&symbolic->bindings, load->access.memory))
        return "its user is not split into axes";
    Path path = {.symbolic = symbolic};
    kg_path_start(&path, load);
    uint32_t count = (uint32_t)kg_access_count(symbolic->kernel, load);
    Sum *firsts = KG_NEW_ARRAY(symbolic->arena, Sum, step.inputs->count);
    *axes = (KgAxes){0};
    for (uint32_t element = 0; element < count; element++) {
        kg_path_solve(&path, element);
        for (uint32_t i = 0; i < step.inputs->count; i++) {
            const Index *index = index_on(&path, step.inputs->items[i]);
            int64_t distance;
            if (index->limit > UINT32_MAX || index->sum.overflowed ||
                index->sum.constant > UINT32_MAX || !kg_sum_only_adds(symbolic, &index->sum))
                return "an index may not fit 32 bits";
            if (!element) {
                firsts[i] = index->sum;
                KG_PUSH(symbolic->arena, axes,
                        start_axis(symbolic, step.inputs->items[i], &firsts[i], count));
            }
            if (!kg_sum_distance(&index->sum, &firsts[i], &distance))
                return "its elements are not a constant distance apart";
            axes->items[i].constants[element] = (uint32_t)index->sum.constant;
        }
    }
    return tests_only_axes(&path.shared_tests, step.inputs) &&
                   tests_only_axes(&path.tests, step.inputs)
               ? NULL
               : "it has other bounds than those of its axes";
}
