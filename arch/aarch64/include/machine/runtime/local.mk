libptap_a_SOURCES += \
	arch/aarch64/include/machine/runtime/access.h \
	arch/aarch64/include/machine/runtime/arguments.h \
	arch/aarch64/include/machine/runtime/conditions.h \
	arch/aarch64/include/machine/runtime/processor.h \
	arch/aarch64/include/machine/runtime/returns.h \
	arch/aarch64/include/machine/runtime/system_call.h
