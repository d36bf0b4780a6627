libptap_a_SOURCES += \
	arch/x86_64/include/machine/ptrace/contexts.h \
	arch/x86_64/include/machine/ptrace/frames.h \
	arch/x86_64/include/machine/ptrace/linux.h
