#include "target/target.h"

#include "codegen/generate.h"

static const KgBackEnd *back_end_of(const KgChip *chip) {
    return chip->family == KG_FAMILY_GFX ? &kg_gfx_back_end : &kg_xe_back_end;
}

const char *kg_machine_pass_name(const KgChip *chip, unsigned index) {
    return kg_generation_pass_name(back_end_of(chip), index);
}

static void refuse_chip(KgModule *module, const KgChip *chip) {
    KgText known = {.arena = module->arena};
    for (const KgChip *other = kg_chips; other->name; other++)
        if (kg_chip_has(other, KG_FEATURE_BACK_END))
            kg_text_format(&known, "%s%s", known.size ? ", " : "", other->name);
    kg_error(module->context, module->kernels.count ? module->kernels.items[0]->location : 0,
             "there is no back end for %s; these have one: %s", chip->name, kg_text_string(&known));
}

bool kg_compile_module(KgText *out, KgModule *module, const KgChip *chip, unsigned level,
                       KgWatch *watch) {
    if (!kg_chip_has(chip, KG_FEATURE_BACK_END)) {
        refuse_chip(module, chip);
        return false;
    }
    KgGeneration generation = {chip, back_end_of(chip), level, watch};
    KG_VECTOR(KgMachine *) machines = {0};
    for (uint32_t index = 0; index < module->kernels.count; index++) {
        KgMachine *machine = kg_generate(&generation, module->kernels.items[index], index);
        if (machine)
            KG_PUSH(module->arena, &machines, machine);
    }
    bool compiled = machines.count == module->kernels.count, stopped = kg_watch_stopped(watch);
    if (compiled && !stopped)
        generation.back_end->print(out, chip, machines.items, machines.count);
    KG_FOR_EACH (KgMachine *const, machine, &machines) {
        if (compiled && stopped)
            kg_print_machine(out, *machine);
        kg_arena_destroy((*machine)->arena);
    }
    return compiled;
}
