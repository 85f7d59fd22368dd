// What the tests of the analyses share.
#ifndef KG_TEST_ANALYSIS_KERNEL_H
#define KG_TEST_ANALYSIS_KERNEL_H

#include "analysis/access.h"
#include "test/harness.h"

// The first kernel of a valid source.
KgKernel *test_kernel(const KgSource *source);

// Calls `visit` on each operation without regions, with the analysis at its point. The dimension
// of an `unroll` stays unknown.
typedef void TestVisitor(void *data, KgSymbolic *symbolic, KgKernel *kernel, const KgNode *node);
void test_walk(KgKernel *kernel, TestVisitor *visit, void *data);

void test_register_facts(TCase *tests);
void test_register_access(TCase *tests);
void test_register_properties(TCase *tests);

#endif
