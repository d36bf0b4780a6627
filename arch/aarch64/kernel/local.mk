libptap_a_SOURCES += \
	arch/aarch64/kernel/uprobes.c
