#include "ir/kernel.h"

KgModule *kg_module_create(KgContext *context) {
    KgArena *arena = kg_arena_create(context);
    KgModule *module = KG_NEW(arena, KgModule);
    *module = (KgModule){.context = context, .arena = arena};
    return module;
}

KgKernel *kg_kernel_create(KgModule *module, KgName name, KgLocation location) {
    KgKernel *kernel = KG_NEW(module->arena, KgKernel);
    *kernel = (KgKernel){.context = module->context,
                         .arena = module->arena,
                         .name = name,
                         .location = location,
                         .evaluation = {.kernel = kernel, .arena = module->arena}};
    KG_EXTEND(kernel->arena, &kernel->terms, 1);
    KG_PUSH(module->arena, &module->kernels, kernel);
    return kernel;
}

KgExpr kg_symbol_create(KgKernel *kernel, KgSymbol model) {
    static const uint8_t flags[] = {[KG_PARAMETER] = KG_HAS_PARAMETER,
                                    [KG_ARGUMENT] = KG_HAS_ARGUMENT,
                                    [KG_DIMENSION] = KG_HAS_DIMENSION,
                                    [KG_REGISTER] = KG_HAS_REGISTER};
    KgExpr expr = kernel->terms.count;
    KgSymbol *symbol = KG_NEW(kernel->arena, KgSymbol);
    *symbol = model;
    symbol->expr = expr;
    symbol->count = (uint32_t)kg_max(model.count, 1);
    KG_RESERVE(kernel->arena, &kernel->terms, (size_t)expr + 1);
    KgTerm *term = &kernel->terms.items[kernel->terms.count++];
    term->op = KG_SYMBOL;
    term->type = model.type;
    term->flags = flags[model.kind] | (model.count > 1 ? KG_HAS_ELEMENTS : 0);
    term->depth = 0;
    term->operands[0] = kernel->symbols.count;
    memcpy(&term->operands[1], &symbol, sizeof symbol);
    KG_PUSH(kernel->arena, &kernel->symbols, expr);
    return expr;
}

KgName kg_fresh_name(KgKernel *kernel, KgName stem, const char *suffix) {
    KgContext *context = kernel->context;
    for (; kernel->names_noted < kernel->symbols.count; kernel->names_noted++) {
        KgName name = kg_symbol(kernel, kernel->symbols.items[kernel->names_noted])->name;
        if (!kg_map_get(&kernel->taken_names, name))
            kg_map_put(kernel->arena, &kernel->taken_names, name, 1);
    }
    const char *text =
        kg_format(kernel->arena, "%%%s%s%s", stem ? kg_name_text(context, stem) + 1 : "",
                  stem && suffix ? "." : "", suffix ? suffix : "");
    // A taken name maps to the next number to try after it, which keeps a run of them linear.
    KgName plain = kg_intern_string(context, text), name = plain;
    uint32_t number = kg_map_get(&kernel->taken_names, plain);
    while (kg_map_get(&kernel->taken_names, name))
        name = kg_intern_string(context, kg_format(kernel->arena, "%s.%u", text, number++));
    kg_map_put(kernel->arena, &kernel->taken_names, plain, number);
    kg_map_put(kernel->arena, &kernel->taken_names, name, 1);
    return name;
}

KgExpr kg_dimension_size(KgKernel *kernel, KgExpr dimension, uint32_t wave) {
    const KgNode *node = kg_declaration(kernel, dimension);
    if (!kg_node_is(node, KG_HARDWARE) || !kernel->launch)
        return node->dimension.size;
    const KgIds *grid = &kernel->launch->launch.grid;
    uint32_t axis = node->dimension.axis;
    switch (node->kind) {
    case KG_DIM_WORKGROUP:
        return axis < grid->count ? grid->items[axis] : kg_constant(kernel, KG_U32, 1);
    case KG_DIM_WORKITEM:
        return kg_constant(kernel, KG_U32, kg_workgroup_extent(kernel, axis));
    case KG_DIM_WAVEFRONT:
        return wave ? kg_constant(kernel, KG_U32, (kg_workgroup_size(kernel) + wave - 1) / wave)
                    : 0;
    default:
        return wave ? kg_constant(kernel, KG_U32, wave) : 0;
    }
}

KgExpr kg_memory_root(const KgKernel *kernel, KgExpr memory) {
    KgExpr root = kg_declaration(kernel, memory)->dimension.base;
    if (!root)
        return memory;
    while (kg_symbol(kernel, root)->kind == KG_ARGUMENT)
        root = kg_declaration(kernel, root)->argument.value;
    return root;
}

KgIds kg_register_permutation(const KgKernel *kernel, KgExpr name_or_part) {
    const KgNode *node = kg_declaration(kernel, name_or_part);
    return node && node->kind == KG_OP_ALLOCATE ? node->allocate.permute : (KgIds){0};
}

static bool map_solves(KgKernel *kernel, const KgNode *edge, const KgIds *unknown) {
    if (unknown->count != 1)
        return false;
    const KgIds *order = kg_walk_afresh(&kernel->evaluation, edge->edge.index);
    KG_FOR_EACH (const KgExpr, expr, order)
        if (*expr == unknown->items[0])
            return false;
    return true;
}

const KgIds *kg_edge_inputs(KgKernel *kernel, const KgNode *edge, bool store) {
    const KgIds *inputs = store ? &edge->edge.sources : &edge->edge.destinations;
    const KgIds *unknown = store ? &edge->edge.destinations : &edge->edge.sources;
    if (edge->kind == (store ? KG_EDGE_SPLIT : KG_EDGE_JOIN))
        return NULL;
    return edge->kind != KG_EDGE_MAP || map_solves(kernel, edge, unknown) ? inputs : NULL;
}
