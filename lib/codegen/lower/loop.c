// Loops. The machine's only loop tests last, so a `for_loop` is one inside a first test. Every
// register that the loop writes is carried around it; those that need not be are removed later.
#include "codegen/lower/lowering.h"

typedef struct Carried {
    Lowering *lowering;
    uint32_t mark;
    KgIds variables;
    KgValue *values; // of the variables at the top of a trip, and then of the mask
} Carried;

static void note_write(void *data, KgNode *node) {
    Carried *carried = data;
    Lowering *lowering = carried->lowering;
    if (!node->result)
        return;
    lowering->machine->polls |=
        node->kind == KG_OP_ATOMIC || (kg_node_is(node, KG_LOADS) && node->access.scope);
    uint32_t count, first = kg_lower_variables(lowering, node->result, &count);
    if (lowering->variables.items[first].mark == carried->mark)
        return;
    lowering->variables.items[first].mark = carried->mark;
    for (uint32_t i = 0; i < count; i++)
        KG_PUSH(lowering->arena, &carried->variables, first + i);
}

static Carried open_loop(Lowering *lowering, const KgNode *node) {
    Carried carried = {.lowering = lowering, .mark = ++lowering->marks};
    kg_visit_nodes(&node->flow.body, note_write, &carried);
    kg_visit_nodes(&node->flow.increment, note_write, &carried);
    uint32_t count = carried.variables.count;
    carried.values = KG_NEW_ARRAY(lowering->arena, KgValue, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t variable = carried.variables.items[i];
        carried.values[i] =
            kg_lower_or_anything(lowering, variable, lowering->variables.items[variable].value);
    }
    carried.values[count] = lowering->mask;
    KgInstruction model = {
        .opcode = KG_M_LOOP, .result_count = count + 1, .operand_count = count + 1};
    kg_emit(&lowering->emitter, &model, carried.values, carried.values);
    for (uint32_t i = 0; i < count; i++) {
        if (lowering->variables.items[carried.variables.items[i]].scalar)
            kg_value(lowering->machine, carried.values[i])->spread = KG_SAME_IN_WAVE;
        kg_lower_set(lowering, carried.variables.items[i], carried.values[i]);
    }
    return carried;
}

static void close_loop(Lowering *lowering, const Carried *carried, KgValue again,
                       KgValue next_mask) {
    uint32_t count = carried->variables.count;
    KgValue *operands = KG_NEW_ARRAY(lowering->arena, KgValue, count + 2);
    operands[0] = again;
    for (uint32_t i = 0; i < count; i++) {
        KgValue next = lowering->variables.items[carried->variables.items[i]].value;
        operands[1 + i] = next ? next : carried->values[i];
    }
    operands[1 + count] = next_mask;
    KgInstruction model = {
        .opcode = KG_M_END_LOOP, .condition_count = 1, .operand_count = count + 2};
    kg_emit(&lowering->emitter, &model, operands, NULL);
}

// An `end` for the counter stands in for the loop's own bound.
static KgValue test_for_loop(Lowering *lowering, const KgNode *node, KgValue end) {
    if (end) {
        KgExpr counter = kg_term(lowering->kernel, node->flow.condition).operands[0];
        return kg_emit_compare(&lowering->emitter, KG_LESS, KG_U32,
                               kg_lower_value(lowering, counter).low, end);
    }
    return kg_lower_agreed(lowering, kg_lower_value(lowering, node->flow.condition).low);
}

static void lower_trips(Lowering *lowering, const KgNode *node, bool entered, KgValue end) {
    if (!entered)
        return;
    Carried carried = open_loop(lowering, node);
    kg_lower_region(lowering, node, &node->flow.body);
    kg_lower_region(lowering, node, &node->flow.increment);
    close_loop(lowering, &carried, test_for_loop(lowering, node, end), lowering->mask);
}

static bool lanes_leave_together(Lowering *lowering, KgExpr condition) {
    const KgKernel *kernel = lowering->kernel;
    const KgIds *order = kg_walk_afresh(&lowering->walk, condition);
    KG_FOR_EACH (const KgExpr, expr, order) {
        if (!kg_is_name(kernel, *expr) || !kg_has(kernel, *expr, KG_HAS_RUN_TIME))
            continue;
        KgValue given = lowering->given[kg_symbol_id(kernel, *expr)];
        if (given ? !kg_is_uniform(lowering->machine, given)
                  : kg_symbol(kernel, *expr)->register_class != KG_SGPR)
            return false;
    }
    return true;
}

static void lower_do_while(Lowering *lowering, const KgNode *node) {
    KgValue outer = lowering->mask;
    Carried carried = open_loop(lowering, node);
    bool together = lanes_leave_together(lowering, node->flow.condition);
    if (!together)
        lowering->mask = carried.values[carried.variables.count];
    kg_lower_region(lowering, node, &node->flow.body);
    KgValue truth = kg_lower_value(lowering, node->flow.condition).low;
    for (uint32_t i = 0; !together && i < carried.variables.count;
         i++) { // lanes that left keep theirs
        Variable variable = lowering->variables.items[carried.variables.items[i]];
        if (!variable.scalar)
            kg_lower_set(
                lowering, carried.variables.items[i],
                kg_lower_choose(lowering, lowering->mask, variable.value, carried.values[i]));
    }
    KgValue again = kg_lower_any(lowering, truth);
    close_loop(lowering, &carried, again,
               kg_emit_binary(&lowering->emitter, KG_M_AND, truth, lowering->mask));
    lowering->mask = outer;
}

void kg_lower_loop(Lowering *lowering, const KgNode *node) {
    if (node->kind == KG_OP_DO_WHILE) {
        lower_do_while(lowering, node);
        return;
    }
    kg_lower_region(lowering, node, &node->flow.init);
    KgValue end = kg_lower_fitting_end(lowering, node);
    if (end) {
        lowering->surfaces = SURFACES_FIT;
        kg_lower_branch(lowering, node, test_for_loop(lowering, node, end), lower_trips, end);
        lowering->surfaces = SURFACES_UNFIT;
    }
    kg_lower_branch(lowering, node, test_for_loop(lowering, node, 0), lower_trips, 0);
    lowering->surfaces = SURFACES_UNTESTED;
}
