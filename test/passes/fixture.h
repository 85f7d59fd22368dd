// What the tests of passes share. Each fails the test, with the diagnostics, if its job fails.
#ifndef KG_TEST_PASSES_FIXTURE_H
#define KG_TEST_PASSES_FIXTURE_H

#include "ir/kernel.h"
#include "test/harness.h"

KgModule *parse_module(const char *text);
void run_passes(KgModule *module, const char *pipeline);
const char *module_text(const KgModule *module);

// Runs the passes on the text, and checks that running them on the result changes nothing.
const char *optimise(const char *text, const char *pipeline);

void add_division_tests(TCase *tests);
void add_expression_tests(TCase *tests);
void add_pitfall_tests(TCase *tests);
void add_manager_tests(TCase *tests);
void add_size_tests(TCase *tests);

#endif
