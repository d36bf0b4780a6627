libptap_a_SOURCES += \
	arch/x86_64/kernel/uprobes.c
