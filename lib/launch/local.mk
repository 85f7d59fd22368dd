libkgir_la_SOURCES += lib/launch/dispatch.h
