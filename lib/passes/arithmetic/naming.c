// Expressions share their operands in memory, but not in print. Naming what a rewrite repeats keeps
// the text linear in size, and naming what is deep keeps it within the nesting limit.
#include "passes/arithmetic/algebra.h"

enum { MAX_UNNAMED_DEPTH = 64 };

static void count_uses(KgAlgebra *algebra, const KgIds *order, unsigned readers) {
    const KgKernel *kernel = algebra->kernel;
    KgUse *uses = algebra->uses.items;
    KG_FOR_EACH (const KgExpr, expr, order)
        uses[*expr] = (KgUse){.reads_lanes = kg_is_name(kernel, *expr) &&
                                             kg_name_varies(&algebra->lanes, *expr)};
    uses[KG_LAST(order)].readers = (uint8_t)readers;
    for (uint32_t index = order->count; index--;) {
        KgExpr expr = order->items[index];
        KgTerm term = kg_term(kernel, expr);
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++) {
            KgUse *operand = &uses[term.operands[i]];
            operand->count += operand->count < 2;
            operand->readers |= term.op == KG_TO_SCALAR ? KG_READ_BY_WAVE : uses[expr].readers;
        }
    }
}

static bool is_trivial(const KgKernel *kernel, KgExpr expr) {
    KgTerm term = kg_term(kernel, expr);
    bool relabels = term.op == KG_BITCAST || term.op == KG_TO_SCALAR ||
                    (term.op == KG_CONVERT && kg_is_integer(term.type) &&
                     kg_is_integer(kg_type_of(kernel, term.operands[0])));
    return kg_is_name(kernel, relabels ? term.operands[0] : expr);
}

// The new register must be read in no lane where the original was not, and must be written under an
// empty mask if it is read there.
static KgRegisterClass class_for(const KgUse *use) {
    if (use->readers == KG_READ_BY_WAVE)
        return KG_SGPR;
    return use->readers & KG_READ_BY_WAVE && !use->reads_lanes ? KG_SGPR : KG_VGPR;
}

static KgExpr assign(KgAlgebra *algebra, KgExpr value, const KgUse *use, KgRegion *assigns) {
    KgKernel *kernel = algebra->kernel;
    const KgNode *user = algebra->node;
    KgName stem = user->result ? kg_symbol(kernel, user->result)->name : 0;
    KgExpr name = kg_symbol_create(kernel, (KgSymbol){.name = kg_fresh_name(kernel, stem, "t"),
                                                      .kind = KG_REGISTER,
                                                      .type = kg_type_of(kernel, value),
                                                      .count = kg_element_count(kernel, value),
                                                      .register_class = class_for(use)});
    KG_PUSH(algebra->run->arena, assigns, kg_assign_create(kernel, name, value, user->location));
    return name;
}

KgExpr kg_name_repeats(KgAlgebra *algebra, KgExpr root, unsigned readers, KgRegion *assigns) {
    KgKernel *kernel = algebra->kernel;
    KG_EXTEND(algebra->run->arena, &algebra->uses, (size_t)root + 1);
    KgUse *uses = algebra->uses.items;
    const KgIds *order = kg_walk_afresh(&algebra->walk, root);
    count_uses(algebra, order, readers);
    KG_FOR_EACH (const KgExpr, expr, order) {
        KgUse *use = &uses[*expr];
        KgTerm term = kg_term(kernel, *expr);
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++) {
            use->reads_lanes |= uses[term.operands[i]].reads_lanes;
            term.operands[i] = uses[term.operands[i]].replacement;
        }
        KgExpr value = use->replacement = kg_remake(kernel, *expr, term.operands);
        bool wanted = use->count > 1 || kg_term(kernel, value).depth > MAX_UNNAMED_DEPTH;
        // A launch-time value stays in sight of clean-arguments. No rule expands one, so it is
        // repeated only a few times.
        if (wanted && *expr != root && kg_is_run_time(algebra, value) && !is_trivial(kernel, value))
            use->replacement = assign(algebra, value, use, assigns);
    }
    return uses[root].replacement;
}
