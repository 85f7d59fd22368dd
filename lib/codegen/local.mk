libkgir_la_SOURCES += \
	lib/codegen/back_end.h \
	lib/codegen/dead_values.c \
	lib/codegen/emit.c lib/codegen/emit.h \
	lib/codegen/fold.c \
	lib/codegen/generate.c lib/codegen/generate.h \
	lib/codegen/hoist.c \
	lib/codegen/machine.c lib/codegen/machine.h \
	lib/codegen/number_values.c \
	lib/codegen/opcode.h \
	lib/codegen/optimise.h \
	lib/codegen/print.c \
	lib/codegen/reduce_strength.c \
	lib/codegen/schedule.c \
	lib/codegen/uniformity.c
libkgir_la_SOURCES += \
	lib/codegen/expand/convert.c \
	lib/codegen/expand/divide.c \
	lib/codegen/expand/expand.c lib/codegen/expand/expand.h \
	lib/codegen/expand/float.c \
	lib/codegen/expand/narrow.c \
	lib/codegen/expand/wide.c
libkgir_la_SOURCES += \
	lib/codegen/lower/access.c \
	lib/codegen/lower/across.c \
	lib/codegen/lower/address.c \
	lib/codegen/lower/atomic.c \
	lib/codegen/lower/block_2d.c lib/codegen/lower/block_2d.h \
	lib/codegen/lower/block_2d_gather.c \
	lib/codegen/lower/block_2d_loop.c \
	lib/codegen/lower/conditional.c \
	lib/codegen/lower/dpas.c \
	lib/codegen/lower/expr.c \
	lib/codegen/lower/loop.c \
	lib/codegen/lower/lower.c lib/codegen/lower/lower.h \
	lib/codegen/lower/lowering.h \
	lib/codegen/lower/multiply.c \
	lib/codegen/lower/packing.c \
	lib/codegen/lower/registers.c \
	lib/codegen/lower/stores.c \
	lib/codegen/lower/tensor_load.c \
	lib/codegen/lower/transfer.c lib/codegen/lower/transfer.h \
	lib/codegen/lower/transposed.c

check_PROGRAMS += test/codegen/expand
UNIT_TESTS += test/codegen/expand
test_codegen_expand_SOURCES = test/codegen/expand_test.c
test_codegen_expand_LDADD = $(TEST_LIBS)
