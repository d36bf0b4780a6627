libptap_a_SOURCES += \
	arch/aarch64/include/machine/translator/assembly.h \
	arch/aarch64/include/machine/translator/tapsets.h
