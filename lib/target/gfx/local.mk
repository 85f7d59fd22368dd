libkgir_la_SOURCES += \
	lib/target/gfx/accumulators.c \
	lib/target/gfx/back_end.c \
	lib/target/gfx/branches.c \
	lib/target/gfx/check.c \
	lib/target/gfx/emit.c \
	lib/target/gfx/expand.c \
	lib/target/gfx/expander.h \
	lib/target/gfx/flow.c \
	lib/target/gfx/flow.h \
	lib/target/gfx/hazards.c \
	lib/target/gfx/isa.c \
	lib/target/gfx/isa.h \
	lib/target/gfx/moves.c \
	lib/target/gfx/opcodes.def \
	lib/target/gfx/passes.h \
	lib/target/gfx/print_code.c \
	lib/target/gfx/print_file.c \
	lib/target/gfx/registers.c \
	lib/target/gfx/relieve.c \
	lib/target/gfx/select.c \
	lib/target/gfx/select_condition.c \
	lib/target/gfx/select_entry.c \
	lib/target/gfx/select_float.c \
	lib/target/gfx/select_integer.c \
	lib/target/gfx/select_memory.c \
	lib/target/gfx/selector.h \
	lib/target/gfx/waits.c
