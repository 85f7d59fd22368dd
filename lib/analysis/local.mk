libkgir_la_SOURCES += \
	lib/analysis/access.h \
	lib/analysis/bindings.c lib/analysis/bindings.h \
	lib/analysis/effects.c lib/analysis/effects.h \
	lib/analysis/route.c lib/analysis/route.h \
	lib/analysis/symbolic.h \
	lib/analysis/verify.h
