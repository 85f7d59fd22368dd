// Statements and their regions.
#include "ir/builder.h"

static const char *const section_names[] = {[KG_IN_KERNEL] = "a kernel's outer braces",
                                            [KG_IN_COORDINATES] = "'coordinates'",
                                            [KG_IN_EDGES] = "'coordinates', written with an arrow",
                                            [KG_IN_CONTROL] = "'control'"};

static void open_frame(KgBuilder *builder, KgRegion *region, KgSection section, bool skipped) {
    builder->incomplete |= skipped;
    KG_PUSH(builder->arena, &builder->frames,
            (KgFrame){.region = region,
                      .section = section,
                      .skipped = skipped,
                      .syntax_count = builder->syntax.count});
}

void kg_open_skipped(KgBuilder *builder) {
    open_frame(builder, NULL, KG_IN_CONTROL, true);
}

void kg_open_kernel(KgBuilder *builder) {
    open_frame(builder, &builder->kernel->samples, KG_IN_KERNEL, false);
}

void kg_close_region(KgBuilder *builder) {
    builder->frames.count--;
}

static bool first_of_its_kind(KgBuilder *builder, KgToken name, bool *seen) {
    if (*seen)
        kg_error(builder->context, name.location, "a kernel has only one '%s'",
                 kg_token_text(builder, name));
    bool first = !*seen;
    *seen = true;
    return first;
}

void kg_open_arguments(KgBuilder *builder, KgToken keyword) {
    const KgFrame *frame = &KG_LAST(&builder->frames);
    if (!frame->skipped && frame->section != KG_IN_KERNEL)
        kg_error(builder->context, keyword.location, "'arguments' belongs in %s",
                 section_names[KG_IN_KERNEL]);
    open_frame(builder, NULL, KG_IN_KERNEL,
               frame->skipped || frame->section != KG_IN_KERNEL ||
                   !first_of_its_kind(builder, keyword, &builder->has_arguments));
}

static const KgField *find_region(KgBuilder *builder, KgFrame *frame, KgToken name,
                                  KgLocation location) {
    const KgKindInfo *info = &kg_kinds[frame->node->kind];
    KgText form = {.arena = builder->arena};
    for (unsigned i = frame->next_region; i < info->field_count; i++) {
        const KgField *field = &info->fields[i];
        if (field->shape != KG_SHAPE_REGION)
            continue;
        frame->next_region = i + 1;
        if (kg_token_is(builder, name, field->key))
            return field;
        if (!*field->key)
            break;
    }
    KG_FOR_EACH_FIELD (field, frame->node)
        if (field->shape == KG_SHAPE_REGION)
            kg_text_format(&form, "%s%s { }", *field->key ? " " : "", field->key);
    kg_error(builder->context, location,
             form.size ? "the regions of '%s' are written%s" : "'%s' has no region%s", info->name,
             kg_text_string(&form));
    frame->node = NULL;
    return NULL;
}

void kg_open_region(KgBuilder *builder, KgToken name, KgToken brace) {
    KgFrame *frame = &KG_LAST(&builder->frames);
    KgLocation location = name.name ? name.location : brace.location;
    KgRegion *region = NULL;
    if (builder->frames.count > KG_MAX_NESTING + 1 && !frame->skipped) {
        kg_error(builder->context, location, "regions nest more than %d deep", KG_MAX_NESTING);
        frame->node = NULL;
    } else if (frame->opens && (name.name || frame->next_region++)) {
        kg_error(builder->context, location,
                 "a section has one region, without a name; start a new line here");
    } else if (frame->opens) {
        region = frame->opens;
    } else if (frame->node) {
        const KgField *field = find_region(builder, frame, name, location);
        region = field ? kg_field_address(frame->node, field) : NULL;
    }
    bool coordinates = region && region == &builder->kernel->coordinates;
    open_frame(builder, region, coordinates ? KG_IN_COORDINATES : KG_IN_CONTROL, !region);
}

static bool names_region(const KgBuilder *builder, KgToken name) {
    for (KgKind kind = 0; kind < KG_KIND_COUNT; kind++)
        for (unsigned i = 0; i < kg_kinds[kind].field_count; i++)
            if (kg_kinds[kind].fields[i].shape == KG_SHAPE_REGION &&
                kg_token_is(builder, name, kg_kinds[kind].fields[i].key))
                return true;
    return false;
}

static void report_unknown(KgBuilder *builder, KgToken name, KgSection section) {
    static const char *const nouns[] = {"section", "dimension", "edge", "operation"};
    KgSuggestion suggestion = {.wanted = kg_token_text(builder, name)};
    for (KgKind kind = 0; kind < KG_KIND_COUNT; kind++) {
        if (kg_kinds[kind].section == section) {
            kg_suggestion_offer(&suggestion, kg_kinds[kind].name);
        } else if (kg_token_is(builder, name, kg_kinds[kind].name)) {
            kg_error(builder->context, name.location, "'%s' belongs in %s", suggestion.wanted,
                     section_names[kg_kinds[kind].section]);
            return;
        }
    }
    if (section == KG_IN_KERNEL) {
        kg_suggestion_offer(&suggestion, "arguments");
        kg_suggestion_offer(&suggestion, "coordinates");
        kg_suggestion_offer(&suggestion, "control");
    }
    if (names_region(builder, name))
        kg_error(builder->context, name.location,
                 "'%s' must share the line of the '}' or ')' before it", suggestion.wanted);
    else
        kg_error(builder->context, name.location, "unknown %s '%s'%s", nouns[section],
                 suggestion.wanted, kg_suggestion_text(builder->context, &suggestion, ""));
}

static bool check_form(KgBuilder *builder, const KgStatement *statement, const KgKindInfo *info) {
    const char *problem = NULL;
    if (statement->label.name && info->section != KG_IN_CONTROL)
        problem = "takes no label; only operations do";
    else if (!statement->result != !(info->traits & KG_HAS_RESULT) &&
             !(info->traits & KG_RESULT_OPTIONAL))
        problem = statement->result ? "has no result" : "needs a result, written %name = before it";
    else if (!statement->type.name != !(info->traits & KG_TYPED))
        problem = statement->type.name ? "takes no type"
                                       : "needs a type in angle brackets, such as <f32>";
    else if (statement->result && info->section != KG_IN_CONTROL &&
             kg_syntax_at(builder, statement->result)->child)
        problem = "declares a whole name, not a part";
    if (problem)
        kg_error(builder->context, statement->name.location, "'%s' %s", info->name, problem);
    return !problem;
}

static bool declare_dimension(KgBuilder *builder, KgNode *node, KgToken name) {
    if (node->kind == KG_DIM_MACRO_TILE)
        return kg_declare(builder, name, (KgSymbol){.kind = KG_REGISTER, .node = node});
    if (node->kind == KG_DIM_USER)
        node->type = kg_symbol(builder->kernel, node->dimension.base)->pointee;
    return kg_declare(
        builder, name,
        (KgSymbol){.kind = KG_DIMENSION,
                   .type = KG_U32,
                   .node = node,
                   .register_class = node->kind == KG_DIM_FOR_LOOP ? KG_SGPR : KG_VGPR});
}

static bool define_register(KgBuilder *builder, KgNode *node, const KgSyntax *result) {
    uint32_t count = kg_result_count(builder->kernel, node);
    if (result->child || (!count && node->kind == KG_OP_SEND_LOAD)) {
        if (!builder->incomplete)
            kg_error(builder->context, result->token.location,
                     "nothing says how many elements '%s' has; allocate it first",
                     kg_token_text(builder, result->token));
        return false;
    }
    KgSymbol model = {.kind = KG_REGISTER,
                      .type = kg_result_type(node),
                      .count = count,
                      .register_class = kg_result_class(node),
                      .node = node->kind == KG_OP_ALLOCATE ? node : NULL};
    if (!model.type) // the verifier will object to the operation
        model.type = node->type;
    kg_declare(builder, result->token, model);
    node->result = builder->symbols.items[result->token.name];
    return true;
}

static bool resolve_result(KgBuilder *builder, KgNode *node, uint32_t index) {
    const KgSyntax *result = kg_syntax_at(builder, index);
    if (kg_kinds[node->kind].section != KG_IN_CONTROL)
        return declare_dimension(builder, node, result->token);
    KgName name = result->token.name;
    KgExpr known = name < builder->symbols.count ? builder->symbols.items[name] : 0;
    if (!known || known == KG_POISONED)
        return !known && define_register(builder, node, result);
    KgSymbol *symbol = kg_symbol(builder->kernel, known);
    if (!symbol->type) // a macro_tile, until now
        symbol->type = builder->kernel->terms.items[known].type = kg_result_type(node);
    node->result = kg_resolve_expr(builder, index, KG_NO_TYPE);
    return node->result;
}

static bool resolve_node_type(KgBuilder *builder, KgNode *node, KgToken word) {
    if (word.name == builder->last_type_name) {
        node->type = builder->last_type;
        return true;
    }
    node->type =
        kg_resolve_type(builder, word, kg_node_is(node, KG_PACKABLE) ? &node->packed : NULL);
    builder->last_type = node->type;
    builder->last_type_name = node->type && !node->packed ? word.name : 0;
    return node->type;
}

static bool build_node(KgBuilder *builder, KgFrame *frame, const KgStatement *statement,
                       KgKind kind) {
    if (!check_form(builder, statement, &kg_kinds[kind]))
        return false;
    KgNode *node = frame->node = kg_node_create(builder->kernel, kind, statement->name.location);
    if (statement->label.name) {
        node->order = KG_NEW(builder->kernel->arena, KgOrder);
        node->order->label = statement->label.name;
    }
    if (statement->type.name && !resolve_node_type(builder, node, statement->type))
        return false;
    if (statement->sources &&
        !(kg_resolve_names(builder, statement->sources, &node->edge.sources) &&
          kg_resolve_names(builder, statement->destinations, &node->edge.destinations)))
        return false;
    return kg_resolve_operands(builder, frame, statement->operands) &&
           (!statement->result || resolve_result(builder, node, statement->result));
}

static bool begin_section(KgBuilder *builder, KgFrame *frame, const KgStatement *statement) {
    bool control = kg_token_is(builder, statement->name, "control");
    if (!control && !kg_token_is(builder, statement->name, "coordinates"))
        return false;
    if (statement->label.name || statement->result || statement->type.name || statement->operands)
        kg_error(builder->context, statement->name.location, "'%s' is followed by its region alone",
                 kg_token_text(builder, statement->name));
    else if (first_of_its_kind(builder, statement->name,
                               control ? &builder->has_control : &builder->has_coordinates))
        frame->opens = control ? &builder->kernel->control : &builder->kernel->coordinates;
    return true;
}

void kg_begin_statement(KgBuilder *builder, const KgStatement *statement) {
    KgFrame *frame = &KG_LAST(&builder->frames);
    frame->name = statement->name;
    frame->node = NULL;
    frame->opens = NULL;
    frame->late_syntax = frame->next_region = 0;
    KgSection section =
        statement->sources && frame->section == KG_IN_COORDINATES ? KG_IN_EDGES : frame->section;
    if (frame->skipped || (section == KG_IN_KERNEL && begin_section(builder, frame, statement)))
        return;
    uint64_t key = kg_map_pair(statement->name.name, section);
    if (key != builder->last_kind_key)
        builder->last_kind_row = kg_map_get(&builder->kinds, builder->last_kind_key = key);
    uint32_t row = builder->last_kind_row;
    if (!row)
        report_unknown(builder, statement->name, section);
    else if (statement->sources && section != KG_IN_EDGES)
        kg_error(builder->context, statement->name.location,
                 "the operands of '%s' go in parentheses", kg_kinds[row - 1].name);
    else if (build_node(builder, frame, statement, row - 1))
        return;
    frame->node = NULL;
    if (statement->result)
        kg_poison(builder, kg_syntax_at(builder, statement->result)->token.name);
}

static void finish_node(KgBuilder *builder, KgFrame *frame) {
    KgNode *node = frame->node;
    bool has_launch = builder->kernel->launch;
    if (frame->late_syntax)
        KG_FOR_EACH_FIELD (field, node)
            if (field->flags & KG_FIELD_LATE)
                kg_resolve_field(builder, node, field, frame->late_syntax);
    if (node->kind != KG_DECLARE_LAUNCH)
        KG_PUSH(builder->kernel->arena, frame->region, node);
    else if (first_of_its_kind(builder, frame->name, &has_launch))
        builder->kernel->launch = node;
}

void kg_end_statement(KgBuilder *builder) {
    KgFrame *frame = &KG_LAST(&builder->frames);
    if (!frame->next_region && (frame->opens || (frame->node && kg_has_regions(frame->node))))
        kg_error(builder->context, frame->name.location,
                 "'%s' needs a region, with its '{' on the same line",
                 kg_token_text(builder, frame->name));
    else if (frame->node)
        finish_node(builder, frame);
    builder->syntax.count = frame->syntax_count;
}
