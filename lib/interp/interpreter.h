// The meaning of the IR. The interpreter walks the coordinate graph itself and uses no analysis,
// so that it stays an independent witness of the passes and the back ends.
#ifndef KG_INTERP_INTERPRETER_H
#define KG_INTERP_INTERPRETER_H

#include "launch/launch.h"

enum { KG_DEFAULT_STEP_LIMIT = 20000000 };

// Zeroed, it asks for the defaults.
typedef struct KgRunOptions {
    uint32_t wave;               // for a kernel that has none
    uint64_t step_limit;         // operations that the waves of one workgroup may execute
    KgText *trace;               // if not NULL, gets each operation with its results
    KgText *statistics;          // if not NULL, gets the counts of operations
    struct KgHoldings *holdings; // if not NULL, is filled in; see interp/holdings.h
    bool backwards;              // workgroups, waves and an atomic's lanes go from the last
} KgRunOptions;

// Runs a verified kernel on complete arguments (see kg_sample_arguments), changing their buffers.
// KG_FAILED for a refused launch, KG_FAULTED for a fault; either leaves a located error.
KgStatus kg_interpret(KgKernel *kernel, KgArguments *arguments, KgRunOptions options);

#endif
