libkgir_la_SOURCES += \
	lib/passes/manager.c \
	lib/passes/pass.h \
	lib/passes/pipeline.c lib/passes/pipeline.h \
	lib/passes/table.c

include lib/passes/memory.mk
