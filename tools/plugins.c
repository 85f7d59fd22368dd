// Loads pass plugins. The program exports the functions of kgir.h, and nothing else, to them.
#include "tools/plugins.h"

#include <dlfcn.h>

#include "api/session.h"

static const char flag[] = "load-pass-plugin";

// Returns false after reporting that the library is no plugin, or one for a later release.
static bool check_interface(KgTool *tool, const char *path, void *library) {
    unsigned (*interface)(void) = (unsigned (*)(void))dlsym(library, "kg_plugin_interface");
    if (!interface || !dlsym(library, "kg_plugin_register")) {
        kg_error(tool->context, 0, "'%s' is not a kgir plugin: it has no KG_PLUGIN", path);
        return false;
    }
    if (interface() <= KG_INTERFACE)
        return true;
    kg_error(tool->context, 0,
             "'%s' was built for version %u of the plugin interface, and this %s has version %d; "
             "rebuild it against this release's kgir.h",
             path, interface(), tool->program->name, KG_INTERFACE);
    return false;
}

static void *open_plugin(KgTool *tool, const char *path) {
    // Without a slash, dlopen would search the system's folders and not this one.
    const char *file = strchr(path, '/') ? path : kg_format(tool->arena, "./%s", path);
    void *library = dlopen(file, RTLD_NOW);
    if (library)
        return check_interface(tool, path, library) ? library : NULL;
    const char *why = kg_format(tool->arena, "%s", dlerror());
    if (strncmp(why, file, strlen(file)) == 0 && why[strlen(file)] == ':')
        why += strlen(file) + strlen(": ");
    // A function that this release lacks is better explained by the version.
    library = dlopen(file, RTLD_LAZY);
    if (!library || check_interface(tool, path, library))
        kg_error(tool->context, 0, "cannot load the plugin '%s': %s", path, why);
    return NULL;
}

static bool load(KgTool *tool, KgSession *session, const char *path) {
    void *library = open_plugin(tool, path);
    if (!library)
        return false;
    uint32_t known = session->passes.count;
    ((void (*)(KgSession *))dlsym(library, "kg_plugin_register"))(session);
    session->newest = NULL;
    if (tool->context->error_count)
        kg_note(tool->context, 0, "in the plugin '%s'", path);
    else if (session->passes.count == known)
        kg_error(tool->context, 0, "the plugin '%s' adds no pass", path);
    KG_PUSH(tool->arena, &tool->plugins, path);
    tool->passes = session->passes.items;
    return !tool->context->error_count;
}

// The file that this argument names, with the next if need be, or NULL.
static const char *plugin_named(char *const *argument) {
    const char *word = *argument;
    if (*word != '-')
        return NULL;
    word += word[1] == '-' ? 2 : 1;
    if (strncmp(word, flag, strlen(flag)) != 0)
        return NULL;
    word += strlen(flag);
    return *word == '=' ? word + 1 : *word ? NULL : argument[1];
}

bool kg_load_plugins(KgTool *tool) {
    KgSession *session = kg_session_within(tool->context);
    for (char **argument = tool->arguments; *argument && strcmp(*argument, "--") != 0; argument++) {
        const char *path = plugin_named(argument);
        if (path && !load(tool, session, path))
            return false;
    }
    return true;
}

// By now all flags are known, so this is where a pass that is named like one shows.
static bool check_flags(KgTool *tool, const KgOption *own, const char *value) {
    (void)own;
    (void)value;
    for (const KgPass *const *pass = tool->passes; *pass; pass++) {
        KG_FOR_EACH (const KgOption, option, &tool->options) {
            if ((*pass)->run != kg_run_added_pass || option->help == (*pass)->summary ||
                strcmp(option->name, (*pass)->name) != 0)
                continue;
            kg_error(tool->context, 0, "a plugin's pass is named '%s', like an option of %s",
                     option->name, tool->program->name);
            return false;
        }
    }
    return true;
}

void kg_add_plugin_option(KgTool *tool) {
    const KgOption option = {flag, "FILE.so", "add that plugin's passes", .handle = check_flags};
    kg_add_options(tool, "Extend", &option, 1);
}
