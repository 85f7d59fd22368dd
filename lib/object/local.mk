# Apart from libkgir, so that only kg-llc needs libelf.
noinst_LIBRARIES += lib/object/libobject.a
AM_CPPFLAGS += $(ELF_CFLAGS)
lib_object_libobject_a_SOURCES = \
	lib/object/object.c lib/object/object.h \
	lib/object/program.c lib/object/program.h \
	lib/object/ze_info.c lib/object/zebin.c lib/object/zebin.h
