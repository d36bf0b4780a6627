libptap_a_SOURCES += \
	runner/front/names/kernel_sources.c \
	runner/front/names/kernel_sources.h \
	runner/front/names/kernel_symbols.c \
	runner/front/names/kernel_symbols.h \
	runner/front/names/language_frames.c \
	runner/front/names/language_frames.h \
	runner/front/names/names.c \
	runner/front/names/names.h \
	runner/front/names/perf_map.c \
	runner/front/names/perf_map.h
