#include "launch/spans.h"

// The dimension that a `split` or `join` solves for, with its axes; 0 for any other node.
static KgExpr whole_of(const KgNode *node, const KgIds **axes) {
    if (node->kind != KG_EDGE_SPLIT && node->kind != KG_EDGE_JOIN)
        return 0;
    bool split = node->kind == KG_EDGE_SPLIT;
    *axes = split ? &node->edge.destinations : &node->edge.sources;
    return (split ? node->edge.sources : node->edge.destinations).items[0];
}

static bool has_64_bits(const KgKernel *kernel, KgExpr dimension) {
    const KgNode *node = kg_declaration(kernel, dimension);
    return kg_type_bits(kg_type_of(kernel, node->dimension.size)) == 64 ||
           kg_type_bits(kg_type_of(kernel, node->dimension.stride)) == 64;
}

bool *kg_find_wide_dimensions(KgKernel *kernel, KgArena *arena) {
    bool *wide = KG_NEW_ARRAY(arena, bool, kernel->symbols.count);
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        const KgIds *axes;
        KgExpr whole = whole_of(*node, &axes), declared = (*node)->result;
        if (declared && (*node)->kind != KG_DIM_MACRO_TILE)
            wide[kg_symbol_id(kernel, declared)] |= has_64_bits(kernel, declared);
        for (uint32_t i = 0; whole && i < axes->count; i++)
            wide[kg_symbol_id(kernel, whole)] |= has_64_bits(kernel, axes->items[i]);
    }
    return wide;
}

static KgSpan span_of_axes(KgKernel *kernel, KgArena *arena, const KgIds *axes) {
    KgSpan span = {0};
    KG_FOR_EACH (const KgExpr, axis, axes) {
        KgExpr size = kg_dimension_size(kernel, *axis, kg_wave_size(kernel));
        if (size)
            KG_PUSH(arena, &span.axes,
                    (KgSpanAxis){size, kg_declaration(kernel, *axis)->dimension.stride});
    }
    return span;
}

KgSpans kg_limited_spans(KgKernel *kernel, KgArena *arena) {
    KgSpans spans = {0};
    const bool *wide = kg_find_wide_dimensions(kernel, arena);
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        const KgIds *axes = NULL;
        KgExpr whole = (*node)->kind == KG_DIM_USER ? (*node)->result : whole_of(*node, &axes);
        const KgNode *user = whole ? kg_declaration(kernel, whole) : NULL;
        if (!user || user->kind != KG_DIM_USER || wide[kg_symbol_id(kernel, whole)])
            continue;
        KgSpan span = axes ? span_of_axes(kernel, arena, axes) : (KgSpan){0};
        span.user = user;
        if (!axes && user->dimension.size)
            KG_PUSH(arena, &span.axes,
                    (KgSpanAxis){user->dimension.size, kg_constant(kernel, KG_U32, 1)});
        if (span.axes.count)
            KG_PUSH(arena, &spans, span);
    }
    return spans;
}
