// Cuts inside a statement: its expressions and its keys.
#include "reduce/cut.h"

// The variants of kg_cut_expressions. The first three choose an operand.
enum { TO_ZERO = 3, TO_ONE, TO_HALF, TO_WHOLE };

// What this variant makes of the expression, or 0.
static KgExpr simpler(const KgCut *cut, KgExpr expr) {
    KgKernel *kernel = cut->kernel;
    KgTerm term = kg_term(kernel, expr);
    uint64_t bits = 0;
    bool constant = kg_is_constant(kernel, expr, &bits);
    switch (cut->variant) {
    case TO_ZERO:
    case TO_ONE:
        return term.type == KG_POINTER ? 0
                                       : kg_cut_number(kernel, term.type, cut->variant - TO_ZERO);
    case TO_HALF:
        return constant && kg_is_integer(term.type)
                   ? kg_constant(kernel, term.type,
                                 (uint64_t)(kg_integer_value(term.type, bits) / 2))
                   : 0;
    case TO_WHOLE:
        return term.op == KG_PART ? term.operands[0] : 0;
    default:
        if (cut->variant >= kg_operators[term.op].arity)
            return 0;
        return kg_convert(kernel, term.type, term.operands[cut->variant]);
    }
}

static KgExpr cut_expression(void *cut, KgExpr expr) {
    KgExpr replacement = simpler(cut, expr);
    return replacement && replacement != expr && kg_cut_here(cut) ? replacement : expr;
}

static void cut_value(void *rewriter, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    kg_rewriter_forget(rewriter);
    *value = kg_rewrite(rewriter, *value);
}

static void cut_values(void *data, KgNode *node) {
    KgRewriter *rewriter = data;
    KgCut *cut = rewriter->data;
    if (node->kind != KG_DECLARE_LAUNCH)
        kg_visit_values(node, cut_value, rewriter);
    if (node->result && cut->variant == TO_WHOLE)
        node->result = cut_expression(cut, node->result);
}

void kg_cut_expressions(KgCut *cut) {
    kg_cut_visit(cut, cut_values,
                 &(KgRewriter){cut->kernel, cut->arena, .rule = cut_expression, .data = cut});
}

static void drop_key(KgCut *cut, KgNode *node, const KgField *field) {
    if (field->flags & KG_FIELD_REQUIRED || field->shape == KG_SHAPE_REGION)
        return;
    if (kg_field_is_list(field)) {
        KgIds *list = kg_field_address(node, field);
        if (list->count && kg_cut_here(cut))
            list->count = 0;
    } else if (kg_field_get(node, field) && kg_cut_here(cut)) {
        kg_field_set(node, field, 0);
    }
}

// Drops the keys that may be left out, or halves numbers.
static void cut_keys(void *data, KgNode *node) {
    KgCut *cut = data;
    KG_FOR_EACH_FIELD (field, node) {
        if (!cut->variant)
            drop_key(cut, node, field);
        else if (field->shape == KG_SHAPE_NUMBER && kg_field_get(node, field) && kg_cut_here(cut))
            kg_field_set(node, field, kg_field_get(node, field) / 2);
    }
    if (!cut->variant && node->packed && kg_cut_here(cut))
        node->packed = false;
}

void kg_cut_keys(KgCut *cut) {
    kg_cut_visit(cut, cut_keys, cut);
}
