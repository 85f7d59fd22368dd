// `differential FIRST COUNT [TARGET...]` checks COUNT seeds of kg-stress. A seed makes one kernel
// for no chip and one for each chip, or for each TARGET (`none` is no chip). Each
// must give the interpreter's result after random passes, and on its simulator at -O0 and -O2.
// One compilation in five is made to spill.
//
// One child process runs seed after seed, and tells its parent what it is about to do; so a crash
// or a hang is named like any other failure, and the run goes on.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/print.h"
#include "passes/pipeline.h"
#include "run/chip_run.h"
#include "stress/stress.h"
#include "support/random.h"

enum { MAX_SIZE = 24, MAX_PASSES = 8, SECONDS_PER_KERNEL = 120 };

// Small enough to cross a pipe in one piece.
typedef struct Progress {
    uint64_t seed, failures;
    char stage[32], commands[1024];
} Progress;

typedef struct Trial {
    KgContext *context;
    Progress *progress;
    int pipe;
    const KgChip *chip;
    const char *source;    // the kernel's text
    const char *generator; // the command that prints it
    const char *target;    // the flag, or ""
    KgRunOptions options;
    KgArguments *inputs, *expected;
} Trial;

static void begin(const Trial *trial, const char *stage, const char *commands) {
    Progress *progress = trial->progress;
    snprintf(progress->stage, sizeof progress->stage, "%s", stage);
    snprintf(progress->commands, sizeof progress->commands, "%s >k.kg && %s", trial->generator,
             commands);
    if (write(trial->pipe, progress, sizeof *progress) != sizeof *progress)
        exit(EXIT_FAILURE);
}

static void print_failure(const Progress *progress, const char *how, const char *details) {
    printf("seed %" PRIu64 ": %s %s\n  %s\n%s\n", progress->seed, progress->stage, how,
           progress->commands, details);
    fflush(stdout);
}

static bool report(const Trial *trial, bool passed) {
    if (passed)
        return true;
    KgText text = {.arena = trial->context->arena};
    kg_render_diagnostics(trial->context, &text, "differential", false);
    trial->context->error_count = 0;
    print_failure(trial->progress, "fails", kg_text_string(&text));
    trial->progress->failures++;
    return false;
}

static KgModule *read_module(const Trial *trial, const char *name, const char *text) {
    KgModule *module =
        kg_parse(trial->context, kg_source_add(trial->context, name, text, strlen(text)));
    return module && kg_verify_module(module) ? module : NULL;
}

static const char *print_module(const KgModule *module) {
    KgText text = {.arena = module->context->arena};
    kg_print_module(&text, module);
    return kg_text_string(&text);
}

static bool agrees(const Trial *trial, const KgArguments *actual) {
    KgDifference difference;
    if (kg_arguments_agree(trial->expected, actual, (KgTolerance){0}, &difference))
        return true;
    kg_error(trial->context, 0, "%s is %s, not %s; %" PRIu64 " differ", difference.element,
             difference.actual, difference.expected, difference.count);
    return false;
}

static bool interpret(Trial *trial) {
    KgArena *arena = trial->context->arena;
    begin(trial, "the interpreter", "kg-run k.kg");
    KgModule *module = read_module(trial, "k.kg", trial->source);
    if (!module)
        return false;
    KgKernel *kernel = module->kernels.items[0];
    uint32_t wave = kg_wave_size(kernel) ? kg_wave_size(kernel) : 8U << trial->progress->seed % 4;
    trial->options.wave =
        trial->chip ? kg_chip_run_wave(&(KgChipRun){.chip = trial->chip}, kernel) : wave;
    begin(trial, "the interpreter", kg_format(arena, "kg-run k.kg --wave=%u", trial->options.wave));
    trial->inputs = kg_sample_arguments(arena, kernel, 0, trial->options.wave, 0);
    if (!trial->inputs)
        return false;
    trial->expected = kg_arguments_copy(arena, trial->inputs);
    return kg_interpret(kernel, trial->expected, trial->options) == KG_OK;
}

static const char *random_passes(const Trial *trial) {
    KgRandom random = {~trial->progress->seed};
    KgText text = {.arena = trial->context->arena};
    uint32_t known = 0;
    while (kg_passes[known])
        known++;
    for (uint32_t count = 1 + kg_random_below(&random, MAX_PASSES); count--;) {
        uint32_t choice = kg_random_below(&random, known + 1);
        kg_text_format(&text, "%s%s", choice < known ? kg_passes[choice]->name : "default<O2>",
                       count ? "," : "");
    }
    return kg_text_string(&text);
}

static const char *print_flags(const Trial *trial) {
    KgText text = {.arena = trial->context->arena};
    KG_FOR_EACH (const KgCommandArgument, argument, trial->inputs)
        if (argument->array && strncmp(argument->name, "in.", 3) != 0)
            kg_text_format(&text, " --print=%s", argument->name);
    return kg_text_string(&text);
}

static bool run_passes(const Trial *trial) {
    KgContext *context = trial->context;
    const char *passes = random_passes(trial);
    begin(
        trial, "kg-opt",
        kg_format(context->arena,
                  "kg-opt k.kg%s -passes='%s' -o p.kg && kg-opt p.kg | diff p.kg - &&\n"
                  "  for f in k p; do kg-run $f.kg --wave=%u%s -o $f.txt; done && cmp k.txt p.txt",
                  trial->target, passes, trial->options.wave, print_flags(trial)));
    KgPipeline pipeline = {0};
    KgModule *module = read_module(trial, "k.kg", trial->source);
    if (!kg_pipeline_parse(context, &pipeline, passes) ||
        !kg_run_pipeline(&pipeline, module, trial->chip, NULL))
        return false;
    const char *printed = print_module(module);
    module = read_module(trial, "p.kg", printed);
    if (module && strcmp(print_module(module), printed) != 0) {
        kg_error(context, 0, "printing is not a fixed point");
        return false;
    }
    KgArguments *actual = kg_arguments_copy(context->arena, trial->inputs);
    return module && kg_interpret(module->kernels.items[0], actual, trial->options) == KG_OK &&
           agrees(trial, actual);
}

static bool simulate(const Trial *trial, unsigned level) {
    KgArena *arena = trial->context->arena;
    static const uint32_t squeezes[] = {1, 6, 12, 24};
    uint64_t turn = (trial->progress->seed + level) % (5 * KG_COUNT_OF(squeezes));
    uint32_t squeeze = turn % 5 ? 0 : squeezes[turn / 5];
    begin(trial, kg_format(arena, "%s -O%u", trial->chip->name, level),
          kg_format(arena, "kg-run k.kg%s -O%u --squeeze-registers=%u --compare --rtol=0",
                    trial->target, level, squeeze));
    KgArguments *actual = kg_arguments_copy(arena, trial->inputs);
    KgChipRun run = {.chip = trial->chip, .level = level, .squeeze = squeeze};
    return kg_run_on_chip(&run, read_module(trial, "k.kg", trial->source), 0, actual) == KG_OK &&
           agrees(trial, actual);
}

static void check_kernel(Progress *progress, int pipe, const KgChip *chip) {
    Trial trial = {
        .context = kg_context_create(), .progress = progress, .pipe = pipe, .chip = chip};
    if (!trial.context)
        abort();
    KgArena *arena = trial.context->arena;
    uint32_t size = 1 + progress->seed % MAX_SIZE;
    trial.target = chip ? kg_format(arena, " -mcpu=%s", chip->name) : "";
    trial.generator = kg_format(arena, "kg-stress --seed=%" PRIu64 " --size=%u%s", progress->seed,
                                size, trial.target);
    alarm(SECONDS_PER_KERNEL);
    begin(&trial, "kg-stress", "true");
    KgText text = {.arena = arena};
    kg_print_random_kernel(&text, trial.context, progress->seed, size, chip);
    trial.source = kg_text_string(&text);
    if (report(&trial, interpret(&trial)) && report(&trial, run_passes(&trial)) && chip &&
        report(&trial, simulate(&trial, 0)))
        report(&trial, simulate(&trial, 2));
    begin(&trial, "cleaning up", "true");
    kg_context_destroy(trial.context);
}

static bool is_chosen(char *const *targets, const char *name) {
    for (char *const *target = targets; *target; target++)
        if (strcmp(*target, name) == 0)
            return true;
    return !*targets;
}

static void check_seeds(Progress progress, uint64_t end, int pipe, char *const *targets) {
    for (; progress.seed < end; progress.seed++) {
        if (is_chosen(targets, "none"))
            check_kernel(&progress, pipe, NULL);
        for (const KgChip *chip = kg_chips; chip->name; chip++)
            if (is_chosen(targets, chip->name))
                check_kernel(&progress, pipe, chip);
    }
}

// Leaves `progress` at the seed that comes next.
static void supervise(Progress *progress, uint64_t end, char *const *targets) {
    int ends[2], status = 0;
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        perror("differential");
        exit(EXIT_FAILURE);
    }
    if (!child) {
        close(ends[0]);
        check_seeds(*progress, end, ends[1], targets);
        exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    while (read(ends[0], progress, sizeof *progress) == sizeof *progress)
        continue;
    close(ends[0]);
    if (waitpid(child, &status, 0) != child || status) {
        print_failure(progress, "crashes or hangs", "");
        progress->failures++;
    }
    progress->seed++;
}

static bool read_number(const char *text, uint64_t *value) {
    char *end;
    *value = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && *value < UINT64_MAX / 2;
}

static bool are_targets(char *const *names) {
    for (; *names; names++) {
        const KgChip *chip = kg_chips;
        while (chip->name && strcmp(chip->name, *names) != 0)
            chip++;
        if (!chip->name && strcmp(*names, "none") != 0)
            return false;
    }
    return true;
}

int main(int argc, char **argv) {
    Progress progress = {0};
    uint64_t count;
    if (argc < 3 || !read_number(argv[1], &progress.seed) || !read_number(argv[2], &count) ||
        !are_targets(argv + 3)) {
        fputs("usage: differential FIRST COUNT [none|TARGET...]\n", stderr);
        return EXIT_FAILURE;
    }
    for (uint64_t end = progress.seed + count; progress.seed < end;)
        supervise(&progress, end, argv + 3);
    printf("%" PRIu64 " seeds, %" PRIu64 " failures\n", count, progress.failures);
    return progress.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
