libkgir_la_SOURCES += \
	lib/codegen/allocate/allocate.c lib/codegen/allocate/allocate.h \
	lib/codegen/allocate/assign.c \
	lib/codegen/allocate/check.c lib/codegen/allocate/check.h \
	lib/codegen/allocate/coalesce.c \
	lib/codegen/allocate/isolate.c \
	lib/codegen/allocate/liveness.c \
	lib/codegen/allocate/occupancy.c lib/codegen/allocate/occupancy.h \
	lib/codegen/allocate/plan.h \
	lib/codegen/allocate/ranges.c lib/codegen/allocate/ranges.h \
	lib/codegen/allocate/rewrite.c \
	lib/codegen/allocate/share.c
