// Cuts of the control graph.
#include "passes/edit.h"
#include "reduce/cut.h"

static bool remove_operation(KgCut *cut, void *data, KgNode *node, KgRegion *replacement) {
    (void)data;
    (void)node;
    (void)replacement;
    return kg_cut_here(cut);
}

void kg_cut_operations(KgCut *cut) {
    kg_cut_edit(cut, remove_operation, NULL);
}

static void remove_order(void *cut, KgNode *node) {
    if (node->order && kg_cut_here(cut))
        node->order = NULL;
}

void kg_cut_order(KgCut *cut) {
    kg_visit_nodes(&cut->kernel->control, remove_order, cut);
}

// A loop runs once, without or with its increment. A conditional takes one side, or the other.
static bool open_region(KgCut *cut, void *data, KgNode *node, KgRegion *replacement) {
    (void)data;
    if (!kg_node_region(node, cut->variant) || !kg_cut_here(cut))
        return false;
    bool loop = node->kind == KG_OP_FOR_LOOP;
    for (unsigned i = loop ? 0 : cut->variant; i <= cut->variant + loop; i++)
        kg_splice_region(cut->kernel, cut->arena, replacement, kg_node_region(node, i), 0);
    return true;
}

void kg_cut_regions(KgCut *cut) {
    kg_cut_edit(cut, open_region, NULL);
}

// A constant; the result that was last written with this type and count; or the work-item's number.
static KgExpr stand_in(KgCut *cut, KgType type, KgExpr last_alike) {
    if (cut->variant < 2)
        return cut->variant ? last_alike : kg_cut_number(cut->kernel, type, 1);
    KgExpr item = kg_cut_work_item(cut);
    return item ? kg_convert(cut->kernel, type, item) : 0;
}

static bool replace_result(KgCut *cut, void *last_results, KgNode *node, KgRegion *replacement) {
    KgKernel *kernel = cut->kernel;
    if (!node->result || node->kind == KG_OP_ALLOCATE)
        return false;
    KgType type = kg_type_of(kernel, node->result);
    uint32_t count = kg_element_count(kernel, node->result);
    KgExpr last_alike = kg_map_get(last_results, kg_map_pair(type, count));
    kg_map_put(cut->arena, last_results, kg_map_pair(type, count), node->result);
    KgExpr value = kg_cut_here(cut) ? stand_in(cut, type, last_alike) : 0;
    if (!value)
        return false;
    KgNode *assign = kg_assign_create(kernel, node->result, value, 0);
    if (value != last_alike && kg_term(kernel, node->result).op != KG_PART)
        assign->assign.count = (uint16_t)count;
    if (kg_symbol(kernel, node->result)->kind == KG_REGISTER)
        assign->assign.register_class = (uint8_t)kg_result_class(node);
    KG_PUSH(cut->arena, replacement, assign);
    return true;
}

void kg_cut_results(KgCut *cut) {
    kg_cut_edit(cut, replace_result, &(KgMap){0});
}

static bool take_assignment(KgCut *cut, void *values, KgNode *node, KgRegion *replacement) {
    (void)replacement;
    if (node->kind != KG_OP_ASSIGN || kg_term(cut->kernel, node->result).op == KG_PART ||
        !kg_cut_here(cut))
        return false;
    kg_map_put(cut->arena, values, node->result, node->assign.value);
    return true;
}

void kg_cut_assignments(KgCut *cut) {
    KgMap values = {0};
    kg_cut_edit(cut, take_assignment, &values);
    kg_cut_substitute(cut, &values);
}
