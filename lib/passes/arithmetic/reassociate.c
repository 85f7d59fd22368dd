// reassociate: regroups integer operations so that what is known earlier is computed together.
// `%x + 1 + $n + %y + 2` becomes `%x + %y + ($n + 3)`: the constants fold, and the host can add
// the rest.
//
// Wrapping arithmetic of one type is associative, so this needs no ranges. Floats are left alone.
#include "ir/evaluate.h"
#include "passes/arithmetic/algebra.h"

// When a value is known.
typedef enum Time { WHEN_COMPILED, WHEN_LAUNCHED, WHEN_RUN } Time;

// `head op tail`, where the tail is known before the head. Either may be 0.
typedef struct Halves {
    KgExpr head, tail;
    bool subtracts;
} Halves;

static Time time_of(const KgAlgebra *algebra, KgExpr expr) {
    if (kg_is_run_time(algebra, expr))
        return WHEN_RUN;
    return kg_has(algebra->kernel, expr, KG_HAS_NAME) ? WHEN_LAUNCHED : WHEN_COMPILED;
}

static KgOperator family_of(KgOperator op) {
    return op == KG_SUBTRACT ? KG_ADD : op;
}

// Splits an operand of `parent` into what is known as late as the parent, and what is earlier.
static Halves split(const KgAlgebra *algebra, KgOperator parent, Time time, KgExpr operand) {
    KgTerm term = kg_term(algebra->kernel, operand);
    if (time_of(algebra, operand) < time)
        return (Halves){.tail = operand};
    if (family_of(term.op) == family_of(parent) && time_of(algebra, term.operands[1]) < time)
        return (Halves){term.operands[0], term.operands[1], term.op == KG_SUBTRACT};
    return (Halves){.head = operand};
}

static KgExpr join(KgAlgebra *algebra, KgOperator op, KgExpr a, KgExpr b) {
    KgKernel *kernel = algebra->kernel;
    uint64_t operands[3] = {0};
    if (!kg_is_constant(kernel, a, &operands[0]) || !kg_is_constant(kernel, b, &operands[1]))
        return kg_build(algebra, op, a, b);
    KgType type = kg_type_of(kernel, a);
    return kg_constant(kernel, type, kg_apply(op, type, type, operands));
}

static Halves join_tails(KgAlgebra *algebra, KgOperator family, Halves a, Halves b) {
    if (!a.tail || !b.tail)
        return a.tail ? a : b;
    if (a.subtracts == b.subtracts)
        return (Halves){.tail = join(algebra, family, a.tail, b.tail), .subtracts = a.subtracts};
    return (Halves){.tail = a.subtracts ? join(algebra, KG_SUBTRACT, b.tail, a.tail)
                                        : join(algebra, KG_SUBTRACT, a.tail, b.tail)};
}

static KgExpr regroup(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    Time time = time_of(algebra, expr);
    KgOperator family = family_of(term.op);
    Halves a = split(algebra, term.op, time, term.operands[0]);
    Halves b = split(algebra, term.op, time, term.operands[1]);
    bool grouped = !a.tail && !(b.head && b.tail);
    // Moving a lone factor outward would only part it from what it scales.
    bool gains = family == KG_ADD || !a.head || (a.tail && b.tail);
    if (grouped || !gains || (!a.head && (!b.head || term.op == KG_SUBTRACT)))
        return 0;
    b.subtracts ^= term.op == KG_SUBTRACT;
    KgExpr head = a.head ? a.head : b.head;
    if (a.head && b.head)
        head = kg_build(algebra, term.op, a.head, b.head);
    Halves tail = join_tails(algebra, family, a, b);
    return kg_build(algebra, tail.subtracts ? KG_SUBTRACT : family, head, tail.tail);
}

// `(x << 2) * 3` and `(x * 3) << 2` are both `x * 12`.
static KgExpr join_factors(KgAlgebra *algebra, KgTerm term) {
    KgTerm inner = kg_term(algebra->kernel, term.operands[0]);
    uint64_t first, second;
    if (inner.op == term.op || !kg_is_scaled(algebra, term, &second) ||
        !kg_is_scaled(algebra, inner, &first))
        return 0;
    return kg_build_with(algebra, KG_MULTIPLY, inner.operands[0], first * second);
}

// `x / 3 / 5` is `x / 15`.
static KgExpr join_divisors(KgAlgebra *algebra, KgTerm term) {
    KgTerm inner = kg_term(algebra->kernel, term.operands[0]);
    uint64_t first, second, product;
    if (inner.op != KG_DIVIDE || !kg_has_constant(algebra, term, &second) ||
        !kg_has_constant(algebra, inner, &first) ||
        __builtin_mul_overflow(first, second, &product) ||
        product > kg_type_mask(term.type) >> kg_is_signed(term.type))
        return 0;
    return kg_build_with(algebra, KG_DIVIDE, inner.operands[0], product);
}

KgExpr kg_reassociate(KgAlgebra *algebra, KgExpr expr, KgTerm term) {
    if (!kg_is_integer(term.type))
        return 0;
    KgExpr scaled;
    switch (term.op) {
    case KG_DIVIDE:
        return join_divisors(algebra, term);
    case KG_SHIFT_LEFT:
        return join_factors(algebra, term);
    case KG_MULTIPLY:
        scaled = join_factors(algebra, term);
        return scaled ? scaled : regroup(algebra, expr, term);
    case KG_ADD:
    case KG_SUBTRACT:
    case KG_AND:
    case KG_XOR:
    case KG_OR:
    case KG_MIN:
    case KG_MAX:
        return regroup(algebra, expr, term);
    default:
        return 0;
    }
}
