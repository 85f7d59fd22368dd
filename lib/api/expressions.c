// The installed interface to expressions: reading, building, and what can be proved of them.
#include "api/job.h"
#include "ir/print.h"

bool kg_given_expr(KgJob *job, KgExpr expr) {
    if (expr && expr < job->kernel->terms.count)
        return true;
    kg_misuse(job, "%u is not an expression of this kernel", expr);
    return false;
}

KgType kg_given_type(KgJob *job, const char *name, bool *packed) {
    KgType type = kg_type_named(kg_or_empty(name), packed);
    if (!type)
        kg_misuse(job, "'%s' is not a type of values", kg_or_empty(name));
    return type;
}

// Where the table's spelling is a phrase for messages, or is shared, the interface has a word.
static const char *operator_name(KgOperator op) {
    static const char *const words[KG_OPERATOR_COUNT] = {
        [KG_CONSTANT] = "literal", [KG_SYMBOL] = "name",     [KG_PART] = "part",
        [KG_NEGATE] = "negate",    [KG_CONVERT] = "convert", [KG_STOCHASTIC] = "stochastic"};
    return words[op] ? words[op] : kg_operators[op].spelling;
}

// KG_OPERATOR_COUNT after reporting a misuse.
static KgOperator given_operator(KgJob *job, const char *name) {
    KgSuggestion suggestion = {.wanted = kg_or_empty(name)};
    for (KgOperator op = 0; op < KG_OPERATOR_COUNT; op++)
        if (strcmp(operator_name(op), suggestion.wanted) == 0)
            return op;
    for (KgOperator op = 0; op < KG_OPERATOR_COUNT; op++)
        kg_suggestion_offer(&suggestion, operator_name(op));
    kg_misuse(job, "unknown operator '%s'%s", suggestion.wanted,
              kg_suggestion_text(job->kernel->context, &suggestion, ""));
    return KG_OPERATOR_COUNT;
}

const char *kg_expr_operator(KgJob *job, KgExpr expr) {
    return kg_given_expr(job, expr) ? operator_name(kg_term(job->kernel, expr).op) : "";
}

bool kg_expr_is(KgJob *job, KgExpr expr, const char *op) {
    return kg_given_expr(job, expr) && kg_term(job->kernel, expr).op == given_operator(job, op);
}

KgExpr kg_expr_operand(KgJob *job, KgExpr expr, uint32_t index) {
    if (!kg_given_expr(job, expr))
        return 0;
    KgTerm term = kg_term(job->kernel, expr);
    return index < (term.op == KG_PART ? 3 : kg_operators[term.op].arity) ? term.operands[index]
                                                                          : 0;
}

const char *kg_expr_type(KgJob *job, KgExpr expr) {
    return kg_given_expr(job, expr) ? kg_type_name(kg_type_of(job->kernel, expr)) : "";
}

uint32_t kg_expr_elements(KgJob *job, KgExpr expr) {
    return kg_given_expr(job, expr) ? kg_element_count(job->kernel, expr) : 0;
}

const char *kg_expr_string(KgJob *job, KgExpr expr) {
    return kg_given_expr(job, expr) ? kg_expr_text(job->kernel, expr) : "";
}

bool kg_expr_bits(KgJob *job, KgExpr expr, uint64_t *bits) {
    return kg_given_expr(job, expr) && kg_is_constant(job->kernel, expr, bits);
}

KgNode *kg_expr_declaration(KgJob *job, KgExpr expr) {
    bool named = kg_given_expr(job, expr) && kg_is_name(job->kernel, expr);
    return named ? kg_declaration(job->kernel, expr) : NULL;
}

static KgExpr well_typed(KgJob *job, KgExpr expr) {
    const char *error = kg_type_error(job->kernel, expr);
    if (error)
        kg_misuse(job, "%s", error);
    return error ? 0 : expr;
}

KgExpr kg_expr_make(KgJob *job, const char *op, KgExpr first, KgExpr second, KgExpr third) {
    KgOperator made = given_operator(job, op);
    if (made == KG_OPERATOR_COUNT)
        return 0;
    unsigned arity = kg_operators[made].arity;
    if (!arity || kg_is_cast(made)) {
        kg_misuse(job, "kg_expr_make cannot make a %s, which has a function of its own", op);
        return 0;
    }
    const KgExpr operands[] = {first, second, third};
    for (unsigned i = 0; i < KG_COUNT_OF(operands); i++) {
        if ((i < arity) != (operands[i] != 0)) {
            kg_misuse(job, "'%s' takes %u operand%s", op, arity, arity == 1 ? "" : "s");
            return 0;
        }
        if (operands[i] && !kg_given_expr(job, operands[i]))
            return 0;
    }
    return well_typed(job, kg_make(job->kernel, made, first, second, third));
}

KgExpr kg_expr_literal(KgJob *job, const char *type, uint64_t bits) {
    KgType given = kg_given_type(job, type, NULL);
    return given ? kg_constant(job->kernel, given, bits) : 0;
}

static KgExpr retype(KgJob *job, KgExpr (*build)(KgKernel *, KgType, KgExpr), const char *type,
                     KgExpr operand) {
    KgType given = kg_given_type(job, type, NULL);
    return given && kg_given_expr(job, operand)
               ? well_typed(job, build(job->kernel, given, operand))
               : 0;
}

KgExpr kg_expr_convert(KgJob *job, const char *type, KgExpr operand) {
    return retype(job, kg_convert, type, operand);
}

KgExpr kg_expr_stochastic(KgJob *job, const char *type, KgExpr operand, KgExpr random) {
    KgType given = kg_given_type(job, type, NULL);
    return given && kg_given_expr(job, operand) && kg_given_expr(job, random)
               ? well_typed(job, kg_stochastic(job->kernel, given, operand, random))
               : 0;
}

KgExpr kg_expr_bitcast(KgJob *job, const char *type, KgExpr operand) {
    return retype(job, kg_bitcast, type, operand);
}

KgExpr kg_expr_part(KgJob *job, KgExpr whole, uint32_t begin, uint32_t length) {
    KgKernel *kernel = job->kernel;
    if (!kg_given_expr(job, whole))
        return 0;
    if (kg_term(kernel, whole).op == KG_SYMBOL && kg_symbol(kernel, whole)->kind == KG_REGISTER &&
        length && (uint64_t)begin + length <= kg_symbol(kernel, whole)->count)
        return kg_constant_part(kernel, whole, begin, length);
    kg_misuse(job, "'%s' is no register with %u elements from element %u on",
              kg_expr_string(job, whole), length, begin);
    return 0;
}

static bool has_facts(KgJob *job, KgExpr expr) {
    return kg_given_expr(job, expr) &&
           kg_types[kg_type_of(job->kernel, expr)].family & (KG_INTEGERS | KG_BOOLEANS);
}

bool kg_expr_range(KgJob *job, KgExpr expr, int64_t *low, int64_t *high) {
    if (!has_facts(job, expr))
        return false;
    KgFacts facts = kg_facts(job->symbolic, expr);
    if (!kg_facts_fit(facts, KG_I64))
        return false;
    *low = (int64_t)facts.low;
    *high = (int64_t)facts.high;
    return true;
}

bool kg_expr_is_multiple(KgJob *job, KgExpr expr, uint64_t divisor) {
    return divisor && has_facts(job, expr) &&
           kg_facts_multiple(kg_facts(job->symbolic, expr)) % divisor == 0;
}
