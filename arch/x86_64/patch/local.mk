libptap_a_SOURCES += \
	arch/x86_64/patch/assembly.h \
	arch/x86_64/patch/calls.c \
	arch/x86_64/patch/decode.c \
	arch/x86_64/patch/far.c \
	arch/x86_64/patch/jumps.c \
	arch/x86_64/patch/stub.c
