libptap_a_SOURCES += \
	arch/aarch64/codecache/block.c \
	arch/aarch64/codecache/exclusives.c \
	arch/aarch64/codecache/exclusives.h \
	arch/aarch64/codecache/links.c \
	arch/aarch64/codecache/move.c \
	arch/aarch64/codecache/search.c \
	arch/aarch64/codecache/search.h \
	arch/aarch64/codecache/text.c
