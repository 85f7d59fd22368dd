// Loads of a block of a two-dimensional surface.
#include "codegen/lower/lowering.h"

void kg_lower_block_2d(Lowering *lowering, const KgNode *node) {
    kg_lower_refuse(lowering, "'%s' has no lowering", kg_node_name(node));
}
