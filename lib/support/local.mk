libkgir_la_SOURCES += \
	lib/support/arena.c lib/support/arena.h \
	lib/support/bits.c lib/support/bits.h \
	lib/support/context.c lib/support/context.h \
	lib/support/diagnostic.c lib/support/diagnostic.h \
	lib/support/diff.c lib/support/diff.h \
	lib/support/map.c lib/support/map.h \
	lib/support/random.h \
	lib/support/source.c lib/support/source.h \
	lib/support/text.c lib/support/text.h \
	lib/support/vector.c lib/support/vector.h \
	lib/support/watch.c lib/support/watch.h

check_PROGRAMS += test/support/suite
UNIT_TESTS += test/support/suite
test_support_suite_SOURCES = test/support/support_test.c
test_support_suite_LDADD = $(TEST_LIBS)

check_PROGRAMS += test/support/diff-suite
UNIT_TESTS += test/support/diff-suite
test_support_diff_suite_SOURCES = test/support/diff_test.c
test_support_diff_suite_LDADD = $(TEST_LIBS)
