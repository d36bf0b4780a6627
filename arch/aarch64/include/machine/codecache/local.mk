libptap_a_SOURCES += \
	arch/aarch64/include/machine/codecache/block.h \
	arch/aarch64/include/machine/codecache/move.h
