libptap_a_SOURCES += \
	runner/patch/calls.h \
	runner/patch/chooser.h \
	runner/patch/crossings.c \
	runner/patch/crossings.h \
	runner/patch/entrances.c \
	runner/patch/hooks.c \
	runner/patch/hooks.h \
	runner/patch/hops.c \
	runner/patch/matching.c \
	runner/patch/matching.h \
	runner/patch/objects.h \
	runner/patch/padding.c \
	runner/patch/padding.h \
	runner/patch/pads.c \
	runner/patch/plan.c \
	runner/patch/plan.h \
	runner/patch/scan.h \
	runner/patch/unit.c \
	runner/patch/unit.h \
	runner/patch/windows.c
