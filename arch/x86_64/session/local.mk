libptap_a_SOURCES += \
	arch/x86_64/session/machine.c
