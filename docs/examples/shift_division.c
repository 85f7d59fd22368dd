// A pass plugin: division by a power of two becomes a shift.
//
//     cc -shared -fPIC shift_division.c $(pkg-config --cflags kgir) -o shift_division.so
//     kg-opt --load-pass-plugin=./shift_division.so --shift-division divide.kg
#include <kgir.h>

// A shift rounds down and a division towards zero, so they agree only from zero up.
static bool may_be_negative(KgJob *job, KgExpr value) {
    int64_t low, high;
    return kg_expr_type(job, value)[0] != 'u' &&
           !(kg_expr_range(job, value, &low, &high) && low >= 0);
}

static KgExpr to_shift(KgJob *job, KgNode *statement, KgExpr expr, void *data) {
    (void)data;
    if (!kg_expr_is(job, expr, "/"))
        return expr;
    KgExpr dividend = kg_expr_operand(job, expr, 0), divisor = kg_expr_operand(job, expr, 1);
    int64_t low, high;
    if (!kg_expr_range(job, divisor, &low, &high) || low != high || low < 1 || low & (low - 1))
        return expr;
    if (may_be_negative(job, dividend)) {
        kg_job_remark_missed(job, statement, "%s may be negative", kg_expr_string(job, dividend));
        return expr;
    }
    kg_job_remark(job, statement, "%s becomes a shift", kg_expr_string(job, expr));
    kg_job_count(job, "divisions replaced", 1);
    KgExpr count = kg_expr_literal(job, "u32", (uint64_t)__builtin_ctzll((uint64_t)low));
    return kg_expr_make(job, ">>", dividend, count, 0);
}

static void run(KgJob *job, void *data) {
    kg_job_rewrite(job, to_shift, data);
}

KG_PLUGIN(session) {
    kg_session_add_pass(session, "shift-division", "divide by powers of two with shifts", run,
                        NULL);
}
