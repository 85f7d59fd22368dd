// What the cuts share.
#include "reduce/cut.h"

#include "ir/evaluate.h"

void kg_cut_nothing(KgCut *cut) {
    kg_cut_here(cut);
}

void kg_cut_visit(KgCut *cut, KgNodeVisitor *visit, void *data) {
    KgKernel *kernel = cut->kernel;
    if (kernel->launch)
        visit(data, kernel->launch);
    kg_visit_nodes(&kernel->arguments, visit, data);
    kg_visit_nodes(&kernel->coordinates, visit, data);
    kg_visit_nodes(&kernel->control, visit, data);
}

static void edit_region(KgCut *cut, KgRegion *region, KgCutEdit *edit, void *data) {
    KgRegion rebuilt = {0};
    KG_FOR_EACH (KgNode *const, node, region) {
        KgRegion *inner, replacement = {0};
        for (unsigned i = 0; (inner = kg_node_region(*node, i)); i++)
            edit_region(cut, inner, edit, data);
        if (edit(cut, data, *node, &replacement))
            kg_region_replace(cut->kernel, &rebuilt, *node, replacement.items, replacement.count);
        else
            KG_PUSH(cut->kernel->arena, &rebuilt, *node);
    }
    *region = rebuilt;
}

void kg_cut_edit(KgCut *cut, KgCutEdit *edit, void *data) {
    edit_region(cut, &cut->kernel->control, edit, data);
}

void kg_cut_statements(KgCut *cut, KgRegion *region) {
    uint32_t kept = 0;
    KG_FOR_EACH (KgNode *const, node, region)
        if (!kg_cut_here(cut))
            region->items[kept++] = *node;
    region->count = kept;
}

typedef struct Substitution {
    KgKernel *kernel;
    const KgMap *replacements;
    KgRewriter values, bounds;
} Substitution;

static KgExpr replace_name(const Substitution *substitution, KgExpr expr) {
    KgExpr replacement = kg_map_get(substitution->replacements, expr);
    return replacement ? replacement : expr;
}

static KgExpr replace_in_bound(void *data, KgExpr expr) {
    const Substitution *substitution = data;
    KgKernel *kernel = substitution->kernel;
    uint64_t bits;
    if (!kg_has(kernel, expr, KG_HAS_NAME) && kg_evaluate(kernel, expr, NULL, NULL, &bits))
        return kg_constant(kernel, kg_type_of(kernel, expr), bits);
    return replace_name(substitution, expr);
}

static KgExpr replace_in_value(void *data, KgExpr expr) {
    Substitution *substitution = data;
    KgTerm term = kg_term(substitution->kernel, expr);
    if (term.op != KG_PART)
        return replace_name(substitution, expr);
    KgExpr begin = kg_rewrite(&substitution->bounds, term.operands[1]);
    KgExpr end = term.operands[2] ? kg_rewrite(&substitution->bounds, term.operands[2]) : 0;
    return kg_part(substitution->kernel, term.operands[0], begin, end);
}

static void substitute_in_list(Substitution *substitution, KgIds list) {
    KG_FOR_EACH (KgExpr, expr, &list)
        *expr = kg_rewrite(&substitution->values, *expr);
}

static void substitute_in_node(void *data, KgNode *node) {
    Substitution *substitution = data;
    if (node->result && kg_term(substitution->kernel, node->result).op == KG_PART)
        node->result = kg_rewrite(&substitution->values, node->result);
    if (kg_is_edge(node)) {
        substitute_in_list(substitution, node->edge.sources);
        substitute_in_list(substitution, node->edge.destinations);
    }
    KG_FOR_EACH_FIELD (field, node)
        if (field->shape <= KG_SHAPE_NAMES)
            substitute_in_list(substitution, kg_field_exprs(node, field));
}

void kg_cut_substitute(KgCut *cut, const KgMap *replacements) {
    Substitution substitution = {cut->kernel, .replacements = replacements};
    substitution.values =
        (KgRewriter){cut->kernel, cut->arena, .rule = replace_in_value, .data = &substitution};
    substitution.bounds =
        (KgRewriter){cut->kernel, cut->arena, .rule = replace_in_bound, .data = &substitution};
    if (replacements->count)
        kg_cut_visit(cut, substitute_in_node, &substitution);
}

KgExpr kg_cut_work_item(KgCut *cut) {
    KgKernel *kernel = cut->kernel;
    KgRegion *coordinates = &kernel->coordinates;
    if (!kernel->launch)
        return 0;
    KG_FOR_EACH (KgNode *const, node, coordinates)
        if ((*node)->kind == KG_DIM_WORKITEM && !(*node)->dimension.axis)
            return (*node)->result;
    KgNode *node = kg_node_create(kernel, KG_DIM_WORKITEM, 0);
    node->result = kg_symbol_create(kernel, (KgSymbol){.name = kg_fresh_name(kernel, 0, "item"),
                                                       .count = 1,
                                                       .kind = KG_DIMENSION,
                                                       .type = KG_U32,
                                                       .node = node});
    KG_PUSH(kernel->arena, coordinates, node);
    return node->result;
}

KgExpr kg_cut_number(KgKernel *kernel, KgType type, unsigned value) {
    return kg_constant(kernel, type, kg_is_float(type) ? kg_float_bits(type, value) : value);
}
