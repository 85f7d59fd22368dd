libkgir_la_SOURCES += \
	lib/reduce/cut.c lib/reduce/cut.h \
	lib/reduce/cut_control.c \
	lib/reduce/cut_coordinates.c \
	lib/reduce/cut_signature.c \
	lib/reduce/cut_values.c \
	lib/reduce/reduce.c lib/reduce/reduce.h
