// --load-pass-plugin, for the programs that run passes by name.
#ifndef KG_TOOLS_PLUGINS_H
#define KG_TOOLS_PLUGINS_H

#include "tools/tool.h"

// Looks ahead through the arguments, so that a pass may be named before its plugin. Call it before
// any option is added. Sets `tool->passes` and `tool->plugins`.
bool kg_load_plugins(KgTool *tool);

void kg_add_plugin_option(KgTool *tool);

#endif
