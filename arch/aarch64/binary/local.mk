libptap_a_SOURCES += \
	arch/aarch64/binary/callers.c \
	arch/aarch64/binary/calls.c \
	arch/aarch64/binary/go_switches.c \
	arch/aarch64/binary/imports.c \
	arch/aarch64/binary/instruction.c \
	arch/aarch64/binary/instruction.h \
	arch/aarch64/binary/operands.c \
	arch/aarch64/binary/operation.c \
	arch/aarch64/binary/operation.h \
	arch/aarch64/binary/prologue.c \
	arch/aarch64/binary/registers.c \
	arch/aarch64/binary/registers.h \
	arch/aarch64/binary/shapes.c \
	arch/aarch64/binary/thread_storage.c
