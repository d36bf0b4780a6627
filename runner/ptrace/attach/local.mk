libptap_a_SOURCES += \
	runner/ptrace/attach/handover.c \
	runner/ptrace/attach/leftovers.c \
	runner/ptrace/attach/load.c \
	runner/ptrace/attach/pause.c \
	runner/ptrace/attach/seizing.c \
	runner/ptrace/attach/sharers.c \
	runner/ptrace/attach/targets.c \
	runner/ptrace/attach/update.c \
	runner/ptrace/attach/watch.c
