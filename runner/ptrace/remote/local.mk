libptap_a_SOURCES += \
	runner/ptrace/remote/call_probes.c \
	runner/ptrace/remote/call_probes.h \
	runner/ptrace/remote/custody.c \
	runner/ptrace/remote/custody.h \
	runner/ptrace/remote/helper.c \
	runner/ptrace/remote/helper.h \
	runner/ptrace/remote/jobs.c \
	runner/ptrace/remote/jobs.h \
	runner/ptrace/remote/life_probes.c \
	runner/ptrace/remote/life_probes.h \
	runner/ptrace/remote/questions.c \
	runner/ptrace/remote/questions.h \
	runner/ptrace/remote/samplers.c \
	runner/ptrace/remote/samplers.h \
	runner/ptrace/remote/samples.c \
	runner/ptrace/remote/samples.h \
	runner/ptrace/remote/watchpoints.c \
	runner/ptrace/remote/watchpoints.h
