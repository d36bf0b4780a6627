libptap_a_SOURCES += \
	runner/ptrace/events/control.c \
	runner/ptrace/events/events.c \
	runner/ptrace/events/lifecycle.c \
	runner/ptrace/events/tracing.c
