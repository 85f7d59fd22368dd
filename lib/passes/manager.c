// Runs pipelines. After a pass that changed something, the kernel is repaired and verified.
#include "analysis/verify.h"
#include "ir/print.h"
#include "ir/repair.h"
#include "passes/pipeline.h"

typedef struct Manager {
    KgKernel *kernel;
    const KgChip *chip;
    KgWatch *watch;
    KgSubject subject;
    KgArena *owners_arena; // NULL until `owners` describes the kernel as it is
    KgOwners owners;
    bool stopped;
} Manager;

static void print_subject(KgText *out, const void *kernel) {
    kg_print_kernel(out, kernel);
}

static void forget_owners(Manager *manager) {
    if (manager->owners_arena)
        kg_arena_destroy(manager->owners_arena);
    manager->owners_arena = NULL;
}

static bool apply(Manager *manager, const KgStage *stage) {
    KgKernel *kernel = manager->kernel;
    if (stage->pass->needs_launch && !kernel->launch) {
        kg_remark_missed(manager->watch, kernel->location,
                         "%s is at the tensor level, and the pass needs a launch",
                         manager->subject.name);
        return false;
    }
    if (!manager->owners_arena) {
        manager->owners_arena = kg_arena_create(kernel->context);
        manager->owners = kg_register_owners(kernel, manager->owners_arena);
    }
    KgPassRun run = {.pass = stage->pass,
                     .kernel = kernel,
                     .chip = manager->chip,
                     .watch = manager->watch,
                     .arena = kg_arena_create(kernel->context),
                     .options = stage->options};
    bool changed = stage->pass->run(&run);
    kg_arena_destroy(run.arena);
    if (changed) {
        kg_repair_definitions(kernel, &manager->owners);
        forget_owners(manager);
    }
    return changed;
}

static bool run_stage(Manager *manager, const KgStage *stage) {
    KgContext *context = manager->kernel->context;
    uint32_t errors = context->error_count;
    if (kg_watch_skips(manager->watch, stage->pass->name, &manager->subject))
        return true;
    kg_watch_begin(manager->watch, stage->pass->name, &manager->subject);
    bool changed = apply(manager, stage);
    manager->stopped = !kg_watch_end(manager->watch, &manager->subject);
    if (context->error_count != errors)
        return false;
    if (!changed || kg_verify_kernel(manager->kernel))
        return true;
    // Pushed directly, because a flood of errors must not hide who caused them.
    const char *blame =
        kg_format(context->arena, "pass '%s' left %s invalid; --print-after=%s shows the result",
                  stage->pass->name, manager->subject.name, stage->pass->name);
    KG_PUSH(context->arena, &context->diagnostics, (KgDiagnostic){KG_ERROR, 0, blame});
    return false;
}

static bool run_on_kernel(const KgPipeline *pipeline, Manager *manager) {
    KgKernel *kernel = manager->kernel;
    const char *name = kg_format(kernel->arena, "%s", kg_name_text(kernel->context, kernel->name));
    manager->subject = (KgSubject){name, print_subject, kernel};
    bool valid = true;
    for (uint32_t i = 0; i < pipeline->count && valid && !manager->stopped; i++)
        valid = run_stage(manager, &pipeline->items[i]);
    forget_owners(manager);
    return valid;
}

bool kg_run_pipeline(const KgPipeline *pipeline, KgModule *module, const KgChip *chip,
                     KgWatch *watch) {
    KG_FOR_EACH (KgKernel *const, kernel, &module->kernels)
        if (!run_on_kernel(pipeline, &(Manager){.kernel = *kernel, .chip = chip, .watch = watch}))
            return false;
    return true;
}

bool kg_run_stage(const KgStage *stage, KgKernel *kernel, const KgChip *chip, KgWatch *watch,
                  bool *stopped) {
    KgStage only = *stage;
    Manager manager = {.kernel = kernel, .chip = chip, .watch = watch};
    bool valid = run_on_kernel(&(KgPipeline){.items = &only, .count = 1}, &manager);
    *stopped = manager.stopped;
    return valid;
}

bool kg_prepare_module(KgModule *module, const KgChip *chip, unsigned level, KgWatch *watch) {
    KgPipeline pipeline = {0};
    kg_pipeline_add_level(module->context, &pipeline, level);
    return kg_run_pipeline(&pipeline, module, chip, watch);
}
