libptap_a_SOURCES += \
	runner/output/drain.c \
	runner/output/front.h \
	runner/output/lines.c \
	runner/output/lines.h \
	runner/output/names.c \
	runner/output/names.h \
	runner/output/perf_map.c \
	runner/output/perf_map.h \
	runner/output/report.c \
	runner/output/sink.c \
	runner/output/sink.h \
	runner/output/trace.c
