// A plugin whose passes are wrong on purpose, for the tools that must find that out.
#include <signal.h>
#include <string.h>

#include "kgir.h"

static bool is_kind(KgJob *job, const KgNode *statement, const char *kind) {
    return strcmp(kg_statement_kind(job, statement), kind) == 0;
}

// Wrong only for the values that are negative.
static KgExpr shift_for_division(KgJob *job, KgNode *statement, KgExpr expr, void *data) {
    (void)statement;
    (void)data;
    uint64_t bits;
    if (!kg_expr_is(job, expr, "/") || !kg_expr_bits(job, kg_expr_operand(job, expr, 1), &bits) ||
        bits != 8)
        return expr;
    return kg_expr_make(job, ">>", kg_expr_operand(job, expr, 0), kg_expr_literal(job, "u32", 3),
                        0);
}

// Wrong only for infinities and NaNs.
static KgExpr cancel(KgJob *job, KgNode *statement, KgExpr expr, void *data) {
    (void)statement;
    (void)data;
    bool cancels = kg_expr_is(job, expr, "-") &&
                   kg_expr_operand(job, expr, 0) == kg_expr_operand(job, expr, 1);
    return cancels ? kg_expr_literal(job, kg_expr_type(job, expr), 0) : expr;
}

// Wrong only for narrow waves.
static KgExpr assume_one_wave(KgJob *job, KgNode *statement, KgExpr expr, void *data) {
    (void)statement;
    (void)data;
    const KgNode *declaration =
        kg_expr_is(job, expr, "name") ? kg_expr_declaration(job, expr) : NULL;
    return declaration && is_kind(job, declaration, "wavefront") ? kg_expr_literal(job, "u32", 0)
                                                                 : expr;
}

static KgExpr crash_on_remainder(KgJob *job, KgNode *statement, KgExpr expr, void *data) {
    (void)statement;
    (void)data;
    if (kg_expr_is(job, expr, "%"))
        (void)raise(SIGABRT);
    return expr;
}

static void drop_barrier(KgJob *job, KgNode *statement, void *data) {
    (void)data;
    if (is_kind(job, statement, "barrier"))
        kg_statement_replace(job, statement, NULL, 0);
}

static void swap(KgJob *job, KgNode *statement, const char *first, const char *second) {
    KgExpr held = kg_statement_get(job, statement, first, 0);
    kg_statement_set(job, statement, first, 0, kg_statement_get(job, statement, second, 0));
    kg_statement_set(job, statement, second, 0, held);
}

static void swap_factors(KgJob *job, KgNode *statement, void *data) {
    (void)data;
    if (is_kind(job, statement, "multiply"))
        swap(job, statement, "A", "B");
}

static void swap_scales(KgJob *job, KgNode *statement, void *data) {
    (void)data;
    if (is_kind(job, statement, "multiply"))
        swap(job, statement, "scale_a", "scale_b");
}

// Wrong only for what is too large or too small for the narrow type.
static KgExpr skip_narrowing(KgJob *job, KgNode *statement, KgExpr expr, void *data) {
    (void)statement;
    (void)data;
    if (!kg_expr_is(job, expr, "convert"))
        return expr;
    KgExpr narrow = kg_expr_operand(job, expr, 0);
    return kg_expr_is(job, narrow, "convert")
               ? kg_expr_convert(job, kg_expr_type(job, expr), kg_expr_operand(job, narrow, 0))
               : expr;
}

// This one is right, though waves then take other turns.
static void add_barrier(KgJob *job, KgNode *statement, void *data) {
    (void)data;
    if (is_kind(job, statement, "atomic"))
        kg_statement_replace(job, statement,
                             (KgNode *[]){statement, kg_statement_create(job, "barrier", NULL, 0)},
                             2);
}

static void atomic_maximum(KgJob *job, KgNode *statement, void *data) {
    (void)data;
    if (is_kind(job, statement, "atomic"))
        kg_statement_set_word(job, statement, "op", "max");
}

typedef struct Fault {
    const char *name;
    KgRewriteFunction *rule;
    KgVisitFunction *visit;
} Fault;

static void run(KgJob *job, void *data) {
    const Fault *fault = data;
    if (fault->rule)
        kg_job_rewrite(job, fault->rule, NULL);
    else
        kg_job_visit(job, fault->visit, NULL);
}

KG_PLUGIN(session) {
    static Fault faults[] = {
        {"bad-shift", shift_for_division, NULL}, {"bad-cancel", cancel, NULL},
        {"bad-wave", assume_one_wave, NULL},     {"bad-crash", crash_on_remainder, NULL},
        {"bad-barriers", NULL, drop_barrier},    {"bad-swap", NULL, swap_factors},
        {"bad-scales", NULL, swap_scales},       {"bad-narrowing", skip_narrowing, NULL},
        {"bad-atomics", NULL, atomic_maximum},   {"more-barriers", NULL, add_barrier},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        kg_session_add_pass(session, faults[i].name, "is wrong", run, &faults[i]);
}
