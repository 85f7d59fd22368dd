libkgir_la_SOURCES += \
	lib/sim/xe/arithmetic.c \
	lib/sim/xe/atomic.c \
	lib/sim/xe/block_2d.c \
	lib/sim/xe/branch.c \
	lib/sim/xe/compute.h \
	lib/sim/xe/dpas.c \
	lib/sim/xe/float.c \
	lib/sim/xe/integer.c \
	lib/sim/xe/isa.c \
	lib/sim/xe/isa.h \
	lib/sim/xe/legality.c \
	lib/sim/xe/machine.h \
	lib/sim/xe/message.c \
	lib/sim/xe/metadata.c \
	lib/sim/xe/payload.c \
	lib/sim/xe/payload.h \
	lib/sim/xe/read_message.c \
	lib/sim/xe/read_operand.c \
	lib/sim/xe/reader.c \
	lib/sim/xe/reader.h \
	lib/sim/xe/registers.c \
	lib/sim/xe/report.c \
	lib/sim/xe/scanner.c \
	lib/sim/xe/scoreboard.c \
	lib/sim/xe/send.c \
	lib/sim/xe/simulate.c \
	lib/sim/xe/undefined.c \
	lib/sim/xe/usage.c

check_PROGRAMS += test/sim/xe/suite
UNIT_TESTS += test/sim/xe/suite
test_sim_xe_suite_SOURCES = \
	test/sim/xe/arithmetic_test.c \
	test/sim/xe/execution_test.c \
	test/sim/xe/fault_test.c \
	test/sim/xe/hpc_test.c \
	test/sim/xe/kernel.c test/sim/xe/kernel.h
test_sim_xe_suite_LDADD = $(TEST_LIBS)
EXTRA_DIST += test/sim/xe/fuzz_assembly.c
