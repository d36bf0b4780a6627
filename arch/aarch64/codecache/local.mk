libptap_a_SOURCES += \
	arch/aarch64/codecache/block.c \
	arch/aarch64/codecache/links.c \
	arch/aarch64/codecache/move.c \
	arch/aarch64/codecache/move.h \
	arch/aarch64/codecache/text.c
