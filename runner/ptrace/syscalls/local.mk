libptap_a_SOURCES += \
	runner/ptrace/syscalls/announced.c \
	runner/ptrace/syscalls/announced.h \
	runner/ptrace/syscalls/discards.c \
	runner/ptrace/syscalls/discards.h \
	runner/ptrace/syscalls/loans.c \
	runner/ptrace/syscalls/loans.h \
	runner/ptrace/syscalls/mlockall.c \
	runner/ptrace/syscalls/mlockall.h \
	runner/ptrace/syscalls/remainders.c \
	runner/ptrace/syscalls/remainders.h \
	runner/ptrace/syscalls/remaps.c \
	runner/ptrace/syscalls/remaps.h \
	runner/ptrace/syscalls/restart.c \
	runner/ptrace/syscalls/restart.h \
	runner/ptrace/syscalls/sleepers.c \
	runner/ptrace/syscalls/sleepers.h \
	runner/ptrace/syscalls/sockets.c \
	runner/ptrace/syscalls/sockets.h \
	runner/ptrace/syscalls/time_limits.c \
	runner/ptrace/syscalls/time_limits.h \
	runner/ptrace/syscalls/transfers.c \
	runner/ptrace/syscalls/transfers.h \
	runner/ptrace/syscalls/user_changes.c \
	runner/ptrace/syscalls/user_changes.h \
	runner/ptrace/syscalls/wakeups.c \
	runner/ptrace/syscalls/wakeups.h
