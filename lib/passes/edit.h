// Edits of the control graph that several passes make. Each keeps the order that `after=` gives.
#ifndef KG_PASSES_EDIT_H
#define KG_PASSES_EDIT_H

#include "passes/pass.h"

// Rebuilds a region only once something in it is replaced. Start one as {kernel, region}, keep or
// replace each operation in turn, and finish.
typedef struct KgEditor {
    KgKernel *kernel;
    KgRegion *region;
    uint32_t next;
    bool edited;
    KgRegion rebuilt;
} KgEditor;

void kg_editor_keep(KgEditor *editor);

// As kg_region_replace.
void kg_editor_replace(KgEditor *editor, const KgRegion *replacement);

// Returns whether anything was replaced.
bool kg_editor_finish(KgEditor *editor);

// Adds a region's operations to a list of those that run in turn. Labels belong to their region,
// so one that has any stays whole, as a `block`.
void kg_splice_region(KgKernel *kernel, KgArena *arena, KgRegion *list, const KgRegion *region,
                      KgLocation location);

// Adds copies of operations, to run in turn after all that the region holds.
void kg_append_operations(KgKernel *kernel, KgArena *arena, KgRegion *region,
                          const KgRegion *operations);

// Real kernels settle in three or four rounds. The limit keeps the time linear for any kernel.
enum { KG_MAX_ROUNDS = 32 };

// One rewrite may open the way to another, and a pass must leave nothing for its next run. Repeats
// `round` until it changes nothing, each time with fresh scratch space.
bool kg_run_until_settled(const KgPassRun *run, bool (*round)(const KgPassRun *run));

#endif
