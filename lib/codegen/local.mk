libkgir_la_SOURCES += \
	lib/codegen/back_end.h \
	lib/codegen/dead_values.c \
	lib/codegen/machine.c lib/codegen/machine.h \
	lib/codegen/opcode.h \
	lib/codegen/print.c
