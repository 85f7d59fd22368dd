// Proofs that a sum is not negative, where ranges alone do not show it. The term that can take
// most away is cancelled against something known not to be negative, such as a dimension's
// distance from its size or a loop's condition, until ranges do.
#include "analysis/symbolic/state.h"

enum { MAX_STEPS = 24, MAX_DEPTH = 6, MAX_ASSUMPTIONS = 8 };

typedef struct Proof {
    KgSymbolic *symbolic;
    unsigned steps, depth;
} Proof;

static bool prove(Proof *proof, const Sum *goal);

static Sum difference(KgSymbolic *symbolic, KgExpr larger, KgExpr smaller, bool strictly) {
    Sum margin = kg_decompose_fully(symbolic, larger), less = kg_decompose_fully(symbolic, smaller);
    sum_add(&margin, &less, -1);
    kg_sum_add_constant(&margin, -(int)strictly);
    return margin;
}

Sum kg_comparison_margin(KgSymbolic *symbolic, KgExpr comparison, bool outcome) {
    KgTerm term = kg_term(symbolic->kernel, comparison);
    if (term.op > KG_GREATER_EQUAL ||
        !kg_is_integer(kg_type_of(symbolic->kernel, term.operands[0])))
        return (Sum){.overflowed = true};
    bool rising = (term.op == KG_LESS || term.op == KG_LESS_EQUAL) == outcome;
    bool strictly = (term.op == KG_LESS || term.op == KG_GREATER) == outcome;
    return difference(symbolic, term.operands[rising], term.operands[!rising], strictly);
}

static bool cannot_be_negative(KgSymbolic *symbolic, Product term) {
    term.coefficient = 1;
    return kg_product_facts(symbolic, &term).low >= 0;
}

// With goal = ... - c * x * y and known = ... - a * x, proves a * goal - c * y * known instead.
// The goal is an integer, so that may fall short of 0 by a - 1.
static bool prove_from(Proof *proof, const Sum *goal, const Product *worst, const Sum *known) {
    for (uint32_t i = 0; i < known->count && !known->overflowed; i++) {
        const Product *term = &known->terms[i];
        Product times;
        if (term->coefficient >= 0 || !kg_product_without(*worst, term, &times) ||
            !cannot_be_negative(proof->symbolic, times))
            continue;
        int64_t common =
            (int64_t)kg_gcd((uint64_t)-term->coefficient, (uint64_t)-times.coefficient);
        int64_t scale = -term->coefficient / common;
        Sum rest = sum_constant(scale - 1);
        times.coefficient /= common;
        sum_add(&rest, goal, scale);
        kg_sum_add_times(&rest, known, times);
        return prove(proof, &rest);
    }
    return false;
}

// dividend - quotient * divisor, or for a remainder, divisor - 1 - remainder.
static Sum division_bound(KgSymbolic *symbolic, KgExpr atom) {
    KgTerm term = kg_term(symbolic->kernel, atom);
    KgFacts by = kg_range_of(symbolic, term.operands[1]);
    Sum bound = {.overflowed = kg_range_of(symbolic, term.operands[0]).low < 0 || by.low < 0},
        divisor;
    if (term.op == KG_SHIFT_RIGHT) {
        bound.overflowed |= by.modulus || by.low >= (KgSigned128)kg_type_bits(term.type) - 1;
        divisor = sum_constant(bound.overflowed ? 0 : (int64_t)1 << by.low);
    } else {
        divisor = kg_decompose_fully(symbolic, term.operands[1]);
    }
    if (term.op == KG_REMAINDER) {
        bound.overflowed |= by.low == 0;
        bound.constant = -1;
        sum_add(&bound, &divisor, 1);
        kg_sum_add_term(&bound, (Product){-1, {atom}});
    } else {
        Sum dividend = kg_decompose_fully(symbolic, term.operands[0]);
        sum_add(&bound, &dividend, 1);
        kg_sum_add_times(&bound, &divisor, (Product){-1, {atom}});
    }
    return bound;
}

static Sum bound_by(KgSymbolic *symbolic, KgExpr limit, KgExpr atom, bool strictly) {
    Sum bound = kg_decompose_fully(symbolic, limit);
    kg_sum_add_term(&bound, (Product){-1, {atom}});
    kg_sum_add_constant(&bound, -(int)strictly);
    return bound;
}

// Tries the upper bounds that an atom has by its nature.
static bool prove_from_atom(Proof *proof, const Sum *goal, const Product *worst, KgExpr atom) {
    KgSymbolic *symbolic = proof->symbolic;
    KgKernel *kernel = symbolic->kernel;
    KgTerm term = kg_term(kernel, atom);
    Sum bound = {0};
    if (term.op == KG_SYMBOL && term.flags & KG_HAS_DIMENSION && kg_is_below_size(symbolic, atom)) {
        KgExpr size = kg_dimension_size(kernel, atom, symbolic->wave);
        if (size)
            bound = bound_by(symbolic, size, atom, true);
    } else if (term.op == KG_DIVIDE || term.op == KG_REMAINDER || term.op == KG_SHIFT_RIGHT) {
        bound = division_bound(symbolic, atom);
    } else if (term.op == KG_MIN) {
        bound = bound_by(symbolic, term.operands[0], atom, false);
        if (prove_from(proof, goal, worst, &bound))
            return true;
        bound = bound_by(symbolic, term.operands[1], atom, false);
    }
    return prove_from(proof, goal, worst, &bound);
}

// A quotient that adds to the goal is more than dividend / divisor - 1.
static bool prove_from_quotient(Proof *proof, const Sum *goal, const Product *worst,
                                const Product *term) {
    KgExpr atom = term->factors[0];
    KgOperator op = kg_term(proof->symbolic->kernel, atom).op;
    if (term->coefficient < 0 || term->factors[1] || (op != KG_DIVIDE && op != KG_SHIFT_RIGHT))
        return false;
    KgFacts by = kg_range_of(proof->symbolic, kg_term(proof->symbolic->kernel, atom).operands[1]);
    Sum remainder = division_bound(proof->symbolic, atom), bound = {0};
    if (remainder.overflowed || by.modulus || (op == KG_DIVIDE && !by.low))
        return false;
    kg_sum_add_constant(&bound, (op == KG_DIVIDE ? by.low : (KgSigned128)1 << by.low) - 1);
    sum_add(&bound, &remainder, -1);
    return prove_from(proof, goal, worst, &bound);
}

static const Product *worst_term(KgSymbolic *symbolic, const Sum *goal) {
    const Product *worst = NULL;
    KgSigned128 lowest = 0;
    for (const Product *term = goal->terms; term < goal->terms + goal->count; term++) {
        KgSigned128 low = kg_product_facts(symbolic, term).low;
        if (term->coefficient < 0 && low < lowest) {
            worst = term;
            lowest = low;
        }
    }
    return worst;
}

static bool holds_by_range(KgSymbolic *symbolic, const Sum *goal) {
    return !goal->overflowed && kg_sum_facts(symbolic, goal).low >= 0;
}

static bool search(Proof *proof, const Sum *goal) {
    KgSymbolic *symbolic = proof->symbolic;
    const Product *worst = worst_term(symbolic, goal);
    uint32_t end = symbolic->assumptions.count, first = KG_LAST(&symbolic->frames).first_assumption;
    for (uint32_t i = end; i > first && end - i < MAX_ASSUMPTIONS; i--) {
        const Sum *assumption = &symbolic->assumptions.items[i - 1];
        Sum rest = *goal;
        sum_add(&rest, assumption, -1);
        if (holds_by_range(symbolic, &rest) ||
            (worst && prove_from(proof, goal, worst, assumption)))
            return true;
    }
    for (unsigned i = 0; worst && i < MAX_FACTORS && worst->factors[i]; i++)
        if (prove_from_atom(proof, goal, worst, worst->factors[i]))
            return true;
    for (uint32_t i = 0; worst && i < goal->count; i++)
        if (prove_from_quotient(proof, goal, worst, &goal->terms[i]))
            return true;
    return false;
}

static bool prove(Proof *proof, const Sum *goal) {
    if (holds_by_range(proof->symbolic, goal))
        return true;
    if (goal->overflowed || proof->steps == MAX_STEPS || proof->depth == MAX_DEPTH)
        return false;
    proof->steps++;
    proof->depth++;
    bool proved = search(proof, goal);
    proof->depth--;
    return proved;
}

// The same sum in the terms that sizes and assumptions are in.
static Sum in_full(KgSymbolic *symbolic, const Sum *sum) {
    Sum full = sum_constant(sum->constant);
    for (const Product *term = sum->terms; term < sum->terms + sum->count; term++) {
        Sum product = sum_constant(term->coefficient);
        for (unsigned i = 0; i < MAX_FACTORS && term->factors[i]; i++) {
            Sum factor = kg_decompose_fully(symbolic, term->factors[i]), next = sum_constant(0);
            kg_sum_add_product(&next, &product, &factor);
            sum_copy(&product, &next);
        }
        sum_add(&full, &product, 1);
    }
    return full;
}

bool kg_prove(KgSymbolic *symbolic, const Sum *goal) {
    if (goal->overflowed)
        return false;
    KgFacts facts = kg_sum_facts(symbolic, goal);
    // Taking a division apart asks for a proof too, which must not start another search.
    if (facts.low >= 0 || facts.high < 0 || symbolic->proving)
        return facts.low >= 0;
    symbolic->proving = true;
    Sum full = in_full(symbolic, goal);
    bool proved = prove(&(Proof){.symbolic = symbolic}, &full);
    symbolic->proving = false;
    return proved;
}
