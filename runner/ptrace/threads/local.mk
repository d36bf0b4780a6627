libptap_a_SOURCES += \
	runner/ptrace/threads/machine.h \
	runner/ptrace/threads/memory.c \
	runner/ptrace/threads/state.h \
	runner/ptrace/threads/strays.c \
	runner/ptrace/threads/tracees.c
