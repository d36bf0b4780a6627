libptap_a_SOURCES += \
	arch/x86_64/codecache/block.c \
	arch/x86_64/codecache/links.c \
	arch/x86_64/codecache/links.h \
	arch/x86_64/codecache/move.c \
	arch/x86_64/codecache/move.h \
	arch/x86_64/codecache/text.c
