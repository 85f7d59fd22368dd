# One non-recursive build. Each folder lists its own sources and tests in its local.mk.
ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -I$(srcdir)/lib -I$(srcdir) -I. -D_XOPEN_SOURCE=700 \
	$(JANSSON_CFLAGS) $(YAML_CFLAGS) $(CHECK_CFLAGS)
# Contraction would change the rounding of the arithmetic that defines the IR's meaning.
AM_CFLAGS = -std=c11 -ffp-contract=off -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-psabi $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

noinst_LTLIBRARIES = libkgir.la
libkgir_la_SOURCES =
libkgir_la_LIBADD = $(JANSSON_LIBS) $(YAML_LIBS)
# Folders share file names, and libtool would say so at every link.
libkgir_la_LINK = $(LINK) >/dev/null
bin_PROGRAMS =
noinst_LIBRARIES =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
MAINTAINERCLEANFILES =
EXTRA_DIST = README.md bootstrap docs lit-tests

check_LIBRARIES = test/libharness.a
test_libharness_a_SOURCES = test/harness.c test/harness.h
TEST_LIBS = test/libharness.a libkgir.la $(CHECK_LIBS)
check_PROGRAMS =
UNIT_TESTS =

include lib/support/local.mk
include lib/ir/local.mk
include lib/chip/local.mk
include grammar/local.mk
include lib/analysis/local.mk
include lib/analysis/verify/local.mk
include lib/passes/local.mk
include lib/passes/tensor/local.mk
include lib/passes/tensor/lower/local.mk
include lib/launch/local.mk
include lib/interp/local.mk
include lib/codegen/local.mk
include lib/codegen/allocate/local.mk
include lib/target/local.mk
include lib/target/gfx/local.mk
include lib/target/xe/local.mk
include lib/sim/local.mk
include lib/sim/gfx/local.mk
include lib/sim/xe/local.mk
include lib/stress/local.mk
include lib/check/local.mk
include lib/reduce/local.mk
include lib/api/local.mk
include tools/local.mk
include tools/share/local.mk
include test/local.mk
include test/bench/local.mk

TESTS = $(UNIT_TESTS)
AM_TESTS_ENVIRONMENT = export KG_SOURCE_DIR='$(abs_srcdir)';

check-local: check-lit
check-lit: $(bin_PROGRAMS) $(bin_SCRIPTS) $(check_PROGRAMS)
	$(PYTHON) $(LIT) --succinct --verbose --show-unsupported $(LIT_FLAGS) lit-tests

REMOVE_LIT_OUTPUT = \( -name Output -o -name .lit_test_times.txt \) -prune -exec rm -rf {} +
clean-local:
	find lit-tests $(REMOVE_LIT_OUTPUT)

# The tarball must build without the generators.
AM_DISTCHECK_CONFIGURE_FLAGS = RE2C=/bin/false BISON=/bin/false

# A folder in EXTRA_DIST is copied from the build too.
dist-hook:
	chmod -R u+w $(distdir)/lit-tests
	find $(distdir)/lit-tests $(REMOVE_LIT_OUTPUT)
	rm -f $(distdir)/lit-tests/lit.site.cfg.py

lint: all
	cd $(srcdir) && .ci/lint $(abs_builddir)

.PHONY: check-lit lint
