libptap_a_SOURCES += \
	runner/ptrace/remote/custody.c \
	runner/ptrace/remote/custody.h \
	runner/ptrace/remote/jobs.c \
	runner/ptrace/remote/questions.c \
	runner/ptrace/remote/questions.h \
	runner/ptrace/remote/samples.c
