libptap_a_SOURCES += \
	runner/ptrace/attach/arrivals.c \
	runner/ptrace/attach/arrivals.h \
	runner/ptrace/attach/escorts.c \
	runner/ptrace/attach/escorts.h \
	runner/ptrace/attach/handover.c \
	runner/ptrace/attach/handover.h \
	runner/ptrace/attach/leftovers.c \
	runner/ptrace/attach/leftovers.h \
	runner/ptrace/attach/load.c \
	runner/ptrace/attach/load.h \
	runner/ptrace/attach/pause.c \
	runner/ptrace/attach/pause.h \
	runner/ptrace/attach/reclaim.c \
	runner/ptrace/attach/reclaim.h \
	runner/ptrace/attach/release.c \
	runner/ptrace/attach/release.h \
	runner/ptrace/attach/seizing.c \
	runner/ptrace/attach/seizing.h \
	runner/ptrace/attach/sharers.c \
	runner/ptrace/attach/sharers.h \
	runner/ptrace/attach/targets.c \
	runner/ptrace/attach/targets.h \
	runner/ptrace/attach/update.c \
	runner/ptrace/attach/update.h \
	runner/ptrace/attach/watch.c \
	runner/ptrace/attach/watch.h
