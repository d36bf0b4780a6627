libptap_a_SOURCES += \
	runner/ptrace/syscalls/borrowers.c \
	runner/ptrace/syscalls/calls.c \
	runner/ptrace/syscalls/loans.c \
	runner/ptrace/syscalls/locking.c \
	runner/ptrace/syscalls/remainders.c \
	runner/ptrace/syscalls/remainders.h \
	runner/ptrace/syscalls/restart.c \
	runner/ptrace/syscalls/sleepers.c \
	runner/ptrace/syscalls/sockets.c \
	runner/ptrace/syscalls/transfers.c \
	runner/ptrace/syscalls/wakeups.c
