// Conditionals. A branch becomes an `if`. A masked region becomes straight code that runs in every
// lane, with its accesses predicated, and one `select` at its end for each dword that it wrote.
#include "codegen/lower/lowering.h"

// What two arms leave in a variable that at least one of them wrote.
typedef struct Outcome {
    uint32_t variable;
    KgValue values[2];
} Outcome;

typedef KG_VECTOR(Outcome) Outcomes;

static Outcomes compare_arms(Lowering *lowering, const Changes arms[2]) {
    Outcomes outcomes = {.items =
                             KG_NEW_ARRAY(lowering->arena, Outcome, arms[0].count + arms[1].count)};
    uint32_t first_mark = lowering->marks + 1;
    for (int arm = 0; arm < 2; arm++) {
        KG_FOR_EACH (const Change, change, &arms[arm]) {
            Variable *variable = &lowering->variables.items[change->variable];
            if (variable->mark < first_mark) {
                variable->mark = ++lowering->marks;
                outcomes.items[outcomes.count++] =
                    (Outcome){change->variable, {variable->value, variable->value}};
            }
            outcomes.items[variable->mark - first_mark].values[arm] = change->value;
        }
    }
    return outcomes;
}

static Changes lower_under(Lowering *lowering, const KgNode *node, const KgRegion *region,
                           KgValue truth) {
    KgValue outer = lowering->mask;
    uint32_t start = kg_lower_open_arm(lowering);
    if (region && region->count) {
        lowering->mask = kg_emit_binary(&lowering->emitter, KG_M_AND, outer, truth);
        kg_lower_region(lowering, node, region);
    }
    lowering->mask = outer;
    return kg_lower_close_arm(lowering, start, true);
}

static void lower_masked(Lowering *lowering, const KgNode *node, KgValue truth,
                         const KgRegion *otherwise) {
    Changes arms[2] = {lower_under(lowering, node, &node->flow.body, truth)};
    arms[1] = lower_under(lowering, node, otherwise, kg_emit_not(&lowering->emitter, truth));
    Outcomes outcomes = compare_arms(lowering, arms);
    KG_FOR_EACH (const Outcome, outcome, &outcomes)
        kg_lower_set(lowering, outcome->variable,
                     kg_lower_choose(lowering, truth, outcome->values[0], outcome->values[1]));
}

// The values of the first arm are known only once the second is lowered too.
static KgInstruction *complete_else(Lowering *lowering, uint32_t place, uint32_t count) {
    KgInstruction **marker = &lowering->machine->code.items[place], model = **marker;
    model.operand_count = count;
    return *marker = kg_instruction_create(lowering->machine, &model);
}

static void merge_branches(Lowering *lowering, const Changes arms[2], uint32_t else_place) {
    Outcomes outcomes = compare_arms(lowering, arms);
    uint32_t count = 0;
    KG_FOR_EACH (const Outcome, outcome, &outcomes) {
        if (outcome->values[0] == outcome->values[1])
            kg_lower_set(lowering, outcome->variable, outcome->values[0]);
        else
            outcomes.items[count++] = *outcome;
    }
    outcomes.count = count;
    KgValue *firsts = kg_operands(complete_else(lowering, else_place, count));
    KgValue *seconds = KG_NEW_ARRAY(lowering->arena, KgValue, count);
    KG_FOR_EACH (const Outcome, outcome, &outcomes) {
        firsts[outcome - outcomes.items] =
            kg_lower_or_anything(lowering, outcome->variable, outcome->values[0]);
        seconds[outcome - outcomes.items] =
            kg_lower_or_anything(lowering, outcome->variable, outcome->values[1]);
    }
    kg_emit(&lowering->emitter,
            &(KgInstruction){.opcode = KG_M_END_IF, .result_count = count, .operand_count = count},
            seconds, seconds);
    KG_FOR_EACH (const Outcome, outcome, &outcomes)
        kg_lower_set(lowering, outcome->variable, seconds[outcome - outcomes.items]);
}

void kg_lower_branch(Lowering *lowering, const KgNode *node, KgValue taken, LowerArm *lower_arm,
                     KgValue truth) {
    KgEmitter *emitter = &lowering->emitter;
    uint32_t always, else_place = 0;
    if (kg_value_is_constant(lowering->machine, taken, &always)) {
        lower_arm(lowering, node, always, truth);
        return;
    }
    Changes arms[2];
    kg_emit(emitter, &(KgInstruction){.opcode = KG_M_IF, .condition_count = 1, .operand_count = 1},
            &taken, NULL);
    for (int arm = 0; arm < 2; arm++) {
        else_place = lowering->machine->code.count;
        if (arm)
            kg_emit(emitter, &(KgInstruction){.opcode = KG_M_ELSE}, NULL, NULL);
        uint32_t start = kg_lower_open_arm(lowering);
        lower_arm(lowering, node, !arm, truth);
        arms[arm] = kg_lower_close_arm(lowering, start, false);
    }
    merge_branches(lowering, arms, else_place);
}

static void lower_arm(Lowering *lowering, const KgNode *node, bool taken, KgValue truth) {
    if (taken && node->flow.mode == KG_MODE_BRANCH_AND_EXEC)
        lower_masked(lowering, node, truth, NULL);
    else
        kg_lower_region(lowering, node, taken ? &node->flow.body : &node->flow.otherwise);
}

void kg_lower_conditional(Lowering *lowering, const KgNode *node) {
    KgValue truth = kg_lower_value(lowering, node->flow.condition).low;
    if (node->flow.mode == KG_MODE_EXEC)
        lower_masked(lowering, node, truth, &node->flow.otherwise);
    else
        kg_lower_branch(
            lowering, node,
            (node->flow.mode == KG_MODE_BRANCH ? kg_lower_agreed : kg_lower_any)(lowering, truth),
            lower_arm, truth);
}
