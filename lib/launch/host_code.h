// Launch-time expressions as C. Every value is its bit pattern in a uint64_t, and has a statement
// of its own, so nothing overflows, nothing is contracted, and no sum is too long.
#ifndef KG_LAUNCH_HOST_CODE_H
#define KG_LAUNCH_HOST_CODE_H

#include "ir/kernel.h"

typedef struct KgHostCode {
    KgText *out;
    const KgKernel *kernel;
    KgWalk walk;
    const char **values; // by expression: a variable or a constant, once it has been computed
    uint32_t variable_count;
} KgHostCode;

// Writes the statements that the expression still needs, and returns its value. The values of
// names must be set already.
const char *kg_host_value(KgHostCode *code, KgExpr root);

// Writes the `kgrt_` functions that `body` calls.
void kg_print_host_functions(KgText *out, const char *body);

#endif
