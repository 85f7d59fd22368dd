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
	lib/passes/tensor/prefetch.c \
	lib/passes/tensor/prune_barriers.c \
	lib/passes/tensor/split_loops.c \
	lib/passes/tensor/stage_lds.c \
	lib/passes/tensor/stage_lds.h \
	lib/passes/tensor/stage_lds_move.c \
	lib/passes/tensor/survey.c \
	lib/passes/tensor/survey.h \
	lib/passes/tensor/unroll_loops.c
