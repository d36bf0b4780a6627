libptap_a_SOURCES += \
	runner/ptrace/arming.c \
	runner/ptrace/arming.h \
	runner/ptrace/attend.c \
	runner/ptrace/attend.h \
	runner/ptrace/bell.c \
	runner/ptrace/bell.h \
	runner/ptrace/finals.c \
	runner/ptrace/finals.h \
	runner/ptrace/keeping.c \
	runner/ptrace/keeping.h \
	runner/ptrace/requests.c \
	runner/ptrace/requests.h \
	runner/ptrace/stages.c \
	runner/ptrace/stages.h \
	runner/ptrace/supervisor.c \
	runner/ptrace/supervisor.h \
	runner/ptrace/switches.c \
	runner/ptrace/switches.h \
	runner/ptrace/tenants.c \
	runner/ptrace/tenants.h \
	runner/ptrace/unbound.c \
	runner/ptrace/unbound.h

include runner/ptrace/attach/local.mk
include runner/ptrace/codecache/local.mk
include runner/ptrace/events/local.mk
include runner/ptrace/patching/local.mk
include runner/ptrace/remote/local.mk
include runner/ptrace/signals/local.mk
include runner/ptrace/space/local.mk
include runner/ptrace/syscalls/local.mk
include runner/ptrace/threads/local.mk
