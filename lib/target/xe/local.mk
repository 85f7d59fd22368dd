libkgir_la_SOURCES += \
	lib/target/xe/annotate.c \
	lib/target/xe/back_end.c \
	lib/target/xe/build.c \
	lib/target/xe/check.c \
	lib/target/xe/expand.c \
	lib/target/xe/expand_address.c \
	lib/target/xe/expand_bool.c \
	lib/target/xe/expand_branch.c \
	lib/target/xe/expand_lanes.c \
	lib/target/xe/expand_macro.c \
	lib/target/xe/expand_memory.c \
	lib/target/xe/expand_thread.c \
	lib/target/xe/expander.h \
	lib/target/xe/isa.c \
	lib/target/xe/isa.h \
	lib/target/xe/print.c \
	lib/target/xe/registers.c \
	lib/target/xe/select.c \
	lib/target/xe/select_address.c \
	lib/target/xe/select_block_2d.c \
	lib/target/xe/select_float.c \
	lib/target/xe/select_integer.c \
	lib/target/xe/select_memory.c \
	lib/target/xe/select_shuffle.c \
	lib/target/xe/select_wide.c \
	lib/target/xe/selector.h \
	lib/target/xe/summary.c \
	lib/target/xe/tokens.c \
	lib/target/xe/xe.h

check_PROGRAMS += test/target/xe/suite
UNIT_TESTS += test/target/xe/suite
test_target_xe_suite_SOURCES = test/target/xe/check_test.c
test_target_xe_suite_LDADD = $(TEST_LIBS)
