// What runs is always a copy, read back from the kernel's text. So a pass that wrongly says it
// changed nothing is checked too, a fault can quote its line, and checking cannot affect the
// passes.
#include "check/check.h"

#include <inttypes.h>

#include "analysis/verify.h"
#include "check/trials.h"
#include "grammar/parse.h"
#include "ir/literal.h"
#include "ir/print.h"
#include "run/chip_run.h"
#include "run/muffle.h"

enum { ALL_WAVES = 8 | 16 | 32 | 64, STEP_ALLOWANCE = 16 };

typedef struct Checker {
    const KgCheck *check;
    KgKernel *kernel;
    KgContext *context;
    KgArena *arena;
    const char *text; // of the kernel as it was last checked
    KgTrials trials;
    KgTolerance tolerance;
    bool began_with_launch, began_with_wave, warned_of_order;
    uint32_t stage;
} Checker;

const char *kg_stage_name(KgArena *arena, const KgCheck *check, uint32_t stage) {
    return stage < check->pipeline->count
               ? kg_format(arena, "pass '%s'", check->pipeline->items[stage].pass->name)
               : kg_format(arena, "the %s back end", check->chip->name);
}

static const char *culprit(const Checker *checker) {
    return kg_stage_name(checker->arena, checker->check, checker->stage);
}

static const char *kernel_name(const Checker *checker) {
    return kg_name_text(checker->context, checker->kernel->name);
}

// Returns whether the text has changed.
static bool update_text(Checker *checker) {
    KgText text = {.arena = checker->context->arena};
    kg_print_kernel(&text, checker->kernel);
    if (checker->text && strcmp(checker->text, kg_text_string(&text)) == 0) {
        kg_release(text.arena, text.bytes, text.capacity);
        return false;
    }
    checker->text = kg_text_string(&text);
    return true;
}

static KgModule *read_copy(const Checker *checker, const char *name) {
    KgContext *context = checker->context;
    KgModule *copy =
        kg_parse(context, kg_source_add(context, name, checker->text, strlen(checker->text)));
    return copy && kg_verify_module(copy) ? copy : NULL;
}

static void describe_trial(const Checker *checker, const KgTrial *trial, uint32_t wave) {
    KgText text = {.arena = checker->arena};
    KG_FOR_EACH (const KgCommandArgument, argument, trial->inputs) {
        if (argument->same_as)
            kg_text_format(&text, ", $%s=$%s", argument->name,
                           trial->inputs->items[argument->same_as - 1].name);
        if (argument->type == KG_POINTER)
            continue;
        kg_text_format(&text, ", $%s=", argument->name);
        kg_print_literal(&text, argument->type, argument->bits);
    }
    if (wave)
        kg_text_format(&text, ", waves of %u", wave);
    kg_note(checker->context, 0, "the run had %s values in its buffers%s",
            trial->edge_values ? "edge" : "ordinary", kg_text_string(&text));
}

static void warn_of_order(Checker *checker, const char *buffer) {
    if (!checker->warned_of_order)
        kg_report(checker->context, KG_WARNING, checker->kernel->location,
                  "$%s of %s differs after %s, which proves nothing: it depends on the order of "
                  "atomics",
                  buffer, kernel_name(checker), culprit(checker));
    checker->warned_of_order = true;
}

static KgVerdict judge(Checker *checker, const KgTrial *trial, const KgArguments *actual,
                       KgDiagnostic fault) {
    KgContext *context = checker->context;
    KgLocation location = checker->kernel->location;
    if (fault.message) {
        kg_error(context, location, "%s adds a fault to %s", culprit(checker),
                 kernel_name(checker));
        kg_note(context, fault.location, "%s", fault.message);
        return KG_VERDICT_FAULT;
    }
    KgDifference difference;
    if (kg_arguments_agree(trial->expected, actual, checker->tolerance, &difference))
        return KG_VERDICT_SAME;
    if (difference.unordered) {
        warn_of_order(checker, difference.unordered);
        return KG_VERDICT_SAME;
    }
    kg_error(context, location,
             "%s changes the result of %s: %s was %s, and is now %s; %" PRIu64 " element%s",
             culprit(checker), kernel_name(checker), difference.element, difference.expected,
             difference.actual, difference.count, difference.count == 1 ? " differs" : "s differ");
    return KG_VERDICT_RESULT;
}

static uint64_t step_limit_after(const Checker *checker, const KgTrial *trial, bool simulated) {
    if (!checker->began_with_launch || simulated)
        return KG_DEFAULT_STEP_LIMIT;
    uint64_t limit = trial->step_limit * STEP_ALLOWANCE;
    return checker->check->step_limit ? limit : kg_max(limit, KG_DEFAULT_STEP_LIMIT);
}

// With `chip_run`, on the simulator.
static KgVerdict run_trial(Checker *checker, const KgTrial *trial, KgModule *copy,
                           KgChipRun *chip_run) {
    KgKernel *kernel = copy->kernels.items[0];
    uint32_t wave = kg_wave_size(kernel);
    // A stage may choose the wave size, and results may depend on it.
    if (wave && wave != trial->wave && checker->began_with_launch && !checker->began_with_wave)
        return KG_VERDICT_SAME;
    KgArena *arena = kg_arena_create(checker->context);
    KgArguments *actual = kg_arguments_copy(arena, trial->inputs);
    KgRunOptions options = {.wave = trial->wave,
                            .step_limit = step_limit_after(checker, trial, chip_run)};
    KgMuffle muffle = kg_muffle(checker->context);
    if (chip_run) {
        chip_run->options.step_limit = options.step_limit;
        kg_run_on_chip(chip_run, copy, 0, actual);
    } else {
        kg_interpret(kernel, actual, options);
    }
    KgVerdict verdict = judge(checker, trial, actual, kg_unmuffle(muffle));
    if (verdict)
        describe_trial(checker, trial, wave || !kernel->launch || chip_run ? 0 : trial->wave);
    kg_arena_destroy(arena);
    return verdict;
}

static KgVerdict run_trials(Checker *checker, KgModule *copy, KgChipRun *chip_run) {
    KgVerdict verdict = KG_VERDICT_SAME;
    for (uint32_t i = 0; i < checker->trials.count && !verdict; i++)
        verdict = run_trial(checker, &checker->trials.items[i], copy, chip_run);
    return verdict;
}

static KgVerdict check_pass(Checker *checker, bool *stopped) {
    const KgCheck *check = checker->check;
    const KgStage *stage = &check->pipeline->items[checker->stage];
    if (!kg_run_stage(stage, checker->kernel, check->chip, check->watch, stopped))
        return KG_VERDICT_ERROR;
    if (!update_text(checker))
        return KG_VERDICT_SAME;
    KgModule *copy =
        read_copy(checker, kg_format(checker->context->arena, "<after %s>", stage->pass->name));
    if (!copy) {
        kg_error(checker->context, 0, "%s left %s invalid", culprit(checker), kernel_name(checker));
        return KG_VERDICT_ERROR;
    }
    KgVerdict verdict = run_trials(checker, copy, NULL);
    kg_arena_destroy(copy->arena);
    return verdict;
}

static KgVerdict check_back_end(Checker *checker) {
    const KgCheck *check = checker->check;
    KgModule *copy = read_copy(checker, "<after the passes>");
    KgChipRun run = {.chip = check->chip, .level = check->level, .pipeline = &(KgPipeline){0}};
    run.assembly = copy ? kg_chip_run_compile(&run, copy) : NULL;
    return run.assembly ? run_trials(checker, copy, &run) : KG_VERDICT_ERROR;
}

static unsigned wave_sizes(const Checker *checker) {
    const KgChip *chip = checker->check->chip;
    uint32_t only = 0;
    if (checker->check->simulate && checker->kernel->launch)
        only = kg_chip_wave(chip, 0, kg_workgroup_size(checker->kernel));
    return only ? only : chip ? chip->wave_sizes : ALL_WAVES;
}

static bool start(Checker *checker) {
    const KgCheck *check = checker->check;
    update_text(checker);
    KgModule *copy = read_copy(checker, "<before the passes>");
    if (!copy)
        return false;
    checker->tolerance =
        check->tolerance ? *check->tolerance : kg_default_tolerance(checker->kernel);
    KgTrialOptions options = {wave_sizes(checker),
                              check->step_limit ? check->step_limit : KG_DEFAULT_STEP_LIMIT,
                              checker->kernel->location, check->ordinary_only, checker->tolerance};
    checker->trials = kg_make_trials(checker->arena, copy->kernels.items[0], options);
    checker->began_with_launch = checker->kernel->launch;
    checker->began_with_wave = kg_wave_size(checker->kernel);
    kg_arena_destroy(copy->arena);
    return true;
}

static void note_progress(const KgCheck *check, uint32_t stage) {
    if (check->progress)
        *check->progress = stage;
}

static KgVerdict check_kernel(Checker *checker) {
    const KgCheck *check = checker->check;
    note_progress(check, KG_NO_STAGE);
    if (!start(checker))
        return KG_VERDICT_ERROR;
    bool stopped = false;
    for (; !stopped && checker->stage < check->pipeline->count + check->simulate;
         checker->stage++) {
        note_progress(check, checker->stage);
        KgVerdict verdict = checker->stage < check->pipeline->count ? check_pass(checker, &stopped)
                                                                    : check_back_end(checker);
        if (verdict)
            return verdict;
    }
    return KG_VERDICT_SAME;
}

KgBlame kg_check_pipeline(const KgCheck *check, KgModule *module) {
    KgBlame blame = {0};
    for (uint32_t i = 0; i < module->kernels.count && !blame.verdict; i++) {
        Checker checker = {check, module->kernels.items[i], module->context,
                           .arena = kg_arena_create(module->context)};
        blame.verdict = check_kernel(&checker);
        blame.stage = checker.stage;
        kg_arena_destroy(checker.arena);
    }
    return blame;
}
