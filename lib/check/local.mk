libkgir_la_SOURCES += \
	lib/check/check.c lib/check/check.h \
	lib/check/expect.c lib/check/expect.h \
	lib/check/order.c lib/check/order.h \
	lib/check/trials.c lib/check/trials.h \
	lib/check/values.c lib/check/values.h
