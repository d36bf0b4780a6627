libptap_a_SOURCES += \
	runner/ptrace/events/lifecycle.c \
	runner/ptrace/events/resume.c \
	runner/ptrace/events/tracing.c \
	runner/ptrace/events/wait.c
