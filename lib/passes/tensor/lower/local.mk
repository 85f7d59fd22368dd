libkgir_la_SOURCES += \
	lib/passes/tensor/lower/contraction.c \
	lib/passes/tensor/lower/contraction.h \
	lib/passes/tensor/lower/emit.c \
	lib/passes/tensor/lower/instructions.c \
	lib/passes/tensor/lower/layout.c \
	lib/passes/tensor/lower/lower_tensors.c \
	lib/passes/tensor/lower/lowering.h \
	lib/passes/tensor/lower/operands.c \
	lib/passes/tensor/lower/plan.c \
	lib/passes/tensor/lower/products.c \
	lib/passes/tensor/lower/tiles.c \
	lib/passes/tensor/lower/values.c \
	lib/passes/tensor/lower/views.c

check_PROGRAMS += test/tensor/sweep
test_tensor_sweep_SOURCES = \
	test/tensor/problem.c \
	test/tensor/problem.h \
	test/tensor/problem_text.c \
	test/tensor/solve.c \
	test/tensor/sweep.c
test_tensor_sweep_LDADD = libkgir.la
