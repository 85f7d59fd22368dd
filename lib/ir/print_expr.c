#include <inttypes.h>

#include "ir/literal.h"
#include "ir/print.h"

static void print(KgText *out, const KgKernel *kernel, KgExpr expr, KgType context, unsigned level);

static bool is_bare(const KgKernel *kernel, KgExpr expr) {
    return kg_has(kernel, expr, KG_IS_BARE);
}

// Whether a reader would give the expression's literals another type than they have.
static bool needs_type(const KgKernel *kernel, KgExpr expr, KgType context) {
    KgType type = kg_type_of(kernel, expr);
    return is_bare(kernel, expr) && type != context &&
           (context || (type != KG_I32 && type != KG_F32));
}

// The type that the reader will know for an operand when it comes to it.
static KgType operand_context(const KgKernel *kernel, const KgTerm *term, unsigned index) {
    if (kg_operators[term->op].roles[index] == KG_ROLE_COUNT)
        return term->type;
    if (index == 0 && kg_is_comparison(term->op) && is_bare(kernel, term->operands[1]))
        return KG_NO_TYPE;
    return kg_type_of(kernel, term->operands[index]);
}

__attribute__((noinline)) static void print_bounds(KgText *out, const KgKernel *kernel,
                                                   const KgTerm *part) {
    kg_text_character(out, '[');
    print(out, kernel, part->operands[1], KG_U32, 0);
    if (part->operands[2]) {
        kg_text_character(out, ':');
        print(out, kernel, part->operands[2], KG_U32, 0);
    }
    kg_text_character(out, ']');
}

static inline void print_name(KgText *out, const KgKernel *kernel, KgExpr expr) {
    KgName name = kg_symbol(kernel, expr)->name;
    kg_text_append(out, kg_name_text(kernel->context, name), kg_name_length(kernel->context, name));
    if (kg_term(kernel, expr).op == KG_PART)
        print_bounds(out, kernel, &kernel->terms.items[expr]);
}

static bool is_bitwise(KgOperator op) {
    return op == KG_AND || op == KG_OR || op == KG_XOR || op == KG_MUL_HI || op == KG_BIT_SELECT;
}

static void print_operand(KgText *out, const KgKernel *kernel, const KgTerm *term, unsigned index,
                          unsigned level) {
    uint64_t bits;
    KgExpr operand = term->operands[index];
    if (kg_is_name(kernel, operand))
        print_name(out, kernel, operand);
    else if (is_bitwise(term->op) && kg_is_constant(kernel, operand, &bits) && bits >= UINT8_MAX &&
             (term->op == KG_MUL_HI || kg_integer_value(term->type, bits) > 0))
        kg_text_format(out, "0x%" PRIx64, bits);
    else
        print(out, kernel, operand, operand_context(kernel, term, index), level);
}

static bool continues_chain(const KgKernel *kernel, const KgTerm *term) {
    return kg_continues_chain(term->op, kg_term(kernel, term->operands[0]).op) &&
           !needs_type(kernel, term->operands[0], operand_context(kernel, term, 0));
}

static unsigned operand_level(const KgTerm *term, unsigned side) {
    return kg_is_obscure(term->op) ? KG_PREFIX_PRECEDENCE
                                   : kg_operators[term->op].precedence + side;
}

static inline void print_infix(KgText *out, KgOperator op) {
    const char *spelling = kg_operators[op].spelling; // of one character or two
    char spaced[] = {' ', spelling[0], (char)(spelling[1] ? spelling[1] : ' '), ' '};
    kg_text_append(out, spaced, spelling[1] ? 4 : 3);
}

static void print_right_side(KgText *out, const KgKernel *kernel, const KgTerm *term) {
    print_infix(out, term->op);
    print_operand(out, kernel, term, 1, operand_level(term, 1));
}

// A chain such as a + b - c leans left and may be very long, so it is not printed by recursion.
static void print_chain(KgText *out, const KgKernel *kernel, KgExpr expr) {
    KgExpr few[16];
    KgIds links = {.items = few, .capacity = KG_COUNT_OF(few)};
    const KgTerm *terms = kernel->terms.items;
    size_t length = 0;
    for (KgExpr link = expr; continues_chain(kernel, &terms[link]); link = terms[link].operands[0])
        length++;
    KgArena *scratch = length > links.capacity ? kg_arena_create(kernel->context) : NULL;
    if (scratch)
        links.items = KG_NEW_ARRAY(scratch, KgExpr, length);
    for (; links.count < length; expr = terms[expr].operands[0])
        links.items[links.count++] = expr;
    print_operand(out, kernel, &terms[expr], 0, operand_level(&terms[expr], 0));
    print_right_side(out, kernel, &terms[expr]);
    while (links.count)
        print_right_side(out, kernel, &terms[KG_POP(&links)]);
    if (scratch)
        kg_arena_destroy(scratch);
}

static void print_cast(KgText *out, const KgKernel *kernel, const KgTerm *term) {
    kg_text_format(out, term->op == KG_BITCAST ? "bitcast<%s>(" : "%s(", kg_type_name(term->type));
    print(out, kernel, term->operands[0], term->op == KG_STOCHASTIC ? KG_F32 : term->type, 0);
    if (term->op == KG_STOCHASTIC) {
        kg_text_put(out, ", ");
        print(out, kernel, term->operands[1], KG_U32, 0);
    }
    kg_text_character(out, ')');
}

static void print_call(KgText *out, const KgKernel *kernel, const KgTerm *term) {
    kg_text_put(out, kg_operators[term->op].spelling);
    for (unsigned i = 0; i < kg_operators[term->op].arity; i++) {
        kg_text_put(out, i ? ", " : "(");
        print_operand(out, kernel, term, i, 0);
    }
    kg_text_character(out, ')');
}

static void print_prefix(KgText *out, const KgKernel *kernel, const KgTerm *term) {
    // Straight before a literal, a minus sign would become part of it.
    KgOperator inner = kg_term(kernel, term->operands[0]).op;
    bool apart = term->op == KG_NEGATE && (inner == KG_CONSTANT || inner == KG_NEGATE);
    kg_text_put(out, kg_operators[term->op].spelling);
    print_operand(out, kernel, term, 0, apart ? KG_PRIMARY_PRECEDENCE + 1 : KG_PREFIX_PRECEDENCE);
}

static void print_select(KgText *out, const KgKernel *kernel, const KgTerm *term) {
    print_operand(out, kernel, term, 0, KG_SELECT_PRECEDENCE + 1);
    kg_text_put(out, " ? ");
    print_operand(out, kernel, term, 1, KG_SELECT_PRECEDENCE + 1);
    kg_text_put(out, " : ");
    print_operand(out, kernel, term, 2, KG_SELECT_PRECEDENCE);
}

// Parenthesises the expression if it binds less tightly than `level`.
static void print(KgText *out, const KgKernel *kernel, KgExpr expr, KgType context,
                  unsigned level) {
    const KgTerm *term = &kernel->terms.items[expr];
    bool typed = needs_type(kernel, expr, context);
    bool enclosed = typed || kg_operators[term->op].precedence < level;
    uint64_t bits;
    if (typed)
        kg_text_put(out, kg_type_name(term->type));
    if (enclosed)
        kg_text_character(out, '(');
    if (kg_is_name(kernel, expr))
        print_name(out, kernel, expr);
    else if (kg_is_constant(kernel, expr, &bits))
        kg_print_literal(out, term->type, bits);
    else if (kg_is_infix(term->op))
        print_chain(out, kernel, expr);
    else if (term->op == KG_SELECT)
        print_select(out, kernel, term);
    else if (kg_is_cast(term->op))
        print_cast(out, kernel, term);
    else if (kg_operators[term->op].precedence == KG_PREFIX_PRECEDENCE)
        print_prefix(out, kernel, term);
    else
        print_call(out, kernel, term);
    if (enclosed)
        kg_text_character(out, ')');
}

void kg_print_expr(KgText *out, const KgKernel *kernel, KgExpr expr, KgType context) {
    const KgTerm *term = &kernel->terms.items[expr];
    if (kg_is_name(kernel, expr)) {
        print_name(out, kernel, expr);
    } else if (kg_is_infix(term->op) && kg_is_name(kernel, term->operands[0]) &&
               kg_is_name(kernel, term->operands[1])) {
        print_name(out, kernel, term->operands[0]); // the commonest case, with nothing to decide
        print_infix(out, term->op);
        print_name(out, kernel, term->operands[1]);
    } else {
        print(out, kernel, expr, context, 0);
    }
}

const char *kg_expr_text(const KgKernel *kernel, KgExpr expr) {
    KgText text = {.arena = kernel->arena};
    print(&text, kernel, expr, kg_type_of(kernel, expr), 0);
    return kg_text_string(&text);
}
