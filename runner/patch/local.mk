libptap_a_SOURCES += \
	runner/patch/assembly_x86_64.h \
	runner/patch/calls.h \
	runner/patch/calls_x86_64.c \
	runner/patch/chooser.h \
	runner/patch/crossings.c \
	runner/patch/crossings.h \
	runner/patch/decode_x86_64.c \
	runner/patch/entrances.c \
	runner/patch/far_x86_64.c \
	runner/patch/hooks.c \
	runner/patch/hooks.h \
	runner/patch/hops.c \
	runner/patch/instruction.h \
	runner/patch/jumps_x86_64.c \
	runner/patch/matching.c \
	runner/patch/matching.h \
	runner/patch/objects.h \
	runner/patch/padding.c \
	runner/patch/padding.h \
	runner/patch/pads.c \
	runner/patch/plan.c \
	runner/patch/plan.h \
	runner/patch/stub_x86_64.c \
	runner/patch/unit.c \
	runner/patch/unit.h \
	runner/patch/windows.c
