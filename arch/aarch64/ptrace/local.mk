libptap_a_SOURCES += \
	arch/aarch64/ptrace/calls.c \
	arch/aarch64/ptrace/frames.c \
	arch/aarch64/ptrace/inject.S \
	arch/aarch64/ptrace/inlays.c \
	arch/aarch64/ptrace/keys.c \
	arch/aarch64/ptrace/perf_registers.c \
	arch/aarch64/ptrace/signal_frames.c \
	arch/aarch64/ptrace/watchpoints.c
