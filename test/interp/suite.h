// Small kernels that differ in their launch and their graphs, and what they must do.
#ifndef KG_TEST_INTERP_SUITE_H
#define KG_TEST_INTERP_SUITE_H

#include "test/harness.h"

// The kernel takes `$X`, which holds 0, 1, 2, ..., `$Y`, which holds zeros (both 1024 of u32, and
// aligned), `$H`, the same numbers as f16 without a promise, and `$n`, which is 3. With a launch it
// has %wg, %wi, %wave and %lane, and %x and %y, which give each work-item an element of $X and $Y.
typedef struct Example {
    const char *launch; // NULL for the tensor level
    const char *coordinates, *control;
    const char *expected; // $Y up to its last non-zero, or a part of the fault's message
} Example;

#define ONE "workgroup=[1], grid=[1]"
#define FOUR "workgroup=[4], grid=[1]"
#define GRF "workgroup=[8], grid=[1], wave=8"
#define TWO_WAVES "workgroup=[10], grid=[1], wave=8"
#define COPY "%v = load_vgpr<u32>(%u)\nstore_vgpr<u32>(%v, %y)"
#define OUT(value) "\nstore_vgpr<u32>(" value ", %y)"
// %f loads and %g stores the flag at %at.
#define FLAG                                                                                       \
    "%f = user($X, offset=512)\n%at = adhoc\npass_through %f -> %at\n"                             \
    "%g = user($X, offset=512)\npass_through %at -> %g\n"

void expect_result(const Example *example);
void expect_fault(const Example *example);

void add_operation_tests(TCase *tests);
void add_fault_tests(TCase *tests);
void add_matrix_tests(TCase *tests);
void add_further_tests(TCase *tests);

#endif
