libptap_a_SOURCES += \
	runner/session/cgroups.c \
	runner/session/cgroups.h \
	runner/session/channel.c \
	runner/session/channel.h \
	runner/session/commons.c \
	runner/session/commons.h \
	runner/session/credentials.c \
	runner/session/credentials.h \
	runner/session/facts.c \
	runner/session/facts.h \
	runner/session/launch.c \
	runner/session/launch.h \
	runner/session/machine.h \
	runner/session/module.c \
	runner/session/module.h \
	runner/session/options.h \
	runner/session/report.c \
	runner/session/report.h \
	runner/session/resources.c \
	runner/session/resources.h \
	runner/session/run.c \
	runner/session/run.h \
	runner/session/session.h \
	runner/session/switches.h \
	runner/session/walls.c \
	runner/session/walls.h
