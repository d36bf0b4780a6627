libptap_a_SOURCES += \
	runner/front/output/drain.c \
	runner/front/output/drain.h \
	runner/front/output/front.h \
	runner/front/output/lines.c \
	runner/front/output/lines.h \
	runner/front/output/summaries.c \
	runner/front/output/summaries.h \
	runner/front/output/totals.c \
	runner/front/output/totals.h \
	runner/front/output/trace.c \
	runner/front/output/trace.h
