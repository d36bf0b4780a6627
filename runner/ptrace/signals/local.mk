libptap_a_SOURCES += \
	runner/ptrace/signals/faults.c \
	runner/ptrace/signals/holding.c \
	runner/ptrace/signals/leave.c \
	runner/ptrace/signals/steps.c
