libptap_a_SOURCES += \
	runner/front/output/drain.c \
	runner/front/output/front.h \
	runner/front/output/lines.c \
	runner/front/output/lines.h \
	runner/front/output/names.c \
	runner/front/output/names.h \
	runner/front/output/perf_map.c \
	runner/front/output/perf_map.h \
	runner/front/output/report.c \
	runner/front/output/sink.c \
	runner/front/output/sink.h \
	runner/front/output/trace.c
