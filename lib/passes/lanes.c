#include "passes/lanes.h"

enum { NOT_GIVEN, GIVEN_TO_WAVE, GIVEN_TO_LANES };

unsigned kg_readers(const KgKernel *kernel, const KgNode *node, const KgField *field) {
    if (kg_node_is(node, KG_SCALAR) ||
        (node->result && kg_symbol(kernel, node->result)->register_class == KG_SGPR))
        return KG_READ_BY_WAVE;
    bool branches = node->kind == KG_OP_CONDITIONAL && node->flow.mode == KG_MODE_BRANCH;
    // Scalar operations inside a `set_coordinate` see its value whatever the mask.
    if (field->flags & KG_FIELD_SCALAR || branches || node->kind == KG_OP_SET_COORDINATE)
        return KG_READ_BY_LANES | KG_READ_BY_WAVE;
    return KG_READ_BY_LANES;
}

static bool gives_dimension(const KgNode *node) {
    return node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE;
}

void kg_lanes_enter(KgLanes *lanes, const KgNode *node) {
    if (!gives_dimension(node))
        return;
    bool varies = node->group.value && kg_varies(lanes, node->group.value);
    uint32_t id = kg_symbol_id(lanes->kernel, node->group.dimension);
    KG_EXTEND(lanes->arena, &lanes->given, (size_t)id + 1);
    KG_PUSH(lanes->arena, &lanes->outer, lanes->given.items[id]);
    lanes->given.items[id] = varies ? GIVEN_TO_LANES : GIVEN_TO_WAVE;
}

void kg_lanes_leave(KgLanes *lanes, const KgNode *node) {
    if (gives_dimension(node))
        lanes->given.items[kg_symbol_id(lanes->kernel, node->group.dimension)] =
            KG_POP(&lanes->outer);
}

bool kg_name_varies(const KgLanes *lanes, KgExpr name_or_part) {
    const KgSymbol *symbol = kg_symbol(lanes->kernel, name_or_part);
    if (symbol->kind != KG_DIMENSION)
        return symbol->kind == KG_REGISTER && symbol->register_class != KG_SGPR;
    uint32_t id = kg_symbol_id(lanes->kernel, name_or_part);
    if (id < lanes->given.count && lanes->given.items[id] != NOT_GIVEN)
        return lanes->given.items[id] == GIVEN_TO_LANES;
    KgKind kind = symbol->node->kind;
    return kind != KG_DIM_WORKGROUP && kind != KG_DIM_WAVEFRONT && kind != KG_DIM_FOR_LOOP;
}

bool kg_varies(KgLanes *lanes, KgExpr expr) {
    const KgKernel *kernel = lanes->walk.kernel = lanes->kernel;
    lanes->walk.arena = lanes->arena;
    KG_EXTEND(lanes->arena, &lanes->varies, (size_t)expr + 1);
    const KgIds *order = kg_walk_afresh(&lanes->walk, expr);
    KG_FOR_EACH (const KgExpr, next, order) {
        KgTerm term = kg_term(kernel, *next);
        bool varies = kg_is_name(kernel, *next) && kg_name_varies(lanes, *next);
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
            varies |= lanes->varies.items[term.operands[i]];
        lanes->varies.items[*next] = varies && term.op != KG_TO_SCALAR;
    }
    return lanes->varies.items[expr];
}
