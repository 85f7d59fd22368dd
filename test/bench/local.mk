EXTRA_DIST += test/bench/bench.py test/bench/gfx_gemm.cl

bench: all
	$(PYTHON) $(srcdir)/test/bench/bench.py --bin='$(abs_builddir)/bin' --clang='$(CLANG)' \
		--opt='$(OPT)' --llc='$(LLC)' --ocloc='$(OCLOC)'

.PHONY: bench
