// kg-opt: parse, verify, run the passes that the command line names, and print.
#include "analysis/verify.h"
#include "check/expect.h"
#include "grammar/parse.h"
#include "tools/checking.h"
#include "tools/pictures.h"
#include "tools/plugins.h"
#include "tools/tuning.h"

static const char marker[] = "// -----";

typedef struct Settings {
    KgPipeline pipeline;
    KgStrings tuning;
    const char *output, *chip;
    bool disable_output, print_passes, print_pipeline;
    bool check_each, simulate, split, verify_diagnostics;
    uint64_t level; // of the back end
    KgTolerance *tolerance;
    KgPictures *pictures;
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

// As in opt, -1 lists the runs and skips none.
static bool take_bisect_limit(KgTool *tool, const KgOption *option, const char *value) {
    KgWatchOptions *options = &tool->watch_options;
    options->bisect = true;
    options->bisect_limit = UINT64_MAX;
    return strcmp(value, "-1") == 0 || kg_take_number(tool, option, value, &options->bisect_limit);
}

static void add_testing_options(KgTool *tool, Settings *to) {
    const KgOption blame[] = {
        {"opt-bisect-limit", "N", "list the runs of passes, and skip all but the first N",
         .handle = take_bisect_limit},
        {"check-each", NULL, "run the kernel after each pass; name the first to change a result",
         .flag = &to->check_each},
        {"check-back-end", "LEVEL", "then compile for -mcpu, and check the assembly too",
         .optional = true, .flag = &to->simulate, .number = &to->level},
    };
    const KgOption test[] = {
        {"split-input-file", NULL, "take the pieces between `// -----` lines one by one",
         .flag = &to->split},
        {"verify-diagnostics", NULL, "match messages with `// expected-error {{TEXT}}` comments",
         .flag = &to->verify_diagnostics},
    };
    kg_add_options(tool, "Blame", blame, KG_COUNT_OF(blame));
    kg_add_tolerance_options(tool, "Blame", &to->tolerance);
    kg_add_options(tool, "Test", test, KG_COUNT_OF(test));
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
    kg_add_plugin_option(tool);
    kg_add_options(tool, "Pipelines", pipelines, KG_COUNT_OF(pipelines));
    for (const KgPass *const *pass = tool->passes; *pass; pass++) {
        KgOption row = {(*pass)->name,       (*pass)->options[0].name ? "K=V" : NULL,
                        (*pass)->summary,    .optional = true,
                        .handle = take_pass, .data = &to->pipeline};
        kg_add_options(tool, "Passes", &row, 1);
    }
    kg_add_tuning_options(tool, &to->tuning);
    kg_add_watch_options(tool);
    add_testing_options(tool, to);
    kg_add_picture_options(tool, to->pictures, true);
}

static void print_lists(KgTool *tool, const Settings *settings) {
    KgOutput *output = kg_open_output(tool, NULL);
    if (settings->print_passes)
        kg_print_passes(&output->text, tool->passes);
    if (settings->print_pipeline)
        kg_print_pipeline(&output->text, &settings->pipeline);
    kg_close_output(tool, output);
}

typedef struct Job {
    KgTool *tool;
    const Settings *settings;
    KgCheck check;
    KgOutput *output; // opened when there is something to write
} Job;

static void print_how_to_repeat(const Job *job, uint32_t stage) {
    KgTool *tool = job->tool;
    bool named = tool->input && strcmp(tool->input, "-") != 0;
    kg_note(tool->context, 0, "this shows it again%s:", named ? "" : ", given the same input");
    kg_flush_messages(tool);
    kg_print_command(tool, "kg-opt", tool->input, &job->check, stage);
    kg_text_format(tool->messages, "%s --check-each --disable-output\n",
                   job->settings->split ? " --split-input-file" : "");
}

static KgStatus run_passes(const Job *job, KgModule *module) {
    const KgCheck *check = &job->check;
    if (!job->settings->check_each)
        return kg_run_pipeline(check->pipeline, module, check->chip, check->watch) ? KG_OK
                                                                                   : KG_FAILED;
    KgBlame blame = kg_check_pipeline(check, module);
    if (blame.verdict == KG_VERDICT_SAME || blame.verdict == KG_VERDICT_ERROR)
        return blame.verdict ? KG_FAILED : KG_OK;
    if (!job->settings->verify_diagnostics)
        print_how_to_repeat(job, blame.stage);
    return KG_FAULTED;
}

// NULL if there is to be no output, or after reporting why there can be none.
static KgText *output_of(Job *job) {
    if (!job->output && !job->settings->disable_output)
        job->output = kg_open_output(job->tool, job->settings->output);
    return job->output ? &job->output->text : NULL;
}

// Each piece has its own count of errors, so that none of them hides another's.
static KgStatus optimise_piece(Job *job, const KgSource *piece) {
    KgContext *context = job->tool->context;
    context->error_count = 0;
    KgModule *module = kg_parse(context, piece);
    KgStatus status = module && kg_verify_module(module) ? run_passes(job, module) : KG_FAILED;
    bool has_result = status == KG_OK;
    if (job->settings->verify_diagnostics) {
        kg_verify_diagnostics(context, piece);
        status = context->error_count ? KG_FAILED : KG_OK;
    }
    KgText *out = status == KG_OK ? output_of(job) : NULL;
    if (out && has_result)
        kg_emit_module(out, job->settings->pictures, module);
    kg_finish_report_from(job->settings->pictures, module, job->check.chip);
    kg_flush_messages(job->tool);
    return status == KG_OK && context->error_count ? KG_FAILED : status;
}

// Where the line ends if it holds the marker and blanks alone, or NULL.
static const char *after_marker(const char *line) {
    line += strspn(line, " \t");
    if (strncmp(line, marker, strlen(marker)) != 0)
        return NULL;
    line += strlen(marker) + strspn(line + strlen(marker), " \t\r");
    return *line == '\n' ? line + 1 : *line ? NULL : line;
}

// The pieces keep their locations in the whole file.
static KgStatus optimise_pieces(Job *job, const KgSource *source) {
    KgStatus worst = KG_OK;
    const char *start = source->text, *end = start + source->size;
    for (const char *line = start;;) {
        const char *next = after_marker(line);
        if (!next && line < end) {
            line = memchr(line, '\n', (size_t)(end - line));
            line = line ? line + 1 : end;
            continue;
        }
        KgSource piece = {
            source->name, kg_copy_string(job->tool->arena, start, (size_t)(line - start)),
            (uint32_t)(line - start), .start = source->start + (KgLocation)(start - source->text)};
        KgStatus status = optimise_piece(job, &piece);
        worst = status > worst ? status : worst;
        if (!next || !(job->settings->disable_output || output_of(job)))
            return next ? KG_FAILED : worst;
        if (job->output)
            kg_text_format(&job->output->text, "%s\n", marker);
        start = line = next;
    }
}

static KgStatus optimise(KgTool *tool, const Settings *settings, const KgChip *chip) {
    Job job = {tool, settings,
               .check = {&settings->pipeline, chip, tool->watch, settings->tolerance,
                         .simulate = settings->simulate, .level = (unsigned)settings->level}};
    const KgSource *source = kg_read_source(tool, tool->input);
    if (!source)
        return KG_FAILED;
    KgStatus status =
        settings->split ? optimise_pieces(&job, source) : optimise_piece(&job, source);
    // What is written in place shows the good pieces even if others failed.
    if (job.output && (status == KG_OK || !job.output->temporary))
        kg_close_output(tool, job.output);
    return status;
}

static const char *usage_problem(const Settings *settings) {
    if (settings->tolerance && !settings->check_each)
        return "--rtol and --atol need --check-each";
    if (settings->simulate && !(settings->check_each && settings->chip))
        return "--check-back-end needs --check-each and -mcpu";
    if (settings->pictures->report_path && (settings->split || settings->verify_diagnostics))
        return "--report goes with neither --split-input-file nor --verify-diagnostics";
    return settings->level > KG_MAX_LEVEL ? "--check-back-end takes a level: 0, 1 or 2" : NULL;
}

static KgStatus run(KgTool *tool) {
    if (!kg_load_plugins(tool))
        return KG_FAILED;
    Settings settings = {.pipeline.known = tool->passes,
                         .level = KG_MAX_LEVEL,
                         .pictures = KG_NEW(tool->arena, KgPictures)};
    add_options(tool, &settings);
    if (!kg_parse_options(tool))
        return KG_OK;
    if (usage_problem(&settings)) {
        kg_error(tool->context, 0, "%s", usage_problem(&settings));
        return KG_FAILED;
    }
    tool->watch_options.keep_remarks = settings.verify_diagnostics;
    if (!kg_start_watch(tool, NULL) || !kg_apply_tuning(tool, &settings.tuning, &settings.pipeline))
        return KG_FAILED;
    const KgChip *chip = settings.chip ? kg_find_chip(tool->context, settings.chip) : NULL;
    if (settings.chip && !chip)
        return KG_FAILED;
    if (!settings.print_passes && !settings.print_pipeline)
        return optimise(tool, &settings, chip);
    print_lists(tool, &settings);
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
