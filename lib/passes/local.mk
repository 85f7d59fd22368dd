libkgir_la_SOURCES += \
	lib/passes/arithmetic/algebra.c lib/passes/arithmetic/algebra.h \
	lib/passes/arithmetic/conversions.c \
	lib/passes/arithmetic/division.c \
	lib/passes/arithmetic/forms.c \
	lib/passes/arithmetic/naming.c \
	lib/passes/arithmetic/ranges.c \
	lib/passes/arithmetic/reassociate.c \
	lib/passes/arithmetic/rewrite.c \
	lib/passes/arithmetic/simplify.c \
	lib/passes/arithmetic/steps.c \
	lib/passes/canonicalize.c \
	lib/passes/clean_arguments.c \
	lib/passes/dead_code.c \
	lib/passes/dead_coordinates.c lib/passes/dead_coordinates.h \
	lib/passes/edit.c lib/passes/edit.h \
	lib/passes/lanes.c lib/passes/lanes.h \
	lib/passes/make_scalar.c \
	lib/passes/manager.c \
	lib/passes/pass.h \
	lib/passes/pipeline.c lib/passes/pipeline.h \
	lib/passes/propagate_constants.c \
	lib/passes/table.c \
	lib/passes/unroll.c

check_PROGRAMS += test/passes/suite
UNIT_TESTS += test/passes/suite
test_passes_suite_SOURCES = \
	test/passes/division_test.c \
	test/passes/expression_test.c \
	test/passes/fixture.c test/passes/fixture.h \
	test/passes/manager_test.c \
	test/passes/pitfall_test.c \
	test/passes/size_test.c \
	test/passes/values.c test/passes/values.h
test_passes_suite_LDADD = $(TEST_LIBS)

include lib/passes/memory.mk
