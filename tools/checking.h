// What the programs that compare results share.
#ifndef KG_TOOLS_CHECKING_H
#define KG_TOOLS_CHECKING_H

#include "check/check.h"
#include "tools/tool.h"

// --rtol and --atol. `*tolerance` stays NULL unless one is given.
void kg_add_tolerance_options(KgTool *tool, const char *heading, KgTolerance **tolerance);

// `program FILE` with the plugins, the target, the tolerance and the passes up to `last_stage`,
// quoted for a POSIX shell, and no end of line. It goes to the messages. `file` may be NULL.
void kg_print_command(KgTool *tool, const char *program, const char *file, const KgCheck *check,
                      uint32_t last_stage);

#endif
