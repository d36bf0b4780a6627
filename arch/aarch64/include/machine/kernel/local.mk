libptap_a_SOURCES += \
	arch/aarch64/include/machine/kernel/configuration.h
