libptap_a_SOURCES += \
	runner/ptrace/signals/holding.c \
	runner/ptrace/signals/leave.c \
	runner/ptrace/signals/signals.c \
	runner/ptrace/signals/steps.c
