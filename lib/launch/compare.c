// Whether two runs left the same buffers.
#include <inttypes.h>
#include <math.h>

#include "ir/literal.h"
#include "ir/narrow_float.h"
#include "launch/arguments.h"

static void find_unordered_sum(void *data, KgNode *node) {
    bool sums = node->kind == KG_OP_MULTIPLY || node->kind == KG_OP_DPAS ||
                node->kind == KG_OP_DPASW || node->kind == KG_OP_TENSOR_CONTRACTION ||
                (node->kind == KG_OP_ATOMIC && node->access.atomic.op == KG_COMBINE_ADD);
    ((KgTolerance *)data)->unordered_sums |= sums && kg_is_float(node->type);
}

KgTolerance kg_default_tolerance(const KgKernel *kernel) {
    KgTolerance tolerance = {0};
    kg_visit_nodes(&kernel->control, find_unordered_sum, &tolerance);
    return tolerance;
}

static double last_place(KgType type) {
    return type == KG_F64   ? 0x1p-52
           : type == KG_F32 ? 0x1p-23
                            : ldexp(1, -kg_float_formats[type].fraction_bits);
}

// A sum's error follows the size of its terms, not its own, as they may cancel; the largest result
// stands in for them. Rounding to the buffer's type may then go the other way.
static KgTolerance allow_for_sums(const KgArray *expected) {
    double largest = 0;
    for (uint64_t i = 0; i < kg_array_count(expected); i++) {
        double value = fabs(kg_float_value(expected->type, kg_array_get(expected, i)));
        largest = isfinite(value) && value > largest ? value : largest;
    }
    return (KgTolerance){.relative = last_place(expected->type),
                         .absolute = largest * 0x1p-18,
                         .unordered_sums = true};
}

static bool elements_agree(KgType type, uint64_t expected, uint64_t actual, KgTolerance tolerance) {
    if (expected == actual || !kg_is_float(type))
        return expected == actual;
    double want = kg_float_value(type, expected), got = kg_float_value(type, actual);
    if (!isfinite(want) || !isfinite(got))
        return isnan(want) && isnan(got);
    double subnormal_step = tolerance.unordered_sums ? kg_float_value(type, 1) : 0;
    return (tolerance.absolute > 0 || tolerance.relative > 0) &&
           fabs(got - want) <=
               tolerance.absolute + fmax(tolerance.relative * fabs(want), subnormal_step);
}

static const char *element_text(KgArena *arena, const KgArray *array, uint64_t index) {
    KgText text = {.arena = arena};
    kg_print_literal(&text, array->type, kg_array_get(array, index));
    return kg_text_string(&text);
}

static void compare_arrays(KgArena *arena, const KgCommandArgument *argument, const KgArray *actual,
                           KgTolerance tolerance, KgDifference *difference) {
    const KgArray *expected = argument->array;
    if (tolerance.unordered_sums && kg_is_float(expected->type))
        tolerance = allow_for_sums(expected);
    for (uint64_t i = 0; i < kg_array_count(expected); i++) {
        if (elements_agree(expected->type, kg_array_get(expected, i), kg_array_get(actual, i),
                           tolerance) ||
            difference->count++)
            continue;
        difference->element = kg_format(arena, "$%s[%" PRIu64 "]", argument->name, i);
        difference->unordered = argument->unordered ? argument->name : NULL;
        difference->expected = element_text(arena, expected, i);
        difference->actual = element_text(arena, actual, i);
    }
}

static void compare_buffers(const KgArguments *expected, const KgArguments *actual, bool unordered,
                            KgTolerance tolerance, KgDifference *difference) {
    for (uint32_t i = 0; i < expected->count; i++) {
        const KgCommandArgument *argument = &expected->items[i];
        const KgArray *want = argument->array, *got = actual->items[i].array;
        if (want && !argument->same_as && argument->unordered == unordered &&
            memcmp(want->buffer.bytes, got->buffer.bytes, want->buffer.size) != 0)
            compare_arrays(actual->arena, argument, got, tolerance, difference);
    }
}

bool kg_arguments_agree(const KgArguments *expected, const KgArguments *actual,
                        KgTolerance tolerance, KgDifference *difference) {
    *difference = (KgDifference){0};
    compare_buffers(expected, actual, false, tolerance, difference);
    if (!difference->count)
        compare_buffers(expected, actual, true, tolerance, difference);
    return !difference->count;
}
