libkgir_la_SOURCES += \
	lib/interp/access.c \
	lib/interp/across.c \
	lib/interp/contraction.c \
	lib/interp/control.c \
	lib/interp/holdings.c lib/interp/holdings.h \
	lib/interp/interpreter.c lib/interp/interpreter.h \
	lib/interp/lanes.c lib/interp/lanes.h \
	lib/interp/machine.h \
	lib/interp/matrix.c \
	lib/interp/memory.c \
	lib/interp/memory.h \
	lib/interp/path.c \
	lib/interp/races.c \
	lib/interp/registers.c \
	lib/interp/report.c \
	lib/interp/schedule.c \
	lib/interp/send.c \
	lib/interp/survey.c lib/interp/survey.h \
	lib/interp/tensor.c lib/interp/tensor.h

check_PROGRAMS += test/interp/suite
UNIT_TESTS += test/interp/suite
test_interp_suite_SOURCES = \
	test/interp/fault_test.c test/interp/matrix_test.c test/interp/operation_test.c \
	test/interp/further_test.c test/interp/suite.c test/interp/suite.h
test_interp_suite_LDADD = $(TEST_LIBS)
