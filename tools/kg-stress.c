// kg-stress: print a random valid kernel.
#include "stress/stress.h"
#include "tools/tool.h"

static KgStatus run(KgTool *tool) {
    uint64_t seed = 0, size = KG_DEFAULT_STRESS_SIZE;
    const char *path = NULL, *target = NULL;
    const KgOption options[] = {
        {"seed", "N", "which kernel", .number = &seed},
        {"size", "N", "about this many statements (16)", .number = &size},
        {"mcpu", "TARGET", "keep to what this chip runs", .text = &target},
        {"o", "FILE", "write there; a file is replaced only on success", .text = &path},
    };
    kg_add_options(tool, "Options", options, KG_COUNT_OF(options));
    if (!kg_parse_options(tool))
        return KG_OK;
    if (tool->input)
        kg_error(tool->context, 0, "kg-stress reads no file, and was given '%s'", tool->input);
    if (size > KG_MAX_STRESS_SIZE)
        kg_error(tool->context, 0, "--size is at most %d", KG_MAX_STRESS_SIZE);
    const KgChip *chip = target ? kg_find_chip(tool->context, target) : NULL;
    KgOutput *output = tool->context->error_count ? NULL : kg_open_output(tool, path);
    if (!output)
        return KG_FAILED;
    kg_print_random_kernel(&output->text, tool->context, seed, (uint32_t)size, chip);
    kg_close_output(tool, output);
    return KG_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    static const KgProgram program = {
        "kg-stress", "[--seed=N] [OPTION...]",
        "Prints a random valid kernel. On its sample it has no fault and one exact result, so\n"
        "passes, back ends and simulators can be compared on it.",
        run};
    return kg_tool_main(&program, argv);
}
