bin_PROGRAMS += bin/kg-llc
bin_kg_llc_SOURCES = tools/kg-llc.c
bin_kg_llc_LDADD = $(TOOL_LIBS)
