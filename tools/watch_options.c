// The Watch and Explain flags, which kg-opt and kg-llc share.
#include "passes/pass.h"
#include "tools/tool.h"

// `--print-after=a,b` means the flag twice.
static bool take_pass_names(KgTool *tool, const KgOption *option, const char *value) {
    KgStrings *names = option->data;
    do {
        size_t length = strcspn(value, ",");
        KG_PUSH(tool->arena, names, kg_copy_string(tool->arena, value, length));
        value += length;
    } while (*value++);
    return true;
}

// Passes that change nothing are never listed, so opt's quiet styles are the same as its others.
static bool take_change_style(KgTool *tool, const KgOption *option, const char *value) {
    (void)option;
    bool diff = value && (strcmp(value, "diff") == 0 || strcmp(value, "diff-quiet") == 0);
    tool->watch_options.print_diff = diff;
    if (diff || !value || strcmp(value, "quiet") == 0)
        return true;
    kg_error(tool->context, 0, "'--print-changed' takes 'diff' or no value, not '%s'", value);
    return false;
}

void kg_add_watch_options(KgTool *tool) {
    KgWatchOptions *to = &tool->watch_options;
    const KgOption watch[] = {
        {"print-before", "PASS", "show what that pass is given", .handle = take_pass_names,
         .data = &to->print_before},
        {"print-after", "PASS", "show what that pass leaves", .handle = take_pass_names,
         .data = &to->print_after},
        {"print-before-all", NULL, "show what every pass is given", .flag = &to->print_before_all},
        {"print-after-all", NULL, "show what every pass leaves", .flag = &to->print_after_all},
        {"print-changed", "diff", "show what a pass leaves if it changed anything, or the diff",
         .optional = true, .flag = &to->print_changed, .handle = take_change_style},
        {"stop-after", "PASS", "run nothing after that pass, and print what it leaves",
         .handle = take_pass_names, .data = &to->stop_after},
    };
    const KgOption explain[] = {
        {"pass-remarks", "REGEX", "say what the matching passes did", .text = &to->remarks},
        {"pass-remarks-missed", "REGEX", "say what they declined to do, and why",
         .text = &to->remarks_missed},
        {"time-passes", NULL, "show the processor time of each pass", .flag = &to->time_passes},
        {"stats", NULL, "count what each pass did", .flag = &to->statistics},
    };
    kg_add_options(tool, "Watch", watch, KG_COUNT_OF(watch));
    kg_add_options(tool, "Explain", explain, KG_COUNT_OF(explain));
}

bool kg_start_watch(KgTool *tool, const char *const *other_passes) {
    KgWatchOptions *options = &tool->watch_options;
    for (const KgPass *const *pass = tool->passes; *pass; pass++)
        KG_PUSH(tool->arena, &options->passes, (*pass)->name);
    for (; other_passes && *other_passes; other_passes++)
        KG_PUSH(tool->arena, &options->passes, *other_passes);
    options->out = tool->messages;
    options->program = tool->program->name;
    options->colour = tool->colour;
    tool->watch = kg_watch_create(tool->context, options);
    return tool->watch != NULL;
}
