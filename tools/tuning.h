// The options of the passes that tune a GEMM, as flags of the programs that run whole pipelines.
#ifndef KG_TOOLS_TUNING_H
#define KG_TOOLS_TUNING_H

#include "passes/pipeline.h"
#include "tools/tool.h"

// `given` gets the name and then the value of each flag.
void kg_add_tuning_options(KgTool *tool, KgStrings *given);

// Sets what was given in the pipeline's stages.
bool kg_apply_tuning(KgTool *tool, const KgStrings *given, KgPipeline *pipeline);

#endif
