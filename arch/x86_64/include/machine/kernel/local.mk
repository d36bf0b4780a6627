libptap_a_SOURCES += \
	arch/x86_64/include/machine/kernel/configuration.h
