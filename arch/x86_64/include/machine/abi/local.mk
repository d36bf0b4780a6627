libptap_a_SOURCES += \
	arch/x86_64/include/machine/abi/calls.h \
	arch/x86_64/include/machine/abi/layout.h \
	arch/x86_64/include/machine/abi/name.h \
	arch/x86_64/include/machine/abi/page.h \
	arch/x86_64/include/machine/abi/registers.h \
	arch/x86_64/include/machine/abi/stack.h
