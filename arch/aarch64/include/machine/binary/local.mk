libptap_a_SOURCES += \
	arch/aarch64/include/machine/binary/files.h \
	arch/aarch64/include/machine/binary/frames.h \
	arch/aarch64/include/machine/binary/instruction.h \
	arch/aarch64/include/machine/binary/registers.h
