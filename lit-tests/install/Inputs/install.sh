#!/bin/sh
# usage: install.sh BUILD PREFIX [TARGET]   Installs there, whatever folders configure was given.
exec make -s -C "$1" "${3:-install}" DESTDIR= prefix="$2" exec_prefix="$2" bindir="$2/bin" \
    libdir="$2/lib" includedir="$2/include" datadir="$2/share" mandir="$2/share/man" \
    docdir="$2/share/doc/kgir"
