libptap_a_SOURCES += \
	runner/ptrace/remote/custody.c \
	runner/ptrace/remote/custody.h \
	runner/ptrace/remote/questions.c \
	runner/ptrace/remote/questions.h \
	runner/ptrace/remote/remote.c \
	runner/ptrace/remote/samples.c
