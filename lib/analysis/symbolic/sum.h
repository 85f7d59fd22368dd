// Small polynomials with exact values. Their variables, the atoms, are integer expressions of any
// type. One that outgrows its room only says so, which keeps every step bounded.
#ifndef KG_ANALYSIS_SYMBOLIC_SUM_H
#define KG_ANALYSIS_SYMBOLIC_SUM_H

#include <string.h>

#include "analysis/symbolic.h"

enum { MAX_TERMS = 16, MAX_FACTORS = 4 };

typedef struct Product {
    int64_t coefficient;
    KgExpr factors[MAX_FACTORS]; // in falling order, then zeros
} Product;

typedef struct Sum {
    int64_t constant;
    uint32_t count;
    bool overflowed; // the rest means nothing, and so does any sum made from this one
    Product terms[MAX_TERMS];
} Sum;

// Most sums have few terms, so these leave the unused ones alone, where `=` would write them all.
static inline void sum_set(Sum *sum, int64_t value) {
    sum->constant = value;
    sum->count = 0;
    sum->overflowed = false;
}

static inline void sum_copy(Sum *sum, const Sum *other) {
    memcpy(sum, other, offsetof(Sum, terms) + other->count * sizeof(Product));
}

static inline Sum sum_constant(int64_t value) {
    Sum sum;
    sum_set(&sum, value);
    return sum;
}

static inline Sum sum_of(KgExpr atom) {
    Sum sum;
    sum_set(&sum, 0);
    sum.count = 1;
    sum.terms[0] = (Product){1, {atom}};
    return sum;
}

static inline bool sum_is_constant(const Sum *sum) {
    return !sum->count && !sum->overflowed;
}

// A constant if the facts of the expression decide it.
Sum kg_sum_atom(KgSymbolic *symbolic, KgExpr atom);

// 1 if the sum is the dimension plus terms without it, 0 if it does not name it, or NOT_LINEAR.
enum { NOT_LINEAR = 2 };
uint32_t kg_sum_slope(KgSymbolic *symbolic, const Sum *sum, KgExpr dimension);

// These add to `sum`, which must not be one of the other operands.
void kg_sum_add_constant(Sum *sum, KgSigned128 value);
void kg_sum_add_term(Sum *sum, Product term);
void kg_sum_add_times(Sum *sum, const Sum *other, Product factor);
void kg_sum_add_product(Sum *sum, const Sum *first, const Sum *second);

static inline void sum_add(Sum *sum, const Sum *other, int64_t times) {
    kg_sum_add_times(sum, other, (Product){.coefficient = times});
}

// Whether `a - b` is a constant, and which.
bool kg_sum_distance(const Sum *a, const Sum *b, int64_t *distance);

// Whether the divisor's factors are among the term's; if so, `rest` is the term without them.
bool kg_product_without(Product term, const Product *divisor, Product *rest);

KgFacts kg_product_facts(KgSymbolic *symbolic, const Product *term);
KgFacts kg_sum_facts(KgSymbolic *symbolic, const Sum *sum);

// Whether neither the constant nor any atom or coefficient can be negative.
bool kg_sum_only_adds(KgSymbolic *symbolic, const Sum *sum);

// Takes from the sum its remainder by a divisor of `multiple`, as large a one as is known, and
// returns that remainder. What stays is a multiple of that divisor.
uint64_t kg_sum_peel(KgSymbolic *symbolic, Sum *sum, uint64_t multiple);

// Expressions for the value modulo the width of the type. Equal sums give equal expressions.
KgExpr kg_product_expr(KgSymbolic *symbolic, const Product *term, KgType type);
KgExpr kg_sum_expr(KgSymbolic *symbolic, const Sum *sum, KgType type);

// Puts first the terms that change least often: at launch, with the workgroup, with the lane, and
// last within the kernel.
void kg_sum_sort(const KgKernel *kernel, Sum *sum);

#endif
