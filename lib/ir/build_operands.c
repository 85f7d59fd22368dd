// Matches a statement's operands and keys with the fields of its row in the table.
#include "ir/builder.h"
#include "ir/evaluate.h"

static KgLocation start_of(const KgBuilder *builder, uint32_t syntax) {
    const KgSyntax *root = kg_syntax_at(builder, syntax);
    return (KgLocation)kg_min(root->token.location,
                              kg_syntax_at(builder, root->first)->token.location);
}

bool kg_resolve_number(KgBuilder *builder, uint32_t syntax, const char *what, uint32_t lowest,
                       uint32_t highest, uint32_t *number) {
    KgExpr expr = kg_resolve_expr(builder, syntax, KG_I64);
    uint64_t value;
    if (!expr)
        return false;
    if (kg_known_size(builder->kernel, expr, &value) && value >= lowest && value <= highest) {
        *number = (uint32_t)value;
        return true;
    }
    kg_error(builder->context, start_of(builder, syntax), "'%s' takes a constant from %u to %u",
             what, lowest, highest);
    return false;
}

static bool resolve_word(KgBuilder *builder, const KgField *field, const KgSyntax *syntax,
                         uint32_t *index) {
    KgText choices = {.arena = builder->arena};
    const char *word = syntax->form == KG_FORM_WORD      ? kg_token_text(builder, syntax->token)
                       : syntax->form == KG_FORM_BOOLEAN ? kg_literal_text(builder, syntax)
                                                         : "";
    for (*index = 0; field->words[*index]; ++*index)
        if (strcmp(word, field->words[*index]) == 0)
            return true;
    for (uint32_t i = 0; i < *index; i++)
        kg_text_format(&choices, "%s%s", !i ? "" : i + 1 < *index ? ", " : " or ", field->words[i]);
    kg_error(builder->context, syntax->token.location, "'%s' takes %s", field->key,
             kg_text_string(&choices));
    return false;
}

static KgExpr resolve_whole_name(KgBuilder *builder, uint32_t index) {
    const KgSyntax *syntax = kg_syntax_at(builder, index);
    if (syntax->form == KG_FORM_NAME && !syntax->child)
        return kg_resolve_name(builder, syntax->token);
    kg_error(builder->context, start_of(builder, index), "expected a name, with its sigil");
    return 0;
}

bool kg_resolve_names(KgBuilder *builder, uint32_t first, KgIds *names) {
    for (uint32_t index = first; index; index = kg_syntax_at(builder, index)->next) {
        KgExpr name = resolve_whole_name(builder, index);
        if (!name)
            return false;
        KG_PUSH(builder->kernel->arena, names, name);
    }
    return true;
}

static bool resolve_type(KgBuilder *builder, const KgField *field, uint32_t index, uint32_t *item) {
    const KgSyntax *syntax = kg_syntax_at(builder, index);
    if (syntax->form != KG_FORM_WORD) {
        kg_error(builder->context, start_of(builder, index), "'%s' takes a type", field->key);
        return false;
    }
    *item = kg_resolve_type(builder, syntax->token, NULL);
    return *item;
}

static bool resolve_item(KgBuilder *builder, const KgNode *node, const KgField *field,
                         uint32_t index, uint32_t *item) {
    const KgSyntax *syntax = kg_syntax_at(builder, index);
    switch (field->shape) {
    case KG_SHAPE_VALUE:
    case KG_SHAPE_VALUES:
        *item = kg_resolve_expr(builder, index, kg_field_type(node, field));
        return *item;
    case KG_SHAPE_NAME:
    case KG_SHAPE_NAMES:
        *item = resolve_whole_name(builder, index);
        return *item;
    case KG_SHAPE_WORD:
        return resolve_word(builder, field, syntax, item);
    case KG_SHAPE_TYPE:
        return resolve_type(builder, field, index, item);
    case KG_SHAPE_STRING:
        *item = syntax->token.name;
        if (syntax->form != KG_FORM_STRING)
            kg_error(builder->context, start_of(builder, index),
                     "'%s' takes a string in double quotes", field->key);
        return syntax->form == KG_FORM_STRING;
    default:
        return kg_resolve_number(builder, index, field->key, !!(field->flags & KG_FIELD_POSITIVE),
                                 KG_MAX_REGISTER_COUNT, item);
    }
}

static bool append_item(KgBuilder *builder, KgNode *node, const KgField *field, uint32_t syntax) {
    uint32_t item;
    KgIds *list = kg_field_address(node, field);
    if (!resolve_item(builder, node, field, syntax, &item))
        return false;
    KG_PUSH(builder->kernel->arena, list, item);
    return true;
}

static bool expect_list(KgBuilder *builder, uint32_t syntax, const char *key) {
    if (kg_syntax_at(builder, syntax)->form == KG_FORM_LIST)
        return true;
    kg_error(builder->context, start_of(builder, syntax), "'%s' takes a list in square brackets",
             key);
    return false;
}

bool kg_resolve_field(KgBuilder *builder, KgNode *node, const KgField *field, uint32_t syntax) {
    uint32_t item;
    if (field->flags & KG_FIELD_VARIADIC)
        return append_item(builder, node, field, syntax);
    if (!kg_field_is_list(field)) {
        if (!resolve_item(builder, node, field, syntax, &item))
            return false;
        kg_field_set(node, field, item);
        return true;
    }
    if (!expect_list(builder, syntax, field->key))
        return false;
    for (item = kg_syntax_at(builder, syntax)->child; item;
         item = kg_syntax_at(builder, item)->next)
        if (!append_item(builder, node, field, item))
            return false;
    return true;
}

static bool resolve_after(KgBuilder *builder, KgNode *node, uint32_t list) {
    if (!expect_list(builder, list, "after"))
        return false;
    if (!node->order)
        node->order = KG_NEW(builder->kernel->arena, KgOrder);
    node->order->has_after = true;
    for (uint32_t item = kg_syntax_at(builder, list)->child; item;
         item = kg_syntax_at(builder, item)->next) {
        const KgSyntax *label = kg_syntax_at(builder, item);
        if (label->form != KG_FORM_LABEL) {
            kg_error(builder->context, start_of(builder, item),
                     "'after' lists labels, such as #first");
            return false;
        }
        KG_PUSH(builder->kernel->arena, &node->order->after, label->token.name);
    }
    return true;
}

static bool is_key(const KgField *field) {
    return field->shape != KG_SHAPE_REGION && !(field->flags & KG_FIELD_POSITIONAL);
}

KG_COLD static const KgField *find_key(KgBuilder *builder, const KgNode *node, KgToken key) {
    KG_FOR_EACH_FIELD (field, node)
        if (is_key(field) && kg_token_is(builder, key, field->key))
            return field;
    KgSuggestion suggestion = {.wanted = kg_token_text(builder, key)};
    KG_FOR_EACH_FIELD (field, node)
        if (is_key(field))
            kg_suggestion_offer(&suggestion, field->key);
    if (kg_kinds[node->kind].section == KG_IN_CONTROL)
        kg_suggestion_offer(&suggestion, "after");
    kg_error(builder->context, key.location, "'%s' has no key '%s'%s", kg_node_name(node),
             suggestion.wanted, kg_suggestion_text(builder->context, &suggestion, ""));
    return NULL;
}

static const KgField *find_operand(KgBuilder *builder, const KgNode *node, unsigned given,
                                   uint32_t syntax) {
    KG_FOR_EACH_FIELD (field, node) {
        bool taken = given & 1;
        given >>= 1;
        if (field->flags & KG_FIELD_VARIADIC || (field->flags & KG_FIELD_POSITIONAL && !taken))
            return field;
    }
    kg_error(builder->context, start_of(builder, syntax), "one operand too many for '%s'",
             kg_node_name(node));
    return NULL;
}

static bool check_required(KgBuilder *builder, const KgNode *node, unsigned given) {
    KG_FOR_EACH_FIELD (field, node) {
        bool present = given & 1;
        given >>= 1;
        if (present || !(field->flags & KG_FIELD_REQUIRED))
            continue;
        kg_error(builder->context, node->location,
                 field->flags & KG_FIELD_POSITIONAL ? "'%s' lacks its %s operand"
                                                    : "'%s' needs %s=",
                 kg_node_name(node), field->key);
        return false;
    }
    return true;
}

static bool resolve_operand(KgBuilder *builder, KgFrame *frame, uint32_t syntax, unsigned *given) {
    enum { AFTER_BIT = 31 };
    KgNode *node = frame->node;
    KgToken key = kg_syntax_at(builder, syntax)->key;
    const KgField *field = NULL;
    if (!key.name || kg_kinds[node->kind].section != KG_IN_CONTROL ||
        !kg_token_is(builder, key, "after")) {
        field =
            key.name ? find_key(builder, node, key) : find_operand(builder, node, *given, syntax);
        if (!field)
            return false;
    }
    unsigned bit = 1U << (field ? field - kg_kinds[node->kind].fields : AFTER_BIT);
    if (key.name && *given & bit) {
        kg_error(builder->context, key.location, "'%s' is given twice",
                 kg_token_text(builder, key));
        return false;
    }
    *given |= bit;
    if (!field)
        return resolve_after(builder, node, syntax);
    if (field->flags & KG_FIELD_LATE)
        frame->late_syntax = syntax;
    return field->flags & KG_FIELD_LATE || kg_resolve_field(builder, node, field, syntax);
}

static bool resolve_sample(KgBuilder *builder, KgNode *node, uint32_t first) {
    for (uint32_t syntax = first; syntax; syntax = kg_syntax_at(builder, syntax)->next) {
        KgToken key = kg_syntax_at(builder, syntax)->key;
        if (kg_token_text(builder, key)[0] != '$') {
            kg_error(builder->context, key.name ? key.location : start_of(builder, syntax),
                     "a sample gives command arguments their values, as in $N=100");
            return false;
        }
        KgExpr parameter = kg_resolve_name(builder, key);
        KgExpr value =
            parameter ? kg_resolve_expr(builder, syntax, kg_type_of(builder->kernel, parameter))
                      : 0;
        if (!value)
            return false;
        KG_PUSH(builder->kernel->arena, &node->sample.parameters, parameter);
        KG_PUSH(builder->kernel->arena, &node->sample.values, value);
    }
    return true;
}

// It is written after B, but gives a bare literal there its type.
static bool resolve_b_type(KgBuilder *builder, KgNode *node, uint32_t first) {
    for (uint32_t syntax = first; syntax; syntax = kg_syntax_at(builder, syntax)->next) {
        KgToken key = kg_syntax_at(builder, syntax)->key;
        if (key.name && kg_token_is(builder, key, "b_type"))
            return kg_resolve_field(builder, node, find_key(builder, node, key), syntax);
    }
    return true;
}

__attribute__((noinline)) static bool match_operands(KgBuilder *builder, KgFrame *frame,
                                                     uint32_t first) {
    unsigned given = 0;
    if (frame->node->kind == KG_OP_MULTIPLY && !resolve_b_type(builder, frame->node, first))
        return false;
    for (uint32_t syntax = first; syntax; syntax = kg_syntax_at(builder, syntax)->next)
        if (!resolve_operand(builder, frame, syntax, &given))
            return false;
    return check_required(builder, frame->node, given);
}

bool kg_resolve_operands(KgBuilder *builder, KgFrame *frame, uint32_t first) {
    if (frame->node->kind == KG_DECLARE_SAMPLE)
        return resolve_sample(builder, frame->node, first);
    const KgSyntax *operand = kg_syntax_at(builder, first);
    if (frame->node->kind == KG_OP_ASSIGN && first && !operand->next && !operand->key.name) {
        frame->node->assign.value = kg_resolve_expr(builder, first, frame->node->type);
        return frame->node->assign.value; // the commonest case, which needs no matching
    }
    return match_operands(builder, frame, first);
}
