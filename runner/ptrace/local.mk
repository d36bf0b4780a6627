libptap_a_SOURCES += \
	runner/ptrace/parts.h \
	runner/ptrace/ptrace.h \
	runner/ptrace/requests.c \
	runner/ptrace/supervisor.c \
	runner/ptrace/switches.c

include runner/ptrace/attach/local.mk
include runner/ptrace/events/local.mk
include runner/ptrace/patching/local.mk
include runner/ptrace/remote/local.mk
include runner/ptrace/signals/local.mk
include runner/ptrace/space/local.mk
include runner/ptrace/syscalls/local.mk
include runner/ptrace/threads/local.mk
