include lib/draw/local.mk
include lib/object/local.mk

tools_libtools_a_SOURCES += tools/pictures.c tools/pictures.h

bin_PROGRAMS += bin/kg-llc
bin_kg_llc_SOURCES = tools/kg-llc.c
bin_kg_llc_LDADD = lib/object/libobject.a $(TOOL_LIBS) $(ELF_LIBS)
