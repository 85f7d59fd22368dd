// kg-run: run a kernel on the interpreter, or its assembly on a simulator.
#include "tools/kg-run.h"

#include <inttypes.h>

#include "check/order.h"
#include "run/chip_run.h"
#include "tools/checking.h"
#include "tools/tuning.h"

static bool take_level(KgTool *tool, const KgOption *option, const char *value) {
    (void)tool;
    (void)value;
    ((KgRunSettings *)option->data)->level = (unsigned)(option->name[1] - '0');
    return true;
}

static void add_options(KgTool *tool, KgRunSettings *to) {
    const KgOption general[] = {
        {"kernel", "NAME", "the kernel to run, if there are several", .text = &to->kernel},
        {"arg", "NAME=VALUE", "a scalar, a .npy file, or @OTHER for another pointer's buffer",
         .list = &to->arguments},
        {"out", "NAME=FILE", "save a buffer as .npy afterwards", .list = &to->outputs},
        {"print", "NAME", "print a buffer afterwards", .list = &to->printed},
        {"o", "FILE", "print there; a file is replaced only on success", .text = &to->output},
        {"seed", "N", "for the buffers that are not given", .number = &to->seed},
        {"wave", "N", "the wave size of a kernel that has none", .number = &to->wave},
        {"step-limit", "N", "steps a workgroup may take (20000000)", .number = &to->step_limit},
        {"trace", NULL, "show each step with its results", .flag = &to->trace},
        {"stats", NULL, "count the steps by kind", .flag = &to->statistics},
        {"layout", "%REG", "draw which lane and element hold which tensor element",
         .text = &to->layout},
        {"layout-wave", "N", "in this wave of the first workgroup (0)", .number = &to->layout_wave},
    };
    const KgOption simulation[] = {
        {"mcpu", "TARGET", "compile, and run the assembly on a simulator", .text = &to->chip},
        {"O0", NULL, "compile as kg-llc -O0 does", .handle = take_level, .data = to},
        {"O1", NULL, "compile as kg-llc -O1 does", .handle = take_level, .data = to},
        {"O2", NULL, "compile as kg-llc -O2 does (the default)", .handle = take_level, .data = to},
        {"squeeze-registers", "N", "as for kg-llc", .number = &to->squeeze},
        {"asm", "FILE", "run this assembly instead", .text = &to->assembly},
        {"compare", NULL, "check the result against the interpreter's", .flag = &to->compare},
        {"print-launch", NULL, "run nothing; print the grid and the argument block as JSON",
         .flag = &to->print_launch},
    };
    const KgOption foreign[] = {
        {"signature", "'$A: TYPE, ...'", "its arguments, in place of a FILE",
         .text = &to->signature},
        {"grid", "X,Y,Z", "workgroups on each axis", .text = &to->grid},
        {"workgroup", "X,Y,Z", "work-items on each axis", .text = &to->workgroup},
        {"ze-info", "FILE", "Xe: the .ze_info that lays out its payload", .text = &to->metadata},
        {"lds-size", "BYTES", "Xe: its shared memory", .number = &to->lds_size},
    };
    kg_add_options(tool, "Options", general, KG_COUNT_OF(general));
    kg_add_options(tool, "Simulation", simulation, KG_COUNT_OF(simulation));
    kg_add_tolerance_options(tool, "Simulation", &to->tolerance);
    kg_add_tuning_options(tool, &to->tuning);
    kg_add_options(tool, "Another compiler's kernel, with --asm and --kernel", foreign,
                   KG_COUNT_OF(foreign));
}

static bool check_settings(KgTool *tool, const KgRunSettings *given) {
    bool runs = given->compare || given->outputs.count || given->printed.count;
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {given->wave && (given->wave < 8 || given->wave > 64 || !kg_is_power_of_two(given->wave)),
         "--wave is 8, 16, 32 or 64"},
        {given->layout && given->chip, "--layout runs on the interpreter, so it takes no -mcpu"},
        {given->layout_wave && !given->layout, "--layout-wave needs --layout"},
        {!given->step_limit, "--step-limit is at least 1"},
        {given->lds_size > UINT32_MAX, "--lds-size is below 4 GiB"},
        {!given->chip && (given->assembly || given->compare || given->print_launch),
         "--asm, --compare and --print-launch need -mcpu"},
        {given->print_launch && runs, "--print-launch runs nothing to compare, save or print"},
        {given->signature && !(given->assembly && given->kernel),
         "--signature needs -mcpu, --asm and --kernel"},
        {given->signature && (tool->input || given->compare),
         "--signature stands in for a .kg file, so there is none to read or to --compare with"},
        {!given->signature &&
             (given->grid || given->workgroup || given->metadata || given->lds_size),
         "--grid, --workgroup, --ze-info and --lds-size need --signature"},
    };
    for (size_t i = 0; i < KG_COUNT_OF(rules); i++)
        if (rules[i].broken) {
            kg_error(tool->context, 0, "%s", rules[i].rule);
            return false;
        }
    return true;
}

typedef struct Job {
    KgTool *tool;
    const KgRunSettings *settings;
    KgChipRun run;
    KgModule *module;
    uint32_t index;
    KgArguments *arguments;
} Job;

static bool read_target(Job *job) {
    KgTool *tool = job->tool;
    const KgRunSettings *settings = job->settings;
    KgChipRun *run = &job->run;
    *run = (KgChipRun){.level = settings->level,
                       .squeeze = (uint32_t)kg_min(settings->squeeze, UINT32_MAX),
                       .options = {.wave = (uint32_t)settings->wave,
                                   .step_limit = settings->step_limit,
                                   .trace = settings->trace ? tool->messages : NULL,
                                   .statistics = settings->statistics ? tool->messages : NULL},
                       .foreign_name = settings->signature ? settings->kernel : NULL,
                       .lds_size = (uint32_t)settings->lds_size};
    KgPipeline *pipeline = KG_NEW(tool->arena, KgPipeline);
    kg_pipeline_add_level(tool->context, pipeline, settings->level);
    kg_apply_tuning(tool, &settings->tuning, pipeline);
    run->pipeline = pipeline;
    run->chip = settings->chip ? kg_find_chip(tool->context, settings->chip) : NULL;
    run->assembly = settings->assembly ? kg_read_source(tool, settings->assembly) : NULL;
    run->metadata = settings->metadata ? kg_read_source(tool, settings->metadata) : NULL;
    return !tool->context->error_count;
}

static bool read_kernel(Job *job) {
    job->module = kg_run_read_module(job->tool, job->settings, &job->index);
    if (!job->module)
        return false;
    KgKernel *kernel = job->module->kernels.items[job->index];
    if (job->settings->wave && kg_wave_size(kernel) &&
        job->settings->wave != kg_wave_size(kernel)) {
        kg_error(kernel->context, kernel->launch->location,
                 "--wave=%" PRIu64 " is for a kernel that has no wave size, and this one has %u",
                 job->settings->wave, kg_wave_size(kernel));
        return false;
    }
    job->arguments = kg_run_read_arguments(job->tool, job->settings, kernel);
    return job->arguments;
}

static const KgLaunch *fill_buffers(const Job *job, KgKernel *kernel, uint32_t wave) {
    KG_FOR_EACH (const KgCommandArgument, argument, job->arguments)
        if (job->run.foreign_name && argument->pointee && !argument->array && !argument->same_as) {
            kg_error(kernel->context, 0, "nothing says how large '%s' is; give --arg %s=FILE.npy",
                     argument->name, argument->name);
            return NULL;
        }
    const KgLaunch *launch = kg_launch_create(job->tool->arena, kernel, job->arguments, wave);
    return launch && kg_launch_fill_buffers(launch, job->settings->seed) ? launch : NULL;
}

static KgStatus simulate_and_compare(const Job *job, KgKernel *kernel, uint32_t wave) {
    KgArguments *expected = kg_arguments_copy(job->tool->arena, job->arguments);
    KgTolerance tolerance =
        job->settings->tolerance ? *job->settings->tolerance : kg_default_tolerance(kernel);
    KgRunOptions options = {.wave = wave, .step_limit = job->settings->step_limit};
    KgStatus status = kg_interpret(kernel, expected, options);
    if (status != KG_OK)
        return status;
    kg_mark_unordered(kernel, job->arguments, expected, options, tolerance);
    status = kg_run_on_chip(&job->run, job->module, job->index, job->arguments);
    KgDifference difference;
    if (status != KG_OK || kg_arguments_agree(expected, job->arguments, tolerance, &difference))
        return status;
    kg_error(job->tool->context, 0,
             "%s is %s on %s, and %s on the interpreter; %" PRIu64 " element%s", difference.element,
             difference.actual, job->run.chip->name, difference.expected, difference.count,
             difference.count == 1 ? " differs" : "s differ");
    if (difference.unordered)
        kg_note(job->tool->context, 0, "$%s depends on the order of atomics, so both may be right",
                difference.unordered);
    return KG_FAULTED;
}

static KgStatus execute(const Job *job, KgText *out) {
    KgKernel *kernel = job->module->kernels.items[job->index];
    uint32_t wave = job->run.chip ? kg_chip_run_wave(&job->run, kernel) : job->run.options.wave;
    const KgLaunch *launch = fill_buffers(job, kernel, wave);
    if (!launch)
        return KG_FAILED;
    if (job->settings->layout)
        return kg_run_draw_layout(out, job->settings, launch, job->run.options);
    if (!job->run.chip)
        return kg_interpret(kernel, job->arguments, job->run.options);
    if (job->settings->compare)
        return simulate_and_compare(job, kernel, wave);
    return kg_run_on_chip(&job->run, job->module, job->index, job->arguments);
}

// A buffer to show afterwards: saved to a file of its own, or else printed.
typedef struct Result {
    const KgCommandArgument *argument;
    KgOutput *file;
} Result;

typedef KG_VECTOR(Result) Results;

// Before the run, so that a mistake here does not waste it.
static bool open_results(const Job *job, Results *results) {
    KgTool *tool = job->tool;
    KG_FOR_EACH (const char *const, text, &job->settings->outputs) {
        const char *path = NULL;
        const KgCommandArgument *argument =
            kg_run_split_assignment(tool, job->arguments, "--out", *text, &path);
        if (kg_run_need_buffer(tool, argument, "--out"))
            KG_PUSH(tool->arena, results, (Result){argument, kg_open_output(tool, path)});
    }
    KG_FOR_EACH (const char *const, name, &job->settings->printed) {
        const KgCommandArgument *argument = kg_find_argument(tool->context, job->arguments, *name);
        if (kg_run_need_buffer(tool, argument, "--print"))
            KG_PUSH(tool->arena, results, (Result){argument, NULL});
    }
    return !tool->context->error_count;
}

static void write_results(KgTool *tool, const Results *results, KgText *printed) {
    KG_FOR_EACH (const Result, result, results) {
        if (result->file) {
            kg_write_npy(&result->file->text, result->argument->array);
            kg_close_output(tool, result->file);
        } else {
            kg_text_format(printed, "%s = ", result->argument->name);
            kg_print_array(printed, result->argument->array);
            kg_text_character(printed, '\n');
        }
    }
}

static KgStatus run(KgTool *tool) {
    KgRunSettings settings = {.level = 2, .step_limit = KG_DEFAULT_STEP_LIMIT};
    add_options(tool, &settings);
    if (!kg_parse_options(tool))
        return KG_OK;
    Job job = {.tool = tool, .settings = &settings};
    Results results = {0};
    if (!check_settings(tool, &settings) || !read_target(&job) || !read_kernel(&job) ||
        !open_results(&job, &results))
        return KG_FAILED;
    KgOutput *output = kg_open_output(tool, settings.output);
    KgStatus status = KG_FAILED;
    if (output && !settings.print_launch)
        status = execute(&job, &output->text);
    else if (output &&
             kg_print_launch(&output->text, &job.run, job.module, job.index, job.arguments))
        status = KG_OK;
    if (status != KG_OK)
        return status;
    write_results(tool, &results, &output->text);
    if (!tool->context->error_count)
        kg_close_output(tool, output);
    return KG_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    static const KgProgram program = {
        "kg-run", "[FILE] [--arg NAME=VALUE...] [--out NAME=FILE...] [OPTION...]",
        "Runs a kernel on the interpreter or, with -mcpu, its assembly on a simulator. Scalars "
        "that\n"
        "are not given come from the first sample, and buffers from the seed. With no FILE, or -,\n"
        "it reads standard input. A fault or a difference gives status 2.",
        run};
    return kg_tool_main(&program, argv);
}
