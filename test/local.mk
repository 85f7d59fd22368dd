# The long runs, which `make check` leaves out.
EXTRA_DIST += test/fuzz.sh test/ir/fuzz_parser.c

FUZZERS = parser npy gfx xe
FUZZ_SECONDS = 600
fuzz: all
	$(srcdir)/test/fuzz.sh $(CLANG) $(srcdir) $(FUZZ_SECONDS) $(FUZZERS)

STRESS_FIRST = 1
STRESS_COUNT = 20000
stress: $(BUILT_SOURCES) test/stress/differential
	test/stress/differential $(STRESS_FIRST) $(STRESS_COUNT)

.PHONY: fuzz stress
