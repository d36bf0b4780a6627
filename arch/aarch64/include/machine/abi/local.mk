libptap_a_SOURCES += \
	arch/aarch64/include/machine/abi/calls.h \
	arch/aarch64/include/machine/abi/contexts.h \
	arch/aarch64/include/machine/abi/layout.h \
	arch/aarch64/include/machine/abi/name.h \
	arch/aarch64/include/machine/abi/page.h \
	arch/aarch64/include/machine/abi/registers.h \
	arch/aarch64/include/machine/abi/stack.h \
	arch/aarch64/include/machine/abi/watchpoints.h
