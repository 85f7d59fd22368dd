// The text in a box of the picture.
#ifndef KG_DRAW_DOT_LABEL_H
#define KG_DRAW_DOT_LABEL_H

#include "ir/kernel.h"

// A statement without its regions and its order, wrapped and clipped, as a quoted string of DOT.
// `scratch` is overwritten.
void kg_draw_label(KgText *out, KgText *scratch, const KgKernel *kernel, const KgNode *node);

#endif
