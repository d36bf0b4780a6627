libptap_a_SOURCES += \
	runner/kernel/description.c \
	runner/kernel/kernel.h \
	runner/kernel/libraries.c \
	runner/kernel/loader.c \
	runner/kernel/parts.h \
	runner/kernel/records.c \
	runner/kernel/requests.c \
	runner/kernel/sites.c \
	runner/kernel/supervisor.c
