#include "target/target.h"

static const KgBackEnd *back_end_of(const KgChip *chip) {
    return chip->family == KG_FAMILY_GFX ? &kg_gfx_back_end : &kg_xe_back_end;
}

const char *kg_machine_pass_name(const KgChip *chip, unsigned index) {
    return kg_generation_pass_name(back_end_of(chip), index);
}

bool kg_compile_module(KgText *out, KgModule *module, const KgCompilation *compilation) {
    const KgChip *chip = compilation->chip;
    const KgBackEnd *back_end = back_end_of(chip);
    KG_VECTOR(KgMachine *) machines = {0};
    for (uint32_t index = 0; index < module->kernels.count; index++) {
        KgMachine *machine =
            kg_generate(compilation, back_end, module->kernels.items[index], index);
        if (machine)
            KG_PUSH(module->arena, &machines, machine);
    }
    bool compiled = machines.count == module->kernels.count,
         stopped = kg_watch_stopped(compilation->watch);
    if (compiled && !stopped)
        back_end->print(out, chip, machines.items, machines.count);
    KG_FOR_EACH (KgMachine *const, machine, &machines) {
        if (compiled && stopped)
            kg_print_machine(out, *machine);
        kg_arena_destroy((*machine)->arena);
    }
    return compiled;
}
