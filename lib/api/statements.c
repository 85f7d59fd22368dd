// The installed interface to statements. It reaches their fields through ir/table.h alone, so a new
// kind of statement needs nothing here.
#include "api/job.h"

#define SHAPE(name) (1U << KG_SHAPE_##name)
enum {
    NAMES = SHAPE(NAME) | SHAPE(NAMES),
    NUMBERS = SHAPE(NUMBER) | SHAPE(NUMBERS),
    WORDS = SHAPE(WORD) | SHAPE(TYPE),
    EXPRESSIONS = SHAPE(VALUE) | SHAPE(VALUES) | NAMES | NUMBERS,
};

// The text has an arrow between these, so the table has no keys for them.
static const KgField edge_ends[] = {
    {"sources", KG_SHAPE_NAMES, .offset = offsetof(KgNode, edge.sources)},
    {"destinations", KG_SHAPE_NAMES, .offset = offsetof(KgNode, edge.destinations)},
};

bool kg_given_statement(KgJob *job, const KgNode *statement) {
    if (!statement)
        kg_misuse(job, "a statement is NULL");
    return statement;
}

const char *kg_statement_kind(KgJob *job, const KgNode *statement) {
    if (!kg_given_statement(job, statement))
        return "";
    if (statement->kind == KG_DECLARE_PARAMETER)
        return "parameter";
    return statement->kind == KG_DECLARE_ARGUMENT ? "argument" : kg_node_name(statement);
}

const char *kg_statement_section(KgJob *job, const KgNode *statement) {
    static const char *const names[] = {[KG_IN_KERNEL] = "declarations",
                                        [KG_IN_COORDINATES] = "dimensions",
                                        [KG_IN_EDGES] = "edges",
                                        [KG_IN_CONTROL] = "operations"};
    return kg_given_statement(job, statement) ? names[kg_kinds[statement->kind].section] : "";
}

const char *kg_statement_type(KgJob *job, const KgNode *statement) {
    if (!kg_given_statement(job, statement) || !kg_node_is(statement, KG_TYPED))
        return "";
    const KgTypeInfo *type = &kg_types[statement->type];
    return statement->packed ? type->packed_name : type->name;
}

KgExpr kg_statement_result(KgJob *job, const KgNode *statement) {
    return kg_given_statement(job, statement) ? statement->result : 0;
}

static const KgField *field_at(const KgNode *statement, uint32_t index) {
    const KgKindInfo *kind = &kg_kinds[statement->kind];
    if (index < kind->field_count)
        return &kind->fields[index];
    index -= kind->field_count;
    return kg_is_edge(statement) && index < KG_COUNT_OF(edge_ends) ? &edge_ends[index] : NULL;
}

static const char *key_of(const KgField *field) {
    return *field->key ? field->key : "body";
}

const char *kg_statement_key(KgJob *job, const KgNode *statement, uint32_t index) {
    const KgField *field = kg_given_statement(job, statement) ? field_at(statement, index) : NULL;
    return field ? key_of(field) : NULL;
}

static const KgField *find_field(KgJob *job, const KgNode *statement, const char *key) {
    if (!kg_given_statement(job, statement))
        return NULL;
    KgSuggestion suggestion = {.wanted = kg_or_empty(key)};
    const KgField *field;
    for (uint32_t index = 0; (field = field_at(statement, index)); index++) {
        if (strcmp(key_of(field), suggestion.wanted) == 0)
            return field;
        kg_suggestion_offer(&suggestion, key_of(field));
    }
    kg_misuse(job, "'%s' has no key '%s'%s", kg_statement_kind(job, statement), suggestion.wanted,
              kg_suggestion_text(job->kernel->context, &suggestion, ""));
    return NULL;
}

static bool has_shape(const KgField *field, unsigned shapes) {
    return field && shapes >> field->shape & 1;
}

static const KgField *writable_field(KgJob *job, KgNode *statement, const char *key,
                                     unsigned shapes, const char *what) {
    const KgField *field = find_field(job, statement, key);
    if (has_shape(field, shapes))
        return field;
    kg_misuse(job, "'%s' does not take %s", kg_or_empty(key), what);
    return NULL;
}

// An operand that is a number, such as an axis, may be 0; for a key, 0 means absent.
static uint32_t item_count(const KgNode *statement, const KgField *field) {
    if (kg_field_is_list(field))
        return ((const KgIds *)kg_field_address(statement, field))->count;
    return kg_field_get(statement, field) ||
           (field->shape == KG_SHAPE_NUMBER && field->flags & KG_FIELD_POSITIONAL);
}

KgExpr kg_statement_get(KgJob *job, const KgNode *statement, const char *key, uint32_t index) {
    const KgField *field = find_field(job, statement, key);
    if (!has_shape(field, EXPRESSIONS) || index >= item_count(statement, field))
        return 0;
    uint32_t item = kg_field_is_list(field)
                        ? ((const KgIds *)kg_field_address(statement, field))->items[index]
                        : kg_field_get(statement, field);
    return has_shape(field, NUMBERS) ? kg_constant(job->kernel, KG_U32, item) : item;
}

// Refuses what the parser would, which the verifier therefore does not expect.
static bool to_item(KgJob *job, const KgField *field, KgExpr expr, uint32_t *item) {
    *item = expr;
    if (!kg_given_expr(job, expr))
        return false;
    if (has_shape(field, NAMES) && kg_term(job->kernel, expr).op != KG_SYMBOL) {
        kg_misuse(job, "'%s' takes a name, not '%s'", field->key, kg_expr_string(job, expr));
        return false;
    }
    if (!has_shape(field, NUMBERS))
        return true;
    uint64_t bits, lowest = !!(field->flags & KG_FIELD_POSITIVE);
    if (kg_is_constant(job->kernel, expr, &bits) && bits >= lowest &&
        bits <= KG_MAX_REGISTER_COUNT) {
        *item = (uint32_t)bits;
        return true;
    }
    kg_misuse(job, "'%s' takes a literal from %u to %d", field->key, (unsigned)lowest,
              KG_MAX_REGISTER_COUNT);
    return false;
}

void kg_statement_set(KgJob *job, KgNode *statement, const char *key, uint32_t index, KgExpr expr) {
    const KgField *field = writable_field(job, statement, key, EXPRESSIONS, "an expression");
    uint32_t item = 0;
    if (!field || (expr && !to_item(job, field, expr, &item)))
        return;
    KgIds *list = kg_field_is_list(field) ? kg_field_address(statement, field) : NULL;
    if (index > (list ? list->count : 0)) {
        kg_misuse(job, "'%s' has no place for an item %u", key, index);
        return;
    }
    job->changed |= kg_statement_get(job, statement, key, index) != expr;
    if (!list)
        kg_field_set(statement, field, item);
    else if (!expr)
        list->count = index;
    else if (index < list->count)
        list->items[index] = item;
    else
        KG_PUSH(job->kernel->arena, list, item);
}

const char *kg_statement_word(KgJob *job, const KgNode *statement, const char *key) {
    const KgField *field = find_field(job, statement, key);
    if (!has_shape(field, WORDS | SHAPE(STRING)))
        return "";
    uint32_t value = kg_field_get(statement, field);
    if (field->shape == KG_SHAPE_TYPE)
        return value ? kg_type_name(value) : "";
    return field->words
               ? field->words[value]
               : kg_format(job->run->arena, "%s", kg_name_text(job->kernel->context, value));
}

static bool find_word(const KgField *field, const char *word, uint32_t *value) {
    if (field->shape == KG_SHAPE_TYPE)
        return (*value = kg_type_named(word, NULL)) || !*word;
    for (*value = 0; field->words[*value]; ++*value)
        if (strcmp(field->words[*value], word) == 0)
            return true;
    return false;
}

void kg_statement_set_word(KgJob *job, KgNode *statement, const char *key, const char *word) {
    const KgField *field = writable_field(job, statement, key, WORDS, "a word");
    uint32_t value;
    if (!field || !find_word(field, kg_or_empty(word), &value)) {
        kg_misuse(job, "'%s' does not take '%s'", kg_or_empty(key), kg_or_empty(word));
        return;
    }
    job->changed |= kg_field_get(statement, field) != value;
    kg_field_set(statement, field, value);
}

KgNode *kg_statement_child(KgJob *job, const KgNode *statement, const char *key, uint32_t index) {
    const KgField *field = find_field(job, statement, key);
    if (!has_shape(field, SHAPE(REGION)))
        return NULL;
    const KgRegion *region = kg_field_address(statement, field);
    return index < region->count ? region->items[index] : NULL;
}

void kg_statement_append(KgJob *job, KgNode *statement, const char *key, KgNode *operation) {
    const KgField *field = writable_field(job, statement, key, SHAPE(REGION), "operations");
    if (field && kg_place_operation(job, operation))
        KG_PUSH(job->kernel->arena, (KgRegion *)kg_field_address(statement, field), operation);
}
