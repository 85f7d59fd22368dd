libkgir_la_SOURCES += \
	lib/ir/build_expr.c \
	lib/ir/build_kernel.c \
	lib/ir/build_operands.c \
	lib/ir/build_statement.c \
	lib/ir/builder.h \
	lib/ir/evaluate.c lib/ir/evaluate.h \
	lib/ir/expr.c lib/ir/expr.h \
	lib/ir/kernel.c lib/ir/kernel.h \
	lib/ir/literal.c lib/ir/literal.h \
	lib/ir/narrow_float.c \
	lib/ir/narrow_float.h \
	lib/ir/node.c lib/ir/node.h \
	lib/ir/operators.c \
	lib/ir/print.c lib/ir/print.h \
	lib/ir/print_expr.c \
	lib/ir/repair.c lib/ir/repair.h \
	lib/ir/table.c lib/ir/table.h \
	lib/ir/type.c lib/ir/type.h \
	lib/ir/walk.c lib/ir/walk.h

check_PROGRAMS += test/ir/suite
UNIT_TESTS += test/ir/suite
test_ir_suite_SOURCES = test/ir/ir_test.c
test_ir_suite_LDADD = $(TEST_LIBS)

check_PROGRAMS += test/ir/narrow_float
UNIT_TESTS += test/ir/narrow_float
test_ir_narrow_float_SOURCES = test/ir/narrow_float_test.c
test_ir_narrow_float_LDADD = $(TEST_LIBS)
