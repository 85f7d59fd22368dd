// The installed interface to new registers and operations. Replacements wait until a visit is over,
// so that no region changes under it and each is rebuilt once.
#include "api/job.h"
#include "passes/edit.h"

static KgPending *pending(KgJob *job, const KgNode *node) {
    KG_EXTEND(job->run->arena, &job->pending, job->kernel->node_count);
    return &job->pending.items[node->id];
}

static bool is_stem(const char *stem) {
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.0123456789";
    return !strchr(".0123456789", *stem) && !stem[strspn(stem, characters)];
}

KgExpr kg_job_register(KgJob *job, const char *stem, const char *type, uint32_t count,
                       const char *reg) {
    KgNode allocation = {.kind = KG_OP_ALLOCATE};
    bool changed = job->changed;
    kg_statement_set_word(job, &allocation, "reg", reg); // reads the word as the table spells it
    job->changed = changed;
    KgType given = kg_given_type(job, type, NULL);
    if (!is_stem(kg_or_empty(stem)))
        kg_misuse(job, "'%s' cannot follow the %% of a name", kg_or_empty(stem));
    if (!count || count > KG_MAX_REGISTER_COUNT)
        kg_misuse(job, "a register has from 1 to %d elements, not %u", KG_MAX_REGISTER_COUNT,
                  count);
    if (job->failed)
        return 0;
    return kg_symbol_create(job->kernel,
                            (KgSymbol){.name = kg_fresh_name(job->kernel, 0, stem),
                                       .count = count,
                                       .kind = KG_REGISTER,
                                       .type = given,
                                       .register_class = allocation.allocate.register_class});
}

static KgKind find_operation(const char *name) {
    KgKind kind = 0;
    while (kind < KG_KIND_COUNT &&
           (kg_kinds[kind].section != KG_IN_CONTROL || strcmp(kg_kinds[kind].name, name) != 0))
        kind++;
    return kind;
}

static bool is_register(KgJob *job, KgExpr expr) {
    return expr && kg_given_expr(job, expr) && kg_is_name(job->kernel, expr) &&
           kg_symbol(job->kernel, expr)->kind == KG_REGISTER;
}

KgNode *kg_statement_create(KgJob *job, const char *kind, const char *type, KgExpr result) {
    KgKind found = find_operation(kg_or_empty(kind));
    if (found == KG_KIND_COUNT) {
        kg_misuse(job, "unknown operation '%s'", kg_or_empty(kind));
        return NULL;
    }
    KgNode *node = kg_node_create(job->kernel, found,
                                  job->visited ? job->visited->location : job->kernel->location);
    if (kg_node_is(node, KG_TYPED))
        node->type = kg_given_type(job, type, kg_node_is(node, KG_PACKABLE) ? &node->packed : NULL);
    else if (*kg_or_empty(type))
        kg_misuse(job, "'%s' takes no type", kind);
    if (!kg_node_is(node, KG_HAS_RESULT) && result)
        kg_misuse(job, "'%s' has no result", kind);
    bool writes = kg_node_is(node, KG_RESULT_OPTIONAL) ? result : kg_node_is(node, KG_HAS_RESULT);
    if (writes && !is_register(job, result))
        kg_misuse(job, "'%s' needs a register, or a part of one, as its result", kind);
    node->result = result;
    pending(job, node)->unplaced = true;
    return job->failed ? NULL : node;
}

static bool given_operation(KgJob *job, const KgNode *node) {
    if (!kg_given_statement(job, node))
        return false;
    if (kg_kinds[node->kind].section == KG_IN_CONTROL)
        return true;
    kg_misuse(job, "'%s' is not an operation of the control graph", kg_statement_kind(job, node));
    return false;
}

KgNode *kg_statement_copy(KgJob *job, const KgNode *operation) {
    if (!given_operation(job, operation))
        return NULL;
    KgNode *copy = kg_node_clone(job->kernel, operation);
    copy->order = NULL;
    pending(job, copy)->unplaced = true;
    return copy;
}

bool kg_place_operation(KgJob *job, const KgNode *operation) {
    if (!given_operation(job, operation))
        return false;
    if (!pending(job, operation)->unplaced) {
        kg_misuse(job, "this '%s' has a place already; place a copy", kg_node_name(operation));
        return false;
    }
    pending(job, operation)->unplaced = false;
    return job->changed = true;
}

void kg_statement_replace(KgJob *job, KgNode *operation, KgNode *const *replacements,
                          uint32_t count) {
    if (!given_operation(job, operation))
        return;
    if (pending(job, operation)->replaced || pending(job, operation)->unplaced) {
        kg_misuse(job, "this '%s' has no place, or is replaced already", kg_node_name(operation));
        return;
    }
    KgRegion list = {0};
    pending(job, operation)->unplaced = true; // so that it may stay, once
    for (uint32_t i = 0; i < count && kg_place_operation(job, replacements[i]); i++)
        KG_PUSH(job->run->arena, &list, replacements[i]);
    *pending(job, operation) = (KgPending){.replaced = true, .replacements = list};
    job->changed = true;
}

// Returns whether it replaced any of the region's own operations.
static bool replace_once(KgJob *job, KgRegion *region) {
    KgEditor editor = {job->kernel, .region = region};
    KG_FOR_EACH (KgNode *const, node, region) {
        KgPending *entry = pending(job, *node);
        if (entry->replaced)
            kg_editor_replace(&editor, &entry->replacements);
        else
            kg_editor_keep(&editor);
        entry->replaced = false;
    }
    return kg_editor_finish(&editor);
}

void kg_apply_replacements(KgJob *job, KgRegion *region) {
    if (!job->pending.count || job->failed)
        return;
    while (replace_once(job, region)) // a replacement may have been replaced in its turn
        continue;
    KG_FOR_EACH (KgNode *const, node, region) {
        KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++)
            kg_apply_replacements(job, inner);
    }
}
