// kg-reduce: shrink a file while a script accepts it, or while a pass or a back end gets it wrong.
#include "tools/kg-reduce.h"

#include <limits.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "interp/interpreter.h"
#include "ir/print.h"
#include "reduce/reduce.h"
#include "tools/plugins.h"
#include "tools/tuning.h"

enum {
    FIRST_SECONDS = 60, // for the input; candidates get what follows from the time that it took
    LEAST_SECONDS = 5,
    SECONDS_GROWTH = 5,
    QUICK_STEP_LIMIT = 1 << 14,
    LARGE_LINES = 64,
};

typedef struct Settings {
    KgPipeline pipeline;
    KgStrings tuning, script_arguments;
    const char *output, *chip, *script;
    KgTolerance *tolerance;
    uint64_t timeout;
    unsigned level;
    bool has_level;
} Settings;

typedef struct Reduction {
    KgTool *tool;
    const Settings *settings;
    KgTester tester;
    KgPipeline pipeline; // that the tester runs
    KgOutcome wanted;
    bool saves; // the output is a regular file, which always holds the best result so far
    bool on_terminal;
    uint32_t tests, lines;
} Reduction;

static bool take_passes(KgTool *tool, const KgOption *option, const char *value) {
    return kg_pipeline_parse(tool->context, option->data, value);
}

static bool take_level(KgTool *tool, const KgOption *option, const char *value) {
    (void)tool;
    (void)value;
    Settings *settings = option->data;
    settings->level = (unsigned)(option->name[1] - '0');
    return settings->has_level = true;
}

static void add_options(KgTool *tool, Settings *to) {
    const KgOption general[] = {
        {"o", "FILE", "write there, each time the result gets smaller", .text = &to->output},
        {"timeout", "SECONDS", "the time that one test may take", .number = &to->timeout},
    };
    const KgOption script[] = {
        {"test", "SCRIPT", "keep what makes `SCRIPT FILE` exit 0", .text = &to->script},
        {"test-arg", "WORD", "pass this to the script, before FILE", .list = &to->script_arguments},
    };
    const KgOption alone[] = {
        {"passes", "'A,B<K=V;...>'", "keep what one of these passes gets wrong",
         .handle = take_passes, .data = &to->pipeline},
        {"p", "PASSES", .handle = take_passes, .data = &to->pipeline},
        {"mcpu", "TARGET", "then compile, and run the assembly on a simulator", .text = &to->chip},
        {"O0", NULL, "then run the passes of kg-llc -O0", .handle = take_level, .data = to},
        {"O1", NULL, "then run those of -O1", .handle = take_level, .data = to},
        {"O2", NULL, "then run those of -O2 (the default with -mcpu)", .handle = take_level,
         .data = to},
    };
    kg_add_options(tool, "Options", general, KG_COUNT_OF(general));
    kg_add_plugin_option(tool);
    kg_add_options(tool, "With a script", script, KG_COUNT_OF(script));
    kg_add_options(tool, "By itself", alone, KG_COUNT_OF(alone));
    kg_add_tolerance_options(tool, "By itself", &to->tolerance);
    kg_add_tuning_options(tool, &to->tuning);
}

static const char *usage_problem(const Settings *settings) {
    bool alone = settings->pipeline.count || settings->chip || settings->has_level;
    if (settings->script && (alone || settings->tolerance || settings->tuning.count))
        return "--test leaves the testing to the script, so it takes no passes, target or "
               "tolerance";
    if (!settings->script && settings->script_arguments.count)
        return "--test-arg needs --test";
    return settings->script || alone ? NULL : "say what to keep, with --test, -passes or -mcpu";
}

static bool set_up_tester(Reduction *reduction) {
    KgTool *tool = reduction->tool;
    const Settings *settings = reduction->settings;
    KgTester *tester = &reduction->tester;
    *tester = (KgTester){.tool = tool, .seconds = (unsigned)kg_min(settings->timeout, UINT_MAX)};
    if (settings->script) {
        bool is_here = !strchr(settings->script, '/') && !access(settings->script, F_OK);
        KG_PUSH(tool->arena, &tester->script,
                kg_format(tool->arena, "%s%s", is_here ? "./" : "", settings->script));
        KG_FOR_EACH (const char *const, word, &settings->script_arguments)
            KG_PUSH(tool->arena, &tester->script, *word);
        return true;
    }
    reduction->pipeline = settings->pipeline;
    if (settings->chip || settings->has_level)
        kg_pipeline_add_level(tool->context, &reduction->pipeline, settings->level);
    tester->check = (KgCheck){&reduction->pipeline,
                              settings->chip ? kg_find_chip(tool->context, settings->chip) : NULL,
                              .tolerance = settings->tolerance, .level = settings->level};
    tester->check.simulate = tester->check.chip;
    tester->seconds = tester->seconds ? tester->seconds : FIRST_SECONDS;
    return kg_apply_tuning(tool, &settings->tuning, &reduction->pipeline) &&
           !tool->context->error_count;
}

static bool went_well(const KgOutcome *outcome) {
    return !outcome->signal && !outcome->status && !outcome->blame.verdict;
}

// Without a script, the same stage must go wrong in the same way.
static bool is_wanted(const Reduction *reduction, const KgOutcome *outcome) {
    const KgOutcome *wanted = &reduction->wanted;
    if (reduction->tester.script.count)
        return went_well(outcome);
    return outcome->signal == wanted->signal && outcome->status == wanted->status &&
           outcome->timed_out == wanted->timed_out && outcome->wording == wanted->wording &&
           outcome->blame.verdict == wanted->blame.verdict &&
           outcome->blame.stage == wanted->blame.stage;
}

static const char *describe(KgArena *arena, const KgOutcome *outcome) {
    static const char *const verdicts[] = {[KG_VERDICT_ERROR] = "gives this error",
                                           [KG_VERDICT_FAULT] = "adds a fault",
                                           [KG_VERDICT_RESULT] = "changes a result"};
    if (outcome->timed_out)
        return "runs out of time";
    if (outcome->signal)
        return kg_format(arena, "crashes (%s)", strsignal(outcome->signal));
    return outcome->status ? kg_format(arena, "exits with status %d", outcome->status)
                           : verdicts[outcome->blame.verdict];
}

// Leaves out the stages after the one that goes wrong, and takes the lowest limits that still show
// it: candidates often loop for ever.
static bool narrow_check(Reduction *reduction, const char *text, time_t seconds) {
    KgTester *tester = &reduction->tester;
    uint32_t stage = reduction->wanted.blame.stage;
    if (stage == KG_NO_STAGE || stage < reduction->pipeline.count) {
        reduction->pipeline.count = stage + 1;
        tester->check.simulate = false;
    }
    if (!reduction->settings->timeout)
        tester->seconds =
            LEAST_SECONDS + SECONDS_GROWTH * (reduction->wanted.timed_out ? 0 : seconds);
    for (uint64_t limit = QUICK_STEP_LIMIT; limit < KG_DEFAULT_STEP_LIMIT; limit *= 16) {
        KgOutcome outcome;
        tester->check.step_limit = limit;
        if (!kg_tester_run(tester, text, NULL, &outcome))
            return false;
        if (is_wanted(reduction, &outcome))
            return true;
    }
    tester->check.step_limit = 0;
    return true;
}

static bool test_input(Reduction *reduction, const char *text) {
    KgTool *tool = reduction->tool;
    KgTester *tester = &reduction->tester;
    const KgOutcome *outcome = &reduction->wanted;
    time_t start = time(NULL);
    if (!kg_tester_run(tester, text, "<input as printed>", &reduction->wanted))
        return false;
    if (tester->script.count && !went_well(outcome))
        kg_error(tool->context, 0, "'%s' must exit 0 on the input, as kg-opt prints it, but it %s",
                 reduction->settings->script, describe(tool->arena, outcome));
    if (tester->script.count)
        return went_well(outcome);
    if (went_well(outcome)) {
        kg_error(tool->context, 0, "there is nothing to reduce: no crash, error or changed result");
        return false;
    }
    uint32_t stage = outcome->blame.stage;
    kg_note(tool->context, 0, "shrinking while %s %s",
            stage == KG_NO_STAGE ? "the interpreter"
                                 : kg_stage_name(tool->arena, &tester->check, stage),
            describe(tool->arena, outcome));
    return narrow_check(reduction, text, time(NULL) - start);
}

static uint32_t count_lines(const char *text) {
    uint32_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

// NULL clears the line.
static void show_progress(const Reduction *reduction, const char *step) {
    KgText *out = reduction->tool->messages;
    if (!reduction->on_terminal)
        return;
    kg_text_put(out, "\r\033[K");
    if (step)
        kg_text_format(out, "%u lines after %u tests; %s", reduction->lines, reduction->tests,
                       step);
    kg_text_flush(out);
}

static bool write_result(KgTool *tool, KgOutput *output, const char *text) {
    if (!output)
        return false;
    kg_text_put(&output->text, text);
    return kg_close_output(tool, output);
}

static KgAnswer ask(void *data, const char *candidate, const char *step) {
    Reduction *reduction = data;
    KgTool *tool = reduction->tool;
    KgOutcome outcome;
    show_progress(reduction, step);
    if (!kg_tester_run(&reduction->tester, candidate, NULL, &outcome))
        return KG_ANSWER_STOP;
    reduction->tests++;
    if (!is_wanted(reduction, &outcome))
        return KG_ANSWER_NO;
    reduction->lines = count_lines(candidate);
    if (reduction->saves &&
        !write_result(tool, kg_open_output(tool, reduction->settings->output), candidate))
        return KG_ANSWER_STOP;
    return KG_ANSWER_YES;
}

static void print_how_to_show(const Reduction *reduction) {
    KgTool *tool = reduction->tool;
    const KgCheck *check = &reduction->tester.check;
    const Settings *settings = reduction->settings;
    kg_note(tool->context, 0, "this shows it%s:", reduction->saves ? "" : ", given the result");
    kg_flush_messages(tool);
    kg_print_command(tool, "kg-opt", reduction->saves ? settings->output : NULL, check,
                     KG_NO_STAGE);
    kg_text_put(tool->messages, " --check-each --disable-output\n");
    kg_text_flush(tool->messages);
}

// Edge values make a test several times slower. A large file goes as far as it can without them.
static const char *shrink(Reduction *reduction, const char *text) {
    KgTester *tester = &reduction->tester;
    KgContext *context = reduction->tool->context;
    if (!tester->script.count && reduction->lines >= LARGE_LINES) {
        KgOutcome outcome;
        tester->check.ordinary_only = true;
        if (kg_tester_run(tester, text, NULL, &outcome) && is_wanted(reduction, &outcome))
            text = kg_reduce(context, text, ask, reduction);
        tester->check.ordinary_only = false;
    }
    bool stopped = kg_tester_interruption() || context->error_count;
    return stopped ? text : kg_reduce(context, text, ask, reduction);
}

static void reduce(Reduction *reduction, const char *text) {
    KgTool *tool = reduction->tool;
    KgOutput *output = kg_open_output(tool, reduction->settings->output);
    if (!output || !test_input(reduction, text))
        return;
    reduction->saves = output->temporary;
    reduction->on_terminal = isatty(STDERR_FILENO);
    reduction->lines = count_lines(text);
    kg_flush_messages(tool);
    const char *best = shrink(reduction, text);
    show_progress(reduction, NULL);
    if (!write_result(tool, output, best))
        return;
    kg_note(tool->context, 0, "%s%u lines became %u, in %u test%s",
            kg_tester_interruption() ? "interrupted; " : "", count_lines(text), count_lines(best),
            reduction->tests, reduction->tests == 1 ? "" : "s");
    if (!reduction->tester.script.count)
        print_how_to_show(reduction);
}

static KgStatus run(KgTool *tool) {
    if (!kg_load_plugins(tool))
        return KG_FAILED;
    Settings settings = {.pipeline.known = tool->passes, .level = KG_MAX_LEVEL};
    add_options(tool, &settings);
    if (!kg_parse_options(tool))
        return KG_OK;
    if (usage_problem(&settings)) {
        kg_error(tool->context, 0, "%s", usage_problem(&settings));
        return KG_FAILED;
    }
    Reduction reduction = {tool, .settings = &settings};
    KgModule *module = set_up_tester(&reduction) ? kg_read_module(tool) : NULL;
    if (!module)
        return KG_FAILED;
    KgText text = {.arena = tool->arena};
    kg_print_module(&text, module);
    if (kg_tester_start(&reduction.tester))
        reduce(&reduction, kg_text_string(&text));
    kg_tester_finish(&reduction.tester);
    return KG_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    static const KgProgram program = {
        "kg-reduce", "[FILE] (--test=SCRIPT | -passes=PASSES | -mcpu=TARGET) [OPTION...]",
        "Shrinks kernel-graph IR, keeping it valid, while a script accepts it or while a pass or "
        "a\n"
        "back end crashes on it or changes its result. If interrupted, it writes the best result "
        "so\n"
        "far. With no FILE, or -, it reads standard input.",
        run};
    int status = kg_tool_main(&program, argv);
    if (kg_tester_interruption())
        (void)raise(kg_tester_interruption());
    return status;
}
