// Kernels as a picture for Graphviz: the coordinate graph, the control graph and their links.
#ifndef KG_DRAW_DOT_H
#define KG_DRAW_DOT_H

#include "ir/kernel.h"

// One graph, with a frame for each kernel.
void kg_draw_module(KgText *out, const KgModule *module);

#endif
