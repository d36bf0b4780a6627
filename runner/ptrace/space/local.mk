libptap_a_SOURCES += \
	runner/ptrace/space/borrowers.c \
	runner/ptrace/space/inject.c \
	runner/ptrace/space/mappings.c \
	runner/ptrace/space/memory.c \
	runner/ptrace/space/objects.c \
	runner/ptrace/space/seccomp.c \
	runner/ptrace/space/sequences.c \
	runner/ptrace/space/units.c \
	runner/ptrace/space/unmet.c
