libptap_a_SOURCES += \
	runner/front/results/histogram.c \
	runner/front/results/histogram.h \
	runner/front/results/metrics.c \
	runner/front/results/metrics.h \
	runner/front/results/rows.c \
	runner/front/results/rows.h
