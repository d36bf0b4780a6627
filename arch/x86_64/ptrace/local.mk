libptap_a_SOURCES += \
	arch/x86_64/ptrace/inject.S \
	arch/x86_64/ptrace/machine.c \
	arch/x86_64/ptrace/signal_frames.c
