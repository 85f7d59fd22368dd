libkgir_la_SOURCES += lib/target/target.h
