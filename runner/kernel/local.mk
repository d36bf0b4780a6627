libptap_a_SOURCES += \
	runner/kernel/description.c \
	runner/kernel/description.h \
	runner/kernel/kernel.h \
	runner/kernel/libraries.c \
	runner/kernel/libraries.h \
	runner/kernel/loader.c \
	runner/kernel/loader.h \
	runner/kernel/objects.c \
	runner/kernel/objects.h \
	runner/kernel/records.c \
	runner/kernel/records.h \
	runner/kernel/requests.c \
	runner/kernel/requests.h \
	runner/kernel/sites.c \
	runner/kernel/sites.h \
	runner/kernel/state.h \
	runner/kernel/supervisor.c \
	runner/kernel/targets.c \
	runner/kernel/targets.h \
	runner/kernel/uprobes.h
