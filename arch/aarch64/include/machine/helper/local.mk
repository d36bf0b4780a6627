libptap_a_SOURCES += \
	arch/aarch64/include/machine/helper/calls.h
