// From syntax to typed expressions, in three sweeps over a subtree: types go up from the names,
// then down into the bare literals, and then the expressions are made.
#include "ir/builder.h"
#include "ir/literal.h"

uint32_t kg_syntax_operator(KgBuilder *builder, KgOperator op, KgToken token, uint32_t first,
                            uint32_t second, uint32_t third) {
    KgSyntax *operand = kg_syntax_at(builder, first);
    if (op == KG_NEGATE && operand->form == KG_FORM_NUMBER && !operand->negative &&
        !operand->enclosed) {
        operand->negative = true;
        return first;
    }
    operand->next = second;
    if (second)
        kg_syntax_at(builder, second)->next = third;
    uint32_t index = kg_syntax(builder, KG_FORM_OPERATOR, token, first);
    kg_syntax_at(builder, index)->op = op;
    return index;
}

KG_COLD static void report_undefined(KgBuilder *builder, KgToken name) {
    if (builder->incomplete || builder->context->error_count > KG_MAX_ERRORS)
        return;
    KgSuggestion suggestion = {.wanted = kg_token_text(builder, name)};
    KG_FOR_EACH (const KgExpr, symbol, &builder->kernel->symbols)
        kg_suggestion_offer(&suggestion, kg_symbol_name(builder->kernel, *symbol));
    kg_error(builder->context, name.location, "'%s' is not defined before this point%s",
             suggestion.wanted, kg_suggestion_text(builder->context, &suggestion, ""));
    kg_poison(builder, name.name);
}

inline KgExpr kg_resolve_name(KgBuilder *builder, KgToken name) {
    KgExpr expr = name.name < builder->symbols.count ? builder->symbols.items[name.name] : 0;
    if (!expr)
        report_undefined(builder, name);
    return expr == KG_POISONED ? 0 : expr;
}

static void offer_types(KgSuggestion *suggestion) {
    for (KgType type = KG_BOOL; type < KG_POINTER; type++)
        kg_suggestion_offer(suggestion, kg_type_name(type));
}

KgType kg_resolve_type(KgBuilder *builder, KgToken word, bool *packed) {
    const char *text = kg_token_text(builder, word);
    KgType type = kg_type_named(text, packed);
    if (type)
        return type;
    bool is_packed;
    KgSuggestion suggestion = {.wanted = text};
    offer_types(&suggestion);
    if (kg_type_named(text, &is_packed))
        kg_error(builder->context, word.location,
                 "only a tile load or store takes the packed type %s", text);
    else
        kg_error(builder->context, word.location, "unknown type '%s'%s", text,
                 kg_suggestion_text(builder->context, &suggestion, ""));
    return KG_NO_TYPE;
}

const char *kg_literal_text(KgBuilder *builder, const KgSyntax *syntax) {
    KgText *text = &builder->spelling;
    text->size = 0;
    kg_text_put(text, syntax->negative ? "-" : "");
    kg_text_append(text, builder->source->text + (syntax->token.location - builder->source->start),
                   syntax->token.name);
    return kg_text_string(text);
}

static bool identify_function(KgBuilder *builder, KgSyntax *call) {
    KgSuggestion suggestion = {.wanted = kg_token_text(builder, call->token)};
    call->op = call->child && kg_syntax_at(builder, call->child)->next ? KG_STOCHASTIC : KG_CONVERT;
    call->type = kg_type_named(suggestion.wanted, NULL);
    if (call->type)
        return true;
    for (call->op = KG_MIN; call->op < KG_OPERATOR_COUNT; call->op++)
        if (strcmp(suggestion.wanted, kg_operators[call->op].spelling) == 0)
            return true;
    for (KgOperator op = KG_MIN; op < KG_OPERATOR_COUNT; op++)
        kg_suggestion_offer(&suggestion, kg_operators[op].spelling);
    offer_types(&suggestion);
    kg_error(builder->context, call->token.location, "unknown function '%s'%s", suggestion.wanted,
             kg_suggestion_text(builder->context, &suggestion, ""));
    return false;
}

static bool infer_operation(KgBuilder *builder, KgSyntax *syntax) {
    const KgOperatorInfo *info = &kg_operators[syntax->op];
    unsigned count = 0;
    for (uint32_t child = syntax->child; child;
         child = kg_syntax_at(builder, child)->next, count++) {
        const KgSyntax *operand = kg_syntax_at(builder, child);
        if (count >= info->arity || info->roles[count] != KG_ROLE_VALUE)
            continue;
        syntax->floating |= operand->floating;
        if (!syntax->value_type)
            syntax->value_type = operand->type;
    }
    if (!syntax->type)
        syntax->type = info->result ? info->result : syntax->value_type;
    if (count != info->arity)
        kg_error(builder->context, syntax->token.location, "'%s' takes %u operand%s, not %u",
                 kg_token_text(builder, syntax->token), info->arity, info->arity > 1 ? "s" : "",
                 count);
    return count == info->arity;
}

static bool infer_name(KgBuilder *builder, KgSyntax *syntax) {
    syntax->expr = kg_resolve_name(builder, syntax->token);
    if (!syntax->expr)
        return false;
    const KgSymbol *symbol = kg_symbol(builder->kernel, syntax->expr);
    syntax->type = symbol->type;
    if (!symbol->type)
        kg_error(builder->context, syntax->token.location,
                 "nothing has written '%s' before this point",
                 kg_token_text(builder, syntax->token));
    else if (syntax->child && symbol->kind != KG_REGISTER)
        kg_error(builder->context, syntax->token.location,
                 "'%s' is not a register, so it has no parts",
                 kg_token_text(builder, syntax->token));
    else
        return true;
    return false;
}

static bool infer(KgBuilder *builder, KgSyntax *syntax) {
    const char *text;
    switch (syntax->form) {
    case KG_FORM_NUMBER:
        text = kg_literal_text(builder, syntax);
        syntax->floating = !strpbrk(text, "xX") && strpbrk(text, ".eEn");
        return true;
    case KG_FORM_BOOLEAN:
        syntax->type = KG_BOOL;
        return true;
    case KG_FORM_CALL:
        return identify_function(builder, syntax) && infer_operation(builder, syntax);
    case KG_FORM_BITCAST:
        syntax->op = KG_BITCAST;
        syntax->type = kg_resolve_type(builder, syntax->token, NULL);
        return syntax->type && infer_operation(builder, syntax);
    case KG_FORM_OPERATOR:
        return infer_operation(builder, syntax);
    case KG_FORM_WORD:
        text = kg_token_text(builder, syntax->token);
        kg_error(builder->context, syntax->token.location,
                 "'%s' is not an expression; a name needs its sigil, as in %%%s or $%s", text, text,
                 text);
        return false;
    default:
        kg_error(builder->context, syntax->token.location, "expected an expression, not a %s",
                 syntax->form == KG_FORM_LIST    ? "list"
                 : syntax->form == KG_FORM_LABEL ? "label"
                                                 : "string");
        return false;
    }
}

static KgType literal_type(const KgSyntax *bare, KgType context) {
    if (kg_types[context].family & (KG_NUMBERS | KG_STORAGE))
        return context;
    return bare->floating ? KG_F32 : KG_I32;
}

// The type that an operation gives to its bare values.
static KgType value_context(const KgSyntax *syntax, const KgSyntax *first) {
    if (syntax->form == KG_FORM_NAME)
        return KG_U32;
    if (syntax->op == KG_BITCAST)
        return kg_type_with(first->floating   ? KG_FLOATS
                            : first->negative ? KG_SIGNED
                                              : KG_UNSIGNED,
                            kg_type_bits(syntax->type));
    if (syntax->op == KG_CONVERT && kg_is_storage(syntax->type) && first->form != KG_FORM_NUMBER &&
        !(kg_operators[first->op].takes & KG_STORAGE))
        return literal_type(first, KG_NO_TYPE); // it has no arithmetic of its own
    if (syntax->op == KG_CONVERT)
        return first->floating && !kg_is_float(syntax->type) ? KG_F32 : syntax->type;
    if (syntax->op == KG_STOCHASTIC)
        return KG_F32;
    if (syntax->value_type)
        return syntax->value_type;
    return kg_is_comparison(syntax->op) ? literal_type(syntax, KG_NO_TYPE) : syntax->type;
}

static void type_bare_operands(KgBuilder *builder, const KgSyntax *syntax) {
    KgType context = value_context(syntax, kg_syntax_at(builder, syntax->child));
    for (uint32_t child = syntax->child; child; child = kg_syntax_at(builder, child)->next) {
        KgSyntax *operand = kg_syntax_at(builder, child);
        if (!operand->type)
            operand->type = literal_type(operand, context);
        if (syntax->op == KG_STOCHASTIC)
            context = KG_U32;
    }
}

static KgExpr make_literal(KgBuilder *builder, const KgSyntax *syntax) {
    uint64_t bits;
    const char *error =
        kg_read_literal(builder->arena, kg_literal_text(builder, syntax), syntax->type, &bits);
    if (!error)
        return kg_constant(builder->kernel, syntax->type, bits);
    kg_error(builder->context, syntax->token.location, "%s", error);
    return 0;
}

static KgExpr make(KgBuilder *builder, const KgSyntax *syntax) {
    KgKernel *kernel = builder->kernel;
    if (syntax->form == KG_FORM_NUMBER || syntax->form == KG_FORM_BOOLEAN)
        return make_literal(builder, syntax);
    KgExpr operands[3] = {0}, expr;
    for (uint32_t child = syntax->child, i = 0; child; child = kg_syntax_at(builder, child)->next)
        operands[i++] = kg_syntax_at(builder, child)->expr;
    if (syntax->form == KG_FORM_NAME)
        return kg_part(kernel, syntax->expr, operands[0], operands[1]);
    if (syntax->op == KG_CONVERT)
        expr = kg_convert(kernel, syntax->type, operands[0]);
    else if (syntax->op == KG_STOCHASTIC)
        expr = kg_stochastic(kernel, syntax->type, operands[0], operands[1]);
    else if (syntax->op == KG_BITCAST)
        expr = kg_bitcast(kernel, syntax->type, operands[0]);
    else
        expr = kg_make(kernel, syntax->op, operands[0], operands[1], operands[2]);
    const char *error = kg_type_error(kernel, expr);
    if (error)
        kg_error(builder->context, syntax->token.location, "%s", error);
    return error ? 0 : expr;
}

// The symbol that the syntax names, if it is just that and all is well with it.
static KgExpr plain_name(const KgBuilder *builder, const KgSyntax *syntax) {
    if (syntax->form != KG_FORM_NAME || syntax->token.name >= builder->symbols.count)
        return 0;
    KgExpr expr = builder->symbols.items[syntax->token.name];
    return expr != KG_POISONED && kg_type_of(builder->kernel, expr) ? expr : 0;
}

__attribute__((noinline)) static KgExpr sweep(KgBuilder *builder, uint32_t index, KgType context) {
    KgSyntax *root = kg_syntax_at(builder, index), *first = kg_syntax_at(builder, root->first);
    if (root->form == KG_FORM_LIST)
        return infer(builder, root);
    bool bare = false;
    for (KgSyntax *syntax = first; syntax <= root; syntax++) {
        if (!(syntax->form == KG_FORM_NAME ? infer_name(builder, syntax) : infer(builder, syntax)))
            return 0;
        bare |= !syntax->type;
    }
    if (!root->type)
        root->type = literal_type(root, context);
    for (const KgSyntax *syntax = root; bare && syntax > first; syntax--)
        if (syntax->child)
            type_bare_operands(builder, syntax);
    for (KgSyntax *syntax = first; syntax <= root; syntax++) {
        if (syntax->form != KG_FORM_NAME || syntax->child)
            syntax->expr = make(builder, syntax);
        if (!syntax->expr)
            return 0;
    }
    return root->expr;
}

KgExpr kg_resolve_expr(KgBuilder *builder, uint32_t index, KgType context) {
    const KgSyntax *root = kg_syntax_at(builder, index);
    // One operator between two names, the commonest case, has no type to infer.
    if (root->form == KG_FORM_OPERATOR && kg_is_infix(root->op) && root->first + 2 == index) {
        KgExpr left = plain_name(builder, root - 2), right = plain_name(builder, root - 1);
        KgExpr expr = left && right ? kg_binary(builder->kernel, root->op, left, right) : 0;
        if (expr && !kg_type_error(builder->kernel, expr))
            return expr;
    }
    return sweep(builder, index, context);
}
