// Tests the limits of 2D messages before a loop, and not in it.
//
// In an innermost loop that counts up to a fixed bound, a load's surface must stand still and its
// column move evenly with the counter. Where each load stands in the first trip then tells how many
// trips the messages can serve. One copy of the loop makes those, and a second copy, with ordinary
// loads, makes whatever is left.
#include "codegen/lower/block_2d.h"
#include "ir/evaluate.h"

// A slope is what one step of the counter adds to a value. Larger ones are of no use.
enum { UNEVEN = KG_SURFACE_LARGEST, LAST_END = INT32_MAX };

typedef struct Survey {
    Lowering *lowering;
    KgKernel *kernel;
    KgWalk walk;
    KgMap slopes; // by expression; at first, of the names that change in the loop
    uint32_t loads;
    bool nests;
    KgValue steps; // of the counter that all the loads so far can take; 0 once one cannot tell
} Survey;

static void set_slope(Survey *survey, KgExpr expr, uint64_t slope) {
    kg_map_put(survey->lowering->arena, &survey->slopes, expr, (uint32_t)kg_min(slope, UNEVEN));
}

static uint64_t slope_of_term(const Survey *survey, KgTerm term) {
    uint64_t slopes[3] = {0}, constants[3] = {UNEVEN, UNEVEN, UNEVEN};
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++) {
        slopes[i] = kg_map_get(&survey->slopes, term.operands[i]);
        if (kg_is_constant(survey->kernel, term.operands[i], &constants[i]))
            constants[i] = kg_min(constants[i], UNEVEN);
    }
    if (!(slopes[0] | slopes[1] | slopes[2]))
        return 0;
    if (term.type != KG_U32 || (slopes[0] | slopes[1] | slopes[2]) >= UNEVEN)
        return UNEVEN;
    switch (term.op) {
    case KG_TO_SCALAR:
        return slopes[0];
    case KG_ADD:
        return slopes[0] + slopes[1];
    case KG_SUBTRACT:
        return slopes[1] ? UNEVEN : slopes[0];
    case KG_MULTIPLY:
        return slopes[0] * constants[1] + slopes[1] * constants[0];
    case KG_SHIFT_LEFT:
        return constants[1] < 32 ? slopes[0] << constants[1] : UNEVEN;
    case KG_SHL_ADD:
        return constants[1] < 32 ? (slopes[0] << constants[1]) + slopes[2] : UNEVEN;
    case KG_ADD_SHL:
        return constants[2] < 32 ? (slopes[0] + slopes[1]) << constants[2] : UNEVEN;
    default:
        return UNEVEN;
    }
}

static uint32_t slope_of(Survey *survey, KgExpr root) {
    const KgIds *order = kg_walk_afresh(&survey->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        KgTerm term = kg_term(survey->kernel, *expr);
        if (term.op == KG_PART)
            set_slope(survey, *expr, kg_map_get(&survey->slopes, term.operands[0]));
        else if (term.op != KG_SYMBOL)
            set_slope(survey, *expr, slope_of_term(survey, term));
    }
    return kg_map_get(&survey->slopes, root);
}

static void note_node(void *data, KgNode *node) {
    Survey *survey = data;
    if (node->result)
        set_slope(survey, kg_symbol(survey->kernel, node->result)->expr, UNEVEN);
    survey->loads += node->kind == KG_OP_SEND_LOAD_2D;
    survey->nests |= kg_node_is(node, KG_LOOPS);
}

static KgValue minimum(KgEmitter *emitter, KgValue a, KgValue b) {
    return kg_expand_binary(emitter, KG_MIN, KG_U32, (KgScalar){a, 0}, (KgScalar){b, 0}).low;
}

static void limit_steps(Survey *survey, const KgNode *load) {
    Lowering *lowering = survey->lowering;
    KgEmitter *emitter = &lowering->emitter;
    uint32_t slope = slope_of(survey, load->access.surface.column);
    if (slope == UNEVEN || slope % kg_type_packing(load->type) ||
        slope_of(survey, load->access.offset) || slope_of(survey, load->access.surface.rows) ||
        slope_of(survey, load->access.surface.columns) ||
        slope_of(survey, load->access.surface.pitch)) {
        survey->steps = 0;
        return;
    }
    KgValue room = kg_lower_2d_room(lowering, load), zero = kg_dword(lowering->machine, 0);
    if (slope) {
        KgScalar rounded = {kg_emit_with(emitter, KG_M_ADD, room, slope - 1), 0};
        survey->steps = minimum(emitter, survey->steps,
                                kg_expand_with(emitter, KG_DIVIDE, KG_U32, rounded, slope).low);
    } else {
        survey->steps = kg_emit_select(
            emitter, kg_emit_compare(emitter, KG_EQUAL, KG_U32, room, zero), zero, survey->steps);
    }
    survey->loads++;
}

// `copy` says which one of an `unroll` this is.
static void survey_region(Survey *survey, const KgNode *owner, const KgRegion *region,
                          uint32_t copy);

// Gives the dimension what it has in the first trip, as the lowering proper will.
static void survey_binding(Survey *survey, const KgNode *node) {
    Lowering *lowering = survey->lowering;
    KgExpr dimension = node->group.dimension;
    KgValue *given = &lowering->given[kg_symbol_id(survey->kernel, dimension)], outer = *given;
    uint32_t outer_slope = kg_map_get(&survey->slopes, dimension);
    bool unrolls = node->kind == KG_OP_UNROLL;
    uint64_t size = 1;
    if (unrolls)
        kg_known_size(survey->kernel,
                      kg_dimension_size(survey->kernel, dimension, lowering->machine->wave), &size);
    set_slope(survey, dimension, unrolls ? 0 : slope_of(survey, node->group.value));
    for (uint32_t value = 0; value < size; value++) {
        *given = unrolls ? kg_dword(lowering->machine, value)
                         : kg_lower_value(lowering, node->group.value).low;
        survey_region(survey, node, &node->group.body, value);
    }
    *given = outer;
    set_slope(survey, dimension, outer_slope);
}

static void survey_region(Survey *survey, const KgNode *owner, const KgRegion *region,
                          uint32_t copy) {
    Lowering *lowering = survey->lowering;
    kg_symbolic_enter(lowering->symbolic, owner, region);
    if (owner->kind == KG_OP_UNROLL)
        kg_symbolic_fix(lowering->symbolic, copy);
    for (uint32_t i = 0; i < region->count && survey->steps; i++) {
        const KgNode *node = region->items[i];
        const KgRegion *inner;
        if (node->kind == KG_OP_SEND_LOAD_2D && kg_lower_has_2d_message(lowering, node))
            limit_steps(survey, node);
        else if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
            survey_binding(survey, node);
        else
            for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
                survey_region(survey, node, inner, 0);
    }
    kg_symbolic_leave(lowering->symbolic);
}

// Whether all that the increment does is to add a little to the counter.
static bool counts_up(const KgKernel *kernel, const KgNode *loop, KgExpr counter) {
    const KgNode *node = loop->flow.increment.count == 1 ? loop->flow.increment.items[0] : NULL;
    if (!node || node->kind != KG_OP_ASSIGN || node->result != counter)
        return false;
    KgTerm sum = kg_term(kernel, node->assign.value);
    uint64_t step = 0;
    return sum.op == KG_ADD && sum.operands[0] == counter &&
           kg_is_constant(kernel, sum.operands[1], &step) && step <= LAST_END;
}

KgValue kg_lower_fitting_end(Lowering *lowering, const KgNode *loop) {
    KgKernel *kernel = lowering->kernel;
    KgEmitter *emitter = &lowering->emitter;
    KgTerm test = kg_term(kernel, loop->flow.condition);
    KgExpr counter = test.operands[0], bound = test.operands[1];
    if (!kg_chip_has(lowering->machine->chip, KG_FEATURE_BLOCK_2D) || test.op != KG_LESS ||
        !kg_has(kernel, counter, KG_HAS_DIMENSION) || !counts_up(kernel, loop, counter))
        return 0;
    Survey survey = {lowering,
                     kernel,
                     {.kernel = kernel, .arena = lowering->arena},
                     .steps = kg_dword(lowering->machine, LAST_END)};
    kg_visit_nodes(&loop->flow.body, note_node, &survey);
    if (!survey.loads || survey.nests || kg_map_get(&survey.slopes, counter))
        return 0;
    set_slope(&survey, counter, 1);
    survey.loads = 0;
    if (!slope_of(&survey, bound))
        survey_region(&survey, loop, &loop->flow.body, 0);
    if (!survey.loads || !survey.steps)
        return 0;
    // Below LAST_END neither this sum nor the counter wraps.
    KgValue end =
        kg_emit_binary(emitter, KG_M_ADD, kg_lower_value(lowering, counter).low, survey.steps);
    end = minimum(emitter, end, kg_dword(lowering->machine, LAST_END));
    return minimum(emitter, end,
                   kg_lower_first_lane(lowering, kg_lower_value(lowering, bound)).low);
}
