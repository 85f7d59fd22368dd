#include "object/program.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { STREAMS = STDERR_FILENO + 1, MAX_COMPLAINT = 2000 };

static bool check_scratch_file(KgContext *context, bool worked) {
    if (!worked)
        kg_error(context, 0, "cannot use a temporary file: %s", strerror(errno));
    return worked;
}

FILE *kg_open_scratch_file(KgContext *context) {
    FILE *file = tmpfile();
    check_scratch_file(context, file != NULL);
    return file;
}

bool kg_read_scratch_file(KgContext *context, FILE *file, KgText *out) {
    char bytes[BUFSIZ];
    ssize_t count;
    for (off_t at = 0; (count = pread(fileno(file), bytes, sizeof bytes, at)) > 0; at += count)
        kg_text_append(out, bytes, (size_t)count);
    return check_scratch_file(context, count == 0);
}

static bool fill(KgContext *context, FILE *file, const KgText *text) {
    return check_scratch_file(context, fwrite(text->bytes, 1, text->size, file) == text->size &&
                                           fseek(file, 0, SEEK_SET) == 0);
}

// Returns an errno value.
static int spawn(const char **arguments, FILE *const streams[STREAMS], int *status) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int stream = 0; !error && stream < STREAMS; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(streams[stream]), stream);
    pid_t child = 0;
    if (!error)
        error = posix_spawnp(&child, *arguments, &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return !error && waitpid(child, status, 0) < 0 ? errno : error;
}

static void report_failure(KgContext *context, const char *name, int status, FILE *complaints) {
    if (WIFSIGNALED(status))
        kg_error(context, 0, "%s was ended by signal %d", name, WTERMSIG(status));
    else
        kg_error(context, 0, "%s failed with status %d", name, WEXITSTATUS(status));
    KgText text = {.arena = context->arena};
    kg_read_scratch_file(context, complaints, &text);
    const char *line = kg_text_string(&text);
    for (size_t length; *line && line - text.bytes < MAX_COMPLAINT; line += length) {
        line += strspn(line, "\n");
        if ((length = strcspn(line, "\n")))
            kg_note(context, 0, "%.*s", (int)length, line);
    }
}

static bool run(KgContext *context, const KgOutsideProgram *program, const char **arguments,
                FILE *const streams[STREAMS]) {
    int error = ENOENT, status = 0;
    for (size_t i = 0; error == ENOENT && i < KG_COUNT_OF(program->names) && program->names[i];
         i++) {
        *arguments = program->names[i];
        error = spawn(arguments, streams, &status);
    }
    if (error == ENOENT)
        kg_error(context, 0, "cannot find %s in PATH; Debian has it in the package %s", *arguments,
                 program->package);
    else if (error)
        kg_error(context, 0, "cannot run %s: %s", *arguments, strerror(error));
    else if (status)
        report_failure(context, *arguments, status, streams[STDERR_FILENO]);
    return !error && !status;
}

bool kg_run_program(KgContext *context, const KgOutsideProgram *program, const char **arguments,
                    const KgText *input, KgText *output) {
    FILE *streams[STREAMS];
    int count = 0;
    while (count < STREAMS && (streams[count] = kg_open_scratch_file(context)))
        count++;
    bool worked = count == STREAMS && fill(context, streams[STDIN_FILENO], input) &&
                  run(context, program, arguments, streams) &&
                  kg_read_scratch_file(context, streams[STDOUT_FILENO], output);
    while (count)
        (void)fclose(streams[--count]);
    return worked;
}
