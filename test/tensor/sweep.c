// `sweep FIRST COUNT [CHIP]` checks COUNT random tensor-level problems against plain loops, with
// random options: on that chip, on `all`, or by default on two that take turns. The assembly must
// give the right answer on the simulator. So must the IR on the interpreter after some of the
// passes, each of which prints, reads back, and changes nothing when it runs again. `sweep SEED`
// prints that seed's kernel.
#include <stdio.h>
#include <stdlib.h>

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/print.h"
#include "run/chip_run.h"
#include "test/tensor/problem.h"

typedef struct Trial {
    KgContext *context;
    KgRandom random;
    const KgChip *chip;
    Problem problem;
    const char *text;
    KgArguments *inputs, *expected;
    unsigned level;
    KgPipeline pipeline;
    KgText flags; // that ask the tools for the same pipeline
} Trial;

static KgModule *read_module(const Trial *trial, const char *text) {
    KgModule *module =
        kg_parse(trial->context, kg_source_add(trial->context, "k.kg", text, strlen(text)));
    return module && kg_verify_module(module) ? module : NULL;
}

static const char *print_module(const KgModule *module) {
    KgText text = {.arena = module->context->arena};
    kg_print_module(&text, module);
    return kg_text_string(&text);
}

static void tune(Trial *trial, const char *name, uint32_t value) {
    kg_text_format(&trial->flags, " --%s=%u", name, value);
    kg_pipeline_tune(trial->context, &trial->pipeline, name,
                     kg_format(trial->context->arena, "%u", value));
}

static uint32_t from_one_to(Trial *trial, uint32_t most) {
    return 1 + kg_random_below(&trial->random, most);
}

// A depth that every instruction which may serve the problem divides.
static uint32_t least_depth(const Trial *trial) {
    KgType type = trial->problem.a.type;
    uint32_t depth = 32 / kg_unit_bytes(type);
    for (const KgMatrixInstruction *row = trial->chip->matrix_instructions; row->mnemonic; row++)
        if (strcmp(row->input, kg_type_name(type)) == 0 ||
            (kg_is_storage(type) && strcmp(row->input, KG_ANY_NARROW) == 0))
            depth = (uint32_t)kg_max(depth, row->k);
    return depth;
}

// Only combinations that must work.
static void choose_tiles(Trial *trial) {
    KgType type = trial->problem.a.type;
    bool mfma = kg_chip_has(trial->chip, KG_FEATURE_MFMA);
    uint32_t block = mfma ? 16 * from_one_to(trial, 2) : trial->chip->matrix_instructions->n;
    uint32_t waves[] = {from_one_to(trial, 3), from_one_to(trial, mfma ? 3 : 4)};
    tune(trial, "tile-m", waves[0] * block * from_one_to(trial, block == 32 ? 2 : 4));
    tune(trial, "tile-n", waves[1] * block * from_one_to(trial, 2));
    tune(trial, "tile-k", least_depth(trial) * from_one_to(trial, 2));
    if (from_one_to(trial, 2) == 1) {
        tune(trial, "waves-m", waves[0]);
        tune(trial, "waves-n", waves[1]);
    }
    if (mfma && (kg_is_float(type) || type == KG_I8))
        tune(trial, "instruction", block);
}

static void choose_options(Trial *trial) {
    static const unsigned levels[] = {0, 1, 2, 2, 2, 2, 2, 2}, direct_bytes[] = {0, 4, 16};
    trial->level = levels[kg_random_below(&trial->random, KG_COUNT_OF(levels))];
    trial->pipeline = (KgPipeline){0};
    trial->flags = (KgText){.arena = trial->context->arena};
    kg_pipeline_add_level(trial->context, &trial->pipeline, trial->level);
    kg_text_format(&trial->flags, "-mcpu=%s -O%u", trial->chip->name, trial->level);
    if (from_one_to(trial, 2) == 1)
        choose_tiles(trial);
    if (from_one_to(trial, 2) == 1) {
        tune(trial, "prefetch-depth", from_one_to(trial, 3) - 1);
        tune(trial, "lds-buffers", from_one_to(trial, 3) - 1);
        tune(trial, "direct-bytes", direct_bytes[from_one_to(trial, 3) - 1]);
        tune(trial, "tdm-loads", from_one_to(trial, 2) - 1);
        tune(trial, "transposed-reads", from_one_to(trial, 2) - 1);
        tune(trial, "unroll-factor", from_one_to(trial, 3));
    }
}

static bool agrees(const Trial *trial, const KgArguments *actual) {
    KgDifference difference;
    if (kg_arguments_agree(trial->expected, actual, (KgTolerance){0}, &difference))
        return true;
    kg_error(trial->context, 0, "%s is %s, not %s", difference.element, difference.actual,
             difference.expected);
    return false;
}

// Returns the text after the stage, or NULL.
static const char *run_stage(const Trial *trial, KgStage *stage, const char *text) {
    KgModule *module = read_module(trial, text);
    bool ran = module && kg_run_pipeline(&(KgPipeline){.items = stage, .count = 1}, module,
                                         trial->chip, NULL);
    return ran ? print_module(module) : NULL;
}

static bool interpret_some(Trial *trial) {
    KgPipeline stages = trial->pipeline;
    stages.count = stages.capacity = from_one_to(trial, stages.count);
    stages.items = kg_copy(trial->context->arena, stages.items, stages.count * sizeof(KgStage));
    if (from_one_to(trial, 2) == 1)
        kg_pipeline_add(trial->context, &stages, "deallocate", NULL);
    const char *text = trial->text, *name = NULL;
    KG_FOR_EACH (KgStage, stage, &stages) {
        name = stage->pass->name;
        text = run_stage(trial, stage, text);
        const char *again = text ? run_stage(trial, stage, text) : NULL;
        if (!again || strcmp(again, text) != 0) {
            kg_error(trial->context, 0, "'%s' fails, or changes its own result", name);
            return false;
        }
    }
    KgArguments *actual = kg_arguments_copy(trial->context->arena, trial->inputs);
    if (kg_interpret(read_module(trial, text)->kernels.items[0], actual, (KgRunOptions){0}) ==
            KG_OK &&
        agrees(trial, actual))
        return true;
    kg_note(trial->context, 0, "on the interpreter, after '%s'", name);
    return false;
}

static bool simulate(const Trial *trial) {
    KgChipRun run = {.chip = trial->chip, .level = trial->level, .pipeline = &trial->pipeline};
    KgArguments *actual = kg_arguments_copy(trial->context->arena, trial->inputs);
    return kg_run_on_chip(&run, read_module(trial, trial->text), 0, actual) == KG_OK &&
           agrees(trial, actual);
}

static Trial start_trial(uint64_t seed) {
    Trial trial = {.context = kg_context_create(), .random = {seed}};
    trial.problem = random_problem(&trial.random);
    trial.text = problem_text(trial.context->arena, &trial.problem);
    return trial;
}

static bool prepare(Trial *trial) {
    KgArena *arena = trial->context->arena;
    KgModule *module = read_module(trial, trial->text);
    if (!module)
        return false;
    trial->inputs = kg_arguments_create(arena, module->kernels.items[0]);
    kg_arguments_take_sample(trial->inputs, module->kernels.items[0], 0);
    fill_inputs(&trial->random, &trial->problem, trial->inputs);
    trial->expected = kg_arguments_copy(arena, trial->inputs);
    solve(&trial->problem, trial->expected);
    return true;
}

static void report(Trial *trial, uint64_t seed, const char *flags) {
    KgText text = {.arena = trial->context->arena};
    kg_render_diagnostics(trial->context, &text, "sweep", false);
    trial->context->error_count = 0;
    printf("seed %llu fails with %s\n%s", (unsigned long long)seed, flags, kg_text_string(&text));
    fflush(stdout);
}

static bool has_turn(const KgChip *chip, uint64_t seed, const char *wanted) {
    uint64_t count = 0;
    while (kg_chips[count].name)
        count++;
    if (wanted)
        return strcmp(wanted, "all") == 0 || strcmp(wanted, chip->name) == 0;
    return chip == &kg_chips[seed % count] || chip == &kg_chips[(seed + count / 2) % count];
}

static unsigned check_seed(uint64_t seed, const char *wanted) {
    Trial trial = start_trial(seed);
    unsigned failures = !prepare(&trial);
    if (failures)
        report(&trial, seed, "no pass");
    for (const KgChip *chip = kg_chips; chip->name && trial.inputs; chip++) {
        if (!has_turn(chip, seed, wanted))
            continue;
        // A failure must come back when its chip is named.
        trial.random = (KgRandom){kg_hash_mix(seed, (uint64_t)(chip - kg_chips + 1) << 32)};
        trial.chip = chip;
        choose_options(&trial);
        if (interpret_some(&trial) && simulate(&trial))
            continue;
        report(&trial, seed, kg_text_string(&trial.flags));
        failures++;
    }
    kg_context_destroy(trial.context);
    return failures;
}

static bool is_chip(const char *name) {
    KgContext *context = kg_context_create();
    bool known = strcmp(name, "all") == 0 || kg_find_chip(context, name);
    kg_context_destroy(context);
    return known;
}

int main(int argc, char **argv) {
    if (argc < 2 || (argc > 3 && !is_chip(argv[3]))) {
        fputs("usage: sweep FIRST COUNT [CHIP | all], or sweep SEED\n", stderr);
        return EXIT_FAILURE;
    }
    uint64_t first = strtoull(argv[1], NULL, 10);
    if (argc == 2) {
        Trial trial = start_trial(first);
        fputs(trial.text, stdout);
        kg_context_destroy(trial.context);
        return EXIT_SUCCESS;
    }
    unsigned long long count = strtoull(argv[2], NULL, 10), failures = 0;
    for (uint64_t seed = first; seed < first + count; seed++)
        failures += check_seed(seed, argv[3]);
    printf("%llu problems, %llu failures\n", count, failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
