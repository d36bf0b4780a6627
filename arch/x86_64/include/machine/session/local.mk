libptap_a_SOURCES += \
	arch/x86_64/include/machine/session/addresses.h \
	arch/x86_64/include/machine/session/registers.h \
	arch/x86_64/include/machine/session/relocations.h
