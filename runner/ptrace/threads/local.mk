libptap_a_SOURCES += \
	runner/ptrace/threads/audience.c \
	runner/ptrace/threads/audience.h \
	runner/ptrace/threads/dispositions.c \
	runner/ptrace/threads/dispositions.h \
	runner/ptrace/threads/history.c \
	runner/ptrace/threads/history.h \
	runner/ptrace/threads/invariants.c \
	runner/ptrace/threads/invariants.h \
	runner/ptrace/threads/machine_calls.h \
	runner/ptrace/threads/machine_frames.h \
	runner/ptrace/threads/newborns.c \
	runner/ptrace/threads/newborns.h \
	runner/ptrace/threads/perf_events.c \
	runner/ptrace/threads/perf_events.h \
	runner/ptrace/threads/records.c \
	runner/ptrace/threads/records.h \
	runner/ptrace/threads/resumption.c \
	runner/ptrace/threads/resumption.h \
	runner/ptrace/threads/states.c \
	runner/ptrace/threads/states.h \
	runner/ptrace/threads/stops.c \
	runner/ptrace/threads/stops.h \
	runner/ptrace/threads/tenant.h \
	runner/ptrace/threads/tracee.c \
	runner/ptrace/threads/tracee.h \
	runner/ptrace/threads/tracees.h
