libptap_a_SOURCES += \
	runner/patch/mapping/drawing.c \
	runner/patch/mapping/drawing.h \
	runner/patch/mapping/explain.c \
	runner/patch/mapping/explain.h \
	runner/patch/mapping/gaps.c \
	runner/patch/mapping/gaps.h \
	runner/patch/mapping/mapping.c \
	runner/patch/mapping/mapping.h \
	runner/patch/mapping/shadows.h
