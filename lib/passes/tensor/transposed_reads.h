#ifndef KG_PASSES_TENSOR_TRANSPOSED_READS_H
#define KG_PASSES_TENSOR_TRANSPOSED_READS_H

#include "passes/tensor/places.h"

// stage-lds has it too, as it leaves a tile unturned for this pass.
#define KG_TRANSPOSED_READS_OPTION                                                                 \
    { "transposed-reads", "0 turns tiles in registers instead", 1, 1 }

// Why a load whose index in LDS has these places cannot be a transposing read of the chip, or NULL.
const char *kg_tensor_turning_obstacle(const KgPassRun *run, const KgNode *load,
                                       const Places *places);

#endif
