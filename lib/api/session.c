// Sessions: adding passes, and parsing, running and printing for programs that link the library.
#include "api/session.h"

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/print.h"
#include "passes/pipeline.h"

// The arguments of one call, on their way through kg_context_protect.
typedef struct Call {
    KgSession *session;
    const char *name, *text;
    size_t size;
    KgPassFunction *function;
    void *data;
    uint32_t initial, limit;
} Call;

// Returns whether the work reported no error. A tool catches exhaustion itself.
static bool attempt(void (*work)(KgContext *, void *), Call call) {
    KgSession *session = call.session;
    KgContext *context = session->context;
    if (session->exhausted)
        return false;
    if (!session->borrowed)
        context->error_count = 0; // each call may report its own KG_MAX_ERRORS
    uint32_t errors = context->error_count;
    if (session->borrowed)
        work(context, &call);
    else
        session->exhausted = !kg_context_protect(context, work, &call);
    return !session->exhausted && context->error_count == errors;
}

KgSession *kg_session_within(KgContext *context) {
    KgSession *session = KG_NEW(context->arena, KgSession);
    *session = (KgSession){.context = context,
                           .printed.arena = context->arena,
                           .messages.arena = context->arena,
                           .borrowed = true};
    for (const KgPass *const *pass = kg_passes; *pass; pass++)
        KG_PUSH(context->arena, &session->passes, *pass);
    KG_PUSH(context->arena, &session->passes, NULL);
    return session;
}

static void create(KgContext *context, void *session) {
    *(KgSession **)session = kg_session_within(context);
}

KgSession *kg_session_create(unsigned interface_version) {
    KgContext *context = interface_version <= KG_INTERFACE ? kg_context_create() : NULL;
    KgSession *session = NULL;
    if (context && kg_context_protect(context, create, &session))
        session->borrowed = false;
    else if (context)
        kg_context_destroy(context);
    return session;
}

void kg_session_destroy(KgSession *session) {
    if (session && !session->borrowed)
        kg_context_destroy(session->context);
}

static const char *keep(KgContext *context, const char *text) {
    return kg_format(context->arena, "%s", text ? text : "");
}

// A name has to serve as a flag and inside -passes.
static bool check_name(KgContext *context, const char *what, const char *name) {
    if (*name >= 'a' && *name <= 'z' &&
        !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return true;
    kg_error(context, 0,
             "'%s' cannot name %s: start with a lower-case letter, and go on with "
             "those, digits and dashes",
             name, what);
    return false;
}

static bool is_taken(const KgSession *session, const char *name) {
    for (const KgPass *const *pass = session->passes.items; *pass; pass++)
        if (strcmp((*pass)->name, name) == 0)
            return true;
    return strcmp(name, "default") == 0;
}

static void add_pass(KgContext *context, void *data) {
    const Call *call = data;
    KgSession *session = call->session;
    const char *name = keep(context, call->name);
    session->newest = NULL;
    if (!check_name(context, "a pass", name))
        return;
    if (is_taken(session, name) || !call->function) {
        kg_error(context, 0,
                 call->function ? "there is a pass named '%s' already"
                                : "pass '%s' has no function",
                 name);
        return;
    }
    session->newest = KG_NEW(context->arena, KgAddedPass);
    *session->newest = (KgAddedPass){
        {.name = name, .summary = keep(context, call->text), .run = kg_run_added_pass},
        call->function,
        call->data};
    KG_LAST(&session->passes) = &session->newest->pass;
    KG_PUSH(context->arena, &session->passes, NULL);
}

bool kg_session_add_pass(KgSession *session, const char *name, const char *summary,
                         KgPassFunction *run, void *data) {
    return attempt(add_pass, (Call){session, name, summary, .function = run, .data = data});
}

static void add_option(KgContext *context, void *data) {
    const Call *call = data;
    const char *name = keep(context, call->name);
    if (!call->session->newest) {
        kg_error(context, 0, "option '%s' has no pass to belong to", name);
        return;
    }
    KgPass *pass = &call->session->newest->pass;
    KgPassOption *option = pass->options;
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    if (option->name)
        kg_error(context, 0, "pass '%s' has an option '%s' already", pass->name, name);
    else if (option == pass->options + KG_MAX_PASS_OPTIONS)
        kg_error(context, 0, "pass '%s' has more than %d options", pass->name, KG_MAX_PASS_OPTIONS);
    else if (call->initial > call->limit)
        kg_error(context, 0, "option '%s' starts above its limit", name);
    else if (check_name(context, "an option", name))
        *option = (KgPassOption){name, keep(context, call->text), call->initial, call->limit};
}

bool kg_session_add_option(KgSession *session, const char *name, const char *summary,
                           uint32_t initial, uint32_t limit) {
    return attempt(add_option, (Call){session, name, summary, .initial = initial, .limit = limit});
}

static void parse(KgContext *context, void *data) {
    const Call *call = data;
    const char *name = keep(context, call->name);
    call->session->module = NULL;
    if (call->size > KG_MAX_SOURCE_SIZE) {
        kg_error(context, 0, "'%s' is larger than %d MiB", name, KG_MAX_SOURCE_SIZE >> 20);
        return;
    }
    const char *text = kg_copy_string(context->arena, call->text, call->size);
    KgModule *module = kg_parse(context, kg_source_add(context, name, text, call->size));
    if (module && kg_verify_module(module))
        call->session->module = module;
}

bool kg_session_parse(KgSession *session, const char *name, const char *text, size_t size) {
    return attempt(parse, (Call){session, name, text, .size = size});
}

static bool has_file(KgSession *session) {
    if (!session->module)
        kg_error(session->context, 0, "the session holds no valid file");
    return session->module;
}

static void run_passes(KgContext *context, void *data) {
    const Call *call = data;
    KgSession *session = call->session;
    KgPipeline pipeline = {.known = session->passes.items};
    const KgChip *chip = call->name ? kg_find_chip(context, call->name) : NULL;
    if ((chip || !call->name) && has_file(session) &&
        kg_pipeline_parse(context, &pipeline, keep(context, call->text)) &&
        !kg_run_pipeline(&pipeline, session->module, chip, NULL))
        session->module = NULL;
}

bool kg_session_run(KgSession *session, const char *passes, const char *target) {
    return attempt(run_passes, (Call){session, .name = target, .text = passes});
}

static void print(KgContext *context, void *data) {
    (void)context;
    KgSession *session = ((const Call *)data)->session;
    session->printed.size = 0;
    if (has_file(session))
        kg_print_module(&session->printed, session->module);
    kg_text_string(&session->printed);
}

const char *kg_session_print(KgSession *session) {
    return attempt(print, (Call){.session = session}) ? session->printed.bytes : NULL;
}

static void render(KgContext *context, void *data) {
    KgText *messages = &((const Call *)data)->session->messages;
    messages->size = 0;
    kg_render_diagnostics(context, messages, "kgir", false);
    kg_text_string(messages);
}

const char *kg_session_messages(KgSession *session) {
    return attempt(render, (Call){.session = session}) ? session->messages.bytes
                                                       : "kgir: error: out of memory\n";
}
