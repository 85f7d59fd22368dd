include lib/run/local.mk

bin_PROGRAMS += bin/kg-run
bin_kg_run_SOURCES = tools/kg-run.c tools/kg-run.h tools/kg-run-inputs.c tools/kg-run-layout.c
bin_kg_run_LDADD = $(TOOL_LIBS)

bin_PROGRAMS += bin/kg-stress
bin_kg_stress_SOURCES = tools/kg-stress.c
bin_kg_stress_LDADD = $(TOOL_LIBS)
