libkgir_la_SOURCES += lib/codegen/allocate/allocate.h
