libptap_a_SOURCES += \
	arch/x86_64/include/machine/runtime/access.h \
	arch/x86_64/include/machine/runtime/arguments.h \
	arch/x86_64/include/machine/runtime/instruction.h \
	arch/x86_64/include/machine/runtime/processor.h \
	arch/x86_64/include/machine/runtime/returns.h \
	arch/x86_64/include/machine/runtime/system_call.h
