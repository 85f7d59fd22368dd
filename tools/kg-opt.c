// kg-opt: parse, verify, run the passes that the command line names, and print.
#include "ir/print.h"
#include "passes/pipeline.h"
#include "tools/tuning.h"

typedef struct Settings {
    KgPipeline pipeline;
    KgStrings tuning;
    const char *output, *chip;
    bool disable_output, print_passes, print_pipeline;
} Settings;

static bool take_pass(KgTool *tool, const KgOption *option, const char *value) {
    return kg_pipeline_add(tool->context, option->data, option->name, value);
}

static bool take_passes(KgTool *tool, const KgOption *option, const char *value) {
    return kg_pipeline_parse(tool->context, option->data, value);
}

static bool take_level(KgTool *tool, const KgOption *option, const char *value) {
    (void)value;
    kg_pipeline_add_level(tool->context, option->data, (unsigned)(option->name[1] - '0'));
    return true;
}

static void add_options(KgTool *tool, Settings *to) {
    const KgOption general[] = {
        {"o", "FILE", "write there; a file is replaced only on success", .text = &to->output},
        {"mcpu", "TARGET", "the chip that passes may assume", .text = &to->chip},
        {"disable-output", NULL, "do not print the result", .flag = &to->disable_output},
        {"S", NULL, "accepted: the output is always text", .flag = NULL},
    };
    const KgOption pipelines[] = {
        {"passes", "'A,B<K=V;...>'", "run these passes", .handle = take_passes,
         .data = &to->pipeline},
        {"p", "PASSES", .handle = take_passes, .data = &to->pipeline},
        {"O0", NULL, "run the least that kg-llc needs", .handle = take_level,
         .data = &to->pipeline},
        {"O1", NULL, "also optimise expressions", .handle = take_level, .data = &to->pipeline},
        {"O2", NULL, "also optimise loads, stores and matrix operations", .handle = take_level,
         .data = &to->pipeline},
        {"print-passes", NULL, "list the passes and their options", .flag = &to->print_passes},
        {"print-pipeline-passes", NULL, "print what would run, as -passes takes it",
         .flag = &to->print_pipeline},
    };
    kg_add_options(tool, "Options", general, KG_COUNT_OF(general));
    kg_add_options(tool, "Pipelines", pipelines, KG_COUNT_OF(pipelines));
    for (const KgPass *const *pass = tool->passes; *pass; pass++) {
        KgOption row = {(*pass)->name,       (*pass)->options[0].name ? "K=V" : NULL,
                        (*pass)->summary,    .optional = true,
                        .handle = take_pass, .data = &to->pipeline};
        kg_add_options(tool, "Passes", &row, 1);
    }
    kg_add_tuning_options(tool, &to->tuning);
    kg_add_watch_options(tool);
}

static void print_lists(KgTool *tool, const Settings *settings) {
    KgOutput *output = kg_open_output(tool, NULL);
    if (settings->print_passes)
        kg_print_passes(&output->text, tool->passes);
    if (settings->print_pipeline)
        kg_print_pipeline(&output->text, &settings->pipeline);
    kg_close_output(tool, output);
}

static void optimise(KgTool *tool, const Settings *settings, const KgChip *chip) {
    KgModule *module = kg_read_module(tool);
    if (!module || !kg_run_pipeline(&settings->pipeline, module, chip, tool->watch) ||
        settings->disable_output)
        return;
    KgOutput *output = kg_open_output(tool, settings->output);
    if (!output)
        return;
    kg_print_module(&output->text, module);
    kg_close_output(tool, output);
}

static KgStatus run(KgTool *tool) {
    Settings settings = {.pipeline.known = tool->passes};
    add_options(tool, &settings);
    if (!kg_parse_options(tool) || !kg_start_watch(tool, NULL) ||
        !kg_apply_tuning(tool, &settings.tuning, &settings.pipeline))
        return KG_OK;
    const KgChip *chip = settings.chip ? kg_find_chip(tool->context, settings.chip) : NULL;
    if (settings.chip && !chip)
        return KG_FAILED;
    if (settings.print_passes || settings.print_pipeline)
        print_lists(tool, &settings);
    else
        optimise(tool, &settings, chip);
    return KG_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    static const KgProgram program = {
        "kg-opt", "[FILE] [--PASS...] [OPTION...]",
        "Reads kernel-graph IR, runs the passes in the order given, verifies after each, and\n"
        "prints the result. With no FILE, or -, it reads standard input.",
        run};
    return kg_tool_main(&program, argv);
}
