// Copies from global memory to LDS, and the transposing read.
#include "codegen/lower/lowering.h"

void kg_lower_transfer(Lowering *lowering, const KgNode *node) {
    kg_lower_refuse(lowering, "'%s' has no lowering", kg_node_name(node));
}

void kg_lower_transposed_load(Lowering *lowering, const KgNode *node) {
    kg_lower_refuse(lowering, "'%s' has no lowering", kg_node_name(node));
}
