libkgir_la_SOURCES += \
	lib/launch/arguments.c lib/launch/arguments.h \
	lib/launch/array.c lib/launch/array.h \
	lib/launch/compare.c \
	lib/launch/dispatch.c lib/launch/dispatch.h \
	lib/launch/fill.c \
	lib/launch/header.c lib/launch/header.h \
	lib/launch/host_code.c lib/launch/host_code.h \
	lib/launch/launch.c lib/launch/launch.h \
	lib/launch/layout.c lib/launch/layout.h \
	lib/launch/npy.c \
	lib/launch/spans.c lib/launch/spans.h
