# All that is installed beside the programs and the library. What names a folder is written as it is
# installed, so that `make install prefix=...` is right too.
noinst_PROGRAMS = tools/share/describe
tools_share_describe_SOURCES = tools/share/describe.c
tools_share_describe_LDADD = libkgir.la
EXTRA_DIST += \
	tools/share/completion.bash.in tools/share/ftdetect.vim tools/share/kgir.pc.in \
	tools/share/man.awk tools/share/syntax.vim.in

TOOLS = $(bin_PROGRAMS) $(bin_SCRIPTS)
examplesdir = $(docdir)/examples
manpagesdir = $(mandir)/man1
completionsdir = $(datadir)/bash-completion/completions
pkgconfigdir = $(libdir)/pkgconfig
vimdir = $(datadir)/vim/vimfiles

install-data-local: install-manual install-man-pages install-completion install-vim install-pkgconfig

install-manual:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(examplesdir)'
	$(INSTALL_DATA) $(srcdir)/README '$(DESTDIR)$(docdir)/README.md'
	find $(srcdir)/docs -maxdepth 1 -type f -exec $(INSTALL_DATA) {} '$(DESTDIR)$(docdir)/docs' ';'
	$(INSTALL_DATA) $(srcdir)/lit-tests/examples/*.kg $(srcdir)/docs/examples/*.c \
		'$(DESTDIR)$(examplesdir)'

install-man-pages: $(TOOLS)
	$(MKDIR_P) '$(DESTDIR)$(manpagesdir)'
	set -e; for tool in $(TOOLS); do \
		name=$${tool##*/}; page='$(DESTDIR)$(manpagesdir)'/$$name.1; help=$$($$tool --help); \
		printf '%s\n' "$$help" | $(AWK) -v tool=$$name -v tools='$(TOOLS)' -v version=$(VERSION) \
			-v docdir='$(docdir)' -f $(srcdir)/tools/share/man.awk >"$$page"; \
		chmod 644 "$$page"; \
	done

# bash-completion looks for a file with the name of the command.
install-completion: tools/share/describe
	$(MKDIR_P) '$(DESTDIR)$(completionsdir)'
	set -e; targets=$$(tools/share/describe targets); for tool in $(TOOLS); do \
		name=$${tool##*/}; file='$(DESTDIR)$(completionsdir)'/$$name; \
		$(SED) -e "s/@targets[@]/$$targets/" -e "s/@tools[@]/$$name/" \
			$(srcdir)/tools/share/completion.bash.in >"$$file"; \
		chmod 644 "$$file"; \
	done

install-vim: tools/share/describe
	$(MKDIR_P) '$(DESTDIR)$(vimdir)/syntax' '$(DESTDIR)$(vimdir)/ftdetect'
	$(INSTALL_DATA) $(srcdir)/tools/share/ftdetect.vim '$(DESTDIR)$(vimdir)/ftdetect/kg.vim'
	$(INSTALL_DATA) $(srcdir)/tools/share/syntax.vim.in '$(DESTDIR)$(vimdir)/syntax/kg.vim'
	keywords=$$(tools/share/describe vim) && \
	printf '%s\n' "$$keywords" | LC_ALL=C sort -u >>'$(DESTDIR)$(vimdir)/syntax/kg.vim'

install-pkgconfig:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	$(SED) -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@examplesdir[@]|$(examplesdir)|' \
		-e 's|@VERSION[@]|$(VERSION)|' $(srcdir)/tools/share/kgir.pc.in \
		>'$(DESTDIR)$(pkgconfigdir)/kgir.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/kgir.pc'

uninstall-local:
	for file in $(srcdir)/docs/*.*; do rm -f '$(DESTDIR)$(docdir)/docs'/"$${file##*/}"; done
	for file in $(srcdir)/lit-tests/examples/*.kg $(srcdir)/docs/examples/*.c; do \
		rm -f '$(DESTDIR)$(examplesdir)'/"$${file##*/}"; \
	done
	for tool in $(TOOLS); do \
		rm -f '$(DESTDIR)$(manpagesdir)'/$${tool##*/}.1 '$(DESTDIR)$(completionsdir)'/$${tool##*/}; \
	done
	rm -f '$(DESTDIR)$(docdir)/README.md' '$(DESTDIR)$(pkgconfigdir)/kgir.pc' \
		'$(DESTDIR)$(vimdir)/syntax/kg.vim' '$(DESTDIR)$(vimdir)/ftdetect/kg.vim'

reference: $(BUILT_SOURCES) tools/share/describe
	tools/share/describe reference >$(srcdir)/docs/reference.md

.PHONY: install-manual install-man-pages install-completion install-vim install-pkgconfig reference
