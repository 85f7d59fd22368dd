// Random kernels for the symbolic analysis. Each has the same frame:
//
//     %r = assign(...)
//     for_loop(%k < ...) init { %k = ... } body {
//       unroll(%u) { set_coordinate(%s, ...) { conditional(...) { operations } } }
//     } increment { %k = %k + ... }
#ifndef KG_TEST_ANALYSIS_GENERATE_H
#define KG_TEST_ANALYSIS_GENERATE_H

#include "ir/kernel.h"
#include "support/random.h"

// Its operations assign expressions of every integer operator.
const char *test_generate_expressions(KgArena *arena, KgRandom *random);

// Its one operation is a load or a store through a random coordinate graph.
const char *test_generate_access(KgArena *arena, KgRandom *random);

#endif
