#include "support/diagnostic.h"

#include <ctype.h>

#include "support/context.h"

enum { LINE_WIDTH = 160, MAX_MESSAGE_SIZE = 600, MAX_SPELLING = 64 };

// A message may quote a name of any length; its two ends say what is wrong.
static const char *shorten(KgArena *arena, const char *message, size_t size) {
    if (size <= MAX_MESSAGE_SIZE)
        return message;
    int head = MAX_MESSAGE_SIZE / 2;
    const char *tail = message + size - MAX_MESSAGE_SIZE / 2;
    while (head && kg_continues_character(message[head]))
        head--;
    while (kg_continues_character(*tail))
        tail++;
    return kg_format(arena, "%.*s...%s", head, message, tail);
}

void kg_report_list(KgContext *context, KgSeverity severity, KgLocation location,
                    const char *format, va_list arguments) {
    context->error_count += severity == KG_ERROR;
    if (context->error_count > KG_MAX_ERRORS) {
        if (context->error_count == KG_MAX_ERRORS + 1 && severity == KG_ERROR)
            KG_PUSH(context->arena, &context->diagnostics,
                    (KgDiagnostic){KG_NOTE, 0, "too many errors; the rest are not shown"});
        return;
    }
    KgText text = {.arena = context->arena};
    kg_text_format_list(&text, format, arguments);
    const char *message = shorten(context->arena, kg_text_string(&text), text.size);
    KG_PUSH(context->arena, &context->diagnostics, (KgDiagnostic){severity, location, message});
}

void kg_report(KgContext *context, KgSeverity severity, KgLocation location, const char *format,
               ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_report_list(context, severity, location, format, arguments);
    va_end(arguments);
}

// Control characters in a file must not reach the terminal.
static void put_visible(KgText *out, char byte) {
    if (byte == '\t')
        kg_text_character(out, ' ');
    else
        kg_text_append(out, (unsigned char)byte < ' ' || byte == 0x7f ? "?" : &byte, 1);
}

static bool ends_line(const KgSource *source, const char *at) {
    return at == source->text + source->size || *at == '\n' || (*at == '\r' && at[1] == '\n');
}

static void render_line(KgText *out, const KgPosition *position, bool colour) {
    const char *at = position->line_start;
    size_t width = 0, caret = position->column - 1;
    if (caret >= LINE_WIDTH - 4) {
        for (at = position->at, caret = 3; caret < LINE_WIDTH / 2;)
            caret += !kg_continues_character(*--at);
        kg_text_put(out, "...");
        width = 3;
    }
    for (size_t bytes = 0; !ends_line(position->source, at); at++) {
        width += !kg_continues_character(*at);
        if (width > LINE_WIDTH - 3 || ++bytes > (size_t)LINE_WIDTH * 4) {
            kg_text_put(out, "...");
            break;
        }
        put_visible(out, *at);
    }
    kg_text_character(out, '\n');
    kg_text_spaces(out, caret);
    kg_text_put(out, colour ? "\033[1;32m^\033[0m\n" : "^\n");
}

static void render(KgContext *context, KgText *out, const KgDiagnostic *diagnostic,
                   const char *program, bool colour) {
    static const struct {
        const char *name, *colour;
    } severities[] = {[KG_ERROR] = {"error", "\033[31m"},
                      [KG_WARNING] = {"warning", "\033[35m"},
                      [KG_REMARK] = {"remark", "\033[34m"},
                      [KG_NOTE] = {"note", "\033[36m"}};
    KgPosition position = kg_locate(context, diagnostic->location);
    kg_text_put(out, colour ? "\033[1m" : "");
    if (position.source)
        kg_text_format(out, "%s:%u:%u: ", position.source->name, position.line, position.column);
    else
        kg_text_format(out, "%s: ", program);
    kg_text_format(out, "%s%s: %s", colour ? severities[diagnostic->severity].colour : "",
                   severities[diagnostic->severity].name, colour ? "\033[0m" : "");
    for (const char *byte = diagnostic->message; *byte; byte++)
        put_visible(out, *byte);
    kg_text_character(out, '\n');
    if (position.source)
        render_line(out, &position, colour);
}

void kg_render_diagnostics(KgContext *context, KgText *out, const char *program, bool colour) {
    KG_FOR_EACH (const KgDiagnostic, diagnostic, &context->diagnostics)
        render(context, out, diagnostic, program, colour);
    context->diagnostics.count = 0;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Edit distance in which a swap of neighbours costs one and case costs nothing.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][MAX_SPELLING + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void kg_suggestion_offer(KgSuggestion *suggestion, const char *candidate) {
    size_t wanted = strnlen(suggestion->wanted, MAX_SPELLING + 1);
    size_t length = strnlen(candidate, MAX_SPELLING + 1);
    if (wanted > MAX_SPELLING || length > MAX_SPELLING)
        return;
    size_t distance = edit_distance(suggestion->wanted, wanted, candidate, length);
    bool abbreviates = wanted >= 3 && strncmp(suggestion->wanted, candidate, wanted) == 0;
    bool near = abbreviates || distance <= (wanted + 1) / 3;
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *kg_suggestion_text(KgContext *context, const KgSuggestion *suggestion,
                               const char *prefix) {
    if (!suggestion->best)
        return "";
    return kg_format(context->arena, "; did you mean '%s%s'?", prefix, suggestion->best);
}
