libptap_a_SOURCES += \
	arch/x86_64/include/machine/binary/files.h \
	arch/x86_64/include/machine/binary/frames.h \
	arch/x86_64/include/machine/binary/instruction.h \
	arch/x86_64/include/machine/binary/registers.h
