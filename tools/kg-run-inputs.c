#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/literal.h"
#include "tools/kg-run.h"

static bool check_extents(KgTool *tool, const char *flag, const char *text) {
    if (text && *text && !text[strspn(text, "0123456789, ")])
        return true;
    kg_error(tool->context, 0, "--signature needs --%s with one to three numbers, such as 4,2",
             flag);
    return false;
}

// The signature is in the language's own syntax, so the parser reads it.
static KgModule *describe_foreign(KgTool *tool, const KgRunSettings *settings) {
    if (!check_extents(tool, "grid", settings->grid) ||
        !check_extents(tool, "workgroup", settings->workgroup))
        return NULL;
    if (strpbrk(settings->signature, "{}")) {
        kg_error(tool->context, 0, "--signature takes a list such as '$a: ptr<f32>, $n: u32'");
        return NULL;
    }
    const char *text = kg_format(tool->context->arena,
                                 "kernel @foreign(%s) {\nlaunch(workgroup=[%s], grid=[%s])\n}\n",
                                 settings->signature, settings->workgroup, settings->grid);
    KgModule *module =
        kg_parse(tool->context, kg_source_add(tool->context, "<command line>", text, strlen(text)));
    return module && kg_verify_module(module) ? module : NULL;
}

static bool choose_kernel(KgTool *tool, const KgModule *module, const char *name, uint32_t *index) {
    KgSuggestion suggestion = {.wanted = name ? name + (*name == '@') : ""};
    KgText names = {.arena = tool->arena};
    for (*index = 0; *index < module->kernels.count; ++*index) {
        const char *own = kg_name_text(tool->context, module->kernels.items[*index]->name) + 1;
        if (name ? strcmp(own, suggestion.wanted) == 0 : module->kernels.count == 1)
            return true;
        kg_suggestion_offer(&suggestion, own);
        kg_text_format(&names, " %s", own);
    }
    if (name)
        kg_error(tool->context, 0, "the input has no kernel '%s'%s", suggestion.wanted,
                 kg_suggestion_text(tool->context, &suggestion, ""));
    else if (names.size)
        kg_error(tool->context, 0, "the input has several kernels; choose one with --kernel:%.400s",
                 kg_text_string(&names));
    else
        kg_error(tool->context, 0, "the input has no kernel");
    return false;
}

KgModule *kg_run_read_module(KgTool *tool, const KgRunSettings *settings, uint32_t *index) {
    *index = 0;
    if (settings->signature)
        return describe_foreign(tool, settings);
    KgModule *module = kg_read_module(tool);
    return module && choose_kernel(tool, module, settings->kernel, index) ? module : NULL;
}

KgCommandArgument *kg_run_split_assignment(KgTool *tool, const KgArguments *arguments,
                                           const char *flag, const char *text, const char **value) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1]) {
        kg_error(tool->context, 0, "%s takes NAME=VALUE, not '%s'", flag, text);
        return NULL;
    }
    *value = equals + 1;
    return kg_find_argument(tool->context, arguments,
                            kg_copy_string(tool->arena, text, (size_t)(equals - text)));
}

bool kg_run_need_buffer(KgTool *tool, const KgCommandArgument *argument, const char *flag) {
    if (argument && argument->type != KG_POINTER)
        kg_error(tool->context, 0, "%s takes a buffer, and '%s' is a scalar", flag, argument->name);
    return argument && argument->type == KG_POINTER;
}

static bool read_buffer(KgTool *tool, KgCommandArgument *argument, const char *path) {
    size_t size;
    char *bytes = kg_read_file(tool, path, (size_t)1 << 34, &size);
    if (!bytes)
        return false;
    const char *problem =
        kg_read_npy(tool->arena, bytes, size, argument->pointee, &argument->array);
    if (problem)
        kg_error(tool->context, 0, "cannot take '%s' for '%s': %s", path, argument->name, problem);
    return !problem;
}

static bool share_buffer(KgTool *tool, const KgArguments *arguments, KgCommandArgument *argument,
                         const char *name) {
    const KgCommandArgument *owner = kg_find_argument(tool->context, arguments, name);
    if (!kg_run_need_buffer(tool, owner, "'@'"))
        return false;
    owner = owner->same_as ? &arguments->items[owner->same_as - 1] : owner;
    if (owner == argument || owner->pointee != argument->pointee) {
        kg_error(tool->context, 0, "'%s' can share only the buffer of another pointer to %s",
                 argument->name, kg_type_name(argument->pointee));
        return false;
    }
    argument->same_as = (uint32_t)(owner - arguments->items) + 1;
    KG_FOR_EACH (KgCommandArgument, other, arguments)
        if (other->same_as == argument - arguments->items + 1)
            other->same_as = argument->same_as;
    return true;
}

static bool read_argument(KgTool *tool, const KgArguments *arguments, const char *text) {
    const char *value;
    KgCommandArgument *argument = kg_run_split_assignment(tool, arguments, "--arg", text, &value);
    if (!argument)
        return false;
    if (argument->given || argument->array || argument->same_as) {
        kg_error(tool->context, 0, "--arg gives '%s' twice", argument->name);
        return false;
    }
    if (argument->type == KG_POINTER)
        return *value == '@' ? share_buffer(tool, arguments, argument, value + 1)
                             : read_buffer(tool, argument, value);
    const char *problem = kg_read_literal(tool->arena, value, argument->type, &argument->bits);
    if (problem)
        kg_error(tool->context, 0, "--arg %s: %s", argument->name, problem);
    argument->given = true;
    return !problem;
}

KgArguments *kg_run_read_arguments(KgTool *tool, const KgRunSettings *settings, KgKernel *kernel) {
    KgArguments *arguments = kg_arguments_create(tool->arena, kernel);
    bool valid = true;
    KG_FOR_EACH (const char *const, text, &settings->arguments)
        valid &= read_argument(tool, arguments, *text);
    kg_arguments_take_sample(arguments, kernel, 0);
    return valid ? arguments : NULL;
}
