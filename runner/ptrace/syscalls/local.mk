libptap_a_SOURCES += \
	runner/ptrace/syscalls/announced.c \
	runner/ptrace/syscalls/loans.c \
	runner/ptrace/syscalls/mlockall.c \
	runner/ptrace/syscalls/remainders.c \
	runner/ptrace/syscalls/remainders.h \
	runner/ptrace/syscalls/restart.c \
	runner/ptrace/syscalls/sleepers.c \
	runner/ptrace/syscalls/sockets.c \
	runner/ptrace/syscalls/transfers.c \
	runner/ptrace/syscalls/wakeups.c
