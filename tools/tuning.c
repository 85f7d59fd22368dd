#include "tools/tuning.h"

static bool take_tuning(KgTool *tool, const KgOption *option, const char *value) {
    KgStrings *given = option->data;
    KG_PUSH(tool->arena, given, option->name);
    KG_PUSH(tool->arena, given, value);
    return true;
}

void kg_add_tuning_options(KgTool *tool, KgStrings *given) {
    static const KgPass *const passes[] = {&kg_lower_tensors_pass, &kg_use_transposed_reads_pass,
                                           &kg_use_tdm_pass,       &kg_use_direct_loads_pass,
                                           &kg_prefetch_pass,      &kg_split_loops_pass,
                                           &kg_unroll_loops_pass};
    KG_VECTOR(KgOption) flags = {0};
    for (size_t i = 0; i < KG_COUNT_OF(passes); i++)
        for (const KgPassOption *option = passes[i]->options; option->name; option++)
            KG_PUSH(tool->arena, &flags,
                    (KgOption){option->name, "N", option->summary, .handle = take_tuning,
                               .data = given});
    kg_add_options(tool, "Tune", flags.items, flags.count);
}

bool kg_apply_tuning(KgTool *tool, const KgStrings *given, KgPipeline *pipeline) {
    for (uint32_t i = 0; i < given->count; i += 2)
        if (!kg_pipeline_tune(tool->context, pipeline, given->items[i], given->items[i + 1]))
            return false;
    return true;
}
