libptap_a_SOURCES += \
	arch/x86_64/patch/assembly.h \
	arch/x86_64/patch/call_code.c \
	arch/x86_64/patch/far.c \
	arch/x86_64/patch/fast_path.c \
	arch/x86_64/patch/hops.c \
	arch/x86_64/patch/inlay.c \
	arch/x86_64/patch/jumps.c \
	arch/x86_64/patch/operands.c \
	arch/x86_64/patch/operands.h \
	arch/x86_64/patch/pads.c \
	arch/x86_64/patch/pads.h \
	arch/x86_64/patch/scan.c \
	arch/x86_64/patch/shadows.c \
	arch/x86_64/patch/stub.c \
	arch/x86_64/patch/window.c
