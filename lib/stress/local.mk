libkgir_la_SOURCES += \
	lib/stress/across.c \
	lib/stress/atomic.c \
	lib/stress/expression.c \
	lib/stress/generator.h \
	lib/stress/index.c \
	lib/stress/kernel.c \
	lib/stress/matrix.c \
	lib/stress/memory.c \
	lib/stress/send.c \
	lib/stress/statement.c \
	lib/stress/stress.h

check_PROGRAMS += test/stress/differential
test_stress_differential_SOURCES = test/stress/differential.c
test_stress_differential_LDADD = libkgir.la
