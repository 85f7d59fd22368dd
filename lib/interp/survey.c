#include "interp/survey.h"

typedef struct Surveyor {
    const KgKernel *kernel;
    KgArena *arena;
    bool *defined; // by symbol id
    Survey survey;
} Surveyor;

typedef struct Surroundings {
    const KgNode *scope;
    const KgNode *loop; // the for_loop whose `init` this is
    uint32_t depth;
} Surroundings;

static void note_result(Surveyor *surveyor, KgExpr result, Surroundings around) {
    const KgSymbol *symbol = kg_symbol(surveyor->kernel, result);
    bool *defined = &surveyor->defined[kg_symbol_id(surveyor->kernel, result)];
    const KgNode *owner = symbol->kind == KG_DIMENSION ? around.loop
                          : *defined                   ? NULL
                                                       : around.scope;
    if (owner)
        KG_PUSH(surveyor->arena, &surveyor->survey.owned[owner->id], symbol->expr);
    *defined = true;
}

static void survey_region(Surveyor *surveyor, const KgRegion *region, Surroundings around) {
    around.depth++;
    surveyor->survey.depth = (uint32_t)kg_max(surveyor->survey.depth, around.depth);
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        if (node->result)
            note_result(surveyor, node->result, around);
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++) {
            Surroundings inside = around;
            if (node->kind == KG_OP_SCOPE)
                inside.scope = node;
            if (node->kind == KG_OP_FOR_LOOP)
                inside.loop = inner == &node->flow.init ? node : NULL;
            survey_region(surveyor, inner, inside);
        }
    }
}

Survey kg_interp_survey(const KgKernel *kernel, KgArena *arena) {
    Surveyor surveyor = {kernel, arena, KG_NEW_ARRAY(arena, bool, kernel->symbols.count),
                         .survey.owned = KG_NEW_ARRAY(arena, KgIds, kernel->node_count)};
    survey_region(&surveyor, &kernel->control, (Surroundings){0});
    return surveyor.survey;
}
