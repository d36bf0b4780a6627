libptap_a_SOURCES += \
	runner/roster/execs.c \
	runner/roster/execs.h \
	runner/roster/instances.c \
	runner/roster/instances.h \
	runner/roster/majority.c \
	runner/roster/majority.h \
	runner/roster/roster.c \
	runner/roster/roster.h
