// A run of an added pass: its options and messages, and its walks over the kernel.
#include "api/job.h"

bool kg_run_added_pass(const KgPassRun *run) {
    const KgAddedPass *added = (const KgAddedPass *)run->pass;
    KgKernel *kernel = run->kernel;
    KgJob job = {run, kernel,
                 .symbolic = kg_symbolic_create(kernel, run->arena, kg_wave_size(kernel))};
    added->function(&job, added->data);
    kg_apply_replacements(&job, &kernel->control);
    return job.changed && !job.failed;
}

static KgLocation location_of(const KgJob *job, const KgNode *statement) {
    return statement ? statement->location : job->kernel->location;
}

static const char *format_list(const KgJob *job, const char *format, va_list arguments) {
    KgText text = {.arena = job->run->arena};
    kg_text_format_list(&text, format, arguments);
    return kg_text_string(&text);
}

static void fail(KgJob *job, const KgNode *at, const char *message) {
    kg_error(job->kernel->context, location_of(job, at), "pass '%s': %s", job->run->pass->name,
             message);
    job->failed = true;
}

void kg_misuse(KgJob *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!job->failed)
        fail(job, job->visited, format_list(job, format, arguments));
    va_end(arguments);
}

void kg_job_error(KgJob *job, const KgNode *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(job, at, format_list(job, format, arguments));
    va_end(arguments);
}

void kg_job_remark(KgJob *job, const KgNode *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_remark(job->run->watch, location_of(job, at), "%s", format_list(job, format, arguments));
    va_end(arguments);
}

void kg_job_remark_missed(KgJob *job, const KgNode *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_remark_missed(job->run->watch, location_of(job, at), "%s",
                     format_list(job, format, arguments));
    va_end(arguments);
}

void kg_job_count(KgJob *job, const char *what, uint64_t amount) {
    kg_count(job->run->watch, kg_or_empty(what), amount);
}

uint32_t kg_job_option(KgJob *job, const char *name) {
    const KgPassOption *options = job->run->pass->options;
    for (unsigned i = 0; options[i].name; i++)
        if (strcmp(options[i].name, kg_or_empty(name)) == 0)
            return job->run->options[i];
    kg_misuse(job, "it has no option '%s'", kg_or_empty(name));
    return 0;
}

const char *kg_job_target(KgJob *job) {
    return job->run->chip ? job->run->chip->name : "";
}

const char *kg_job_kernel(KgJob *job) {
    return kg_format(job->run->arena, "%s", kg_name_text(job->kernel->context, job->kernel->name));
}

static void visit_region(KgJob *job, const KgRegion *region, KgVisitFunction *visit, void *data) {
    // What the visitor appends is left for the next visit.
    for (uint32_t i = 0, count = region->count; i < count && !job->failed; i++) {
        KgNode *node = job->visited = region->items[i];
        if (node->kind == KG_EDGE_MAP)
            kg_symbolic_enter(job->symbolic, node, NULL);
        visit(job, node, data);
        if (node->kind == KG_EDGE_MAP)
            kg_symbolic_leave(job->symbolic);
        const KgRegion *inner;
        for (unsigned index = 0; !job->failed && (inner = kg_node_region(node, index)); index++) {
            kg_symbolic_enter(job->symbolic, node, inner);
            visit_region(job, inner, visit, data);
            kg_symbolic_leave(job->symbolic);
        }
    }
}

void kg_job_visit(KgJob *job, KgVisitFunction *visit, void *data) {
    KgKernel *kernel = job->kernel;
    if (job->visited) {
        kg_misuse(job, "visits do not nest; kg_statement_child looks inside a statement");
        return;
    }
    KgRegion launch = {.items = &kernel->launch, .count = kernel->launch != NULL};
    const KgRegion *sections[] = {&kernel->parameters, &launch, &kernel->arguments,
                                  &kernel->coordinates, &kernel->control};
    for (size_t i = 0; i < KG_COUNT_OF(sections); i++)
        visit_region(job, sections[i], visit, data);
    job->visited = NULL;
    kg_apply_replacements(job, &kernel->control);
}

typedef struct Rewriting {
    KgJob *job;
    KgRewriteFunction *rule;
    void *data;
    KgRewriter rewriter;
} Rewriting;

static KgExpr apply_rule(void *data, KgExpr expr) {
    const Rewriting *rewriting = data;
    KgJob *job = rewriting->job;
    KgExpr result = job->failed ? expr : rewriting->rule(job, job->visited, expr, rewriting->data);
    if (!kg_given_expr(job, result))
        return expr;
    if (kg_type_of(job->kernel, result) == kg_type_of(job->kernel, expr))
        return result;
    kg_misuse(job, "'%s' is %s, and cannot become '%s', which is %s", kg_expr_string(job, expr),
              kg_expr_type(job, expr), kg_expr_string(job, result), kg_expr_type(job, result));
    return expr;
}

static void rewrite_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    Rewriting *rewriting = data;
    KgExpr result = kg_rewrite(&rewriting->rewriter, *value);
    rewriting->job->changed |= result != *value;
    *value = result;
}

static void rewrite_statement(KgJob *job, KgNode *statement, void *data) {
    (void)job;
    kg_rewriter_forget(&((Rewriting *)data)->rewriter); // facts differ from place to place
    kg_visit_values(statement, rewrite_value, data);
}

void kg_job_rewrite(KgJob *job, KgRewriteFunction *rule, void *data) {
    Rewriting rewriting = {
        job, rule, data, {job->kernel, job->run->arena, .rule = apply_rule, .data = &rewriting}};
    kg_job_visit(job, rewrite_statement, &rewriting);
}
