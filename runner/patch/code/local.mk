libptap_a_SOURCES += \
	runner/patch/code/crossing_index.c \
	runner/patch/code/crossing_index.h \
	runner/patch/code/crossings.c \
	runner/patch/code/crossings.h \
	runner/patch/code/entrances.c \
	runner/patch/code/entrances.h \
	runner/patch/code/padding.c \
	runner/patch/code/padding.h \
	runner/patch/code/scan.h \
	runner/patch/code/unit.c \
	runner/patch/code/unit.h
