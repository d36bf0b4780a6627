libptap_a_SOURCES += \
	arch/x86_64/include/machine/translator/assembly.h \
	arch/x86_64/include/machine/translator/tapsets.h
