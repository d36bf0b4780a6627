libptap_a_SOURCES += \
	arch/aarch64/binary/instruction.c \
	arch/aarch64/binary/instruction.h \
	arch/aarch64/binary/operation.c \
	arch/aarch64/binary/operation.h \
	arch/aarch64/binary/registers.h
