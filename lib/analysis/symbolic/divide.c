// Quotients and remainders of sums. As much as possible stays outside the division, so that what
// is left to divide depends on few dimensions and is the same for neighbouring elements.
#include "analysis/symbolic/state.h"

enum { MAX_DIVISIONS = 64 };

// The sum as quotient * divisor + remainder, by looking at each term alone.
static void separate(const Sum *sum, const Product *divisor, Divided *parts) {
    sum_set(&parts->quotient, 0);
    sum_set(&parts->remainder, sum->constant);
    for (const Product *term = sum->terms; term < sum->terms + sum->count; term++) {
        Product rest = *term;
        if (term->coefficient % divisor->coefficient ||
            (divisor->factors[0] && !kg_product_without(*term, divisor, &rest))) {
            kg_sum_add_term(&parts->remainder, *term);
            continue;
        }
        rest.coefficient /= divisor->coefficient;
        kg_sum_add_term(&parts->quotient, rest);
    }
    if (!divisor->factors[0]) {
        uint64_t low = kg_modulo(sum->constant, (uint64_t)divisor->coefficient);
        parts->remainder.constant = (int64_t)low;
        kg_sum_add_constant(&parts->quotient,
                            ((KgSigned128)sum->constant - low) / divisor->coefficient);
    }
}

static bool stays_below(KgSymbolic *symbolic, const Sum *sum, const Product *divisor) {
    KgFacts facts = kg_sum_facts(symbolic, sum);
    if (facts.low < 0 || !divisor->factors[0])
        return facts.low >= 0 && facts.high < divisor->coefficient;
    Sum margin = sum_constant(-1);
    kg_sum_add_term(&margin, *divisor);
    sum_add(&margin, sum, -1);
    return kg_prove(symbolic, &margin);
}

static uint64_t magnitude(int64_t coefficient) {
    return (uint64_t)(coefficient < 0 ? -coefficient : coefficient);
}

// The largest divisor of `divisor` that the sum's smaller terms together stay below, while the
// others are multiples of it.
static int64_t common_unit(KgSymbolic *symbolic, const Sum *sum, int64_t divisor) {
    uint64_t best = 1;
    for (uint32_t i = 0; i < sum->count; i++) {
        uint64_t unit = (uint64_t)divisor;
        for (uint32_t j = 0; j < sum->count; j++)
            if (magnitude(sum->terms[j].coefficient) >= magnitude(sum->terms[i].coefficient))
                unit = kg_gcd(unit, magnitude(sum->terms[j].coefficient));
        if (unit <= best)
            continue;
        Product candidate = {.coefficient = (int64_t)unit};
        Divided parts;
        separate(sum, &candidate, &parts);
        if (stays_below(symbolic, &parts.remainder, &candidate))
            best = unit;
    }
    return (int64_t)best;
}

// Shifts of shifts and masks of masks are one operation.
static KgExpr by_power_of_two(KgKernel *kernel, KgOperator op, KgExpr value, uint64_t power) {
    KgTerm inner = kg_term(kernel, value);
    uint64_t operand = op == KG_AND ? power - 1 : kg_trailing_zeros(power), earlier;
    if (inner.op == op && kg_is_constant(kernel, inner.operands[1], &earlier) &&
        (op == KG_AND || earlier < kg_type_bits(inner.type) - operand)) {
        operand = op == KG_AND ? operand & earlier : operand + earlier;
        value = inner.operands[0];
    }
    return kg_binary(kernel, op, value, kg_constant(kernel, inner.type, operand));
}

typedef struct Atoms {
    KgExpr quotient, remainder;
} Atoms;

// Leaves the division to run time.
static Atoms make_division(KgSymbolic *symbolic, const Sum *dividend, uint64_t limit,
                           const Product *divisor) {
    KgKernel *kernel = symbolic->kernel;
    bool narrow = (limit <= UINT32_MAX || kg_sum_facts(symbolic, dividend).high <= UINT32_MAX) &&
                  kg_product_facts(symbolic, divisor).high <= UINT32_MAX;
    KgType type = narrow ? KG_U32 : KG_U64;
    KgExpr value = kg_sum_expr(symbolic, dividend, type);
    uint64_t constant = (uint64_t)divisor->coefficient;
    Atoms division;
    if (!divisor->factors[0] && kg_is_power_of_two(constant)) {
        division.quotient = by_power_of_two(kernel, KG_SHIFT_RIGHT, value, constant);
        division.remainder = by_power_of_two(kernel, KG_AND, value, constant);
    } else {
        KgExpr by = divisor->factors[0] ? kg_product_expr(symbolic, divisor, type)
                                        : kg_constant(kernel, type, constant);
        division.quotient = kg_binary(kernel, KG_DIVIDE, value, by);
        division.remainder = kg_binary(kernel, KG_REMAINDER, value, by);
    }
    return division;
}

static void note_division(KgSymbolic *symbolic, const Sum *dividend, const Product *divisor,
                          Atoms atoms) {
    KG_FOR_EACH (const Division, noted, &symbolic->divisions)
        if (noted->quotient == atoms.quotient && noted->remainder == atoms.remainder)
            return;
    if (symbolic->divisions.count < MAX_DIVISIONS)
        KG_PUSH(symbolic->arena, &symbolic->divisions,
                (Division){*dividend, *divisor, atoms.quotient, atoms.remainder});
}

static void divide_rest(KgSymbolic *symbolic, const Sum *dividend, uint64_t limit,
                        const Product *divisor, Divided *result) {
    KgFacts by = kg_product_facts(symbolic, divisor);
    if (by.low > 0 && kg_sum_only_adds(symbolic, dividend)) {
        separate(dividend, divisor, result);
    } else {
        sum_set(&result->quotient, 0);
        sum_copy(&result->remainder, dividend);
    }
    Sum *rest = &result->remainder;
    uint64_t low = kg_sum_peel(symbolic, rest, kg_facts_multiple(by));
    Atoms atoms = make_division(symbolic, rest, limit, divisor);
    note_division(symbolic, rest, divisor, atoms);
    Sum quotient = kg_sum_atom(symbolic, atoms.quotient);
    Sum remainder = kg_sum_atom(symbolic, atoms.remainder);
    sum_add(&result->quotient, &quotient, 1);
    sum_set(&result->remainder, (int64_t)low);
    sum_add(&result->remainder, &remainder, 1);
}

static void divide_sum(KgSymbolic *symbolic, const Sum *dividend, uint64_t limit,
                       const Product *divisor, Divided *result) {
    separate(dividend, divisor, result);
    if (stays_below(symbolic, &result->remainder, divisor))
        return;
    int64_t unit = divisor->factors[0] ? 1 : common_unit(symbolic, dividend, divisor->coefficient);
    if (unit == 1) {
        divide_rest(symbolic, dividend, limit, divisor, result);
        return;
    }
    Divided parts;
    separate(dividend, &(Product){.coefficient = unit}, &parts);
    divide_rest(symbolic, &parts.quotient, limit / (uint64_t)unit,
                &(Product){.coefficient = divisor->coefficient / unit}, result);
    sum_add(&parts.remainder, &result->remainder, unit);
    sum_copy(&result->remainder, &parts.remainder);
}

void kg_divide(KgSymbolic *symbolic, const Sum *dividend, uint64_t limit, const Sum *divisor,
               Divided *result) {
    if (dividend->overflowed || (!divisor->count && !divisor->constant)) {
        *result = (Divided){.quotient.overflowed = dividend->overflowed, .remainder = *dividend};
        return;
    }
    Product by = divisor->count ? divisor->terms[0] : (Product){.coefficient = divisor->constant};
    divide_sum(symbolic, dividend, limit, &by, result);
    if (!result->quotient.overflowed && !result->remainder.overflowed)
        return;
    Atoms whole = make_division(symbolic, dividend, limit, &by);
    *result =
        (Divided){kg_sum_atom(symbolic, whole.quotient), kg_sum_atom(symbolic, whole.remainder)};
}

// With `times` copies of the remainder in the sum, and as many of quotient * divisor.
static bool cancel(Sum *sum, const Division *division, Product times) {
    Sum packed = sum_of(division->remainder), quotient = sum_of(division->quotient), result;
    sum_copy(&result, sum);
    kg_sum_add_times(&packed, &quotient, division->divisor);
    kg_sum_add_times(
        &result, &packed,
        (Product){-times.coefficient, {times.factors[0], times.factors[1], times.factors[2]}});
    if (result.count + 2 != sum->count)
        return false;
    kg_sum_add_times(&result, &division->dividend, times);
    if (!result.overflowed)
        sum_copy(sum, &result);
    return !result.overflowed;
}

static bool has_factor(const Product *term, KgExpr factor) {
    for (unsigned i = 0; i < MAX_FACTORS && term->factors[i]; i++)
        if (term->factors[i] == factor)
            return true;
    return false;
}

// Later divisions first, as they may divide the results of earlier ones.
bool kg_cancel_divisions(KgSymbolic *symbolic, Sum *sum) {
    bool cancelled = false;
    for (uint32_t next = symbolic->divisions.count; next-- && sum->count > 1;) {
        const Division *division = &symbolic->divisions.items[next];
        Product remainder = {1, {division->remainder}}, times;
        bool found = false;
        for (uint32_t i = 0; i < sum->count && !found; i++)
            found = has_factor(&sum->terms[i], division->remainder) &&
                    kg_product_without(sum->terms[i], &remainder, &times) &&
                    cancel(sum, division, times);
        cancelled |= found;
    }
    return cancelled;
}
