// Pipelines as text, in both directions.
#include "passes/pipeline.h"

#include <stdlib.h>

// Takes the text up to the first of `separators`, without the blanks around it.
static const char *take_word(KgContext *context, const char **text, const char *separators) {
    const char *start = *text + strspn(*text, " \t\n"), *end = start + strcspn(start, separators);
    for (*text = end; end > start && strchr(" \t\n", end[-1]);)
        end--;
    return kg_copy_string(context->arena, start, (size_t)(end - start));
}

static const KgPass *find_pass(KgContext *context, const KgPass *const *passes, const char *name) {
    for (const KgPass *const *pass = passes; *pass; pass++)
        if (strcmp((*pass)->name, name) == 0)
            return *pass;
    KgSuggestion suggestion = {.wanted = name};
    for (const KgPass *const *pass = passes; *pass; pass++)
        kg_suggestion_offer(&suggestion, (*pass)->name);
    kg_error(context, 0, "unknown pass '%s'%s", name, kg_suggestion_text(context, &suggestion, ""));
    return NULL;
}

static const KgPassOption *find_option(KgContext *context, const KgPass *pass, const char *name) {
    KgSuggestion suggestion = {.wanted = name};
    for (const KgPassOption *option = pass->options; option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return option;
        kg_suggestion_offer(&suggestion, option->name);
    }
    kg_error(context, 0, "pass '%s' has no option '%s'%s", pass->name, name,
             kg_suggestion_text(context, &suggestion, ""));
    return NULL;
}

static bool set_option(KgContext *context, KgStage *stage, const char *name, const char *value) {
    const KgPassOption *option = find_option(context, stage->pass, name);
    if (!option)
        return false;
    char *end;
    unsigned long long number = strtoull(value, &end, 10);
    if (*value < '0' || *value > '9' || *end || number > option->limit) {
        kg_error(context, 0, "option '%s' of pass '%s' takes a number from 0 to %u, not '%s'", name,
                 stage->pass->name, option->limit, value);
        return false;
    }
    stage->options[option - stage->pass->options] = (uint32_t)number;
    return true;
}

bool kg_pipeline_tune(KgContext *context, KgPipeline *pipeline, const char *name,
                      const char *value) {
    KG_FOR_EACH (KgStage, stage, pipeline)
        for (const KgPassOption *option = stage->pass->options; option->name; option++)
            if (strcmp(option->name, name) == 0 && !set_option(context, stage, name, value))
                return false;
    return true;
}

static KgStage default_stage(const KgPass *pass) {
    KgStage stage = {.pass = pass};
    for (const KgPassOption *option = pass->options; option->name; option++)
        stage.options[option - pass->options] = option->initial;
    return stage;
}

bool kg_pipeline_add(KgContext *context, KgPipeline *pipeline, const char *name,
                     const char *options) {
    const KgPass *pass = find_pass(context, pipeline->known ? pipeline->known : kg_passes, name);
    if (!pass)
        return false;
    KgStage stage = default_stage(pass);
    for (const char *at = options; at && *at; at += *at == ';') {
        const char *key = take_word(context, &at, "=;"), *value = "1";
        if (*at == '=') {
            at++;
            value = take_word(context, &at, ";");
        }
        if (!set_option(context, &stage, key, value))
            return false;
    }
    KG_PUSH(context->arena, pipeline, stage);
    return true;
}

void kg_pipeline_add_level(KgContext *context, KgPipeline *pipeline, unsigned level) {
    kg_pipeline_parse(context, pipeline, kg_levels[kg_min(level, KG_MAX_LEVEL)]);
}

static bool add_default(KgContext *context, KgPipeline *pipeline, const char *level) {
    if (!level || level[0] != 'O' || level[1] < '0' || level[1] > '0' + KG_MAX_LEVEL || level[2]) {
        kg_error(context, 0, "'default' takes a level: default<O0>, default<O1> or default<O2>");
        return false;
    }
    kg_pipeline_add_level(context, pipeline, (unsigned)(level[1] - '0'));
    return true;
}

bool kg_pipeline_parse(KgContext *context, KgPipeline *pipeline, const char *text) {
    for (const char *at = text; *at; at += *at == ',') {
        const char *name = take_word(context, &at, "<,"), *options = NULL;
        if (*at == '<') {
            at++;
            options = take_word(context, &at, ">");
            if (!*at++ || *take_word(context, &at, ",")) {
                kg_error(context, 0, "the options of '%s' must end with '>', before any ','", name);
                return false;
            }
        }
        if (!(strcmp(name, "default") == 0 ? add_default(context, pipeline, options)
                                           : kg_pipeline_add(context, pipeline, name, options)))
            return false;
    }
    return true;
}

static void print_stage(KgText *out, const KgStage *stage) {
    bool opened = false;
    kg_text_put(out, stage->pass->name);
    for (const KgPassOption *option = stage->pass->options; option->name; option++) {
        uint32_t value = stage->options[option - stage->pass->options];
        if (value == option->initial)
            continue;
        kg_text_format(out, "%c%s=%u", opened ? ';' : '<', option->name, value);
        opened = true;
    }
    kg_text_put(out, opened ? ">" : "");
}

void kg_print_pipeline(KgText *out, const KgPipeline *pipeline) {
    for (uint32_t i = 0; i < pipeline->count; i++) {
        kg_text_put(out, i ? "," : "");
        print_stage(out, &pipeline->items[i]);
    }
    kg_text_character(out, '\n');
}

void kg_print_passes(KgText *out, const KgPass *const *passes) {
    for (const KgPass *const *pass = passes; *pass; pass++) {
        kg_text_format(out, "%-24s%s\n", (*pass)->name, (*pass)->summary);
        for (const KgPassOption *option = (*pass)->options; option->name; option++)
            kg_text_format(out, "  %-22s%s (default %u)\n", option->name, option->summary,
                           option->initial);
    }
}
