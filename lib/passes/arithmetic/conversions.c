// convert-propagation: pushes a conversion from 64 to 32 bits toward the leaves, so that the
// arithmetic above them is done in 32 bits.
//
// The low half of a sum, a product or a bitwise operation depends on the low halves of its operands
// alone. The rule descends only through a list of such operations, and stops at everything else.
// Conditions and shift counts keep their types.
#include "passes/arithmetic/algebra.h"

static bool is_wide(KgType type) {
    return kg_is_integer(type) && kg_type_bits(type) == 64;
}

static bool is_short_count(KgAlgebra *algebra, KgExpr count) {
    KgFacts facts = kg_range(algebra, count);
    return facts.low >= 0 && facts.high < 32;
}

// Whether the 64-bit operation commutes with truncation.
static bool descends(KgAlgebra *algebra, KgTerm term) {
    switch (term.op) {
    case KG_NEGATE:
    case KG_COMPLEMENT:
    case KG_MULTIPLY:
    case KG_ADD:
    case KG_SUBTRACT:
    case KG_AND:
    case KG_XOR:
    case KG_OR:
    case KG_SELECT:
    case KG_FMA:
    case KG_BIT_SELECT:
        return true;
    case KG_CONVERT:
    case KG_BITCAST:
        return is_wide(kg_type_of(algebra->kernel, term.operands[0]));
    case KG_SHIFT_LEFT:
    case KG_SHL_ADD:
        return is_short_count(algebra, term.operands[1]);
    case KG_ADD_SHL:
        return is_short_count(algebra, term.operands[2]);
    default:
        return false;
    }
}

static void explain_stop(KgAlgebra *algebra, KgTerm term) {
    KgWatch *watch = algebra->run->watch;
    const char *spelling = kg_operators[term.op].spelling;
    if (term.op == KG_SHIFT_LEFT || term.op == KG_SHL_ADD || term.op == KG_ADD_SHL)
        kg_remark_missed(watch, algebra->node->location,
                         "'%s' stays in 64 bits: its count is not known to be under 32", spelling);
    else if (!kg_is_cast(term.op) && kg_operators[term.op].arity)
        kg_remark_missed(watch, algebra->node->location,
                         "'%s' stays in 64 bits: it does not commute with truncation", spelling);
}

static KgExpr truncate_whole(KgAlgebra *algebra, KgType type, KgExpr expr) {
    KgKernel *kernel = algebra->kernel;
    KgTerm term = kg_term(kernel, expr);
    uint64_t bits;
    if (kg_is_constant(kernel, expr, &bits))
        return kg_constant(kernel, type, bits);
    if (term.op == KG_CONVERT && !kg_is_float(kg_type_of(kernel, term.operands[0])))
        return kg_build_conversion(algebra, type, term.operands[0]);
    explain_stop(algebra, term);
    return kg_convert(kernel, type, expr);
}

// Returns 0 after stacking the operands that must be narrowed first.
static KgExpr narrow_operation(KgAlgebra *algebra, KgType type, KgExpr expr) {
    KgTerm term = kg_term(algebra->kernel, expr);
    if (!descends(algebra, term))
        return truncate_whole(algebra, type, expr);
    const KgOperatorInfo *info = &kg_operators[term.op];
    uint32_t stacked = algebra->stack.count;
    for (unsigned i = 0; i < info->arity; i++) {
        if (info->roles[i] != KG_ROLE_VALUE)
            continue;
        KgExpr narrowed = kg_map_get(&algebra->narrowed, kg_map_pair(term.operands[i], type));
        if (!narrowed)
            KG_PUSH(algebra->run->arena, &algebra->stack, term.operands[i]);
        term.operands[i] = narrowed;
    }
    if (algebra->stack.count > stacked)
        return 0;
    if (term.op == KG_CONVERT || term.op == KG_BITCAST)
        return term.operands[0];
    return kg_apply_rules(algebra, kg_remake(algebra->kernel, expr, term.operands));
}

KgExpr kg_propagate_conversion(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    if (term.op != KG_CONVERT || !kg_is_integer(term.type) || kg_type_bits(term.type) != 32 ||
        !is_wide(kg_type_of(algebra->kernel, term.operands[0])))
        return 0;
    KgArena *arena = algebra->run->arena;
    uint32_t base = algebra->stack.count;
    KgExpr narrowed = 0;
    KG_PUSH(arena, &algebra->stack, term.operands[0]);
    while (algebra->stack.count > base) {
        KgExpr wide = KG_LAST(&algebra->stack);
        uint64_t key = kg_map_pair(wide, term.type);
        narrowed = kg_map_get(&algebra->narrowed, key);
        if (!narrowed)
            narrowed = narrow_operation(algebra, term.type, wide);
        if (narrowed) {
            kg_map_put(arena, &algebra->narrowed, key, narrowed);
            algebra->stack.count--;
        }
    }
    return narrowed == expr ? 0 : narrowed;
}
