libkgir_la_SOURCES += lib/target/target.c lib/target/target.h
