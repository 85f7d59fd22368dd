# The installed interface. Its objects are linked whole, since only a plugin may call them.
include_HEADERS = lib/kgir.h
noinst_LIBRARIES += lib/api/libapi.a
lib_api_libapi_a_SOURCES = \
	lib/api/editing.c \
	lib/api/expressions.c \
	lib/api/job.c lib/api/job.h \
	lib/api/session.c lib/api/session.h \
	lib/api/statements.c

# The functions that the header declares: all that is exported, by the library and by the tools.
lib/api/exports.txt: $(srcdir)/lib/kgir.h
	$(AM_V_GEN)$(MKDIR_P) lib/api && \
	$(SED) -n 's/^[A-Za-z][^(]*[ *]\(kg_[a-z_0-9]*\)(.*/\1/p' $(srcdir)/lib/kgir.h >$@
lib/api/exports.list: lib/api/exports.txt
	$(AM_V_GEN){ echo '{'; $(SED) 's/$$/;/' lib/api/exports.txt; echo '};'; } >$@

# The installed library is one object, in which every other name is local.
lib_LIBRARIES = lib/libkgir.a
lib_libkgir_a_SOURCES =
lib_libkgir_a_LIBADD = lib/api/kgir.o
lib/api/kgir.o: $(lib_api_libapi_a_OBJECTS) libkgir.la lib/api/exports.txt
	$(AM_V_GEN)$(CC) -r -nostdlib -o $@.whole $(lib_api_libapi_a_OBJECTS) .libs/libkgir.a && \
	$(OBJCOPY) --keep-global-symbols=lib/api/exports.txt $@.whole $@ && rm $@.whole

# What a program adds to its LDADD and LDFLAGS to load plugins.
noinst_LIBRARIES += tools/libplugins.a
tools_libplugins_a_SOURCES = tools/plugins.c tools/plugins.h
PLUGIN_LIBS = tools/libplugins.a $(lib_api_libapi_a_OBJECTS)
PLUGIN_EXPORTS = $(AM_LDFLAGS) -Wl,--dynamic-list=lib/api/exports.list
EXTRA_tools_libplugins_a_DEPENDENCIES = lib/api/exports.list

CLEANFILES += lib/api/exports.txt lib/api/exports.list lib/api/kgir.o

check_PROGRAMS += test/api/suite
UNIT_TESTS += test/api/suite
test_api_suite_SOURCES = test/api/interface_test.c
test_api_suite_LDADD = lib/api/libapi.a $(TEST_LIBS)
