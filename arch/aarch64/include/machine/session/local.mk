libptap_a_SOURCES += \
	arch/aarch64/include/machine/session/addresses.h \
	arch/aarch64/include/machine/session/registers.h \
	arch/aarch64/include/machine/session/relocations.h
