// The ways to make a kernel smaller. Each goes over its places in the order of the text, and cuts
// where kg_cut_here says. The result need only be fit to print.
#ifndef KG_REDUCE_CUT_H
#define KG_REDUCE_CUT_H

#include "ir/kernel.h"

typedef struct KgCut {
    KgKernel *kernel;
    KgArena *arena;
    unsigned variant; // of a cut that has several, the boldest first
    uint32_t begin, end, places;
} KgCut;

// Counts a place, and returns whether to cut there.
static inline bool kg_cut_here(KgCut *cut) {
    uint32_t place = cut->places++;
    return place >= cut->begin && place < cut->end;
}

// Calls `visit` on every statement but the parameters and the samples.
void kg_cut_visit(KgCut *cut, KgNodeVisitor *visit, void *data);

// Rebuilds every region of the control graph, the innermost first. To replace a node, `edit` fills
// in what takes its place, which may be nothing, and returns true.
typedef bool KgCutEdit(KgCut *cut, void *data, KgNode *node, KgRegion *replacement);
void kg_cut_edit(KgCut *cut, KgCutEdit *edit, void *data);

// Removes statements of one region, each of which is a place.
void kg_cut_statements(KgCut *cut, KgRegion *region);

// Replaces names, which `replacements` maps to expressions, wherever they are used.
void kg_cut_substitute(KgCut *cut, const KgMap *replacements);

// A `workitem(0)`, declared if need be; 0 at the tensor level.
KgExpr kg_cut_work_item(KgCut *cut);

// 0, 1 or another small number, in any scalar type.
KgExpr kg_cut_number(KgKernel *kernel, KgType type, unsigned value);

enum { KG_EXPRESSION_CUTS = 7 };

void kg_cut_nothing(KgCut *cut);
void kg_cut_samples(KgCut *cut);
void kg_cut_sample_values(KgCut *cut);
void kg_cut_launch(KgCut *cut);
void kg_cut_arguments(KgCut *cut);
void kg_cut_parameters(KgCut *cut);
void kg_cut_operations(KgCut *cut);
void kg_cut_order(KgCut *cut);
void kg_cut_regions(KgCut *cut);
void kg_cut_results(KgCut *cut);
void kg_cut_assignments(KgCut *cut);
void kg_cut_paths(KgCut *cut);
void kg_cut_dimensions(KgCut *cut);
void kg_cut_pass_throughs(KgCut *cut);
void kg_cut_factors(KgCut *cut);
void kg_cut_coordinates(KgCut *cut);
void kg_cut_expressions(KgCut *cut);
void kg_cut_keys(KgCut *cut);

#endif
