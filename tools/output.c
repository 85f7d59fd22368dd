// Writing output as it is made. A regular file is written beside its target and renamed over it,
// so a failed run leaves the old one, even when that is the input.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/tool.h"

static void write_bytes(void *target, const char *bytes, size_t size) {
    KgOutput *output = target;
    while (size && !output->error) {
        ssize_t count = write(output->descriptor, bytes, size);
        if (count < 0) {
            output->error = errno;
            return;
        }
        bytes += count;
        size -= (size_t)count;
    }
}

static KgOutput *create_output(KgTool *tool, const char *name, int descriptor) {
    KgOutput *output = KG_NEW(tool->arena, KgOutput);
    *output = (KgOutput){.text = {.arena = tool->arena, .sink = write_bytes, .target = output},
                         .name = name,
                         .descriptor = descriptor,
                         .next = tool->outputs};
    return tool->outputs = output;
}

KgText *kg_open_messages(KgTool *tool) {
    return &create_output(tool, "<stderr>", STDERR_FILENO)->text;
}

// The path of `name` in the folder that holds `path`.
static char *beside(KgArena *arena, const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    int length = slash && *name != '/' ? (int)(slash + 1 - path) : 0;
    return (char *)kg_format(arena, "%.*s%s", length, path, name);
}

// Unlike realpath, this also finds a target that does not exist yet. `stat` has ruled out a cycle.
static const char *follow_links(KgArena *arena, const char *path) {
    char target[PATH_MAX];
    for (ssize_t size; (size = readlink(path, target, sizeof target)) > 0;)
        path = beside(arena, path, kg_copy_string(arena, target, (size_t)size));
    return path;
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool open_temporary(KgArena *arena, KgOutput *output, mode_t mode) {
    output->target = follow_links(arena, output->name);
    char *path = beside(arena, output->target, ".kg-XXXXXX");
    output->descriptor = mkstemp(path);
    if (output->descriptor < 0)
        return false;
    output->temporary = path;
    // Some file systems have no modes, which is no reason to fail.
    (void)fchmod(output->descriptor, mode);
    return true;
}

static bool is_open_as(const struct stat *file, int descriptor) {
    struct stat other;
    return !fstat(descriptor, &other) && file->st_dev == other.st_dev &&
           file->st_ino == other.st_ino;
}

// Sets errno on failure.
static bool open_path(KgArena *arena, KgOutput *output) {
    struct stat status;
    if (stat(output->name, &status))
        return errno == ENOENT && *output->name && open_temporary(arena, output, new_file_mode());
    // `-o /dev/stdout >>log` must append to the log, not replace it.
    for (output->descriptor = STDOUT_FILENO; output->descriptor <= STDERR_FILENO;
         output->descriptor++)
        if (is_open_as(&status, output->descriptor))
            return true;
    if (S_ISREG(status.st_mode))
        return !access(output->name, W_OK) && open_temporary(arena, output, status.st_mode & 0777);
    output->descriptor = open(output->name, O_WRONLY);
    return output->descriptor >= 0;
}

static void report(KgTool *tool, const KgOutput *output, int error) {
    kg_error(tool->context, 0, "cannot write '%s': %s", output->name, strerror(error));
}

KgOutput *kg_open_output(KgTool *tool, const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return create_output(tool, "<stdout>", STDOUT_FILENO);
    KgOutput *output = create_output(tool, path, -1);
    if (open_path(tool->arena, output))
        return output;
    report(tool, output, errno);
    return NULL;
}

bool kg_close_output(KgTool *tool, KgOutput *output) {
    kg_text_flush(&output->text);
    if (output->descriptor > STDERR_FILENO && close(output->descriptor) && !output->error)
        output->error = errno;
    if (output->temporary && !output->error && rename(output->temporary, output->target))
        output->error = errno;
    if (output->error) {
        report(tool, output, output->error);
        return false;
    }
    output->temporary = NULL;
    return true;
}

void kg_discard_outputs(const KgTool *tool) {
    for (const KgOutput *output = tool->outputs; output; output = output->next)
        if (output->temporary)
            unlink(output->temporary);
}
