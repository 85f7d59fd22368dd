libkgir_la_SOURCES += \
	lib/passes/tensor/arrange_lds.c \
	lib/passes/tensor/block_loads.c \
	lib/passes/tensor/build.c \
	lib/passes/tensor/build.h \
	lib/passes/tensor/deallocate.c \
	lib/passes/tensor/fuse_epilogue.c \
	lib/passes/tensor/fuse_epilogue.h \
	lib/passes/tensor/loops.c \
	lib/passes/tensor/loops.h \
	lib/passes/tensor/lower/contraction.c \
	lib/passes/tensor/lower/emit.c \
	lib/passes/tensor/lower/layout.c \
	lib/passes/tensor/lower/lower_tensors.c \
	lib/passes/tensor/lower/lowering.h \
	lib/passes/tensor/lower/plan.c \
	lib/passes/tensor/lower/values.c \
	lib/passes/tensor/prefetch.c \
	lib/passes/tensor/prune_barriers.c \
	lib/passes/tensor/split_loops.c \
	lib/passes/tensor/stage_lds.c \
	lib/passes/tensor/stage_lds.h \
	lib/passes/tensor/stage_lds_move.c \
	lib/passes/tensor/survey.c \
	lib/passes/tensor/survey.h \
	lib/passes/tensor/unroll_loops.c

check_PROGRAMS += test/tensor/sweep
test_tensor_sweep_SOURCES = test/tensor/problem.c test/tensor/problem.h test/tensor/sweep.c
test_tensor_sweep_LDADD = libkgir.la
