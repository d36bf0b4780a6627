libptap_a_SOURCES += \
	runner/ptrace/signals/faults.c \
	runner/ptrace/signals/faults.h \
	runner/ptrace/signals/holding.c \
	runner/ptrace/signals/holding.h \
	runner/ptrace/signals/inlays.c \
	runner/ptrace/signals/inlays.h \
	runner/ptrace/signals/leave.c \
	runner/ptrace/signals/leave.h \
	runner/ptrace/signals/net.c \
	runner/ptrace/signals/net.h \
	runner/ptrace/signals/steps.c \
	runner/ptrace/signals/steps.h \
	runner/ptrace/signals/summons.c \
	runner/ptrace/signals/summons.h
