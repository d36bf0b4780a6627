libptap_a_SOURCES += \
	runner/helper/commands.c \
	runner/helper/commands.h \
	runner/helper/entering.c \
	runner/helper/entering.h \
	runner/helper/forwarder.c \
	runner/helper/forwarder.h \
	runner/helper/handlers.c \
	runner/helper/handlers.h \
	runner/helper/helper.c \
	runner/helper/helper.h \
	runner/helper/samples.c \
	runner/helper/samples.h \
	runner/helper/seal.c \
	runner/helper/seal.h
