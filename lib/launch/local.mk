libkgir_la_SOURCES += \
	lib/launch/dispatch.h \
	lib/launch/layout.c lib/launch/layout.h
