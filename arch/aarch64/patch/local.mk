libptap_a_SOURCES += \
	arch/aarch64/patch/assembly.c \
	arch/aarch64/patch/assembly.h \
	arch/aarch64/patch/call_code.c \
	arch/aarch64/patch/cramped.c \
	arch/aarch64/patch/fast_path.c \
	arch/aarch64/patch/inlay.c \
	arch/aarch64/patch/jumps.c \
	arch/aarch64/patch/operands.c \
	arch/aarch64/patch/operands.h \
	arch/aarch64/patch/scan.c \
	arch/aarch64/patch/shadows.c \
	arch/aarch64/patch/stub.c \
	arch/aarch64/patch/window.c
