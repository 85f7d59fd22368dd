#include "tools/pictures.h"

#include "draw/dot.h"
#include "draw/report.h"
#include "ir/print.h"
#include "passes/pipeline.h"
#include "target/target.h"

// The first stage is the file as it was written, since remarks give its line numbers.
static KgReport *need_report(KgPictures *pictures) {
    KgContext *context = pictures->tool->context;
    if (!pictures->report) {
        pictures->report = kg_report_create(context);
        kg_report_add_text(pictures->report, "Input", context->sources.items[0]->text);
    }
    return pictures->report;
}

static void observe(void *pictures, const KgPassEvent *event) {
    kg_report_add_pass(need_report(pictures), event);
}

static bool take_report(KgTool *tool, const KgOption *option, const char *value) {
    ((KgPictures *)option->data)->report_path = value;
    tool->watch_options.observer = observe;
    tool->watch_options.observer_data = option->data;
    return true;
}

static bool take_emit(KgTool *tool, const KgOption *option, const char *value) {
    KgPictures *pictures = option->data;
    pictures->dot = strcmp(value, "dot") == 0;
    if (pictures->dot || strcmp(value, "ir") == 0)
        return true;
    kg_error(tool->context, 0, "--emit takes ir or dot, not '%s'", value);
    return false;
}

void kg_add_picture_options(KgTool *tool, KgPictures *to, bool graphs) {
    const KgOption options[] = {
        {"report", "FILE", "write a web page of each pass's changes, remarks and time",
         .handle = take_report, .data = to},
        {"emit", "ir|dot", "print the IR, or both its graphs for Graphviz", .handle = take_emit,
         .data = to},
    };
    to->tool = tool;
    kg_add_options(tool, "See", options, graphs ? 2 : 1);
}

void kg_emit_module(KgText *out, const KgPictures *pictures, const KgModule *module) {
    (pictures->dot ? kg_draw_module : kg_print_module)(out, module);
}

static void add_errors(KgTool *tool, KgReport *report) {
    KgText text = {.arena = tool->arena};
    KG_FOR_EACH (const KgDiagnostic, diagnostic, &tool->context->diagnostics) {
        if (diagnostic->location)
            kg_text_format(&text, "line %u: ", kg_line_of(tool->context, diagnostic->location));
        kg_text_format(&text, "%s\n", diagnostic->message);
    }
    kg_report_add_text(report, "Errors", kg_text_string(&text));
}

void kg_finish_report(KgPictures *pictures, const char *title, const char *result) {
    KgTool *tool = pictures->tool;
    if (!pictures->report_path || !tool->context->sources.count)
        return;
    KgReport *report = need_report(pictures);
    if (tool->context->error_count)
        add_errors(tool, report);
    else if (result)
        kg_report_add_text(report, title, result);
    KgOutput *output = kg_open_output(tool, pictures->report_path);
    if (!output)
        return;
    kg_report_write(&output->text, report, tool->context->sources.items[0]->name);
    kg_close_output(tool, output);
}

void kg_finish_report_from(KgPictures *pictures, KgModule *module, const KgChip *chip) {
    KgTool *tool = pictures->tool;
    KgText result = {.arena = tool->arena};
    if (!pictures->report_path)
        return;
    if (module && !tool->context->error_count) {
        kg_print_module(&result, module);
        kg_report_add_text(need_report(pictures), "Output", kg_text_string(&result));
        result.size = 0;
        if (chip && !kg_watch_stopped(tool->watch) &&
            kg_prepare_module(module, chip, KG_MAX_LEVEL, tool->watch) &&
            !kg_watch_stopped(tool->watch))
            kg_compile_module(&result, module,
                              &(KgCompilation){chip, KG_MAX_LEVEL, .watch = tool->watch});
    }
    kg_finish_report(pictures, "Assembly", result.size ? kg_text_string(&result) : NULL);
}
