libptap_a_SOURCES += \
	runner/ptrace/events/answers.c \
	runner/ptrace/events/answers.h \
	runner/ptrace/events/asking.c \
	runner/ptrace/events/asking.h \
	runner/ptrace/events/dispatch.c \
	runner/ptrace/events/dispatch.h \
	runner/ptrace/events/features.c \
	runner/ptrace/events/features.h \
	runner/ptrace/events/lifecycle.c \
	runner/ptrace/events/lifecycle.h \
	runner/ptrace/events/resume.c \
	runner/ptrace/events/resume.h \
	runner/ptrace/events/tracing.c \
	runner/ptrace/events/tracing.h \
	runner/ptrace/events/wait.c \
	runner/ptrace/events/wait.h
