// Reading a file or standard input, whole.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "tools/tool.h"

enum { FIRST_CAPACITY = 1 << 16 };

static bool is_standard_input(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

static const char *input_name(const char *path) {
    return is_standard_input(path) ? "<stdin>" : path;
}

// Sets errno on failure; EFBIG means over the limit.
static char *read_all(KgArena *arena, int descriptor, size_t limit, size_t *size) {
    struct stat status;
    if (fstat(descriptor, &status))
        return NULL;
    size_t expected = S_ISREG(status.st_mode) ? (size_t)status.st_size : FIRST_CAPACITY;
    if (S_ISREG(status.st_mode) && expected > limit) {
        errno = EFBIG;
        return NULL;
    }
    size_t capacity = expected + 1;
    char *bytes = kg_allocate(arena, 1, capacity);
    for (*size = 0; *size <= limit;) {
        if (*size == capacity) {
            capacity += kg_min(capacity, limit + 1 - capacity);
            bytes = kg_reallocate(arena, bytes, *size, capacity);
        }
        ssize_t count = read(descriptor, bytes + *size, capacity - *size);
        if (count < 0)
            return NULL;
        if (count == 0) {
            bytes[*size] = '\0';
            return bytes;
        }
        *size += (size_t)count;
    }
    errno = EFBIG;
    return NULL;
}

char *kg_read_file(KgTool *tool, const char *path, size_t limit, size_t *size) {
    int descriptor = is_standard_input(path) ? STDIN_FILENO : open(path, O_RDONLY);
    char *bytes = descriptor < 0 ? NULL : read_all(tool->arena, descriptor, limit, size);
    if (!bytes && errno == EFBIG)
        kg_error(tool->context, 0, "cannot read '%s': it is larger than the limit of %zu MiB",
                 input_name(path), limit >> 20);
    else if (!bytes)
        kg_error(tool->context, 0, "cannot read '%s': %s", input_name(path), strerror(errno));
    if (descriptor >= 0 && !is_standard_input(path))
        close(descriptor);
    return bytes;
}

const KgSource *kg_read_source(KgTool *tool, const char *path) {
    size_t size;
    const char *text = kg_read_file(tool, path, KG_MAX_SOURCE_SIZE, &size);
    return text ? kg_source_add(tool->context, input_name(path), text, size) : NULL;
}

KgModule *kg_read_module(KgTool *tool) {
    const KgSource *source = kg_read_source(tool, tool->input);
    KgModule *module = source ? kg_parse(tool->context, source) : NULL;
    return module && kg_verify_module(module) ? module : NULL;
}
