// What the Check suites share: `main`, and a fresh context around every test.
#ifndef KG_TEST_HARNESS_H
#define KG_TEST_HARNESS_H

#include <check.h>

#include "support/context.h"

extern KgContext *test_context;

// Each test program defines this, and adds its tests to the case.
void test_register(TCase *tests);

// The pending diagnostics as a tool would print them.
const char *test_diagnostics(void);

// A file of the source tree, by its path from the top.
const KgSource *test_read_source(const char *path);
const KgSource *test_source(const char *text);

#define ck_assert_contains(text, part)                                                             \
    do {                                                                                           \
        const char *whole_ = (text), *part_ = (part);                                              \
        ck_assert_msg(strstr(whole_, part_), "no '%s' in: %.1500s", part_, whole_);                \
    } while (0)

#endif
