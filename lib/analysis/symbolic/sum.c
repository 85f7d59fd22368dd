#include "analysis/symbolic/state.h"

// INT64_MIN is left out, so that every coefficient can be negated.
static bool is_small(KgSigned128 value) {
    return value >= -INT64_MAX && value <= INT64_MAX;
}

Sum kg_sum_atom(KgSymbolic *symbolic, KgExpr atom) {
    KgFacts facts = kg_range_of(symbolic, atom);
    // With room to spare, so that atom * constant + atom never overflows.
    if (!facts.modulus && is_small(facts.low * 2))
        return sum_constant((int64_t)facts.low);
    return sum_of(atom);
}

void kg_sum_add_constant(Sum *sum, KgSigned128 value) {
    value += sum->constant;
    sum->overflowed |= !is_small(value);
    sum->constant = sum->overflowed ? 0 : (int64_t)value;
}

static bool same_factors(const Product *a, const Product *b) {
    return memcmp(a->factors, b->factors, sizeof a->factors) == 0;
}

void kg_sum_add_term(Sum *sum, Product term) {
    if (!term.factors[0] || !term.coefficient) {
        kg_sum_add_constant(sum, term.coefficient);
        return;
    }
    uint32_t i = 0;
    while (i < sum->count && !same_factors(&sum->terms[i], &term))
        i++;
    KgSigned128 total =
        (KgSigned128)term.coefficient + (i < sum->count ? sum->terms[i].coefficient : 0);
    if (i == MAX_TERMS || !is_small(total))
        sum->overflowed = true;
    else if (i == sum->count)
        sum->terms[sum->count++] = term;
    else if (total)
        sum->terms[i].coefficient = (int64_t)total;
    else
        sum->terms[i] = sum->terms[--sum->count];
}

static void add_multiplied(Sum *sum, Product term, const Product *factor) {
    KgSigned128 coefficient = (KgSigned128)term.coefficient * factor->coefficient;
    if (!coefficient)
        return;
    for (unsigned i = 0; i < MAX_FACTORS && factor->factors[i]; i++) {
        unsigned place = MAX_FACTORS - 1;
        sum->overflowed |= term.factors[place] != 0;
        for (; place && term.factors[place - 1] < factor->factors[i]; place--)
            term.factors[place] = term.factors[place - 1];
        term.factors[place] = factor->factors[i];
    }
    sum->overflowed |= !is_small(coefficient);
    term.coefficient = (int64_t)coefficient;
    if (!sum->overflowed)
        kg_sum_add_term(sum, term);
}

void kg_sum_add_times(Sum *sum, const Sum *other, Product factor) {
    sum->overflowed |= other->overflowed;
    if (!factor.coefficient)
        return;
    for (uint32_t i = 0; i < other->count; i++)
        add_multiplied(sum, other->terms[i], &factor);
    if (other->constant)
        add_multiplied(sum, (Product){.coefficient = other->constant}, &factor);
}

void kg_sum_add_product(Sum *sum, const Sum *first, const Sum *second) {
    sum->overflowed |= second->overflowed;
    for (uint32_t i = 0; i < second->count; i++)
        kg_sum_add_times(sum, first, second->terms[i]);
    sum_add(sum, first, second->constant);
}

bool kg_sum_distance(const Sum *a, const Sum *b, int64_t *distance) {
    KgSigned128 apart = (KgSigned128)a->constant - b->constant;
    if (a->overflowed || b->overflowed || a->count != b->count || !is_small(apart))
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        uint32_t j = 0;
        while (j < b->count && !same_factors(&a->terms[i], &b->terms[j]))
            j++;
        if (j == b->count || a->terms[i].coefficient != b->terms[j].coefficient)
            return false;
    }
    *distance = (int64_t)apart;
    return true;
}

bool kg_product_without(Product term, const Product *divisor, Product *rest) {
    *rest = (Product){.coefficient = term.coefficient};
    unsigned kept = 0, found = 0;
    for (unsigned i = 0; i < MAX_FACTORS && term.factors[i]; i++) {
        if (term.factors[i] == divisor->factors[found])
            found++;
        else
            rest->factors[kept++] = term.factors[i];
    }
    return found == MAX_FACTORS || !divisor->factors[found];
}

static KgFacts multiply_factors(KgSymbolic *symbolic, const Product *term) {
    KgFacts facts = kg_exact_facts(term->coefficient);
    for (unsigned i = 0; i < MAX_FACTORS && term->factors[i]; i++) {
        KgFacts factor = kg_range_of(symbolic, term->factors[i]);
        facts = !i && term->coefficient == 1 ? factor : kg_facts_multiply(facts, factor);
    }
    return facts;
}

// The elements of an access have most of their terms in common.
KgFacts kg_product_facts(KgSymbolic *symbolic, const Product *term) {
    if (term->coefficient == 1 && term->factors[0] && !term->factors[1])
        return kg_range_of(symbolic, term->factors[0]);
    uint64_t hash = kg_hash_mix((uint64_t)term->coefficient << 20,
                                kg_map_pair(term->factors[1], term->factors[0]));
    RecentProduct *recent = &symbolic->recent_products[hash % RECENT_PRODUCTS];
    KgFacts facts;
    if (recent->epoch == symbolic->epoch && recent->term.coefficient == term->coefficient &&
        same_factors(&recent->term, term)) {
        memcpy(&facts, recent->facts, sizeof facts);
        return facts;
    }
    facts = multiply_factors(symbolic, term);
    recent->term = *term;
    recent->epoch = symbolic->epoch;
    memcpy(recent->facts, &facts, sizeof facts);
    return facts;
}

KgFacts kg_sum_facts(KgSymbolic *symbolic, const Sum *sum) {
    if (!sum->count)
        return kg_exact_facts(sum->constant);
    if (sum->count == 1 && !sum->constant)
        return kg_product_facts(symbolic, &sum->terms[0]);
    KgFacts terms[MAX_TERMS + 1];
    for (uint32_t i = 0; i < sum->count; i++)
        terms[i] = kg_product_facts(symbolic, &sum->terms[i]);
    terms[sum->count] = kg_exact_facts(sum->constant);
    return kg_facts_total(terms, sum->count + 1);
}

bool kg_sum_only_adds(KgSymbolic *symbolic, const Sum *sum) {
    for (const Product *term = sum->terms; term < sum->terms + sum->count; term++)
        for (unsigned i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            if (term->coefficient < 0 || kg_range_of(symbolic, term->factors[i]).low < 0)
                return false;
    return sum->constant >= 0;
}

uint64_t kg_sum_peel(KgSymbolic *symbolic, Sum *sum, uint64_t multiple) {
    KgFacts facts = kg_sum_facts(symbolic, sum);
    uint64_t unit = kg_gcd(facts.modulus, multiple);
    uint64_t remainder = unit ? kg_facts_residue(facts, unit) : 0;
    if (remainder > INT64_MAX || !is_small((KgSigned128)sum->constant - remainder))
        return 0;
    sum->constant -= (int64_t)remainder;
    return remainder;
}

typedef enum Pace { AT_LAUNCH, BY_WORKGROUP, BY_LANE, WITHIN_KERNEL } Pace;

// Only an order, so the first name in an atom may speak for it.
static Pace atom_pace(const KgKernel *kernel, KgExpr atom) {
    if (!kg_has(kernel, atom, KG_HAS_RUN_TIME))
        return AT_LAUNCH;
    for (unsigned steps = 0; steps < MAX_TERMS && kg_operators[kg_term(kernel, atom).op].arity;
         steps++)
        atom = kg_term(kernel, atom).operands[0];
    if (!kg_is_name(kernel, atom) || kg_symbol(kernel, atom)->kind != KG_DIMENSION)
        return WITHIN_KERNEL;
    const KgNode *node = kg_declaration(kernel, atom);
    if (node->kind == KG_DIM_WORKGROUP)
        return BY_WORKGROUP;
    return kg_node_is(node, KG_HARDWARE) ? BY_LANE : WITHIN_KERNEL;
}

static Pace term_pace(const KgKernel *kernel, const Product *term) {
    Pace pace = AT_LAUNCH;
    for (unsigned i = 0; i < MAX_FACTORS && term->factors[i]; i++)
        pace = (Pace)kg_max(pace, atom_pace(kernel, term->factors[i]));
    return pace;
}

static bool comes_before(const KgKernel *kernel, const Product *a, const Product *b) {
    Pace first = term_pace(kernel, a), second = term_pace(kernel, b);
    unsigned i = 0;
    while (i + 1 < MAX_FACTORS && a->factors[i] == b->factors[i])
        i++;
    return first != second ? first < second : a->factors[i] < b->factors[i];
}

void kg_sum_sort(const KgKernel *kernel, Sum *sum) {
    for (uint32_t next = 1; next < sum->count; next++) {
        Product term = sum->terms[next];
        uint32_t place = next;
        for (; place && comes_before(kernel, &term, &sum->terms[place - 1]); place--)
            sum->terms[place] = sum->terms[place - 1];
        sum->terms[place] = term;
    }
}

static KgExpr scale(KgKernel *kernel, KgExpr expr, uint64_t times) {
    KgType type = kg_type_of(kernel, expr);
    times &= kg_type_mask(type);
    if (times == 1)
        return expr;
    if (kg_is_power_of_two(times))
        return kg_binary(kernel, KG_SHIFT_LEFT, expr,
                         kg_constant(kernel, type, kg_trailing_zeros(times)));
    return kg_binary(kernel, KG_MULTIPLY, expr, kg_constant(kernel, type, times));
}

// The coefficient joins the slowest factor, so that as much as possible is computed once.
KgExpr kg_product_expr(KgSymbolic *symbolic, const Product *term, KgType type) {
    KgKernel *kernel = symbolic->kernel;
    if (kg_type_bits(type) == 64 && (term->coefficient != 1 || term->factors[1]) &&
        kg_facts_fit(kg_product_facts(symbolic, term), KG_U32))
        return kg_convert(kernel, type, kg_product_expr(symbolic, term, KG_U32));
    if (!term->factors[1])
        return scale(kernel, kg_convert(kernel, type, term->factors[0]),
                     (uint64_t)term->coefficient);
    Sum factors = sum_constant(0);
    for (; factors.count < MAX_FACTORS && term->factors[factors.count]; factors.count++)
        factors.terms[factors.count] = (Product){1, {term->factors[factors.count]}};
    kg_sum_sort(kernel, &factors);
    KgExpr expr = 0;
    for (uint32_t i = 0; i < factors.count; i++) {
        KgExpr factor = kg_convert(kernel, type, factors.terms[i].factors[0]);
        expr = expr ? kg_binary(kernel, KG_MULTIPLY, factor, expr)
                    : scale(kernel, factor, (uint64_t)term->coefficient);
    }
    return expr;
}

static KgExpr append(KgKernel *kernel, KgExpr chain, bool subtract, KgExpr operand) {
    if (!chain)
        return subtract ? kg_unary(kernel, KG_NEGATE, operand) : operand;
    return kg_binary(kernel, subtract ? KG_SUBTRACT : KG_ADD, chain, operand);
}

KgExpr kg_sum_expr(KgSymbolic *symbolic, const Sum *sum, KgType type) {
    KgKernel *kernel = symbolic->kernel;
    Sum sorted;
    sum_copy(&sorted, sum);
    kg_sum_sort(kernel, &sorted);
    KgExpr chain = 0;
    for (Product *term = sorted.terms; term < sorted.terms + sorted.count; term++) {
        bool subtract = term->coefficient < 0;
        term->coefficient = subtract ? -term->coefficient : term->coefficient;
        chain = append(kernel, chain, subtract, kg_product_expr(symbolic, term, type));
    }
    if (chain && !sum->constant)
        return chain;
    bool subtract = chain && sum->constant < 0;
    return append(kernel, chain, subtract,
                  kg_constant(kernel, type, (uint64_t)(subtract ? -sum->constant : sum->constant)));
}

uint32_t kg_sum_slope(KgSymbolic *symbolic, const Sum *sum, KgExpr dimension) {
    uint32_t slope = 0;
    kg_walk_forget(&symbolic->walk);
    for (const Product *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (term->coefficient == 1 && term->factors[0] == dimension && !term->factors[1]) {
            slope = 1;
            continue;
        }
        for (unsigned i = 0; i < MAX_FACTORS && term->factors[i]; i++) {
            const KgIds *order = kg_walk(&symbolic->walk, term->factors[i]);
            KG_FOR_EACH (const KgExpr, expr, order)
                if (*expr == dimension)
                    return NOT_LINEAR;
        }
    }
    return sum->overflowed ? NOT_LINEAR : slope;
}
