libptap_a_SOURCES += \
	runner/patch/mapping/drawing.c \
	runner/patch/mapping/drawing.h \
	runner/patch/mapping/explain.c \
	runner/patch/mapping/explain.h \
	runner/patch/mapping/holes.c \
	runner/patch/mapping/holes.h \
	runner/patch/mapping/mapping.c \
	runner/patch/mapping/mapping.h \
	runner/patch/mapping/shadows.h
