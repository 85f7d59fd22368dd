libkgir_la_SOURCES += \
	lib/chip/chip.c lib/chip/chip.h \
	lib/chip/gfx.c lib/chip/gfx.h \
	lib/chip/xe.c lib/chip/xe.h
