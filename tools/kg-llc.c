// kg-llc: run the passes that are still needed, and write assembly, an object or a launch header.
#include <unistd.h>

#include "ir/print.h"
#include "launch/header.h"
#include "object/object.h"
#include "passes/pipeline.h"
#include "target/target.h"
#include "tools/pictures.h"
#include "tools/tuning.h"

typedef struct Settings {
    const char *output, *chip;
    unsigned level;
    uint64_t squeeze;
    KgStrings tuning;
    KgPictures pictures;
    bool header, object, disable_output;
} Settings;

static bool take_level(KgTool *tool, const KgOption *option, const char *value) {
    (void)tool;
    (void)value;
    ((Settings *)option->data)->level = (unsigned)(option->name[1] - '0');
    return true;
}

static bool take_emit(KgTool *tool, const KgOption *option, const char *value) {
    Settings *settings = option->data;
    settings->header = strcmp(value, "header") == 0;
    if (settings->header || strcmp(value, "asm") == 0)
        return true;
    kg_error(tool->context, 0, "--emit takes asm or header, not '%s'", value);
    return false;
}

static bool take_filetype(KgTool *tool, const KgOption *option, const char *value) {
    Settings *settings = option->data;
    settings->object = strcmp(value, "obj") == 0;
    if (settings->object || strcmp(value, "asm") == 0)
        return true;
    kg_error(tool->context, 0, "--filetype takes asm or obj, not '%s'", value);
    return false;
}

static void add_options(KgTool *tool, Settings *to) {
    const KgOption options[] = {
        {"mcpu", "TARGET", "gfx90a, gfx942, gfx950, gfx1201, gfx1250, xe-hpg or xe-hpc",
         .text = &to->chip},
        {"o", "FILE", "write there; a file is replaced only on success", .text = &to->output},
        {"emit", "asm|header", "assembly, or a C header that prepares a launch",
         .handle = take_emit, .data = to},
        {"filetype", "asm|obj", "assembly, or a code object (GFX) or zebin (Xe)",
         .handle = take_filetype, .data = to},
        {"O0", NULL, "translate with the least work", .handle = take_level, .data = to},
        {"O1", NULL, "optimise expressions, and hoist out of loops", .handle = take_level,
         .data = to},
        {"O2", NULL, "optimise fully (the default)", .handle = take_level, .data = to},
        {"squeeze-registers", "N", "test spilling, as if there were only N registers",
         .number = &to->squeeze},
        {"disable-output", NULL, "do not write the result", .flag = &to->disable_output},
    };
    kg_add_options(tool, "Options", options, KG_COUNT_OF(options));
    kg_add_tuning_options(tool, &to->tuning);
    kg_add_watch_options(tool);
    kg_add_picture_options(tool, &to->pictures, false);
}

static bool start_watch(KgTool *tool, const KgChip *chip) {
    KgStrings names = {0};
    do {
        const char *name = kg_machine_pass_name(chip, names.count);
        KG_PUSH(tool->arena, &names, name);
    } while (KG_LAST(&names));
    return kg_start_watch(tool, names.items);
}

static bool check_settings(KgTool *tool, const Settings *settings) {
    if (!settings->chip)
        kg_error(tool->context, 0, "name a target, as in -mcpu=gfx942 or -mcpu=xe-hpg");
    else if (settings->object && (settings->header || tool->watch_options.stop_after.count))
        kg_error(tool->context, 0,
                 "--filetype=obj goes with neither --emit=header nor --stop-after");
    return !tool->context->error_count;
}

// `kept` gets the assembly, unless that is only to be written.
static bool write_result(KgTool *tool, const Settings *settings, const KgChip *chip,
                         KgModule *module, KgText *out, KgText *kept) {
    bool keeps = settings->header || settings->object || settings->pictures.report_path;
    bool lowers = !kg_watch_stopped(tool->watch);
    KgText *text = keeps ? kept : out;
    KgCompilation compilation = {chip, settings->level,
                                 (uint32_t)kg_min(settings->squeeze, UINT32_MAX),
                                 .watch = tool->watch};
    // A header is compiled too: one for a kernel that does not compile would only mislead.
    if (!lowers)
        kg_print_module(text, module);
    else if (!kg_compile_module(text, module, &compilation))
        return false;
    if (settings->object)
        return kg_write_object(out, module, &compilation, kept);
    if (settings->header && lowers)
        return kg_print_header(out, module);
    kg_text_put(out, kg_text_string(kept));
    return true;
}

static void compile(KgTool *tool, const Settings *settings, const KgChip *chip, KgModule *module,
                    KgText *kept) {
    if (settings->disable_output) {
        write_result(tool, settings, chip, module, &(KgText){.arena = tool->arena}, kept);
        return;
    }
    KgOutput *output = kg_open_output(tool, settings->output);
    if (output && settings->object && isatty(output->descriptor))
        kg_error(tool->context, 0, "an object is not for a terminal; name a file with -o");
    else if (output && write_result(tool, settings, chip, module, &output->text, kept))
        kg_close_output(tool, output);
}

static KgStatus run(KgTool *tool) {
    Settings settings = {.level = 2};
    add_options(tool, &settings);
    if (!kg_parse_options(tool))
        return KG_OK;
    if (!check_settings(tool, &settings))
        return KG_FAILED;
    const KgChip *chip = kg_find_chip(tool->context, settings.chip);
    KgPipeline pipeline = {0};
    kg_pipeline_add_level(tool->context, &pipeline, settings.level);
    if (!kg_apply_tuning(tool, &settings.tuning, &pipeline))
        return KG_FAILED;
    KgModule *module = chip && start_watch(tool, chip) ? kg_read_module(tool) : NULL;
    KgText kept = {.arena = tool->arena};
    if (module && kg_run_pipeline(&pipeline, module, chip, tool->watch))
        compile(tool, &settings, chip, module, &kept);
    kg_finish_report(&settings.pictures, kg_watch_stopped(tool->watch) ? "Output" : "Assembly",
                     kg_text_string(&kept));
    return KG_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    static const KgProgram program = {
        "kg-llc", "[FILE] -mcpu=TARGET [OPTION...]",
        "Compiles kernel-graph IR, at any stage, to AMD GFX or Intel Xe assembly. With no FILE,\n"
        "or -, it reads standard input.",
        run};
    return kg_tool_main(&program, argv);
}
