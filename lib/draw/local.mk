libkgir_la_SOURCES += \
	lib/draw/dot.c lib/draw/dot.h lib/draw/dot_label.c lib/draw/dot_label.h \
	lib/draw/holdings.c lib/draw/holdings.h \
	lib/draw/report.c lib/draw/report.h lib/draw/report_page.c lib/draw/report_page.h
