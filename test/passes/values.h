// Evaluates the expressions of a kernel directly, before and after passes, at chosen inputs.
#ifndef KG_TEST_PASSES_VALUES_H
#define KG_TEST_PASSES_VALUES_H

#include "support/random.h"
#include "test/passes/fixture.h"

enum { MULTIPLE = 24, WORKGROUP_SIZE = 64, LOOP_SIZE = 100 };

// The values of a kernel's symbols, by the ids of their names.
typedef struct Values {
    KgKernel *kernel;
    KG_VECTOR(uint64_t) bits;
} Values;

typedef struct Pair {
    const char *pipeline, *result;
    Values before, after;
} Pair;

// A kernel around some `assign`s. For each type T they may read the registers %x.T and %y.T and the
// argument $p.T; for an integer type, $m.T, a multiple of MULTIPLE; and %wi and %u, which are below
// WORKGROUP_SIZE and LOOP_SIZE.
const char *kernel_text(const char *statements);
Pair transform(const char *statements, const char *pipeline);

void set_input(Pair *pair, const char *name, uint64_t bits);

// Fails unless each statement gives the same bits in both kernels.
void compare(Pair *pair);

// After `compare`.
uint64_t result_of(Pair *pair, const char *name);

uint64_t edge_value(KgRandom *random, KgType type);

#endif
