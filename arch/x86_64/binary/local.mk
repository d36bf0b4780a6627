libptap_a_SOURCES += \
	arch/x86_64/binary/callers.c \
	arch/x86_64/binary/calls.c \
	arch/x86_64/binary/clone.c \
	arch/x86_64/binary/forms.c \
	arch/x86_64/binary/forms.h \
	arch/x86_64/binary/go_switches.c \
	arch/x86_64/binary/held_imports.c \
	arch/x86_64/binary/imports.c \
	arch/x86_64/binary/instruction.c \
	arch/x86_64/binary/instruction.h \
	arch/x86_64/binary/microsoft.c \
	arch/x86_64/binary/microsoft.h \
	arch/x86_64/binary/operands.c \
	arch/x86_64/binary/prologue.c \
	arch/x86_64/binary/registers.c \
	arch/x86_64/binary/registers.h \
	arch/x86_64/binary/shapes.c \
	arch/x86_64/binary/thread_storage.c \
	arch/x86_64/binary/unknown.c \
	arch/x86_64/binary/unknown.h
