#include "interp/lanes.h"

#include <math.h>

#include "ir/evaluate.h"

typedef struct Step {
    KgExpr expr;
    uint32_t buffer; // for its result
} Step;

typedef struct Term {
    const Step *steps; // that compute it, once it has been a root; the last is its own
    Lanes result;
    uint64_t constant;
    uint32_t uses, buffer; // while steps are planned
} Term;

static uint32_t take_buffer(Evaluator *evaluator) {
    if (evaluator->free_buffers.count)
        return KG_POP(&evaluator->free_buffers);
    uint64_t *buffer = KG_NEW_ARRAY(evaluator->arena, uint64_t, MAX_LANES);
    KG_PUSH(evaluator->arena, &evaluator->buffers, buffer);
    return evaluator->buffers.count - 1;
}

static void finish_use(Evaluator *evaluator, KgExpr expr) {
    Term *term = &evaluator->terms[expr];
    if (!--term->uses && kg_operators[kg_term(evaluator->kernel, expr).op].arity)
        KG_PUSH(evaluator->arena, &evaluator->free_buffers, term->buffer);
}

// A buffer is taken again after its last use, so a sum of any length needs two.
static const Step *plan(Evaluator *evaluator, KgExpr root) {
    const KgKernel *kernel = evaluator->kernel;
    Term *terms = evaluator->terms;
    const KgIds *order = kg_walk_afresh(&evaluator->walk, root);
    Step *steps = KG_NEW_ARRAY(evaluator->arena, Step, order->count), *step = steps;
    terms[root].uses = 1;
    KG_FOR_EACH (const KgExpr, expr, order) {
        KgTerm term = kg_term(kernel, *expr);
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
            terms[term.operands[i]].uses++;
    }
    KG_FOR_EACH (const KgExpr, expr, order) {
        KgTerm term = kg_term(kernel, *expr);
        if (kg_is_constant(kernel, *expr, &terms[*expr].constant)) {
            terms[*expr].result = scalar_lanes(&terms[*expr].constant);
            if (*expr != root)
                continue;
        }
        if (kg_operators[term.op].arity)
            terms[*expr].buffer = take_buffer(evaluator);
        *step++ = (Step){*expr, terms[*expr].buffer};
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
            finish_use(evaluator, term.operands[i]);
    }
    finish_use(evaluator, root);
    return steps;
}

#define EACH_LANE(formula)                                                                         \
    for (uint32_t lane = 0; lane < width; lane++) {                                                \
        uint64_t a = lane_value(in[0], lane), b = lane_value(in[1], lane);                         \
        out[lane] = (formula);                                                                     \
    }                                                                                              \
    return true

// These two spare the commonest operations the dispatch of kg_apply, and decline the others.
static bool apply_integers(KgOperator op, KgType type, const Lanes in[3], uint32_t width,
                           uint64_t *out) {
    uint64_t mask = kg_type_mask(type), sign = kg_is_signed(type) ? mask / 2 + 1 : 0;
    switch (op) {
    case KG_ADD:
        EACH_LANE((a + b) & mask);
    case KG_SUBTRACT:
        EACH_LANE((a - b) & mask);
    case KG_MULTIPLY:
        EACH_LANE(a * b & mask);
    case KG_AND:
        EACH_LANE(a & b);
    case KG_XOR:
        EACH_LANE(a ^ b);
    case KG_LESS:
        EACH_LANE((a ^ sign) < (b ^ sign));
    case KG_EQUAL:
        EACH_LANE(a == b);
    default:
        return false;
    }
}

static uint64_t f32_result(float value) {
    return isnan(value) ? kg_float_bits(KG_F32, value) : kg_f32_bits(value);
}

static bool apply_f32(KgOperator op, const Lanes in[3], uint32_t width, uint64_t *out) {
    switch (op) {
    case KG_ADD:
        EACH_LANE(f32_result(kg_f32_value((uint32_t)a) + kg_f32_value((uint32_t)b)));
    case KG_MULTIPLY:
        EACH_LANE(f32_result(kg_f32_value((uint32_t)a) * kg_f32_value((uint32_t)b)));
    default:
        return false;
    }
}

static void apply(const KgKernel *kernel, KgTerm term, const Lanes in[3], uint32_t width,
                  uint64_t *out) {
    KgType type = kg_type_of(kernel, term.operands[0]);
    if (type == KG_F32 ? apply_f32(term.op, in, width, out)
                       : kg_is_integer(type) && apply_integers(term.op, type, in, width, out))
        return;
    for (uint32_t lane = 0; lane < width; lane++) {
        uint64_t operands[3] = {lane_value(in[0], lane), lane_value(in[1], lane),
                                lane_value(in[2], lane)};
        out[lane] = kg_apply(term.op, term.type, type, operands);
    }
}

static Lanes compute(Evaluator *evaluator, KgTerm term, uint64_t *out) {
    static const uint64_t zero = 0;
    Lanes result = scalar_lanes(out);
    Lanes in[3] = {scalar_lanes(&zero), scalar_lanes(&zero), scalar_lanes(&zero)};
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++) {
        in[i] = evaluator->terms[term.operands[i]].result;
        if (term.op == KG_TO_SCALAR && !in[i].scalar)
            in[i] = evaluator->to_scalar(evaluator->data, in[i]);
        result.written &= in[i].written;
        result.scalar &= in[i].scalar;
        result.lacking = result.lacking ? result.lacking : in[i].lacking;
    }
    apply(evaluator->kernel, term, in, result.scalar ? 1 : evaluator->width, out);
    return result;
}

Lanes kg_interp_evaluate(Evaluator *evaluator, KgExpr root) {
    const KgKernel *kernel = evaluator->kernel;
    if (kg_is_name(kernel, root))
        return evaluator->read(evaluator->data, root);
    if (!evaluator->terms) {
        evaluator->terms = KG_NEW_ARRAY(evaluator->arena, Term, kernel->terms.count);
        evaluator->walk = (KgWalk){.kernel = kernel, .arena = evaluator->arena};
    }
    Term *terms = evaluator->terms;
    if (!terms[root].steps)
        terms[root].steps = plan(evaluator, root);
    for (const Step *step = terms[root].steps;; step++) {
        KgTerm term = kg_term(kernel, step->expr);
        Lanes *result = &terms[step->expr].result;
        if (kg_operators[term.op].arity)
            *result = compute(evaluator, term, evaluator->buffers.items[step->buffer]);
        else if (term.op != KG_CONSTANT)
            *result = evaluator->read(evaluator->data, step->expr);
        if (step->expr == root)
            return *result;
    }
}
