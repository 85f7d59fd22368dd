libkgir_la_SOURCES += lib/sim/simulator.h
