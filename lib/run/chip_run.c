#include "run/chip_run.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "run/muffle.h"
#include "sim/simulator.h"
#include "target/target.h"

typedef struct Plan {
    const KgLaunch *launch;
    KgPlaces layout;
    KgDispatch *dispatch;
} Plan;

uint32_t kg_chip_run_wave(const KgChipRun *run, const KgKernel *kernel) {
    uint32_t declared = kg_wave_size(kernel) ? kg_wave_size(kernel) : run->options.wave;
    return kernel->launch ? kg_chip_wave(run->chip, declared, kg_workgroup_size(kernel)) : 0;
}

// The other kernels are left out, as the chip may refuse them.
static KgModule only_kernel(const KgModule *module, uint32_t index) {
    KgModule single = *module;
    single.kernels.items += index;
    single.kernels.count = single.kernels.capacity = 1;
    return single;
}

static bool prepare(const KgChipRun *run, KgModule *module) {
    KgKernel *kernel = module->kernels.items[0];
    if (kernel->launch && !kg_wave_size(kernel))
        kernel->launch->launch.wave = run->options.wave;
    if (run->foreign_name)
        return true;
    return run->pipeline ? kg_run_pipeline(run->pipeline, module, run->chip, NULL)
                         : kg_prepare_module(module, run->chip, run->level, NULL);
}

static bool check_launch(const KgChipRun *run, const KgKernel *kernel) {
    if (!kernel->launch)
        kg_error(kernel->context, kernel->location,
                 "'%s' is at the tensor level, and needs a 'launch' to run on %s",
                 kg_name_text(kernel->context, kernel->name), run->chip->name);
    else if (!kg_chip_run_wave(run, kernel))
        kg_error(kernel->context, kernel->launch->location,
                 "%s cannot run a workgroup of %u work-items in waves of this size",
                 run->chip->name, kg_workgroup_size(kernel));
    return kg_chip_run_wave(run, kernel);
}

static bool make_plan(Plan *plan, const KgChipRun *run, KgModule *module, uint32_t index,
                      KgArguments *arguments) {
    KgKernel *kernel = module->kernels.items[index];
    KgArena *arena = module->arena;
    KgPlaces lds;
    if (!check_launch(run, kernel) || !kg_lds_layout(kernel, arena, &lds))
        return false;
    plan->launch = kg_launch_create(arena, kernel, arguments, kg_chip_run_wave(run, kernel));
    if (!plan->launch || !kg_launch_place_buffers(plan->launch))
        return false;
    plan->layout =
        run->foreign_name ? kg_parameter_layout(kernel, arena) : kg_argument_layout(kernel, arena);
    plan->dispatch = kg_launch_dispatch(plan->launch, &plan->layout);
    plan->dispatch->kernel_index = run->assembly ? index : 0;
    plan->dispatch->lds_size = run->foreign_name ? run->lds_size : lds.size;
    if (run->foreign_name)
        plan->dispatch->kernel = run->foreign_name;
    return true;
}

const KgSource *kg_chip_run_compile(const KgChipRun *run, KgModule *module) {
    KgContext *context = module->context;
    KgText text = {.arena = context->arena};
    if (!kg_compile_module(&text, module,
                           &(KgCompilation){run->chip, run->level, .squeeze = run->squeeze}))
        return NULL;
    const char *name =
        kg_format(context->arena, "<kg-llc -mcpu=%s -O%u>", run->chip->name, run->level);
    const char *bytes = kg_text_string(&text);
    return kg_source_add(context, name, bytes, text.size);
}

KgStatus kg_run_on_chip(const KgChipRun *run, KgModule *module, uint32_t index,
                        KgArguments *arguments) {
    KgModule single = only_kernel(module, index);
    if (!prepare(run, &single))
        return KG_FAILED;
    const KgSource *assembly = run->assembly ? run->assembly : kg_chip_run_compile(run, &single);
    Plan plan;
    if (!assembly || !make_plan(&plan, run, module, index, arguments))
        return KG_FAILED;
    KgSimulation simulation = {.chip = run->chip->name,
                               .assembly = assembly,
                               .metadata = run->metadata,
                               .dispatch = plan.dispatch,
                               .step_limit = run->options.step_limit ? run->options.step_limit
                                                                     : KG_DEFAULT_STEP_LIMIT,
                               .trace = run->options.trace,
                               .statistics = run->options.statistics};
    return (run->chip->family == KG_FAMILY_GFX ? kg_simulate_gfx : kg_simulate_xe)(module->context,
                                                                                   &simulation);
}

static json_t *describe_slot(const Plan *plan, uint32_t index) {
    const KgLaunch *launch = plan->launch;
    const KgSlot *slot = &plan->dispatch->slots.items[index];
    KgExpr symbol = plan->layout.places.items[index].symbol;
    bool pointer = kg_type_of(launch->kernel, symbol) == KG_POINTER;
    uint64_t bits =
        kg_load_bits(slot->size == 8 ? KG_U64 : KG_U32, plan->dispatch->block + slot->offset);
    return json_pack("{ss sI sI ss}", "name", slot->name, "offset", (json_int_t)slot->offset,
                     "size", (json_int_t)slot->size, pointer ? "buffer" : "bits",
                     pointer ? kg_launch_pointer(launch, symbol)->name
                             : kg_format(launch->arena, "0x%0*" PRIx64, 2 * (int)slot->size, bits));
}

static json_t *describe_axes(const uint32_t axes[3]) {
    return json_pack("[III]", (json_int_t)axes[0], (json_int_t)axes[1], (json_int_t)axes[2]);
}

static int append_json(const char *bytes, size_t size, void *out) {
    kg_text_append(out, bytes, size);
    return 0;
}

// The number after `key`, if that comes before `end`.
static uint32_t number_after(const char *text, const char *key, const char *end) {
    const char *found = strstr(text, key), *limit = strstr(text, end);
    return found && (!limit || found < limit) ? (uint32_t)strtoul(found + strlen(key), NULL, 0) : 0;
}

static const char *find_descriptor(const char *text, const char *kernel) {
    static const char directive[] = ".amdhsa_kernel";
    while ((text = strstr(text, directive))) {
        text += strlen(directive);
        text += strspn(text, " \t\"");
        if (strcspn(text, " \t\r\n\"") == strlen(kernel) && !strncmp(text, kernel, strlen(kernel)))
            return text;
    }
    return "";
}

// What the assembly asks for each work-item. It need not be text that a simulator can run.
static uint32_t declared_scratch(KgArena *arena, const KgChip *chip, const char *text,
                                 const KgDispatch *dispatch) {
    if (chip->family == KG_FAMILY_GFX)
        return number_after(find_descriptor(text, dispatch->kernel),
                            ".amdhsa_private_segment_fixed_size", ".end_amdhsa_kernel");
    const char *label = strstr(text, kg_format(arena, "\nkernel%u_", dispatch->kernel_index));
    return number_after(label ? label + 1 : text, "//.spill size", "\nkernel") / dispatch->wave;
}

// A kernel that the back end refuses still has a launch, though no assembly.
static const char *assembly_text(const KgChipRun *run, KgModule *module) {
    if (run->assembly)
        return run->assembly->text;
    KgMuffle muffle = kg_muffle(module->context);
    const KgSource *assembly = kg_chip_run_compile(run, module);
    KgDiagnostic refusal = kg_unmuffle(muffle);
    if (!assembly)
        kg_report(module->context, KG_WARNING, refusal.location, "the kernel does not compile: %s",
                  refusal.message);
    return assembly ? assembly->text : "";
}

bool kg_print_launch(KgText *out, const KgChipRun *run, KgModule *module, uint32_t index,
                     KgArguments *arguments) {
    Plan plan;
    KgModule single = only_kernel(module, index);
    if (!prepare(run, &single) || !make_plan(&plan, run, module, index, arguments))
        return false;
    const KgDispatch *dispatch = plan.dispatch;
    uint32_t scratch_size =
        declared_scratch(module->arena, run->chip, assembly_text(run, &single), dispatch);
    json_t *slots = json_array();
    bool complete = true;
    for (uint32_t i = 0; i < dispatch->slots.count; i++)
        complete &= json_array_append_new(slots, describe_slot(&plan, i)) == 0;
    json_t *launch = json_pack(
        "{ss so so sI sI sI sI so}", "kernel", dispatch->kernel, "grid",
        describe_axes(dispatch->grid), "workgroup", describe_axes(dispatch->workgroup), "wave",
        (json_int_t)dispatch->wave, "kernarg_size", (json_int_t)dispatch->block_size, "lds_size",
        (json_int_t)dispatch->lds_size, "scratch_size", (json_int_t)scratch_size, "args", slots);
    complete =
        complete && launch && json_dump_callback(launch, append_json, out, JSON_INDENT(2)) == 0;
    json_decref(launch);
    if (complete)
        kg_text_character(out, '\n');
    else
        kg_error(module->context, 0, "the launch cannot be written as JSON");
    return complete;
}
