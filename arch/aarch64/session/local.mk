libptap_a_SOURCES += \
	arch/aarch64/session/machine.c \
	arch/aarch64/session/stops.c \
	arch/aarch64/session/stops.h
