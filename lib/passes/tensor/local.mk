libkgir_la_SOURCES += \
	lib/passes/tensor/arrange_lds.c \
	lib/passes/tensor/block_loads.c lib/passes/tensor/block_loads.h \
	lib/passes/tensor/block_loads_2d.c \
	lib/passes/tensor/block_loads_walk.c \
	lib/passes/tensor/build.c \
	lib/passes/tensor/build.h \
	lib/passes/tensor/copies.c \
	lib/passes/tensor/copies.h \
	lib/passes/tensor/copies_fuse.c \
	lib/passes/tensor/crossings.c \
	lib/passes/tensor/crossings.h \
	lib/passes/tensor/deallocate.c \
	lib/passes/tensor/direct_loads.c \
	lib/passes/tensor/fuse_epilogue.c \
	lib/passes/tensor/fuse_epilogue.h \
	lib/passes/tensor/loops.c \
	lib/passes/tensor/loops.h \
	lib/passes/tensor/places.c \
	lib/passes/tensor/places.h \
	lib/passes/tensor/prefetch.c \
	lib/passes/tensor/prune_barriers.c \
	lib/passes/tensor/split_loops.c \
	lib/passes/tensor/stage_lds.c \
	lib/passes/tensor/stage_lds.h \
	lib/passes/tensor/stage_lds_move.c \
	lib/passes/tensor/survey.c \
	lib/passes/tensor/survey.h \
	lib/passes/tensor/swizzle.c \
	lib/passes/tensor/swizzle.h \
	lib/passes/tensor/tdm.c \
	lib/passes/tensor/together.c \
	lib/passes/tensor/together.h \
	lib/passes/tensor/transposed_reads.c \
	lib/passes/tensor/transposed_reads.h \
	lib/passes/tensor/unroll_loops.c
