#include "check/expect.h"

#include <regex.h>
#include <stdlib.h>

static const char directive[] = "expected-";
static const char *const severities[] = {
    [KG_ERROR] = "error", [KG_WARNING] = "warning", [KG_REMARK] = "remark", [KG_NOTE] = "note"};

typedef struct Expectation {
    KgSeverity severity;
    KgLocation location;
    uint32_t own_line;
    int64_t line;  // of the message; 0 for one without a location
    int direction; // 1 for `@below` and -1 for `@above`
    const char *text;
    const char *pattern; // of an `-re` one
    bool met;
    uint32_t next; // one more than the index of the next for that line
} Expectation;

typedef struct Verifier {
    KgContext *context;
    KgArena *arena;
    const KgSource *source;
    KG_VECTOR(Expectation) expectations;
    KgMap first_for_line;
} Verifier;

static bool take(const char **at, const char *word) {
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static bool read_place(Expectation *expectation, const char **at) {
    expectation->line = expectation->own_line;
    if (!take(at, "@"))
        return true;
    if (take(at, "unknown")) {
        expectation->line = 0;
        return true;
    }
    if (**at != '+' && **at != '-') {
        expectation->direction = take(at, "below") ? 1 : -take(at, "above");
        return expectation->direction;
    }
    char *end;
    long offset = strtol(*at, &end, 10);
    bool valid = end != *at && offset > -expectation->line && offset < INT32_MAX;
    expectation->line += valid ? offset : 0;
    *at = end;
    return valid;
}

// Only what stands in an inner {{ }} is a regular expression.
static const char *make_pattern(KgArena *arena, const char *text) {
    KgText pattern = {.arena = arena};
    while (*text) {
        const char *end = strncmp(text, "{{", 2) == 0 ? strstr(text, "}}") : NULL;
        if (end) {
            end += strspn(end + 2, "}");
            kg_text_format(&pattern, "(%.*s)", (int)(end - text - 2), text + 2);
            text = end + 2;
        } else {
            kg_text_put(&pattern, strchr("\\^$.[|()*+?{", *text) ? "\\" : "");
            kg_text_character(&pattern, *text++);
        }
    }
    return kg_text_string(&pattern);
}

// Returns what is wrong with the rest of the directive, or NULL.
static const char *read_rest(KgArena *arena, Expectation *expectation, const char **at) {
    bool is_pattern = take(at, "-re");
    *at += strspn(*at, " \t");
    if (!read_place(expectation, at))
        return "the place must be a line of the file as @+N or @-N, or @above, @below or @unknown";
    *at += strspn(*at, " \t");
    if (!take(at, "{{"))
        return "the expected text must follow in {{ }}";
    // It ends at the last }} before the next directive.
    const char *end = strstr(*at, "}}"), *limit = end ? strstr(end, directive) : NULL;
    if (!end)
        return "the expected text has no closing }} on its line";
    for (const char *later; (later = strstr(end + 1, "}}")) && (!limit || later < limit);)
        end = later;
    expectation->text = kg_copy_string(arena, *at, (size_t)(end - *at));
    *at = end + 2;
    if (!is_pattern)
        return NULL;
    regex_t regex;
    expectation->pattern = make_pattern(arena, expectation->text);
    if (regcomp(&regex, expectation->pattern, REG_EXTENDED | REG_NOSUB))
        return "the regular expression is not valid";
    regfree(&regex);
    return NULL;
}

static void read_line(Verifier *verifier, const char *line, KgLocation start) {
    for (const char *at = strstr(line, "//"); at && (at = strstr(at, directive));) {
        Expectation expectation = {.location = start + (KgLocation)(at - line)};
        at += strlen(directive);
        while (expectation.severity <= KG_NOTE && !take(&at, severities[expectation.severity]))
            expectation.severity++;
        if (expectation.severity > KG_NOTE)
            continue;
        expectation.own_line = kg_line_of(verifier->context, expectation.location);
        const char *problem = read_rest(verifier->arena, &expectation, &at);
        if (problem)
            kg_error(verifier->context, expectation.location, "%s", problem);
        else
            KG_PUSH(verifier->arena, &verifier->expectations, expectation);
    }
}

// `@above` and `@below` pass over lines that hold directives themselves.
static void resolve_lines(Verifier *verifier) {
    KgMap taken = {0};
    KG_FOR_EACH (const Expectation, expectation, &verifier->expectations)
        kg_map_put(verifier->arena, &taken, expectation->own_line, 1);
    for (uint32_t i = verifier->expectations.count; i--;) {
        Expectation *expectation = &verifier->expectations.items[i];
        while (expectation->direction && kg_map_get(&taken, (uint64_t)expectation->line))
            expectation->line += expectation->direction;
        expectation->next = kg_map_get(&verifier->first_for_line, (uint64_t)expectation->line);
        kg_map_put(verifier->arena, &verifier->first_for_line, (uint64_t)expectation->line, i + 1);
    }
}

static bool matches(const Expectation *expectation, const char *message) {
    regex_t regex;
    if (!expectation->pattern || regcomp(&regex, expectation->pattern, REG_EXTENDED | REG_NOSUB))
        return strstr(message, expectation->text);
    bool found = regexec(&regex, message, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

static bool meet(Verifier *verifier, const KgDiagnostic *diagnostic) {
    const KgSource *source = verifier->source;
    bool inside = diagnostic->location - source->start <= source->size;
    uint32_t line = inside ? kg_line_of(verifier->context, diagnostic->location) : 0;
    for (uint32_t next = kg_map_get(&verifier->first_for_line, line); next;) {
        Expectation *expectation = &verifier->expectations.items[next - 1];
        if (!expectation->met && expectation->severity == diagnostic->severity &&
            matches(expectation, diagnostic->message))
            return expectation->met = true;
        next = expectation->next;
    }
    return false;
}

void kg_verify_diagnostics(KgContext *context, const KgSource *source) {
    Verifier verifier = {context, kg_arena_create(context), .source = source};
    uint32_t count = context->diagnostics.count;
    KgDiagnostic *given = KG_NEW_ARRAY(verifier.arena, KgDiagnostic, count);
    for (uint32_t i = 0; i < count; i++)
        given[i] = context->diagnostics.items[i];
    context->diagnostics.count = context->error_count = 0;
    for (size_t at = 0, length; at < source->size; at += length + 1) {
        length = strcspn(source->text + at, "\n");
        read_line(&verifier, kg_copy_string(verifier.arena, source->text + at, length),
                  source->start + (KgLocation)at);
    }
    resolve_lines(&verifier);
    for (uint32_t i = 0; i < count; i++)
        if (!meet(&verifier, &given[i]))
            kg_error(context, given[i].location, "unexpected %s: %s", severities[given[i].severity],
                     given[i].message);
    KG_FOR_EACH (const Expectation, expectation, &verifier.expectations)
        if (!expectation->met)
            kg_error(context, expectation->location, "expected %s \"%s\" was not produced",
                     severities[expectation->severity], expectation->text);
    kg_arena_destroy(verifier.arena);
}
