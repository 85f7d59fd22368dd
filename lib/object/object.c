#include "object/object.h"

#include "chip/xe.h"
#include "object/program.h"
#include "object/zebin.h"
#include "target/target.h"

static const KgOutsideProgram llvm_mc = {{"llvm-mc-22", "llvm-mc"}, "llvm-22"};
static const KgOutsideProgram lld = {{"ld.lld-22", "ld.lld"}, "lld-22"};
static const KgOutsideProgram iga = {{"iga64"}, "libigc-tools"};

static bool write_code_object(KgText *out, KgModule *module, const KgChip *chip,
                              const KgText *assembly) {
    const char *cpu = kg_format(module->arena, "-mcpu=%s", chip->name);
    const char *assemble[] = {
        NULL, "-triple=amdgcn-amd-amdhsa", cpu, "-filetype=obj", "-", "-o", "-", NULL};
    const char *link[] = {NULL, "-shared", "/dev/stdin", "-o", "-", NULL};
    KgText object = {.arena = module->arena};
    return kg_run_program(module->context, &llvm_mc, assemble, assembly, &object) &&
           kg_run_program(module->context, &lld, link, &object, out);
}

// A zebin keeps each kernel in a section of its own, with facts that the assembly states only in
// comments. So each is generated again, alone, which takes far less time than starting iga64.
static bool add_kernel(KgZebin *zebin, KgModule *module, uint32_t index,
                       const KgCompilation *compilation) {
    KgMachine *machine =
        kg_generate(compilation, &kg_xe_back_end, module->kernels.items[index], index);
    if (!machine)
        return false;
    const char *platform = kg_format(machine->arena, "-p=%s", compilation->chip->xe->platform);
    const char *assemble[] = {NULL, "-a", platform, "/dev/stdin", "-o", "/dev/stdout", NULL};
    KgText assembly = {.arena = machine->arena};
    KgZebinKernel kernel = {kg_format(module->arena, "%s", machine->name),
                            {.arena = module->arena}};
    kg_xe_back_end.print(&assembly, compilation->chip, &machine, 1);
    kg_describe_xe_kernel(&zebin->descriptions, machine);
    bool assembled = kg_run_program(module->context, &iga, assemble, &assembly, &kernel.code);
    KG_PUSH(module->arena, &zebin->kernels, kernel);
    kg_arena_destroy(machine->arena);
    return assembled;
}

static bool write_zebin(KgText *out, KgModule *module, KgCompilation compilation) {
    if (!module->kernels.count) {
        kg_error(module->context, 0, "the input has no kernel, and a zebin needs one");
        return false;
    }
    compilation.watch = NULL; // it has seen these passes already
    KgZebin zebin = {.product_family = compilation.chip->xe->product_family,
                     .descriptions = {.arena = module->arena}};
    for (uint32_t index = 0; index < module->kernels.count; index++)
        if (!add_kernel(&zebin, module, index, &compilation))
            return false;
    return kg_write_zebin(module->context, out, &zebin);
}

bool kg_write_object(KgText *out, KgModule *module, const KgCompilation *compilation,
                     const KgText *assembly) {
    const KgChip *chip = compilation->chip;
    return chip->family == KG_FAMILY_GFX ? write_code_object(out, module, chip, assembly)
                                         : write_zebin(out, module, *compilation);
}
