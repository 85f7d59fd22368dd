libkgir_la_SOURCES += lib/sim/shared_memory.c lib/sim/shared_memory.h lib/sim/simulator.h
