// The builder's life, and what a kernel declares outside its two graphs.
#include "ir/builder.h"

KgBuilder *kg_builder_create(KgContext *context, const KgSource *source) {
    KgArena *arena = kg_arena_create(context);
    KgBuilder *builder = KG_NEW(arena, KgBuilder);
    *builder = (KgBuilder){.context = context,
                           .arena = arena,
                           .source = source,
                           .module = kg_module_create(context),
                           .spelling = {.arena = arena}};
    KG_EXTEND(arena, &builder->syntax, 1);
    for (KgKind kind = 0; kind < KG_KIND_COUNT; kind++) {
        KgName name = kg_intern_string(context, kg_kinds[kind].name);
        kg_map_put(arena, &builder->kinds, kg_map_pair(name, kg_kinds[kind].section), kind + 1);
    }
    return builder;
}

KgModule *kg_builder_finish(KgBuilder *builder) {
    KgModule *module = builder->module;
    kg_arena_destroy(builder->arena);
    return module;
}

void kg_poison(KgBuilder *builder, KgName name) {
    KG_EXTEND(builder->arena, &builder->symbols, (size_t)name + 1);
    if (!builder->symbols.items[name])
        builder->symbols.items[name] = KG_POISONED;
}

bool kg_declare(KgBuilder *builder, KgToken name, KgSymbol model) {
    if (name.name >= builder->symbols.count)
        KG_EXTEND(builder->arena, &builder->symbols, (size_t)name.name + 64);
    KgExpr *binding = &builder->symbols.items[name.name];
    if (*binding && *binding != KG_POISONED) {
        const KgNode *earlier = kg_declaration(builder->kernel, *binding);
        kg_error(builder->context, name.location, "'%s' is already defined",
                 kg_token_text(builder, name));
        if (earlier)
            kg_note(builder->context, earlier->location, "the first definition is here");
        return false;
    }
    model.name = name.name;
    *binding = kg_symbol_create(builder->kernel, model);
    if (model.node)
        model.node->result = *binding;
    return true;
}

void kg_build_kernel(KgBuilder *builder, KgToken keyword, KgToken name) {
    if (!kg_token_is(builder, keyword, "kernel"))
        kg_error(builder->context, keyword.location, "expected 'kernel', not '%s'",
                 kg_token_text(builder, keyword));
    KgLocation earlier = kg_map_get(&builder->kernel_names, name.name);
    if (earlier) {
        kg_error(builder->context, name.location, "there is already a kernel '%s'",
                 kg_token_text(builder, name));
        kg_note(builder->context, earlier, "the first is here");
    }
    kg_map_put(builder->arena, &builder->kernel_names, name.name, name.location);
    if (builder->kernel)
        KG_FOR_EACH (const KgExpr, symbol, &builder->kernel->symbols)
            builder->symbols.items[kg_symbol(builder->kernel, *symbol)->name] = 0;
    builder->kernel = kg_kernel_create(builder->module, name.name, name.location);
    builder->has_arguments = builder->has_coordinates = builder->has_control = builder->incomplete =
        false;
}

static void build_promise(KgBuilder *builder, KgNode *node, const KgSyntax *promise) {
    const char *word = kg_token_text(builder, promise->token);
    bool aligns = strcmp(word, "align") == 0,
         takes_number = aligns || strcmp(word, "multiple_of") == 0;
    uint32_t *number = aligns ? &node->parameter.align : &node->parameter.multiple_of;
    if (takes_number && promise->child && !*number) {
        kg_resolve_number(builder, promise->child, word, 1, UINT32_MAX, number);
    } else if (takes_number) {
        kg_error(builder->context, promise->token.location,
                 "write '%s' once, with its number in parentheses", word);
    } else if (kg_token_is(builder, promise->token, "may_alias") && !promise->child) {
        node->parameter.may_alias = true;
    } else {
        kg_error(builder->context, promise->token.location,
                 "'%s' is no promise; there are align(N), multiple_of(N) and may_alias", word);
    }
}

void kg_build_parameter(KgBuilder *builder, KgToken name, KgToken type, KgToken pointee,
                        uint32_t promises) {
    KgSymbol model = {.kind = KG_PARAMETER,
                      .node = kg_node_create(builder->kernel, KG_DECLARE_PARAMETER, name.location)};
    if (kg_token_is(builder, type, "ptr") != (pointee.name != 0)) {
        kg_error(builder->context, type.location,
                 "a pointer's type is written ptr<T>, as in ptr<f32>");
    } else if (pointee.name) {
        model.pointee = kg_resolve_type(builder, pointee, NULL);
        model.type = model.pointee ? KG_POINTER : KG_NO_TYPE;
    } else {
        model.type = kg_resolve_type(builder, type, NULL);
    }
    for (uint32_t promise = promises; promise; promise = kg_syntax_at(builder, promise)->next)
        build_promise(builder, model.node, kg_syntax_at(builder, promise));
    if (!model.type)
        kg_poison(builder, name.name);
    else if (kg_declare(builder, name, model))
        KG_PUSH(builder->kernel->arena, &builder->kernel->parameters, model.node);
    builder->syntax.count = 1;
}

void kg_build_argument(KgBuilder *builder, KgToken name, uint32_t value) {
    const KgFrame *frame = &KG_LAST(&builder->frames);
    KgExpr expr = frame->skipped ? 0 : kg_resolve_expr(builder, value, KG_NO_TYPE);
    builder->syntax.count = frame->syntax_count;
    if (!expr) {
        kg_poison(builder, name.name);
        return;
    }
    KgKernel *kernel = builder->kernel;
    KgSymbol model = {.kind = KG_ARGUMENT,
                      .type = kg_type_of(kernel, expr),
                      .node = kg_node_create(kernel, KG_DECLARE_ARGUMENT, name.location)};
    model.node->argument.value = expr;
    if (model.type == KG_POINTER)
        model.pointee = kg_symbol(kernel, expr)->pointee;
    if (kg_declare(builder, name, model))
        KG_PUSH(kernel->arena, &kernel->arguments, model.node);
}
