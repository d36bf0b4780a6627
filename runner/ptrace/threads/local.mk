libptap_a_SOURCES += \
	runner/ptrace/threads/newborns.c \
	runner/ptrace/threads/records.c \
	runner/ptrace/threads/tracees.h
