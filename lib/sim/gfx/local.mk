libkgir_la_SOURCES += \
	lib/sim/gfx/alu.c \
	lib/sim/gfx/atomics.c \
	lib/sim/gfx/banks.c \
	lib/sim/gfx/chip.c \
	lib/sim/gfx/chip.h \
	lib/sim/gfx/conversion_opcodes.def \
	lib/sim/gfx/counters.c \
	lib/sim/gfx/decode.c \
	lib/sim/gfx/decode_control.c \
	lib/sim/gfx/decode_matrix.c \
	lib/sim/gfx/decode_memory.c \
	lib/sim/gfx/decode_recoding.c \
	lib/sim/gfx/decode_vector.c \
	lib/sim/gfx/descriptor.c \
	lib/sim/gfx/encodings.c \
	lib/sim/gfx/entry.c \
	lib/sim/gfx/float.c \
	lib/sim/gfx/hazards.c \
	lib/sim/gfx/integer.c \
	lib/sim/gfx/lane_map.c \
	lib/sim/gfx/lds.c \
	lib/sim/gfx/machine.h \
	lib/sim/gfx/matrix.c \
	lib/sim/gfx/matrix_opcodes.def \
	lib/sim/gfx/memory.c \
	lib/sim/gfx/memory_opcodes.def \
	lib/sim/gfx/metadata.c \
	lib/sim/gfx/modifiers.c \
	lib/sim/gfx/numbers.c \
	lib/sim/gfx/numbers.h \
	lib/sim/gfx/opcodes.c \
	lib/sim/gfx/opcodes.h \
	lib/sim/gfx/operands.c \
	lib/sim/gfx/permute.c \
	lib/sim/gfx/program.h \
	lib/sim/gfx/reader.c \
	lib/sim/gfx/recode.c \
	lib/sim/gfx/registers.c \
	lib/sim/gfx/renamed_opcodes.def \
	lib/sim/gfx/report.c \
	lib/sim/gfx/scalar_hazards.c \
	lib/sim/gfx/scalar_opcodes.def \
	lib/sim/gfx/session.h \
	lib/sim/gfx/simulate.c \
	lib/sim/gfx/syntax.c \
	lib/sim/gfx/syntax.h \
	lib/sim/gfx/tensor.c \
	lib/sim/gfx/vector_memory.c \
	lib/sim/gfx/vector_opcodes.def \
	lib/sim/gfx/visibility.c \
	lib/sim/gfx/workgroups.c

check_PROGRAMS += test/sim/gfx/compare
test_sim_gfx_compare_SOURCES = test/sim/gfx/compare.c test/sim/gfx/launch.h
test_sim_gfx_compare_LDADD = libkgir.la -ldl

check_PROGRAMS += test/sim/gfx/mnemonics
test_sim_gfx_mnemonics_LDADD = libkgir.la

check_PROGRAMS += test/sim/gfx/suite
UNIT_TESTS += test/sim/gfx/suite
test_sim_gfx_suite_SOURCES = test/sim/gfx/suite.c test/sim/gfx/suite.h test/sim/gfx/wrap.h \
	test/sim/gfx/chips_test.c test/sim/gfx/faults_test.c test/sim/gfx/files_test.c \
	test/sim/gfx/values_test.c test/sim/gfx/wait_states_test.c
test_sim_gfx_suite_LDADD = $(TEST_LIBS)

EXTRA_DIST += test/sim/gfx/fuzz_assembly.c test/sim/gfx/llvm_oracle.py \
	test/sim/gfx/wait_states.py test/sim/gfx/wait_states

# The simulator's tests on every chip that they apply to; `make check` runs a part.
sweep-gfx: $(bin_PROGRAMS) $(check_PROGRAMS)
	$(PYTHON) $(LIT) --succinct --verbose --param gfx=all lit-tests/sim/gfx
.PHONY: sweep-gfx
