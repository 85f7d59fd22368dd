// What kg-run's command line says, and how its kernel and arguments follow from that.
#ifndef KG_TOOLS_KG_RUN_H
#define KG_TOOLS_KG_RUN_H

#include "interp/interpreter.h"
#include "tools/tool.h"

typedef struct KgRunSettings {
    const char *kernel, *output, *layout;
    KgStrings arguments, outputs, printed;
    uint64_t seed, wave, step_limit, layout_wave;
    bool trace, statistics;

    const char *chip, *assembly;
    unsigned level;
    uint64_t squeeze;
    KgStrings tuning;
    bool compare, print_launch;
    KgTolerance *tolerance; // NULL unless given

    const char *signature, *grid, *workgroup, *metadata;
    uint64_t lds_size;
} KgRunSettings;

// The input file, or a kernel that stands for another compiler's. Sets the chosen kernel's index.
KgModule *kg_run_read_module(KgTool *tool, const KgRunSettings *settings, uint32_t *index);

// From --arg and the first sample. Buffers that were not given stay empty.
KgArguments *kg_run_read_arguments(KgTool *tool, const KgRunSettings *settings, KgKernel *kernel);

// Finds the argument that `NAME=VALUE` names, and sets `value`.
KgCommandArgument *kg_run_split_assignment(KgTool *tool, const KgArguments *arguments,
                                           const char *flag, const char *text, const char **value);

// Whether the argument is a pointer; if not, says that the flag needs one.
bool kg_run_need_buffer(KgTool *tool, const KgCommandArgument *argument, const char *flag);

// Interprets the launch, whose buffers are filled, and draws the register that --layout names.
KgStatus kg_run_draw_layout(KgText *out, const KgRunSettings *settings, const KgLaunch *launch,
                            KgRunOptions options);

#endif
