// The path of one load or store through the coordinate graph, solved for one element at a time.
#ifndef KG_ANALYSIS_SYMBOLIC_PATH_H
#define KG_ANALYSIS_SYMBOLIC_PATH_H

#include "analysis/symbolic/state.h"

// Wherever the tests before it pass, its value lies in [0, limit]. Only a sum without negative
// parts may reach past 64 bits, and its limit is then UINT64_MAX.
typedef struct Index {
    Sum sum;
    uint64_t limit;
} Index;

// That a dimension's index is below `size`, or without one, that a map's result is not negative.
typedef struct Test {
    KgExpr dimension, size;
    KgType type; // of a map's result
    Index index;
} Test;

typedef KG_VECTOR(Test) Tests;

typedef struct Stop {
    KgExpr dimension;
    KgStep step;  // no edge for a given dimension
    bool varies;  // with the element
    bool bounded; // its size, if it has one, is a test
    bool solved;
    uint32_t period, size; // for one of the `elements`: how many share a value, and its size
    Index index;
} Stop;

// Start one as {.symbolic = symbolic}, and keep it.
typedef struct Path {
    KgSymbolic *symbolic;
    const KgNode *access;
    bool narrow;           // the memory spans under 4 GiB, and a tile that reaches 2^32 is a fault
    KG_VECTOR(Stop) stops; // each after its inputs; the memory is the last
    KgIds places;          // by symbol id, into `stops`; stale for a dimension that is not there
    uint32_t slice;        // if not 0, elements count from an unknown multiple of this
    KgRewriter substitution;
    uint32_t shared_divisions;
    Tests shared_tests; // that all elements have in common
    Tests tests;        // of the element last solved; as many for each, in the same order
} Path;

// Finds the path, and solves what is the same for all elements.
void kg_path_start(Path *path, const KgNode *access);

// The element's index in its memory, wherever it is in bounds.
Index kg_path_solve(Path *path, uint32_t element);

// The same for all elements at once, in terms of the dimensions of `elements`, none of which may be
// given by an enclosing region.
Index kg_path_solve_all(Path *path);

// The same for a send, which follows no edges.
Index kg_block_index(KgSymbolic *symbolic, const KgNode *send);

// Whether an enclosing region gives a dimension of `elements`.
bool kg_elements_are_given(KgSymbolic *symbolic, const KgNode *access);

// Around a stretch in which each dimension of `elements` may have any value below its size.
void kg_enter_elements(KgSymbolic *symbolic, const KgNode *access);
void kg_leave_elements(KgSymbolic *symbolic, const KgNode *access);

// As a u32 if that is enough, or else as a u64 that stays at its maximum instead of wrapping.
KgExpr kg_index_expr(KgSymbolic *symbolic, const Index *index);

// runs.c: the path that kg_analyse_access uses, and that analysis for the first few elements.
Path *kg_shared_path(KgSymbolic *symbolic);
const KgAccess *kg_analyse_first(KgSymbolic *symbolic, const KgNode *node, uint32_t count);

// Not negative exactly where the test passes.
Sum kg_test_margin(KgSymbolic *symbolic, const Test *test);
bool kg_test_always_passes(KgSymbolic *symbolic, const Test *test);

#endif
