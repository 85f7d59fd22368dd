libkgir_la_SOURCES += \
	lib/launch/arguments.c lib/launch/arguments.h \
	lib/launch/array.c lib/launch/array.h \
	lib/launch/compare.c \
	lib/launch/dispatch.c lib/launch/dispatch.h \
	lib/launch/fill.c \
	lib/launch/header.c lib/launch/header.h \
	lib/launch/host_code.c lib/launch/host_code.h \
	lib/launch/launch.c lib/launch/launch.h \
	lib/launch/layout.c lib/launch/layout.h \
	lib/launch/npy.c \
	lib/launch/spans.c lib/launch/spans.h

check_PROGRAMS += test/launch/suite test/launch/header_check
UNIT_TESTS += test/launch/suite
test_launch_suite_SOURCES = test/launch/launch_test.c
test_launch_suite_LDADD = $(TEST_LIBS)
test_launch_header_check_SOURCES = test/launch/header_check.c
test_launch_header_check_LDADD = libkgir.la
EXTRA_DIST += test/launch/fuzz_npy.c
