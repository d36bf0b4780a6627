libptap_a_SOURCES += \
	arch/x86_64/ptrace/calls.c \
	arch/x86_64/ptrace/calls.h \
	arch/x86_64/ptrace/frames.c \
	arch/x86_64/ptrace/inject.S \
	arch/x86_64/ptrace/inlays.c \
	arch/x86_64/ptrace/perf_registers.c \
	arch/x86_64/ptrace/signal_frames.c
