libptap_a_SOURCES += \
	runner/patch/assembly_x86_64.h \
	runner/patch/calls.h \
	runner/patch/calls_x86_64.c \
	runner/patch/crossings.c \
	runner/patch/crossings.h \
	runner/patch/decode_x86_64.c \
	runner/patch/far_x86_64.c \
	runner/patch/hooks.c \
	runner/patch/hooks.h \
	runner/patch/instruction.h \
	runner/patch/padding.c \
	runner/patch/padding.h \
	runner/patch/plan.c \
	runner/patch/plan.h \
	runner/patch/stub_x86_64.c \
	runner/patch/unit.c \
	runner/patch/unit.h \
	runner/patch/windows.c \
	runner/supervisor/canvas.c \
	runner/supervisor/mappings.c \
	runner/supervisor/objects.c \
	runner/supervisor/objects.h \
	runner/supervisor/patches.c \
	runner/supervisor/patches.h \
	runner/supervisor/regions.c \
	runner/supervisor/whereabouts.c
