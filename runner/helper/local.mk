libptap_a_SOURCES += \
	runner/helper/commands.c \
	runner/helper/entering.c \
	runner/helper/entering.h \
	runner/helper/helper.c \
	runner/helper/seal.c \
	runner/helper/seal.h \
	runner/helper/timers.c
