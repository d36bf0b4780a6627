libptap_a_SOURCES += \
	arch/aarch64/include/machine/ptrace/contexts.h \
	arch/aarch64/include/machine/ptrace/frames.h \
	arch/aarch64/include/machine/ptrace/linux.h
