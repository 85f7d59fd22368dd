// A program's life: its context, its messages, its signals and its exit status.
#include "tools/tool.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "passes/pass.h"

static const KgTool *running;

static void end_on_signal(int number) {
    kg_discard_outputs(running);
    (void)raise(number);
}

// No signal may leave half a file behind. A closed pipe ends us silently even if our parent
// ignores the signal, and a file size limit is an ordinary write error.
static void handle_signals(void (*handler)(int)) {
    static const int endings[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND}, inherited;
    for (size_t i = 0; i < KG_COUNT_OF(endings); i++) {
        sigaction(endings[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN || endings[i] == SIGPIPE)
            sigaction(endings[i], &action, NULL);
    }
    (void)signal(SIGXFSZ, SIG_IGN);
}

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void kg_flush_messages(KgTool *tool) {
    kg_render_diagnostics(tool->context, tool->messages, tool->program->name, tool->colour);
    kg_text_flush(tool->messages);
}

static void run(KgContext *context, void *data) {
    KgTool *tool = data;
    tool->arena = context->arena;
    tool->messages = kg_open_messages(tool);
    tool->status = tool->program->run(tool);
    kg_flush_messages(tool);
    kg_watch_report(tool->watch);
    if (context->error_count && tool->status == KG_OK)
        tool->status = KG_FAILED;
}

int kg_tool_main(const KgProgram *program, char **argv) {
    static KgTool tool;
    tool = (KgTool){.program = program,
                    .context = kg_context_create(),
                    .arguments = argv + (argv[0] != NULL),
                    .colour = wants_colour(),
                    .passes = kg_passes};
    running = &tool;
    handle_signals(end_on_signal);
    if (!tool.context || !kg_context_protect(tool.context, run, &tool)) {
        (void)fprintf(stderr, "%s: error: out of memory\n", program->name);
        tool.status = KG_FAILED;
    }
    kg_discard_outputs(&tool);
    tool.outputs = NULL;
    if (tool.context)
        kg_context_destroy(tool.context);
    return (int)tool.status;
}
