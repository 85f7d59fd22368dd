// The machinery of the expression passes. A step is a rule for the top of an expression whose
// operands are rewritten already; it builds its result with kg_build, which applies the rules
// again. Every rule keeps the value, bit for bit, in every run without a fault.
#ifndef KG_PASSES_ARITHMETIC_ALGEBRA_H
#define KG_PASSES_ARITHMETIC_ALGEBRA_H

#include "analysis/symbolic.h"
#include "passes/lanes.h"
#include "passes/pass.h"

typedef enum KgSteps {
    KG_STEP_SIMPLIFY = 1,
    KG_STEP_CONVERSIONS = 2,
    KG_STEP_REASSOCIATE = 4,
    KG_STEP_COMBINE_SHIFTS = 8,
    KG_STEP_DIVISION = 16,
    KG_STEP_EXPONENTIALS = 32,
    KG_STEP_MULTIPLICATION = 64,
    KG_STEP_FUSE = 128,
    KG_ALL_STEPS = 255,
} KgSteps;

// What kg_name_repeats knows of one subexpression.
typedef struct KgUse {
    KgExpr replacement;
    uint8_t count; // of its users, up to 2
    uint8_t readers;
    bool reads_lanes;
} KgUse;

typedef struct KgAlgebra {
    const KgPassRun *run;
    KgKernel *kernel;
    KgSymbolic *symbolic;
    KgLanes lanes;
    unsigned steps;
    KgIds constants; // by symbol id, what a register is known to hold here, or 0
    bool changed;

    // Of the expression in hand.
    const KgNode *node;
    bool can_name;      // an `assign` can hold a part of it
    bool repeated;      // some rule has used an operand twice
    unsigned active;    // the steps of this sweep
    uint64_t operators; // a bit for each that the rules have been shown
    unsigned nesting;
    KgMap narrowed;

    KgRewriter rewriter;
    KgWalk walk;
    KgIds stack;
    KG_VECTOR(KgUse) uses;
} KgAlgebra;

// The rules return 0 if they have nothing to offer. `term` is that of `expr`.
typedef KgExpr KgStepRule(KgAlgebra *algebra, KgExpr expr, KgTerm term);
KgStepRule kg_simplify, kg_simplify_by_range, kg_propagate_conversion, kg_reassociate,
    kg_combine_shifts, kg_expand_division, kg_expand_exponential, kg_multiply_by_shifting, kg_fuse;

KgExpr kg_apply_rules(KgAlgebra *algebra, KgExpr expr);

static inline KgExpr kg_build(KgAlgebra *algebra, KgOperator op, KgExpr left, KgExpr right) {
    return kg_apply_rules(algebra, kg_binary(algebra->kernel, op, left, right));
}

static inline KgExpr kg_build_unary(KgAlgebra *algebra, KgOperator op, KgExpr operand) {
    return kg_build(algebra, op, operand, 0);
}

// `left op bits`, with the constant in the type of `left`.
static inline KgExpr kg_build_with(KgAlgebra *algebra, KgOperator op, KgExpr left, uint64_t bits) {
    KgKernel *kernel = algebra->kernel;
    return kg_build(algebra, op, left, kg_constant(kernel, kg_type_of(kernel, left), bits));
}

static inline KgExpr kg_build_shift(KgAlgebra *algebra, KgOperator op, KgExpr value,
                                    unsigned count) {
    return count ? kg_build_with(algebra, op, value, count) : value;
}

KgExpr kg_build_conversion(KgAlgebra *algebra, KgType type, KgExpr operand);

static inline KgFacts kg_range(KgAlgebra *algebra, KgExpr expr) {
    return kg_facts(algebra->symbolic, expr);
}

static inline bool kg_is_run_time(const KgAlgebra *algebra, KgExpr expr) {
    return kg_has(algebra->kernel, expr, KG_HAS_RUN_TIME);
}

// Whether the second operand is a constant; a shift's count comes back modulo the width.
bool kg_has_constant(const KgAlgebra *algebra, KgTerm term, uint64_t *bits);

// Whether the term is its first operand times a constant, as a product or as a shift.
bool kg_is_scaled(const KgAlgebra *algebra, KgTerm term, uint64_t *factor);

// `fma`, `shl_add` or `add_shl` of integers as its two plain operations; else the expression.
KgExpr kg_unfused(KgKernel *kernel, KgExpr expr);

// A rule asks before it uses an operand more than once.
bool kg_may_repeat(KgAlgebra *algebra, KgExpr operand);

// Moves each repeated or deep subexpression into an `assign`, added to `assigns`, and returns what
// is left. `readers` is a KgReaders set.
KgExpr kg_name_repeats(KgAlgebra *algebra, KgExpr root, unsigned readers, KgRegion *assigns);

// Sets up for one walk over the kernel.
void kg_algebra_start(KgAlgebra *algebra, const KgPassRun *run, unsigned steps);

// Around each region.
void kg_algebra_enter(KgAlgebra *algebra, const KgNode *node, const KgRegion *region);
void kg_algebra_leave(KgAlgebra *algebra, const KgNode *node);

// Rewrites the values of a statement, but not its regions. The operations added to `assigns` must
// run just before those values are read; if it is NULL, nothing is named.
void kg_rewrite_values(KgAlgebra *algebra, KgNode *node, KgRegion *assigns);

// One walk over every expression of both graphs. Returns whether it changed any.
bool kg_rewrite_kernel(const KgPassRun *run, unsigned steps);

#endif
