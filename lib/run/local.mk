libkgir_la_SOURCES += lib/run/chip_run.c lib/run/chip_run.h lib/run/muffle.h
