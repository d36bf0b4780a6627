libptap_a_SOURCES += \
	arch/aarch64/include/machine/patch/fast_path.h \
	arch/aarch64/include/machine/patch/jumps.h \
	arch/aarch64/include/machine/patch/scan.h
