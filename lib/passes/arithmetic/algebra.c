// Applying the rules, and what several of them ask about an expression.
#include "passes/arithmetic/algebra.h"

enum {
    MAX_RULE_NESTING = 32,  // of rules that build with rules; the next round takes up the rest
    MAX_UNNAMED_REPEAT = 16 // operations and leaves that may be written out again
};

_Static_assert(KG_OPERATOR_COUNT <= 64, "KgAlgebra.operators has a bit for each");

static const struct {
    KgSteps step;
    KgStepRule *rule;
} rules[] = {
    {KG_STEP_SIMPLIFY, kg_simplify},
    {KG_STEP_SIMPLIFY, kg_simplify_by_range},
    {KG_STEP_CONVERSIONS, kg_propagate_conversion},
    {KG_STEP_REASSOCIATE, kg_reassociate},
    {KG_STEP_COMBINE_SHIFTS, kg_combine_shifts},
    {KG_STEP_DIVISION, kg_expand_division},
    {KG_STEP_EXPONENTIALS, kg_expand_exponential},
    {KG_STEP_MULTIPLICATION, kg_multiply_by_shifting},
    {KG_STEP_FUSE, kg_fuse},
};

KgExpr kg_apply_rules(KgAlgebra *algebra, KgExpr expr) {
    KgTerm term = kg_term(algebra->kernel, expr);
    if (term.op == KG_CONSTANT || algebra->nesting == MAX_RULE_NESTING)
        return expr;
    KgExpr result = 0;
    algebra->operators |= (uint64_t)1 << term.op;
    algebra->nesting++;
    for (size_t i = 0; !result && i < KG_COUNT_OF(rules); i++)
        if (algebra->active & rules[i].step)
            result = rules[i].rule(algebra, expr, term);
    algebra->nesting--;
    return result ? result : expr;
}

KgExpr kg_build_conversion(KgAlgebra *algebra, KgType type, KgExpr operand) {
    KgExpr conversion = kg_convert(algebra->kernel, type, operand);
    return conversion == operand ? operand : kg_apply_rules(algebra, conversion);
}

bool kg_has_constant(const KgAlgebra *algebra, KgTerm term, uint64_t *bits) {
    const KgOperatorInfo *info = &kg_operators[term.op];
    if (info->arity != 2 || !kg_is_constant(algebra->kernel, term.operands[1], bits))
        return false;
    if (info->roles[1] == KG_ROLE_COUNT)
        *bits &= kg_type_bits(term.type) - 1;
    return true;
}

bool kg_is_scaled(const KgAlgebra *algebra, KgTerm term, uint64_t *factor) {
    if ((term.op != KG_MULTIPLY && term.op != KG_SHIFT_LEFT) ||
        !kg_has_constant(algebra, term, factor))
        return false;
    if (term.op == KG_SHIFT_LEFT)
        *factor = (uint64_t)1 << *factor;
    return true;
}

KgExpr kg_unfused(KgKernel *kernel, KgExpr expr) {
    KgTerm term = kg_term(kernel, expr);
    if ((term.op != KG_FMA && term.op != KG_SHL_ADD && term.op != KG_ADD_SHL) ||
        !kg_is_integer(term.type))
        return expr;
    KgOperator inner = term.op == KG_FMA       ? KG_MULTIPLY
                       : term.op == KG_SHL_ADD ? KG_SHIFT_LEFT
                                               : KG_ADD;
    return kg_binary(kernel, term.op == KG_ADD_SHL ? KG_SHIFT_LEFT : KG_ADD,
                     kg_binary(kernel, inner, term.operands[0], term.operands[1]),
                     term.operands[2]);
}

static bool is_small(const KgKernel *kernel, KgExpr expr) {
    KgExpr met[MAX_UNNAMED_REPEAT] = {expr};
    for (unsigned next = 0, count = 1; next < count; next++) {
        KgTerm term = kg_term(kernel, met[next]);
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++) {
            if (count == MAX_UNNAMED_REPEAT)
                return false;
            met[count++] = term.operands[i];
        }
    }
    return true;
}

// A result that repeats something small is no longer small, so repeats cannot compound.
bool kg_may_repeat(KgAlgebra *algebra, KgExpr operand) {
    algebra->repeated |= algebra->can_name;
    return algebra->can_name || is_small(algebra->kernel, operand);
}
