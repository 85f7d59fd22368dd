// A plugin that the tests build well and badly, by the macros that they define.
#include <kgir.h>

#ifndef NAME
#define NAME "negate-all"
#endif
#ifdef LATER
#undef KG_INTERFACE
#define KG_INTERFACE 1000
#endif
void kg_function_of_a_later_release(void);

static KgExpr negate(KgJob *job, KgNode *statement, KgExpr expr, void *data) {
    (void)statement;
    (void)data;
#ifdef UNDEFINED
    kg_function_of_a_later_release();
#endif
    if (!kg_expr_is(job, expr, "%"))
        return expr;
    if (kg_job_option(job, "retype"))
        return kg_expr_convert(job, "f32", expr);
    return kg_expr_make(job, "negate", expr, 0, 0);
}

static void run(KgJob *job, void *data) {
    kg_job_rewrite(job, negate, data);
}

KG_PLUGIN(session) {
    if (kg_session_add_pass(session, NAME, "negate each remainder", run, NULL))
        kg_session_add_option(session, "retype", "change the type instead", 0, 1);
}
