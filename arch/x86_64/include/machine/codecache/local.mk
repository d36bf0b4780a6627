libptap_a_SOURCES += \
	arch/x86_64/include/machine/codecache/block.h \
	arch/x86_64/include/machine/codecache/move.h
