libkgir_la_SOURCES += \
	lib/analysis/access.h \
	lib/analysis/bindings.c lib/analysis/bindings.h \
	lib/analysis/effects.c lib/analysis/effects.h \
	lib/analysis/facts.c lib/analysis/facts.h \
	lib/analysis/in_flight.h \
	lib/analysis/route.c lib/analysis/route.h \
	lib/analysis/surface.h \
	lib/analysis/symbolic.h \
	lib/analysis/symbolic/axes.c \
	lib/analysis/symbolic/decompose.c \
	lib/analysis/symbolic/divide.c \
	lib/analysis/symbolic/in_flight.c \
	lib/analysis/symbolic/path.c lib/analysis/symbolic/path.h \
	lib/analysis/symbolic/prove.c \
	lib/analysis/symbolic/ranges.c \
	lib/analysis/symbolic/regions.c \
	lib/analysis/symbolic/runs.c \
	lib/analysis/symbolic/state.h \
	lib/analysis/symbolic/sum.c lib/analysis/symbolic/sum.h \
	lib/analysis/symbolic/tile.c \
	lib/analysis/symbolic/writes.c \
	lib/analysis/tangles.c lib/analysis/tangles.h \
	lib/analysis/verify.h \
	lib/analysis/wave_pairs.c lib/analysis/wave_pairs.h

check_PROGRAMS += test/analysis/suite
UNIT_TESTS += test/analysis/suite
test_analysis_suite_SOURCES = \
	test/analysis/access_test.c \
	test/analysis/facts_test.c \
	test/analysis/generate.c test/analysis/generate.h \
	test/analysis/kernel.c test/analysis/kernel.h \
	test/analysis/property_test.c
test_analysis_suite_LDADD = $(TEST_LIBS)
