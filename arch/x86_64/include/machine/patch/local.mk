libptap_a_SOURCES += \
	arch/x86_64/include/machine/patch/fast_path.h \
	arch/x86_64/include/machine/patch/jumps.h \
	arch/x86_64/include/machine/patch/scan.h
