libkgir_la_SOURCES += \
	lib/analysis/verify/access.c \
	lib/analysis/verify/control.c \
	lib/analysis/verify/coordinates.c \
	lib/analysis/verify/fields.c \
	lib/analysis/verify/kernel.c \
	lib/analysis/verify/matrix.c \
	lib/analysis/verify/order.c \
	lib/analysis/verify/tensor.c \
	lib/analysis/verify/verifier.h
