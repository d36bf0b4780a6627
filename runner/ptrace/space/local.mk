libptap_a_SOURCES += \
	runner/patch/object/units.h \
	runner/ptrace/space/borrowers.c \
	runner/ptrace/space/borrowers.h \
	runner/ptrace/space/facts.c \
	runner/ptrace/space/facts.h \
	runner/ptrace/space/inject.c \
	runner/ptrace/space/inject.h \
	runner/ptrace/space/layout.c \
	runner/ptrace/space/layout.h \
	runner/ptrace/space/mappings.c \
	runner/ptrace/space/mappings.h \
	runner/ptrace/space/memory.c \
	runner/ptrace/space/memory.h \
	runner/ptrace/space/objects.c \
	runner/ptrace/space/objects.h \
	runner/ptrace/space/review.c \
	runner/ptrace/space/review.h \
	runner/ptrace/space/scopes.c \
	runner/ptrace/space/scopes.h \
	runner/ptrace/space/seccomp.c \
	runner/ptrace/space/seccomp.h \
	runner/ptrace/space/sequences.c \
	runner/ptrace/space/sequences.h \
	runner/ptrace/space/spaces.c \
	runner/ptrace/space/spaces.h \
	runner/ptrace/space/unmet.c \
	runner/ptrace/space/unmet.h
