libptap_a_SOURCES += \
	arch/x86_64/include/machine/helper/calls.h
