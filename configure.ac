AC_PREREQ([2.69])
AC_INIT([kgir], [0.1.0])
AC_CONFIG_SRCDIR([lib/support/arena.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
: ${AR_FLAGS=cr}
AM_PROG_AR
dnl Static by default: the tools start faster, and build/bin holds programs, not wrappers.
LT_INIT([disable-shared])
AC_SEARCH_LIBS([fma], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])

PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([ELF], [libelf])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl A release tarball holds their output, so only a git checkout needs these two.
AC_PATH_PROG([RE2C], [re2c])
AC_PATH_PROG([BISON], [bison])
AS_IF([test ! -f "$srcdir/grammar/parser.c" && { test -z "$RE2C" || test -z "$BISON"; }],
      [AC_MSG_ERROR([building from git needs re2c and bison])])

dnl For tests and benchmarks only. Debian puts a version in the names of LLVM's programs.
llvm_path="$PATH:/usr/lib/llvm-22/bin"
AC_PATH_PROG([PYTHON], [python3])
AC_PATH_PROGS([LIT], [lit-22 lit], [], [$llvm_path])
AC_PATH_PROGS([FILECHECK], [FileCheck-22 FileCheck], [], [$llvm_path])
AC_PATH_PROGS([LLVM_MC], [llvm-mc-22 llvm-mc], [], [$llvm_path])
AC_PATH_PROGS([LLD], [ld.lld-22 ld.lld], [], [$llvm_path])
AC_PATH_PROGS([LLVM_READELF], [llvm-readelf-22 llvm-readelf], [], [$llvm_path])
AC_PATH_PROGS([LLC], [llc-22 llc], [], [$llvm_path])
AC_PATH_PROGS([OPT], [opt-22 opt], [], [$llvm_path])
AC_PATH_PROGS([CLANG], [clang-22], [], [$llvm_path])
AC_PATH_PROG([IGA], [iga64])
AC_PATH_PROG([OCLOC], [ocloc])
AC_PATH_PROG([DOT], [dot])
AC_PATH_PROGS([CHROMIUM], [chromium chromium-browser])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile lit-tests/lit.site.cfg.py])
AC_OUTPUT
