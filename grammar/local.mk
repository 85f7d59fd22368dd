# The generated sources go into the tarball, so that building from it needs neither generator.
libkgir_la_SOURCES += \
	grammar/lexer.c grammar/lexer.h grammar/parse.h grammar/parser.c grammar/parser.h
BUILT_SOURCES += grammar/parser.h
MAINTAINERCLEANFILES += grammar/lexer.c grammar/parser.c grammar/parser.h
EXTRA_DIST += grammar/lexer.re grammar/parser.y

grammar/lexer.c: $(srcdir)/grammar/lexer.re
	$(AM_V_GEN)$(MKDIR_P) grammar && \
	$(RE2C) -W -Werror --computed-gotos --no-generation-date --no-debug-info -o $@ $(srcdir)/grammar/lexer.re

grammar/parser.c: $(srcdir)/grammar/parser.y
	$(AM_V_GEN)$(MKDIR_P) grammar && \
	$(BISON) -Wall -Wno-precedence -Werror --no-lines --header=grammar/parser.h -o $@ \
		$(srcdir)/grammar/parser.y && touch grammar/parser.h
grammar/parser.h: grammar/parser.c
