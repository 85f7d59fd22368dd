libkgir_la_SOURCES += \
	lib/passes/dpasw.c lib/passes/dpasw.h \
	lib/passes/dpasw_pairs.c \
	lib/passes/dpasw_tiles.c \
	lib/passes/load_packed.c
