// The command line. One table gives the parser, its suggestions and --help.
#include <errno.h>
#include <stdlib.h>

#include "tools/tool.h"

enum { HELP_COLUMN = 31 };

void kg_add_options(KgTool *tool, const char *heading, const KgOption *options, size_t count) {
    for (size_t i = 0; i < count; i++) {
        KG_PUSH(tool->arena, &tool->options, options[i]);
        KG_LAST(&tool->options).heading = heading;
    }
}

// Either number works; these are the ones that LLVM's users know with a single dash.
static const char *dashes(const char *name) {
    return strlen(name) <= 2 || strcmp(name, "mcpu") == 0 || strcmp(name, "passes") == 0 ? "-"
                                                                                         : "--";
}

static void print_option(KgTool *tool, KgText *out, const KgOption *option) {
    const char *joint = option->optional ? "[=" : option->name[1] ? "=" : " ";
    const char *form = kg_format(tool->arena, "  %s%s%s%s%s", dashes(option->name), option->name,
                                 option->value ? joint : "", option->value ? option->value : "",
                                 option->value && option->optional ? "]" : "");
    kg_text_format(out, "%-*s  %s\n", HELP_COLUMN - 2, form, option->help);
}

static void print_help(KgTool *tool, KgText *out) {
    const KgProgram *program = tool->program;
    kg_text_format(out, "usage: %s %s\n\n%s\n", program->name, program->usage, program->summary);
    const char *heading = "";
    KG_FOR_EACH (const KgOption, option, &tool->options) {
        if (!option->help)
            continue;
        if (strcmp(heading, option->heading) != 0)
            kg_text_format(out, "\n%s:\n", heading = option->heading);
        print_option(tool, out, option);
    }
}

// Handles --help and --version, either of which ends the run.
static bool describe(KgTool *tool, const KgOption *option, const char *value) {
    (void)value;
    KgOutput *output = kg_open_output(tool, NULL);
    if (option->name[0] == 'h')
        print_help(tool, &output->text);
    else
        kg_text_format(&output->text, "%s (%s) %s\n", tool->program->name, PACKAGE_NAME,
                       PACKAGE_VERSION);
    kg_close_output(tool, output);
    return false;
}

static const KgOption *find_option(KgTool *tool, const char *word, int dash_count, size_t length) {
    KgSuggestion suggestion = {.wanted = kg_copy_string(tool->arena, word + dash_count, length)};
    KG_FOR_EACH (const KgOption, option, &tool->options)
        if (strcmp(option->name, suggestion.wanted) == 0)
            return option;
    KG_FOR_EACH (const KgOption, option, &tool->options)
        kg_suggestion_offer(&suggestion, option->name);
    kg_error(tool->context, 0, "unknown option '%.*s%s'%s", dash_count, word, suggestion.wanted,
             suggestion.best
                 ? kg_suggestion_text(tool->context, &suggestion, dashes(suggestion.best))
                 : "; --help lists the options");
    return NULL;
}

bool kg_take_number(KgTool *tool, const KgOption *option, const char *value, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(value, &end, strncmp(value, "0x", 2) == 0 ? 16 : 10);
    if (*value >= '0' && *value <= '9' && !*end && !errno)
        return true;
    kg_error(tool->context, 0, "'%s%s' takes a whole number from 0 to 2^64 - 1, not '%s'",
             dashes(option->name), option->name, value);
    return false;
}

static bool take_value(KgTool *tool, const KgOption *option, const char *value) {
    if (option->flag)
        *option->flag = true;
    if (option->text && value)
        *option->text = value;
    if (option->list && value)
        KG_PUSH(tool->arena, option->list, value);
    if (option->number && value && !kg_take_number(tool, option, value, option->number))
        return false;
    return !option->handle || option->handle(tool, option, value);
}

static bool take_option(KgTool *tool, const char *word) {
    int dash_count = word[1] == '-' ? 2 : 1;
    const char *name = word + dash_count, *end = name + strcspn(name, "=");
    const KgOption *option = find_option(tool, word, dash_count, (size_t)(end - name));
    if (!option)
        return false;
    const char *value = *end ? end + 1 : NULL;
    if (value && !option->value) {
        kg_error(tool->context, 0, "'%.*s' takes no value", (int)(end - word), word);
        return false;
    }
    if (!value && option->value && !option->optional) {
        if (!*tool->arguments) {
            kg_error(tool->context, 0, "'%s' needs a value: %s", word, option->value);
            return false;
        }
        value = *tool->arguments++;
    }
    return take_value(tool, option, value);
}

static bool take_input(KgTool *tool, const char *word) {
    if (tool->input) {
        kg_error(tool->context, 0, "more than one input: '%s' and '%s'", tool->input, word);
        return false;
    }
    tool->input = word;
    return true;
}

bool kg_parse_options(KgTool *tool) {
    static const KgOption about[] = {
        {"help", NULL, "show this text", .handle = describe},
        {"h", .handle = describe},
        {"version", NULL, "show the version", .handle = describe},
    };
    kg_add_options(tool, "About", about, KG_COUNT_OF(about));
    for (bool options_ended = false; *tool->arguments;) {
        const char *word = *tool->arguments++;
        bool is_option = !options_ended && word[0] == '-' && word[1];
        if (is_option && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!(is_option ? take_option(tool, word) : take_input(tool, word)))
            return false;
    }
    return true;
}
