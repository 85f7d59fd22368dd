noinst_LIBRARIES += tools/libtools.a
tools_libtools_a_SOURCES = \
	tools/checking.c tools/checking.h \
	tools/input.c tools/options.c tools/output.c tools/tool.c tools/tool.h \
	tools/tuning.c tools/tuning.h tools/watch_options.c
TOOL_LIBS = tools/libtools.a libkgir.la

bin_PROGRAMS += bin/kg-opt
bin_kg_opt_SOURCES = tools/kg-opt.c
bin_kg_opt_LDADD = $(PLUGIN_LIBS) $(TOOL_LIBS)
bin_kg_opt_LDFLAGS = $(PLUGIN_EXPORTS)

bin_PROGRAMS += bin/kg-reduce
bin_kg_reduce_SOURCES = tools/kg-reduce.c tools/kg-reduce.h tools/kg-reduce-tester.c
bin_kg_reduce_LDADD = $(PLUGIN_LIBS) $(TOOL_LIBS)
bin_kg_reduce_LDFLAGS = $(PLUGIN_EXPORTS)

bin_SCRIPTS = bin/kg-update-checks
EXTRA_DIST += tools/kg-update-checks.py
CLEANFILES += bin/kg-update-checks
bin/kg-update-checks: $(srcdir)/tools/kg-update-checks.py Makefile
	$(AM_V_GEN)$(MKDIR_P) bin && \
	$(SED) -e 's/@PACKAGE_NAME[@]/$(PACKAGE_NAME)/' -e 's/@PACKAGE_VERSION[@]/$(PACKAGE_VERSION)/' \
		$(srcdir)/tools/kg-update-checks.py >$@ && chmod +x $@

include tools/run.mk
include tools/llc.mk
