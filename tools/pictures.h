// --report, for kg-opt and kg-llc, and kg-opt's --emit.
#ifndef KG_TOOLS_PICTURES_H
#define KG_TOOLS_PICTURES_H

#include "chip/chip.h"
#include "tools/tool.h"

typedef struct KgPictures {
    const char *report_path;
    bool dot;
    KgTool *tool;
    struct KgReport *report; // once there is something to put in it
} KgPictures;

// --report, and --emit if `graphs`.
void kg_add_picture_options(KgTool *tool, KgPictures *to, bool graphs);

// As --emit says.
void kg_emit_module(KgText *out, const KgPictures *pictures, const KgModule *module);

// Writes the report if there is to be one, even after an error. `result` may be NULL.
void kg_finish_report(KgPictures *pictures, const char *title, const char *result);

// The same for kg-opt, once it is done with the module. Given a chip, it goes on as kg-llc would.
void kg_finish_report_from(KgPictures *pictures, KgModule *module, const KgChip *chip);

#endif
