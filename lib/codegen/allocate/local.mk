libkgir_la_SOURCES += \
	lib/codegen/allocate/allocate.c lib/codegen/allocate/allocate.h \
	lib/codegen/allocate/assign.c \
	lib/codegen/allocate/check.c lib/codegen/allocate/check.h \
	lib/codegen/allocate/coalesce.c \
	lib/codegen/allocate/evict.c \
	lib/codegen/allocate/isolate.c \
	lib/codegen/allocate/liveness.c \
	lib/codegen/allocate/occupancy.c lib/codegen/allocate/occupancy.h \
	lib/codegen/allocate/plan.h \
	lib/codegen/allocate/ranges.c lib/codegen/allocate/ranges.h \
	lib/codegen/allocate/rewrite.c \
	lib/codegen/allocate/share.c \
	lib/codegen/allocate/spill.c lib/codegen/allocate/spill.h \
	lib/codegen/allocate/uses.c

check_PROGRAMS += test/codegen/allocate_suite
UNIT_TESTS += test/codegen/allocate_suite
test_codegen_allocate_suite_SOURCES = \
	test/codegen/allocate_checker_test.c \
	test/codegen/allocate_random_test.c \
	test/codegen/allocate_spill_test.c \
	test/codegen/allocate_target.c test/codegen/allocate_target.h \
	test/codegen/allocate_test.c
test_codegen_allocate_suite_LDADD = $(TEST_LIBS)
