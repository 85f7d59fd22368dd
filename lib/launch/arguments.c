#include "launch/arguments.h"

#include "ir/evaluate.h"

KgArguments *kg_arguments_create(KgArena *arena, const KgKernel *kernel) {
    KgArguments *arguments = KG_NEW(arena, KgArguments);
    uint32_t count = kernel->parameters.count;
    *arguments = (KgArguments){KG_NEW_ARRAY(arena, KgCommandArgument, count), count, arena};
    for (uint32_t i = 0; i < count; i++) {
        const KgSymbol *symbol = kg_symbol(kernel, kernel->parameters.items[i]->result);
        const char *name = kg_name_text(kernel->context, symbol->name);
        arguments->items[i] =
            (KgCommandArgument){.name = kg_copy_string(arena, name, strlen(name)) + 1,
                                .type = symbol->type,
                                .pointee = symbol->pointee};
    }
    return arguments;
}

KgArguments *kg_arguments_copy(KgArena *arena, const KgArguments *arguments) {
    KgArguments *copy = kg_copy(arena, arguments, sizeof *arguments);
    copy->items = kg_copy(arena, arguments->items, arguments->count * sizeof *arguments->items);
    copy->arena = arena;
    KG_FOR_EACH (KgCommandArgument, argument, copy)
        if (argument->array && !argument->same_as)
            argument->array = kg_array_copy(arena, argument->array);
    KG_FOR_EACH (KgCommandArgument, argument, copy)
        if (argument->same_as)
            argument->array = copy->items[argument->same_as - 1].array;
    return copy;
}

KgCommandArgument *kg_find_argument(KgContext *context, const KgArguments *arguments,
                                    const char *name) {
    KgSuggestion suggestion = {.wanted = name + (*name == '$')};
    KG_FOR_EACH (KgCommandArgument, argument, arguments) {
        if (strcmp(argument->name, suggestion.wanted) == 0)
            return argument;
        kg_suggestion_offer(&suggestion, argument->name);
    }
    kg_error(context, 0, "the kernel has no argument '%s'%s", suggestion.wanted,
             kg_suggestion_text(context, &suggestion, ""));
    return NULL;
}

const KgCommandArgument *kg_arguments_take_sample(KgArguments *arguments, KgKernel *kernel,
                                                  uint32_t index) {
    KgMap values = {0};
    const KgNode *sample = index < kernel->samples.count ? kernel->samples.items[index] : NULL;
    for (uint32_t i = 0; sample && i < sample->sample.parameters.count; i++)
        kg_map_put(arguments->arena, &values, sample->sample.parameters.items[i],
                   sample->sample.values.items[i]);
    for (uint32_t i = 0; i < arguments->count; i++) {
        KgCommandArgument *argument = &arguments->items[i];
        KgExpr value = kg_map_get(&values, kernel->parameters.items[i]->result);
        if (value && !argument->given)
            argument->given = kg_evaluate(kernel, value, NULL, NULL, &argument->bits);
        if (!argument->given && argument->type != KG_POINTER)
            return argument;
    }
    return NULL;
}
